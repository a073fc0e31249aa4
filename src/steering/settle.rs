//! From steps to scores, moving no record without a reason.
//!
//! The solver sees the steps that reach the whole board. Those that must move only their own
//! records are laid over its answer, and a last solve mends any quota or order that this breaks.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::Steps;
use super::limits::{Limit, Limits, Scene, Twins};
use super::program::{self, Program, Scores};
use crate::domain::{Action, Level, Objective, Outcome, Reach, Row, SolverStatus, Step};
use crate::scoring::solve::{Unsolved, anchored, nearest, target_counts};

pub struct Settled {
    pub scores: Scores,
    pub status: SolverStatus,
    pub cuts: Vec<f64>,
    pub limits: Limits,
}

/// With no steps nothing can be infeasible, and the nearest levels stand in if the solver fails.
pub fn unsteered(scene: &Scene) -> Settled {
    steered(scene, None).unwrap_or_else(|_| {
        let rows = scene.live_rows();
        let limits = Limits::of(scene, &[], &rows, Twins::Stay);
        let mut scores = vec![None; scene.board.records.row_count()];
        place_arrivals(scene, &limits, &[], &rows, &mut scores);
        Settled { scores, status: SolverStatus::BestFound, cuts: Vec::new(), limits }
    })
}

/// Solves the scene. `before` is the current outcome, given if records have since come or gone.
pub fn steered(scene: &Scene, before: Option<&Outcome>) -> Result<Settled, Unsolved> {
    let mut settled = from_steps(scene)?;
    let Some(before) = before else { return Ok(settled) };
    let mut old_scene = Scene::new(scene.board, &before.fit, &before.steps);
    old_scene.counted_rows = scene.counted_rows;
    let Ok(again) = from_steps(&old_scene) else { return Ok(settled) };
    // Where the old steps would now give the same score as the new, the plan is not the cause.
    let mut kept = settled.scores.clone();
    for (index, (score, again)) in kept.iter_mut().zip(again.scores).enumerate() {
        let row = Row::at(index);
        if let Some(current) = before.score(row).filter(|_| score.is_some() && *score == again) {
            *score = Some(settled.limits.get(row).range.confine(current));
        }
    }
    if let Ok(mended) = mend(scene, &settled.limits, kept) {
        settled.scores = mended;
    }
    Ok(settled)
}

/// The outcome's scores, with one for each record that had none and can now have one.
pub fn admitted(scene: &Scene, outcome: &Outcome) -> Scores {
    let records = &scene.board.records;
    let mut scores = outcome.scores.clone();
    scores.resize(records.row_count(), None);
    let waiting = records.live().filter(|(row, _)| scores[row.index()].is_none());
    let (waiting, texts): (Vec<_>, Vec<_>) =
        waiting.map(|(row, record)| (row, record.text)).unzip();
    let texts = texts.into_iter().sorted_unstable().collect_vec();
    let with_twins = records.live().filter(|(_, record)| texts.binary_search(&record.text).is_ok());
    let with_twins = with_twins.map(|(row, _)| row).collect_vec();
    let limits = Limits::of(scene, scene.steps, &with_twins, Twins::Follow);
    place_arrivals(scene, &limits, &outcome.summary.cuts, &waiting, &mut scores);
    scores
}

/// These scores, moved as little as will make every quota and order hold.
pub fn mended(scene: &Scene, scores: Scores) -> Result<Scores, Unsolved> {
    mend(scene, &Limits::of(scene, scene.steps, &scene.live_rows(), Twins::Stay), scores)
}

/// Whether any scores meet the hard constraints of these steps.
pub fn feasible(scene: &Scene) -> Result<(), Unsolved> {
    let rows = scene.live_rows();
    let limits = Limits::of(scene, scene.steps, &rows, Twins::Stay);
    Program::new(scene, &limits, &positions(&limits, &rows)).without_target().calibrated().map(drop)
}

fn from_steps(scene: &Scene) -> Result<Settled, Unsolved> {
    let reaching = reaching_steps(scene.steps);
    let any_twins = scene.steps.iter().flat_map(|step| &step.pulls).any(|pull| pull.twins);
    let mut settled = attempt(scene, &reaching, Twins::Follow);
    if settled.is_err() && any_twins {
        settled = attempt(scene, &reaching, Twins::Stay);
    }
    if settled.is_err() && reaching.len() < scene.steps.len() {
        settled = attempt(scene, scene.steps, Twins::Stay);
    }
    settled
}

/// The steps that the solver sees.
///
/// A step kept to its own records stays so until a new distribution shares the scores out afresh.
/// One that only confirmed scores stays out until something else may have moved them.
fn reaching_steps(steps: &Steps) -> Vec<Arc<Step>> {
    let shared_out =
        steps.iter().rposition(|step| matches!(step.action, Action::SetDistribution(_)));
    let moves_scores = |step: &Arc<Step>| {
        step.reach == Reach::Board
            && !matches!(step.action, Action::Finalize(_) | Action::AddCriterion(_))
    };
    let moved = steps.iter().rposition(moves_scores);
    let reaches = |(at, step): &(usize, &Arc<Step>)| match step.reach {
        Reach::Board => true,
        Reach::Own => Some(*at) < shared_out,
        Reach::Confirms => Some(*at) < moved,
    };
    steps.iter().enumerate().filter(reaches).map(|(_, step)| step.clone()).collect()
}

fn attempt(scene: &Scene, reaching: &Steps, twins: Twins) -> Result<Settled, Unsolved> {
    let rows = scene.live_rows();
    let (counted, arrivals) = rows.split_at(rows.partition_point(|&row| scene.counts(row)));
    let mut limits = Limits::of(scene, reaching, &rows, twins);
    let placed = positions(&limits, counted);
    let (mut scores, status) = solve(scene, &limits, &placed)?;
    let cuts = cuts(scene, &placed);
    place_arrivals(scene, &limits, &cuts, arrivals, &mut scores);

    if reaching.len() < scene.steps.len() {
        let solved = std::mem::replace(&mut limits, Limits::of(scene, scene.steps, &rows, twins));
        for &row in &rows {
            let score = &mut scores[row.index()];
            *score = overlay(*score, solved.get(row), limits.get(row), &cuts, scene.width());
        }
    }
    Ok(Settled { scores: mend(scene, &limits, scores)?, status, cuts, limits })
}

fn solve(
    scene: &Scene,
    limits: &Limits,
    placed: &[(Row, f64)],
) -> Result<(Scores, SolverStatus), Unsolved> {
    if scene.board.brief.objective == Objective::Calibrated {
        return Program::new(scene, limits, placed).calibrated();
    }
    // Comparisons know nothing of offsets, so those move the levels that comparisons give.
    let offset = |row: Row| limits.get(row).offset;
    let unmoved =
        placed.iter().map(|&(row, at)| (row, scene.position(row).unwrap_or(at))).collect_vec();
    let (scores, status) = Program::agreement(scene, limits, &unmoved)?;
    if placed.iter().all(|&(row, _)| offset(row) == 0.0) {
        return Ok((scores, status));
    }
    let moved = unmoved.iter().filter_map(|&(row, position)| {
        Some((row, anchored(scores[row.index()]?, position, scene.width()) + offset(row)))
    });
    let (moved, _) = Program::new(scene, limits, &moved.collect_vec()).calibrated()?;
    let status = if moved == scores { status } else { SolverStatus::BestFound };
    Ok((moved, status))
}

fn positions(limits: &Limits, rows: &[Row]) -> Vec<(Row, f64)> {
    rows.iter().filter_map(|&row| Some((row, limits.get(row).position?))).collect()
}

/// A record's level once the steps that the solver did not see change its limit from `solved`.
fn overlay(
    level: Option<Level>,
    solved: Limit,
    limit: Limit,
    cuts: &[f64],
    width: usize,
) -> Option<Level> {
    let alone = place(cuts, limit.position?, width);
    let only_narrowed = solved.range.overlap(limit.range) == Some(limit.range);
    let level = match level.zip(solved.position).filter(|_| only_narrowed) {
        Some((level, position)) => match alone.cmp(&place(cuts, position, width)) {
            std::cmp::Ordering::Less => level.min(alone),
            std::cmp::Ordering::Equal => level,
            std::cmp::Ordering::Greater => level.max(alone),
        },
        None => alone,
    };
    Some(limit.range.confine(level))
}

/// Moves as little as will make every quota and order hold.
fn mend(scene: &Scene, limits: &Limits, scores: Scores) -> Result<Scores, Unsolved> {
    let counts = program::tally(scene.board, &scores, |row| scene.counts(row));
    let in_order = |[higher, lower]: [Row; 2]| {
        scores[higher.index()]
            .zip(scores[lower.index()])
            .is_none_or(|(higher, lower)| higher >= lower)
    };
    if program::quotas(scene.board.scale(), scene.steps).all(|(_, quota)| quota.met_by(&counts))
        && program::orders(scene.board, scene.steps).all(in_order)
    {
        return Ok(scores);
    }
    let held = scene.live_rows().into_iter().filter_map(|row| {
        Some((row, anchored(scores[row.index()]?, limits.get(row).position?, scene.width())))
    });
    Ok(Program::new(scene, limits, &held.collect_vec()).without_target().calibrated()?.0)
}

/// Gives each row its twin's score or else that of its position, whatever room a quota has left.
fn place_arrivals(scene: &Scene, limits: &Limits, cuts: &[f64], rows: &[Row], scores: &mut Scores) {
    let records = &scene.board.records;
    let mut twins: HashMap<_, Vec<_>> =
        rows.iter().map(|&row| (records.get(row).text, Vec::new())).collect();
    for (row, record) in records.live().filter(|_| !rows.is_empty()) {
        if let Some((twins, level)) = twins.get_mut(&record.text).zip(scores[row.index()]) {
            let twin = (limits.get(row), level);
            if !twins.contains(&twin) {
                twins.push(twin);
            }
        }
    }
    let capped = program::quotas(scene.board.scale(), scene.steps).map(|(_, quota)| quota);
    let capped =
        capped.filter(|quota| quota.at_most < u32::MAX).map(|quota| quota.level).collect_vec();
    for &row in rows {
        let limit = limits.get(row);
        scores[row.index()] = limit.position.map(|position| {
            let own = limit.range.confine(place(cuts, position, scene.width()));
            let undemoted = |level: Level| !capped.iter().any(|&cap| level < cap && cap <= own);
            let twin = twins[&records.get(row).text]
                .iter()
                .find(|twin| twin.0 == limit && undemoted(twin.1));
            twin.map_or(own, |twin| twin.1)
        });
    }
}

fn place(cuts: &[f64], position: f64, width: usize) -> Level {
    if cuts.is_empty() {
        nearest(position, width)
    } else {
        Level::at(cuts.iter().filter(|&&cut| position >= cut).count())
    }
}

/// The position at which the distribution starts each level but the lowest. None without one.
fn cuts(scene: &Scene, placed: &[(Row, f64)]) -> Vec<f64> {
    let Some((_, shares)) = program::distribution(scene.board.scale(), scene.steps) else {
        return Vec::new();
    };
    let sorted = placed
        .iter()
        .map(|(_, position)| *position)
        .sorted_unstable_by(f64::total_cmp)
        .collect_vec();
    let counts = target_counts(&shares, sorted.len() as u32);
    let cut = |level: usize| {
        let wanted = counts[..level].iter().sum::<u32>() as usize;
        // A tie goes whole to the side that has most of it.
        let below = sorted.get(wanted).map_or(wanted, |at| {
            let (start, end) =
                (sorted.partition_point(|p| p < at), sorted.partition_point(|p| p <= at));
            if wanted - start <= end - wanted { start } else { end }
        });
        let unsteered = level as f64 - 0.5;
        match (sorted[..below].last(), sorted.get(below)) {
            (Some(lower), Some(higher)) => lower.midpoint(*higher),
            (Some(lower), None) => unsteered.max(lower.next_up()),
            (None, Some(higher)) => unsteered.min(*higher),
            (None, None) => unsteered,
        }
    };
    (1..scene.width()).map(cut).collect()
}
