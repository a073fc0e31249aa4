//! The Attune paper's method, as a baseline: its graph, and its ILP with nothing but verdicts.

use anyhow::Result;
use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use weighin::domain::{Level, Pairing};
use weighin::scoring::pairs;
use weighin::scoring::solve::{self, Edge, Problem, Range, Unit};

use crate::sample::{Sample, Told};
use crate::simulation::Simulation;

const SEARCHES: u64 = 16;

pub fn comparisons(records: usize) -> usize {
    records * (records + 1) / 4
}

/// A fresh board, compared on a connected random graph of the paper's size.
pub fn gathered(mut simulation: Simulation) -> Sample {
    let board = &simulation.sample.board;
    let texts = board.records.canonical_texts();
    simulation.compare(pairs::random(board, &texts, comparisons(texts.len())), Pairing::Random);
    simulation.sample
}

/// Between rows. A text that several share stands for the first of them.
pub fn edges(sample: &Sample) -> Vec<Edge> {
    let records = sample.board.records.live().filter_map(|(row, it)| Some((it.text?, row.index())));
    let rows = records.into_grouping_map().min();
    let comparisons = sample.board.evidence.comparisons.iter();
    comparisons
        .map(|it| Edge { a: rows[&it.a], b: rows[&it.b], verdict: it.verdict, weight: it.weight })
        .collect()
}

/// Examples and labels alike fix a record's score.
pub fn problem(sample: &Sample, told: &Told) -> Problem {
    let (width, records) = (sample.width(), sample.truth.len());
    let position = (width - 1) as f64 / 2.0;
    let free = Unit { position, size: 1, counted: true, range: Range::whole(width) };
    let mut units = vec![free; records];
    for row in &told.rows {
        units[row.index()].range = Range::only(sample.truth[row.index()]);
    }
    let target = told.shares.as_ref().map(|shares| solve::target_counts(shares, records as u32));
    Problem { width, units, target, ..Problem::default() }
}

/// By weighin's local search, which the `solver` benchmark holds against a general solver. The
/// cheapest of several searches counts, so that the baseline is not that search's luck.
pub fn scores(sample: &Sample, told: &Told) -> Result<Vec<Option<Level>>> {
    let (problem, edges) = (problem(sample, told), edges(sample));
    let found: Vec<_> = (0..SEARCHES).map(|seed| shuffled(&problem, &edges, seed)).try_collect()?;
    let cost = |levels: &[Level]| edges.iter().map(|edge| edge.cost(levels)).sum::<f64>();
    let best = found.into_iter().min_by(|a, b| cost(a).total_cmp(&cost(b)));
    Ok(best.into_iter().flatten().map(Some).collect())
}

/// Solves with the units in another order, which also hides rows that are sorted by their truth.
fn shuffled(problem: &Problem, edges: &[Edge], seed: u64) -> Result<Vec<Level>> {
    let mut places = (0..problem.units.len()).collect_vec();
    places.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    let mut moved = problem.clone();
    places.iter().zip(&problem.units).for_each(|(&place, &unit)| moved.units[place] = unit);
    let edges = edges.iter().map(|&edge| Edge { a: places[edge.a], b: places[edge.b], ..edge });
    let levels = solve::agreement(&moved, &edges.collect_vec())?.levels;
    Ok(places.iter().map(|&place| levels[place]).collect())
}
