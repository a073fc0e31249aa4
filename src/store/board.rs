//! A board as it is stored, and as it is held in memory.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Batch, BoardKind, Result, Solution, Store, keys};
use crate::domain::*;

/// The one entry that says how much of a board is published.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub id: BoardId,
    pub name: String,
    pub kind: BoardKind,
    /// Says which columns were picked.
    pub intake: String,
    pub created: Timestamp,
    pub access: Access,
    /// Who pays for its jobs.
    pub account: Option<AccountId>,
    /// An offline board never calls a model.
    pub offline: bool,
    /// What it may spend each day without a yes. With one, arrivals never wait for a yes.
    pub daily_budget: Option<Cap>,
    /// The models that have given evidence.
    pub models: BTreeSet<String>,
    pub columns: Columns,
    pub briefs: Vec<BriefEntry>,
    /// The brief in force until there is a version.
    pub opening_brief: BriefNo,
    pub version: Option<Version>,
    pub open_plans: Vec<PlanNo>,
    /// Only unfinished ones.
    pub jobs: Vec<Job>,
    pub queue: Queue,
    /// Another board's actions, which its first scores are solved under.
    pub inherited: Vec<Action>,
    pub counts: Counts,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BriefEntry {
    pub brief: Arc<Brief>,
    pub(super) fact_chunks: u32,
}

/// How many of each there have been.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub rows: u32,
    pub texts: u32,
    /// The rows before this have been through scoring. Later ones are arrivals still to be placed.
    pub placed_rows: u32,
    pub outcomes: u32,
    pub plans: u32,
    pub jobs: u32,
    pub notices: u32,
    /// An answer asked for before an erasure may quote what was erased, so it is not kept.
    pub erasures: u32,
}

/// A published board, cheap to clone.
#[derive(Clone, Debug)]
pub struct BoardState {
    pub head: Head,
    pub records: Arc<Records>,
    /// The current version's outcome.
    pub current: Option<Solution>,
    /// By brief.
    pub(super) evidence: Vec<Arc<Evidence>>,
    /// By brief. Briefs with one scale have the same labels.
    pub(super) labels: Vec<Arc<Labels>>,
}

impl BoardState {
    /// The brief in force.
    pub fn brief(&self) -> BriefNo {
        self.current.as_ref().map_or(self.head.opening_brief, |current| current.brief)
    }

    pub fn board(&self) -> Board {
        self.board_under(self.brief())
    }

    pub fn board_under(&self, brief: BriefNo) -> Board {
        Board {
            brief: self.head.briefs[brief.index()].brief.clone(),
            records: self.records.clone(),
            evidence: self.evidence[brief.index()].clone(),
            labels: self.labels[brief.index()].clone(),
        }
    }

    pub fn job(&self, number: JobNo) -> Option<&Job> {
        self.head.jobs.iter().find(|job| job.number == number)
    }
}

impl Store {
    pub fn load(&self, id: &BoardId) -> Result<Option<BoardState>> {
        let Some(head) = self.get(&keys::heads().at(id))? else { return Ok(None) };
        let rows = self.all(&keys::records(id)).take(head.counts.rows as usize).try_collect()?;
        let records = Records::restore(head.columns.clone(), rows, head.counts.texts as usize);
        let (mut evidence, mut labels) = (Vec::new(), Vec::new());
        for (index, entry) in head.briefs.iter().enumerate() {
            let facts = self.list(&keys::facts(id, BriefNo::at(index)), entry.fact_chunks)?;
            evidence.push(Arc::new(facts.into_iter().collect()));
            labels.push(self.labels(id, &entry.brief.scale)?);
        }
        let mut state =
            BoardState { head, records: records.into(), current: None, evidence, labels };
        if let Some(version) = &state.head.version {
            state.current = Some(self.solution(&state, version.outcome)?);
        }
        Ok(Some(state))
    }

    /// Deletes a board with all that was stored about it.
    pub fn delete(&self, id: &BoardId) -> Result<()> {
        let mut batch = Batch::default();
        batch.remove(&keys::heads().at(id)).put(&keys::debris().at(id), id);
        self.commit(batch)?;
        self.clear(id)
    }

    pub fn plan_changes<T: serde::de::DeserializeOwned>(
        &self,
        id: &BoardId,
        plan: PlanNo,
        preview: &Preview,
    ) -> Result<Vec<T>> {
        self.list(&keys::plan_changes(id, plan), preview.change_chunks)
    }

    pub(super) fn labels(&self, id: &BoardId, scale: &Scale) -> Result<Arc<Labels>> {
        Ok(Arc::new(self.all(&keys::labels(id, scale)).flatten_ok().try_collect()?))
    }

    /// Finishes what a killed process left half made or half deleted.
    pub(super) fn sweep(&self) -> Result<()> {
        self.all(&keys::debris()).try_for_each(|id| self.clear(&id?))
    }

    pub(super) fn clear(&self, id: &BoardId) -> Result<()> {
        self.release_answers(id, |_| true)?;
        self.discard_source(id)?;
        self.remove_under(&keys::under(id))?;
        let mut batch = Batch::default();
        batch.remove(&keys::debris().at(id));
        self.commit(batch)
    }
}
