//! Arranges units so that a solution is a few cuts, however many records there are.

use std::collections::BTreeMap;

use super::{Order, Problem, Range};
use crate::domain::Level;

/// Makes a position halfway between two levels round up, as `nearest` does.
const HALF_UP: f64 = 1e-6;

/// One number for each chain at each level, indexed `[level][chain]`.
pub type ByLevel<T> = Vec<Vec<T>>;

pub struct Layout {
    pub chains: Vec<Chain>,
    /// Between chains: each unit that an order names has a chain to itself.
    pub orders: Vec<Order>,
}

/// Units with one range, highest first. Its cut at a level is how many are at that level or above.
pub struct Chain {
    pub range: Range,
    pub counted: bool,
    pub units: Vec<usize>,
    /// How many records lie above each cut.
    pub records: Vec<u32>,
    /// The sum of those records' positions.
    positions: Vec<f64>,
}

impl Layout {
    pub fn of(problem: &Problem) -> Self {
        let mut own_chain = BTreeMap::new();
        for unit in problem.orders.iter().flat_map(|order| [order.higher, order.lower]) {
            let next = own_chain.len();
            own_chain.entry(unit).or_insert(next);
        }
        let mut members: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (index, unit) in problem.units.iter().enumerate() {
            let place = own_chain.get(&index).copied().unwrap_or(usize::MAX);
            members.entry((place, unit.range, unit.counted)).or_default().push(index);
        }
        let between_chains = |order: &Order| Order {
            higher: own_chain[&order.higher],
            lower: own_chain[&order.lower],
        };
        Self {
            chains: members.into_values().map(|units| Chain::new(problem, units)).collect(),
            orders: problem.orders.iter().map(between_chains).collect(),
        }
    }

    /// The cuts that leave these numbers of records above them, unless one would split a unit.
    pub fn whole_units(&self, above: &ByLevel<u32>) -> Option<ByLevel<usize>> {
        let cut = |(chain, above): (&Chain, &u32)| chain.records.binary_search(above).ok();
        above.iter().map(|above| self.chains.iter().zip(above).map(cut).collect()).collect()
    }

    pub fn levels(&self, problem: &Problem, cuts: &ByLevel<usize>) -> Vec<Level> {
        let mut levels = vec![Level(0); problem.units.len()];
        for (index, chain) in self.chains.iter().enumerate() {
            let mut done = 0;
            for (level, cuts) in cuts.iter().enumerate().rev() {
                for &unit in chain.units.iter().take(cuts[index]).skip(done) {
                    levels[unit] = Level::at(level);
                }
                done = cuts[index];
            }
        }
        levels
    }
}

impl Chain {
    fn new(problem: &Problem, mut units: Vec<usize>) -> Self {
        units.sort_by(|&a, &b| problem.units[b].position.total_cmp(&problem.units[a].position));
        let (mut records, mut positions) = (vec![0], vec![0.0]);
        for (at, unit) in units.iter().map(|&unit| &problem.units[unit]).enumerate() {
            records.push(records[at] + unit.size);
            positions.push(positions[at] + f64::from(unit.size) * unit.position);
        }
        let first = &problem.units[units[0]];
        Self { range: first.range, counted: first.counted, units, records, positions }
    }

    /// The cut at a level, if the range leaves no choice.
    pub fn forced_cut(&self, level: usize) -> Option<usize> {
        if level <= self.range.min.index() {
            Some(self.units.len())
        } else {
            (level > self.range.max.index()).then_some(0)
        }
    }

    /// The change in squared distance from lifting the units above `cut` from `level - 1` to `level`.
    pub fn cost(&self, level: usize, cut: usize) -> f64 {
        let step = 2.0 * level as f64 - 1.0 - HALF_UP;
        step * f64::from(self.records[cut]) - 2.0 * self.positions[cut]
    }

    /// The nearest cuts with at most, and with at least, this many records above them.
    pub fn cuts_around(&self, above: u32) -> (usize, usize) {
        self.records.binary_search(&above).map_or_else(|next| (next - 1, next), |cut| (cut, cut))
    }
}
