//! Which pairs to compare. Pairs stay within a group, are never asked twice, come with their
//! sides shuffled, and depend on the texts' content rather than their order.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::estimate::group_of;
use super::{confidence, estimates};
use crate::domain::{Board, Estimate, Fit, Objective, Pairing, TextNo};

/// From this many texts on, the default effort drops and the random pairs cover only a sample.
pub const LARGE_BOARD: usize = 10_000;
pub const ARRIVAL_ROUNDS: usize = 2;
pub const PAIRS_PER_ARRIVAL_ROUND: usize = 3;
/// About what the check on the judge and the discovery of criteria need.
const FEWEST_RANDOM: usize = 150;
const MOST_SWAPPED: usize = 40;
const MOST_ROUNDS: usize = 6;
const LARGE_BOARD_ROUNDS: usize = 14;
/// A large board's random pairs fall on a sample of its texts, densely enough to expose a judge that guesses.
const SAMPLE_PAIRS: usize = 800;
const SAMPLE_TEXTS: usize = 100;
/// How far along the ranking a text looks for an opponent that it has not met.
const LOOK_AHEAD: usize = 64;

/// The first text is shown first.
pub type Pair = (TextNo, TextNo);

/// How many comparisons each stage may ask. Small groups may leave a stage fewer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schedule {
    pub random: usize,
    pub swapped: usize,
    pub adaptive_rounds: Vec<usize>,
}

impl Schedule {
    pub fn total(&self) -> usize {
        self.random + self.swapped + self.adaptive_rounds.iter().sum::<usize>()
    }
}

/// `effort` is the most comparisons for each text, swapped ones included.
pub fn schedule(texts: usize, effort: Option<u8>, objective: Objective) -> Schedule {
    let large = texts >= LARGE_BOARD;
    let budget = texts * effort.map_or(if large { 2 } else { 5 }, usize::from);
    let possible = texts * texts.saturating_sub(1) / 2;
    let connected = if large { 0 } else { texts.saturating_sub(1).min(budget) };
    let swapped = (budget / 15).min(MOST_SWAPPED).min(budget - connected);
    let distinct = (budget - swapped).min(possible);
    let random = match objective {
        Objective::Agreement => distinct,
        Objective::Calibrated if large => SAMPLE_PAIRS.min(distinct),
        Objective::Calibrated => (distinct / 4).max(connected).max(FEWEST_RANDOM).min(distinct),
    };
    let adaptive = distinct - random;
    // On a large board a round is long next to the wait between rounds, so more of them cost little.
    let rounds = match large {
        true => adaptive.min(LARGE_BOARD_ROUNDS),
        false => (2 * adaptive).div_ceil(texts.max(1)).min(MOST_ROUNDS),
    };
    Schedule {
        random,
        // Where the pairs run out first, what is left of the budget goes to their other order.
        swapped: (budget - distinct).min(random).min(MOST_SWAPPED),
        adaptive_rounds: (0..rounds).map(|round| (adaptive + round) / rounds).collect(),
    }
}

/// Random pairs that give every text about as many comparisons. The first of them connect each
/// group, except on a large board, where they fall on a sample.
pub fn random(board: &Board, among: &[TextNo], count: usize) -> Vec<Pair> {
    let mut picker = Picker::new(board, among, 0);
    let groups = groups(board, among);
    if among.len() >= LARGE_BOARD && picker.met.len() + count <= SAMPLE_PAIRS {
        let mut room = SAMPLE_TEXTS;
        let head = |group: &Vec<TextNo>| {
            let taken = group.len().min(room);
            room -= taken;
            (taken > 1).then(|| group[..taken].to_vec())
        };
        go_round(&mut picker, groups.iter().map_while(head).collect(), count);
    }
    go_round(&mut picker, groups, count);
    picker.pairs
}

/// A sample of the random pairs among these texts, the other way round.
pub fn swapped(board: &Board, among: &[TextNo], count: usize) -> Vec<Pair> {
    let wanted: HashSet<TextNo> = among.iter().copied().collect();
    let comparisons = board.evidence.comparisons.iter();
    let asked: HashSet<Pair> = comparisons.clone().map(|c| (c.a, c.b)).collect();
    let random = comparisons.filter(|c| c.pairing == Pairing::Random).map(|c| (c.b, c.a));
    let open =
        random.filter(|p| wanted.contains(&p.0) && wanted.contains(&p.1) && !asked.contains(p));
    let draw = |&(a, b): &Pair| seed(board, a).rotate_left(17) ^ seed(board, b);
    open.sorted_by_cached_key(draw).dedup().take(count).collect()
}

/// Pairs of about equal strength, first among the texts whose score is most in doubt.
pub fn adaptive(board: &Board, fit: &Fit, among: &[TextNo], count: usize) -> Vec<Pair> {
    let estimates = estimates(board, fit);
    let width = board.scale().width();
    let mut picker = Picker::new(board, among, board.evidence.comparisons.len() as u64);
    let groups = groups(board, among).into_iter().enumerate();
    let mut texts =
        groups.flat_map(|(group, texts)| texts.into_iter().map(move |t| (group, t))).collect_vec();
    texts.sort_by_cached_key(|&(_, text)| {
        std::cmp::Reverse((doubt(estimates[text.index()], width) * 1e9) as u64)
    });
    let mut reach = 0;
    while picker.pairs.len() < count {
        let before = picker.pairs.len();
        reach = reach.max(2 * (count - before)).min(texts.len());
        let standing =
            |&(group, text): &(usize, TextNo)| (group, belief(estimates[text.index()]).0, text);
        let mut drawn = texts[..reach].iter().map(standing).collect_vec();
        drawn.sort_by(|x, y| x.0.cmp(&y.0).then(x.1.total_cmp(&y.1)));
        let mut busy = vec![false; drawn.len()];
        for (at, &(group, _, text)) in drawn.iter().enumerate() {
            if busy[at] || picker.pairs.len() == count {
                continue;
            }
            let near =
                (at + 1..drawn.len()).take(LOOK_AHEAD).take_while(|&to| drawn[to].0 == group);
            if let Some(to) = near.filter(|&to| !busy[to]).find(|&to| picker.add(text, drawn[to].2))
            {
                busy[to] = true;
            }
        }
        if picker.pairs.len() == before && reach == texts.len() {
            break;
        }
        reach *= 2;
    }
    picker.pairs
}

/// For each new text, up to `count` fitted opponents spread over where it may stand.
pub fn for_arrivals(board: &Board, fit: &Fit, texts: &[TextNo], count: usize) -> Vec<Pair> {
    let estimates = estimates(board, fit);
    let fitted = |text: TextNo| {
        let strength = fit.estimates.get(text.index())?.strength()?;
        Some((group_of(board, text), (strength.value, seed(board, text), text)))
    };
    let live = board.records.live().filter_map(|(_, record)| record.text);
    let mut ladders: HashMap<_, Vec<_>> = live.filter_map(fitted).into_group_map();
    for ladder in ladders.values_mut() {
        ladder.sort_unstable_by(|x, y| x.0.total_cmp(&y.0).then(x.1.cmp(&y.1)));
        ladder.dedup();
    }
    let mut picker = Picker::new(board, texts, 0);
    for &text in texts {
        let Some(ladder) = ladders.get(&group_of(board, text)) else { continue };
        picker.rng = ChaCha8Rng::seed_from_u64(seed(board, text));
        for step in 0..count {
            let way = (step as f64 + picker.rng.random::<f64>()) / count as f64;
            let rung = match estimates[text.index()].strength() {
                Some(own) => {
                    let aim = own.value + f64::from(own.error) * (2.0 * way - 1.0);
                    ladder.partition_point(|rung| rung.0 < aim)
                }
                None => (way * ladder.len() as f64) as usize,
            };
            let around = (rung..ladder.len()).interleave((0..rung).rev());
            around.into_iter().any(|rung| picker.add(text, ladder[rung].2));
        }
    }
    picker.pairs
}

/// Collects pairs that have not been compared.
struct Picker {
    met: HashSet<Pair>,
    pairs: Vec<Pair>,
    rng: ChaCha8Rng,
}

impl Picker {
    fn new(board: &Board, among: &[TextNo], salt: u64) -> Self {
        let mut wanted = vec![false; board.records.text_count()];
        among.iter().for_each(|text| wanted[text.index()] = true);
        let is_wanted = |text: TextNo| wanted.get(text.index()) == Some(&true);
        let relevant =
            board.evidence.comparisons.iter().filter(|c| is_wanted(c.a) || is_wanted(c.b));
        let seed = among.iter().fold(salt, |sum, &text| sum.wrapping_add(seed(board, text)));
        Self {
            met: relevant.map(|c| (c.a.min(c.b), c.a.max(c.b))).collect(),
            pairs: Vec::new(),
            rng: ChaCha8Rng::seed_from_u64(seed),
        }
    }

    fn add(&mut self, a: TextNo, b: TextNo) -> bool {
        let fresh = a != b && self.met.insert((a.min(b), a.max(b)));
        if fresh {
            self.pairs.push(if self.rng.random() { (a, b) } else { (b, a) });
        }
        fresh
    }
}

/// Each group stands in a ring, and each lap pairs every text with the one a fixed way round.
fn go_round(picker: &mut Picker, groups: Vec<Vec<TextNo>>, count: usize) {
    let ring = |mut texts: Vec<TextNo>| {
        texts.shuffle(&mut picker.rng);
        let mut strides = (1..=texts.len() / 2).collect_vec();
        strides[1..].shuffle(&mut picker.rng);
        (texts, strides)
    };
    let mut rings = groups.into_iter().map(ring).collect_vec();
    let mut lap = 0;
    while !rings.is_empty() && picker.pairs.len() < count {
        let steps = rings.iter().flat_map(|(texts, strides)| {
            let size = texts.len();
            let progress = move |at: usize| (at + 1) as f64 / size as f64;
            (0..size).map(move |at| (progress(at), texts[at], texts[(at + strides[lap]) % size]))
        });
        for (_, a, b) in steps.sorted_by(|x, y| x.0.total_cmp(&y.0)) {
            if picker.pairs.len() < count {
                picker.add(a, b);
            }
        }
        lap += 1;
        rings.retain(|(_, strides)| lap < strides.len());
    }
}

/// The groups of two or more, all in canonical order.
fn groups(board: &Board, among: &[TextNo]) -> Vec<Vec<TextNo>> {
    let keyed = among.iter().filter_map(|&number| {
        let text = board.records.text(number)?;
        Some((text.group.as_deref(), text.digest, number))
    });
    let sorted = keyed.sorted_unstable().dedup().collect_vec();
    let groups = sorted.chunk_by(|x, y| x.0 == y.0).filter(|group| group.len() > 1);
    groups.map(|group| group.iter().map(|entry| entry.2).collect()).collect()
}

fn seed(board: &Board, text: TextNo) -> u64 {
    board.records.text(text).map_or(0, |text| text.digest.seed())
}

/// Where a text is thought to stand, and how surely.
fn belief(estimate: Estimate) -> (f64, f64) {
    match estimate {
        Estimate::Placed { strength: Some(strength), .. } => {
            (strength.value, strength.error.into())
        }
        Estimate::Placed { position, spread, .. } => (position, spread),
        Estimate::Withheld(_) => (0.0, 2.0),
    }
}

/// How much another comparison is worth. Steering may move the boundaries, so no text counts for nothing.
fn doubt(estimate: Estimate, width: usize) -> f64 {
    let sure = estimate.nearest(width).and_then(|level| confidence(estimate, level, width));
    (1.1 - sure.unwrap_or(0.0)) * belief(estimate).1.powi(2)
}

#[cfg(test)]
mod tests;
