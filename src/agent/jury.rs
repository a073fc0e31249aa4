//! Setting up a jury board in conversation.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::conversation::Turn;
use super::setup::says;
use super::wording;
use crate::boards::{Error, JurySetup, Result, read_knowledge};
use crate::domain::{Gate, Method, Passage, Preset, parse_number};
use crate::files::Upload;

/// What may stand around a preset's name without making the task another one.
const AROUND_PRESET: &str = "score rate grade judge check evaluate test please these this them the \
                             their answers replies responses rows file for on preset";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JuryDraft {
    pub wanted: bool,
    pub setup: JurySetup,
}

impl JuryDraft {
    /// Takes a setting such as `judges a, b` or `sample 30`. Returns whether it was one.
    pub fn set(&mut self, name: &str, value: &str) -> bool {
        let (setup, number) = (&mut self.setup, parse_number(value));
        match (name, value.strip_prefix("prompt:")) {
            ("method", _) if value.eq_ignore_ascii_case("jury") => self.wanted = true,
            _ if !self.wanted => return false,
            ("judges", _) => {
                setup.judges = value.split(',').map(|it| it.trim().to_owned()).collect()
            }
            ("judge", Some(prompt)) => setup.prompt = Some(prompt.trim().to_owned()),
            ("sample", _) if number.is_some() => setup.sample = number.map(|size| size as u32),
            ("gate", _) if number.is_some() => {
                setup.gate = Some(Gate { kappa: number, ..Gate::default() })
            }
            _ => return false,
        }
        true
    }

    /// The preset that a task such as "check these answers for accuracy" asks for.
    pub fn preset(&self, task: Option<&str>) -> Option<Preset> {
        let task = task.filter(|_| self.wanted)?.to_lowercase();
        let words = task.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let named = words.filter(|word| !AROUND_PRESET.split(' ').contains(word));
        named.exactly_one().ok()?.parse().ok()
    }
}

impl Turn<'_> {
    /// Takes a jury board's knowledge base, ratings or labels. Returns whether the files were any of those.
    pub async fn receive_for_jury(&mut self, uploads: &[Upload], text: &str) -> Result<bool> {
        let (boards, actor) = (self.boards, self.actor);
        let Some(id) = self.conversation.board.clone() else { return Ok(false) };
        if boards.snapshot(actor, &id)?.brief.method != Method::Jury {
            return Ok(false);
        }
        let noted = if says(text, &["knowledge"]) {
            let draft = self.conversation.draft.clone().ok_or_else(knowledge_is_fixed)?;
            self.advance_with(draft, read_knowledge(uploads)?).await?;
            return Ok(true);
        } else if says(text, &["rating"]) {
            wording::imported(boards.import_ratings(actor, &id, uploads)?, "rating")
        } else if says(text, &["labels"]) {
            wording::imported(boards.import_labels(actor, &id, uploads)?, "label")
        } else {
            return Ok(false);
        };
        // A later setting would make the board afresh, without them.
        self.drop_draft()?;
        self.say(noted);
        Ok(true)
    }

    /// The knowledge base of the board being set up, with documents added or replaced.
    pub fn knowledge_with(&self, added: Vec<Passage>) -> Result<Vec<Passage>> {
        let Some(id) = &self.conversation.board else { return Ok(added) };
        let mut passages = self.boards.snapshot(self.actor, id)?.evidence.jury.knowledge.clone();
        let sent = added.iter().map(|passage| &passage.source).dedup().collect_vec();
        passages.retain(|passage| !sent.contains(&&passage.source));
        passages.extend(added);
        Ok(passages)
    }
}

fn knowledge_is_fixed() -> Error {
    Error::Conflict(
        "a knowledge base comes before a board's labels, its ratings and the yes to its estimate. \
         For other documents, make a new board like this one"
            .to_owned(),
    )
}
