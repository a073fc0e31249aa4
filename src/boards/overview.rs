//! How a board stands, in a few figures.

use std::cmp::Reverse;

use itertools::Itertools;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::purse::Meter;
use super::{Boards, JuryView, Result};
use crate::domain::*;
use crate::scoring::{self, Agreement};
use crate::steering;
use crate::store::{Head, keys};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Overview {
    pub id: BoardId,
    pub name: String,
    pub status: Status,
    pub version: Option<VersionNo>,
    pub task: String,
    pub scale: Scale,
    pub method: Method,
    /// The bundle that is locked.
    pub rubric: Option<BundleHash>,
    pub objective: Objective,
    pub offline: bool,
    pub owner: Person,
    /// Says which columns were picked.
    pub intake: String,
    pub records: usize,
    /// Lowest score first.
    pub distribution: Vec<ScoreCount>,
    pub unscored: Vec<Unscored>,
    pub trust: Trust,
    /// True when nothing anchors the scale, so that scores only rank the records.
    pub relative: bool,
    /// The models that have given evidence.
    pub models: Vec<String>,
    /// Whether records stay on this machine, read by the built-in model.
    pub embedded_model: bool,
    /// How many calls got no usable answer, and the commonest cause.
    pub missing_answers: usize,
    pub missing_cause: Option<String>,
    pub solver: Option<SolverReport>,
    pub judges: Vec<JudgeStanding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jury: Option<JuryView>,
    /// With the labels that were drawn at random.
    pub agreement: Option<Agreement>,
    pub jobs: Vec<JobView>,
    pub open_plans: Vec<PlanNo>,
    pub spent: Cost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Scoring waits for a yes to its rubric or its estimate.
    Waiting,
    Running,
    Paused,
    /// It is scored.
    Ready,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ScoreCount {
    pub score: Score,
    pub count: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Unscored {
    pub reason: String,
    pub count: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct JobView {
    #[serde(flatten)]
    pub job: Job,
    pub progress: Option<Progress>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BoardSummary {
    pub id: BoardId,
    pub name: String,
    #[schemars(with = "String")]
    pub created: Timestamp,
    pub status: Status,
    pub version: Option<VersionNo>,
}

impl Boards {
    /// The unfinished jobs. Unlike an overview, this takes no longer on a large board.
    pub fn jobs(&self, actor: &Actor, id: &BoardId) -> Result<Vec<JobView>> {
        self.read(actor, id, |state| Ok(self.job_views(&state.head)))
    }

    fn job_views(&self, head: &Head) -> Vec<JobView> {
        let progress = |job: &Job| self.workers.progress(&head.id, job.number);
        head.jobs.iter().map(|job| JobView { job: job.clone(), progress: progress(job) }).collect()
    }

    pub fn overview(&self, actor: &Actor, id: &BoardId) -> Result<Overview> {
        self.read(actor, id, |state| {
            let (head, board) = (&state.head, state.board());
            let outcome = state.current.as_ref().map(|current| &*current.outcome);
            let fit = outcome.map(|outcome| &*outcome.fit);
            let causes = board.evidence.missing.iter().map(|missing| &missing.cause).counts();
            Ok(Overview {
                id: id.clone(),
                name: head.name.clone(),
                status: status(head),
                version: head.version.as_ref().map(|version| version.number),
                task: board.brief.task.clone(),
                scale: board.scale().clone(),
                method: board.brief.method,
                rubric: board.brief.rubric,
                objective: board.brief.objective,
                offline: head.offline,
                owner: head.access.owner.clone(),
                intake: head.intake.clone(),
                records: board.records.live_count(),
                distribution: outcome
                    .map_or_else(Vec::new, |outcome| distribution(&board, outcome)),
                unscored: outcome.map_or_else(Vec::new, |outcome| unscored(&board, outcome)),
                trust: fit.map_or(Trust::Unchecked, |fit| fit.trust),
                relative: fit.is_some_and(|fit| fit.relative),
                models: head.models.iter().cloned().collect(),
                embedded_model: !head.offline && self.models().default().profile().embedded,
                missing_answers: board.evidence.missing.len(),
                missing_cause: causes
                    .into_iter()
                    .max_by_key(|&(cause, count)| (count, cause))
                    .map(|(cause, _)| cause.clone()),
                solver: outcome.map(|outcome| outcome.summary.solver),
                judges: fit.map_or_else(Vec::new, |fit| fit.judges.clone()),
                jury: self.jury_view(&board, fit),
                agreement: outcome.and_then(|outcome| agreement(&board, outcome)),
                jobs: self.job_views(head),
                open_plans: head.open_plans.clone(),
                spent: self.spent(&Meter::Board(id.clone()))?,
            })
        })
    }

    /// The boards that the actor may see, newest first.
    pub fn list(&self, actor: &Actor) -> Result<Vec<BoardSummary>> {
        let heads: Vec<Head> = self
            .store
            .all(&keys::heads())
            .filter_ok(|head| actor.role_on(&head.access).is_some())
            .try_collect()?;
        let summary = |head: Head| BoardSummary {
            status: status(&head),
            version: head.version.map(|version| version.number),
            id: head.id,
            name: head.name,
            created: head.created,
        };
        Ok(heads.into_iter().map(summary).sorted_by_key(|board| Reverse(board.created)).collect())
    }

    /// The board's records, evidence and labels as they are now.
    pub fn snapshot(&self, actor: &Actor, id: &BoardId) -> Result<Board> {
        self.read(actor, id, |state| Ok(state.board()))
    }

    /// What has happened on a board, from one notice on.
    pub fn notices(
        &self,
        actor: &Actor,
        id: &BoardId,
        from: NoticeNo,
    ) -> Result<Vec<(NoticeNo, Notice)>> {
        self.read(actor, id, |state| {
            let notice = |number| {
                Ok(self
                    .store
                    .get(&keys::notices(id).numbered(number))?
                    .map(|notice| (NoticeNo(number), notice)))
            };
            (from.0..state.head.counts.notices).map(notice).filter_map(Result::transpose).collect()
        })
    }
}

pub(super) fn distribution(board: &Board, outcome: &Outcome) -> Vec<ScoreCount> {
    let mut counts = vec![0; board.scale().width()];
    board
        .records
        .live()
        .filter_map(|(row, _)| outcome.score(row))
        .for_each(|level| counts[level.index()] += 1);
    board
        .scale()
        .levels()
        .zip(counts)
        .map(|(level, count)| ScoreCount { score: board.scale().score(level).clone(), count })
        .collect()
}

pub(super) fn agreement(board: &Board, outcome: &Outcome) -> Option<Agreement> {
    scoring::labels::report(board, outcome).agreement
}

fn unscored(board: &Board, outcome: &Outcome) -> Vec<Unscored> {
    let reasons = steering::withheld(board, outcome).into_values().sorted().dedup_with_count();
    reasons.map(|(count, reason)| Unscored { reason: reason.to_string(), count }).collect()
}

fn status(head: &Head) -> Status {
    let scoring =
        head.jobs.iter().rfind(|job| matches!(job.purpose, Purpose::Score | Purpose::Trial { .. }));
    match scoring.map(|job| &job.state) {
        None if head.version.is_none() => Status::Waiting,
        None => Status::Ready,
        Some(JobState::Waiting) => Status::Waiting,
        Some(JobState::Running) => Status::Running,
        Some(JobState::Paused { .. }) => Status::Paused,
    }
}
