//! One version, or one plan's preview, laid out for the page.

use itertools::Itertools;
use serde::Serialize;

use super::by_row;
use crate::boards::{LabelView, labels, overview, rules};
use crate::domain::*;
use crate::scoring::Agreement;
use crate::steering::{self, View};

#[derive(Serialize)]
pub struct Sheet {
    task: String,
    /// Lowest first. A level is a position in this list.
    scores: Vec<Score>,
    levels: Vec<Option<Level>>,
    /// In levels.
    estimates: Vec<Option<f32>>,
    /// The index of the rule that covers each record.
    rule_of: Vec<Option<usize>>,
    rules: Vec<SheetRule>,
    criteria: Vec<SheetCriterion>,
    labels: Vec<Labelled>,
    /// The records that have no score, under each reason.
    withheld: Vec<(String, Vec<Row>)>,
    /// The actions in force, in words.
    actions: Vec<String>,
    descriptions: Vec<GroupDescription>,
    agreement: Option<Agreement>,
    trust: Trust,
    relative: bool,
    judges: Vec<JudgeStanding>,
    /// The records on which the judges that may vote differ.
    split: Vec<Row>,
}

#[derive(Serialize)]
struct SheetRule {
    level: Level,
    text: String,
    matches: u32,
    agreeing: u32,
    /// The indexes of the criteria that it tests.
    criteria: Vec<usize>,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct SheetCriterion {
    name: String,
    definition: String,
    /// If so, its values are 0 and 1.
    boolean: bool,
    min: f64,
    max: f64,
    values: Vec<Option<f64>>,
}

#[derive(Serialize)]
struct Labelled {
    row: Row,
    /// What its labels come to.
    level: Level,
    given: Vec<LabelView>,
}

impl Sheet {
    /// One that is not `linked` leaves out each record's estimate, values and rules, which are most of its size.
    pub(super) fn new(
        board: &Board,
        outcome: &Outcome,
        descriptions: Vec<GroupDescription>,
        linked: bool,
    ) -> Self {
        let (view, scale, records) = (View::new(board, outcome), board.scale(), &*board.records);
        let no_records = Records::default();
        let linked_records = if linked { records } else { &no_records };
        let criteria = &outcome.summary.criteria;
        let rule = |(index, (rule, words)): (usize, (&Rule, rules::RuleView))| SheetRule {
            level: rule.level,
            text: words.text,
            matches: rule.matches,
            agreeing: rule.agreeing,
            criteria: criteria
                .iter()
                .positions(|known| rule.tests.iter().any(|it| same_name(&it.field, &known.name)))
                .collect(),
            rows: if linked { view.rule_rows(index) } else { Vec::new() },
        };
        let criterion = |Criterion { name, definition, kind, .. }: &Criterion| SheetCriterion {
            name: name.clone(),
            definition: definition.clone(),
            boolean: *kind == CriterionKind::Boolean,
            min: kind.number(*kind.values().start()),
            max: kind.number(*kind.values().end()),
            values: by_row(linked_records, |row| Some(kind.number(view.value(name, row)?))),
        };
        let labelled = |Consensus { row, level, .. }| Labelled {
            row,
            level,
            given: labels::views(board, row),
        };
        let estimate = |row| Some((view.estimate(row).position()? * 1e3).round() as f32 / 1e3);
        let worded = view.rules().iter().zip(rules::views(scale, view.rules()));
        Self {
            task: board.brief.task.clone(),
            scores: scale.levels().map(|level| scale.score(level).clone()).collect(),
            levels: by_row(records, |row| outcome.score(row)),
            estimates: by_row(linked_records, estimate),
            rule_of: by_row(linked_records, |row| view.rule_of(row)),
            rules: worded.enumerate().map(rule).collect(),
            criteria: criteria.iter().map(criterion).collect(),
            labels: board.consensus().into_iter().map(labelled).collect(),
            withheld: withheld(board, outcome),
            actions: outcome.steps.iter().map(|step| step.action.to_string()).collect(),
            descriptions,
            agreement: overview::agreement(board, outcome),
            trust: outcome.fit.trust,
            relative: outcome.fit.relative,
            judges: outcome.fit.judges.clone(),
            split: split(board, &outcome.fit.judges),
        }
    }
}

fn withheld(board: &Board, outcome: &Outcome) -> Vec<(String, Vec<Row>)> {
    let reasons = steering::withheld(board, outcome).into_iter();
    let by_reason = reasons.map(|(row, reason)| (reason.to_string(), row)).into_group_map();
    by_reason.into_iter().sorted().collect()
}

fn split(board: &Board, judges: &[JudgeStanding]) -> Vec<Row> {
    let votes = |rating: &&Rating| judges.iter().any(|it| it.passed && it.name == rating.judge);
    let ratings = board.evidence.ratings.iter().filter(votes);
    let by_text = ratings.map(|rating| (rating.text, rating.level)).into_group_map();
    let differs = |text| by_text.get(&text).is_some_and(|levels| !levels.iter().all_equal());
    let records = board.records.live().filter(|(_, record)| record.text.is_some_and(differs));
    records.map(|(row, _)| row).collect()
}
