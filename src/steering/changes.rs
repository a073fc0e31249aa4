//! Which scores differ between two outcomes, and why.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::criteria::Values;
use super::limits::{Limits, Scene, Twins, chosen_rows};
use super::resolve::Draft;
use crate::domain::{Level, Outcome, Records, Row};

/// `from` is on the scale of the earlier outcome, and `to` on that of the later.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub row: Row,
    pub from: Option<Level>,
    pub to: Option<Level>,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// An action chose it, by id, label or condition.
    Named,
    /// It is like a corrected record, or its estimate changed.
    Followed,
    /// The distribution, a quota or an order moved it.
    Displaced,
}

/// The live records whose scores differ, in row order. Only a plan knows causes: here all are `Followed`.
pub fn diff(from: &Outcome, to: &Outcome, records: &Records) -> Vec<Change> {
    let rescaled = from.summary.scale != to.summary.scale;
    let differs = |row: Row| {
        let [before, after] =
            [from, to].map(|side| side.score(row).map(|level| side.summary.scale.score(level)));
        if rescaled { before != after } else { from.score(row) != to.score(row) }
    };
    let change =
        |row| Change { row, from: from.score(row), to: to.score(row), cause: Cause::Followed };
    records.live().map(|(row, _)| row).filter(|&row| differs(row)).map(change).collect()
}

pub fn explained(
    scene: &Scene,
    limits: &Limits,
    draft: &Draft,
    from: &Outcome,
    to: &Outcome,
) -> Vec<Change> {
    let records = &scene.board.records;
    let mut changes = diff(from, to, records);
    let rows = changes.iter().map(|change| change.row).collect_vec();
    let values = Values::corrected(scene.board, &scene.roster, scene.steps);
    let mut named = HashSet::new();
    for step in &draft.touched {
        named.extend(chosen_rows(&values, step, &rows));
        named.extend(step.action.other_records().into_iter().filter_map(|id| records.find(id)));
        named.extend(step.labels.iter().map(|label| label.row));
    }
    let same_fit = Arc::ptr_eq(&from.fit, &to.fit);
    let before = same_fit.then(|| {
        Limits::of(
            &Scene::new(scene.board, &from.fit, &from.steps),
            &from.steps,
            &rows,
            Twins::Follow,
        )
    });
    for change in &mut changes {
        if named.contains(&change.row) {
            change.cause = Cause::Named;
        } else if let (Some(before), Some(_)) = (&before, change.from) {
            let (before, after) = (before.get(change.row), limits.get(change.row));
            let drawn = if change.to > change.from {
                after.offset > before.offset
            } else {
                after.offset < before.offset
            };
            if !drawn && before.range == after.range {
                change.cause = Cause::Displaced;
            }
        }
    }
    changes
}
