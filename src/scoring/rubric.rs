//! Estimates from a rubric: the weighted mean of a text's trait scores.

use super::placement::mean_and_error;
use crate::domain::{Board, CriterionKey, Estimate, Fit, TextNo, Withheld};

pub(super) fn fit(board: &Board, texts: &[TextNo]) -> Fit {
    let mut estimates = vec![Estimate::Withheld(Withheld::NoEvidence); board.records.text_count()];
    texts.iter().for_each(|&text| estimates[text.index()] = estimate(board, text));
    Fit { estimates, ..Fit::default() }
}

/// A text with an undecided item has no estimate, since a missing answer is not a zero.
pub(super) fn estimate(board: &Board, text: TextNo) -> Estimate {
    let findings = &board.evidence.findings;
    let Some(shares) = findings.shares(text) else {
        return Estimate::Withheld(Withheld::NoEvidence);
    };
    let top = f64::from(board.scale().top().0);
    let position: f64 = shares.iter().map(|(share, weight)| top * share * weight).sum();
    let (_, error) =
        mean_and_error(shares.iter().map(|(share, _)| top * share), board.scale().width());
    let own = findings.of(text);
    let doubted = own.iter().filter(|finding| finding.review).count() as f64 / own.len() as f64;
    // Rounded, so that equal trait scores in another order give exactly the same position.
    Estimate::at((position * 1e9).round() / 1e9, error * (1.0 + doubted))
}

/// How many levels one more unit of a trait or an item is worth, which the rubric fixes.
pub(super) fn effect(board: &Board, criterion: CriterionKey) -> Option<f64> {
    let top = f64::from(board.scale().top().0);
    board.evidence.findings.traits.iter().find_map(|tally| {
        let units = match tally.items.contains(&criterion) {
            true => 2 * tally.items.len(),
            false if tally.key == criterion => tally.steps,
            false => return None,
        };
        Some(top * tally.weight / units as f64)
    })
}
