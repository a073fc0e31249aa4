//! The gate that judges must pass on people's labels, and the vote of those that do.

use std::collections::HashMap;

use itertools::Itertools;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, Gamma};

use super::agreement::{agreement, moments, weighted_kappa};
use super::placement::{REACH, mean_and_error};
use super::signals::Signals;
use crate::domain::{
    Board, Estimate, Fit, Gate, JudgeName, JudgeStanding, Level, TextNo, Withheld,
};

const DRAWS: usize = 1000;
/// The imagined labels, spread evenly over the confusion table, that keep a short run of luck from passing.
const PRIOR_LABELS: f64 = 2.0;
/// About the fewest labels on which a good judge passes.
const FEWEST_LABELS: usize = 20;
/// A judge that would need more labels than this is as good as level with the threshold.
const MOST_MORE_LABELS: f64 = 1000.0;
/// How much kappa a cheaper jury may lose against all the passing judges together.
const KAPPA_ALLOWANCE: f64 = 0.05;
/// Juries of three are drawn from this many of the cheapest passing judges.
const MOST_CANDIDATES: usize = 12;

/// How a judge fares on `(label, rating)` pairs from randomly drawn records.
pub fn standing(
    name: JudgeName,
    pairs: &[(Level, Level)],
    width: usize,
    gate: Gate,
) -> JudgeStanding {
    let agreed = agreement(pairs, width);
    let macro_f1 = macro_f1(pairs, width);
    let kappa = macro_f1.and(agreed).and_then(|agreed| agreed.qwk);
    let bounds = kappa.and_then(|_| kappa_bounds(pairs, width, gate.confidence));
    let f1_passes = macro_f1.is_some_and(|f1| f1 > gate.macro_f1);
    let kappa_passes = gate.kappa.is_none_or(|least| bounds.is_some_and(|(low, _)| low > least));
    let passed = f1_passes && kappa_passes;
    let more_labels = match (kappa.zip(bounds), gate.kappa) {
        _ if passed => None,
        (None, _) => Some(FEWEST_LABELS.saturating_sub(pairs.len()).max(FEWEST_LABELS / 2) as u32),
        (Some((kappa, (low, high))), Some(least)) if low <= least && least < high => {
            // The interval narrows with the root of the number of labels.
            let reach = if kappa > least { kappa - low } else { high - kappa };
            let more = pairs.len() as f64 * ((reach / (kappa - least)).powi(2) - 1.0);
            Some((more.clamp(1.0, MOST_MORE_LABELS) / 5.0).ceil() as u32 * 5)
        }
        _ => None,
    };
    JudgeStanding {
        name,
        passed,
        labels: pairs.len() as u32,
        accuracy: agreed.map(|agreed| agreed.exact),
        macro_f1,
        kappa,
        kappa_lower_bound: bounds.map(|(low, _)| low),
        more_labels,
    }
}

/// The cheapest set of passing judges whose vote passes the gate too, and is about as good as the
/// vote of them all. A judge without a known cost counts as the dearest. Empty when none passed.
pub fn cheapest_jury(board: &Board, fit: &Fit, costs: &HashMap<JudgeName, f64>) -> Vec<JudgeName> {
    let (width, gate) = (board.scale().width(), board.brief.gate);
    let dearest = costs.values().copied().reduce(f64::max).unwrap_or(1.0);
    let cost = |jury: &[&JudgeName]| -> f64 {
        jury.iter().map(|&judge| costs.get(judge).unwrap_or(&dearest)).sum()
    };
    let mut all = passing(&fit.judges);
    all.sort_by(|a, b| cost(&[a]).total_cmp(&cost(&[b])));
    let (signals, sample) = (Signals::new(board, |_| true), random_labels(board));
    let tried = |jury: &[&JudgeName]| {
        let voted =
            |&(text, label)| Some((label, vote(jury, &signals, text, width).nearest(width)?));
        standing("jury".into(), &sample.iter().filter_map(voted).collect_vec(), width, gate)
    };
    let least = tried(&all).kappa.unwrap_or(0.0) - KAPPA_ALLOWANCE;
    let triples = all.iter().copied().take(MOST_CANDIDATES).combinations(3);
    let juries = all.iter().map(|&judge| vec![judge]).chain(triples);
    let good = |jury: &Vec<&JudgeName>| {
        let standing = tried(jury);
        standing.passed && standing.kappa.is_some_and(|kappa| kappa >= least)
    };
    let cheapest = juries.sorted_by(|a, b| cost(a).total_cmp(&cost(b))).find(good);
    cheapest.unwrap_or(all).into_iter().cloned().collect()
}

/// Gates every judge, and lets those that pass vote on `texts`. Labels are not yet applied.
pub(super) fn fit(board: &Board, texts: &[TextNo], signals: &Signals) -> Fit {
    let (width, sample) = (board.scale().width(), random_labels(board));
    let gated = |judge: JudgeName| {
        let rated = |&(text, label)| Some((label, ballot(&judge, signals, text)?));
        let pairs = sample.iter().filter_map(rated).collect_vec();
        standing(judge, &pairs, width, board.brief.gate)
    };
    let judges = signals.judges().into_iter().map(gated).collect_vec();
    let mut estimates = vec![Estimate::Withheld(Withheld::NoEvidence); board.records.text_count()];
    for (text, estimate) in texts.iter().zip(place(&judges, texts, signals, width)) {
        estimates[text.index()] = estimate;
    }
    Fit { estimates, judges, ..Fit::default() }
}

pub(super) fn place(
    judges: &[JudgeStanding],
    texts: &[TextNo],
    signals: &Signals,
    width: usize,
) -> Vec<Estimate> {
    let jury = passing(judges);
    texts.iter().map(|&text| vote(&jury, signals, text, width)).collect()
}

pub(super) fn passing(judges: &[JudgeStanding]) -> Vec<&JudgeName> {
    judges.iter().filter(|judge| judge.passed).map(|judge| &judge.name).collect()
}

fn random_labels(board: &Board) -> Vec<(TextNo, Level)> {
    let random = board.consensus().into_iter().filter(|label| label.random);
    random.filter_map(|label| Some((board.records.get(label.row).text?, label.level))).collect()
}

/// A judge that rated a text more than once still has one vote.
fn ballot(judge: &JudgeName, signals: &Signals, text: TextNo) -> Option<Level> {
    let ratings = signals.ratings(text);
    let first = ratings.iter().position(|rating| rating.judge == *judge)?;
    let count = ratings[first..].iter().take_while(|rating| rating.judge == *judge).count();
    Some(ratings[first + (count - 1) / 2].level)
}

fn vote(jury: &[&JudgeName], signals: &Signals, text: TextNo, width: usize) -> Estimate {
    let ballots =
        jury.iter().filter_map(|judge| ballot(judge, signals, text)).sorted().collect_vec();
    match ballots.chunk_by(Level::eq).max_set_by_key(|same| same.len())[..] {
        [] if jury.is_empty() => Estimate::Withheld(Withheld::NoJudgePassed),
        [] => Estimate::Withheld(Withheld::NoEvidence),
        [winners] => {
            // Dissent moves the position within its level, so that a quota displaces contested records first.
            let level = f64::from(winners[0].0);
            let (mean, error) = mean_and_error(ballots.iter().map(|b| f64::from(b.0)), width);
            Estimate::at(level + REACH * (mean - level).tanh(), error)
        }
        _ => Estimate::Withheld(Withheld::SplitVote),
    }
}

/// The mean over the cuts of the scale that have labels on both sides. `None` if none has.
fn macro_f1(pairs: &[(Level, Level)], width: usize) -> Option<f64> {
    let at_cut = |cut: usize| {
        let mut table = [[0.0; 2]; 2];
        for (label, rating) in pairs {
            table[usize::from(label.index() >= cut)][usize::from(rating.index() >= cut)] += 1.0;
        }
        let errors = table[0][1] + table[1][0];
        let f1 = |hits: f64| 2.0 * hits / (2.0 * hits + errors);
        let both = table.iter().all(|labels| labels[0] + labels[1] > 0.0);
        both.then(|| f1(table[0][0]).midpoint(f1(table[1][1])))
    };
    let scores = (1..width).filter_map(at_cut).collect_vec();
    (!scores.is_empty()).then(|| moments(scores.into_iter()).0)
}

/// One-sided bounds on kappa, from a Dirichlet posterior over the confusion table.
fn kappa_bounds(pairs: &[(Level, Level)], width: usize, confidence: f64) -> Option<(f64, f64)> {
    // A coarse grid carries the prior on wide scales.
    let side = width.min(4);
    let grid = (0..side).map(|step| (step * (width - 1)) as f64 / (side - 1) as f64);
    let imagined = grid.clone().cartesian_product(grid);
    let imagined = imagined.map(|(a, b)| (a, b, PRIOR_LABELS / (side * side) as f64));
    let seen = pairs.iter().sorted().dedup_with_count();
    let seen = seen.map(|(count, (a, b))| (f64::from(a.0), f64::from(b.0), count as f64));
    let cell = |(a, b, count)| Some((a, b, Gamma::new(count, 1.0).ok()?));
    let cells: Vec<(f64, f64, Gamma<f64>)> = imagined.chain(seen).filter_map(cell).collect();
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let draw = |_| weighted_kappa(cells.iter().map(|(a, b, mass)| (*a, *b, mass.sample(&mut rng))));
    let kappas = (0..DRAWS).filter_map(draw).sorted_by(f64::total_cmp).collect_vec();
    let last = kappas.len().checked_sub(1)?;
    let tail = ((1.0 - confidence).clamp(0.0, 0.5) * last as f64).round() as usize;
    Some((kappas[tail], kappas[last - tail]))
}
