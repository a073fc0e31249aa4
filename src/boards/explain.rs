//! Why one record has its score.

use std::collections::HashMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::slots::find;
use super::{Boards, Deliberation, LabelView, Result, RuleView, ScoredRecord, StepView};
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

impl Boards {
    pub fn explain(&self, actor: &Actor, id: &BoardId, record: &RecordId) -> Result<Explanation> {
        self.read_scored(actor, id, |board, outcome| {
            let (row, view) = (find(board, record)?, View::new(board, outcome));
            let (record, text) =
                (super::scores::scored(board, outcome, &view, row), board.records.get(row).text);
            let value = |criterion: &Criterion| {
                let value = view.value(&criterion.name, row)?;
                let value = if criterion.kind == CriterionKind::Boolean {
                    Value::Truth(value == 1)
                } else {
                    Value::Number(criterion.kind.number(value))
                };
                Some(CriterionValue { criterion: criterion.name.clone(), value })
            };
            let rating = |rating: &Rating| RatingView {
                judge: rating.judge.clone(),
                score: board.scale().score(rating.level).clone(),
                reason: rating.reason.clone(),
            };
            let jury = super::jury_views::deliberation(board, &outcome.fit, row);
            let hidden = jury.as_ref().is_some_and(|jury| jury.hidden);
            Ok(Explanation {
                text: record.text.clone(),
                withheld: record
                    .score
                    .is_none()
                    .then(|| super::overview::withheld(board, outcome, row).to_string()),
                rule: view.rule_of(row).map(|index| {
                    super::rules::views(board.scale(), view.rules()).swap_remove(index)
                }),
                values: outcome.summary.criteria.iter().filter_map(value).collect(),
                assessment: super::Assessor::new(board, outcome)?.and_then(|it| it.assess(row)),
                ratings: board
                    .evidence
                    .ratings
                    .iter()
                    .filter(|rating| Some(rating.text) == text && !hidden)
                    .map(rating)
                    .collect(),
                comparisons: text.map_or_else(Vec::new, |text| bouts(board, outcome, text)),
                actions: view.binding_steps(row).into_iter().map(StepView::from).collect(),
                labels: super::labels::views(board, row),
                jury,
                record,
            })
        })
    }
}

fn bouts(board: &Board, outcome: &Outcome, text: TextNo) -> Vec<Bout> {
    let from_its_side = |comparison: &'_ Comparison| match text {
        _ if comparison.a == text => {
            Some((comparison.b, comparison.verdict, comparison.reasons.clone()))
        }
        _ if comparison.b == text => {
            Some((comparison.a, comparison.verdict.swapped(), comparison.reasons.clone()))
        }
        _ => None,
    };
    let own: Vec<_> = board.evidence.comparisons.iter().filter_map(from_its_side).collect();
    let mut rows: HashMap<TextNo, Option<Row>> =
        own.iter().map(|&(other, ..)| (other, None)).collect();
    for (row, record) in board.records.live() {
        record.text.and_then(|text| rows.get_mut(&text)).map(|first| first.get_or_insert(row));
    }
    let bout = |(other, verdict, reasons): (TextNo, Verdict, Option<Arc<Reasons>>)| {
        let row = rows[&other]?;
        let Reasons { factors, summary } = reasons.as_deref().cloned().unwrap_or_default();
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
    own.into_iter().filter_map(bout).collect()
}
