//! The gate that judges must pass on people's labels, and the vote of those that do.

use std::collections::HashMap;

use itertools::Itertools;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, Gamma};

use super::agreement::{exact_share, kappa, moments, weighted_kappa};
use super::placement::{REACH, mean_and_error};
use super::signals::Signals;
use crate::domain::{
    Board, Estimate, Fit, Gate, JudgeName, JudgeStanding, Level, TextNo, Withheld,
};

const DRAWS: usize = 1000;
/// The imagined labels, spread evenly over the confusion table, that keep a short run of luck from passing.
const PRIOR_LABELS: f64 = 2.0;
/// About the fewest labels on which a good judge passes.
pub(super) const FEWEST_LABELS: usize = 20;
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
    let macro_f1 = macro_f1(pairs, width);
    let kappa = macro_f1.and(kappa(pairs));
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
        accuracy: exact_share(pairs),
        macro_f1,
        kappa,
        kappa_lower_bound: bounds.map(|(low, _)| low),
        more_labels,
        relied_on: None,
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
    let mut all = fit.passing().collect_vec();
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
        let own = standing(judge, &pairs, width, board.brief.gate);
        relied_on(board, &own).unwrap_or(own)
    };
    let earlier = board.brief.jury.precedent.iter().flat_map(|precedent| &precedent.judges);
    let names = signals.judges().into_iter().chain(earlier.map(|judge| judge.name.clone()));
    let judges = names.sorted().dedup().map(gated).collect_vec();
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
    let jury = judges.iter().filter(|judge| judge.passed).map(|judge| &judge.name).collect_vec();
    texts.iter().map(|&text| vote(&jury, signals, text, width)).collect()
}

/// A judge's standing on an earlier board holds until this board's labels pass it or speak against it.
fn relied_on(board: &Board, own: &JudgeStanding) -> Option<JudgeStanding> {
    let (precedent, gate) = (board.brief.jury.precedent.as_ref()?, board.brief.gate);
    let earlier = precedent.judges.iter().find(|judge| judge.name == own.name)?;
    let under = |figure: Option<f64>, least: Option<f64>| figure.is_some() && figure <= least;
    let refuted = own.labels as usize >= FEWEST_LABELS
        && (under(own.kappa, gate.kappa) || under(own.macro_f1, Some(gate.macro_f1)));
    let relied_on = earlier.relied_on.clone().or(Some(precedent.board.clone()));
    (!own.passed && !refuted).then(|| JudgeStanding { relied_on, ..earlier.clone() })
}

pub(super) fn random_labels(board: &Board) -> Vec<(TextNo, Level)> {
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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::domain::{Fact, Method};
    use crate::scoring::estimates;
    use crate::scoring::fixtures::*;

    fn table(cells: [usize; 4]) -> Vec<(Level, Level)> {
        let pairs =
            [(1, 1), (1, 0), (0, 1), (0, 0)].map(|(label, rating)| (Level(label), Level(rating)));
        pairs.into_iter().zip(cells).flat_map(|(pair, count)| vec![pair; count]).collect()
    }

    fn gated(cells: [usize; 4]) -> JudgeStanding {
        standing("j".into(), &table(cells), 2, Gate::default())
    }

    /// Thirty texts labelled `i % width`, on which `a` and `b` are right and `flat` always says 0.
    fn jury(width: usize, random: bool, more: impl IntoIterator<Item = Fact>) -> Board {
        let ratings = (0..30).flat_map(|i| {
            [rated(i, "a", i % width), rated(i, "b", i % width), rated(i, "flat", 0)]
        });
        let mut board = with(board(33, width), ratings.chain(more));
        Arc::make_mut(&mut board.brief).method = Method::Jury;
        labelled(board, (0..30).map(|i| label(i, i % width, "ana", random)))
    }

    /// From scikit-learn 1.9.1's `f1_score` and `cohen_kappa_score`.
    #[test]
    fn figures_match_scikit_learn() {
        let judge = gated([14, 4, 3, 9]);
        assert!((judge.macro_f1.unwrap() - 0.76).abs() < 1e-9);
        assert!((judge.kappa.unwrap() - 0.520_547_945_205).abs() < 1e-9);
        assert!(judge.passed && judge.more_labels.is_none());
    }

    #[test]
    fn luck_does_not_pass_and_the_labels_asked_for_settle_it() {
        let lucky = gated([4, 2, 2, 4]);
        assert!(!lucky.passed);
        let times = 2 + lucky.more_labels.unwrap() as usize / 12;
        assert!(gated([4, 2, 2, 4].map(|count| count * times)).passed);
        assert!(
            standing("j".into(), &table([4, 2, 2, 4]), 2, Gate { kappa: None, ..Gate::default() })
                .passed
        );
        assert_eq!(gated([5, 30, 30, 5]).more_labels, None);
    }

    #[test]
    fn labels_of_one_option_pass_nobody() {
        let judge = gated([40, 0, 0, 0]);
        assert!(!judge.passed && judge.kappa.is_none() && judge.more_labels.is_some());
    }

    #[test]
    fn only_passing_judges_vote_and_a_split_is_withheld() {
        for width in [2, 4] {
            let votes = [
                rated(30, "a", 1),
                rated(30, "b", 1),
                rated(31, "a", 1),
                rated(31, "b", 0),
                rated(31, "flat", 0),
                rated(32, "flat", 0),
            ];
            let fit = fitted(&jury(width, true, votes));
            assert_eq!(
                fit.judges.iter().map(|judge| judge.passed).collect_vec(),
                [true, true, false]
            );
            assert_eq!(fit.estimates[30].nearest(width), Some(Level(1)));
            assert_eq!(
                fit.estimates[31..],
                [Withheld::SplitVote, Withheld::NoEvidence].map(Estimate::Withheld)
            );
        }
    }

    #[test]
    fn chosen_labels_pass_nobody_but_stand_for_their_records() {
        let fit = fitted(&jury(2, false, [rated(30, "a", 1)]));
        assert_eq!(levels(&fit.estimates[..4], 2), [0, 1, 0, 1]);
        assert_eq!(fit.estimates[30], Estimate::Withheld(Withheld::NoJudgePassed));
    }

    #[test]
    fn arrivals_get_the_frozen_jury_or_their_label() {
        let board = jury(2, true, []);
        let fit = fitted(&board);
        let later =
            with(grown(board, 35), [rated(33, "a", 1), rated(33, "flat", 0), rated(34, "a", 1)]);
        assert_eq!(
            levels(&estimates(&labelled(later, [label(34, 0, "ana", false)]), &fit)[33..], 2),
            [1, 0]
        );
    }

    #[test]
    fn the_cheapest_jury_never_holds_a_failing_judge() {
        let board = jury(2, true, []);
        let costs = [("a", 3.0), ("b", 2.0), ("flat", 1.0)].map(|(name, cost)| (name.into(), cost));
        assert_eq!(cheapest_jury(&board, &fitted(&board), &costs.into()), ["b".into()]);
    }
}
