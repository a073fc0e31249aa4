//! A rubric under lock.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Rubric, RubricError};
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
        // Anyone can compute a hash, so a matching one does not show that the rubric is sound.
        bundle.open()?.check()?;
        Ok(bundle)
    }

    pub fn hash(&self) -> BundleHash {
        self.hash
    }

    pub fn open(&self) -> Result<&Rubric, RubricError> {
        let intact = BundleHash::of(&self.rubric) == self.hash;
        intact.then_some(&self.rubric).ok_or(RubricError::Tampered(self.hash))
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
