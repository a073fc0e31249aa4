//! A rubric under lock.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Rubric, RubricEdit, RubricError};
use crate::domain::Digest;

/// The hex digits of a hash that are shown to people.
const SHOWN_DIGITS: usize = 12;

/// A rubric with the hash of its content. It can be read only through a check of that hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bundle {
    hash: BundleHash,
    rubric: Rubric,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct BundleHash(#[schemars(with = "String")] Digest);

impl Bundle {
    pub fn lock(rubric: Rubric) -> Result<Self, RubricError> {
        rubric.check()?;
        Ok(Self { hash: BundleHash::of(&rubric), rubric })
    }

    /// Reads an exported bundle. Layout and the order of keys make no difference.
    pub fn import(json: &str) -> Result<Self, RubricError> {
        let bundle: Self = serde_json::from_str(json)
            .map_err(|error| RubricError::Unreadable(error.to_string()))?;
        bundle.check().map(|()| bundle)
    }

    /// Anyone can compute a hash, so a bundle from outside must also be found sound.
    pub fn check(&self) -> Result<(), RubricError> {
        self.open()?.check()
    }

    pub fn hash(&self) -> BundleHash {
        self.hash
    }

    pub fn open(&self) -> Result<&Rubric, RubricError> {
        let intact = BundleHash::of(&self.rubric) == self.hash;
        intact.then_some(&self.rubric).ok_or(RubricError::Tampered(self.hash))
    }
}

/// A plan's change of rubric.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RubricProposal {
    pub bundle: Arc<Bundle>,
    /// The edits that led to it, if any did.
    pub edits: Vec<RubricEdit>,
    /// The bundle that was locked when it was proposed.
    pub replaces: Option<BundleHash>,
}

impl RubricProposal {
    /// In words.
    pub fn steps(&self) -> Vec<String> {
        let old = self.replaces.map(|old| format!(" in place of {old}")).unwrap_or_default();
        let lock = format!("Lock rubric {}{old}", self.bundle.hash);
        self.edits.iter().map(RubricEdit::to_string).chain([lock]).collect()
    }
}

impl BundleHash {
    fn of(rubric: &Rubric) -> Self {
        Self(Digest::of([serde_json::json!(rubric).to_string()]))
    }
}

impl fmt::Display for BundleHash {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.SHOWN_DIGITS$}", self.0)
    }
}
