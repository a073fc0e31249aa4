//! What model calls cost, before and after they are made.

use std::ops::{Add, AddAssign};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cost {
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// `None` where no price is known.
    pub dollars: Option<f64>,
}

impl Cost {
    pub fn tokens(&self) -> u64 {
        self.input_tokens + self.output_tokens
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            calls: self.calls + other.calls,
            input_tokens: self.input_tokens + other.input_tokens,
            output_tokens: self.output_tokens + other.output_tokens,
            dollars: self.dollars.into_iter().chain(other.dollars).reduce(f64::add),
        }
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), Add::add)
    }
}

/// What a job is expected to take, shown before anything is spent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Forecast {
    /// The models that will read the records.
    pub models: Vec<String>,
    pub cost: Cost,
    pub seconds: f64,
    /// What people should know before they agree, such as records too long to read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The job is estimated again after a first stage, and may then wait for another yes.
    #[serde(default)]
    pub staged: bool,
}

/// Of work done one part after another.
impl std::iter::Sum for Forecast {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let parts: Vec<Self> = parts.collect();
        Self {
            models: parts.iter().flat_map(|part| part.models.clone()).unique().collect(),
            cost: parts.iter().map(|part| part.cost).sum(),
            seconds: parts.iter().map(|part| part.seconds).sum(),
            staged: parts.iter().any(|part| part.staged),
            notes: parts.into_iter().flat_map(|part| part.notes).unique().collect(),
        }
    }
}

/// A limit on spending. Either part may be left open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cap {
    pub tokens: Option<u64>,
    pub dollars: Option<f64>,
}

impl Cap {
    pub fn allows(&self, cost: Cost) -> bool {
        self.tokens.is_none_or(|cap| cost.tokens() <= cap)
            && self.dollars.zip(cost.dollars).is_none_or(|(cap, dollars)| dollars <= cap)
    }
}

impl std::fmt::Display for Cap {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.tokens, self.dollars) {
            (Some(tokens), Some(dollars)) => write!(f, "{tokens} tokens or ${dollars:.2}"),
            (Some(tokens), None) => write!(f, "{tokens} tokens"),
            (None, Some(dollars)) => write!(f, "${dollars:.2}"),
            (None, None) => write!(f, "no limit"),
        }
    }
}
