//! How a run came out. It is read from the run's boards as they are now, so labels and approved plans count.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::PassRate;
use crate::boards::{Boards, Error, Result};
use crate::domain::*;
use crate::steering;
use crate::store::BoardState;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunView {
    pub number: RunNo,
    pub status: RunStatus,
    /// The last run before it that finished, which it is compared with.
    pub previous: Option<RunNo>,
    /// The version of the suite that it froze.
    pub version: VersionNo,
    pub target: TargetInfo,
    pub by: Person,
    #[schemars(with = "Option<String>")]
    pub started: Option<Timestamp>,
    pub questions: usize,
    /// The questions that the target failed on while it answered others. They are not judged.
    pub unanswered: Vec<Unanswered>,
    /// Empty until the target has been asked.
    pub rubrics: Vec<RubricResult>,
    /// Until it has finished.
    pub job: Option<Job>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Waiting,
    Running,
    Paused,
    Cancelled,
    Finished,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RubricResult {
    pub rubric: String,
    /// Where its answers are labelled, explained and steered.
    pub board: BoardId,
    #[serde(flatten)]
    pub tally: Tally,
    /// The commonest reason.
    pub withheld_because: Option<String>,
    /// The ids of the questions whose answers failed.
    pub failures: Vec<RecordId>,
    pub by_persona: Vec<Slice>,
    pub by_type: Vec<Slice>,
    pub by_scope: Vec<Slice>,
    pub by_language: Vec<Slice>,
}

/// Only the best option passes. A withheld score is neither a pass nor a failure.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
    pub withheld: usize,
    pub pass_rate: Option<PassRate>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Slice {
    pub name: String,
    #[serde(flatten)]
    pub tally: Tally,
}

/// What one rubric's board says of one answer.
#[derive(Clone, Debug)]
pub(super) enum Mark {
    Scored { score: Score, passed: bool },
    Withheld(String),
}

pub(super) type Marks = HashMap<RecordId, Mark>;

impl Boards {
    /// Without a number, the latest run that was started.
    pub fn suite_run(&self, actor: &Actor, id: &BoardId, number: Option<RunNo>) -> Result<RunView> {
        self.read(actor, id, |state| self.run_view(state, self.run_meant(state, number)?))
    }

    /// The runs that were started, oldest first, from run `from` on.
    pub fn suite_runs(
        &self,
        actor: &Actor,
        id: &BoardId,
        from: RunNo,
        most: usize,
    ) -> Result<Vec<RunView>> {
        self.read(actor, id, |state| {
            self.content(state)?;
            let runs = self.started_runs(id)?.into_iter().filter(|run| run.number >= from);
            runs.take(most).map(|run| self.run_view(state, run)).collect()
        })
    }

    pub(super) fn run_meant(&self, state: &BoardState, number: Option<RunNo>) -> Result<SuiteRun> {
        let id = &state.head.id;
        match number {
            Some(number) => self.stored_run(id, number),
            None => self
                .started_runs(id)?
                .pop()
                .ok_or_else(|| Error::NotFound("run of this suite yet".to_owned())),
        }
    }

    /// For each rubric that has a board, the mark of each answered question.
    pub(super) fn marks(&self, run: &SuiteRun, suite: &Suite) -> Result<Vec<Marks>> {
        let unanswered = run.unanswered.iter().map(|question| &question.id).counts();
        let answered =
            || suite.questions.iter().map(|it| &it.id).filter(|id| !unanswered.contains_key(id));
        let marks = |board: &BoardId| {
            let state = self.state_if_kept(board)?;
            let scored = state.as_ref().and_then(|state| {
                let (board, outcome) = (state.board(), &*state.current.as_ref()?.outcome);
                Some((steering::withheld(&board, outcome), board, outcome))
            });
            let mark = |id: &RecordId| match &scored {
                Some((withheld, board, outcome)) => mark(board, outcome, withheld, id),
                None if run.finished => Mark::Withheld("the rubric's board was erased".to_owned()),
                None => Mark::Withheld("the judges have not finished".to_owned()),
            };
            Ok(answered().map(|id| (id.clone(), mark(id))).collect())
        };
        run.boards.iter().map(marks).collect()
    }

    fn run_view(&self, state: &BoardState, run: SuiteRun) -> Result<RunView> {
        let suite = self.content_of(state, &run)?;
        let job = state.head.jobs.iter().find(|job| job.purpose.run() == Some(run.number));
        let each = itertools::izip!(&suite.rubrics, &run.boards, self.marks(&run, &suite)?);
        let mut runs = self.started_runs(&state.head.id)?.into_iter();
        Ok(RunView {
            previous: runs.rfind(|it| it.finished && it.number < run.number).map(|it| it.number),
            rubrics: each
                .map(|(rubric, board, marks)| result(&suite, rubric, board, &marks))
                .collect(),
            status: match job.map(|job| &job.state) {
                Some(JobState::Waiting) => RunStatus::Waiting,
                Some(JobState::Running) => RunStatus::Running,
                Some(JobState::Paused { .. }) => RunStatus::Paused,
                None if run.finished => RunStatus::Finished,
                None => RunStatus::Cancelled,
            },
            number: run.number,
            version: run.version,
            target: run.target,
            by: run.by,
            started: run.started,
            questions: suite.questions.len(),
            unanswered: run.unanswered,
            job: job.cloned(),
        })
    }
}

impl Mark {
    pub fn passed(&self) -> Option<bool> {
        match self {
            Self::Scored { passed, .. } => Some(*passed),
            Self::Withheld(_) => None,
        }
    }
}

impl Tally {
    pub(super) fn of<'a>(marks: impl IntoIterator<Item = &'a Mark>) -> Self {
        let counts = marks.into_iter().counts_by(Mark::passed);
        let [passed, failed, withheld] =
            [Some(true), Some(false), None].map(|kind| counts.get(&kind).copied().unwrap_or(0));
        Self { passed, failed, withheld, pass_rate: PassRate::of(passed, failed) }
    }
}

fn mark(
    board: &Board,
    outcome: &Outcome,
    withheld: &BTreeMap<Row, Withheld>,
    id: &RecordId,
) -> Mark {
    let Some(row) = board.records.find(id) else {
        return Mark::Withheld("its record was taken off the board".to_owned());
    };
    let scale = board.scale();
    match outcome.score(row) {
        Some(level) => {
            Mark::Scored { score: scale.score(level).clone(), passed: level == scale.top() }
        }
        None => Mark::Withheld(withheld[&row].to_string()),
    }
}

fn result(suite: &Suite, rubric: &JuryRubric, board: &BoardId, marks: &Marks) -> RubricResult {
    let marked = || suite.questions.iter().filter_map(|it| Some((it, marks.get(&it.id)?)));
    let by = |name: fn(&QuestionTraits) -> Option<String>| {
        let named = marked().filter_map(|(question, mark)| Some((name(&question.traits)?, mark)));
        let slices = named.into_group_map().into_iter();
        let slices = slices.map(|(name, marks)| Slice { name, tally: Tally::of(marks) });
        slices
            .sorted_by_key(|slice| (std::cmp::Reverse(slice.tally.failed), slice.name.clone()))
            .collect()
    };
    let reasons = marks.values().filter_map(|mark| match mark {
        Mark::Withheld(reason) => Some(reason),
        Mark::Scored { .. } => None,
    });
    let failed = marked().filter(|(_, mark)| mark.passed() == Some(false));
    RubricResult {
        rubric: rubric.name().to_owned(),
        board: board.clone(),
        tally: Tally::of(marks.values()),
        withheld_because: reasons
            .sorted()
            .dedup_with_count()
            .max()
            .map(|(_, reason)| reason.clone()),
        failures: failed.map(|(question, _)| question.id.clone()).collect(),
        by_persona: by(|traits| traits.persona.clone()),
        by_type: by(|traits| traits.kind.map(|kind| kind.to_string())),
        by_scope: by(|traits| traits.scope.map(|scope| scope.to_string())),
        by_language: by(|traits| traits.language.clone()),
    }
}
