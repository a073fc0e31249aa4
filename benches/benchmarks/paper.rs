//! The Attune paper's method, as a baseline: its graph, and its ILP with nothing but verdicts.

use anyhow::Result;
use itertools::Itertools;
use weighin::domain::{Level, Pairing};
use weighin::scoring::pairs;
use weighin::scoring::solve::{self, Edge, Problem, Range, Unit};

use crate::sample::{Sample, Told};
use crate::simulation::Simulation;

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

/// By weighin's local search, which the `solver` benchmark holds against a general solver.
pub fn scores(sample: &Sample, told: &Told) -> Result<Vec<Option<Level>>> {
    let solution = solve::agreement(&problem(sample, told), &edges(sample))?;
    Ok(solution.levels.into_iter().map(Some).collect_vec())
}
