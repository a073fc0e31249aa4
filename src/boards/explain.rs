//! Why one record has its score.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::slots::find;
use super::{Assessor, Boards, Deliberation, LabelView, Result, RuleView, ScoredRecord, StepView};
use crate::domain::*;
use crate::steering::View;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Explanation {
    pub record: ScoredRecord,
    pub text: Arc<str>,
    /// Why it has no score, if it has none.
    pub withheld: Option<String>,
    pub rule: Option<RuleView>,
    pub values: Vec<CriterionValue>,
    /// On a rubric board, each trait, decision and quote.
    pub assessment: Option<super::Assessment>,
    pub ratings: Vec<RatingView>,
    pub comparisons: Vec<Bout>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jury: Option<Deliberation>,
    /// The actions that bind it.
    pub actions: Vec<StepView>,
    pub labels: Vec<LabelView>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CriterionValue {
    pub criterion: String,
    pub value: Value,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RatingView {
    pub judge: JudgeName,
    pub score: Score,
    pub reason: Option<Arc<str>>,
}

/// A comparison, from one record's side.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Bout {
    pub result: Standing,
    pub against: RecordId,
    pub its_score: Option<Score>,
    pub factors: Vec<String>,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Won,
    Lost,
    Tied,
}

/// Explains any number of a board's records for one pass over its evidence.
pub(super) struct Explainer<'a> {
    board: &'a Board,
    outcome: &'a Outcome,
    view: View<'a>,
    assessor: Option<Assessor<'a>>,
    rules: Vec<RuleView>,
    ratings: HashMap<TextNo, Vec<&'a Rating>>,
    comparisons: HashMap<TextNo, Vec<&'a Comparison>>,
    /// By text number, the first live record with it.
    first_rows: Vec<Option<Row>>,
}

impl Boards {
    pub fn explain(&self, actor: &Actor, id: &BoardId, record: &RecordId) -> Result<Explanation> {
        self.read_scored(actor, id, |board, outcome| {
            let row = find(board, record)?;
            let own = |text| Some(text) == board.records.get(row).text;
            Ok(Explainer::new(board, outcome, own, own)?.explain(row))
        })
    }
}

impl<'a> Explainer<'a> {
    /// It knows the ratings of only the texts that are `rated`, and likewise the comparisons.
    pub fn new(
        board: &'a Board,
        outcome: &'a Outcome,
        rated: impl Fn(TextNo) -> bool,
        compared: impl Fn(TextNo) -> bool,
    ) -> Result<Self> {
        let view = View::new(board, outcome);
        let ratings = board.evidence.ratings.iter().map(|rating| (rating.text, rating));
        let sides = board.evidence.comparisons.iter().flat_map(|it| [(it.a, it), (it.b, it)]);
        let mut first_rows = vec![None; board.records.text_count()];
        for (row, record) in board.records.live() {
            record.text.map(|text| first_rows[text.index()].get_or_insert(row));
        }
        Ok(Self {
            assessor: Assessor::new(board, outcome)?,
            rules: super::rules::views(board.scale(), view.rules()),
            ratings: ratings.filter(|&(text, _)| rated(text)).into_group_map(),
            comparisons: sides.filter(|&(text, _)| compared(text)).into_group_map(),
            board,
            outcome,
            view,
            first_rows,
        })
    }

    pub fn explain(&self, row: Row) -> Explanation {
        let Self { board, outcome, view, .. } = self;
        let (record, text) =
            (super::scores::scored(board, outcome, view, row), board.records.get(row).text);
        let value = |criterion: &Criterion| {
            let value = view.value(&criterion.name, row)?;
            let value = if criterion.kind == CriterionKind::Boolean {
                Value::Truth(value == 1)
            } else {
                Value::Number(criterion.kind.number(value))
            };
            Some(CriterionValue { criterion: criterion.name.clone(), value })
        };
        let rating = |rating: &&Rating| RatingView {
            judge: rating.judge.clone(),
            score: board.scale().score(rating.level).clone(),
            reason: rating.reason.clone(),
        };
        let ratings = text.and_then(|text| self.ratings.get(&text)).map_or(&[][..], Vec::as_slice);
        let jury = super::jury::deliberation(board, &outcome.fit, row, ratings);
        let hidden = jury.as_ref().is_some_and(|jury| jury.hidden);
        Explanation {
            text: record.text.clone(),
            withheld: record.score.is_none().then(|| view.withheld(row).to_string()),
            rule: view.rule_of(row).map(|index| self.rules[index].clone()),
            values: outcome.summary.criteria.iter().filter_map(value).collect(),
            assessment: self.assessor.as_ref().and_then(|assessor| assessor.assess(row)),
            ratings: ratings.iter().filter(|_| !hidden).map(rating).collect(),
            comparisons: text.map_or_else(Vec::new, |text| self.bouts(text)),
            actions: view.binding_steps(row).into_iter().map(StepView::from).collect(),
            labels: super::labels::views(board, row),
            jury,
            record,
        }
    }

    fn bouts(&self, text: TextNo) -> Vec<Bout> {
        let Self { board, outcome, .. } = self;
        let bout = |comparison: &&Comparison| {
            let (other, verdict) = match comparison.a == text {
                true => (comparison.b, comparison.verdict),
                false => (comparison.a, comparison.verdict.swapped()),
            };
            let row = (*self.first_rows.get(other.index())?)?;
            let Reasons { factors, summary } =
                comparison.reasons.as_deref().cloned().unwrap_or_default();
            Some(Bout {
                result: match verdict {
                    Verdict::A => Standing::Won,
                    Verdict::B => Standing::Lost,
                    Verdict::Tie => Standing::Tied,
                },
                against: board.records.get(row).id.clone(),
                its_score: outcome.score(row).map(|level| board.scale().score(level).clone()),
                reason: Some(summary).filter(|summary| !summary.is_empty()),
                factors,
            })
        };
        self.comparisons.get(&text).into_iter().flatten().filter_map(bout).collect()
    }
}
