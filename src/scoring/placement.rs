//! Puts values on the scale, so that each level gets about its share of them.

use itertools::Itertools;

use super::agreement::{mid_rank, moments, normal_cdf};
use super::signals::Signals;
use crate::domain::{Curve, TextNo};

/// How far a position may lie from its level's centre, just short of the next level.
pub(super) const REACH: f64 = 0.49;
const MOST_KNOTS: usize = 256;
/// The bell curve's weight when ratings use the whole scale, where they show mostly the judge's leniency.
const MOST_BELL: f64 = 0.85;
/// The weight falls once the bell's variance is this many times the ratings'.
const BELL_FADE: f64 = 1.15;
/// How many standard deviations of the bell a long scale spans.
const WIDEST_SPAN: f64 = 4.5;

/// Maps each value to a position by its rank. Equal values share the middle of their ranks.
pub(super) fn curve_through(values: impl Iterator<Item = f64>, shares: &[f64]) -> Curve {
    let sorted = values.sorted_unstable_by(f64::total_cmp).collect_vec();
    let knots = sorted.len().min(MOST_KNOTS);
    let picked = (0..knots).map(|knot| sorted[knot * (sorted.len() - 1) / (knots - 1).max(1)]);
    let place = |value| (value, position_at(mid_rank(&sorted, value), shares));
    Curve(picked.dedup().map(place).collect())
}

/// Beyond its ends a curve goes on at its mean slope, up to the ends of the scale.
pub(super) fn position_on(Curve(knots): &Curve, value: f64, width: usize) -> f64 {
    let top = (width - 1) as f64;
    let (Some(&first), Some(&last)) = (knots.first(), knots.last()) else { return top / 2.0 };
    let slope = |from: (f64, f64), to: (f64, f64)| (to.1 - from.1) / (to.0 - from.0).max(1e-12);
    let (from, slope) = match knots.partition_point(|knot| knot.0 <= value) {
        0 => (first, slope(first, last)),
        next if next == knots.len() => (last, slope(first, last)),
        next => (knots[next - 1], slope(knots[next - 1], knots[next])),
    };
    (from.1 + slope * (value - from.0)).clamp(-REACH, top + REACH)
}

/// The ratings' shares blended with a bell curve, which fades as the ratings bunch together.
/// Without ratings, the bell curve alone.
pub(super) fn expected_shares(signals: &Signals, texts: &[TextNo], width: usize) -> Vec<f64> {
    let bell = bell_at((width - 1) as f64 / 2.0, width);
    let mut rated = vec![0.0; width];
    for ratings in texts.iter().map(|&text| signals.ratings(text)) {
        for rating in ratings {
            let Some(expected) = rating.expected else {
                rated[rating.level.index().min(width - 1)] += 1.0 / ratings.len() as f64;
                continue;
            };
            // A mean under a judge's own probabilities lies nearer the middle than its belief does.
            for (share, chance) in rated.iter_mut().zip(bell_at(expected.into(), width)) {
                *share += chance / ratings.len() as f64;
            }
        }
    }
    let total: f64 = rated.iter().sum();
    if total == 0.0 {
        return bell;
    }
    rated.iter_mut().for_each(|share| *share /= total);
    let weight = MOST_BELL * (BELL_FADE * variance(&rated) / variance(&bell)).min(1.0).powi(2);
    bell.iter().zip(rated).map(|(bell, rated)| weight * bell + (1.0 - weight) * rated).collect()
}

/// The mean of some ratings, and its standard error. One rating is taken to be good to an eighth of the scale.
pub(super) fn mean_and_error(
    levels: impl Iterator<Item = f64> + Clone,
    width: usize,
) -> (f64, f64) {
    let count = levels.clone().count() as f64;
    let (mean, variance) = moments(levels);
    (mean, ((width as f64 / 8.0).powi(2) + count * variance).sqrt() / count)
}

/// Keeps a position's nearest level at or below `ceiling`, and keeps the order of positions.
pub(super) fn capped(position: f64, ceiling: f64) -> f64 {
    let excess = position - ceiling;
    if excess > 0.0 { ceiling + REACH * excess / (REACH + excess) } else { position }
}

fn position_at(quantile: f64, shares: &[f64]) -> f64 {
    let mut below = 0.0;
    for (level, share) in shares.iter().enumerate() {
        if quantile < below + share {
            return level as f64 + REACH * (2.0 * (quantile - below) / share - 1.0);
        }
        below += share;
    }
    (shares.len() - 1) as f64 + REACH
}

/// People use the levels of a short scale about equally, and the ends of a long one seldom.
fn bell_at(centre: f64, width: usize) -> Vec<f64> {
    let span = (2.0 * ((width - 1) as f64).sqrt()).min(WIDEST_SPAN);
    let below = |level: usize| match level {
        0 => 0.0,
        level if level == width => 1.0,
        level => normal_cdf(span * (level as f64 - 0.5 - centre) / width as f64),
    };
    (0..width).map(|level| below(level + 1) - below(level)).collect()
}

fn variance(shares: &[f64]) -> f64 {
    let moment = |power| shares.iter().zip(0..).map(|(s, k)| s * f64::from(k).powi(power)).sum();
    let (mean, square): (f64, f64) = (moment(1), moment(2));
    square - mean * mean
}
