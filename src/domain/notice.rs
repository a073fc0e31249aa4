//! What happened on a board. Notices are stored with the change they report, so none is lost or invented.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{JobNo, PlanNo, Row, VersionNo};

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
    /// Arrivals in the rows from `first` up to `end` were placed.
    Placed {
        first: Row,
        end: Row,
    },
}

/// How far a job's current round has come. It is broadcast and never stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    pub job: JobNo,
    pub stage: String,
    pub done: u64,
    pub total: u64,
}
