//! Where each kind of value is kept.

use std::fmt::Display;
use std::marker::PhantomData;

use super::outcomes::{Delta, FitEntry};
use super::{Head, StashId};
use crate::domain::*;
use crate::model::Answer;

/// The key of one value of type `T`.
pub struct Key<T>(String, PhantomData<fn() -> T>);

/// The common prefix of the keys of many values of type `T`.
pub struct Shelf<T>(String, PhantomData<fn() -> T>);

impl<T> Key<T> {
    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

impl<T> Shelf<T> {
    /// A shelf that outlives every board.
    pub fn new(name: impl Display) -> Self {
        Self(format!("{name}/"), PhantomData)
    }

    /// A shelf that is deleted with its board.
    pub fn of(board: &BoardId, name: impl Display) -> Self {
        Self::new(format_args!("{}{name}", under(board)))
    }

    pub fn at(&self, name: impl Display) -> Key<T> {
        Key(format!("{}{name}", self.0), PhantomData)
    }

    /// Padded, so that key order is number order.
    pub fn numbered(&self, number: u32) -> Key<T> {
        self.at(format_args!("{number:010}"))
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

pub(super) fn under(board: &BoardId) -> String {
    format!("board/{board}/")
}

pub fn heads() -> Shelf<Head> {
    Shelf::new("head")
}

/// Boards that were never published or are being deleted, whose keys are swept away.
pub(super) fn debris() -> Shelf<BoardId> {
    Shelf::new("debris")
}

/// Present until a restore is whole. It sorts last, so that it is also the last to be cleared.
pub(super) fn restoring() -> Key<()> {
    Shelf::new("~unfinished").at("restore")
}

pub(super) fn records(board: &BoardId) -> Shelf<Record> {
    Shelf::of(board, "record")
}

pub(super) fn facts(board: &BoardId, brief: BriefNo) -> Shelf<Vec<Fact>> {
    Shelf::of(board, format_args!("facts/{brief}"))
}

/// Each record's labels on one scale.
pub(super) fn labels(board: &BoardId, scale: &Scale) -> Shelf<Vec<Label>> {
    Shelf::of(board, format_args!("labels/{}", Digest::of([scale.to_string()])))
}

pub(super) fn outcomes(board: &BoardId) -> Shelf<Delta> {
    Shelf::of(board, "outcome")
}

pub(super) fn score_changes(
    board: &BoardId,
    outcome: OutcomeNo,
) -> Shelf<Vec<(Row, Option<Level>)>> {
    Shelf::of(board, format_args!("scores/{outcome}"))
}

/// A fit is kept under the first outcome that used it.
pub(super) fn fits(board: &BoardId) -> Shelf<FitEntry> {
    Shelf::of(board, "fit")
}

pub(super) fn estimates(board: &BoardId, outcome: OutcomeNo) -> Shelf<Vec<Estimate>> {
    Shelf::of(board, format_args!("estimates/{outcome}"))
}

pub fn plans(board: &BoardId) -> Shelf<Plan> {
    Shelf::of(board, "plan")
}

pub(super) fn plan_changes<T>(board: &BoardId, plan: PlanNo) -> Shelf<Vec<T>> {
    Shelf::of(board, format_args!("changes/{plan}"))
}

pub fn versions(board: &BoardId) -> Shelf<Version> {
    Shelf::of(board, "version")
}

pub fn notices(board: &BoardId) -> Shelf<Notice> {
    Shelf::of(board, "notice")
}

/// A shelf of what may quote any record. All such are emptied when a record is erased.
pub fn quoting<T>(board: &BoardId, name: impl Display) -> Shelf<T> {
    Shelf::new(format_args!("{}{name}", all_quoting(board).0))
}

pub(super) fn all_quoting(board: &BoardId) -> Shelf<()> {
    Shelf::of(board, "quoting")
}

pub fn descriptions(board: &BoardId) -> Shelf<Vec<GroupDescription>> {
    quoting(board, "description")
}

/// The watches that have announced a record. It is kept by id, so that an edit is not announced again.
pub fn announced(board: &BoardId, record: &RecordId) -> Shelf<WatchNo> {
    Shelf::of(board, format_args!("announced/{}", Digest::of([record.as_str()])))
}

/// The upload that a board was made from, which a conversation may still be keeping.
pub fn source(board: &BoardId) -> Key<StashId> {
    Shelf::of(board, "stash").at("source")
}

pub(super) fn answers() -> Shelf<Answer> {
    Shelf::new("answer")
}

/// The boards that use one cached answer.
pub(super) fn answer_users(answer: Digest) -> Shelf<BoardId> {
    Shelf::new(format_args!("answer-user/{answer}"))
}

/// The cached answers that one board uses, each with the texts it is about.
pub(super) fn answers_used(board: &BoardId) -> Shelf<(Digest, Vec<TextNo>)> {
    Shelf::of(board, "answer")
}
