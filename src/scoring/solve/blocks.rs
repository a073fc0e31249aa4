//! The ILP for `calibrated`, kept small by letting runs of units enter as blocks.
//!
//! Each block has an integer count of its records at or above a level, priced at the block's mean
//! position. The true cost is convex in a cut, and the blocks price it exactly where they are
//! single units. So once only single units border the cuts, the answer is the full ILP's.

use std::collections::BTreeSet;

use good_lp::{
    Constraint, Expression, ProblemVariables, Solution, SolverModel, constraint, microlp, variable,
};
use itertools::Itertools;

use super::chains::{ByLevel, Chain, Layout};
use super::{Problem, Unsolved};

/// Each block is this many times the size of its neighbour nearer the cut.
const GROWTH: usize = 3;

/// How many records of each chain are at or above each level. A unit may be split.
pub fn solve(problem: &Problem, layout: &Layout) -> Result<ByLevel<u32>, Unsolved> {
    let ends = |chain: &Chain| BTreeSet::from([0, chain.units.len()]);
    let mut borders = vec![layout.chains.iter().map(ends).collect_vec(); problem.width];
    refine(layout, &mut borders, &guess(problem, layout));
    loop {
        let above = solve_blocks(problem, layout, &borders)?;
        if !refine(layout, &mut borders, &above) {
            return Ok(above);
        }
    }
}

/// The rows that tie counts to quotas and the target. Returns the total deviation from the target.
///
/// `above` has, for each level, how many counted records are at it or above.
pub fn count_rows(
    problem: &Problem,
    above: &[Expression],
    variables: &mut ProblemVariables,
    rows: &mut Vec<Constraint>,
) -> Expression {
    for quota in &problem.quotas {
        let count = &above[quota.level.index()];
        rows.push(constraint!(count.clone() >= f64::from(quota.at_least)));
        rows.push(constraint!(count.clone() <= quota.at_most.min(problem.counted())));
    }
    let mut deviation = Expression::default();
    for (level, &wanted) in problem.target.iter().flatten().enumerate() {
        let count = above[level].clone() - above.get(level + 1).cloned().unwrap_or_default();
        let [over, under] = [(); 2].map(|()| variables.add(variable().min(0)));
        rows.push(constraint!(count - over + under == wanted));
        deviation += over + under;
    }
    deviation
}

/// Where the cuts would fall if every chain were cut at the same positions.
fn guess(problem: &Problem, layout: &Layout) -> ByLevel<u32> {
    let mut thresholds = (0..problem.width).map(|level| level as f64 - 0.5).collect_vec();
    if let Some(target) = &problem.target {
        let counted = problem.units.iter().filter(|unit| unit.counted);
        let each_record = counted.flat_map(|unit| (0..unit.size).map(|_| unit.position));
        let positions = each_record.sorted_unstable_by(f64::total_cmp).collect_vec();
        let mut below = 0;
        for (threshold, wanted) in thresholds.iter_mut().zip(target) {
            *threshold = positions.get(below).copied().unwrap_or(f64::INFINITY);
            below += *wanted as usize;
        }
    }
    let above = |chain: &Chain, threshold: f64| {
        chain.records
            [chain.units.partition_point(|&unit| problem.units[unit].position >= threshold)]
    };
    let at_level = |threshold| layout.chains.iter().map(|chain| above(chain, threshold)).collect();
    thresholds.into_iter().map(at_level).collect()
}

/// Splits the blocks at each cut. False if all were single units already.
fn refine(layout: &Layout, borders: &mut ByLevel<BTreeSet<usize>>, above: &ByLevel<u32>) -> bool {
    let mut split = false;
    for (level, (borders, above)) in borders.iter_mut().zip(above).enumerate() {
        for ((chain, borders), &above) in layout.chains.iter().zip(borders).zip(above) {
            let (start, end) = chain.cuts_around(above);
            let last = chain.units.len();
            let mut beside = start.saturating_sub(1)..=(end + 1).min(last);
            if chain.forced_cut(level).is_some() || beside.all(|cut| borders.contains(&cut)) {
                continue;
            }
            split = true;
            let steps = std::iter::successors(Some(1), |step| Some(step * GROWTH));
            for step in steps.take_while(|&step| step < last).chain([0]) {
                borders.extend([start.saturating_sub(step), (end + step).min(last)]);
            }
        }
    }
    split
}

fn solve_blocks(
    problem: &Problem,
    layout: &Layout,
    borders: &ByLevel<BTreeSet<usize>>,
) -> Result<ByLevel<u32>, Unsolved> {
    let mut variables = ProblemVariables::new();
    let mut distance = Expression::default();
    let mut rows = Vec::new();
    let mut above: ByLevel<Expression> = Vec::new();
    let mut counted = vec![Expression::default(); problem.width];
    for (level, borders) in borders.iter().enumerate() {
        let mut at_level = Vec::new();
        for (index, (chain, borders)) in layout.chains.iter().zip(borders).enumerate() {
            let mut count = Expression::default();
            if let Some(cut) = chain.forced_cut(level) {
                count += chain.records[cut];
            } else {
                for (&start, &end) in borders.iter().tuple_windows() {
                    let size = f64::from(chain.records[end] - chain.records[start]);
                    let block = variables.add(variable().integer().min(0).max(size));
                    distance
                        .add_mul((chain.cost(level, end) - chain.cost(level, start)) / size, block);
                    count += block;
                }
                if chain.forced_cut(level - 1).is_none() {
                    rows.push(constraint!(count.clone() <= above[level - 1][index].clone()));
                }
            }
            if chain.counted {
                counted[level] += count.clone();
            }
            at_level.push(count);
        }
        for order in layout.orders.iter().filter(|order| order.higher != order.lower) {
            let size = |chain: usize| f64::from(layout.chains[chain].records[1]);
            let higher = at_level[order.higher].clone() * size(order.lower);
            rows.push(constraint!(higher >= at_level[order.lower].clone() * size(order.higher)));
        }
        above.push(at_level);
    }
    let deviation = count_rows(problem, &counted, &mut variables, &mut rows);
    let objective = distance + deviation * deviation_price(problem, layout);
    let solution = variables.minimise(objective).using(microlp).with_all(rows).solve()?;
    let value = |count: &Expression| solution.eval(count).round() as u32;
    Ok(above.iter().map(|counts| counts.iter().map(value).collect()).collect())
}

/// More than the distance that can be saved by missing the target by one record.
fn deviation_price(problem: &Problem, layout: &Layout) -> f64 {
    let width = problem.width as f64;
    let furthest = problem.units.iter().map(|unit| unit.position.abs()).fold(0.0, f64::max);
    2.0 * width * (width + furthest) * (1 + layout.orders.len()) as f64
}
