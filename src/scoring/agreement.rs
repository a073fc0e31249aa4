//! How well two sets of scores agree, and how sure one score is.

use schemars::JsonSchema;
use serde::Serialize;
use statrs::function::erf::erfc;

use crate::domain::{Estimate, Level, Scale};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Agreement {
    pub count: usize,
    /// The share of exact matches.
    pub exact: f64,
    /// The mean absolute error, in points on the scale.
    pub mae: f64,
    /// Quadratic weighted kappa. `None` when both sides give one and the same score throughout.
    pub qwk: Option<f64>,
}

/// `None` without pairs.
pub fn agreement(pairs: &[(Level, Level)], scale: &Scale) -> Option<Agreement> {
    let gaps = pairs.iter().map(|(a, b)| a.index().abs_diff(b.index())).sum::<usize>();
    Some(Agreement {
        count: pairs.len(),
        exact: exact_share(pairs)?,
        mae: scale.step() * gaps as f64 / pairs.len() as f64,
        qwk: kappa(pairs),
    })
}

pub(super) fn exact_share(pairs: &[(Level, Level)]) -> Option<f64> {
    let exact = pairs.iter().filter(|(a, b)| a == b).count();
    (!pairs.is_empty()).then(|| exact as f64 / pairs.len() as f64)
}

pub(super) fn kappa(pairs: &[(Level, Level)]) -> Option<f64> {
    weighted_kappa(pairs.iter().map(|&(a, b)| (a.0.into(), b.0.into(), 1.0)))
}

/// The chance that the evidence's error leaves a text at `level`. `None` for a withheld text.
pub fn confidence(estimate: Estimate, level: Level, width: usize) -> Option<f64> {
    let (position, spread) = (estimate.position()?, estimate.spread()?.max(1e-9));
    let below = |offset: f64| normal_cdf((f64::from(level.0) + offset - position) / spread);
    let upper = if level.index() + 1 >= width { 1.0 } else { below(0.5) };
    let lower = if level.index() == 0 { 0.0 } else { below(-0.5) };
    Some(upper - lower)
}

/// Quadratic weighted kappa of `(level, level, count)` cells. On two levels it is Cohen's kappa.
pub(super) fn weighted_kappa(cells: impl Iterator<Item = (f64, f64, f64)>) -> Option<f64> {
    let [mut total, mut sum_a, mut sum_b, mut squares, mut observed] = [0.0; 5];
    for (a, b, count) in cells {
        total += count;
        sum_a += count * a;
        sum_b += count * b;
        squares += count * (a * a + b * b);
        observed += count * (a - b) * (a - b);
    }
    let by_chance = squares - 2.0 * sum_a * sum_b / total;
    (by_chance > 1e-9).then(|| 1.0 - observed / by_chance)
}

pub(super) fn normal_cdf(z: f64) -> f64 {
    0.5 * erfc(-z / std::f64::consts::SQRT_2)
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The mean and the population variance; zeros when there are no values.
pub(super) fn moments(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let count = values.clone().count().max(1) as f64;
    let mean = values.clone().sum::<f64>() / count;
    (mean, values.map(|value| (value - mean).powi(2)).sum::<f64>() / count)
}

/// The share of `sorted` below `value`, counting half of those equal to it.
pub(super) fn mid_rank(sorted: &[f64], value: f64) -> f64 {
    let below = sorted.partition_point(|&other| other < value);
    let through = sorted.partition_point(|&other| other <= value);
    (below + through) as f64 / (2 * sorted.len()) as f64
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    const A: [u8; 12] = [0, 1, 1, 2, 4, 4, 5, 0, 2, 5, 1, 4];
    const B: [u8; 12] = [0, 2, 1, 2, 5, 4, 4, 1, 0, 5, 1, 2];

    fn on(scale: &str, pairs: impl IntoIterator<Item = (u8, u8)>) -> Option<Agreement> {
        let pairs = pairs.into_iter().map(|(a, b)| (Level(a), Level(b))).collect_vec();
        agreement(&pairs, &scale.parse().unwrap())
    }

    /// From scikit-learn 1.9.1's `cohen_kappa_score` with `labels=range(6)`.
    #[test]
    fn figures_match_scikit_learn_with_an_unused_level() {
        let agreed = on("1-6", A.into_iter().zip(B)).unwrap();
        assert!((agreed.qwk.unwrap() - 0.841_059_602_649).abs() < 1e-9);
        assert_eq!((agreed.count, agreed.exact, agreed.mae), (12, 0.5, 8.0 / 12.0));
    }

    #[test]
    fn the_error_is_in_points() {
        assert_eq!(on("1-3 by 0.5", [(0, 1), (4, 3)]).unwrap().mae, 0.5);
    }

    #[test]
    fn undefined_figures_are_absent() {
        assert_eq!(on("1-5", []), None);
        assert_eq!(on("1-5", [(2, 2); 3]).unwrap().qwk, None);
    }

    #[test]
    fn confidence_sums_to_one_over_the_scale() {
        let chances = (0..4)
            .map(|level| confidence(Estimate::at(2.8, 0.7), Level(level), 4).unwrap())
            .collect_vec();
        assert!((chances.iter().sum::<f64>() - 1.0).abs() < 1e-9 && chances.is_sorted());
    }
}
