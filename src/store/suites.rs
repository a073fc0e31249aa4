//! What is stored about a suite, all of it under the suite's board.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Head, Result, Shelf, Store, Transaction};
use crate::domain::*;

/// A suite is a board without records, so that it shares their access, plans, jobs and spending.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BoardKind {
    #[default]
    Records,
    Suite,
    /// One rubric's board in a run of this suite.
    RunOf(BoardId),
}

impl Head {
    pub fn is_suite(&self) -> bool {
        self.kind == BoardKind::Suite
    }
}

impl Store {
    /// What a suite holds is kept under an outcome's number, which plans and versions point to.
    pub fn suite(&self, id: &BoardId, outcome: OutcomeNo) -> Result<Suite> {
        let rest: Suite = self.expect(&Shelf::of(id, "suite").numbered(outcome.0))?;
        Ok(Suite { questions: self.whole_list(&questions(id, outcome))?, ..rest })
    }

    /// Empty for a document that was never uploaded to this suite.
    pub fn passages(&self, id: &BoardId, document: Digest) -> Result<Vec<Passage>> {
        self.whole_list(&passages(id, document))
    }

    /// Oldest first.
    pub fn runs(&self, id: &BoardId) -> Result<Vec<SuiteRun>> {
        self.all(&runs(id)).collect()
    }

    /// The reply to the question at one position in a run.
    pub fn reply(&self, id: &BoardId, run: RunNo, position: usize) -> Result<Option<TargetReply>> {
        self.get(&replies(id, run).numbered(position as u32))
    }

    fn whole_list<T: DeserializeOwned>(&self, shelf: &Shelf<Vec<T>>) -> Result<Vec<T>> {
        self.list(shelf, self.get(&chunk_count(shelf).at("chunks"))?.unwrap_or(0))
    }
}

impl Transaction<'_> {
    pub fn put_suite(&mut self, outcome: OutcomeNo, mut suite: Suite) -> Result<()> {
        self.put_list(&questions(&self.id(), outcome), &std::mem::take(&mut suite.questions))?;
        self.batch.put(&Shelf::of(&self.id(), "suite").numbered(outcome.0), &suite);
        Ok(())
    }

    pub fn put_passages(&mut self, document: Digest, all: &[Passage]) -> Result<()> {
        self.put_list(&passages(&self.id(), document), all)
    }

    pub fn has_passages(&self, document: Digest) -> Result<bool> {
        Ok(self.store.get(&passages(&self.id(), document).numbered(0))?.is_some())
    }

    pub fn put_run(&mut self, run: &SuiteRun) {
        self.batch.put(&runs(&self.id()).numbered(run.number.0), run);
    }

    pub fn put_reply(&mut self, run: RunNo, position: usize, reply: &TargetReply) {
        self.batch.put(&replies(&self.id(), run).numbered(position as u32), reply);
    }

    fn put_list<T: Serialize>(&mut self, shelf: &Shelf<Vec<T>>, items: &[T]) -> Result<()> {
        let chunks = self.store.stage_list(shelf, 0, items)?;
        self.batch.put(&chunk_count(shelf).at("chunks"), &chunks);
        Ok(())
    }
}

fn chunk_count<T>(list: &Shelf<Vec<T>>) -> Shelf<u32> {
    Shelf::new(list.as_str().trim_end_matches('/'))
}

fn questions(id: &BoardId, outcome: OutcomeNo) -> Shelf<Vec<SuiteQuestion>> {
    Shelf::of(id, format_args!("questions/{outcome}"))
}

fn passages(id: &BoardId, document: Digest) -> Shelf<Vec<Passage>> {
    Shelf::of(id, format_args!("passages/{document}"))
}

fn runs(id: &BoardId) -> Shelf<SuiteRun> {
    Shelf::of(id, "run")
}

fn replies(id: &BoardId, run: RunNo) -> Shelf<TargetReply> {
    Shelf::of(id, format_args!("reply/{run}"))
}
