//! Seeded local search for `agreement`.
//!
//! It anneals without the hard constraints, then imposes them and only descends. The first half is
//! the same whatever is pinned, so a new constraint changes no score that it has no bearing on.

use std::cmp::Ordering;

use itertools::Itertools;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;

use super::{Edge, Problem, Range, Unit, Unsolved, anchored, calibrated};
use crate::domain::Level;

/// The cost of contradicting a win of weight 1. Whole numbers add up alike in any order.
pub const WIN: i64 = 1_000_000;
/// The cost of a level's distance from the estimate, which only decides between equals.
const DRIFT: f64 = 10.0;
/// Roughly how many links annealing may visit, which sets its number of sweeps.
const WORK: usize = 60_000_000;
const SWEEPS: std::ops::RangeInclusive<usize> = 12..=600;
/// How many units from each of two neighbouring levels a descent tries to exchange.
const SWAP_CANDIDATES: usize = 8;

/// Each unit's links, in the order of the unit at their other end.
pub struct Graph(pub Vec<Vec<Link>>);

/// All the comparisons between two units.
#[derive(Clone, Copy)]
pub struct Link {
    pub other: usize,
    /// The weight of the claims that this unit is lower than, level with and higher than the other.
    pub claims: [i64; 3],
}

pub fn solve(problem: &Problem, graph: &Graph) -> Result<Vec<Level>, Unsolved> {
    let unbound = |unit: &Unit| Unit { range: Range::whole(problem.width), ..*unit };
    let units = problem.units.iter().map(unbound).collect();
    let free = Problem { units, quotas: Vec::new(), orders: Vec::new(), ..problem.clone() };
    let mut search = Search::new(&free, graph, calibrated(&free)?.levels);
    search.anneal();
    if problem.allows(&search.levels) {
        return Ok(search.levels);
    }
    let mut nearby = problem.clone();
    for (unit, &level) in nearby.units.iter_mut().zip(&search.levels) {
        unit.position = anchored(level, unit.position, problem.width);
    }
    let mut search = Search::new(problem, graph, calibrated(&nearby)?.levels);
    // Where the target cannot be met, its surplus may trickle between levels for thousands of sweeps.
    search.descend(search.sweeps());
    Ok(search.levels)
}

impl Graph {
    pub fn new(units: usize, edges: &[Edge]) -> Self {
        let mut links = vec![Vec::new(); units];
        for edge in edges.iter().filter(|edge| edge.a != edge.b) {
            let (claimed, times) = edge.claim();
            let weight = (times * f64::from(edge.weight) * 1e3).round() as i64 * (WIN / 1000);
            for (from, other, claimed) in
                [(edge.a, edge.b, claimed), (edge.b, edge.a, claimed.reverse())]
            {
                let mut claims = [0; 3];
                claims[slot(claimed)] = weight;
                links[from].push(Link { other, claims });
            }
        }
        for links in &mut links {
            links.sort_unstable_by_key(|link| link.other);
            links.dedup_by(|next, kept| {
                let same = next.other == kept.other;
                if same {
                    kept.claims = std::array::from_fn(|at| kept.claims[at] + next.claims[at]);
                }
                same
            });
        }
        Self(links)
    }

    pub fn link(&self, from: usize, to: usize) -> Option<&Link> {
        let at = self.0[from].binary_search_by_key(&to, |link| link.other).ok()?;
        Some(&self.0[from][at])
    }

    /// The weight of the claims that these levels keep.
    pub fn kept(&self, levels: &[Level]) -> i64 {
        let of_unit = |(links, &level): (&Vec<Link>, &Level)| -> i64 {
            links.iter().map(|link| link.kept(level, levels[link.other])).sum()
        };
        self.0.iter().zip(levels).map(of_unit).sum::<i64>() / 2
    }
}

impl Link {
    fn weight(&self) -> i64 {
        self.claims.iter().sum()
    }

    fn kept(&self, own: Level, other: Level) -> i64 {
        self.claims[slot(own.cmp(&other))]
    }
}

fn slot(ordering: Ordering) -> usize {
    (ordering as i8 + 1) as usize
}

struct Search<'a> {
    problem: &'a Problem,
    graph: &'a Graph,
    levels: Vec<Level>,
    counts: Vec<u32>,
    /// What each unit would be worth at each level, the others staying put. One row a unit.
    worth: Vec<i64>,
    /// The weight of each unit's heaviest link.
    heaviest: Vec<i64>,
}

impl<'a> Search<'a> {
    /// Starts from levels that meet the hard constraints, and never leaves them.
    fn new(problem: &'a Problem, graph: &'a Graph, levels: Vec<Level>) -> Self {
        let mut worth = vec![0; levels.len() * problem.width];
        let rows = worth.chunks_mut(problem.width).zip(&problem.units).zip(&graph.0);
        for ((worth, unit), links) in rows {
            // First the change from each level to the next, and then its running total.
            for &Link { other, claims: [lower, level, higher] } in links {
                let at = levels[other].index();
                worth[0] += lower;
                worth[at] += level - lower;
                worth.get_mut(at + 1).into_iter().for_each(|above| *above += higher - level);
            }
            let mut kept = 0;
            for (level, worth) in worth.iter_mut().enumerate() {
                kept += *worth;
                *worth = kept - (DRIFT * (level as f64 - unit.position).abs()) as i64;
            }
        }
        let heaviest = |links: &Vec<Link>| links.iter().map(Link::weight).max().unwrap_or(0);
        let heaviest = graph.0.iter().map(heaviest).collect();
        Self { problem, graph, counts: problem.counts(&levels), levels, worth, heaviest }
    }

    fn sweeps(&self) -> usize {
        let links: usize = self.graph.0.iter().map(Vec::len).sum();
        (WORK / (1 + links + self.worth.len() * 8)).clamp(*SWEEPS.start(), *SWEEPS.end())
    }

    fn anneal(&mut self) {
        let (units, width) = (self.levels.len(), self.problem.width);
        let links = self.graph.0.iter().flatten();
        let (count, weight) = links.fold((0, 0), |(n, sum), link| (n + 1, sum + link.weight()));
        if count == 0 {
            return;
        }
        let sweeps = self.sweeps();
        let link_weight = weight as f64 / count as f64;
        let hot = link_weight * 0.25 * (count as f64 / units as f64).sqrt().max(2.0);
        let cold = link_weight * 0.1;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(units as u64);
        for sweep in 0..sweeps {
            let heat = hot * (cold / hot).powf(sweep as f64 / sweeps as f64);
            for unit in 0..units {
                let tolerated = -(heat * random.sample::<f64, _>(Exp1)) as i64;
                // Mostly a neighbouring level, and now and then a leap.
                let reach = if random.random_ratio(1, 4) { width - 1 } else { 1 };
                let step = random.random_range(1..=reach);
                let from = self.levels[unit].index();
                let to = if random.random() { Some(from + step) } else { from.checked_sub(step) };
                if let Some(to) = to.filter(|&to| to < width) {
                    self.try_move(unit, Level::at(to), tolerated);
                }
                if self.problem.target.is_some() {
                    // Units come in the order of their estimates, and distant ones seldom swap.
                    let near = unit.saturating_sub(units / 4 + 1)..units.min(unit + units / 4 + 2);
                    for _ in 0..4 {
                        let tolerated = -(heat * random.sample::<f64, _>(Exp1)) as i64;
                        self.try_swap(unit, random.random_range(near.clone()), tolerated);
                    }
                }
            }
        }
        self.descend(usize::MAX);
    }

    fn descend(&mut self, most_sweeps: usize) {
        let counts_bind = self.problem.target.is_some() || !self.problem.quotas.is_empty();
        for _ in 0..most_sweeps {
            let on_target = self.problem.target.as_ref() == Some(&self.counts);
            let mut improved = false;
            for unit in 0..self.levels.len() {
                if !self.is_restless(unit, on_target) {
                    continue;
                }
                for level in (0..self.problem.width).map(Level::at) {
                    improved |= self.try_move(unit, level, 0);
                }
            }
            if !(counts_bind && self.swap_neighbours() || improved) {
                return;
            }
        }
    }

    /// Whether a move of this unit alone might be taken.
    fn is_restless(&self, unit: usize, on_target: bool) -> bool {
        let Problem { width, units, target, .. } = self.problem;
        let (worth, at) = (&self.worth[unit * width..][..*width], self.levels[unit].index());
        let crowded = target.as_ref().is_some_and(|wanted| self.counts[at] > wanted[at]);
        !(on_target && units[unit].counted) && (crowded || worth.iter().any(|&it| it > worth[at]))
    }

    /// Exchanges the units keenest to cross between neighbouring levels. True if any did.
    fn swap_neighbours(&mut self) -> bool {
        let mut members = vec![Vec::new(); self.problem.width];
        for (unit, level) in self.levels.iter().enumerate() {
            members[level.index()].push(unit);
        }
        let occupied = members.iter().enumerate().filter(|(_, units)| !units.is_empty());
        let mut improved = false;
        for ((low, lower), (high, higher)) in occupied.tuple_windows() {
            let keenest = |units: &[usize], to: usize| {
                let to = Level::at(to);
                let free =
                    units.iter().filter(|&&unit| self.problem.units[unit].range.contains(to));
                let ranked = free.map(|&unit| (-self.gain(unit, to), unit));
                let wanted = SWAP_CANDIDATES.max(units.len() / 16);
                ranked.k_smallest(wanted).map(|(_, unit)| unit).collect_vec()
            };
            let (rising, falling) = (keenest(lower, high), keenest(higher, low));
            for (rank, &unit) in rising.iter().enumerate() {
                let partners = falling.iter().skip(rank.saturating_sub(SWAP_CANDIDATES));
                for &other in partners.take(2 * SWAP_CANDIDATES) {
                    improved |= self.try_swap(unit, other, 0);
                }
            }
        }
        improved
    }

    fn gain(&self, unit: usize, to: Level) -> i64 {
        let worth = &self.worth[unit * self.problem.width..];
        worth[to.index()] - worth[self.levels[unit].index()]
    }

    fn try_move(&mut self, unit: usize, to: Level, tolerated: i64) -> bool {
        to != self.levels[unit] && self.try_moves(&[(unit, to)], self.gain(unit, to) > tolerated)
    }

    fn try_swap(&mut self, a: usize, b: usize, tolerated: i64) -> bool {
        let (at_a, at_b) = (self.levels[a], self.levels[b]);
        if at_a == at_b {
            return false;
        }
        let apart = self.gain(a, at_b) + self.gain(b, at_a);
        // Most swaps are hopeless, and looking for a link is what takes the time.
        let units = &self.problem.units;
        if apart + self.heaviest[a] <= tolerated && units[a].count() == units[b].count() {
            return false;
        }
        // Each gain assumes that the other unit stays, which misprices the link between them.
        let between = self.graph.link(a, b).map_or(0, |link| {
            link.kept(at_b, at_a) + link.kept(at_a, at_b) - 2 * link.kept(at_a, at_a)
        });
        self.try_moves(&[(a, at_b), (b, at_a)], apart + between > tolerated)
    }

    /// Moves one unit, or swaps two, if that is allowed and nears the target or is `welcome`.
    fn try_moves(&mut self, moves: &[(usize, Level)], welcome: bool) -> bool {
        let Problem { units, target, quotas, orders, .. } = self.problem;
        let (from, to) = (self.levels[moves[0].0].index(), moves[0].1.index());
        let count = |at: usize| moves.get(at).map_or(0, |&(unit, _)| units[unit].count());
        let before = [self.counts[from], self.counts[to]];
        let after = [before[0] + count(1) - count(0), before[1] + count(0) - count(1)];
        let deviation = |[left, joined]: [u32; 2]| {
            target.as_ref().map(|wanted| wanted[from].abs_diff(left) + wanted[to].abs_diff(joined))
        };
        if (deviation(after), !welcome) >= (deviation(before), true) {
            return false;
        }
        let level = |unit: usize| {
            moves.iter().find(|moved| moved.0 == unit).map_or(self.levels[unit], |moved| moved.1)
        };
        [self.counts[from], self.counts[to]] = after;
        let allowed = moves.iter().all(|&(unit, to)| units[unit].range.contains(to))
            && quotas.iter().all(|quota| quota.met_by(&self.counts))
            && orders.iter().all(|order| level(order.higher) >= level(order.lower));
        if allowed {
            moves.iter().for_each(|&(unit, to)| self.place(unit, to));
        } else {
            [self.counts[from], self.counts[to]] = before;
        }
        allowed
    }

    fn place(&mut self, unit: usize, to: Level) {
        let from = std::mem::replace(&mut self.levels[unit], to);
        let (low, high) = (from.min(to).index(), from.max(to).index());
        let sign = if to > from { 1 } else { -1 };
        for &Link { other, claims: [lower, level, higher] } in &self.graph.0[unit] {
            let worth = &mut self.worth[other * self.problem.width..][low..=high];
            worth[0] += sign * (higher - level);
            worth[high - low] += sign * (level - lower);
            worth[1..high - low].iter_mut().for_each(|worth| *worth += sign * (higher - lower));
        }
    }
}
