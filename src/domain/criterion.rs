//! What is measured on each record.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Digest, Scale, same_name};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Criterion {
    pub name: String,
    pub definition: String,
    pub kind: CriterionKind,
    /// The judge's own phrases that were merged into this criterion.
    #[serde(default)]
    pub factors: Vec<String>,
    /// How many comparisons had cited it when it was discovered.
    #[serde(default)]
    pub citations: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum CriterionKind {
    /// Measured as 0 or 1.
    #[default]
    Boolean,
    Integer {
        min: i32,
        max: i32,
    },
    /// A trait on a scale of half points. Its values count halves, so 7 is read as 3.5.
    Halves {
        min: i32,
        max: i32,
    },
}

impl CriterionKind {
    pub fn values(self) -> std::ops::RangeInclusive<i32> {
        match self {
            Self::Boolean => 0..=1,
            Self::Integer { min, max } | Self::Halves { min, max } => min..=max,
        }
    }

    /// The kind whose numbers are a scale's points.
    pub fn of_scale(scale: &Scale) -> Self {
        let ends = [0.0, scale.top().0.into()].map(|position| scale.points(position));
        let whole = scale.step() == 1.0 && ends[0].fract() == 0.0;
        let [min, max] = ends.map(|points| if whole { points } else { 2.0 * points } as i32);
        if whole { Self::Integer { min, max } } else { Self::Halves { min, max } }
    }

    /// A value as people read and write it.
    pub fn number(self, value: i32) -> f64 {
        f64::from(value) / if matches!(self, Self::Halves { .. }) { 2.0 } else { 1.0 }
    }

    /// The value that a number stands for, if it is one.
    pub fn value(self, number: f64) -> Option<i32> {
        let value = number / self.number(1);
        Some(value as i32).filter(|whole| value.fract() == 0.0 && self.values().contains(whole))
    }
}

/// Identifies a criterion by what it asks, so values are paid for once and a new definition needs new ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CriterionKey(Digest);

impl Criterion {
    pub fn new(
        name: impl Into<String>,
        definition: impl Into<String>,
        kind: CriterionKind,
    ) -> Self {
        Self {
            name: name.into(),
            definition: definition.into(),
            kind,
            factors: Vec::new(),
            citations: 0,
        }
    }

    /// A criterion of which only the name is known.
    pub fn about(subject: &str) -> Self {
        let definition = format!("The record is about {}.", subject.to_lowercase());
        Self::new(subject, definition, CriterionKind::Boolean)
    }

    pub fn key(&self) -> CriterionKey {
        let (min, max) = self.kind.values().into_inner();
        CriterionKey(Digest::of([&self.name, &self.definition, &format!("{min}..{max}")]))
    }

    /// Whether a factor named in a comparison's reasons is this criterion.
    pub fn covers(&self, factor: &str) -> bool {
        std::iter::once(&self.name).chain(&self.factors).any(|known| same_name(known, factor))
    }
}
