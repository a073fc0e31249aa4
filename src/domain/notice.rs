//! What happened on a board. Notices are stored with the change they report, so none is lost or invented.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Alert, Awaited, JobNo, PlanNo, Row, RunNo, StepNo, VersionNo, Watch, WatchNo};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Notice {
    JobWaiting {
        job: JobNo,
    },
    JobPaused {
        job: JobNo,
        cause: String,
    },
    Scored {
        version: VersionNo,
    },
    Described {
        version: VersionNo,
    },
    PlanReady {
        plan: PlanNo,
    },
    /// It was approved, rejected, replaced or found impossible.
    PlanSettled {
        plan: PlanNo,
    },
    /// The model calls of an audit are done.
    Audited,
    RunFinished {
        run: RunNo,
    },
    /// Arrivals in the rows from `first` up to `end` were placed.
    Placed {
        first: Row,
        end: Row,
    },
    /// Records have come to meet a watch: these, and `more` that are not named.
    Matched {
        watch: Watch,
        records: Vec<Alert>,
        more: usize,
    },
    /// Arrivals got no score: these, and `more` that are not named.
    Withheld {
        records: Vec<Alert>,
        more: usize,
    },
    /// A plan took away something that the watch tested.
    WatchEnded {
        watch: WatchNo,
        cause: String,
    },
    /// Arrivals that were on hold are being scored again.
    Resumed {
        job: JobNo,
        after: Awaited,
    },
    /// Arrivals have broken these actions or, with none named, outgrown the fit. A plan follows.
    RefitDue {
        arrivals: usize,
        broken: Vec<StepNo>,
    },
}

impl Notice {
    /// Its `type` in JSON.
    pub fn kind(&self) -> String {
        serde_json::json!(self)["type"].as_str().unwrap_or_default().to_owned()
    }
}

/// How far a job's current round has come. It is broadcast and never stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    pub job: JobNo,
    pub stage: String,
    pub done: u64,
    pub total: u64,
}
