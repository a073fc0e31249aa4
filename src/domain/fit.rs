//! What the evidence comes to before any steering.

use serde::{Deserialize, Serialize};

use super::{CriterionKey, JudgeName, Level, Row};

/// Frozen with a version, so that later records are placed without moving anyone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    /// By text number. Texts that arrived later lie past its end.
    pub estimates: Vec<Estimate>,
    /// How many levels one more unit of each criterion is worth, on average.
    pub effects: Vec<(CriterionKey, f64)>,
    pub trust: Trust,
    /// True when no ratings or labels anchor the scale, so scores only rank records.
    pub relative: bool,
    /// After `calibrate`: the level each labelled record got from a fit that had not seen its label.
    pub held_out: Vec<(Row, Level)>,
    /// On a jury board, how each judge fared at the gate.
    pub judges: Vec<JudgeStanding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Estimate {
    /// `position` and its standard error `spread` are in levels. The nearest level is the unsteered score.
    Placed {
        position: f64,
        spread: f64,
    },
    Withheld(Withheld),
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, thiserror::Error,
)]
#[serde(rename_all = "snake_case")]
pub enum Withheld {
    #[error("it has no text")]
    Empty,
    #[error("no judge has given a usable answer about it")]
    NoEvidence,
    #[error("the judge is no better than chance")]
    UnreliableJudge,
    #[error("no judge has passed the gate")]
    NoJudgePassed,
    #[error("the jury is split")]
    SplitVote,
}

/// What the check on the judge's consistency found.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    /// There are no comparisons to check.
    #[default]
    Unchecked,
    Confirmed,
    /// There is too little evidence to tell.
    Unconfirmed,
    /// It nearly always picks the same side, so scores are withheld.
    OneSided,
    /// Its verdicts are no more consistent than coin flips, so scores are withheld.
    Chance,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct JudgeStanding {
    pub name: JudgeName,
    pub passed: bool,
}
