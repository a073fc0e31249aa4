//! What a first sentence may say besides the task and the scale.

use std::ops::Range;

use itertools::Itertools;

use crate::agent::conversation::Turn;
use crate::agent::typed;
use crate::boards::{Error, Result};
use crate::domain::{BoardId, Cap};

/// These ask for a board whose records are still to come.
const EMPTY: [&str; 9] = [
    "queue",
    "empty board",
    "new board",
    "incoming",
    "arriving",
    "as they arrive",
    "as they come",
    "that arrive",
    "that come in",
];
/// What opens such a request, and is no part of the task.
const PREAMBLE: [&str; 14] = [
    "please", "start", "make", "create", "open", "set", "up", "a", "an", "new", "empty", "board",
    "queue", "to",
];
const LIKE: [&str; 5] = ["the same way as", "the same as", "same as", "just like", "like"];
const LAST: [&str; 3] = ["last", "the last", "before"];
const PERIODS: [&str; 7] = ["time", "term", "semester", "year", "week", "month", "board"];
const JURY: [&str; 8] = [
    "with a jury",
    "by a jury",
    "by jury",
    "using a jury",
    "use a jury to",
    "have a jury",
    "let a jury",
    "with the jury method",
];
const GROUPED: [&str; 3] = ["grouped by", "group by", "within each"];

/// A sentence that phrases are taken out of, one by one.
pub struct Sentence<'a>(Vec<&'a str>);

impl<'a> Sentence<'a> {
    pub fn new(text: &'a str) -> Self {
        Self(text.split_whitespace().collect())
    }

    pub fn rest(&self) -> String {
        self.0.join(" ").trim_matches([',', ';', ':', ' ']).to_owned()
    }

    /// Whether it asks for an empty board. The words that do only that are taken out.
    pub fn take_empty_board(&mut self) -> bool {
        let asked = self.find(&EMPTY).next().is_some();
        let preamble = self.0.iter().take_while(|word| PREAMBLE.contains(&&*plain(word))).count();
        self.0.drain(..if asked { preamble } else { 0 });
        asked
    }

    /// `budget $2`, or `$2 a day`.
    pub fn take_budget(&mut self) -> Option<Cap> {
        let runs = (0..self.0.len()).flat_map(|start| {
            (start + 1..=self.0.len().min(start + 7)).rev().map(move |end| start..end)
        });
        let leads =
            ["with a daily budget of", "with a budget of", "daily budget", "budget", "up to"];
        let leads = self.find(&leads).collect_vec();
        let (run, cap) = runs.into_iter().find_map(|run| {
            let phrase = self.0[run.clone()].join(" ");
            let cap = typed::budget(phrase.trim_end_matches(['.', ',', ';']))?;
            let lead = leads.iter().find(|lead| lead.end == run.start);
            // "refunds over $500" is part of the task.
            let daily = phrase.contains("day") || phrase.contains("daily");
            let start = lead.filter(|lead| daily || self.0[lead.start] != "up").map(|it| it.start);
            Some((start.or(daily.then_some(run.start))?..run.end, cap))
        })?;
        self.0.drain(run);
        Some(cap)
    }

    pub fn take_jury(&mut self) -> bool {
        self.find(&JURY).next().map(|phrase| self.0.drain(phrase)).is_some()
    }

    /// The column in `grouped by query`.
    pub fn take_group(&mut self) -> Option<String> {
        let lead = self.find(&GROUPED).next()?;
        let column = bare(self.0.get(lead.end)?).to_owned();
        self.0.drain(lead.start..=lead.end);
        Some(column)
    }

    /// Where each of the phrases stands, the earlier phrases first.
    fn find(&self, phrases: &[&str]) -> impl Iterator<Item = Range<usize>> + use<> {
        let words = self.0.iter().map(|word| plain(word)).collect_vec();
        let places = |phrase: &&str| {
            let phrase = phrase.split(' ').collect_vec();
            let starts = words.windows(phrase.len()).positions(|run| run == phrase);
            starts.map(|start| start..start + phrase.len()).collect_vec()
        };
        phrases.iter().flat_map(places).collect_vec().into_iter()
    }
}

impl Turn<'_> {
    /// The board in `like ID`, `like NAME` or `like last term`.
    pub fn take_precedent(&self, sentence: &mut Sentence) -> Result<Option<BoardId>> {
        for lead in sentence.find(&LIKE) {
            let boards = self.boards.precedents(self.actor)?;
            let Some(word) = sentence.0.get(lead.end).map(|word| bare(word)) else { continue };
            let named = boards.iter().find(|board| board.id.as_str() == word || board.name == word);
            let last = sentence.find(&LAST).find(|last| last.start == lead.end);
            let (board, end) = match (named, last) {
                (Some(board), _) => (Some(board), lead.end + 1),
                (None, Some(last)) => {
                    let next = sentence.0.get(last.end).map(|word| plain(word));
                    let period =
                        next.is_some_and(|word| PERIODS.iter().any(|it| word.starts_with(it)));
                    let end = last.end + usize::from(period);
                    // In "how much they like last year's model", the phrase runs on.
                    if end < sentence.0.len() && !sentence.0[end - 1].ends_with([',', '.', ';']) {
                        continue;
                    }
                    (boards.first(), end)
                }
                (None, None) if sentence.0.len() == 2 => (None, 2),
                (None, None) => continue,
            };
            let yours =
                boards.iter().take(5).map(|it| format!("{} ({})", it.id, it.name)).join(", ");
            let board = board.ok_or_else(|| match yours.as_str() {
                "" => Error::NotFound("scored board of yours to start from".to_owned()),
                yours => Error::NotFound(format!("such board of yours. You have {yours}")),
            })?;
            sentence.0.drain(lead.start..end);
            return Ok(Some(board.id.clone()));
        }
        Ok(None)
    }
}

fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

fn plain(word: &str) -> String {
    bare(word).to_lowercase()
}
