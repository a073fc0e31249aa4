//! Chooses whole scores under ranges, quotas, orders and a target distribution.
//!
//! Both objectives meet the hard constraints exactly, then come as close to the target as they
//! can, and only then minimise their own cost. Results depend on nothing but the problem as given.

mod blocks;
mod chains;
mod exact;
mod search;
#[cfg(test)]
mod tests;
mod ties;

use std::cmp::Ordering;

use good_lp::ResolutionError;
use itertools::Itertools;

use crate::domain::{Level, SolverStatus, Verdict};

/// The most units for which `agreement` proves its optimum.
const PROVEN_UNITS: usize = 12;
/// A target needs a binary per unit and level, which limits the proof to this many.
const PROVEN_BINARIES: usize = 84;

#[derive(Clone, Debug, Default)]
pub struct Problem {
    /// How many levels the scale has.
    pub width: usize,
    pub units: Vec<Unit>,
    /// How many counted records each level should get.
    pub target: Option<Vec<u32>>,
    pub quotas: Vec<Quota>,
    pub orders: Vec<Order>,
}

/// Records that must share a score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    /// Their estimate, in levels.
    pub position: f64,
    pub size: u32,
    /// Whether quotas and the target count them.
    pub counted: bool,
    pub range: Range,
}

/// The levels from `min` to `max`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Range {
    pub min: Level,
    pub max: Level,
}

/// Bounds on how many counted records are at `level` or above.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quota {
    pub level: Level,
    pub at_least: u32,
    pub at_most: u32,
}

/// The unit `higher` scores no less than the unit `lower`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Order {
    pub higher: usize,
    pub lower: usize,
}

/// One comparison between two units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub a: usize,
    pub b: usize,
    pub verdict: Verdict,
    pub weight: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    /// By unit.
    pub levels: Vec<Level>,
    pub status: SolverStatus,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unsolved {
    #[error("no scores meet the constraints")]
    Infeasible,
    #[error("the constraints can be met only by splitting a tie")]
    Tied,
    #[error("the solver failed: {0}")]
    Failed(String),
}

/// Minimises the squared distance between positions and levels.
///
/// Of two units with one range, neither named by an order, the higher never gets the lower level.
pub fn calibrated(problem: &Problem) -> Result<Solution, Unsolved> {
    let layout = chains::Layout::of(problem);
    // Every record is at the lowest level or above, so the solver has no say in such a quota.
    let mut on_everyone = problem.quotas.iter().filter(|quota| quota.level == Level(0));
    if !on_everyone.all(|quota| quota.allows(problem.counted())) {
        return Err(Unsolved::Infeasible);
    }
    let above = blocks::solve(problem, &layout)?;
    let (cuts, status) = match layout.whole_units(&above) {
        Some(cuts) => (cuts, SolverStatus::Optimal),
        None => ties::settle(problem, &layout, &above).ok_or(Unsolved::Tied)?,
    };
    let levels = layout.levels(problem, &cuts);
    if problem.allows(&levels) {
        Ok(Solution { levels, status })
    } else {
        Err(Unsolved::Failed("its answer breaks a constraint".to_owned()))
    }
}

/// Minimises the weight of the comparisons that the levels contradict, a tie counting double.
pub fn agreement(problem: &Problem, edges: &[Edge]) -> Result<Solution, Unsolved> {
    let graph = search::Graph::new(problem.units.len(), edges);
    let found = search::solve(problem, &graph);
    let units = problem.units.len();
    let small = units <= PROVEN_UNITS
        && (problem.target.is_none() || units * problem.width <= PROVEN_BINARIES);
    let (levels, status) = match found {
        Ok(levels) if small => {
            (exact::solve(problem, &graph, Some(levels))?, SolverStatus::Optimal)
        }
        Err(Unsolved::Tied) if small => {
            (exact::solve(problem, &graph, None)?, SolverStatus::Optimal)
        }
        found => (found?, SolverStatus::BestFound),
    };
    Ok(Solution { levels, status })
}

/// The level nearest to a position. Halves round up.
pub fn nearest(position: f64, width: usize) -> Level {
    Level::at(((position + 0.5).max(0.0) as usize).min(width - 1))
}

/// A position that stays on `level` unless it is forced off, the weakest estimates going first.
pub fn anchored(level: Level, position: f64, width: usize) -> f64 {
    let middle = (width - 1) as f64 / 2.0;
    f64::from(level.0) + 0.1 * ((position - middle) / width as f64).atan()
}

/// Whole counts for shares that sum to one. Rounding the running total spreads the remainders.
pub fn target_counts(shares: &[f64], records: u32) -> Vec<u32> {
    let totals = shares.iter().scan(0.0, |total, share| {
        *total += share;
        Some((*total * f64::from(records)).round() as u32)
    });
    std::iter::once(0).chain(totals).tuple_windows().map(|(below, up_to)| up_to - below).collect()
}

impl Problem {
    /// Whether these levels meet every hard constraint.
    pub fn allows(&self, levels: &[Level]) -> bool {
        let counts = self.counts(levels);
        self.units.iter().zip(levels).all(|(unit, &level)| unit.range.contains(level))
            && self.orders.iter().all(|order| levels[order.higher] >= levels[order.lower])
            && self.quotas.iter().all(|quota| quota.met_by(&counts))
    }

    /// How many counted records each level has.
    pub fn counts(&self, levels: &[Level]) -> Vec<u32> {
        let mut counts = vec![0; self.width];
        for (unit, level) in self.units.iter().zip(levels) {
            counts[level.index()] += unit.count();
        }
        counts
    }

    /// How many records are over or under the target, summed over levels.
    pub fn deviation(&self, levels: &[Level]) -> u32 {
        let wanted = self.target.iter().flatten();
        wanted.zip(self.counts(levels)).map(|(wanted, count)| wanted.abs_diff(count)).sum()
    }

    pub fn counted(&self) -> u32 {
        self.units.iter().map(Unit::count).sum()
    }
}

impl Unit {
    fn count(&self) -> u32 {
        if self.counted { self.size } else { 0 }
    }
}

impl Range {
    pub fn whole(width: usize) -> Self {
        Self { min: Level(0), max: Level::at(width - 1) }
    }

    pub fn only(level: Level) -> Self {
        Self { min: level, max: level }
    }

    pub fn contains(self, level: Level) -> bool {
        (self.min..=self.max).contains(&level)
    }

    pub fn confine(self, level: Level) -> Level {
        level.clamp(self.min, self.max)
    }

    /// The levels in both, if there are any.
    pub fn overlap(self, other: Self) -> Option<Self> {
        let both = Self { min: self.min.max(other.min), max: self.max.min(other.max) };
        (both.min <= both.max).then_some(both)
    }
}

impl Quota {
    pub fn allows(&self, at_or_above: u32) -> bool {
        (self.at_least..=self.at_most).contains(&at_or_above)
    }

    /// Whether it holds, given how many records each level has.
    pub fn met_by(&self, counts: &[u32]) -> bool {
        self.allows(counts[self.level.index()..].iter().sum())
    }
}

impl Edge {
    /// What it costs to give its two units these levels.
    pub fn cost(&self, levels: &[Level]) -> f64 {
        let (claimed, times) = self.claim();
        let kept = levels[self.a].cmp(&levels[self.b]) == claimed;
        if kept { 0.0 } else { times * f64::from(self.weight) }
    }

    /// How it says `a` compares with `b`, and how many times its weight that counts.
    fn claim(&self) -> (Ordering, f64) {
        match self.verdict {
            Verdict::A => (Ordering::Greater, 1.0),
            Verdict::B => (Ordering::Less, 1.0),
            Verdict::Tie => (Ordering::Equal, 2.0),
        }
    }
}

impl From<ResolutionError> for Unsolved {
    fn from(error: ResolutionError) -> Self {
        match error {
            ResolutionError::Infeasible => Self::Infeasible,
            other => Self::Failed(other.to_string()),
        }
    }
}
