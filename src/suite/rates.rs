//! Pass rates, and whether two runs differ by more than luck.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use statrs::distribution::{Binomial, DiscreteCDF};

/// The normal quantile for an interval of 95%.
const Z: f64 = 1.959_964;

/// A share of the scored answers, with its 95% Wilson interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PassRate {
    pub rate: f64,
    pub low: f64,
    pub high: f64,
}

impl PassRate {
    /// `None` when nothing was scored, which is not a rate of 0.
    pub fn of(passed: usize, failed: usize) -> Option<Self> {
        let count = Some((passed + failed) as f64).filter(|&count| count > 0.0)?;
        let (rate, pull) = (passed as f64 / count, Z * Z / count);
        let centre = (rate + pull / 2.0) / (1.0 + pull);
        let reach = (pull * (rate * (1.0 - rate) + pull / 4.0)).sqrt() / (1.0 + pull);
        let (low, high) = ((centre - reach).clamp(0.0, rate), (centre + reach).clamp(rate, 1.0));
        Some(Self { rate, low, high })
    }
}

/// The chance that luck alone splits the changed answers this unevenly: McNemar's exact test.
pub fn chance_of_split(worse: usize, better: usize) -> f64 {
    let flips = Binomial::new(0.5, (worse + better) as u64).expect("a half is a probability");
    (2.0 * flips.cdf(worse.min(better) as u64)).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_match_the_textbook() {
        let ends = |passed, failed| {
            let PassRate { low, high, .. } = PassRate::of(passed, failed).unwrap();
            format!("{low:.3} {high:.3}")
        };
        assert_eq!(ends(8, 2), "0.490 0.943");
        assert_eq!(ends(10, 0), "0.722 1.000");
        assert_eq!(ends(0, 10), "0.000 0.278");
        assert_eq!(PassRate::of(0, 0), None);
    }

    #[test]
    fn six_changes_one_way_are_more_than_luck_and_five_are_not() {
        assert!((chance_of_split(6, 0) - 2.0 / 64.0).abs() < 1e-9);
        assert!((chance_of_split(0, 5) - 2.0 / 32.0).abs() < 1e-9);
        assert_eq!([chance_of_split(0, 0), chance_of_split(3, 3)], [1.0, 1.0]);
    }
}
