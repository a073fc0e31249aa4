//! What people's labels say about the scores and about each other, and what to label next.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use super::agreement::moments;
use super::{Agreement, confidence, estimates, jury_sample};
use crate::domain::{
    Board, Consensus, Digest, Estimate, Label, Level, Method, Outcome, Person, Row, TextNo,
    Withheld,
};

/// Of every ten records in a queue, this one is shared with other people.
const SHARED_TURN: usize = 9;
/// Of every ten, these are picked for what they would teach.
const INSTRUCTIVE_TURNS: [usize; 3] = [2, 5, 8];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// How many live records have a label.
    pub labelled: usize,
    /// Against the randomly drawn labels only.
    pub agreement: Option<Agreement>,
    /// True when the scores were calibrated on the labels, so each is judged by a fit that had not seen it.
    pub cross_validated: bool,
    /// The largest first.
    pub mismatches: Vec<Mismatch>,
    /// The widest first.
    pub disputes: Vec<Dispute>,
    /// The hardest marker first.
    pub markers: Vec<Marker>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mismatch {
    pub row: Row,
    pub label: Level,
    /// What the board gives the record, or would give it without its label.
    pub score: Level,
}

/// A record that people label differently.
#[derive(Clone, Debug, PartialEq)]
pub struct Dispute {
    pub row: Row,
    /// The lowest first.
    pub labels: Vec<(Person, Level)>,
    pub consensus: Level,
    pub ruled: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Marker {
    pub person: Person,
    pub labels: usize,
    /// How many of those records someone else labelled too.
    pub shared: usize,
    /// Their mean lead in levels over other people on the shared records. Below zero is harder.
    pub against_others: Option<f64>,
    /// Their mean lead in levels over the board's scores.
    pub against_scores: Option<f64>,
}

pub fn report(board: &Board, outcome: &Outcome) -> Report {
    let labels = board.consensus();
    if labels.is_empty() {
        return Report::default();
    }
    let scores = unaided_scores(board, outcome, &labels);
    let scored = || labels.iter().filter_map(|label| Some((label, *scores.get(&label.row)?)));
    let random = scored().filter(|(label, _)| label.random);
    let pairs = random.map(|(label, score)| (label.level, score)).collect_vec();
    let mismatches = scored()
        .filter(|(label, score)| label.level != *score)
        .map(|(label, score)| Mismatch { row: label.row, label: label.level, score })
        .sorted_by_key(|miss| Reverse(miss.label.0.abs_diff(miss.score.0)));
    let disputes = labels.iter().filter_map(|label| dispute(label, board.labels.of(label.row)));
    let gap =
        |dispute: &Dispute| dispute.labels[dispute.labels.len() - 1].1.0 - dispute.labels[0].1.0;
    Report {
        labelled: labels.len(),
        agreement: super::agreement(&pairs, board.scale()),
        cross_validated: outcome.fit.calibration.is_some(),
        mismatches: mismatches.collect(),
        disputes: disputes.sorted_by_key(|dispute| Reverse(gap(dispute))).collect(),
        markers: markers(board, &labels, &scores),
    }
}

/// The next records for one person to label, each with whether it was drawn at random.
///
/// The mix goes on from the labels they have given, so asking for one record at a time mixes as
/// well as asking for many.
pub fn review_queue(
    board: &Board,
    outcome: &Outcome,
    person: &Person,
    count: usize,
) -> Vec<(Row, bool)> {
    let width = board.scale().width();
    let estimates = estimates(board, &outcome.fit);
    let given = || board.labels.by_record().flatten().filter(|label| label.by.id == person.id);
    let first_turn = given().count();
    let mut done: HashSet<TextNo> = given().filter_map(|l| board.records.get(l.row).text).collect();

    let own_seed = Digest::of([person.id.as_str()]).seed();
    let is_jury = board.brief.method == Method::Jury;
    // Only random labels can get a judge through the gate, and the judges have rated these.
    let gating = is_jury && outcome.fit.passing().next().is_none();
    let rated = if gating { jury_sample::gate_sample(board) } else { HashSet::new() };
    let (mut random, mut shared, mut instructive) = (Vec::new(), Vec::new(), Vec::new());
    for (row, record) in board.records.live() {
        let Some((text, content)) = record.text.zip(board.records.text_of(row)) else { continue };
        let draw = |seed: u64| mix(content.digest.seed() ^ seed);
        let labels = board.labels.of(row);
        // Records that others were given for being instructive stay in the draw, or it would be biased.
        let sampled = labels.iter().any(|label| label.random);
        random.push((
            2 * u8::from(sampled) + u8::from(!rated.contains(&text)),
            draw(own_seed),
            row,
            text,
        ));
        if sampled || labels.is_empty() {
            shared.push((u8::from(!sampled), draw(0), row, text));
        }
        // A claim that no quote bears out is as much for a person to settle as a split vote is.
        let ungrounded = board.evidence.findings.of(text).iter().any(|it| it.is_unsupported());
        if let Some(doubt) =
            ungrounded.then_some(2.0).or(doubt(estimates[text.index()], outcome.score(row), width))
            && labels.is_empty()
        {
            // Coarse grades of doubt leave each person a different order within a grade.
            instructive.push((u8::MAX - (doubt * 10.0) as u8, draw(!own_seed), row, text));
        }
    }
    let is_split =
        |text: TextNo| estimates[text.index()] == Estimate::Withheld(Withheld::SplitVote);
    let splits =
        instructive.iter().filter(|it| is_split(it.3) && outcome.score(it.2).is_none()).count();
    let [mut random, mut shared, mut instructive] = [random, shared, instructive]
        .map(|list| list.into_iter().sorted_unstable().map(|(_, _, row, text)| (row, text)));
    let next = |turn: usize| {
        let mut take = |list: &mut dyn Iterator<Item = (Row, TextNo)>| {
            list.filter(|&(_, text)| done.insert(text)).map(|(row, _)| row).next()
        };
        let special = match turn % 10 {
            _ if gating => None,
            _ if turn < first_turn + splits => take(&mut instructive).map(|row| (row, false)),
            SHARED_TURN => take(&mut shared).map(|row| (row, true)),
            turn if INSTRUCTIVE_TURNS.contains(&turn) => {
                take(&mut instructive).map(|row| (row, false))
            }
            _ => None,
        };
        special.or_else(|| Some((take(&mut random)?, true)))
    };
    (first_turn..).map_while(next).take(count).collect()
}

/// The labelled records' scores, but never one that merely repeats the label.
fn unaided_scores(board: &Board, outcome: &Outcome, labels: &[Consensus]) -> HashMap<Row, Level> {
    let held_out: HashMap<Row, Level> = outcome.fit.held_out.iter().copied().collect();
    let estimates = estimates(board, &outcome.fit);
    let unaided = |row: Row| {
        let text = board.records.get(row).text?.index();
        let own = || match outcome.fit.estimates.get(text) {
            _ if !estimates[text].is_label() => outcome.score(row),
            // A jury's vote, which a later label has overruled.
            fitted => fitted.filter(|it| !it.is_label())?.nearest(board.scale().width()),
        };
        held_out.get(&row).copied().or_else(own)
    };
    labels.iter().filter_map(|label| Some((label.row, unaided(label.row)?))).collect()
}

fn dispute(consensus: &Consensus, given: &[Label]) -> Option<Dispute> {
    (!given.iter().map(|label| label.level).all_equal()).then(|| Dispute {
        row: consensus.row,
        labels: given.iter().map(|l| (l.by.clone(), l.level)).sorted_by_key(|l| l.1).collect(),
        consensus: consensus.level,
        ruled: given.iter().any(|label| label.ruling),
    })
}

fn markers(board: &Board, labels: &[Consensus], scores: &HashMap<Row, Level>) -> Vec<Marker> {
    let mut by_person: BTreeMap<_, Vec<&Label>> = BTreeMap::new();
    for label in labels.iter().flat_map(|label| board.labels.of(label.row)) {
        by_person.entry(&label.by.id).or_default().push(label);
    }
    let mean = |leads: &[f64]| (!leads.is_empty()).then(|| moments(leads.iter().copied()).0);
    let marker = |own: Vec<&Label>| {
        let over_others = |label: &&Label| {
            let others =
                board.labels.of(label.row).iter().filter(|other| other.by.id != label.by.id);
            mean(&others.map(|other| lead(label.level, other.level)).collect_vec())
        };
        let over_score = |label: &&Label| Some(lead(label.level, *scores.get(&label.row)?));
        let shared = own.iter().filter_map(over_others).collect_vec();
        Marker {
            person: own[0].by.clone(),
            labels: own.len(),
            shared: shared.len(),
            against_others: mean(&shared),
            against_scores: mean(&own.iter().filter_map(over_score).collect_vec()),
        }
    };
    let leniency = |marker: &Marker| marker.against_others.or(marker.against_scores).unwrap_or(0.0);
    by_person
        .into_values()
        .map(marker)
        .sorted_by(|a, b| leniency(a).total_cmp(&leniency(b)))
        .collect()
}

fn lead(level: Level, over: Level) -> f64 {
    f64::from(level.0) - f64::from(over.0)
}

/// How much a label would teach. A split vote comes first, since only a person can settle it.
fn doubt(estimate: Estimate, score: Option<Level>, width: usize) -> Option<f64> {
    match estimate {
        Estimate::Withheld(Withheld::SplitVote) if score.is_none() => Some(2.0),
        _ => Some(1.0 - confidence(estimate, estimate.nearest(width)?, width)?),
    }
}

/// The finaliser of SplitMix64: one order of records for each seed, whatever others are on the board.
fn mix(seed: u64) -> u64 {
    let seed = (seed ^ (seed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let seed = (seed ^ (seed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    seed ^ (seed >> 31)
}
