//! Why a plan cannot be made. These messages go to people, and back to the model.

use itertools::Itertools;

use crate::domain::{OffScale, RecordId, StepNo};

/// How many valid choices a message lists.
const LISTED: usize = 30;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("a plan needs at least one action")]
    NoActions,
    /// A step of a suite's plan cannot be taken.
    #[error("{0}")]
    Suite(String),
    #[error("{what} may be at most {limit}")]
    TooLarge { what: &'static str, limit: usize },
    #[error(transparent)]
    OffScale(#[from] OffScale),
    #[error("there is no record \"{id}\".{}", suggestion(.closest))]
    UnknownRecord { id: RecordId, closest: Option<String> },
    #[error(
        "there is no field \"{name}\".{} A condition can test: {}",
        suggestion(&closest(.name, .known)),
        listed(.known)
    )]
    UnknownField { name: String, known: Vec<String> },
    #[error(
        "there is no criterion \"{name}\".{} The criteria are: {}",
        suggestion(&closest(.name, .known)),
        listed(.known)
    )]
    UnknownCriterion { name: String, known: Vec<String> },
    #[error("there is no rule {number}; the board has {rules}")]
    UnknownRule { number: u32, rules: usize },
    #[error("action {number} is not in force. Those in force are: {}", listed(.in_force))]
    UnknownStep { number: StepNo, in_force: Vec<StepNo> },
    #[error(
        "\"{0}\" already names a criterion or a field. Choose another name, or redefine the criterion"
    )]
    NameTaken(String),
    #[error("\"{test}\" cannot be tested: {reason}")]
    BadTest { test: String, reason: String },
    /// An action's own fields are missing or at odds.
    #[error("{0}")]
    Invalid(String),
    #[error(
        "with {scored} scored records, no scores can meet {}{}: {}. Change or drop one",
        if .steps.len() == 1 { "this" } else { "all of these" },
        if *.tied { " without splitting records that are tied" } else { "" },
        .steps.iter().take(LISTED).map(Culprit::to_string).join("; ")
    )]
    Impossible { steps: Vec<Culprit>, scored: usize, tied: bool },
    #[error("{0}")]
    Solver(String),
}

/// One of the steps that cannot hold together.
#[derive(Clone, Debug, PartialEq)]
pub struct Culprit {
    pub number: StepNo,
    /// False for a step of the refused plan, which `drop_action` cannot name.
    pub in_force: bool,
    pub action: String,
}

impl std::fmt::Display for Culprit {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.in_force {
            write!(f, "\"{}\" (action {}, in force)", self.action, self.number)
        } else {
            write!(f, "\"{}\" (in this plan)", self.action)
        }
    }
}

/// The known name that a mistyped one most resembles, if any is near.
pub fn closest<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    let bare = |name: &str| {
        let start: String = name.trim().trim_start_matches(['#', '0']).chars().take(60).collect();
        start.to_lowercase()
    };
    let typed = bare(typed);
    let rated =
        known.into_iter().map(|name| (strsim::jaro_winkler(&typed, &bare(name.as_ref())), name));
    let near = rated.filter(|(likeness, _)| *likeness >= 0.85);
    let (_, name) = near.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    Some(name.as_ref().to_owned())
}

fn suggestion(closest: &Option<String>) -> String {
    closest.as_ref().map(|name| format!(" Did you mean \"{name}\"?")).unwrap_or_default()
}

fn listed<T: std::fmt::Display>(choices: &[T]) -> String {
    match choices.len() {
        0 => "none".to_owned(),
        1..=LISTED => choices.iter().join(", "),
        all => format!("{} and {} more", choices[..LISTED].iter().join(", "), all - LISTED),
    }
}
