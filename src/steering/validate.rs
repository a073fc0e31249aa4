//! Checks one action against the board and the criteria in force.

use super::conditions::{Matcher, is_field};
use super::criteria::{Roster, Values};
use super::limits::allowed;
use super::refusal::{Refusal, closest};
use crate::domain::{
    Action, AddCriterion, Board, CriterionKind, RecordId, Row, Scale, SetDistribution,
};

const MAX_CRITERIA: usize = 30;
const MAX_NAME_LENGTH: usize = 80;
const MAX_DEFINITION_LENGTH: usize = 2000;
const MAX_GRADE: i32 = 100;
const MAX_FACTOR: f64 = 10.0;

/// `scale` is the board's, or the one that the same plan changes it to.
pub fn validate(
    action: &Action,
    board: &Board,
    roster: &Roster,
    scale: &Scale,
) -> Result<(), Refusal> {
    let known = |ids: &[RecordId]| ids.iter().try_for_each(|id| find(board, id).map(drop));
    if let Some((ids, condition)) = action.selection() {
        require(
            !ids.is_empty() || condition.is_some(),
            "say which records, by id or by a condition",
        )?;
        known(ids)?;
        if let Some(condition) = condition {
            Matcher::checked(&Values::measured(board, roster), None, condition)?;
        }
    }
    let unlocked = |name: &str| {
        let locked = board.evidence.findings.decides(roster.find(name)?.key());
        require(!locked, format!("{name} is part of the locked rubric. Edit the rubric instead"))
    };
    let range = allowed(action, scale)?;
    match action {
        Action::SetBounds(bounds) => {
            require(
                bounds.min.is_some() || bounds.max.is_some(),
                "bounds need a min, a max or both",
            )?;
            require(range.is_some_and(|range| range.min <= range.max), "the min is above the max")
        }
        Action::EditRule(rule) => require(rule.score.is_some(), "a new rule needs a score"),
        Action::SetDistribution(distribution) => validate_distribution(distribution, scale),
        Action::AddCriterion(add) => validate_new_criterion(add, board, roster),
        Action::RemoveCriterion(remove) => unlocked(&remove.criterion),
        Action::RedefineCriterion(redefine) => {
            unlocked(&redefine.criterion)?;
            let examples = [&redefine.true_for[..], &redefine.false_for].concat();
            known(&examples)?;
            let both = redefine.true_for.iter().any(|id| redefine.false_for.contains(id));
            require(!both, "a criterion cannot be both true and false for one record")?;
            match &redefine.definition {
                Some(definition) => validate_definition(definition),
                None => require(!examples.is_empty(), "give a new definition, or example records"),
            }
        }
        Action::CorrectValue(fix) => {
            let has_text = board.records.get(find(board, &fix.record)?).text.is_some();
            require(has_text, format!("record {} has no text to measure", fix.record))?;
            let criterion = roster.find(&fix.criterion)?;
            let choices = match criterion.kind {
                CriterionKind::Boolean => "true or false".to_owned(),
                CriterionKind::Integer { min, max } => {
                    format!("a whole number from {min} to {max}")
                }
                kind @ CriterionKind::Halves { min, max } => {
                    format!("from {} to {}, in half points", kind.number(min), kind.number(max))
                }
            };
            require(
                fix.value.number().and_then(|number| criterion.kind.value(number)).is_some(),
                format!("{} is {choices}", criterion.name),
            )
        }
        Action::WeighCriterion(weigh) => {
            roster.find(&weigh.criterion)?;
            let advice =
                format!("a factor is from 0 to {MAX_FACTOR}: 2 doubles importance, 0.5 halves it");
            require((0.0..=MAX_FACTOR).contains(&weigh.factor), advice)
        }
        Action::Adjust(adjust) => {
            let span = scale.step() * f64::from(scale.top().0);
            let advice =
                format!("on the scale {scale}, points are from -{span} to {span}, and not 0");
            require(adjust.points != 0.0 && adjust.points.abs() <= span, advice)
        }
        Action::SetQuota(quota) => {
            scale.level(&quota.score)?;
            require(
                quota.at_most.or(quota.at_least).is_some(),
                "a quota needs at_most, at_least or both",
            )?;
            require(quota.at_least <= quota.at_most.or(quota.at_least), "at_least is above at_most")
        }
        Action::SetOrder(order) => {
            let rows = (find(board, &order.higher)?, find(board, &order.lower)?);
            require(rows.0 != rows.1, "an order needs two different records")
        }
        Action::EditTask(edit) => {
            require(*edit != Default::default(), "give a new task, a new scale or both")?;
            require(
                edit.task.as_ref().is_none_or(|task| !task.trim().is_empty()),
                "the task is empty",
            )
        }
        Action::SetExample(example) => {
            require(!(example.only && example.similar), "choose \"only\" or \"similar\", not both")
        }
        Action::Calibrate(_) | Action::DropAction(_) | Action::Refit(_) | Action::Finalize(_) => {
            Ok(())
        }
    }
}

pub fn find(board: &Board, id: &RecordId) -> Result<Row, Refusal> {
    board.records.find(id).ok_or_else(|| {
        let known = board.records.live().map(|(_, record)| record.id.as_str());
        Refusal::UnknownRecord { id: id.clone(), closest: closest(id.as_str(), known) }
    })
}

pub fn require(holds: bool, otherwise: impl Into<String>) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal::Invalid(otherwise.into())) }
}

fn validate_distribution(distribution: &SetDistribution, scale: &Scale) -> Result<(), Refusal> {
    let advice = "give either a shape (uniform, gaussian, left_skew, right_skew) or shares";
    require(distribution.shape.is_some() != distribution.shares.is_some(), advice)?;
    let Some(shares) = &distribution.shares else { return Ok(()) };
    let (given, width) = (shares.len(), scale.width());
    require(
        given == width,
        format!("the scale {scale} needs {width} shares, lowest first, not {given}"),
    )?;
    require(
        shares.iter().all(|share| (0.0..=1e9).contains(share)),
        "no share may be negative or endless",
    )?;
    let total: f64 = shares.iter().sum();
    let proportions = total > 0.0 && shares.iter().all(|share| share.fract() == 0.0);
    let whole = [1.0, 100.0].iter().any(|whole| (total / whole - 1.0).abs() <= 0.025);
    require(whole || proportions, format!("shares must add up to 1 or 100, not {total:.2}"))
}

fn validate_new_criterion(
    add: &AddCriterion,
    board: &Board,
    roster: &Roster,
) -> Result<(), Refusal> {
    require(add.name.chars().any(char::is_alphanumeric), "a criterion needs a name")?;
    if add.name.chars().count() > MAX_NAME_LENGTH {
        return Err(Refusal::TooLarge { what: "the length of a name", limit: MAX_NAME_LENGTH });
    } else if is_field(&Values::measured(board, roster), &add.name) {
        return Err(Refusal::NameTaken(add.name.clone()));
    } else if roster.criteria.iter().filter(|it| !board.evidence.findings.decides(it.key())).count()
        >= MAX_CRITERIA
    {
        return Err(Refusal::TooLarge { what: "the number of criteria", limit: MAX_CRITERIA });
    }
    let advice = format!("a graded criterion's max is from 1 to {MAX_GRADE}");
    require(add.max.is_none_or(|max| (1..=MAX_GRADE).contains(&max)), advice)?;
    validate_definition(&add.definition)
}

fn validate_definition(definition: &str) -> Result<(), Refusal> {
    if definition.chars().count() > MAX_DEFINITION_LENGTH {
        let what = "the length of a definition";
        return Err(Refusal::TooLarge { what, limit: MAX_DEFINITION_LENGTH });
    }
    require(!definition.trim().is_empty(), "a criterion needs a definition")
}
