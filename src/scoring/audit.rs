//! What each phase of scoring adds, measured on labels that no fit has seen.

use std::collections::HashMap;

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Agreement, Basis, agreement, fit};
use crate::domain::{Board, Consensus, Fact, Finding, Level, Row, RubricFact};

/// With fewer labels than this left over, a number of labels is tested by cross-validation.
const LEAST_HELD_OUT: usize = 20;
const DRAWS: u64 = 5;

/// Scores by row. A labelled record has the one it got from a fit that had not seen its label.
pub struct Unaided(HashMap<Row, Level>);

/// How another way of scoring differs from the whole method, on the records that both scored.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Contrast {
    pub records: usize,
    /// The share of them whose score differs.
    pub changed: f64,
    /// The mean difference, in points.
    pub shift: f64,
    pub agreement: Option<Agreement>,
    /// The whole method's agreement with the same labels.
    pub baseline: Option<Agreement>,
}

/// The labels that can test a board: drawn at random, and not shown when its rubric was compiled.
pub fn test_labels(board: &Board) -> Vec<Consensus> {
    let shown = board.rubric().ok().flatten().map_or(&[][..], |rubric| &rubric.examples);
    let digest = |label: &Consensus| board.records.text_of(label.row).map(|text| text.digest);
    let fair =
        |label: &Consensus| label.random && digest(label).is_some_and(|it| !shown.contains(&it));
    board.consensus().into_iter().filter(fair).sorted_by_key(digest).collect()
}

impl Unaided {
    pub fn of(board: &Board, calibration: &[Consensus]) -> Self {
        let criteria = &board.evidence.discovered;
        let fit = fit(board, &Basis { criteria, calibration, ..Basis::default() });
        let scored = board.records.live().filter_map(|(row, record)| {
            let estimate = Some(fit.estimates[record.text?.index()]).filter(|it| !it.is_label())?;
            Some((row, estimate.nearest(board.scale().width())?))
        });
        Self(scored.chain(fit.held_out.iter().copied()).collect())
    }

    pub fn agreement(&self, board: &Board, labels: &[Consensus]) -> Option<Agreement> {
        let pairs = labels.iter().filter_map(|label| Some((label.level, *self.0.get(&label.row)?)));
        agreement(&pairs.collect_vec(), board.scale())
    }

    pub fn against(&self, whole: &Self, board: &Board, labels: &[Consensus]) -> Option<Contrast> {
        let both = self.0.iter().filter_map(|(row, &level)| Some((level, *whole.0.get(row)?)));
        let same = agreement(&both.collect_vec(), board.scale())?;
        Some(Contrast {
            records: same.count,
            changed: 1.0 - same.exact,
            shift: same.mae,
            agreement: self.agreement(board, labels),
            baseline: whole.agreement(board, labels),
        })
    }
}

/// Sets `other` against `board`, each calibrated afresh on the labels that `other` has judged.
pub fn contrast(board: &Board, other: &Board, labels: &[Consensus]) -> Option<Contrast> {
    let Unaided(judged) = Unaided::of(other, &[]);
    let labels = labels.iter().copied().filter(|it| judged.contains_key(&it.row)).collect_vec();
    Unaided::of(other, &labels).against(&Unaided::of(board, &labels), board, &labels)
}

/// The board as it would stand if the judge were taken at its word.
pub fn unverified(board: &Board) -> Board {
    let mut evidence = crate::domain::Evidence::clone(&board.evidence);
    let demoted = board.evidence.findings.all().filter(|finding| finding.is_unsupported());
    let believed = demoted.map(|finding| Finding { decision: finding.claimed, ..finding.clone() });
    evidence.extend(believed.map(RubricFact::Found).map(Fact::Rubric));
    Board { evidence: evidence.into(), ..board.clone() }
}

/// The mean agreement after calibrating on `size` of the labels. `None` if there are fewer.
pub fn with_labels(board: &Board, labels: &[Consensus], size: usize) -> Option<Agreement> {
    let left_over = labels.len().checked_sub(size)?;
    let draw = |seed| {
        let mut drawn = labels.to_vec();
        drawn.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        let tested = if left_over < LEAST_HELD_OUT { &drawn[..] } else { &drawn[size..] };
        Unaided::of(board, &drawn[..size]).agreement(board, tested)
    };
    let draws = (0..if left_over == 0 { 1 } else { DRAWS }).filter_map(draw).collect_vec();
    let mean = |figure: fn(&Agreement) -> Option<f64>| {
        Some(draws.iter().map(figure).sum::<Option<f64>>()? / draws.len() as f64)
    };
    Some(Agreement {
        count: draws.first()?.count,
        exact: mean(|it| Some(it.exact))?,
        mae: mean(|it| Some(it.mae))?,
        qwk: mean(|it| it.qwk),
    })
}
