//! Suites: making one, seeing what it holds, and probing a target.
//!
//! A suite is a board without records. Its plans edit its content, its runs are jobs, and each
//! run makes an ordinary jury board for each rubric.

mod asking;
mod comparison;
mod erasure;
mod estimate;
mod export;
mod plans;
mod results;
mod runs;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

pub use self::comparison::*;
pub use self::export::*;
pub(super) use self::plans::SuiteNeeds;
pub use self::results::*;
pub use crate::suite::{PROBE_QUESTION, PassRate, TargetSettings, Targets};

use super::access::require;
use super::purse::Meter;
use super::slots::{current, version};
use super::{Boards, Error, NewBoard, Result};
use crate::domain::*;
use crate::files::{Intake, Upload};
use crate::knowledge;
use crate::store::{BoardKind, BoardState, Head, Transaction, keys};
use crate::suite::{self, SuiteError, Target};

const RUNS_IN_TREND: u32 = 20;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SuiteView {
    pub id: BoardId,
    pub name: String,
    pub version: VersionNo,
    pub target: String,
    pub rubrics: Vec<JuryRubric>,
    pub documents: Vec<KnowledgeDocument>,
    pub personas: Vec<Persona>,
    pub questions: Vec<SuiteQuestion>,
    pub latest_run: Option<RunNo>,
    pub open_plans: Vec<PlanNo>,
    pub jobs: Vec<Job>,
    /// With what the boards of its runs have spent.
    pub spent: Cost,
}

impl SuiteView {
    /// The first of the latest runs, as many as a chart can show.
    pub fn trend_start(&self) -> RunNo {
        RunNo(self.latest_run.map_or(0, |latest| latest.0.saturating_sub(RUNS_IN_TREND - 1)))
    }
}

/// A document that has been read, and is not stored yet.
struct ReadDocument(KnowledgeDocument, Vec<Passage>);

impl Boards {
    /// Names the applications that suites may ask. Call it before any job is resumed.
    pub fn testing(self, targets: Targets) -> Self {
        Self { targets: targets.into(), ..self }
    }

    pub fn targets(&self, actor: &Actor) -> Result<Vec<TargetInfo>> {
        require(actor, Role::Propose)?;
        Ok(self.targets.all().map(|target| target.info().clone()).collect())
    }

    /// Asks a target one question, once, and keeps nothing.
    pub async fn probe(
        &self,
        actor: &Actor,
        target: &str,
        question: Option<&str>,
    ) -> Result<TargetReply> {
        require(actor, Role::Approve)?;
        Ok(self.target(target)?.probe(question.unwrap_or(PROBE_QUESTION)).await)
    }

    /// As [`Boards::probe`], for an approver of the suite.
    pub async fn probe_suite(
        &self,
        actor: &Actor,
        id: &BoardId,
        question: Option<&str>,
    ) -> Result<TargetReply> {
        let suite = self.content(&*self.permitted(actor, id, Role::Approve)?)?;
        self.probe(actor, &suite.target, question).await
    }

    /// With a knowledge base, or a target that cites its sources, it starts with the accuracy rubric.
    pub fn create_suite(
        &self,
        actor: &Actor,
        name: Option<&str>,
        target: &str,
        documents: &[Upload],
    ) -> Result<BoardId> {
        require(actor, Role::Propose)?;
        let (target, documents) = (self.target(target)?, read(documents)?);
        let checkable = target.cites() || !documents.is_empty();
        let rubrics =
            checkable.then_some(JuryRubric::Preset(Preset::Accuracy)).into_iter().collect();
        let TargetInfo { name: target, purpose, .. } = target.info().clone();
        let nothing =
            Intake { columns: Columns::default(), records: Vec::new(), notes: Vec::new() };
        let new =
            NewBoard::new(name.unwrap_or(&target), Brief::new(purpose, fail_or_pass()), nothing)?;
        self.create_with(actor, super::create::new_id(), new, |transaction| {
            transaction.state.head.kind = BoardKind::Suite;
            let edits = store_documents(transaction, documents)?;
            let suite = suite::apply(&Suite { target, rubrics, ..Suite::default() }, &edits)?;
            Ok(transaction.put_suite(current(&transaction.state)?.number, suite)?)
        })
    }

    /// The suites that the actor may see, newest first.
    pub fn suites(&self, actor: &Actor) -> Result<Vec<super::BoardSummary>> {
        let suites = self.store.all(&keys::heads()).filter_ok(Head::is_suite);
        let ids: Vec<BoardId> = suites.map_ok(|head| head.id).try_collect()?;
        Ok(self.list(actor)?.into_iter().filter(|board| ids.contains(&board.id)).collect())
    }

    pub fn is_suite(&self, actor: &Actor, id: &BoardId) -> Result<bool> {
        self.read(actor, id, |state| Ok(state.head.is_suite()))
    }

    pub fn suite(&self, actor: &Actor, id: &BoardId) -> Result<SuiteView> {
        self.read(actor, id, |state| {
            let Suite { target, rubrics, documents, personas, questions, .. } =
                self.content(state)?;
            let boards = self.run_boards(id)?.into_iter().chain([id.clone()]);
            Ok(SuiteView {
                id: id.clone(),
                name: state.head.name.clone(),
                version: version(state)?.number,
                target,
                rubrics,
                documents,
                personas,
                questions,
                latest_run: self.started_runs(id)?.last().map(|run| run.number),
                open_plans: state.head.open_plans.clone(),
                jobs: state.head.jobs.clone(),
                spent: boards.map(|id| self.spent(&Meter::Board(id))).sum::<Result<_>>()?,
            })
        })
    }

    pub fn boards_of_runs(&self, actor: &Actor, id: &BoardId) -> Result<Vec<BoardId>> {
        self.read(actor, id, |_| self.run_boards(id))
    }

    /// The boards of a suite's runs that still exist. They are shared and erased with it.
    pub(super) fn run_boards(&self, id: &BoardId) -> Result<Vec<BoardId>> {
        let boards = self.store.runs(id)?.into_iter().flat_map(|run| run.boards);
        let stored = boards.map(|id| Ok(self.store.get(&keys::heads().at(id))?));
        stored.flatten_ok().map_ok(|head| head.id).collect()
    }

    /// Whoever can reach a suite can reach the boards of its runs, and nobody else.
    pub(super) fn share_with_runs(&self, before: &Head, after: &Head) -> Result<()> {
        if (&before.access, &before.account) == (&after.access, &after.account) {
            return Ok(());
        }
        self.run_boards(&after.id)?.iter().try_for_each(|board| {
            self.change(board, |transaction| {
                let head = &mut transaction.state.head;
                (head.access, head.account) = (after.access.clone(), after.account.clone());
                Ok(())
            })
        })
    }

    /// What the suite holds now.
    fn content(&self, state: &BoardState) -> Result<Suite> {
        if !state.head.is_suite() {
            return Err(Error::NotFound(format!("suite {}", state.head.id)));
        }
        Ok(self.store.suite(&state.head.id, current(state)?.number)?)
    }

    fn knowledge_of(&self, id: &BoardId, suite: &Suite) -> Result<Vec<Passage>> {
        let each = suite.documents.iter().map(|document| self.store.passages(id, document.digest));
        Ok(each.flatten_ok().try_collect()?)
    }

    fn target(&self, name: &str) -> Result<&Target> {
        self.targets.named(name).map_err(|error| Error::Invalid(error.to_string()))
    }
}

impl From<SuiteError> for Error {
    fn from(error: SuiteError) -> Self {
        Self::Refused(crate::steering::Refusal::Suite(error.to_string()))
    }
}

/// For what only a board of records can take.
pub(super) fn refuse_suite(state: &BoardState) -> Result<()> {
    let refusal = "a suite has no records or scores of its own. The boards of its runs do";
    if state.head.is_suite() { Err(Error::Conflict(refusal.to_owned())) } else { Ok(()) }
}

fn read(uploads: &[Upload]) -> Result<Vec<ReadDocument>> {
    if let Some(name) = uploads.iter().map(|upload| &upload.name).duplicates().next() {
        return Err(Error::Invalid(format!("two documents are named {name}. Rename one")));
    }
    let read = |upload: &Upload| {
        let passages = knowledge::read(std::slice::from_ref(upload))?;
        let texts = || passages.iter().map(|passage| &*passage.text);
        let document = KnowledgeDocument {
            name: upload.name.clone(),
            digest: Digest::of(texts().chain([&*upload.name])),
            words: texts()
                .flat_map(unicode_segmentation::UnicodeSegmentation::unicode_words)
                .count(),
        };
        Ok(ReadDocument(document, passages))
    };
    block_in_place(|| uploads.iter().map(read).collect())
}

/// Returns the edits that add them to the knowledge base.
fn store_documents(
    transaction: &mut Transaction,
    all: Vec<ReadDocument>,
) -> Result<Vec<SuiteEdit>> {
    let store = |ReadDocument(document, passages)| {
        transaction.put_passages(document.digest, &passages)?;
        Ok(SuiteEdit::AddDocument(document))
    };
    all.into_iter().map(store).collect()
}
