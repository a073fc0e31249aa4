//! Yes and no. Code alone recognises them, and only where it is plain what they answer.

use super::command::Decision;
use super::conversation::{Cue, Turn};
use super::{Reply, Topic, wording};
use crate::boards::{Error, Overview, Result, Start};
use crate::domain::{JobNo, JobState, PlanNo, Purpose};

impl Turn<'_> {
    pub async fn decide(&mut self, decision: Decision, cue: &Cue, addressed: bool) -> Result<()> {
        let id = self.board()?;
        let overview = self.boards.overview(self.actor, &id)?;
        let asked = question(cue, &overview);
        // A word of its own, such as "stop", may be meant for a colleague; one that names a number is not.
        let job_meant = |wanted: fn(&JobState) -> bool| match asked {
            Some(Topic::Job(job)) => Some(job),
            _ => only_job(&overview, wanted).filter(|_| addressed),
        };
        let (stopped, running) = (
            job_meant(|state| *state != JobState::Running),
            job_meant(|state| *state == JobState::Running),
        );
        match (decision, &asked) {
            (Decision::Approve(Some(plan)), _)
            | (Decision::Yes | Decision::Approve(None), &Some(Topic::Plan(plan))) => {
                self.approve(plan).await
            }
            (Decision::Reject(Some(plan)), _)
            | (Decision::No | Decision::Reject(None), &Some(Topic::Plan(plan))) => {
                self.boards.reject(self.actor, &id, plan)
            }
            (Decision::Yes | Decision::Approve(None), &Some(Topic::Job(job))) => {
                self.start(job, Start::default())
            }
            (Decision::Start { job, cap }, _) if let Some(job) = job.or(stopped) => {
                self.start(job, Start { cap, ..Start::default() })
            }
            (Decision::Try(records), _) if let Some(job) = stopped => {
                self.start(job, Start { trial: Some(records), ..Start::default() })
            }
            (Decision::No | Decision::Reject(None), &Some(Topic::Job(job))) => {
                self.cancel(job, &overview)
            }
            (Decision::Cancel(job), _) if let Some(job) = job.or(running).or(stopped) => {
                self.cancel(job, &overview)
            }
            (Decision::Pause, _) if let Some(job) = running => {
                self.boards.pause_job(self.actor, &id, job)
            }
            _ => {
                if addressed || (asked.is_some() && decision == Decision::NotYet) {
                    self.say(wording::what_is_waiting(&overview));
                }
                Ok(())
            }
        }
    }

    /// The plan that an edit such as "drop step 2" is about.
    pub fn plan_meant(&self, named: Option<PlanNo>, cue: &Cue) -> Result<PlanNo> {
        let open = self.boards.overview(self.actor, &self.board()?)?.open_plans;
        match (named, cue.topic(), open.as_slice()) {
            (Some(plan), ..) | (_, Some(&Topic::Plan(plan)), _) | (_, _, &[plan]) => Ok(plan),
            (_, _, []) => Err(Error::Conflict("no plan is waiting".to_owned())),
            (_, _, [.., last]) => Err(Error::Conflict(format!(
                "several plans are waiting. Say which, as in \"plan {last}: drop step 1\""
            ))),
        }
    }

    async fn approve(&mut self, plan: PlanNo) -> Result<()> {
        let id = self.board()?;
        match self.boards.approve(self.actor, &id, plan) {
            Err(stale @ Error::Stale { fresh, .. }) => {
                self.say(wording::refusal(&stale));
                self.boards.await_preview(self.actor, &id, fresh).await
            }
            Err(error) => Err(error),
            Ok(version) => {
                self.catch_up()?;
                if self.replies.is_empty() {
                    self.say(wording::already_applied(plan, version));
                }
                Ok(())
            }
        }
    }

    fn start(&mut self, job: JobNo, start: Start) -> Result<()> {
        let started = self.boards.start_job(self.actor, &self.board()?, job, start)?;
        self.drop_draft()?;
        self.say(Reply { closes: Some(Topic::Job(job)), ..wording::started(&started) });
        Ok(())
    }

    fn cancel(&mut self, job: JobNo, overview: &Overview) -> Result<()> {
        self.boards.cancel_job(self.actor, &overview.id, job)?;
        let cancelled = overview.jobs.iter().find(|view| view.job.number == job);
        match cancelled.map(|view| view.job.purpose) {
            // The plan's rejection is told as news.
            Some(Purpose::Plan { .. }) => {}
            purpose => self.say(wording::cancelled(purpose.and_then(|purpose| purpose.run()))),
        }
        Ok(())
    }
}

/// What a bare word answers: what it replies to, or what it directly follows while nothing else of the kind waits.
fn question(cue: &Cue, overview: &Overview) -> Option<Topic> {
    match cue {
        Cue::RepliesTo(topic) => Some(topic.clone()),
        Cue::Follows(topic @ Topic::Plan(plan)) if overview.open_plans == [*plan] => {
            Some(topic.clone())
        }
        Cue::Follows(topic @ Topic::Job(job))
            if only_job(overview, |state| *state != JobState::Running) == Some(*job) =>
        {
            Some(topic.clone())
        }
        _ => None,
    }
}

fn only_job(overview: &Overview, wanted: fn(&JobState) -> bool) -> Option<JobNo> {
    let jobs = overview.jobs.iter().filter(|view| wanted(&view.job.state));
    itertools::Itertools::exactly_one(jobs).ok().map(|view| view.job.number)
}
