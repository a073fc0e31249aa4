//! How well two sets of scores agree, and how sure one score is.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;
use statrs::function::erf::erfc;

use crate::domain::{Estimate, Level};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Agreement {
    pub count: usize,
    /// The share of exact matches.
    pub exact: f64,
    /// The mean absolute error, in levels.
    pub mae: f64,
    /// Quadratic weighted kappa. `None` when both sides give one and the same score throughout.
    pub qwk: Option<f64>,
}

/// Pairs with a level off a scale of `width` levels are left out. `None` when no pair is left.
pub fn agreement(pairs: &[(Level, Level)], width: usize) -> Option<Agreement> {
    let on_scale = || pairs.iter().filter(|(a, b)| a.index() < width && b.index() < width);
    let count = on_scale().count();
    let gaps = || on_scale().map(|(a, b)| a.index().abs_diff(b.index()));
    (count > 0).then(|| Agreement {
        count,
        exact: gaps().filter(|&gap| gap == 0).count() as f64 / count as f64,
        mae: gaps().sum::<usize>() as f64 / count as f64,
        qwk: weighted_kappa(on_scale().map(|&(a, b)| (a.0.into(), b.0.into(), 1.0))),
    })
}

/// Rank correlation, with tied values sharing their mean rank. `None` when either side is constant.
pub fn spearman(pairs: &[(f64, f64)]) -> Option<f64> {
    let (a, b): (Vec<f64>, Vec<f64>) = pairs.iter().copied().unzip();
    let (a, b) = (centred_ranks(&a), centred_ranks(&b));
    let scale = (dot(&a, &a) * dot(&b, &b)).sqrt();
    (scale > 0.0).then(|| dot(&a, &b) / scale)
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

fn centred_ranks(values: &[f64]) -> Vec<f64> {
    let sorted = values.iter().copied().sorted_by(f64::total_cmp).collect_vec();
    values.iter().map(|&value| mid_rank(&sorted, value) - 0.5).collect()
}

/// The share of `sorted` below `value`, counting half of those equal to it.
pub(super) fn mid_rank(sorted: &[f64], value: f64) -> f64 {
    let below = sorted.partition_point(|&other| other < value);
    let through = sorted.partition_point(|&other| other <= value);
    (below + through) as f64 / (2 * sorted.len()) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: [u8; 12] = [0, 1, 1, 2, 4, 4, 5, 0, 2, 5, 1, 4];
    const B: [u8; 12] = [0, 2, 1, 2, 5, 4, 4, 1, 0, 5, 1, 2];

    /// From scikit-learn 1.9.1's `cohen_kappa_score` with `labels=range(6)`, and SciPy's `spearmanr`.
    #[test]
    fn figures_match_scikit_learn_with_an_unused_level() {
        let pairs = A.into_iter().zip(B);
        let agreed =
            agreement(&pairs.clone().map(|(a, b)| (Level(a), Level(b))).collect_vec(), 6).unwrap();
        assert!((agreed.qwk.unwrap() - 0.841_059_602_649).abs() < 1e-9);
        assert_eq!((agreed.count, agreed.exact, agreed.mae), (12, 0.5, 8.0 / 12.0));
        let ranked = spearman(&pairs.map(|(a, b)| (a.into(), b.into())).collect_vec());
        assert!((ranked.unwrap() - 0.8).abs() < 1e-9);
    }

    #[test]
    fn undefined_figures_are_absent() {
        assert_eq!(agreement(&[], 5), None);
        assert_eq!(agreement(&[(Level(2), Level(2)); 3], 5).unwrap().qwk, None);
        assert_eq!(spearman(&[(1.0, 2.0), (1.0, 3.0)]), None);
    }

    #[test]
    fn confidence_sums_to_one_over_the_scale() {
        let chances = (0..4)
            .map(|level| confidence(Estimate::at(2.8, 0.7), Level(level), 4).unwrap())
            .collect_vec();
        assert!((chances.iter().sum::<f64>() - 1.0).abs() < 1e-9 && chances.is_sorted());
    }
}
