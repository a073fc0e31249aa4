//! What the scores mean, in a model's words.

use serde::{Deserialize, Serialize};

use super::Level;

/// Describes the records of one score, or of a band of scores on a long scale.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupDescription {
    pub lowest: Level,
    pub highest: Level,
    pub summary: String,
    /// What sets the group apart from the one below. The lowest has none.
    pub step: Option<String>,
}
