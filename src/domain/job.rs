//! Work that calls a model, and so waits for a yes and can be paused.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cap, Forecast, Hold, JobNo, Person, PlanNo, RunNo};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Job {
    pub number: JobNo,
    pub purpose: Purpose,
    #[serde(flatten)]
    pub state: JobState,
    pub forecast: Forecast,
    /// Set when the job starts, and raised each time it is resumed.
    /// `None` for a job small enough to run on the board's daily budget without a yes.
    pub cap: Option<Cap>,
    /// Set when the yes was to every stage: the limit for them all, which may be left open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overall_cap: Option<Cap>,
    pub started_by: Option<Person>,
    /// Set while arrivals wait for the model or for budget. They go on by themselves.
    pub hold: Option<Hold>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Purpose {
    /// Score the whole board.
    Score,
    /// Score a few records, to try the task before the full spend.
    Trial { records: u32 },
    /// Gather what a plan's preview needs.
    Plan { plan: PlanNo },
    /// Score the records that came after the current version.
    Arrivals,
    /// Ask a suite's target, and judge its answers.
    Run { run: RunNo },
    /// Judge a sample under variants of the rubric. It changes no score.
    Audit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum JobState {
    /// For an approver's yes to the forecast.
    Waiting,
    Running,
    Paused {
        cause: String,
    },
}

impl Purpose {
    pub fn run(self) -> Option<RunNo> {
        if let Self::Run { run } = self { Some(run) } else { None }
    }
}
