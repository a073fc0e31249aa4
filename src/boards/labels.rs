//! People's labels: giving them, the queue of records to label, and what they show.

use std::collections::HashMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::access::permit_owner;
use super::scores::text;
use super::slots::find;
use super::{Boards, Error, Result};
use crate::domain::*;
use crate::files::{self, ImportedLabel, Upload};
use crate::scoring::{self, Agreement, labels};
use crate::store::Transaction;

pub const MAX_NOTE_CHARS: usize = 2_000;
const MOST_LISTED: usize = 50;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewLabel {
    pub id: RecordId,
    pub score: Score,
    pub note: Option<String>,
    /// The owner's ruling, which settles a record that people disagree on.
    #[serde(default)]
    pub ruling: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LabelView {
    pub score: Score,
    pub by: Person,
    pub note: Option<String>,
}

/// A record to label. Its score is left out, so that it sways nobody.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ReviewItem {
    pub id: RecordId,
    pub text: Arc<str>,
    pub context: Option<Arc<str>>,
    /// The checklist items that no quote grounds, each with its definition.
    pub ungrounded: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LabelReport {
    pub version: VersionNo,
    pub labelled: usize,
    /// With the labels that came from a file or were drawn at random.
    pub agreement: Option<Agreement>,
    /// With the other labels, which say little about the board as a whole.
    pub agreement_on_picked: Option<Agreement>,
    /// After `calibrate`, each label is set against a fit that had not seen it.
    pub cross_validated: bool,
    /// How many labelled records have a score other than their label.
    pub differing: usize,
    /// The largest first.
    pub mismatches: Vec<MismatchView>,
    pub disputes: Vec<DisputeView>,
    /// The hardest marker first.
    pub markers: Vec<MarkerView>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct MismatchView {
    pub id: RecordId,
    pub score: Score,
    pub label: Score,
    pub text: Arc<str>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct DisputeView {
    pub id: RecordId,
    pub labels: Vec<LabelView>,
    /// The owner's ruling, or else the median.
    pub counted_as: Score,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct MarkerView {
    pub person: Person,
    /// How many of their records someone else labelled too.
    pub shared: usize,
    /// How many points higher they mark those, on average.
    pub lean: f64,
}

impl Boards {
    /// Returns how many were noted.
    pub fn label(&self, actor: &Actor, id: &BoardId, new: Vec<NewLabel>) -> Result<usize> {
        self.change_as(actor, id, Role::Propose, |transaction| {
            let (state, count) = (&transaction.state, new.len());
            let board = state.board();
            let queue = state.current.as_ref().map(|current| {
                labels::review_queue(
                    &board,
                    &current.outcome,
                    &actor.person,
                    count.clamp(10, u8::MAX.into()),
                )
            });
            let drawn: HashMap<Row, bool> = queue.into_iter().flatten().collect();
            // A jury's sample is random in whatever order it is labelled.
            let sample = (board.brief.method == Method::Jury).then(|| scoring::gate_sample(&board));
            let sampled = |row| {
                let text = board.records.get(row).text;
                sample.as_ref().zip(text).is_some_and(|(sample, text)| sample.contains(&text))
            };
            let label = |NewLabel { id, score, note, ruling }| {
                if ruling {
                    permit_owner(actor, state)?;
                }
                if note.as_ref().is_some_and(|note| note.chars().count() > MAX_NOTE_CHARS) {
                    return Err(Error::Invalid(format!(
                        "a note is at most {MAX_NOTE_CHARS} characters long"
                    )));
                }
                let (row, level) = (find(&board, &id)?, board.scale().level(&score)?);
                Ok(Label {
                    row,
                    level,
                    by: actor.person.clone(),
                    random: drawn.get(&row) == Some(&true) || sampled(row),
                    ruling,
                    note,
                })
            };
            let labels = new.into_iter().map(label).collect::<Result<_>>()?;
            self.with_labels(transaction, &actor.person, false, |it| it.add_labels(labels))?;
            Ok(count)
        })
    }

    pub fn import_labels(&self, actor: &Actor, id: &BoardId, uploads: &[Upload]) -> Result<usize> {
        self.change_as(actor, id, Role::Propose, |transaction| {
            let (board, mut labels) = (transaction.state.board(), Vec::new());
            for upload in uploads {
                labels.extend(files::read_labels(upload, &board.records, board.scale())?);
            }
            let count = labels.len();
            let add = |it: &mut Transaction| add_imported(it, &actor.person, labels);
            self.with_labels(transaction, &actor.person, true, add)?;
            Ok(count)
        })
    }

    /// The next records in the actor's own queue.
    pub fn review(&self, actor: &Actor, id: &BoardId, count: usize) -> Result<Vec<ReviewItem>> {
        self.read_scored(actor, id, |board, outcome| {
            let assessor = super::Assessor::new(board, outcome)?;
            let item = |(row, _)| ReviewItem {
                ungrounded: assessor
                    .iter()
                    .flat_map(|it| it.to_review(row))
                    .map(|it| format!("{}: {}", it.name, it.definition))
                    .collect(),
                id: board.records.get(row).id.clone(),
                text: text(board, row),
                context: board.records.text_of(row).and_then(|text| text.context.clone()),
            };
            Ok(labels::review_queue(board, outcome, &actor.person, count)
                .into_iter()
                .map(item)
                .collect())
        })
    }

    pub fn label_report(
        &self,
        actor: &Actor,
        id: &BoardId,
        version: Option<VersionNo>,
    ) -> Result<LabelReport> {
        self.read(actor, id, |state| {
            let (version, board, outcome) = self.at_version(state, version)?;
            let (report, consensus) = (labels::report(&board, &outcome), board.consensus());
            let (id, score) = (
                |row| board.records.get(row).id.clone(),
                |level| board.scale().score(level).clone(),
            );
            let missed: HashMap<Row, Level> =
                report.mismatches.iter().map(|mismatch| (mismatch.row, mismatch.score)).collect();
            let picked = consensus.iter().filter(|label| !label.random);
            let picked: Vec<_> = picked
                .filter_map(|label| {
                    Some((
                        label.level,
                        missed.get(&label.row).copied().or(outcome.score(label.row))?,
                    ))
                })
                .collect();
            let mismatch = |it: &labels::Mismatch| MismatchView {
                id: id(it.row),
                score: score(it.score),
                label: score(it.label),
                text: text(&board, it.row),
            };
            let dispute = |it: &labels::Dispute| DisputeView {
                id: id(it.row),
                labels: views(&board, it.row),
                counted_as: score(it.consensus),
            };
            let marker = |it: labels::Marker| {
                Some(MarkerView {
                    lean: it.against_others? * board.scale().step(),
                    person: it.person,
                    shared: it.shared,
                })
            };
            Ok(LabelReport {
                version,
                labelled: report.labelled,
                agreement: report.agreement,
                agreement_on_picked: scoring::agreement(&picked, board.scale()),
                cross_validated: report.cross_validated,
                differing: consensus
                    .iter()
                    .filter(|label| outcome.score(label.row) != Some(label.level))
                    .count(),
                mismatches: report.mismatches.iter().take(MOST_LISTED).map(mismatch).collect(),
                disputes: report.disputes.iter().take(MOST_LISTED).map(dispute).collect(),
                markers: report.markers.into_iter().filter_map(marker).collect(),
            })
        })
    }
}

/// A file of labels is taken to be a random sample.
pub(super) fn add_imported(
    transaction: &mut Transaction,
    sender: &Person,
    labels: Vec<ImportedLabel>,
) {
    let label = |(row, level, who): ImportedLabel| {
        let by = who.map_or_else(
            || sender.clone(),
            |name| Person { id: format!("file:{name}").into(), name },
        );
        Label { row, level, by, random: true, ruling: false, note: None }
    };
    transaction.add_labels(labels.into_iter().map(label).collect());
}

pub(super) fn views(board: &Board, row: Row) -> Vec<LabelView> {
    let view = |label: &Label| LabelView {
        score: board.scale().score(label.level).clone(),
        by: label.by.clone(),
        note: label.note.clone(),
    };
    board.labels.of(row).iter().map(view).collect()
}
