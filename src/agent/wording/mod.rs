//! Everything the agent says.

mod board;
mod guidance;
mod history;
mod jury;
mod labels;
mod page;
mod plans;
mod queue;
mod records;
mod rubric;
mod rules;
mod runs;
mod suites;

pub use board::*;
pub use guidance::*;
pub use history::*;
pub use jury::*;
pub use labels::*;
pub use page::*;
pub use plans::*;
pub use queue::*;
pub use records::*;
pub use rubric::*;
pub use rules::*;
pub use runs::*;
pub use suites::*;

use itertools::Itertools;

use crate::boards::Agreement;
use crate::domain::{Score, capitalised};

const EXCERPT_CHARS: usize = 60;

/// `1 record`, `1,450 records`.
fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{} {noun}s", indicatif::HumanCount(number)),
    }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

fn score(score: Option<&Score>) -> String {
    score.map_or_else(|| "none".to_owned(), Score::to_string)
}

fn kappa(agreement: &Agreement) -> String {
    agreement.qwk.map_or_else(|| "undefined".to_owned(), |qwk| format!("{qwk:.2}"))
}

/// The start of a text, on one line, so that it cannot pass for a line of ours.
fn quote(text: &str, most_chars: usize) -> String {
    let line = text.split_whitespace().take(most_chars).join(" ");
    match line.char_indices().nth(most_chars) {
        Some((cut, _)) => format!("\"{}…\"", line[..cut].trim_end()),
        None => format!("\"{line}\""),
    }
}

pub fn sentence(text: impl ToString) -> String {
    let text = capitalised(&text.to_string());
    if text.ends_with(['.', '?', '!']) { text } else { text + "." }
}
