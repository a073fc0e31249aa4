//! Estimates from comparisons, with ratings and criterion values as features.

use std::collections::HashMap;

use itertools::Itertools;

use super::agreement::dot;
use super::bradley_terry::{self, Bout, Prior};
use super::check::check;
use super::duels::{self, Duel};
use super::placement::{self, position_on};
use super::signals::{Signals, fine_level};
use super::{Basis, usable_comparisons};
use crate::domain::{
    Board, Comparison, Estimate, Fit, Signal, Strength, StrengthModel, TextNo, Trust, Withheld,
};

/// Far coarser than the solver's rounding, so that texts with the same evidence come out exactly equal.
const GRAIN: f64 = 1.0 / (1 << 20) as f64;
/// Wider than any strength, so that all round to one.
const NO_ORDER: f64 = 1e6;

/// Fits `texts`, the live ones in canonical order.
pub(super) fn fit(board: &Board, basis: &Basis, texts: &[TextNo], signals: &Signals) -> Fit {
    let width = board.scale().width();
    let duels = duels::among(texts, usable_comparisons(board, basis));
    let margins = duels::margin_scale(&duels);
    let checked = check(&duels, texts.len(), margins);
    let rated = texts.iter().filter_map(|&text| signals.mean_rating(text)).minmax().into_option();
    let mut fit = Fit {
        estimates: vec![Estimate::Withheld(Withheld::NoEvidence); board.records.text_count()],
        trust: checked.trust,
        relative: rated.is_none() && !duels.is_empty(),
        ..Fit::default()
    };
    let no_order = checked.mostly_ties && checked.trust != Trust::Confirmed;
    if duels.is_empty() || distrusted(fit.trust) || (no_order && rated.is_some()) {
        for &text in texts {
            fit.estimates[text.index()] = by_ratings(fit.trust, signals, text, width);
        }
        return fit;
    }

    let named = basis.criterion_signals().chain([Signal::MeanRating]).collect_vec();
    let features = signals.features(named.clone(), texts, |_| None);
    let priors = features.iter().map(|feature| prior(&feature.signal)).collect_vec();
    let rows = texts.iter().map(|&text| signals.row(&features, text, None)).collect_vec();
    let solved = bradley_terry::solve(&duels, margins, &rows, &priors);

    let is_read = |&text| named.iter().any(|signal| signals.value(signal, text, None).is_some());
    let mut known = texts.iter().map(is_read).collect_vec();
    duels.iter().flat_map(|duel| [duel.a, duel.b]).for_each(|end| known[end as usize] = true);
    let known = known.into_iter().positions(|known| known).collect_vec();
    let values = || known.iter().map(|&place| solved.strengths[place]);
    // A judge that ties nearly everything cannot tell apart strengths closer than a tie is wide.
    let (origin, grain) = match (no_order, checked.mostly_ties) {
        (true, _) => (0.0, NO_ORDER),
        (_, true) => (median(values()), solved.tie.max(GRAIN)),
        _ => (0.0, GRAIN),
    };
    let shares = placement::expected_shares(signals, texts, width);
    let model = StrengthModel {
        features,
        curve: placement::curve_through(values().map(|v| rounded(v, origin, grain)), &shares),
        weights: solved.weights,
        residual: solved.residual,
        side: solved.side,
        tie: solved.tie,
        margins,
        origin,
        grain,
        rated,
    };
    for place in known {
        let estimate = placed(&model, solved.strengths[place], solved.errors[place], width);
        fit.estimates[texts[place].index()] = estimate;
    }
    fit.strengths = Some(model);
    fit
}

/// Places texts that the fit has not seen. Only their comparisons with fitted texts count.
pub(super) fn place(
    board: &Board,
    fit: &Fit,
    texts: &[TextNo],
    signals: &Signals,
) -> Vec<Estimate> {
    let width = board.scale().width();
    let Some(model) = &fit.strengths else {
        return texts.iter().map(|&text| by_ratings(fit.trust, signals, text, width)).collect();
    };
    let bouts = bouts_with_fitted(board, fit, model, texts);
    let place = |&text: &TextNo| {
        let bouts = bouts.get(&text).map_or(&[][..], Vec::as_slice);
        let rating = signals.mean_rating(text);
        let measured =
            model.features.iter().any(|f| signals.value(&f.signal, text, None).is_some());
        if bouts.is_empty() && !measured {
            return by_ratings(fit.trust, signals, text, width);
        }
        let expected = dot(&signals.row(&model.features, text, None), &model.weights);
        let (value, error) = bradley_terry::solve_one(expected, model.residual, model.tie, bouts);
        let mut estimate = placed(model, value, error, width);
        // The curve knows nothing of levels that no fitted text was rated near, such as the first
        // urgent ticket in a quiet queue.
        if let (Estimate::Placed { position, .. }, Some(rating), Some((lowest, highest))) =
            (&mut estimate, rating, model.rated)
        {
            if rating > highest {
                *position = position.max(rating);
            } else if rating < lowest {
                *position = position.min(rating);
            }
        }
        estimate
    };
    texts.iter().map(place).collect()
}

fn bouts_with_fitted(
    board: &Board,
    fit: &Fit,
    model: &StrengthModel,
    texts: &[TextNo],
) -> HashMap<TextNo, Vec<(Bout, f64, f64)>> {
    let mut wanted = vec![false; board.records.text_count()];
    texts.iter().for_each(|text| wanted[text.index()] = true);
    let bout = |comparison: &Comparison| {
        let (text, opponent, duel) = match *wanted.get(comparison.a.index())? {
            true => (comparison.a, comparison.b, Duel::new(comparison, 0, 1)),
            false => (comparison.b, comparison.a, Duel::new(comparison, 1, 0)),
        };
        wanted.get(text.index()).filter(|&&wanted| wanted)?;
        let (duel, opponent) = (duel?, fit.estimates.get(opponent.index())?.strength()?);
        let level = opponent.value - model.side * f64::from(duel.side);
        Some((text, (Bout::new(&duel, model.margins), level, f64::from(opponent.error))))
    };
    board.evidence.comparisons.iter().filter_map(bout).into_group_map()
}

fn distrusted(trust: Trust) -> bool {
    matches!(trust, Trust::OneSided | Trust::Chance)
}

fn by_ratings(trust: Trust, signals: &Signals, text: TextNo, width: usize) -> Estimate {
    match signals.ratings(text) {
        _ if distrusted(trust) => Estimate::Withheld(Withheld::UnreliableJudge),
        [] => Estimate::Withheld(Withheld::NoEvidence),
        ratings => {
            let levels = ratings.iter().map(|rating| fine_level(rating));
            let (mean, error) = placement::mean_and_error(levels, width);
            Estimate::at(mean, error)
        }
    }
}

/// Ratings are believed until the comparisons say otherwise; a criterion must earn its weight.
fn prior(signal: &Signal) -> Prior {
    match signal {
        Signal::MeanRating => Prior { mean: 1.5, precision: 1.0 },
        _ => Prior { mean: 0.0, precision: 4.0 },
    }
}

fn placed(model: &StrengthModel, value: f64, error: f64, width: usize) -> Estimate {
    let (value, error) = (rounded(value, model.origin, model.grain), error as f32);
    let at = |offset: f32| position_on(&model.curve, value + f64::from(offset), width);
    let spread = ((at(error) - at(-error)) / 2.0).max(0.05);
    Estimate::Placed { position: at(0.0), spread, strength: Some(Strength { value, error }) }
}

fn rounded(value: f64, origin: f64, grain: f64) -> f64 {
    origin + grain * ((value - origin) / grain).round()
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let sorted = values.sorted_unstable_by(f64::total_cmp).collect_vec();
    sorted[sorted.len() / 2]
}
