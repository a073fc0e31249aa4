//! Runs jobs: sends each round's questions, and stores what comes back.
//!
//! A job keeps no state of its own. Its next round is a function of the evidence, and answers are
//! cached as they arrive, so resuming is running it again.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::task::{JoinSet, block_in_place};
use tokio_util::sync::CancellationToken;

use super::jobs::holds;
use super::{Boards, Error, News, Result};
use crate::domain::*;
use crate::judging::{Question, Round};
use crate::model::{ModelError, Urgency};
use crate::store::Head;

const PROGRESS_EVERY: Duration = Duration::from_millis(100);
/// A round no larger than this may go ahead of other jobs' calls.
const MOST_AWAITED_QUESTIONS: usize = 32;

/// The jobs that have a task in this process.
#[derive(Default)]
pub(super) struct Workers(Mutex<HashMap<(BoardId, JobNo), Worker>>);

struct Worker {
    stop: CancellationToken,
    progress: Option<Progress>,
}

impl Workers {
    pub(super) fn progress(&self, board: &BoardId, job: JobNo) -> Option<Progress> {
        self.0.lock().get(&(board.clone(), job))?.progress.clone()
    }

    pub(super) fn is_working(&self, board: &BoardId, job: JobNo) -> bool {
        self.0.lock().contains_key(&(board.clone(), job))
    }

    pub(super) fn any_on(&self, board: &BoardId) -> bool {
        self.0.lock().keys().any(|(id, _)| id == board)
    }

    pub(super) fn stop_all(&self, board: &BoardId) {
        self.0
            .lock()
            .iter()
            .filter(|((id, _), _)| id == board)
            .for_each(|(_, worker)| worker.stop.cancel());
    }
}

impl Boards {
    /// Gives each of a board's running jobs a task, and stops the tasks of its other jobs.
    pub(super) fn align_workers(&self, head: &Head) {
        let running =
            || head.jobs.iter().filter(|job| job.state == JobState::Running).map(|job| job.number);
        let mut workers = self.workers.0.lock();
        for ((board, job), worker) in workers.iter() {
            if *board == head.id && !running().any(|number| number == *job) {
                worker.stop.cancel();
            }
        }
        for job in running().filter(|_| !self.stopping.is_cancelled()) {
            workers.entry((head.id.clone(), job)).or_insert_with(|| {
                let stop = self.stopping.child_token();
                self.tasks.spawn(self.clone().work(head.id.clone(), job, stop.clone()));
                Worker { stop, progress: None }
            });
        }
    }

    async fn work(self, id: BoardId, job: JobNo, stop: CancellationToken) {
        let (boards, board) = (self.clone(), id.clone());
        // A task of its own, so that a panic pauses the job instead of leaving it running for ever.
        let cause = match tokio::spawn(async move { boards.run(&board, job, &stop).await }).await {
            Ok(result) => result.err().map(|error| (error.to_string(), holds::awaited(&error))),
            Err(_) => {
                Some(("weighin met an internal error; its log has the details".to_owned(), None))
            }
        };
        let recorded =
            cause.map_or(Ok(()), |(cause, until)| self.pause_for(&id, job, cause, until));
        self.workers.0.lock().remove(&(id.clone(), job));
        match recorded.and_then(|()| self.state(&id)) {
            // It may have been resumed while it was stopping.
            Ok(state) => self.align_workers(&state.head),
            Err(Error::NoBoard(_)) => {}
            Err(error) => {
                tracing::error!(board = %id, %job, %error, "a job stopped and could not be paused")
            }
        }
        self.broadcast(&id, News::Changed);
    }

    async fn run(&self, id: &BoardId, number: JobNo, stop: &CancellationToken) -> Result<()> {
        let state = self.state(id)?;
        let Some(job) = state.job(number) else { return Ok(()) };
        let rows = super::arrivals::rows_for(&state, number);
        let done = match job.purpose {
            Purpose::Run { run } => self.conduct_run(&state, job, run, stop).await?,
            _ => self.gather((id, number), rows, (id, number), stop).await?,
        };
        if done { self.finish(id, number, rows).await } else { Ok(()) }
    }

    /// Asks the rounds that a job needs. It pays for them itself, or a suite's run does.
    /// Returns whether the evidence is all in.
    pub(super) async fn gather(
        &self,
        (id, number): (&BoardId, JobNo),
        rows: u32,
        (payer, paying): (&BoardId, JobNo),
        stop: &CancellationToken,
    ) -> Result<bool> {
        while !stop.is_cancelled() {
            let (state, payer) = (self.state(id)?, self.state(payer)?);
            let paying = payer.job(paying).filter(|job| job.state == JobState::Running);
            let Some((job, paying)) = state.job(number).zip(paying) else { break };
            let needs = block_in_place(|| self.needs(&state, job.purpose, rows))?;
            let Some(round) = block_in_place(|| needs.next_round(&self.panel))? else {
                return Ok(true);
            };
            if job.forecast.staged
                && block_in_place(|| needs.forecast(&self.panel))?.is_some_and(|it| !it.staged)
            {
                if self.next_stage(id, number, rows)? {
                    continue;
                }
                break;
            }
            let models: BTreeSet<String> = round
                .questions
                .iter()
                .map(|question| question.model().profile().name.clone())
                .collect();
            if let Some(facts) =
                self.ask_round(&state.head, (&payer.head, paying), round, stop).await?
            {
                self.change(id, |transaction| {
                    if transaction.state.head.counts.erasures != state.head.counts.erasures {
                        return Ok(());
                    }
                    transaction.state.head.models.extend(models);
                    Ok(transaction.add_facts(needs.brief, facts)?)
                })?;
            }
        }
        Ok(false)
    }

    /// The round's facts in question order, whatever order they came in. `None` if it was stopped.
    async fn ask_round(
        &self,
        judged: &Head,
        (head, job): (&Head, &Job),
        round: Round,
        stop: &CancellationToken,
    ) -> Result<Option<Vec<Fact>>> {
        let questions: Vec<Arc<dyn Question>> =
            round.questions.into_iter().map(Arc::from).collect();
        let report = |stage: &str, done: u64, total: u64| {
            self.report(
                &head.id,
                Progress { job: job.number, stage: stage.to_owned(), done, total },
            );
        };
        let models: HashMap<_, _> = questions
            .iter()
            .map(|question| (&question.model().profile().name, question.model()))
            .collect();
        for model in models.values() {
            self.prepare(head, job.number, model).await?;
        }
        // More than the models admit at once, so that a free slot never waits for this loop.
        let mut window =
            models.values().map(|model| model.profile().concurrency * 3 / 2).sum::<usize>().max(1);
        // A job that began without a yes may be large too, such as a file of arrivals.
        let is_awaited = job.cap.is_none() && questions.len() <= MOST_AWAITED_QUESTIONS;
        let urgency = if is_awaited { Urgency::Interactive } else { Urgency::Bulk };

        let mut unasked: VecDeque<usize> = (0..questions.len()).collect();
        let mut answers: Vec<Option<Vec<Fact>>> = vec![None; questions.len()];
        let (mut asking, mut failure, mut done) = (JoinSet::new(), None, 0);
        let mut reported = Instant::now();
        report(round.stage, 0, questions.len() as u64);
        loop {
            while asking.len() < window && failure.is_none() && !stop.is_cancelled() {
                let Some(index) = unasked.pop_front() else { break };
                let question = questions[index].clone();
                let purse = self.purse(head, Some(job), question.about()).caching_for(judged);
                let alone = window == 1;
                asking.spawn(async move { (index, alone, ask(&*question, &purse, urgency).await) });
            }
            let Some(joined) = asking.join_next().await else { break };
            match joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic.into_panic())) {
                (index, _, Ok(facts)) => {
                    answers[index] = Some(facts);
                    done += 1;
                }
                // Calls in flight are counted at their dearest, so there may be room once they land.
                (index, false, Err(ModelError::OverBudget(_))) => {
                    window = asking.len().clamp(1, window);
                    unasked.push_front(index);
                }
                (_, _, Err(error)) => failure = failure.or(Some(error)),
            }
            if reported.elapsed() >= PROGRESS_EVERY || done == questions.len() {
                reported = Instant::now();
                report(round.stage, done as u64, questions.len() as u64);
            }
        }
        if let Some(error) = failure {
            return Err(error.into());
        }
        let answers: Option<Vec<_>> = answers.into_iter().collect();
        Ok(answers.map(|answers| {
            answers.into_iter().flatten().chain([Fact::Closed(round.name)]).collect()
        }))
    }

    pub(super) fn report(&self, board: &BoardId, progress: Progress) {
        if let Some(worker) = self.workers.0.lock().get_mut(&(board.clone(), progress.job)) {
            worker.progress = Some(progress.clone());
        }
        self.broadcast(board, News::Progress(progress));
    }
}

async fn ask(
    question: &dyn Question,
    purse: &super::purse::Purse,
    urgency: Urgency,
) -> Result<Vec<Fact>, ModelError> {
    let request = question.request()?;
    match question.model().ask(&request, purse, urgency, |answer| question.read(answer)).await {
        Err(ModelError::Unusable(cause)) => {
            let key = Digest::of([&*request.prefix, &request.body]);
            Ok(vec![Fact::Missing(Missing { question: key, about: question.about(), cause })])
        }
        answered => answered,
    }
}
