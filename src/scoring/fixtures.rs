//! Small boards for the tests of the statistics. A text's number is its row.

use std::sync::Arc;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Basis, fit, pairs};
use crate::domain::*;

pub fn board(texts: usize, width: usize) -> Board {
    let scale = Scale::range(1.0, width as f64, 1.0).unwrap();
    let records = Records::plain((0..texts).map(|i| (i.to_string(), format!("text {i}"))));
    Board::new(Brief::new("test", scale), records)
}

/// Groups of these sizes, one after another.
pub fn grouped(sizes: &[usize], width: usize) -> Board {
    let names = vec!["text".to_owned(), "group".to_owned()];
    let mut records =
        Records::new(Columns { names, read: vec![0], group: Some(1), ..Columns::default() });
    for (row, group) in
        sizes.iter().zip(0..).flat_map(|(&size, group)| vec![group; size]).enumerate()
    {
        let cells = vec![format!("text {row}").into(), format!("group {group}").into()];
        records.add(NewRecord { id: row.to_string().into(), cells });
    }
    Board { records: records.into(), ..board(0, width) }
}

pub fn with(mut board: Board, facts: impl IntoIterator<Item = Fact>) -> Board {
    Arc::make_mut(&mut board.evidence).extend(facts);
    board
}

/// The board with more texts, as if they had just arrived.
pub fn grown(old: Board, texts: usize) -> Board {
    Board { records: board(texts, 2).records, ..old }
}

pub fn comparison(a: usize, b: usize, verdict: Verdict, pairing: Pairing) -> Comparison {
    Comparison::new(TextNo::at(a), TextNo::at(b), verdict, pairing)
}

pub fn beats(a: usize, b: usize) -> Fact {
    Fact::Compared(comparison(a, b, Verdict::A, Pairing::Imported))
}

/// Every pair of a range, won by the higher number.
pub fn ladder(texts: std::ops::Range<usize>) -> impl Iterator<Item = Fact> {
    texts.tuple_combinations().map(|(low, high)| beats(high, low))
}

pub fn rated(text: usize, judge: &str, level: usize) -> Fact {
    Fact::Rated(Rating::new(TextNo::at(text), judge.into(), Level::at(level)))
}

/// A board with `count` random pairs, each decided by `judge`.
pub fn judged(
    texts: usize,
    count: usize,
    mut judge: impl FnMut(usize, usize, &mut ChaCha8Rng) -> Verdict,
) -> Board {
    let (board, mut rng) = (board(texts, 5), ChaCha8Rng::seed_from_u64(7));
    let pairs = pairs::random(&board, &board.records.canonical_texts(), count).into_iter();
    let verdict = |(a, b): pairs::Pair| {
        Fact::Compared(Comparison::new(
            a,
            b,
            judge(a.index(), b.index(), &mut rng),
            Pairing::Random,
        ))
    };
    with(board, pairs.map(verdict))
}

/// A judge that names the higher number with this chance.
pub fn right(chance: f64) -> impl FnMut(usize, usize, &mut ChaCha8Rng) -> Verdict {
    move |a, b, rng| if rng.random_bool(chance) == (a > b) { Verdict::A } else { Verdict::B }
}

pub fn person(name: &str) -> Person {
    Person { id: name.into(), name: name.to_owned() }
}

pub fn label(row: usize, level: usize, by: &str, random: bool) -> Label {
    let (row, level) = (Row::at(row), Level::at(level));
    Label { row, level, by: person(by), random, ruling: false, note: None }
}

pub fn labelled(mut board: Board, labels: impl IntoIterator<Item = Label>) -> Board {
    labels.into_iter().for_each(|label| Arc::make_mut(&mut board.labels).add(label));
    board
}

/// The fit without criteria, calibrated on any labels. It must survive being stored.
pub fn fitted(board: &Board) -> Fit {
    let labels = if board.brief.method == Method::Jury { Vec::new() } else { board.consensus() };
    let fit = fit(board, &Basis { calibration: &labels, ..Basis::default() });
    assert_eq!(serde_json::from_str::<Fit>(&serde_json::to_string(&fit).unwrap()).unwrap(), fit);
    fit
}

pub fn positions(estimates: &[Estimate]) -> Vec<f64> {
    estimates.iter().map(|estimate| estimate.position().unwrap()).collect()
}

pub fn levels(estimates: &[Estimate], width: usize) -> Vec<usize> {
    estimates.iter().map(|estimate| estimate.nearest(width).unwrap().index()).collect()
}
