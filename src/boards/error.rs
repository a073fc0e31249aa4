//! Every way a use case can fail, each with a stable code.

use crate::domain::{BoardId, OffScale, PlanNo, RecordId, Role, RubricError, VersionNo};
use crate::files::{FileError, FileErrorKind};
use crate::judging::JudgingError;
use crate::model::{ModelError, PromptError};
use crate::steering::Refusal;
use crate::store::StoreError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the token is missing, wrong or revoked")]
    Unauthenticated,
    #[error("this link has expired or was closed. Say \"page\" in the conversation for a new one")]
    LinkEnded,
    #[error("{}", forbidden(*.0))]
    Forbidden(Role),
    #[error("only the board's owner may do that")]
    OwnerOnly,
    #[error("there is no board {0}")]
    NoBoard(BoardId),
    #[error("there is no record \"{0}\" on this board")]
    NoRecord(RecordId),
    #[error("there is no plan {0} on this board")]
    NoPlan(PlanNo),
    #[error("there is no version {0} of this board")]
    NoVersion(VersionNo),
    #[error("there is no {0}")]
    NotFound(String),
    #[error("the board has no scores yet")]
    NotScored,
    #[error("plan {stale} was made on an earlier version. Plan {fresh} shows what it would do now")]
    Stale { stale: PlanNo, fresh: PlanNo },
    /// The request is sound, but not in the state things are in.
    #[error("{0}")]
    Conflict(String),
    #[error("{0} needs a model, and this board is offline")]
    Offline(&'static str),
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    OffScale(#[from] OffScale),
    #[error(transparent)]
    Rubric(#[from] RubricError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Judging(#[from] JudgingError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Prompt(#[from] PromptError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Whose fault an error is, which front ends turn into a status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Unauthenticated,
    Forbidden,
    NotFound,
    Conflict,
    Invalid,
    TooLarge,
    OverBudget,
    Unavailable,
    Internal,
}

impl Error {
    pub fn classify(&self) -> (Fault, &'static str) {
        match self {
            Self::Unauthenticated => (Fault::Unauthenticated, "unauthenticated"),
            Self::LinkEnded => (Fault::Unauthenticated, "link_ended"),
            Self::Forbidden(_) | Self::OwnerOnly => (Fault::Forbidden, "forbidden"),
            Self::NoBoard(_) => (Fault::NotFound, "board_not_found"),
            Self::NoRecord(_) => (Fault::NotFound, "record_not_found"),
            Self::NoPlan(_) => (Fault::NotFound, "plan_not_found"),
            Self::NoVersion(_) => (Fault::NotFound, "version_not_found"),
            Self::NotFound(_) => (Fault::NotFound, "not_found"),
            Self::NotScored => (Fault::Conflict, "not_scored"),
            Self::Stale { .. } => (Fault::Conflict, "plan_stale"),
            Self::Conflict(_) => (Fault::Conflict, "conflict"),
            Self::Offline(_) => (Fault::Conflict, "board_offline"),
            Self::Invalid(_) => (Fault::Invalid, "invalid_request"),
            Self::Rubric(RubricError::Tampered(_)) => (Fault::Invalid, "bundle_tampered"),
            Self::Rubric(_) => (Fault::Invalid, "invalid_rubric"),
            Self::OffScale(_) => (Fault::Invalid, "off_scale"),
            Self::File(error) if error.kind == FileErrorKind::TooLarge => {
                (Fault::TooLarge, "too_large")
            }
            Self::File(_) => (Fault::Invalid, "invalid_file"),
            Self::Refused(_) => (Fault::Invalid, "plan_refused"),
            Self::Judging(_) => (Fault::Invalid, "cannot_judge"),
            Self::Model(ModelError::OverBudget(_)) => (Fault::OverBudget, "over_budget"),
            Self::Model(_) => (Fault::Unavailable, "model_unavailable"),
            Self::Prompt(_) => (Fault::Internal, "prompt_failed"),
            Self::Store(StoreError::Full) => (Fault::Internal, "disk_full"),
            Self::Store(_) => (Fault::Internal, "store_failed"),
        }
    }
}

fn forbidden(needed: Role) -> &'static str {
    match needed {
        Role::Read | Role::Propose => "you may read this, but not change it",
        Role::Approve => {
            "that takes an approver: the board's owner, or someone the owner has named"
        }
        Role::Admin => "that takes an admin",
    }
}
