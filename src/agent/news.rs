//! Turns a board's notices into replies.

use super::conversation::Turn;
use super::{Reply, Topic, wording};
use crate::boards::Result;
use crate::domain::{BoardId, JobState, Notice, NoticeNo, PlanStatus};

impl Turn<'_> {
    pub fn catch_up(&mut self) -> Result<()> {
        let Some(id) = self.conversation.board.clone() else { return Ok(()) };
        for (number, notice) in self.boards.notices(self.actor, &id, self.conversation.untold)? {
            self.conversation.untold = number.next();
            let aside = is_aside(&notice);
            match self.tell(&id, notice)? {
                Some(reply) if aside => self.replies.push(reply),
                Some(reply) => self.say(reply),
                None => {}
            }
        }
        self.catch_up_within()
    }

    pub fn join(&mut self, id: &BoardId) -> Result<()> {
        if self.conversation.board.as_ref() != Some(id) {
            self.drop_draft()?;
            self.conversation =
                super::Conversation { board: Some(id.clone()), ..Default::default() };
        }
        let missed: Vec<(NoticeNo, Notice)> =
            self.boards.notices(self.actor, id, self.conversation.untold)?;
        let Some((number, _)) = missed.last() else { return Ok(()) };
        self.conversation.untold = number.next();
        let Some((_, last)) = missed.iter().rfind(|(_, it)| !is_aside(it)) else { return Ok(()) };
        // A person has seen what they themselves just asked for by another route, and nothing else.
        self.conversation.last_topic = match *last {
            Notice::PlanReady { plan }
                if self.boards.plan(self.actor, id, plan)?.by == self.actor.person =>
            {
                Some(Topic::Plan(plan))
            }
            Notice::JobWaiting { job }
                if self.boards.overview(self.actor, id)?.owner == self.actor.person =>
            {
                Some(Topic::Job(job))
            }
            _ => None,
        };
        Ok(())
    }

    pub fn introduce(&mut self, id: &BoardId) -> Result<()> {
        let overview = self.boards.overview(self.actor, id)?;
        if overview.version.is_some() {
            self.say(self.result(id)?);
        }
        for view in &overview.jobs {
            self.say(wording::job(&overview, &view.job));
        }
        for plan in self
            .boards
            .open_plans(self.actor, id)?
            .iter()
            .filter(|plan| plan.status == PlanStatus::Waiting)
        {
            self.say(wording::plan(plan));
        }
        Ok(())
    }

    /// Nothing is said of a question that has been answered since.
    fn tell(&self, id: &BoardId, notice: Notice) -> Result<Option<Reply>> {
        let (boards, actor) = (self.boards, self.actor);
        Ok(match notice {
            Notice::JobPaused { job, cause }
                if let Some(reply) = self.on_hold(id, job, &cause)? =>
            {
                Some(reply)
            }
            Notice::JobWaiting { job } | Notice::JobPaused { job, .. } => {
                let overview = boards.overview(actor, id)?;
                let stopped = overview
                    .jobs
                    .iter()
                    .find(|view| view.job.number == job && view.job.state != JobState::Running);
                stopped.map(|view| wording::job(&overview, &view.job))
            }
            Notice::RunFinished { run } => Some(self.tell_of_run(id, run)?),
            Notice::Scored { .. } => Some(self.result(id)?),
            Notice::Described { version } => {
                Some(wording::descriptions(&boards.groups(actor, id, version)?))
            }
            Notice::PlanReady { plan } => Some(boards.plan(actor, id, plan)?)
                .filter(|plan| plan.status == PlanStatus::Waiting)
                .map(|plan| wording::plan(&plan)),
            Notice::PlanSettled { plan } => Some(wording::settled(&boards.plan(actor, id, plan)?)),
            Notice::Audited => Some(wording::audit(&boards.audit(actor, id)?)),
            other => self.tell_of_arrivals(id, other)?,
        })
    }

    fn result(&self, id: &BoardId) -> Result<Reply> {
        let (boards, actor) = (self.boards, self.actor);
        if boards.is_suite(actor, id)? {
            return Ok(wording::suite(&boards.suite(actor, id)?));
        }
        let overview = boards.overview(actor, id)?;
        if overview.records == 0 {
            return Ok(wording::empty_board(&overview));
        }
        Ok(wording::result(
            &overview,
            &boards.criteria(actor, id)?,
            &boards.rules(actor, id, None)?,
        ))
    }
}

/// Descriptions come late, and must not come between a question and its answer.
fn is_aside(notice: &Notice) -> bool {
    matches!(notice, Notice::Described { .. })
}
