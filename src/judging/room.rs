//! Which records fit in a judge's context. A record is read whole or not at all.

use std::collections::HashSet;

use itertools::Itertools;

use super::JudgingError;
use super::desk::Desk;
use crate::domain::{Text, TextNo};
use crate::model::{estimate_tokens, generous_tokens};

/// Tokens kept for the instructions and the answer, besides the task.
const AROUND_PAIR: u64 = 450;
const AROUND_RECORD: u64 = 800;
/// The embedded model is asked one short question at a time.
const AROUND_CHOICE: u64 = 200;
const IDS_NAMED: usize = 5;

/// How many tokens a text may take, with its context.
pub(super) struct Room<'a> {
    desk: &'a Desk<'a>,
    alone: u64,
    in_pair: u64,
}

impl<'a> Room<'a> {
    pub fn new(desk: &'a Desk) -> Self {
        let context = u64::from(desk.model.profile().context_tokens);
        let free = context.saturating_sub(generous_tokens(&desk.board.brief.task));
        let around = if desk.is_small() { AROUND_CHOICE } else { AROUND_RECORD };
        let alone = free.saturating_sub(around);
        Self { desk, alone, in_pair: (free.saturating_sub(AROUND_PAIR) / 2).min(alone) }
    }

    /// The room left beside instructions and an answer of this many more tokens.
    pub fn less(self, tokens: u64) -> Self {
        Self { alone: self.alone.saturating_sub(tokens), ..self }
    }

    pub fn fits_alone(&self, text: TextNo) -> bool {
        self.fits(text, self.alone, estimate_tokens)
    }

    /// This errs on the safe side, as a text that fails it is still read alone.
    pub fn fits_in_pair(&self, text: TextNo) -> bool {
        self.fits(text, self.in_pair, generous_tokens)
    }

    /// Whether several texts fit in one request.
    pub fn fit_together(&self, texts: impl Iterator<Item = TextNo>) -> bool {
        let texts = texts.filter_map(|text| self.desk.board.records.text(text));
        texts.map(|text| size(text, generous_tokens)).sum::<u64>() <= self.alone
    }

    /// Refuses a job that could read none of its texts.
    pub fn check(&self, texts: &[TextNo]) -> Result<(), JudgingError> {
        if texts.is_empty() || texts.iter().any(|&text| self.fits_alone(text)) {
            return Ok(());
        }
        let profile = self.desk.model.profile();
        Err(JudgingError::NothingFits {
            model: profile.name.clone(),
            context: profile.context_tokens,
        })
    }

    pub fn note_on_unread(&self, texts: &[TextNo]) -> Option<String> {
        let records = self.name_records(texts, |text| !self.fits_alone(text))?;
        Some(format!(
            "Too long for {} to read (over about {} tokens), and so left out: {records}. Shorten \
             the text, or use a model with a longer context.",
            self.desk.model.profile().name,
            self.alone,
        ))
    }

    pub fn note_on_unpaired(&self, texts: &[TextNo]) -> Option<String> {
        let records =
            self.name_records(texts, |text| self.fits_alone(text) && !self.fits_in_pair(text))?;
        Some(format!(
            "Too long for {} to read beside another record (over about {} tokens), and so read \
             whole and scored without comparisons: {records}.",
            self.desk.model.profile().name,
            self.in_pair,
        ))
    }

    fn fits(&self, text: TextNo, room: u64, tokens: fn(&str) -> u64) -> bool {
        // No token is shorter than a byte, which settles most texts without reading them.
        let fits =
            |text| size(text, |part| part.len() as u64) <= room || size(text, tokens) <= room;
        self.desk.board.records.text(text).is_some_and(fits)
    }

    fn name_records(&self, texts: &[TextNo], named: impl Fn(TextNo) -> bool) -> Option<String> {
        let texts: HashSet<TextNo> = texts.iter().copied().filter(|&text| named(text)).collect();
        if texts.is_empty() {
            return None;
        }
        let records = self.desk.board.records.live().map(|(_, record)| record);
        let having = records.filter(|record| record.text.is_some_and(|at| texts.contains(&at)));
        let ids = having.map(|record| &record.id).collect_vec();
        let first = ids.iter().take(IDS_NAMED).join(", ");
        Some(match ids.len() {
            1 => format!("record {first}"),
            ..=IDS_NAMED => format!("records {first}"),
            all => format!("records {first} and {} more", all - IDS_NAMED),
        })
    }
}

fn size(text: &Text, tokens: impl Fn(&str) -> u64) -> u64 {
    tokens(&text.body) + text.context.as_deref().map_or(0, tokens)
}
