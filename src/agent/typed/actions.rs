//! Typed commands that are actions.

use super::words::Words;
use super::{Vocabulary, condition};
use crate::domain::*;

/// One action, or several with semicolons between them.
pub fn parse(words: Words, known: &Vocabulary) -> Option<Vec<Action>> {
    // A definition or a task may itself hold a semicolon.
    let several = words.parts(";").map(|part| one(part, known)).collect::<Option<Vec<_>>>();
    several.or_else(|| Some(vec![one(words, known)?]))
}

fn one(words: Words, known: &Vocabulary) -> Option<Action> {
    let bounds = |words, to_bounds: fn(Score) -> (Option<Score>, Option<Score>)| {
        let (records, condition, score) = chosen(words, known)?;
        let (min, max) = to_bounds(known.score(score)?);
        Some(Action::SetBounds(SetBounds { records, condition, min, max }))
    };
    if let Some(rest) = words.after("pin") {
        pin(rest, known)
    } else if let Some(rest) = words.after("min|at least") {
        bounds(rest, |score| (Some(score), None))
    } else if let Some(rest) = words.after("max|at most") {
        bounds(rest, |score| (None, Some(score)))
    } else if let Some(rest) = words.after("bound|bounds") {
        let (records, condition, range) = chosen(rest, known)?;
        let ends = |(at, _)| known.score(&range[..at]).zip(known.score(&range[at + 1..]));
        let (min, max) = range.match_indices('-').find_map(ends)?;
        Some(Action::SetBounds(SetBounds { records, condition, min: Some(min), max: Some(max) }))
    } else if let Some(rest) = words.after("adjust") {
        let (records, condition, points) = chosen(rest, known)?;
        Some(Action::Adjust(Adjust { records, condition, points: parse_number(points)? }))
    } else if let Some(rest) = words.after("rule") {
        rule(rest, known)
    } else if let Some(rest) = words.after("distribution") {
        distribution(rest)
    } else if let Some(rest) = words.after("quota") {
        quota(rest, known)
    } else if let Some(rest) = words.after("order") {
        let (higher, lower) = rest.around("above|over|>=|>")?;
        Some(Action::SetOrder(SetOrder {
            higher: known.id(higher.only()?),
            lower: known.id(lower.only()?),
        }))
    } else if let Some(rest) = words.after("drop action") {
        Some(Action::DropAction(DropAction { number: StepNo(rest.number()?) }))
    } else if let Some(rest) = words.after("task") {
        Some(Action::EditTask(EditTask {
            task: Some(rest.skipping(":").owned()?),
            ..EditTask::default()
        }))
    } else if let Some(rest) = words.after("scale") {
        Some(Action::EditTask(EditTask {
            scale: Some(rest.text()?.parse().ok()?),
            ..EditTask::default()
        }))
    } else if let Some(rest) = words.after("judge prompt :") {
        // The lines of a message were joined by semicolons.
        let judge_prompt = Some(rest.skipping(";").text()?.replace(" ; ", "\n"));
        Some(Action::EditTask(EditTask { judge_prompt, ..EditTask::default() }))
    } else if let Some(rest) = words.after("gate") {
        let min_kappa = Some(parse_number(rest.only()?)?);
        Some(Action::EditTask(EditTask { min_kappa, ..EditTask::default() }))
    } else if let Some(rest) = words.after("effort") {
        Some(Action::EditTask(EditTask {
            effort: Some(rest.only()?.parse().ok()?),
            ..EditTask::default()
        }))
    } else if words.is("calibrate") {
        Some(Action::Calibrate(Calibrate {}))
    } else if words.is("refit|rebalance") {
        Some(Action::Refit(Refit {}))
    } else if words.is("finalize|finalise") {
        Some(Action::Finalize(Finalize {}))
    } else {
        on_criterion(words, known)
    }
}

fn on_criterion(words: Words, known: &Vocabulary) -> Option<Action> {
    if let Some(rest) = words.after("add criterion") {
        let (name, definition) = rest.around(":")?;
        let graded = name
            .last()
            .and_then(|(name, range)| Some((name, range.strip_prefix("0-")?.parse().ok()?)));
        let (name, max) = graded.map_or((name, None), |(name, max)| (name, Some(max)));
        Some(Action::AddCriterion(AddCriterion {
            name: name.owned()?,
            definition: definition.owned()?,
            max,
        }))
    } else if let Some(rest) = words.after("remove criterion") {
        Some(Action::RemoveCriterion(RemoveCriterion { criterion: rest.owned()? }))
    } else if let Some(rest) = words.after("redefine") {
        redefine(rest, known).map(Action::RedefineCriterion)
    } else if let Some(rest) = words.after("correct") {
        let (record, rest) = rest.first()?;
        let (criterion, value) = rest.around("=")?;
        let (record, criterion) = (known.id(record), criterion.owned()?);
        Some(Action::CorrectValue(CorrectValue {
            record,
            criterion,
            value: condition::value(value)?,
        }))
    } else {
        let (criterion, factor) = words.after("weigh")?.last()?;
        let factor = parse_number(factor.trim_matches(['x', '×']))?;
        Some(Action::WeighCriterion(WeighCriterion { criterion: criterion.owned()?, factor }))
    }
}

/// `IDS VALUE` or `VALUE where CONDITION`.
fn chosen<'a>(
    words: Words<'a>,
    known: &Vocabulary,
) -> Option<(Vec<RecordId>, Option<Condition>, &'a str)> {
    if let Some((value, condition)) = words.around("where") {
        return Some((Vec::new(), Some(condition::parse(condition)?), value.only()?));
    }
    let (ids, value) = words.last()?;
    Some((known.ids(ids.before("to|at|as|by|=").unwrap_or(ids))?, None, value))
}

fn pin(words: Words, known: &Vocabulary) -> Option<Action> {
    let (only, similar) = (words.before("only"), words.before("similar"));
    let (records, condition, score) = chosen(only.or(similar).unwrap_or(words), known)?;
    let score = known.score(score)?;
    Some(Action::SetExample(SetExample {
        records,
        condition,
        score,
        only: only.is_some(),
        similar: similar.is_some(),
    }))
}

/// `[NUMBER] [score SCORE] [where CONDITION]`, with something to change.
fn rule(words: Words, known: &Vocabulary) -> Option<Action> {
    let (words, condition) = match words.around("where") {
        Some((before, condition)) => (before, Some(condition::parse(condition)?)),
        None => (words, None),
    };
    let (number, score) = match words.around("score|=") {
        Some((before, score)) => (before, Some(known.score(score.only()?)?)),
        None => (words, None),
    };
    let edit = EditRule { rule: number.optional_number()?, condition, score };
    (edit.condition.is_some() || edit.score.is_some()).then_some(Action::EditRule(edit))
}

fn distribution(words: Words) -> Option<Action> {
    let shapes = [
        ("uniform|even", Shape::Uniform),
        ("gaussian|normal|bell", Shape::Gaussian),
        ("left-skew|left_skew|left skew", Shape::LeftSkew),
        ("right-skew|right_skew|right skew", Shape::RightSkew),
    ];
    if let Some((_, shape)) = shapes.into_iter().find(|(names, _)| words.is(names)) {
        return Some(Action::SetDistribution(SetDistribution { shape: Some(shape), shares: None }));
    }
    let given: Vec<f64> = words
        .list
        .iter()
        .map(|word| parse_number(word.text.trim_end_matches('%')))
        .collect::<Option<_>>()?;
    let total: f64 = given.iter().sum();
    let shares = (total > 0.0).then(|| given.iter().map(|share| share / total).collect())?;
    Some(Action::SetDistribution(SetDistribution { shape: None, shares: Some(shares) }))
}

/// `SCORE at most N` or `SCORE at least N`.
fn quota(words: Words, known: &Vocabulary) -> Option<Action> {
    let (score, limit) = words.first()?;
    let (at_most, at_least) = match limit.after("at most|max|<=") {
        Some(count) => (Some(count.number()?), None),
        None => (None, Some(limit.after("at least|min|>=")?.number()?)),
    };
    Some(Action::SetQuota(SetQuota { score: known.score(score)?, at_most, at_least }))
}

/// `NAME: DEFINITION`, or `NAME true for IDS false for IDS`.
fn redefine(words: Words, known: &Vocabulary) -> Option<RedefineCriterion> {
    if let Some((name, definition)) = words.around(":") {
        let (criterion, definition) = (name.owned()?, Some(definition.owned()?));
        return Some(RedefineCriterion { criterion, definition, ..RedefineCriterion::default() });
    }
    let listed = |marker, other| match words.around(marker) {
        Some((_, ids)) => known.ids(ids.around(other).map_or(ids, |(ids, _)| ids)),
        None => Some(Vec::new()),
    };
    Some(RedefineCriterion {
        criterion: words.around("true for|false for")?.0.owned()?,
        definition: None,
        true_for: listed("true for", "false for")?,
        false_for: listed("false for", "true for")?,
    })
}
