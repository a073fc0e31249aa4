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
    let ratings = texts.iter().map(|&text| signals.mean_rating(text)).collect_vec();
    let checked = check(&duels, &ratings, margins);
    let rated = ratings.iter().flatten().copied().minmax().into_option();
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
        Signal::MeanRating => Prior { mean: 2.0, precision: 1.0 },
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

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::domain::{Fact, Pairing, Verdict};
    use crate::scoring::estimates;
    use crate::scoring::fixtures::*;

    #[test]
    fn a_full_order_fills_the_scale_and_is_relative() {
        let fit = fitted(&with(board(26, 5), ladder(0..26)));
        assert!(fit.relative && positions(&fit.estimates).is_sorted_by(|a, b| a < b));
        let counts = levels(&fit.estimates, 5).into_iter().dedup_with_count().collect_vec();
        assert_eq!(counts, [(3, 0), (6, 1), (8, 2), (6, 3), (3, 4)]);
    }

    #[test]
    fn ratings_alone_give_their_mean_and_nothing_gives_nothing() {
        let fit = fitted(&with(board(2, 5), [rated(0, "a", 1), rated(0, "b", 4)]));
        assert_eq!((fit.estimates[0].position(), fit.relative), (Some(2.5), false));
        assert_eq!(fit.estimates[1], Estimate::Withheld(Withheld::NoEvidence));
        assert_eq!(fitted(&board(0, 5)), Fit::default());
    }

    #[test]
    fn two_texts_on_a_wide_scale_stand_apart() {
        assert_eq!(levels(&fitted(&with(board(2, 101), [beats(1, 0)])).estimates, 101), [35, 65]);
    }

    #[test]
    fn symmetric_texts_in_separate_pieces_are_exactly_equal() {
        let fit = fitted(&with(
            board(13, 4),
            ladder(0..5).chain(ladder(5..10)).chain([beats(10, 11), beats(11, 12), beats(12, 10)]),
        ));
        assert_eq!(fit.estimates[..5], fit.estimates[5..10]);
        assert!(fit.estimates[10..].iter().all_equal());
    }

    #[test]
    fn nearly_all_ties_give_one_score_but_a_clear_few_stand_out() {
        let noise = judged(60, 300, |a, b, rng| {
            if rng.random_bool(0.93) { Verdict::Tie } else { right(0.5)(a, b, rng) }
        });
        assert!(positions(&fitted(&noise).estimates).iter().all_equal());
        let few = judged(60, 300, |a, b, _| match (a < 3, b < 3) {
            (true, false) => Verdict::A,
            (false, true) => Verdict::B,
            _ => Verdict::Tie,
        });
        let scores = levels(&fitted(&few).estimates, 5);
        assert_eq!((&scores[..3], &scores[3..]), (&[4; 3][..], &[2; 57][..]));
    }

    #[test]
    fn a_heavier_comparison_wins() {
        for weight in [3.0, 1e9] {
            let heavy = Comparison { weight, ..comparison(1, 0, Verdict::A, Pairing::Imported) };
            let at = positions(
                &fitted(&with(board(2, 5), [beats(0, 1), beats(0, 1), Fact::Compared(heavy)]))
                    .estimates,
            );
            assert!(at[1] > at[0]);
        }
    }

    #[test]
    fn the_side_term_is_fitted_only_where_sides_are_known() {
        let leaning = judged(40, 400, |a, b, _| if a + 8 > b { Verdict::A } else { Verdict::B });
        assert!(fitted(&leaning).strengths.unwrap().side > 1.0);
        assert_eq!(fitted(&with(board(9, 5), ladder(0..9))).strengths.unwrap().side, 0.0);
    }

    #[test]
    fn more_comparisons_narrow_the_error() {
        let error =
            |count| fitted(&judged(30, count, right(0.8))).estimates[15].strength().unwrap().error;
        assert!(error(400) < 0.7 * error(60));
    }

    #[test]
    fn bunched_ratings_stay_bunched_but_an_unlike_arrival_does_not() {
        let quiet = with(board(30, 5), ladder(0..30).chain((0..30).map(|i| rated(i, "j", 0))));
        let fit = fitted(&quiet);
        assert_eq!(levels(&fit.estimates, 5), [0; 30]);
        let later = with(grown(quiet, 31), [rated(30, "j", 4), beats(30, 29)]);
        assert_eq!(levels(&estimates(&later, &fit), 5)[30], 4);
    }

    #[test]
    fn arrivals_stand_among_their_opponents_and_move_nobody() {
        let first = with(board(21, 5), ladder(0..20));
        let fit = fitted(&first);
        let between = |text: usize, gap: usize| {
            (0..20).map(move |i| if i < gap { beats(text, i) } else { beats(i, text) })
        };
        let later = with(grown(first, 23), between(20, 4).chain(between(21, 16)));
        let all = estimates(&later, &fit);
        assert_eq!(all[..20], fit.estimates[..20]);
        let at = positions(&all[..22]);
        assert!(at[2] < at[20] && at[20] < at[5] && at[14] < at[21] && at[21] < at[17]);
        assert_eq!(all[22], Estimate::Withheld(Withheld::NoEvidence));
    }
}
