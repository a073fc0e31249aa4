//! A solved board: what a plan previews and a version keeps.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Consensus, Criterion, Fit, Level, Person, RecordId, Row, Rule, Scale, StepNo};

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// The actions in force, oldest first.
    pub steps: Vec<Arc<Step>>,
    /// Shared with the parent unless a step called for a refit.
    pub fit: Arc<Fit>,
    /// By row; `None` is withheld. Records not yet placed lie past its end.
    pub scores: Vec<Option<Level>>,
    pub summary: Arc<Summary>,
}

impl Outcome {
    pub fn score(&self, row: Row) -> Option<Level> {
        *self.scores.get(row.index())?
    }
}

/// The small parts of an outcome, which are stored whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The criteria in force.
    pub criteria: Vec<Criterion>,
    /// Highest score first. People number them from 1.
    pub rules: Vec<Rule>,
    pub solver: SolverReport,
    /// The scale that the levels are on.
    pub scale: Scale,
    /// Under a distribution, the position at which each level but the lowest starts. It places arrivals.
    pub cuts: Vec<f64>,
    /// Quotas and the distribution bind only this many rows, so that arrivals displace nobody.
    pub counted_rows: u32,
    /// How many of those were live and had an estimate when they were counted.
    pub estimated_rows: u32,
    /// The number the next action will get. Numbers are not reused.
    pub next_step: StepNo,
}

/// An action in force.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub number: StepNo,
    /// With rule numbers and "similar" already turned into conditions or ids.
    pub action: Action,
    pub by: Person,
    pub reach: Reach,
    /// The records whose score it corrected, which draw like records after them.
    pub pulls: Vec<Pull>,
    /// For `calibrate`, the labels of that moment.
    pub labels: Vec<Consensus>,
    /// Whether a `refit` has come since. Only then does an added criterion inform the estimates.
    pub refitted: bool,
}

impl Step {
    pub fn new(number: StepNo, action: Action, by: Person) -> Self {
        let (pulls, labels) = Default::default();
        Self { number, action, by, reach: Reach::Board, pulls, labels, refitted: false }
    }
}

/// Which records a step may move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    Board,
    /// Only those it chooses, unless a quota or an order forces others.
    Own,
    /// None: its records already had scores that it allows.
    Confirms,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pull {
    pub record: RecordId,
    /// Whether the correction raised the score.
    pub up: bool,
    /// Whether records with the same text had the same score, and so take the new one too.
    pub twins: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SolverReport {
    pub status: SolverStatus,
    pub millis: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SolverStatus {
    Optimal,
    BestFound,
}
