//! A job's life: it waits for a yes, runs, may pause, and ends by changing its board.

mod finish;
pub(super) mod holds;
mod needs;
mod stages;

use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::broadcast::error::RecvError;

use crate::boards::plans::settle;
use crate::boards::purse::Meter;
use crate::boards::{Boards, Error, Result};
use crate::domain::*;
use crate::store::{BoardState, Head, Transaction};

pub(super) use needs::Needs;

/// A job may cost this many times its forecast before it pauses and asks.
const HEADROOM: f64 = 2.0;
/// Forecasts of small jobs are rough, and one reply may be long.
const LEAST_CAP_TOKENS: u64 = 20_000;

/// How to start or resume a job.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Start {
    /// Score only this many records first. Their evidence counts towards the full run.
    pub trial: Option<u32>,
    /// The most it may spend from now, over all its stages. By default, twice the forecast.
    pub cap: Option<Cap>,
    /// Say yes now to the estimate that follows a `staged` one.
    pub all_stages: bool,
}

impl Start {
    /// A yes from someone who will not be there to give another.
    pub const UNATTENDED: Self = Self { trial: None, cap: None, all_stages: true };
}

impl Boards {
    /// Says yes to a waiting job, or resumes a paused one. Returns the job that now runs.
    pub fn start_job(
        &self,
        actor: &Actor,
        id: &BoardId,
        number: JobNo,
        start: Start,
    ) -> Result<Job> {
        self.change_as(actor, id, Role::Approve, |transaction| {
            self.start_in(transaction, actor, number, start)
        })
    }

    pub fn pause_job(&self, actor: &Actor, id: &BoardId, number: JobNo) -> Result<()> {
        self.change_as(actor, id, Role::Approve, |transaction| {
            find(&transaction.state, number)?;
            pause(transaction, number, format!("{} paused it", actor.person.name), None);
            Ok(())
        })
    }

    /// Stops a job and keeps its evidence. Its plan is rejected; scoring goes back to waiting for a yes.
    pub fn cancel_job(&self, actor: &Actor, id: &BoardId, number: JobNo) -> Result<()> {
        self.change_as(actor, id, Role::Approve, |transaction| {
            match find(&transaction.state, number)?.purpose {
                Purpose::Plan { plan } => {
                    let plan = self.stored_plan(&transaction.state, plan)?;
                    settle(
                        transaction,
                        plan,
                        PlanStatus::Rejected { settled_by: actor.person.clone() },
                    );
                }
                Purpose::Trial { .. } | Purpose::Audit | Purpose::Run { .. } => {
                    remove(transaction, number)
                }
                Purpose::Score | Purpose::Arrivals => edit(transaction, number, |job| {
                    (job.state, job.hold) = (JobState::Waiting, None)
                }),
            }
            Ok(())
        })
    }

    /// Waits until none of the board's jobs that `chosen` picks is running.
    pub async fn wait_for_jobs(
        &self,
        actor: &Actor,
        id: &BoardId,
        chosen: impl Fn(&Job) -> bool,
    ) -> Result<()> {
        self.wait_until(actor, id, |state| {
            !state.head.jobs.iter().any(|job| chosen(job) && self.is_running(id, job))
        })
        .await
    }

    pub(in crate::boards) async fn wait_until(
        &self,
        actor: &Actor,
        id: &BoardId,
        done: impl Fn(&BoardState) -> bool,
    ) -> Result<()> {
        let mut events = self.subscribe();
        while !done(&*self.permitted(actor, id, Role::Read)?) {
            match self.stopping.run_until_cancelled(events.recv()).await {
                None | Some(Err(RecvError::Closed)) => break,
                Some(_) => {}
            }
        }
        Ok(())
    }

    /// A job that could not record its own failure is marked as running, but has no task.
    pub(in crate::boards) fn is_running(&self, id: &BoardId, job: &Job) -> bool {
        job.state == JobState::Running && self.workers.is_working(id, job.number)
    }

    /// Adds a job. A small one starts at once; a larger one asks first.
    pub(in crate::boards) fn add_job(
        &self,
        transaction: &mut Transaction,
        purpose: Purpose,
        forecast: Forecast,
    ) -> JobNo {
        let head = &mut transaction.state.head;
        let unasked = self.starts_unasked(head, purpose, forecast.cost);
        head.counts.jobs += 1;
        let number = JobNo(head.counts.jobs);
        let state = if unasked { JobState::Running } else { JobState::Waiting };
        head.jobs.push(Job {
            number,
            purpose,
            state,
            forecast,
            cap: None,
            overall_cap: None,
            started_by: None,
            hold: None,
        });
        if !unasked {
            transaction.notify(Notice::JobWaiting { job: number });
        }
        number
    }

    fn starts_unasked(&self, head: &Head, purpose: Purpose, cost: Cost) -> bool {
        match purpose {
            Purpose::Score | Purpose::Trial { .. } | Purpose::Audit | Purpose::Run { .. } => false,
            Purpose::Arrivals if head.daily_budget.is_some() => true,
            Purpose::Arrivals | Purpose::Plan { .. } => self.spending.allowance.allows(cost),
        }
    }

    fn start_in(
        &self,
        transaction: &mut Transaction,
        actor: &Actor,
        number: JobNo,
        start: Start,
    ) -> Result<Job> {
        let state = &transaction.state;
        let asked = find(state, number)?;
        if asked.state == JobState::Running {
            return Ok(asked.clone());
        }
        if asked.purpose == Purpose::Score
            && state.head.jobs.iter().any(|job| matches!(job.purpose, Purpose::Trial { .. }))
        {
            return Err(Error::Conflict(
                "a trial is under way. Let it finish, or cancel it".to_owned(),
            ));
        }
        let purpose = match start.trial {
            None => asked.purpose,
            Some(_) if asked.purpose != Purpose::Score || state.current.is_some() => {
                return Err(Error::Conflict(
                    "a trial can only come before a board's first scores".to_owned(),
                ));
            }
            Some(0 | 1) => {
                return Err(Error::Invalid("a trial needs at least 2 records".to_owned()));
            }
            Some(records) if records as usize >= state.records.text_count() => Purpose::Score,
            Some(records) => Purpose::Trial { records },
        };
        let needs = self.needs(state, purpose, state.head.counts.rows)?;
        let mut forecast = needs.forecast(&self.panel)?.unwrap_or_default();
        if purpose == asked.purpose && asked.forecast.staged && !forecast.staged {
            // It stopped between its stages, and nobody has seen the estimate for the second.
            forecast = asked.forecast.clone();
        }
        let number = if purpose == asked.purpose {
            number
        } else {
            self.add_job(transaction, purpose, forecast.clone())
        };
        let spent = self.spent(&Meter::Job(transaction.id(), number))?;
        let given = start.cap.map(|cap| on_top_of(spent, cap));
        let overall_cap = given.or(start.all_stages.then(Cap::default));
        let cap = cap_for(given.unwrap_or_default(), forecast.cost, spent);
        edit(transaction, number, |job| {
            *job = Job {
                state: JobState::Running,
                forecast,
                cap: Some(cap),
                overall_cap,
                started_by: Some(actor.person.clone()),
                ..*job
            }
        });
        find(&transaction.state, number).cloned()
    }

    pub(in crate::boards) fn pause_for(
        &self,
        id: &BoardId,
        number: JobNo,
        cause: String,
        until: Option<Awaited>,
    ) -> Result<()> {
        self.change(id, |transaction| {
            if transaction.state.job(number).is_some_and(|job| job.state == JobState::Running) {
                pause(transaction, number, cause, until);
            }
            Ok(())
        })?;
        self.retry_later(&self.state(id)?.head);
        Ok(())
    }
}

pub(in crate::boards) fn edit(
    transaction: &mut Transaction,
    number: JobNo,
    change: impl FnOnce(&mut Job),
) {
    transaction.state.head.jobs.iter_mut().find(|job| job.number == number).map(change);
}

fn find(state: &BoardState, number: JobNo) -> Result<&Job> {
    state
        .job(number)
        .ok_or_else(|| Error::NotFound(format!("unfinished job {number} on this board")))
}

fn remove(transaction: &mut Transaction, number: JobNo) {
    transaction.state.head.jobs.retain(|job| job.number != number);
}

/// With `until`, arrivals go on by themselves. A try that fails as the last did is not announced.
fn pause(transaction: &mut Transaction, number: JobNo, cause: String, until: Option<Awaited>) {
    let going = |job: &Job| job.state == JobState::Running || job.hold.is_some();
    if transaction.state.job(number).is_some_and(going) {
        edit(transaction, number, |job| job.state = JobState::Paused { cause: cause.clone() });
        if !holds::hold(transaction, number, until) {
            transaction.notify(Notice::JobPaused { job: number, cause });
        }
    }
}

/// The cap that was given, or else room for the forecast. Money alone holds nothing back where no
/// price is known, so there is always a limit in tokens.
fn cap_for(given: Cap, forecast: Cost, spent: Cost) -> Cap {
    let tokens = ((forecast.tokens() as f64 * HEADROOM) as u64).max(LEAST_CAP_TOKENS);
    let dollars =
        forecast.dollars.map(|dollars| dollars * tokens as f64 / forecast.tokens().max(1) as f64);
    let room = on_top_of(spent, Cap { tokens: Some(tokens), dollars });
    if given == Cap::default() {
        room
    } else {
        Cap { tokens: given.tokens.or(room.tokens), ..given }
    }
}

fn on_top_of(spent: Cost, more: Cap) -> Cap {
    Cap {
        tokens: more.tokens.map(|tokens| tokens.saturating_add(spent.tokens())),
        dollars: more.dollars.map(|dollars| dollars + spent.dollars.unwrap_or(0.0)),
    }
}
