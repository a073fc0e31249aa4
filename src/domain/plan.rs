//! Proposed changes, and the versions that approved ones become.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Action, BoardId, BriefNo, OutcomeNo, Person, PlanNo, RubricProposal, SuiteEdit, VersionNo,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub number: PlanNo,
    /// The version it was made on. It is stale once another follows that.
    pub base: VersionNo,
    pub by: Person,
    pub proposal: Proposal,
    /// The brief it is solved under: a new one if it edits the task.
    pub brief: BriefNo,
    pub status: PlanStatus,
    /// `None` until the evidence it needs is in.
    pub preview: Option<Preview>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Proposal {
    Actions(Vec<Action>),
    /// Go back to an earlier version.
    Restore(VersionNo),
    /// As `Restore`, except that undoing again goes further back.
    Undo(VersionNo),
    Suite(Vec<SuiteEdit>),
    /// Lock a rubric. Before a board's first scores, its plan is on version 0 and has no preview.
    Rubric(RubricProposal),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum PlanStatus {
    /// A job must gather evidence before there is a preview.
    Gathering,
    Waiting,
    Approved {
        version: VersionNo,
        settled_by: Person,
    },
    Rejected {
        settled_by: Person,
    },
    /// It was revised, or previewed afresh after going stale.
    Replaced {
        successor: PlanNo,
    },
    /// The evidence showed that it cannot be met.
    Impossible {
        cause: String,
    },
}

impl PlanStatus {
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Gathering | Self::Waiting)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    /// The outcome it was compared with.
    pub before: OutcomeNo,
    pub after: OutcomeNo,
    pub notes: Vec<String>,
    /// Records in later rows arrived too late for it.
    pub placed_rows: u32,
    /// The list of changes is stored apart, in this many chunks.
    pub change_chunks: u32,
}

/// Names a plan across boards, as `BOARD-NUMBER`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct PlanId {
    pub board: BoardId,
    pub number: PlanNo,
}

#[derive(Debug, thiserror::Error)]
#[error("a plan's id is its board's id, a dash and its number")]
pub struct BadPlanId;

impl FromStr for PlanId {
    type Err = BadPlanId;

    fn from_str(id: &str) -> Result<Self, BadPlanId> {
        let (board, number) = id.rsplit_once('-').ok_or(BadPlanId)?;
        Ok(Self { board: board.into(), number: PlanNo(number.parse().map_err(|_| BadPlanId)?) })
    }
}

impl TryFrom<String> for PlanId {
    type Error = BadPlanId;

    fn try_from(id: String) -> Result<Self, BadPlanId> {
        id.parse()
    }
}

impl From<PlanId> for String {
    fn from(id: PlanId) -> Self {
        id.to_string()
    }
}

impl fmt::Display for PlanId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.board, self.number)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub number: VersionNo,
    /// Advances as arrivals are placed, which changes no earlier score.
    pub outcome: OutcomeNo,
    /// `None` for a version made by scoring.
    pub plan: Option<PlanNo>,
    pub approved_by: Person,
    pub at: Timestamp,
    /// Where `undo` leads from here.
    pub undo: Option<VersionNo>,
}

impl Proposal {
    pub fn actions(&self) -> &[Action] {
        match self {
            Self::Actions(actions) => actions,
            Self::Restore(_) | Self::Undo(_) | Self::Rubric(_) | Self::Suite(_) => &[],
        }
    }

    pub fn edits(&self) -> &[SuiteEdit] {
        if let Self::Suite(edits) = self { edits } else { &[] }
    }

    pub fn rubric(&self) -> Option<&RubricProposal> {
        if let Self::Rubric(proposed) = self { Some(proposed) } else { None }
    }

    /// In words.
    pub fn steps(&self) -> Vec<String> {
        match self {
            Self::Actions(actions) => actions.iter().map(Action::to_string).collect(),
            Self::Rubric(proposed) => proposed.steps(),
            Self::Suite(edits) => edits.iter().map(SuiteEdit::to_string).collect(),
            Self::Restore(version) | Self::Undo(version) => vec![format!("Go back to v{version}")],
        }
    }
}
