//! Finds the few steps that make a plan impossible.

use itertools::Itertools;

use super::limits::Scene;
use super::{Culprit, Refusal, settle};
use crate::domain::{Action, StepNo};
use crate::scoring::solve::Unsolved;

/// The most solves spent on narrowing the list.
const MAX_TRIALS: usize = 100;

/// Leaves out runs of steps, then single ones, for as long as the rest stay impossible.
pub fn refusal(scene: &Scene, first_new: StepNo, cause: Unsolved) -> Refusal {
    if let Unsolved::Failed(_) = cause {
        return Refusal::Solver(cause.to_string());
    }
    let binds = |action: &Action| {
        use Action::*;
        matches!(
            action,
            SetExample(_) | SetBounds(_) | EditRule(_) | SetQuota(_) | SetOrder(_) | Calibrate(_)
        )
    };
    let mut suspects = scene.steps.iter().filter(|step| binds(&step.action)).collect_vec();
    let mut tied = cause == Unsolved::Tied;
    let (mut run, mut trials) = (suspects.len(), 0);
    while run > 1 {
        run = run.div_ceil(2);
        let mut start = 0;
        while start < suspects.len() && trials < MAX_TRIALS {
            trials += 1;
            let mut rest = suspects.clone();
            rest.drain(start..(start + run).min(rest.len()));
            let kept = |number| rest.binary_search_by_key(&number, |step| step.number).is_ok();
            let steps = scene.steps.iter().filter(|step| !binds(&step.action) || kept(step.number));
            let steps = steps.cloned().collect_vec();
            let mut trial = Scene::new(scene.board, scene.fit, &steps);
            trial.counted_rows = scene.counted_rows;
            match settle::feasible(&trial) {
                Ok(()) => start += run,
                Err(cause) => (suspects, tied) = (rest, cause == Unsolved::Tied),
            }
        }
    }
    let culprits = suspects.iter().map(|step| Culprit {
        number: step.number,
        in_force: step.number < first_new,
        action: step.action.to_string(),
    });
    Refusal::Impossible { steps: culprits.collect(), scored: scene.estimated_rows() as usize, tied }
}
