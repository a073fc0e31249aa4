//! Figures about the whole program, for whoever operates it. None tells of any one board.

use parking_lot::Mutex;

use super::{Boards, Result};
use crate::domain::{JobState, Outcome};
use crate::model::Usage;
use crate::store::keys;

/// The upper ends of the buckets that solve times are counted in, in seconds.
pub const SOLVE_BUCKETS: [f64; 7] = [0.001, 0.01, 0.1, 0.5, 2.0, 10.0, f64::INFINITY];

#[derive(Clone, Copy, Default)]
pub struct SolveTimes {
    /// For each bucket, how many solves took no longer.
    pub within: [u64; SOLVE_BUCKETS.len()],
    pub seconds: f64,
}

#[derive(Default)]
pub(super) struct Stopwatch(Mutex<SolveTimes>);

#[derive(Default)]
pub struct Vitals {
    /// By model, since the process started.
    pub usage: Vec<(String, Usage)>,
    pub solves: SolveTimes,
    pub boards: usize,
    pub waiting_jobs: usize,
    pub running_jobs: usize,
    pub paused_jobs: usize,
}

impl Stopwatch {
    pub(super) fn solved(&self, outcome: &Outcome) {
        let (mut times, seconds) = (self.0.lock(), outcome.summary.solver.millis / 1e3);
        times.seconds += seconds;
        for (count, end) in times.within.iter_mut().zip(SOLVE_BUCKETS) {
            *count += u64::from(seconds <= end);
        }
    }
}

impl Boards {
    pub fn vitals(&self) -> Result<Vitals> {
        let usage = self.models().all().map(|model| (model.profile().name.clone(), model.usage()));
        let mut vitals = Vitals {
            usage: usage.collect(),
            solves: *self.stopwatch.0.lock(),
            ..Vitals::default()
        };
        for head in self.store.all(&keys::heads()) {
            vitals.boards += 1;
            for job in head?.jobs {
                *match job.state {
                    JobState::Waiting => &mut vitals.waiting_jobs,
                    JobState::Running => &mut vitals.running_jobs,
                    JobState::Paused { .. } => &mut vitals.paused_jobs,
                } += 1;
            }
        }
        Ok(vitals)
    }
}
