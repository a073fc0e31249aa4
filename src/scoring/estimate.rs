//! From evidence to an estimate for each text, whatever the method.

use std::borrow::Cow;
use std::collections::HashMap;

use itertools::Itertools;

use super::agreement::moments;
use super::placement::capped;
use super::ridge::Ridge;
use super::signals::Signals;
use super::{calibrate, jury, rubric, strengths};
use crate::domain::{
    Board, Comparison, Consensus, Criterion, CriterionKey, Estimate, Fit, Method, Rating, Signal,
    TextNo, Withheld,
};

/// Effects are read off at most this many texts. Canonical order makes them a random sample.
const EFFECT_SAMPLE: usize = 5000;

/// What the actions in force say about how to read the evidence.
#[derive(Clone, Copy, Debug, Default)]
pub struct Basis<'a> {
    /// The criteria in force.
    pub criteria: &'a [Criterion],
    /// A comparison is dropped when all the criteria it cited are among these.
    pub removed: &'a [Criterion],
    /// Empty unless `calibrate` is in force.
    pub calibration: &'a [Consensus],
}

impl Basis<'_> {
    pub(super) fn criterion_signals(&self) -> impl Iterator<Item = Signal> + use<> {
        self.criteria.iter().map(Criterion::key).sorted().dedup().map(Signal::Criterion)
    }
}

/// The same evidence gives the same fit, in any order of rows, facts and imported sides.
pub fn fit(board: &Board, basis: &Basis) -> Fit {
    let width = board.scale().width();
    let texts = board.records.canonical_texts();
    let signals = Signals::new(board, |_| true);
    let (mut fit, judges, mut labels) = match board.brief.method {
        _ if board.brief.rubric.is_some() => {
            (rubric::fit(board, &texts), signals.judges(), Vec::new())
        }
        Method::Compare | Method::Rubric => {
            (strengths::fit(board, basis, &texts, &signals), signals.judges(), Vec::new())
        }
        Method::Jury => {
            let fit = jury::fit(board, &texts, &signals);
            let judges = fit.passing().cloned().collect();
            (fit, judges, board.consensus())
        }
    };
    if fit.strengths.is_some() && board.records.columns().group.is_some() {
        let ceilings =
            group_ceilings(board, |text| fit.estimates[text.index()].position().is_some());
        for &text in &texts {
            cap(&mut fit.estimates[text.index()], ceilings.get(&group_of(board, text)).copied());
        }
    }
    let unlabelled = |label: &Consensus| {
        let text = board.records.get(label.row).text?;
        Some((label.row, fit.estimates[text.index()].nearest(width)?))
    };
    fit.held_out = labels.iter().filter_map(unlabelled).collect();

    let usable =
        |label: &Consensus| label.level.index() < width && !board.records.get(label.row).archived;
    let taught = basis.calibration.iter().copied().filter(usable).collect_vec();
    if !taught.is_empty() {
        let named = [Signal::Position, Signal::Strength].into_iter();
        let named = named.chain(judges.into_iter().map(Signal::Judge));
        let named = named.chain(basis.criterion_signals()).collect();
        if let Some((calibration, held_out)) =
            calibrate::calibrate(board, &taught, named, &signals, &texts, &fit.estimates)
        {
            // In the order of their numbers, which is that of their signals in memory.
            for text in texts.iter().copied().sorted_unstable() {
                let estimate = &mut fit.estimates[text.index()];
                *estimate = calibrate::apply(&calibration, &signals, text, *estimate, width);
            }
            fit.relative &= !taught.iter().any(|label| label.random);
            (fit.calibration, fit.held_out) = (Some(calibration), held_out);
        }
    }
    fit.effects = effects(basis, &signals, &texts, &fit.estimates);
    for (criterion, effect) in &mut fit.effects {
        *effect = rubric::effect(board, *criterion).unwrap_or(*effect);
    }
    if board.brief.method != Method::Jury {
        labels = taught;
    }
    take_labels(board, &labels, &mut fit.estimates);
    fit
}

/// Every text's estimate, by text number: the stored ones, then later arrivals placed by the
/// frozen fit. A text that had no evidence at the time of the fit counts as an arrival.
/// On a jury board a label wins, whenever it was given.
pub fn estimates<'a>(board: &Board, fit: &'a Fit) -> Cow<'a, [Estimate]> {
    let unknown = Estimate::Withheld(Withheld::NoEvidence);
    let is_new = |text: TextNo| fit.estimates.get(text.index()).is_none_or(|&e| e == unknown);
    let all = (0..board.records.text_count()).map(TextNo::at);
    let arrivals = all.filter(|&text| is_new(text)).collect_vec();
    if arrivals.is_empty() && board.brief.method != Method::Jury {
        return Cow::Borrowed(&fit.estimates);
    }
    let width = board.scale().width();
    let signals = Signals::new(board, |rating| is_new(rating.text));
    let placed = match board.brief.method {
        _ if board.brief.rubric.is_some() => {
            arrivals.iter().map(|&text| rubric::estimate(board, text)).collect()
        }
        Method::Compare | Method::Rubric => strengths::place(board, fit, &arrivals, &signals),
        Method::Jury => jury::place(&fit.judges, &arrivals, &signals, width),
    };
    let ceilings = fit.strengths.as_ref().map(|_| group_ceilings(board, |text| !is_new(text)));
    let mut estimates = fit.estimates.clone();
    estimates.resize(estimates.len().max(board.records.text_count()), unknown);
    for (&text, mut estimate) in arrivals.iter().zip(placed) {
        if let Some(ceilings) = ceilings.as_ref().filter(|_| group_of(board, text).is_some()) {
            let own = signals.ratings(text).iter().map(|rating| f64::from(rating.level.0));
            let group = ceilings.get(&group_of(board, text)).copied();
            cap(&mut estimate, own.chain(group).reduce(f64::max));
        }
        if let Some(calibration) = &fit.calibration {
            estimate = calibrate::apply(calibration, &signals, text, estimate, width);
        }
        estimates[text.index()] = estimate;
    }
    if board.brief.method == Method::Jury {
        take_labels(board, &board.consensus(), &mut estimates);
    }
    Cow::Owned(estimates)
}

/// The comparisons that do not rest on removed criteria alone.
pub fn usable_comparisons<'a>(
    board: &'a Board,
    basis: &Basis<'a>,
) -> impl Iterator<Item = &'a Comparison> + use<'a> {
    let Basis { criteria, removed, .. } = *basis;
    let mut covers: HashMap<&str, (bool, bool)> = HashMap::new();
    board.evidence.comparisons.iter().filter(move |&comparison| {
        if removed.is_empty() {
            return true;
        }
        let (mut cites_kept, mut cites_removed) = (false, false);
        for factor in comparison.factors() {
            let covered = |by: &[Criterion]| by.iter().any(|criterion| criterion.covers(factor));
            let found =
                covers.entry(factor).or_insert_with(|| (covered(criteria), covered(removed)));
            cites_kept |= found.0;
            cites_removed |= found.1;
        }
        cites_kept || !cites_removed
    })
}

pub(super) fn group_of(board: &Board, text: TextNo) -> Option<&str> {
    board.records.text(text)?.group.as_deref()
}

/// The highest rating in each group. Comparisons only rank a group's texts among themselves, so
/// without this the best of a poor group could reach the top.
fn group_ceilings(board: &Board, counts: impl Fn(TextNo) -> bool) -> HashMap<Option<&str>, f64> {
    if board.records.columns().group.is_none() {
        return HashMap::new();
    }
    let grouped = |rating: &Rating| {
        let group = group_of(board, rating.text).filter(|_| counts(rating.text))?;
        Some((Some(group), f64::from(rating.level.0)))
    };
    board.evidence.ratings.iter().filter_map(grouped).into_grouping_map().reduce(|a, _, b| a.max(b))
}

fn cap(estimate: &mut Estimate, ceiling: Option<f64>) {
    if let (Estimate::Placed { position, .. }, Some(ceiling)) = (estimate, ceiling) {
        *position = capped(*position, ceiling);
    }
}

/// Twins with different labels stand at the middle one.
fn take_labels(board: &Board, labels: &[Consensus], estimates: &mut [Estimate]) {
    let on_text = |label: &Consensus| Some((board.records.get(label.row).text?, label.level));
    let given = labels.iter().filter_map(on_text).sorted().collect_vec();
    for twins in given.chunk_by(|a, b| a.0 == b.0) {
        let (text, level) = twins[(twins.len() - 1) / 2];
        let strength = estimates[text.index()].strength();
        estimates[text.index()] =
            Estimate::Placed { position: level.0.into(), spread: 0.0, strength };
    }
}

/// The slope of positions on each criterion, with the others held still.
fn effects(
    basis: &Basis,
    signals: &Signals,
    texts: &[TextNo],
    estimates: &[Estimate],
) -> Vec<(CriterionKey, f64)> {
    let placed = texts.iter().filter_map(|&text| Some((text, estimates[text.index()].position()?)));
    let (sample, positions): (Vec<TextNo>, Vec<f64>) = placed.take(EFFECT_SAMPLE).unzip();
    let features = signals.features(basis.criterion_signals(), &sample, |_| None);
    let rows = sample.iter().map(|&text| signals.row(&features, text, None)).collect_vec();
    let varies = !features.is_empty() && moments(positions.iter().copied()).1 > 0.0;
    // The penalty shares an effect among criteria that nearly always go together.
    let penalty = 1.0 + 0.02 * sample.len() as f64;
    let weights = if varies { Ridge::new(&rows, &positions).weights(penalty) } else { Vec::new() };
    let effect = |key| {
        let found = features.iter().zip(&weights).find(|(f, _)| f.signal == Signal::Criterion(key));
        (key, found.map_or(0.0, |(feature, weight)| weight / feature.unit))
    };
    basis.criteria.iter().map(Criterion::key).map(effect).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;

    use super::*;
    use crate::domain::{CriterionKind, Fact, Pairing, Reasons, Records, Row, Verdict};
    use crate::scoring::fixtures::*;

    fn criterion(name: &str) -> Criterion {
        Criterion::new(name, name, CriterionKind::Boolean)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 48,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_order_of_rows_facts_or_sides_changes_a_bit(
            duels in prop::collection::vec((0..9usize, 0..9usize, 0..3usize), 0..30),
            ratings in prop::collection::vec((0..9usize, 0..4usize), 0..12),
            labels in prop::collection::btree_map(0..9usize, 0..4usize, 0..6),
        ) {
            let build = |turned: bool| {
                let at = |text: usize| if turned { 8 - text } else { text };
                let compared = duels.iter().map(|&(a, b, verdict)| {
                    let verdict = [Verdict::A, Verdict::B, Verdict::Tie][verdict];
                    let (a, b, verdict) = if turned { (b, a, verdict.swapped()) } else { (a, b, verdict) };
                    Fact::Compared(comparison(at(a), at(b), verdict, Pairing::Imported))
                });
                let ratings = ratings.iter().map(|&(text, level)| rated(at(text), "j", level));
                let mut facts = compared.chain(ratings).collect_vec();
                if turned {
                    facts.reverse();
                }
                let records = Records::plain((0..9).map(|i| (i.to_string(), format!("text {}", at(i)))));
                let board = with(Board { records: records.into(), ..board(0, 4) }, facts);
                let labels = labels.iter().map(|(&row, &level)| label(at(row), level, "ana", true));
                let fit = fitted(&labelled(board, labels));
                (0..9).map(|text| fit.estimates[at(text)]).collect_vec()
            };
            prop_assert_eq!(build(false), build(true));
        }
    }

    #[test]
    fn a_criterion_places_a_text_that_was_never_compared() {
        let criteria = [criterion("Strong"), criterion("Odd")];
        let measured = |at: usize, value: fn(usize) -> bool| {
            let criterion = criteria[at].key();
            (0..22).map(move |i| Fact::Measured {
                text: TextNo::at(i),
                criterion,
                value: value(i).into(),
            })
        };
        let values = measured(0, |i| (10..=20).contains(&i)).chain(measured(1, |i| i % 2 == 1));
        let fit = fit(
            &with(board(22, 5), ladder(0..20).chain(values)),
            &Basis { criteria: &criteria, ..Basis::default() },
        );
        let at = positions(&fit.estimates);
        assert!(at[20] > 2.5 && at[21] < 1.8, "{at:?}");
        assert!(fit.effects[0].1 > 1.5 && fit.effects[1].1.abs() < 0.4, "{:?}", fit.effects);
    }

    #[test]
    fn a_comparison_goes_only_with_all_the_criteria_it_cited() {
        let citing = |factors: &[&str]| {
            let factors = factors.iter().map(|&factor| factor.to_owned()).collect();
            let reasons = Some(Arc::new(Reasons { factors, summary: String::new() }));
            Fact::Compared(Comparison { reasons, ..comparison(0, 1, Verdict::A, Pairing::Random) })
        };
        let board =
            with(board(2, 5), [citing(&["tone"]), citing(&["tone", "length"]), citing(&[])]);
        let (criteria, removed) = ([criterion("Length")], [criterion("Tone")]);
        let basis = Basis { criteria: &criteria, removed: &removed, calibration: &[] };
        assert_eq!(
            usable_comparisons(&board, &basis).map(|c| c.factors().len()).collect_vec(),
            [2, 0]
        );
    }

    #[test]
    fn a_group_with_no_good_text_gets_no_top_score() {
        let ratings =
            (0..20).map(|i| rated(i, "j", 0)).chain((20..40).map(|i| rated(i, "j", i % 3)));
        let wins = ladder(0..20).chain((20..39).map(|i| beats(i + 1, i)));
        let fit = fitted(&with(grouped(&[20, 20], 3), wins.chain(ratings)));
        assert_eq!(levels(&fit.estimates[..20], 3), [0; 20]);
        assert!(positions(&fit.estimates[..20]).is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn an_archived_record_leaves_with_its_comparisons() {
        let mut archived = with(board(6, 5), ladder(0..6));
        Arc::make_mut(&mut archived.records).archive(Row(5));
        assert_eq!(
            fitted(&archived).estimates[..5],
            fitted(&with(board(5, 5), ladder(0..5))).estimates
        );
    }
}
