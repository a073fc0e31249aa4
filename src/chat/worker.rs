//! Does all that one thread needs, a step at a time.
//!
//! Each step reads its work from the store and ends with one write, so a step that fails or is
//! cut short by a crash is simply taken again.

use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

use super::hub::Hub;
use super::memos::{Outbox, ProgressMessage, Quoting, Thread, Waiting, is_question, name_of};
use super::platform::{Failure, Part, Sender};
use super::{pause_after, wording};
use crate::agent::Reply;
use crate::boards::{self, Boards, JobView, Memo, MemoBatch};
use crate::domain::{Actor, BoardId, JobState, Person, PlaceId, Role};

/// Events may overtake each other on the way, so each waits this long for an earlier one.
const SETTLING: SignedDuration = SignedDuration::from_millis(150);
/// Slack allows about 50 edits a minute.
const PROGRESS_EVERY: Duration = Duration::from_secs(3);

pub struct Worker<'a> {
    pub hub: &'a Arc<Hub>,
    pub boards: &'a Boards,
    pub thread: Thread,
    /// How often in a row this step has failed.
    pub failures: u32,
}

/// Why a step must be taken again.
#[derive(Debug, thiserror::Error)]
pub enum Setback {
    #[error(transparent)]
    Platform(#[from] Failure),
    #[error("{}", .0.classify().1)]
    Boards(#[from] boards::Error),
}

pub type Step<T = ()> = Result<T, Setback>;

enum Next {
    Now,
    /// Or sooner, if the worker is woken.
    In(Duration),
    WhenWoken,
}

/// What the progress message says, and since when.
type Shown = Option<(String, Instant)>;

impl Worker<'_> {
    pub async fn run(hub: Arc<Hub>, place: PlaceId, bell: Arc<Notify>) {
        let (mut failures, mut shown) = (0, None);
        loop {
            match Worker::step(&hub, &place, failures, &mut shown).await {
                Ok(Next::WhenWoken) if hub.dismiss(&place, &bell) => return,
                Ok(Next::Now | Next::WhenWoken) => {}
                Ok(Next::In(pause)) => drop(tokio::time::timeout(pause, bell.notified()).await),
                Err(setback) => {
                    tracing::warn!(%place, "a bot will try again: {setback}");
                    sleep(match setback {
                        Setback::Platform(Failure::Passing {
                            retry_after: Some(asked), ..
                        }) => asked,
                        _ => pause_after(failures),
                    })
                    .await;
                    failures += 1;
                    continue;
                }
            }
            failures = 0;
        }
    }

    async fn step(hub: &Arc<Hub>, place: &PlaceId, failures: u32, shown: &mut Shown) -> Step<Next> {
        let boards = hub.boards();
        // Asked first, so that an event is never between the two answers.
        let (now, arriving) = (Timestamp::now(), hub.earliest_arriving(place));
        let waiting = boards.first_memo_in::<Waiting>(place)?;
        let new = waiting.as_ref().map(|it| Thread::new(place.clone(), it.event.room.clone()));
        let Some(thread) = boards.memo(place)?.or(new) else { return Ok(Next::WhenWoken) };
        let mut worker = Worker { hub, boards, thread, failures };
        // The operator has taken the room off the list since.
        if hub.account(&worker.thread.room).is_none() {
            let Some(waiting) = waiting else { return Ok(Next::WhenWoken) };
            boards.save_memos(MemoBatch::default().remove::<Waiting>(waiting.name()))?;
            return Ok(Next::Now);
        }
        let jobs = match worker.jobs().await {
            Err(boards::Error::NoBoard(_)) => return worker.lose_board().await.map(|()| Next::Now),
            jobs => jobs?,
        };
        if let Some(outbox) = boards.memo_on(worker.board(), place)? {
            return worker.deliver(outbox).await.map(|()| Next::Now);
        }
        if worker.board().is_some() && worker.gather_news().await? {
            return Ok(Next::Now);
        }
        let running = worker.show_progress(&jobs, shown).await;
        let Some(waiting) = waiting else {
            return Ok(if running? { Next::In(PROGRESS_EVERY) } else { Next::WhenWoken });
        };
        let settled = now.duration_since(waiting.received).abs() >= SETTLING;
        if !settled || arriving.is_some_and(|at| at < waiting.event.at) {
            return Ok(Next::In(SETTLING.unsigned_abs()));
        }
        worker.handle(waiting).await.map(|()| Next::Now)
    }

    pub fn board(&self) -> Option<&BoardId> {
        self.thread.board.as_ref()
    }

    /// Someone in this thread. Whether they may approve is for the board to say.
    pub fn actor(&self, id: &str, name: String) -> Actor {
        Actor {
            person: Person { id: self.hub.qualified(id).into(), name },
            role: Role::Approve,
            place: Some(self.thread.place.clone()),
            account: self.hub.account(&self.thread.room),
        }
    }

    /// The bot itself, which sees what anyone in the thread may.
    pub fn onlooker(&self) -> Actor {
        Actor { role: Role::Read, ..self.actor("bot", "weighin".to_owned()) }
    }

    /// Notes the thread's board and the replies owed, of which there were none.
    pub fn owing(
        &self,
        board: Option<&BoardId>,
        replies: &[Reply],
        asker: Option<&Sender>,
    ) -> MemoBatch {
        let place = &self.thread.place;
        let thread = Thread { board: board.cloned(), ..self.thread.clone() };
        let batch = MemoBatch::default().put(place, &thread);
        match replies {
            [] => batch,
            _ => batch.put_on(board, place, &Outbox::new(replies, asker)),
        }
    }

    /// Keeps a memo about a reply on the board.
    pub fn keep<M: Memo>(&self, batch: MemoBatch, of: &Reply, name: &str, memo: M) -> MemoBatch {
        match is_question(of) {
            true => batch.put_on(self.board(), name, &memo),
            false => batch.put_on(self.board(), name, &Quoting(memo)),
        }
    }

    pub fn recall<M: Memo>(&self, name: &str) -> Step<Option<M>> {
        let quoting = self.boards.memo_on(self.board(), name)?.map(|Quoting(memo)| memo);
        Ok(quoting.or(self.boards.memo_on(self.board(), name)?))
    }

    /// A message of one line.
    pub fn line(&self, text: &str) -> Part {
        Part::text(self.hub.platform.escape(text))
    }

    async fn jobs(&self) -> boards::Result<Vec<JobView>> {
        let Some(board) = self.board() else { return Ok(Vec::new()) };
        self.hub.follow(board, &self.thread.place);
        let _loading = self.hub.loading.acquire().await;
        self.boards.jobs(&self.onlooker(), board)
    }

    /// The board was erased or attached elsewhere, unless a turn cut short had replaced it.
    async fn lose_board(&self) -> Step {
        let place = &self.thread.place;
        self.hub.agent.leave(&self.onlooker(), place).await?;
        let batch = MemoBatch::default().remove::<Thread>(place);
        Ok(self.boards.save_memos(batch.remove_on::<Outbox>(self.board(), place))?)
    }

    async fn gather_news(&self) -> Step<bool> {
        // A turn that a crash cut short tells its own news.
        let waiting = self.boards.first_memo_in::<Waiting>(&self.thread.place)?;
        if let Some(waiting) = waiting
            && self.boards.receipt(&waiting.name())?.is_some()
        {
            return Ok(false);
        }
        let keep = |board: Option<&BoardId>, replies: &[Reply]| match replies {
            [] => MemoBatch::default(),
            _ => self.owing(board, replies, None),
        };
        let (agent, place) = (&self.hub.agent, &self.thread.place);
        Ok(!agent.news_kept(&self.onlooker(), place, keep).await?.is_empty())
    }

    /// Keeps one message up to date for a job that someone started. Returns whether one runs.
    async fn show_progress(&mut self, jobs: &[JobView], shown: &mut Shown) -> Step<bool> {
        let (platform, room) = (&self.hub.platform, &self.thread.room);
        let running = jobs
            .iter()
            .find(|view| view.job.state == JobState::Running && view.job.started_by.is_some());
        let progress = match (&self.thread.progress, running) {
            (None, None) => return Ok(false),
            (Some(ProgressMessage { job, message }), Some(view)) if *job == view.job.number => {
                let text = self.line(&wording::progress(view)).text;
                let fresh = |(old, since): &(String, Instant)| {
                    *old == text || since.elapsed() < PROGRESS_EVERY
                };
                if !shown.as_ref().is_some_and(fresh) {
                    unless_refused(platform.edit(room, message, &text).await)?;
                    *shown = Some((text, Instant::now()));
                }
                return Ok(true);
            }
            (Some(ProgressMessage { job, message }), _) => {
                let paused = jobs.iter().any(|view| view.job.number == *job);
                let text = self.line(&wording::job_stopped(*job, paused)).text;
                unless_refused(platform.edit(room, message, &text).await)?;
                None
            }
            (None, Some(view)) => {
                let nonce = name_of((&self.thread.place, &view.job));
                let part = Part { nonce, ..self.line(&wording::progress(view)) };
                let message = unless_refused(platform.post(room, &part).await)?.flatten();
                *shown = Some((part.text, Instant::now()));
                let Some(message) = message else { return Ok(false) };
                Some(ProgressMessage { job: view.job.number, message })
            }
        };
        self.thread.progress = progress;
        self.boards.save_memos(MemoBatch::default().put(&self.thread.place, &self.thread))?;
        Ok(running.is_some())
    }
}

/// What the platform will never take is logged and given up, so that it holds nothing else back.
pub fn unless_refused<T>(result: Result<T, Failure>) -> Step<Option<T>> {
    match result {
        Err(Failure::Refused(cause)) => {
            tracing::error!("a message was not delivered: {cause}");
            Ok(None)
        }
        result => Ok(Some(result?)),
    }
}
