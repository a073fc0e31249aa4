//! Tests on records, and the rules made of them.

use std::fmt;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Level, parse_number};

const KEYWORDS: [&str; 6] = ["and", "or", "not", "is", "contains", "lacks"];

/// Holds when every test of any one inner list holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Condition(pub Vec<Vec<Test>>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Test {
    /// A criterion, a column of the file, `text`, `length` (in characters) or `words`.
    pub field: String,
    pub op: Op,
    pub value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Op {
    #[serde(rename = "=", alias = "==", alias = "eq")]
    Equal,
    #[serde(rename = "!=", alias = "ne")]
    NotEqual,
    #[serde(rename = "<", alias = "lt")]
    Less,
    #[serde(rename = "<=", alias = "le", alias = "lte")]
    AtMost,
    #[serde(rename = ">", alias = "gt")]
    Greater,
    #[serde(rename = ">=", alias = "ge", alias = "gte")]
    AtLeast,
    #[serde(rename = "contains")]
    Contains,
    #[serde(rename = "lacks")]
    Lacks,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "true, false, a number or a string")]
pub enum Value {
    Truth(bool),
    Number(f64),
    Text(String),
}

impl Value {
    /// As a criterion's value: true is 1 and false is 0, quoted or not.
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Truth(truth) => Some((*truth).into()),
            Self::Number(number) => Some(*number),
            Self::Text(text) => parse_number(text).or_else(|| parse_truth(text).map(f64::from)),
        }
    }
}

/// Reads true or false as people write them in a spreadsheet.
pub fn parse_truth(text: &str) -> Option<bool> {
    match text.trim().to_lowercase().as_str() {
        "true" | "yes" | "y" | "1" => Some(true),
        "false" | "no" | "n" | "0" => Some(false),
        _ => None,
    }
}

/// Describes part of a score group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub level: Level,
    /// Empty for the rule that covers what the group's other rules leave.
    pub tests: Vec<Test>,
    /// How many records it matches.
    pub matches: u32,
    /// How many of those have its score.
    pub agreeing: u32,
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { field, op, value } = self;
        // Quoted, a name such as "Billing and Payments" cannot be read as two tests.
        let is_plain = |word: &str| {
            !word.is_empty()
                && !KEYWORDS.iter().any(|it| word.eq_ignore_ascii_case(it))
                && !word.contains(|c| ",:;?<>=!≤≥".contains(c))
                && !word.ends_with('.')
        };
        let field = if field.split(' ').all(is_plain) { field } else { &format!("\"{field}\"") };
        match value {
            Value::Truth(truth) if *truth == (*op == Op::Equal) => write!(f, "{field}"),
            Value::Truth(_) => write!(f, "not {field}"),
            Value::Number(number) => write!(f, "{field} {op} {number}"),
            Value::Text(text) => write!(f, "{field} {op} \"{text}\""),
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.0.iter().map(|tests| tests.iter().join(" and ")).format(" or "))
    }
}
