//! A run's job: it asks the target, makes a board for each rubric and gathers their evidence,
//! all under one cap. Each step is stored, so resuming is running it again.

use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;

use super::SuiteNeeds;
use crate::boards::create::new_id;
use crate::boards::slots::version;
use crate::boards::{Boards, Error, NewBoard, Result, Start};
use crate::domain::*;
use crate::files::{Intake, QUESTION_COLUMNS};
use crate::store::{BoardKind, BoardState};

/// A run with what it froze, and the replies so far in the order of its questions.
pub(super) struct Frozen {
    pub run: SuiteRun,
    pub suite: Suite,
    pub replies: Vec<Option<TargetReply>>,
}

impl Boards {
    /// Freezes the suite as it is now, in a run whose job waits for a yes.
    /// `target` asks another of the configured targets, this once.
    pub fn propose_run(&self, actor: &Actor, id: &BoardId, target: Option<&str>) -> Result<RunNo> {
        self.change_as(actor, id, Role::Propose, |transaction| {
            let suite = self.content(&transaction.state)?;
            let lacking = [("questions", suite.questions.len()), ("rubrics", suite.rubrics.len())];
            if let Some((what, _)) = lacking.iter().find(|(_, count)| *count == 0) {
                return Err(Error::Conflict(format!("the suite has no approved {what} yet")));
            }
            let number = self.started_runs(id)?.last().map_or(RunNo(1), |run| run.number.next());
            let jobs = &mut transaction.state.head.jobs;
            jobs.retain(|job| job.purpose.run() != Some(number) || job.state != JobState::Waiting);
            if let Some(run) = jobs.iter().find_map(|job| job.purpose.run()) {
                return Err(Error::Conflict(format!(
                    "run {run} is under way. Let it finish, or cancel it"
                )));
            }
            let run = SuiteRun {
                number,
                version: version(&transaction.state)?.number,
                target: self.target(target.unwrap_or(&suite.target))?.info().clone(),
                by: actor.person.clone(),
                started: None,
                boards: Vec::new(),
                unanswered: Vec::new(),
                finished: false,
            };
            transaction.put_run(&run);
            let forecast = self.forecast_run(id, &self.frozen(&transaction.state, run)?)?;
            self.add_job(transaction, Purpose::Run { run: number }, forecast);
            Ok(number)
        })
    }

    /// Proposes a run, and says yes to each of its estimates.
    pub fn start_run(&self, actor: &Actor, id: &BoardId, target: Option<&str>) -> Result<RunNo> {
        self.permitted(actor, id, Role::Approve)?;
        let number = self.propose_run(actor, id, target)?;
        if let Some(job) = self.suite_run(actor, id, Some(number))?.job {
            self.start_job(actor, id, job.number, Start::UNATTENDED)?;
        }
        Ok(number)
    }

    pub(in crate::boards) fn run_needs(
        &self,
        state: &BoardState,
        number: RunNo,
    ) -> Result<SuiteNeeds> {
        let frozen = self.frozen(state, self.stored_run(&state.head.id, number)?)?;
        Ok(SuiteNeeds::Run(self.forecast_run(&state.head.id, &frozen)?))
    }

    /// Returns whether it got to the end without being stopped.
    pub(in crate::boards) async fn conduct_run(
        &self,
        state: &BoardState,
        job: &Job,
        number: RunNo,
        stop: &CancellationToken,
    ) -> Result<bool> {
        let id = &state.head.id;
        let mut frozen = block_in_place(|| self.frozen(state, self.stored_run(id, number)?))?;
        frozen.run.started.get_or_insert_with(Timestamp::now);
        if !self.save_run(job, id, &frozen.run)?
            || !self.ask_target(id, job, &mut frozen, stop).await?
        {
            return Ok(false);
        }
        if frozen.run.boards.is_empty() {
            // The ids are stored first, so that a killed process leaves no board that nothing names.
            frozen.run.boards = frozen.suite.rubrics.iter().map(|_| new_id()).collect();
            frozen.run.unanswered = frozen.unanswered();
            self.save_run(job, id, &frozen.run)?;
        }
        self.create_run_boards(id, &frozen.run)?;
        if job.forecast.staged && !self.next_stage(id, job.number, 0)? {
            return Ok(false);
        }
        for board in &frozen.run.boards {
            let made = self.state(board)?;
            let first_scoring = |it: &&Job| it.purpose == Purpose::Score && made.current.is_none();
            if let Some(own) = made.head.jobs.iter().find(first_scoring) {
                let rows = made.head.counts.rows;
                if !self.gather((board, own.number), rows, (id, job.number), stop).await? {
                    return Ok(false);
                }
                self.finish(board, own.number, rows).await?;
            }
        }
        Ok(true)
    }

    pub(in crate::boards) fn finish_run(
        &self,
        transaction: &mut crate::store::Transaction,
        number: RunNo,
    ) -> Result<()> {
        let run = self.stored_run(&transaction.id(), number)?;
        transaction.put_run(&SuiteRun { finished: true, ..run });
        transaction.notify(Notice::RunFinished { run: number });
        Ok(())
    }

    pub(super) fn started_runs(&self, id: &BoardId) -> Result<Vec<SuiteRun>> {
        Ok(self.store.runs(id)?.into_iter().filter(|run| run.started.is_some()).collect())
    }

    pub(super) fn stored_run(&self, id: &BoardId, number: RunNo) -> Result<SuiteRun> {
        let run = self.store.runs(id)?.into_iter().find(|run| run.number == number);
        run.ok_or_else(|| Error::NotFound(format!("run {number} of this suite")))
    }

    pub(super) fn content_of(&self, state: &BoardState, run: &SuiteRun) -> Result<Suite> {
        Ok(self.store.suite(&state.head.id, self.stored_version(state, run.version)?.outcome)?)
    }

    pub(super) fn frozen(&self, state: &BoardState, run: SuiteRun) -> Result<Frozen> {
        let suite = self.content_of(state, &run)?;
        let reply = |position| self.store.reply(&state.head.id, run.number, position);
        Ok(Frozen { replies: (0..suite.questions.len()).map(reply).try_collect()?, suite, run })
    }

    /// Returns false, and saves nothing, if the job has been cancelled.
    fn save_run(&self, job: &Job, id: &BoardId, run: &SuiteRun) -> Result<bool> {
        self.change(id, |transaction| {
            let wanted = transaction.state.job(job.number).is_some();
            wanted.then(|| transaction.put_run(run));
            Ok(wanted)
        })
    }

    /// It holds the suite and reads the replies afresh, so that none is copied while being erased.
    fn create_run_boards(&self, id: &BoardId, run: &SuiteRun) -> Result<()> {
        self.change(id, |transaction| {
            let (head, frozen) =
                (&transaction.state.head, self.frozen(&transaction.state, run.clone())?);
            let Access { owner, place, .. } = head.access.clone();
            let owner =
                Actor { person: owner, role: Role::Approve, place, account: head.account.clone() };
            let missing = run.boards.iter().zip(&frozen.suite.rubrics);
            for (board, rubric) in missing.filter(|(board, _)| !self.exists(board)) {
                let new = self.run_board(id, &frozen, rubric)?;
                self.create_with(&owner, board.clone(), new, |made| {
                    made.state.head.kind = BoardKind::RunOf(id.clone());
                    made.state.head.access = head.access.clone();
                    Ok(())
                })?;
            }
            Ok(())
        })
    }

    pub(super) fn run_board(
        &self,
        id: &BoardId,
        frozen: &Frozen,
        rubric: &JuryRubric,
    ) -> Result<NewBoard> {
        let state = self.state(id)?;
        let name = format!("{}, run {}, {}", state.head.name, frozen.run.number, rubric.name());
        let by_claims = rubric.brief().jury.by_claims();
        let mut new = NewBoard::new(name, rubric.brief(), frozen.intake(by_claims))?;
        if let Some(earlier) = self.last_trial(&state, frozen.run.number, rubric)? {
            new.brief.gate = self.state(&earlier)?.board().brief.gate;
            self.rely_on(&Actor::operator(), &mut new, &earlier)?;
        }
        new.knowledge = if by_claims { self.knowledge_of(id, &frozen.suite)? } else { Vec::new() };
        Ok(new)
    }

    /// The latest earlier board on which the judges passed or failed under this rubric. So people
    /// label once, and a later finding against a judge is never passed over.
    fn last_trial(
        &self,
        state: &BoardState,
        before: RunNo,
        rubric: &JuryRubric,
    ) -> Result<Option<BoardId>> {
        let tried = |board: &Arc<BoardState>| {
            let mut judges = board.current.iter().flat_map(|it| &it.outcome.fit.judges);
            judges.any(|judge| judge.passed || judge.labels > 0)
        };
        for run in self.started_runs(&state.head.id)?.iter().rev().filter(|it| it.number < before) {
            let at = self.content_of(state, run)?.rubrics.iter().position(|known| known == rubric);
            let Some(board) = at.and_then(|at| run.boards.get(at)) else { continue };
            if self.state_if_kept(board)?.filter(tried).is_some() {
                return Ok(Some(board.clone()));
            }
        }
        Ok(None)
    }
}

impl Frozen {
    pub fn answered(&self) -> impl Iterator<Item = (&SuiteQuestion, &TargetReply)> {
        self.replied().filter(|(_, reply)| reply.answer.is_some())
    }

    fn replied(&self) -> impl Iterator<Item = (&SuiteQuestion, &TargetReply)> {
        let pairs = self.suite.questions.iter().zip(&self.replies);
        pairs.filter_map(|(question, reply)| Some((question, reply.as_ref()?)))
    }

    fn unanswered(&self) -> Vec<Unanswered> {
        let failed = |(question, reply): (&SuiteQuestion, &TargetReply)| {
            Some(Unanswered { id: question.id.clone(), cause: reply.failure.clone()? })
        };
        self.replied().filter_map(failed).collect()
    }

    /// Judges read the answer with its question, and for accuracy its citations. The traits are
    /// there for conditions.
    fn intake(&self, by_claims: bool) -> Intake {
        let names = QUESTION_COLUMNS.into_iter().chain(["answer", "citations"]).map(str::to_owned);
        let cited = by_claims && self.answered().any(|(_, reply)| reply.citations.is_some());
        let read = (QUESTION_COLUMNS.len()..).take(1 + usize::from(cited)).collect();
        let context = QUESTION_COLUMNS.iter().position(|&name| name == "question");
        let columns =
            Columns { names: names.collect(), id: Some(0), read, context, ..Columns::default() };
        let record = |(question, reply): (&SuiteQuestion, &TargetReply)| {
            let cells =
                question.cells().into_iter().chain([reply.answer.clone(), reply.citations.clone()]);
            NewRecord {
                id: question.id.clone(),
                cells: cells.map(|cell| cell.unwrap_or_default().into()).collect(),
            }
        };
        Intake { columns, records: self.answered().map(record).collect(), notes: Vec::new() }
    }
}
