//! Standing orders on a board that records keep arriving at.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Condition, Person, PlanNo, RecordId, Score, WatchNo};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Queue {
    pub watches: Vec<Watch>,
    /// The number of the latest watch. Numbers are not reused.
    pub last_watch: WatchNo,
    pub refit_offer: Option<RefitOffer>,
}

/// Asks to be told of each record that comes to meet a condition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Watch {
    pub number: WatchNo,
    #[serde(rename = "where")]
    pub condition: Condition,
    /// Whom to call in chat, as it was typed there.
    pub mention: Option<String>,
    pub by: Person,
}

/// The last refit that weighin proposed by itself.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RefitOffer {
    /// `None` if the actions in force allowed no plan.
    pub plan: Option<PlanNo>,
    /// How many rows the board had.
    pub rows: u32,
}

/// A record that people should look at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Alert {
    pub id: RecordId,
    pub score: Option<Score>,
    /// Why it has that score, or none.
    pub reason: String,
}

/// Why a job that goes on by itself has stopped, and how often it has tried since.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hold {
    pub until: Awaited,
    pub tries: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Awaited {
    /// The model answers again.
    Model,
    /// The day changes, or the daily budget is raised.
    Budget,
}
