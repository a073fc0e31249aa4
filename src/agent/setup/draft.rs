//! What has been said so far of a board that is still to be made.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::agent::jury::JuryDraft;
use crate::boards::{Error, Result, StashId};
use crate::domain::{BoardId, Cap, Person, Scale};
use crate::files::ColumnChoice;

/// Words that ask for scores without saying what of.
const FILLER: [&str; 29] = [
    "rubric", "by", "with", "using", "against", "my", "our", "attached", "is", "score", "rate",
    "grade", "rank", "these", "this", "them", "the", "please", "file", "rows", "for", "on", "a",
    "scale", "of", "from", "here", "can", "you",
];
/// What leads up to a scale in a sentence, longest first.
const BEFORE_SCALE: [&str; 7] =
    ["on a scale of", "on a scale from", "on the scale", "scale of", "scale", "from", "as"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    /// Who began it, and will own the board.
    pub(super) by: Option<Person>,
    pub(super) uploads: StashId,
    pub(super) task: Option<String>,
    pub(super) scale: Option<Scale>,
    pub(super) effort: Option<u8>,
    pub(super) columns: ColumnChoice,
    /// They spoke of a rubric, so no board is made without one.
    pub wants_rubric: bool,
    pub(super) daily_budget: Option<Cap>,
    /// The board whose task, criteria and conditions it starts from.
    pub(super) like: Option<BoardId>,
    pub(super) jury: JuryDraft,
}

impl Draft {
    /// Takes a setting such as `scale 1-5` or `read title, body`. Returns whether it was one.
    pub(super) fn set(&mut self, text: &str) -> Result<bool> {
        let Some((name, value)) = text.split_once(' ') else { return Ok(false) };
        let value = value.trim().trim_start_matches("column ").trim_matches('"');
        let columns = &mut self.columns;
        match name.trim_end_matches(':').to_lowercase().as_str() {
            "task" => self.task = Some(value.to_owned()),
            "scale" => {
                self.scale =
                    Some(value.parse().map_err(|error| Error::Invalid(format!("{error}")))?)
            }
            "read" | "column" | "columns" => {
                columns.read = value.split(',').map(|name| name.trim().to_owned()).collect()
            }
            "effort" if let Ok(effort) = value.parse() => self.effort = Some(effort),
            "id" => columns.id = Some(value.to_owned()),
            "labels" => columns.label = Some(value.to_owned()),
            "group" => columns.group = Some(value.trim_start_matches("by ").to_owned()),
            "context" => columns.context = Some(value.to_owned()),
            name => return Ok(self.jury.set(name, value)),
        }
        Ok(true)
    }

    /// Takes what a sentence says of the scale and the task.
    pub(super) fn note(&mut self, sentence: &str) {
        let (scale, rest) = split_scale(sentence);
        self.wants_rubric |= sentence.to_lowercase().contains("rubric");
        self.scale = scale.or(self.scale.take());
        let plain = |word: &str| word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        if self.task.is_none()
            && rest
                .split_whitespace()
                .map(plain)
                .any(|word| !word.is_empty() && !FILLER.contains(&word.as_str()))
        {
            self.task = Some(rest);
        }
    }
}

/// The scale that a sentence names, and the sentence without it.
fn split_scale(sentence: &str) -> (Option<Scale>, String) {
    let words = sentence.split_whitespace().collect_vec();
    let scale_in = |run: &[&str]| -> Option<Scale> {
        let phrase = run.join(" ");
        let phrase = phrase.trim_matches(['(', ')', '.', ',', ':', ';', '?', '!']);
        match phrase.to_lowercase().as_str() {
            plain if plain.starts_with("out of ") => {
                format!("1-{}", &plain["out of ".len()..]).parse().ok()
            }
            // Any sentence may hold commas, so a list of names counts only as one word.
            _ if phrase.contains(", ") || (phrase.contains(',') && run.len() > 1) => None,
            _ => phrase.replace(" in half points", " by 0.5").parse().ok(),
        }
    };
    let runs = (0..words.len()).flat_map(|start| {
        (start + 1..=words.len().min(start + 6)).rev().map(move |end| start..end)
    });
    let found = runs.filter_map(|run| Some((scale_in(&words[run.clone()])?, run)));
    // In "score these 6-8 grade essays on a scale of 1-4", the scale is the one introduced as such.
    let lead = |start: usize| {
        let before = format!(" {}", words[..start].join(" ").to_lowercase());
        BEFORE_SCALE
            .iter()
            .find(|lead| before.ends_with(&format!(" {lead}")))
            .map_or(0, |lead| lead.split(' ').count())
    };
    match found.min_by_key(|(_, run)| std::cmp::Reverse(lead(run.start))) {
        Some((scale, run)) => (
            Some(scale),
            words[..run.start - lead(run.start)].iter().chain(&words[run.end..]).join(" "),
        ),
        None => (None, sentence.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_gives_the_scale_and_the_task() {
        for (sentence, scale, task) in [
            ("score these 1-4 for urgency", Some("1-4"), Some("score these for urgency")),
            (
                "grade these 6-8 year essays on a scale of 1 to 5 in half points",
                Some("1-5 by 0.5"),
                Some("grade these 6-8 year essays"),
            ),
            ("is the answer polite, pass/fail?", Some("fail,pass"), Some("is the answer polite,")),
            ("clarity, tone, and length", None, Some("clarity, tone, and length")),
            ("please score these A-F", Some("F,D,C,B,A"), None),
            ("rate them out of 10", Some("1-10"), None),
        ] {
            let mut draft = Draft::default();
            draft.note(sentence);
            assert_eq!(
                (draft.scale.map(|scale| scale.to_string()).as_deref(), draft.task.as_deref()),
                (scale, task),
                "{sentence}"
            );
        }
    }
}
