//! One change to one board. Nothing of it is visible, or survives, until it is committed.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Batch, BoardState, BriefEntry, Head, Result, Solution, Store, keys};
use crate::domain::*;

/// The caller must be the board's only writer while this lives.
pub struct Transaction<'a> {
    pub(super) store: &'a Store,
    pub state: BoardState,
    /// Published with the head.
    pub batch: Batch,
    pub notices: Vec<(NoticeNo, Notice)>,
    /// Whether the batch changes what `state` was loaded from.
    pub(super) rewritten: bool,
}

impl Store {
    pub fn edit(&self, state: &BoardState) -> Transaction<'_> {
        Transaction {
            store: self,
            state: state.clone(),
            batch: Batch::default(),
            notices: Vec::new(),
            rewritten: false,
        }
    }

    /// Begins a board. `head` has no briefs yet.
    pub fn create(&self, head: Head, records: Records) -> Result<Transaction<'_>> {
        let debris = keys::debris().at(&head.id);
        self.stage(&debris, &head.id)?;
        let state = BoardState {
            head,
            records: records.into(),
            current: None,
            evidence: Vec::new(),
            labels: Vec::new(),
        };
        let mut transaction = self.edit(&state);
        transaction.batch.remove(&debris);
        transaction.stage_new_rows()?;
        Ok(transaction)
    }
}

impl Transaction<'_> {
    pub fn id(&self) -> BoardId {
        self.state.head.id.clone()
    }

    /// Appends records under `columns`, which extend the board's own. Each replaces any record with its id.
    pub fn add_records(&mut self, columns: &[String], new: Vec<NewRecord>) -> Result<Vec<Row>> {
        let replaced: Vec<Row> =
            new.iter().filter_map(|record| self.state.records.find(&record.id)).collect();
        self.archive(&replaced);
        let records = Arc::make_mut(&mut self.state.records);
        for name in columns {
            records.ensure_column(name);
        }
        let rows = new.into_iter().map(|record| records.add(record)).collect();
        self.stage_new_rows()?;
        Ok(rows)
    }

    pub fn archive(&mut self, rows: &[Row]) {
        let shelf = keys::records(&self.id());
        for &row in rows {
            Arc::make_mut(&mut self.state.records).archive(row);
            self.batch.put(&shelf.numbered(row.0), self.state.records.get(row));
        }
    }

    pub fn add_brief(&mut self, brief: Brief) -> Result<BriefNo> {
        self.state.labels.push(self.store.labels(&self.id(), &brief.scale)?);
        self.state.evidence.push(Arc::default());
        self.state.head.briefs.push(BriefEntry { brief: brief.into(), fact_chunks: 0 });
        Ok(BriefNo::at(self.state.head.briefs.len() - 1))
    }

    pub fn add_facts(&mut self, brief: BriefNo, facts: Vec<Fact>) -> Result<()> {
        let shelf = keys::facts(&self.id(), brief);
        let chunks = &mut self.state.head.briefs[brief.index()].fact_chunks;
        *chunks = self.store.stage_list(&shelf, *chunks, &facts)?;
        Arc::make_mut(&mut self.state.evidence[brief.index()]).extend(facts);
        Ok(())
    }

    /// Adds labels on the scale in force.
    pub fn add_labels(&mut self, new: Vec<Label>) {
        let board = self.state.board();
        let rows: BTreeSet<Row> = new.iter().map(|label| label.row).collect();
        let mut labels = Labels::clone(&board.labels);
        new.into_iter().for_each(|label| labels.add(label));
        let shelf = keys::labels(&self.id(), board.scale());
        for row in rows {
            self.batch.put(&shelf.numbered(row.0), &labels.of(row).to_vec());
        }
        let labels = Arc::new(labels);
        for (entry, held) in self.state.head.briefs.iter().zip(&mut self.state.labels) {
            if entry.brief.scale == *board.scale() {
                *held = labels.clone();
            }
        }
    }

    pub fn add_outcome(
        &mut self,
        parent: Option<&Solution>,
        brief: BriefNo,
        outcome: Outcome,
    ) -> Result<Solution> {
        self.state.head.counts.outcomes += 1;
        let number = OutcomeNo(self.state.head.counts.outcomes);
        self.store.stage_outcome(&self.id(), number, parent, brief, outcome)
    }

    /// Makes a version the current one, or moves the current one on to a later outcome.
    pub fn put_version(&mut self, version: Version, solution: Solution) {
        self.batch.put(&keys::versions(&self.id()).numbered(version.number.0), &version);
        self.state.head.version = Some(version);
        self.state.current = Some(solution);
    }

    pub fn put_plan(&mut self, plan: &Plan) {
        self.batch.put(&keys::plans(&self.id()).numbered(plan.number.0), plan);
        let open = &mut self.state.head.open_plans;
        open.retain(|&number| number != plan.number);
        if plan.status.is_open() {
            open.insert(open.partition_point(|&number| number < plan.number), plan.number);
        }
    }

    /// Returns how many chunks they took.
    pub fn add_plan_changes(
        &mut self,
        plan: PlanNo,
        changes: &[impl serde::Serialize],
    ) -> Result<u32> {
        self.store.stage_list(&keys::plan_changes(&self.id(), plan), 0, changes)
    }

    pub fn notify(&mut self, notice: Notice) {
        let number = NoticeNo(self.state.head.counts.notices);
        self.state.head.counts.notices += 1;
        self.batch.put(&keys::notices(&self.id()).numbered(number.0), &notice);
        self.notices.push((number, notice));
    }

    pub fn commit(mut self) -> Result<BoardState> {
        self.batch.put(&keys::heads().at(self.id()), &self.state.head);
        self.store.commit(self.batch)?;
        let reloaded = self.rewritten.then(|| self.store.load(&self.state.head.id)).transpose()?;
        Ok(reloaded.flatten().unwrap_or(self.state))
    }

    fn stage_new_rows(&mut self) -> Result<()> {
        let shelf = keys::records(&self.id());
        let BoardState { head, records, .. } = &mut self.state;
        for row in head.counts.rows..records.row_count() as u32 {
            self.store.stage(&shelf.numbered(row), records.get(Row(row)))?;
        }
        head.columns = records.columns().clone();
        head.counts.rows = records.row_count() as u32;
        head.counts.texts = records.text_count() as u32;
        Ok(())
    }
}
