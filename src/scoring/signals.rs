//! The numbers known about each text, by name.

use itertools::Itertools;

use super::agreement::moments;
use crate::domain::{Board, Estimate, Evidence, Feature, JudgeName, Rating, Signal, TextNo};

/// Reads signals out of a board's evidence.
pub(super) struct Signals<'a> {
    evidence: &'a Evidence,
    /// Sorted by text, then by content, so that sums do not depend on the order of arrival.
    ratings: Vec<&'a Rating>,
    /// Where each text's ratings start, and where the last end.
    starts: Vec<usize>,
}

impl<'a> Signals<'a> {
    /// Only the ratings that `keep` accepts are read.
    pub fn new(board: &'a Board, keep: impl Fn(&Rating) -> bool) -> Self {
        let texts = board.records.text_count();
        let known = board.evidence.ratings.iter().filter(|rating| rating.text.index() < texts);
        let mut ratings = known.filter(|rating| keep(rating)).collect_vec();
        ratings
            .sort_unstable_by_key(|&r| (r.text, &r.judge, r.level, r.expected.map(f32::to_bits)));
        let mut starts = vec![0; texts + 1];
        ratings.iter().for_each(|rating| starts[rating.text.index() + 1] += 1);
        (0..texts).for_each(|text| starts[text + 1] += starts[text]);
        Self { evidence: &board.evidence, ratings, starts }
    }

    pub fn ratings(&self, text: TextNo) -> &[&'a Rating] {
        &self.ratings[self.starts[text.index()]..self.starts[text.index() + 1]]
    }

    /// The judges that rated anything, by name.
    pub fn judges(&self) -> Vec<JudgeName> {
        self.ratings.iter().map(|rating| &rating.judge).unique().sorted().cloned().collect()
    }

    pub fn mean_rating(&self, text: TextNo) -> Option<f64> {
        mean_level(self.ratings(text).iter().copied())
    }

    /// `base` is the text's estimate before calibration, where it is known yet.
    pub fn value(&self, signal: &Signal, text: TextNo, base: Option<Estimate>) -> Option<f64> {
        match signal {
            Signal::Position => base?.position(),
            Signal::Strength => Some(base?.strength()?.value),
            Signal::MeanRating => self.mean_rating(text),
            Signal::Judge(judge) => {
                mean_level(self.ratings(text).iter().copied().filter(|r| r.judge == *judge))
            }
            Signal::Criterion(key) => self.evidence.value(*key, text).map(f64::from),
        }
    }

    /// Standardises each signal over `texts`, and drops those that never vary.
    pub fn features(
        &self,
        signals: impl IntoIterator<Item = Signal>,
        texts: &[TextNo],
        base: impl Fn(TextNo) -> Option<Estimate>,
    ) -> Vec<Feature> {
        let standardise = |signal: Signal| {
            let values = texts.iter().filter_map(|&text| self.value(&signal, text, base(text)));
            let (centre, variance) = moments(values.collect_vec().into_iter());
            // A rare criterion would otherwise stand many deviations out, and escape its penalty.
            let least = if matches!(signal, Signal::Criterion(_)) { 0.4 } else { 0.0 };
            (variance > 1e-12).then(|| Feature { signal, centre, unit: variance.sqrt().max(least) })
        };
        signals.into_iter().filter_map(standardise).collect()
    }

    pub fn row(&self, features: &[Feature], text: TextNo, base: Option<Estimate>) -> Vec<f64> {
        let standard = |feature: &Feature| {
            let value = self.value(&feature.signal, text, base);
            value.map_or(0.0, |value| (value - feature.centre) / feature.unit)
        };
        features.iter().map(standard).collect()
    }
}

/// A rating in levels, as finely as its judge gave it.
pub(super) fn fine_level(rating: &Rating) -> f64 {
    rating.expected.filter(|level| level.is_finite()).map_or(rating.level.0.into(), f64::from)
}

fn mean_level<'a>(ratings: impl Iterator<Item = &'a Rating>) -> Option<f64> {
    let (count, sum) = ratings.fold((0.0, 0.0), |(n, sum), r| (n + 1.0, sum + fine_level(r)));
    (count > 0.0).then(|| sum / count)
}
