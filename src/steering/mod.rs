//! Turns actions into constraints, and constraints into scores. Pure: no I/O and no async.

mod blame;
mod changes;
mod conditions;
mod criteria;
mod limits;
mod note;
mod offsets;
mod program;
mod refusal;
mod relabel;
mod resolve;
mod settle;
#[cfg(test)]
mod tests;
mod validate;
mod view;

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

pub use self::changes::{Cause, Change, diff};
pub use self::criteria::find_criterion;
use self::criteria::{Roster, Values};
use self::limits::Scene;
pub use self::note::{Note, Rebalance, needs_rebalance};
pub use self::refusal::{Culprit, Refusal};
pub use self::relabel::relabel;
use self::resolve::Draft;
use self::settle::Settled;
pub use self::view::View;
use crate::domain::{
    Action, Actor, Board, Condition, Criterion, Outcome, Person, Row, SolverReport, Step, StepNo,
    Summary, Withheld,
};
use crate::scoring::rules;

/// What a list of actions comes to.
#[derive(Clone, Debug)]
pub struct Solved {
    pub outcome: Outcome,
    /// With rule numbers, "similar" and tests on scores turned into conditions or ids.
    pub actions: Vec<Action>,
    /// In row order.
    pub changes: Vec<Change>,
    pub notes: Vec<Note>,
}

/// Scores a board that nobody has steered.
pub fn first(board: &Board) -> Outcome {
    let fit = Arc::new(Roster::of(board, &[]).fit(board));
    let scene = Scene::new(board, &fit, &[]);
    let started = Instant::now();
    let settled = settle::unsteered(&scene);
    let summary = summarise(&scene, &settled, started, StepNo(1));
    Outcome { steps: Vec::new(), scores: settled.scores, summary: summary.into(), fit: fit.clone() }
}

/// The criteria in force after these actions, which must be measured before [`apply`].
pub fn criteria_after(
    current: &Outcome,
    board: &Board,
    actions: &[Action],
) -> Result<Vec<Criterion>, Refusal> {
    let draft = Draft::new(board, current, actions, &Actor::operator().person)?;
    Ok(Roster::of(board, &draft.steps).criteria)
}

/// Finds what is wrong with these actions, short of solving, before any model call is paid for.
pub fn check(board: &Board, current: &Outcome, actions: &[Action]) -> Result<(), Refusal> {
    criteria_after(current, board, actions).map(drop)
}

/// Solves the board under the actions in force and these.
///
/// For `edit_task`, `board` has the new brief and its evidence.
pub fn apply(
    board: &Board,
    current: &Outcome,
    actions: &[Action],
    by: &Person,
) -> Result<Solved, Refusal> {
    let draft = Draft::new(board, current, actions, by)?;
    let roster = Roster::of(board, &draft.steps);
    let refit = draft.afresh || !roster.fits_like(&Roster::of(board, &current.steps));
    let fit = if refit { Arc::new(roster.fit(board)) } else { current.fit.clone() };
    let mut scene = Scene::new(board, &fit, &draft.steps);
    let mut before = None;
    if !draft.recount {
        scene.counted_rows = current.summary.counted_rows;
        before = Some(current).filter(|_| scene.has_drifted(&current.summary));
    }

    let started = Instant::now();
    let settled = settle::steered(&scene, before)
        .map_err(|cause| blame::refusal(&scene, current.summary.next_step, cause))?;
    let mut summary = summarise(&scene, &settled, started, draft.next_step);
    if !draft.recount {
        summary.estimated_rows = current.summary.estimated_rows;
    }
    let Settled { scores, limits, .. } = settled;
    let outcome =
        Outcome { steps: draft.steps.clone(), fit: fit.clone(), scores, summary: summary.into() };
    let changes = changes::explained(&scene, &limits, &draft, current, &outcome);
    let mut notes = draft.notes.clone();
    notes.extend(note::on_result(&scene, &limits, current, &outcome));
    Ok(Solved { outcome, actions: draft.actions.clone(), changes, notes })
}

/// Scores the records that have none yet, by the stored fit and conditions. It moves nobody.
pub fn admit(board: &Board, outcome: &Outcome) -> Outcome {
    let mut scene = Scene::new(board, &outcome.fit, &outcome.steps);
    scene.counted_rows = outcome.summary.counted_rows;
    Outcome { scores: settle::admitted(&scene, outcome), ..outcome.clone() }
}

/// The live records that have no score, each with the reason.
pub fn withheld(board: &Board, outcome: &Outcome) -> BTreeMap<Row, Withheld> {
    let scene = LazyCell::new(|| Scene::new(board, &outcome.fit, &outcome.steps));
    let rows = board.records.live().map(|(row, _)| row).filter(|&row| outcome.score(row).is_none());
    rows.map(|row| (row, scene.withheld(row))).collect()
}

/// The live records that meet a condition, in row order.
pub fn matching(
    board: &Board,
    outcome: &Outcome,
    condition: &Condition,
) -> Result<Vec<Row>, Refusal> {
    let values = values_in(board, outcome);
    let matcher = conditions::Matcher::checked(&values, Some(outcome), condition)?.legible()?;
    Ok(board.records.live().map(|(row, _)| row).filter(|&row| matcher.holds(row)).collect())
}

/// For a condition that stands already, so no cell that arrives can have it refused.
pub fn matching_among(
    board: &Board,
    outcome: &Outcome,
    condition: &Condition,
    rows: impl Iterator<Item = Row>,
) -> Result<Vec<Row>, Refusal> {
    let values = values_in(board, outcome);
    let matcher = conditions::Matcher::checked(&values, Some(outcome), condition)?;
    Ok(rows.filter(|&row| matcher.holds(row)).collect())
}

fn values_in<'a>(board: &'a Board, outcome: &Outcome) -> Values<'a> {
    Values::corrected(board, &Roster::of(board, &outcome.steps), &outcome.steps)
}

fn summarise(scene: &Scene, settled: &Settled, started: Instant, next_step: StepNo) -> Summary {
    let millis = started.elapsed().as_secs_f64() * 1e3;
    let values = Values::corrected(scene.board, &scene.roster, scene.steps);
    let (columns, levels) = values.of_scored(&settled.scores);
    Summary {
        criteria: scene.roster.criteria.clone(),
        rules: rules::learn(&columns, &levels, rules::DEFAULT_DEPTH),
        solver: SolverReport { status: settled.status, millis },
        scale: scene.board.scale().clone(),
        cuts: settled.cuts.clone(),
        counted_rows: scene.counted_rows,
        estimated_rows: scene.estimated_rows(),
        next_step,
    }
}

type Steps = [Arc<Step>];
