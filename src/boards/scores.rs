//! Lists of records with their scores.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::slots::find;
use super::{Boards, Result};
use crate::domain::*;
use crate::scoring;
use crate::steering::{self, View};

/// Which records to list. All that is given must hold.
#[derive(Clone, Debug, Default)]
pub struct ScoresQuery {
    pub version: Option<VersionNo>,
    pub records: Vec<RecordId>,
    pub score: Option<Score>,
    pub rule: Option<u32>,
    pub condition: Option<Condition>,
    /// By default, the order of the file.
    pub order: Option<Order>,
    pub skip: u32,
    pub limit: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    Top,
    Bottom,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ScoresPage {
    pub version: VersionNo,
    /// The bundle that the scores come from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rubric: Option<BundleHash>,
    /// How many records there are on all pages.
    pub total: usize,
    pub scores: Vec<ScoredRecord>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ScoredRecord {
    pub id: RecordId,
    /// Null when it is withheld.
    pub score: Option<Score>,
    /// The number of the rule that covers it.
    pub rule: Option<u32>,
    /// Where the evidence puts it on the scale. Named scores count from 1.
    pub estimate: Option<f64>,
    /// The chance, by the evidence, that its score is right.
    pub confidence: Option<f64>,
    #[serde(skip)]
    pub text: Arc<str>,
}

impl Boards {
    pub fn scores(&self, actor: &Actor, id: &BoardId, query: &ScoresQuery) -> Result<ScoresPage> {
        self.read(actor, id, |state| {
            let (version, board, outcome) = self.at_version(state, query.version)?;
            let view = View::new(&board, &outcome);
            let rows = chosen(&board, &outcome, &view, query)?;
            let shown = rows
                .iter()
                .skip(query.skip as usize)
                .take(query.limit.map_or(usize::MAX, |limit| limit as usize));
            let scores = shown.map(|&row| scored(&board, &outcome, &view, row)).collect_vec();
            let end = query.skip as usize + scores.len();
            Ok(ScoresPage {
                version,
                rubric: board.brief.rubric,
                total: rows.len(),
                scores,
                next_cursor: (end < rows.len()).then(|| end.to_string()),
            })
        })
    }
}

pub(super) fn scored(board: &Board, outcome: &Outcome, view: &View, row: Row) -> ScoredRecord {
    let (scale, level, estimate) = (board.scale(), outcome.score(row), view.estimate(row));
    let rounded = |value: f64| (value * 1e3).round() / 1e3;
    ScoredRecord {
        id: board.records.get(row).id.clone(),
        score: level.map(|level| scale.score(level).clone()),
        rule: view.rule_of(row).map(|index| index as u32 + 1),
        estimate: level.and(estimate.position()).map(|position| rounded(scale.points(position))),
        confidence: level
            .and_then(|level| scoring::confidence(estimate, level, scale.width()))
            .map(rounded),
        text: text(board, row),
    }
}

pub(super) fn text(board: &Board, row: Row) -> Arc<str> {
    board.records.text_of(row).map(|text| text.body.clone()).unwrap_or_default()
}

/// Orders scored records from the lowest up: by score, and within a score by estimate.
pub(super) fn standing(outcome: &Outcome, view: &View, row: Row) -> Option<(Level, i64)> {
    Some((
        outcome.score(row)?,
        view.estimate(row).position().map_or(0, |position| (position * 1e9) as i64),
    ))
}

fn chosen(board: &Board, outcome: &Outcome, view: &View, query: &ScoresQuery) -> Result<Vec<Row>> {
    let mut rows: Vec<Row> = match query.records.as_slice() {
        [] => board.records.live().map(|(row, _)| row).collect(),
        named => named.iter().map(|id| find(board, id)).try_collect()?,
    };
    if let Some(score) = &query.score {
        let level = board.scale().level(score)?;
        rows.retain(|&row| outcome.score(row) == Some(level));
    }
    let by_rule = query
        .rule
        .map(|number| super::rules::index(view, number).map(|index| view.rule_rows(index)))
        .transpose()?;
    let by_condition = query
        .condition
        .as_ref()
        .map(|condition| steering::matching(board, outcome, condition))
        .transpose()?;
    for matching in by_rule.into_iter().chain(by_condition) {
        let matching: HashSet<Row> = matching.into_iter().collect();
        rows.retain(|row| matching.contains(row));
    }
    let Some(order) = query.order else { return Ok(rows) };
    let mut ranked =
        rows.into_iter().filter_map(|row| Some((standing(outcome, view, row)?, row))).collect_vec();
    ranked.sort_by(|(a, _), (b, _)| if order == Order::Top { b.cmp(a) } else { a.cmp(b) });
    Ok(ranked.into_iter().map(|(_, row)| row).collect())
}
