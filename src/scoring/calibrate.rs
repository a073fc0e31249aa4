//! Fits the scale to people's labels, for every method.
//!
//! A second-order ridge over the signals corrects the order of the texts. A monotone quantile map
//! then gives each level the share that the random labels suggest. Both fall back on the
//! uncalibrated estimate as far as the labels are too few to say otherwise.

use std::collections::HashSet;

use itertools::Itertools;

use super::agreement::{dot, moments};
use super::placement::{curve_through, position_on};
use super::ridge::Ridge;
use super::shares::corrected_shares;
use super::signals::Signals;
use crate::domain::{Board, Calibration, Consensus, Estimate, Feature, Level, Row, Signal, TextNo};

const PENALTIES: [f64; 9] = [1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1e3, 1e4, 1e5];
/// With more features than this, only the first is multiplied with the others.
const MOST_CROSSED: usize = 12;
/// With this many labels, the ridge's correction counts for half.
const HALF_TRUST: f64 = 40.0;
const FOLDS: usize = 5;
/// The map is drawn through at most this many unlabelled texts. Canonical order makes them a random sample.
const MOST_POINTS: usize = 10_000;

/// A text with an estimate to correct.
struct Point {
    text: TextNo,
    position: f64,
    level: Level,
    features: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Example {
    point: usize,
    label: Consensus,
}

/// Learns from the labelled texts among `texts` that have a `base` estimate. Also gives the level
/// of each such record under a calibration that had not seen its text. `None` if there are none.
pub(super) fn calibrate(
    board: &Board,
    labels: &[Consensus],
    named: Vec<Signal>,
    signals: &Signals,
    texts: &[TextNo],
    base: &[Estimate],
) -> Option<(Calibration, Vec<(Row, Level)>)> {
    let width = board.scale().width();
    let labelled: HashSet<_> =
        labels.iter().map(|label| board.records.get(label.row).text).collect();
    let placed = texts.iter().copied().filter(|text| base[text.index()].position().is_some());
    let sampled =
        placed.enumerate().filter(|&(at, text)| at < MOST_POINTS || labelled.contains(&Some(text)));
    let texts = sampled.map(|(_, text)| text).collect_vec();
    let features = signals.features(named, &texts, |text| Some(base[text.index()]));
    let point = |&text: &TextNo| {
        let estimate = base[text.index()];
        let (position, level) = (estimate.position()?, estimate.nearest(width)?);
        Some(Point {
            text,
            position,
            level,
            features: signals.row(&features, text, Some(estimate)),
        })
    };
    let points = texts.iter().filter_map(point).collect_vec();
    let mut places = vec![None; base.len()];
    points.iter().enumerate().for_each(|(place, point)| places[point.text.index()] = Some(place));
    let example = |&label: &Consensus| {
        Some(Example { point: places[board.records.get(label.row).text?.index()]?, label })
    };
    let mut examples = labels.iter().filter_map(example).collect_vec();
    examples.sort_by_key(|example| (example.point, example.label.level, example.label.random));
    if examples.is_empty() {
        return None;
    }

    // Twins share a fold, or one would give away the other's label.
    let by_text = examples.chunk_by(|a, b| a.point == b.point).collect_vec();
    let mut held_out = Vec::new();
    for fold in 0..FOLDS.min(by_text.len()) {
        let part = |held: bool| {
            let texts = by_text.iter().enumerate().filter(|(i, _)| (i % FOLDS == fold) == held);
            texts.flat_map(|(_, twins)| twins.iter().copied()).collect_vec()
        };
        let calibration = learn(&features, &points, &part(false), width);
        held_out.extend(part(true).iter().filter_map(|example| {
            let point = &points[example.point];
            let position = position_of(&calibration, point.position, &point.features, width);
            Some((example.label.row, Estimate::at(position, 0.0).nearest(width)?, example.label))
        }));
    }
    let misses = held_out.iter().map(|(_, got, label)| f64::from(got.0.abs_diff(label.level.0)));
    let squares = misses.map(|miss| miss * miss).sum::<f64>() + (width as f64 / 4.0).powi(2);
    let spread = (squares / (held_out.len() + 1) as f64).sqrt();
    let held_out = held_out.into_iter().map(|(row, level, _)| (row, level)).sorted().collect();
    Some((Calibration { spread, ..learn(&features, &points, &examples, width) }, held_out))
}

/// A text's estimate under a frozen calibration.
pub(super) fn apply(
    calibration: &Calibration,
    signals: &Signals,
    text: TextNo,
    base: Estimate,
    width: usize,
) -> Estimate {
    let Estimate::Placed { position, strength, .. } = base else { return base };
    let features = signals.row(&calibration.features, text, Some(base));
    let position = position_of(calibration, position, &features, width);
    Estimate::Placed { position, spread: calibration.spread, strength }
}

fn position_of(calibration: &Calibration, base: f64, features: &[f64], width: usize) -> f64 {
    let merit = merit(calibration.slope, &calibration.weights, base, features);
    position_on(&calibration.curve, merit, width)
}

fn merit(slope: f64, weights: &[f64], base: f64, features: &[f64]) -> f64 {
    slope * base + second_order(features).zip(weights).map(|(x, weight)| x * weight).sum::<f64>()
}

fn learn(
    features: &[Feature],
    points: &[Point],
    examples: &[Example],
    width: usize,
) -> Calibration {
    let label = |example: &Example| f64::from(example.label.level.0);
    let base = |example: &Example| points[example.point].position;
    let slope = slope(&examples.iter().map(|e| (base(e), label(e))).collect_vec(), width);
    let mut weights = Vec::new();
    // Out of fold, so that the map is not drawn through merits that have seen their own labels.
    let mut unseen = Vec::new();
    if examples.len() > 2 && !features.is_empty() {
        let row = |example: &Example| second_order(&points[example.point].features).collect_vec();
        let rows = examples.iter().map(row).collect_vec();
        let targets = examples.iter().map(|e| label(e) - slope * base(e)).collect_vec();
        let ridge = Ridge::new(&rows, &targets);
        let tried = PENALTIES.map(|alpha| (alpha, ridge.held_out_errors(alpha)));
        let best = tried.iter().min_by(|(_, a), (_, b)| dot(a, a).total_cmp(&dot(b, b)));
        let (alpha, errors) = best.expect("there are penalties to try");
        let trust = 1.0 / (1.0 + (HALF_TRUST / examples.len() as f64).powi(3));
        weights = ridge.weights(*alpha);
        let fitted = rows.iter().map(|row| dot(row, &weights)).collect_vec();
        let intercept = moments(targets.iter().zip(&fitted).map(|(t, f)| t - f)).0;
        let (mean, others) = (moments(targets.iter().copied()).0, (examples.len() - 1) as f64);
        for ((example, target), error) in examples.iter().zip(&targets).zip(errors) {
            // Leaving a label out also moves the intercept, which is no part of the order.
            let correction = target - error - intercept + (target - mean) / others;
            unseen.push((example.point, slope * base(example) + trust * correction));
        }
        weights.iter_mut().for_each(|weight| *weight *= trust);
    }
    let mut merits =
        points.iter().map(|p| merit(slope, &weights, p.position, &p.features)).collect_vec();
    // Texts with the same signals keep one merit, so that the map never cuts through a tie.
    let tied = merits.iter().map(|merit| merit.to_bits()).counts();
    unseen.retain(|&(point, _)| tied[&merits[point].to_bits()] == 1);
    unseen.into_iter().for_each(|(point, merit)| merits[point] = merit);
    let random = examples.iter().filter(|example| example.label.random);
    let sample = random.map(|e| (points[e.point].level, e.label.level)).collect_vec();
    let shares = corrected_shares(points.iter().map(|point| point.level), &sample, width);
    let curve = curve_through(merits.into_iter(), &shares);
    Calibration { features: features.to_vec(), slope, weights, curve, spread: 0.0 }
}

/// The slope of labels on positions, drawn towards 1 and kept rising.
fn slope(pairs: &[(f64, f64)], width: usize) -> f64 {
    let (centre, variance) = moments(pairs.iter().map(|pair| pair.0));
    let (mean, _) = moments(pairs.iter().map(|pair| pair.1));
    let products: f64 = pairs.iter().map(|(x, y)| (x - centre) * (y - mean)).sum();
    let prior = 5.0 * (width as f64 / 4.0).powi(2);
    ((products + prior) / (variance * pairs.len() as f64 + prior)).max(0.05)
}

/// The features, then their products at a smaller scale, so that they are penalised more.
fn second_order(features: &[f64]) -> impl Iterator<Item = f64> {
    let crossed = if features.len() > MOST_CROSSED { 1 } else { features.len() };
    let products =
        (0..crossed).flat_map(move |i| features[i..].iter().map(move |x| features[i] * x));
    features.iter().copied().chain(products.map(|product| 0.5 * product))
}

#[cfg(test)]
mod tests {
    use crate::scoring::estimates;
    use crate::scoring::fixtures::*;

    use super::*;

    /// Texts 0 to 199, truly `i % 4`, which one judge rates a level too high.
    fn generous() -> Board {
        with(board(200, 5), (0..200).map(|i| rated(i, "generous", i % 4 + 1)))
    }

    fn truths(count: usize, random: bool) -> impl Iterator<Item = crate::domain::Label> {
        (0..count).map(move |i| label(i, i % 4, "ana", random))
    }

    #[test]
    fn random_labels_correct_a_bias_for_arrivals_too() {
        let board = labelled(generous(), truths(40, true));
        let fit = fitted(&board);
        let later = with(grown(board, 204), (200..204).map(|i| rated(i, "generous", i % 4 + 1)));
        assert_eq!(levels(&estimates(&later, &fit), 5), (0..204).map(|i| i % 4).collect_vec());
        assert_eq!(fit.held_out, (0..40).map(|i| (Row::at(i), Level::at(i % 4))).collect_vec());
    }

    #[test]
    fn chosen_labels_leave_the_shares_alone() {
        let scores = levels(&fitted(&labelled(generous(), truths(40, false))).estimates, 5);
        assert_eq!(scores, (0..200).map(|i| i % 4 + usize::from(i >= 40)).collect_vec());
    }

    #[test]
    fn one_stray_label_moves_only_its_record() {
        let labels = (0..10).map(|i| label(i, if i == 0 { 4 } else { i % 4 + 1 }, "ana", true));
        let fit = fitted(&labelled(generous(), labels));
        assert_eq!(
            levels(&fit.estimates, 5),
            (0..200).map(|i| if i == 0 { 4 } else { i % 4 + 1 }).collect_vec()
        );
        assert_eq!(fit.held_out[0], (Row(0), Level(1)));
    }

    #[test]
    fn many_labels_find_the_judge_that_matters() {
        let ratings = (0..400).flat_map(|i| {
            [rated(i, "sound", i % 4), rated(i, "wild", i / 4 % 4), rated(i, "perverse", 3 - i % 4)]
        });
        let fit = fitted(&labelled(with(board(400, 4), ratings), truths(160, true)));
        assert_eq!(levels(&fit.estimates, 4), (0..400).map(|i| i % 4).collect_vec());
    }
}
