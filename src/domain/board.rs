//! A board at one moment: what the pure layers read.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BundleHash, Consensus, Evidence, Gate, Jury, Labels, Records, Scale};

/// An immutable snapshot, cheap to clone.
#[derive(Clone, Debug)]
pub struct Board {
    pub brief: Arc<Brief>,
    pub records: Arc<Records>,
    pub evidence: Arc<Evidence>,
    pub labels: Arc<Labels>,
}

impl Board {
    pub fn new(brief: Brief, records: Records) -> Self {
        Self {
            brief: brief.into(),
            records: records.into(),
            evidence: Arc::default(),
            labels: Arc::default(),
        }
    }

    pub fn scale(&self) -> &Scale {
        &self.brief.scale
    }

    /// One agreed label for each live record that has any, in row order.
    pub fn consensus(&self) -> Vec<Consensus> {
        let rows = self.labels.by_record().map(|given| given[0].row);
        let live = rows.filter(|&row| !self.records.get(row).archived);
        live.filter_map(|row| self.labels.consensus(row)).collect()
    }
}

/// What judges are asked, and how. Each brief has evidence of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Brief {
    pub task: String,
    pub scale: Scale,
    pub method: Method,
    pub objective: Objective,
    /// Comparisons per record. `None` chooses by the size of the board and the model.
    pub effort: Option<u8>,
    #[serde(default)]
    pub gate: Gate,
    #[serde(default)]
    pub jury: Jury,
    /// The rubric that is locked. The bundle itself is the first of the brief's evidence.
    #[serde(default)]
    pub rubric: Option<BundleHash>,
}

impl Brief {
    pub fn new(task: impl Into<String>, scale: Scale) -> Self {
        Self {
            task: task.into(),
            scale,
            method: Method::default(),
            objective: Objective::default(),
            effort: None,
            gate: Gate::default(),
            jury: Jury::default(),
            rubric: None,
        }
    }
}

/// How evidence is gathered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    #[default]
    Compare,
    Rubric,
    Jury,
}

/// What the ILP minimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Objective {
    /// The squared distance between each record's estimate and its score.
    #[default]
    Calibrated,
    /// The weight of the comparisons that the scores contradict.
    Agreement,
}
