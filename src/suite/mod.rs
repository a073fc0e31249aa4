//! Test suites for AI applications: targets, personas, questions and the comparison of runs.

mod edits;
mod mix;
mod rates;
mod sheet;
mod similar;
mod target;
mod target_settings;
mod writer;

pub use edits::{SuiteError, apply};
pub use rates::{PassRate, chance_of_split};
pub use similar::near_duplicates;
pub use target::{PROBE_QUESTION, Target};
pub use target_settings::{TargetSettings, Targets};
pub use writer::{Writer, written};
