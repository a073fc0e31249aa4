//! Making a board.

use std::collections::BTreeSet;

use jiff::Timestamp;
use rand::seq::IndexedRandom;
use tokio::task::block_in_place;

use super::access::{permit_owner, require};
use super::{Boards, Error, Inheritance, Result, StashId};
use crate::domain::*;
use crate::files::{self, ImportedLabel, Intake, Table, Upload};
use crate::steering::{self, Refusal};
use crate::store::{Batch, BoardKind, Counts, Head, Transaction, keys};

pub const MAX_TASK_CHARS: usize = 8_000;
pub const MAX_EFFORT: u8 = 50;

/// A board that has been read and checked, and of which nothing is stored yet.
pub struct NewBoard {
    pub name: String,
    pub brief: Brief,
    pub records: Records,
    /// Says which columns were picked.
    pub intake: String,
    pub comparisons: Vec<Comparison>,
    pub ratings: Vec<Rating>,
    pub labels: Vec<ImportedLabel>,
    /// What a jury checks claims against, from [`super::read_knowledge`].
    pub knowledge: Vec<Passage>,
    /// Nothing is scored until a plan has locked one.
    pub awaits_rubric: bool,
    pub offline: bool,
    pub daily_budget: Option<Cap>,
    pub inheritance: Inheritance,
}

impl NewBoard {
    pub fn new(name: impl Into<String>, mut brief: Brief, intake: Intake) -> Result<Self> {
        brief.task = checked_task(&brief.task)?;
        checked_effort(brief.effort)?;
        let (summary, records) = (intake.summary(), intake.into_records());
        Ok(Self {
            name: name.into(),
            labels: files::labels_in_column(&records, &brief.scale)?,
            brief,
            records,
            intake: summary,
            comparisons: Vec::new(),
            ratings: Vec::new(),
            knowledge: Vec::new(),
            awaits_rubric: false,
            offline: false,
            daily_budget: None,
            inheritance: Inheritance::default(),
        })
    }

    /// Finds the faults in actions that no scoring could mend, before anything is stored or spent.
    pub fn check_actions(&self, actions: &[Action]) -> Result<()> {
        if actions.is_empty() {
            return Ok(());
        }
        let board = Board::new(self.brief.clone(), self.records.clone());
        match steering::check(&board, &steering::first(&board), actions) {
            Err(refusal @ (Refusal::UnknownRecord { .. } | Refusal::OffScale(_))) => {
                Err(refusal.into())
            }
            _ => Ok(()),
        }
    }

    /// Adds evidence and labels that were made elsewhere.
    pub fn import(
        &mut self,
        comparisons: Option<Table>,
        ratings: Option<Table>,
        labels: Option<Table>,
    ) -> Result<()> {
        let (records, scale) = (&self.records, &self.brief.scale);
        if let Some(table) = comparisons {
            self.comparisons.extend(files::comparisons_from(&table, records)?);
        }
        if let Some(table) = ratings {
            self.ratings.extend(files::ratings_from(&table, records, scale)?);
        }
        if let Some(table) = labels {
            self.labels.extend(files::labels_from(&table, records, scale)?);
        }
        Ok(())
    }

    pub fn import_files(
        &mut self,
        comparisons: Option<&Upload>,
        ratings: Option<&Upload>,
        labels: Option<&Upload>,
    ) -> Result<()> {
        let (records, scale) = (&self.records, &self.brief.scale);
        if let Some(file) = comparisons {
            self.comparisons.extend(files::read_comparisons(file, records)?);
        }
        if let Some(file) = ratings {
            self.ratings.extend(files::read_ratings(file, records, scale)?);
        }
        if let Some(file) = labels {
            self.labels.extend(files::read_labels(file, records, scale)?);
        }
        Ok(())
    }
}

impl Boards {
    /// Stores a board. It is scored at once if that takes no model; otherwise a job waits for a yes.
    pub fn create(&self, actor: &Actor, new: NewBoard) -> Result<BoardId> {
        self.create_with(actor, new_id(), new, |_| Ok(()))
    }

    /// `amend` has the last word before the board is published.
    pub(super) fn create_with(
        &self,
        actor: &Actor,
        id: BoardId,
        mut new: NewBoard,
        amend: impl FnOnce(&mut Transaction) -> Result<()>,
    ) -> Result<BoardId> {
        require(actor, Role::Propose)?;
        if new.offline
            && new.records.text_count() > 1
            && new.comparisons.is_empty()
            && new.ratings.is_empty()
        {
            return Err(Error::Invalid(
                "offline, there is nothing to score from. Give comparisons or ratings, or let a \
                 model be called"
                    .to_owned(),
            ));
        }
        // A budget is a yes in advance.
        if new.daily_budget.is_some() {
            require(actor, Role::Approve)?;
        }
        new.daily_budget.map(super::budget::check_budget).transpose()?;
        self.seat_jury(&mut new)?;
        let Inheritance { facts: handed_on, actions: inherited } = new.inheritance;
        let has_evidence = !(new.ratings.is_empty() && new.comparisons.is_empty());
        let has_rubric = new.awaits_rubric || new.brief.rubric.is_some();
        if new.brief.method == Method::Rubric && !has_rubric && !has_evidence {
            return Err(Error::Invalid(
                "the rubric method needs a rubric, or ratings made by one".to_owned(),
            ));
        }
        let budget = new.daily_budget.map(|daily| {
            format!("\nIt may spend {daily} a day on records that arrive, without asking.")
        });
        let head = Head {
            id: id.clone(),
            name: new.name,
            kind: BoardKind::Records,
            intake: new.intake + &budget.unwrap_or_default(),
            created: Timestamp::now(),
            access: Access {
                owner: actor.person.clone(),
                approvers: Vec::new(),
                place: actor.place.clone(),
                host: None,
            },
            account: actor.account.clone(),
            offline: new.offline,
            daily_budget: new.daily_budget,
            models: BTreeSet::new(),
            columns: Columns::default(),
            briefs: Vec::new(),
            opening_brief: BriefNo(0),
            version: None,
            open_plans: Vec::new(),
            jobs: Vec::new(),
            queue: Queue::default(),
            inherited,
            counts: Counts::default(),
        };
        let facts = handed_on
            .into_iter()
            .chain(new.comparisons.into_iter().map(Fact::Compared))
            .chain(new.ratings.into_iter().map(Fact::Rated))
            .chain(new.knowledge.into_iter().map(JuryFact::Known).map(Fact::Jury));
        block_in_place(|| {
            let mut transaction = self.store.create(head, new.records)?;
            let brief = transaction.add_brief(new.brief)?;
            transaction.add_facts(brief, facts.collect())?;
            super::labels::add_imported(&mut transaction, &actor.person, new.labels);
            if !new.awaits_rubric {
                self.begin(&mut transaction, &actor.person)?;
            }
            amend(&mut transaction)?;
            self.publish(transaction)
        })
        .inspect_err(|_| drop(self.store.delete(&id)))?;
        Ok(id)
    }

    /// Sets a board up differently, before anything has been spent on it.
    pub async fn create_in_place_of(
        &self,
        actor: &Actor,
        new: NewBoard,
        rubric: Option<super::RubricSource>,
        old: Option<&BoardId>,
        source: &StashId,
    ) -> Result<BoardId> {
        old.map(|old| permit_owner(actor, &*self.state(old)?)).transpose()?;
        let id = match rubric {
            Some(source) => self.create_with_rubric(actor, new, source).await?.0,
            None => self.create(actor, new)?,
        };
        let mut batch = Batch::default();
        old.map(|old| batch.remove(&keys::source(old)));
        batch.put(&keys::source(&id), source);
        block_in_place(|| self.store.commit(batch))?;
        old.map(|old| self.delete(actor, old)).transpose()?;
        Ok(id)
    }

    /// Whether the board is still as it was made, waiting for its first yes.
    pub fn is_untouched(&self, actor: &Actor, id: &BoardId) -> Result<bool> {
        self.read(actor, id, |state| {
            // One plan may have come with the board, to lock its rubric.
            Ok(state.current.is_none()
                && state.head.counts.plans <= 1
                && state.head.opening_brief == BriefNo(0)
                && state.head.counts.erasures == 0
                && state.head.jobs.iter().all(|job| job.started_by.is_none()))
        })
    }

    pub(super) fn begin(&self, transaction: &mut Transaction, by: &Person) -> Result<()> {
        let rows = transaction.state.head.counts.rows;
        match self.needs(&transaction.state, Purpose::Score, rows)?.forecast(&self.panel)? {
            Some(forecast) => drop(self.add_job(transaction, Purpose::Score, forecast)),
            None => drop(self.publish_scores(transaction, by.clone(), rows)?),
        }
        Ok(())
    }
}

pub(super) fn checked_effort(effort: Option<u8>) -> Result<Option<u8>> {
    if effort > Some(MAX_EFFORT) {
        return Err(Error::Invalid(format!(
            "the effort is at most {MAX_EFFORT} comparisons for each record"
        )));
    }
    Ok(effort)
}

pub(super) fn checked_task(task: &str) -> Result<String> {
    match task.trim() {
        "" => {
            Err(Error::Invalid("the task is empty. Say what the records are scored for".to_owned()))
        }
        task if task.chars().count() > MAX_TASK_CHARS => {
            Err(Error::Invalid(format!("a task is at most {MAX_TASK_CHARS} characters long")))
        }
        task => Ok(task.to_owned()),
    }
}

/// Easy to type: no vowels to spell words with, and no look-alike signs.
pub(super) fn new_id() -> BoardId {
    let signs: Vec<char> = "23456789bcdfghjkmnpqrstvwxz".chars().collect();
    (0..12).filter_map(|_| signs.choose(&mut rand::rng())).collect::<String>().into()
}
