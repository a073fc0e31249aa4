//! States a board and its steps as the solver's problem.

use std::collections::HashSet;

use itertools::Itertools;

use super::Steps;
use super::limits::{Limits, Scene};
use crate::domain::{
    Action, Board, Level, Row, Scale, SetDistribution, Shape, SolverStatus, Step, StepNo, Verdict,
};
use crate::scoring::solve::{self, Edge, Order, Problem, Quota, Solution, Unit, Unsolved};
use crate::scoring::{self, Basis};

/// Positions closer than this are equal.
const GRAIN: f64 = 1e-9;

/// Levels by row.
pub type Scores = Vec<Option<Level>>;

pub struct Program {
    pub problem: Problem,
    /// By row.
    unit_of: Vec<Option<usize>>,
}

impl Program {
    /// Records share a unit when they have the same position and range, and no order names one.
    pub fn new(scene: &Scene, limits: &Limits, placed: &[(Row, f64)]) -> Self {
        Self::with_apart(scene, limits, placed, |_| false)
    }

    pub fn without_target(mut self) -> Self {
        self.problem.target = None;
        self
    }

    pub fn calibrated(&self) -> Result<(Scores, SolverStatus), Unsolved> {
        solve::calibrated(&self.problem).map(|solution| self.by_row(solution))
    }

    /// Under `agreement` a text's own wins and losses tell it apart from others of equal estimate.
    pub fn agreement(
        scene: &Scene,
        limits: &Limits,
        placed: &[(Row, f64)],
    ) -> Result<(Scores, SolverStatus), Unsolved> {
        let (records, roster) = (&scene.board.records, &scene.roster);
        let (criteria, removed) = (roster.fitted(&roster.criteria), roster.fitted(&roster.removed));
        let basis = Basis { criteria: &criteria, removed: &removed, calibration: &[] };
        let comparisons = scoring::usable_comparisons(scene.board, &basis).collect_vec();
        let mut decided = vec![false; records.text_count()];
        for comparison in comparisons.iter().filter(|known| known.verdict != Verdict::Tie) {
            (decided[comparison.a.index()], decided[comparison.b.index()]) = (true, true);
        }
        let text = |row: Row| records.get(row).text.map(|text| text.index());
        let apart = |row| text(row).is_some_and(|text| decided[text]);
        let program = Self::with_apart(scene, limits, placed, apart);

        let mut units = vec![Vec::new(); records.text_count()];
        let of_texts =
            placed.iter().filter_map(|&(row, _)| text(row).zip(program.unit_of[row.index()]));
        of_texts.unique().for_each(|(text, unit)| units[text].push(unit));
        let edges = comparisons.iter().flat_map(|known| {
            let pairs = units[known.a.index()].iter().cartesian_product(&units[known.b.index()]);
            pairs.map(|(&a, &b)| Edge { a, b, verdict: known.verdict, weight: known.weight })
        });
        Ok(program.by_row(solve::agreement(&program.problem, &edges.collect_vec())?))
    }

    fn with_apart(
        scene: &Scene,
        limits: &Limits,
        placed: &[(Row, f64)],
        apart: impl Fn(Row) -> bool,
    ) -> Self {
        let (records, scale) = (&scene.board.records, scene.board.scale());
        let pairs = orders(scene.board, scene.steps).collect_vec();
        let ordered: HashSet<_> =
            pairs.iter().flatten().map(|&row| records.get(row).text).collect();
        let key = |&(row, position): &(Row, f64)| {
            let alone = apart(row) || !pairs.is_empty() && ordered.contains(&records.get(row).text);
            let text = alone.then(|| records.text_of(row).map(|text| text.digest));
            (
                ((position / GRAIN).round() as i64, limits.get(row).range, scene.counts(row), text),
                row,
            )
        };
        let keyed = placed.iter().map(key).sorted_unstable().collect_vec();
        let mut unit_of = vec![None; records.row_count()];
        let mut units = Vec::new();
        for tied in keyed.chunk_by(|a, b| a.0 == b.0) {
            tied.iter().for_each(|(_, row)| unit_of[row.index()] = Some(units.len()));
            let (grains, range, counted, _) = tied[0].0;
            units.push(Unit {
                position: grains as f64 * GRAIN,
                size: tied.len() as u32,
                counted,
                range,
            });
        }
        let order = |[higher, lower]: &[Row; 2]| {
            Some(Order { higher: unit_of[higher.index()]?, lower: unit_of[lower.index()]? })
        };
        let mut problem = Problem {
            width: scale.width(),
            units,
            target: None,
            quotas: quotas(scale, scene.steps).map(|(_, quota)| quota).collect(),
            orders: pairs.iter().filter_map(order).collect(),
        };
        problem.target = distribution(scale, scene.steps)
            .map(|(_, shares)| solve::target_counts(&shares, problem.counted()));
        Self { problem, unit_of }
    }

    fn by_row(&self, Solution { levels, status }: Solution) -> (Scores, SolverStatus) {
        (self.unit_of.iter().map(|unit| unit.map(|unit| levels[unit])).collect(), status)
    }
}

pub fn quotas<'a>(
    scale: &'a Scale,
    steps: &'a Steps,
) -> impl Iterator<Item = (StepNo, Quota)> + 'a {
    steps.iter().filter_map(|step| {
        let Action::SetQuota(quota) = &step.action else { return None };
        let (at_least, at_most) = (quota.at_least.unwrap_or(0), quota.at_most.unwrap_or(u32::MAX));
        Some((step.number, Quota { level: scale.level(&quota.score).ok()?, at_least, at_most }))
    })
}

/// The higher and the lower row of each order whose records are both live.
pub fn orders<'a>(board: &'a Board, steps: &'a Steps) -> impl Iterator<Item = [Row; 2]> + 'a {
    steps.iter().filter_map(|step| {
        let Action::SetOrder(order) = &step.action else { return None };
        Some([board.records.find(&order.higher)?, board.records.find(&order.lower)?])
    })
}

/// The latest distribution, as shares that sum to one.
pub fn distribution(scale: &Scale, steps: &Steps) -> Option<(StepNo, Vec<f64>)> {
    let weights = |step: &Step| match &step.action {
        Action::SetDistribution(SetDistribution { shares: Some(shares), .. }) => {
            Some(shares.clone())
        }
        Action::SetDistribution(SetDistribution { shape: Some(shape), .. }) => {
            let middles =
                scale.levels().map(|level| (f64::from(level.0) + 0.5) / scale.width() as f64);
            Some(middles.map(|along| height(*shape, along)).collect())
        }
        _ => None,
    };
    let (number, weights) =
        steps.iter().rev().find_map(|step| Some((step.number, weights(step)?)))?;
    let total: f64 = weights.iter().sum();
    Some((number, weights.iter().map(|weight| weight / total).collect()))
}

/// How many live records have each level, among the rows that `counts` accepts.
pub fn tally(board: &Board, scores: &[Option<Level>], counts: impl Fn(Row) -> bool) -> Vec<u32> {
    let mut tally = vec![0; board.scale().width()];
    let rows = board.records.live().map(|(row, _)| row).filter(|&row| counts(row));
    rows.filter_map(|row| *scores.get(row.index())?).for_each(|level| tally[level.index()] += 1);
    tally
}

/// A shape's height at a point from 0 to 1 along the scale.
fn height(shape: Shape, along: f64) -> f64 {
    match shape {
        Shape::Uniform => 1.0,
        Shape::Gaussian => (-0.5 * ((along - 0.5) / 0.22).powi(2)).exp(),
        Shape::LeftSkew => along.powi(2) * (1.0 - along).sqrt(),
        Shape::RightSkew => height(Shape::LeftSkew, 1.0 - along),
    }
}
