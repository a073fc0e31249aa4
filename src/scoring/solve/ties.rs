//! Moves cuts out of the ties that the ILP's answer would split.
//!
//! Branching on every tie at every level takes exponential time. Every constraint, though, binds
//! one level or two neighbours, so the best cuts are a shortest path through each level's choices.

use itertools::Itertools;

use super::Problem;
use super::chains::{ByLevel, Chain, Layout};
use crate::domain::SolverStatus;

/// Roughly how many pairs of cuts the search may look at.
const WORK: usize = 2_000_000;
/// The fewest choices kept at a level, however many levels and chains there are.
const MIN_CHOICES: usize = 16;

/// The best cuts between whole units: `Optimal` if every choice was tried, else the best nearby.
pub fn settle(
    problem: &Problem,
    layout: &Layout,
    above: &ByLevel<u32>,
) -> Option<(ByLevel<usize>, SolverStatus)> {
    let limit = (WORK / (problem.width * layout.chains.len())).isqrt().max(MIN_CHOICES);
    let mut status = SolverStatus::Optimal;
    let mut layers: Vec<Vec<Choice>> = Vec::new();
    for level in 0..=problem.width {
        let candidates = match above.get(level) {
            Some(above) => nearby_cuts(layout, level, above, limit, &mut status),
            None => vec![vec![0; layout.chains.len()]],
        };
        let reach = |cuts| Choice::reach(problem, layout, level, cuts, layers.last());
        layers.push(candidates.into_iter().filter_map(reach).collect());
    }
    let mut parent = layers.pop()?.first()?.parent;
    let mut cuts = Vec::new();
    for mut layer in layers.into_iter().rev() {
        let choice = layer.swap_remove(parent);
        parent = choice.parent;
        cuts.push(choice.cuts);
    }
    cuts.reverse();
    Some((cuts, status))
}

/// A cut of every chain at one level, with the best path that leads to it.
struct Choice {
    cuts: Vec<usize>,
    counted: u32,
    /// The deviation from the target, then the distance.
    cost: (u32, f64),
    parent: usize,
}

impl Choice {
    fn reach(
        problem: &Problem,
        layout: &Layout,
        level: usize,
        cuts: Vec<usize>,
        below: Option<&Vec<Self>>,
    ) -> Option<Self> {
        let chains = || layout.chains.iter().zip(&cuts);
        let counted =
            chains().filter(|(chain, _)| chain.counted).map(|(c, &cut)| c.records[cut]).sum();
        if problem.quotas.iter().any(|q| q.level.index() == level && !q.allows(counted)) {
            return None;
        }
        let Some(below) = below else {
            return Some(Self { cuts, counted, cost: (0, 0.0), parent: 0 });
        };
        let distance: f64 = chains().map(|(chain, &cut)| chain.cost(level, cut)).sum();
        let wanted = problem.target.as_ref().map(|target| target[level - 1]);
        let nested = |lower: &Self| lower.cuts.iter().zip(&cuts).all(|(lower, cut)| lower >= cut);
        let through = |(parent, lower): (usize, &Self)| {
            let missed = wanted.map_or(0, |wanted| wanted.abs_diff(lower.counted - counted));
            ((lower.cost.0 + missed, lower.cost.1 + distance), parent)
        };
        let paths = below.iter().enumerate().filter(|(_, lower)| nested(lower)).map(through);
        let (cost, parent) =
            paths.reduce(|best, path| if path.0 < best.0 { path } else { best })?;
        Some(Self { cuts, counted, cost, parent })
    }
}

/// About `limit` ways to cut every chain, nearest to the ILP's first, all of which keep the orders.
fn nearby_cuts(
    layout: &Layout,
    level: usize,
    above: &[u32],
    limit: usize,
    status: &mut SolverStatus,
) -> Vec<Vec<usize>> {
    let around = |(chain, &above): (&Chain, &u32)| chain.cuts_around(above);
    let (fewer, more): (Vec<_>, Vec<_>) = layout.chains.iter().zip(above).map(around).unzip();
    let mut partial = vec![(0, Vec::new())];
    for (index, chain) in layout.chains.iter().enumerate() {
        let options = match chain.forced_cut(level) {
            Some(cut) => cut..=cut,
            None => {
                fewer[index].saturating_sub(limit)..=(more[index] + limit).min(chain.units.len())
            }
        };
        let orders = layout.orders.iter().filter(|o| o.higher.max(o.lower) == index).collect_vec();
        let mut longer = Vec::new();
        for (parent, (moved, cuts)) in partial.iter().enumerate() {
            for cut in options.clone() {
                let cut_of = |chain: usize| *cuts.get(chain).unwrap_or(&cut);
                if orders.iter().all(|order| cut_of(order.higher) >= cut_of(order.lower)) {
                    let away = fewer[index].saturating_sub(cut) + cut.saturating_sub(more[index]);
                    longer.push((moved + away, parent, cut));
                }
            }
        }
        if longer.len() > limit {
            *status = SolverStatus::BestFound;
            longer.select_nth_unstable(limit);
            longer.truncate(limit);
        }
        longer.sort_unstable();
        let extend = |(moved, parent, cut): (usize, usize, usize)| {
            (moved, [&partial[parent].1[..], &[cut]].concat())
        };
        partial = longer.into_iter().map(extend).collect();
    }
    // Rounding every cut one way keeps the levels nested, so a path exists even among few choices.
    partial.into_iter().map(|(_, cuts)| cuts).chain([fewer, more]).collect()
}
