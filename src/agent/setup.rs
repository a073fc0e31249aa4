//! From an upload and a sentence to a board with an estimate, asking for whatever is missing.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::conversation::Turn;
use super::jury::JuryDraft;
use super::opening::Sentence;
use super::{Reply, wording};
use crate::boards::{Error, NewBoard, Precedent, Result, StashId};
use crate::domain::{BoardId, Cap, Method, NoticeNo, Passage, Scale, checks_claims, fail_or_pass};
use crate::files::{self, ColumnChoice, Upload};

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
    uploads: StashId,
    task: Option<String>,
    scale: Option<Scale>,
    effort: Option<u8>,
    columns: ColumnChoice,
    /// They spoke of a rubric, so no board is made without one.
    pub wants_rubric: bool,
    daily_budget: Option<Cap>,
    /// The board whose task, criteria and conditions it starts from.
    like: Option<BoardId>,
    jury: JuryDraft,
}

impl Turn<'_> {
    pub async fn receive(&mut self, uploads: &[Upload], text: &str) -> Result<()> {
        self.drop_outdated_draft()?;
        if self.receive_for_jury(uploads, text).await? {
            return Ok(());
        }
        if self.conversation.board.is_some() && self.conversation.draft.is_none() {
            return self.receive_on_board(uploads, text).await;
        }
        let mut draft = self.conversation.draft.clone().unwrap_or_default();
        let mut uploads = uploads.to_vec();
        match self.boards.stashed(&draft.uploads)?.first() {
            Some(records) if uploads.len() == 1 && says(text, &["context", "quer"]) => {
                uploads.insert(0, records.clone())
            }
            Some(_) => draft.columns = ColumnChoice::default(),
            None => draft.task = None,
        }
        self.note(&mut draft, text)?;
        // An unreadable file is refused before anything is kept.
        files::read_uploads(&uploads, &draft.columns, None)?;
        draft.uploads = self.boards.stash(self.actor, &uploads)?;
        let rubric = self.conversation.rubric.take();
        self.drop_draft()?;
        self.conversation.rubric = rubric;
        self.advance(draft).await
    }

    /// Whether the message was part of setting up.
    pub async fn continue_setup(&mut self, text: &str, addressed: bool) -> Result<bool> {
        self.drop_outdated_draft()?;
        let Some(mut draft) = self.conversation.draft.clone() else {
            let mut sentence = Sentence::new(text);
            let empty =
                addressed && self.conversation.board.is_none() && sentence.take_empty_board();
            if empty {
                let mut draft = Draft::default();
                self.note(&mut draft, &sentence.rest())?;
                self.advance(draft).await?;
            }
            return Ok(empty);
        };
        let like = addressed.then(|| self.take_precedent(&mut Sentence::new(text)));
        if let Some(like) = like.transpose()?.flatten() {
            (draft.like, draft.task, draft.scale) = (Some(like), None, None);
        } else if text.trim_end_matches('.').eq_ignore_ascii_case("no rubric") {
            (draft.wants_rubric, self.conversation.rubric) = (false, None);
        } else if !draft.set(text)? {
            if self.conversation.board.is_some() || text.eq_ignore_ascii_case("help") {
                return Ok(false);
            }
            let before = draft.clone();
            self.note(&mut draft, text)?;
            if draft == before && !addressed {
                return Ok(true);
            }
        }
        match self.advance(draft).await {
            // "read the brief first", said to a colleague, names no column.
            Err(Error::File(_)) if !addressed => Ok(true),
            advanced => advanced.map(|()| true),
        }
    }

    pub fn drop_draft(&mut self) -> Result<()> {
        self.conversation.rubric = None;
        self.conversation
            .draft
            .take()
            .map_or(Ok(()), |draft| self.boards.discard_stash(&draft.uploads))
    }

    pub fn drop_outdated_draft(&mut self) -> Result<()> {
        match (&self.conversation.board, &self.conversation.draft) {
            (Some(id), Some(_)) if !self.boards.is_untouched(self.actor, id)? => self.drop_draft(),
            _ => Ok(()),
        }
    }

    /// Takes all that a sentence says of the board to be made.
    fn note(&self, draft: &mut Draft, text: &str) -> Result<()> {
        let mut sentence = Sentence::new(text);
        draft.jury.wanted |= sentence.take_jury();
        draft.daily_budget = sentence.take_budget().or(draft.daily_budget);
        draft.columns.group = sentence.take_group().or(draft.columns.group.take());
        let like = self.take_precedent(&mut sentence)?;
        draft.note(&sentence.rest());
        if like.is_some() {
            (draft.like, draft.task) = (like, None);
        }
        Ok(())
    }

    pub async fn advance(&mut self, draft: Draft) -> Result<()> {
        self.advance_with(draft, Vec::new()).await
    }

    pub async fn advance_with(&mut self, draft: Draft, knowledge: Vec<Passage>) -> Result<()> {
        self.conversation.draft.get_or_insert_with(|| draft.clone());
        let uploads = self.boards.stashed(&draft.uploads)?;
        let like =
            draft.like.as_ref().map(|id| self.boards.precedent(self.actor, id)).transpose()?;
        let preset = draft.jury.preset(draft.task.as_deref());
        let task = preset.map(|preset| preset.to_string()).or(draft.task.clone());
        let scale = draft.scale.clone().or(preset.map(|_| fail_or_pass()));
        let rubric = self.conversation.rubric.clone().filter(|_| !draft.jury.wanted);
        let mut brief = Precedent::brief(like.as_ref(), rubric.as_ref(), task, scale);
        brief.iter_mut().filter(|_| draft.jury.wanted).for_each(|it| it.method = Method::Jury);
        let citations = brief.as_ref().is_some_and(|it| checks_claims(it.method, &it.task));
        let columns = ColumnChoice { citations, ..draft.columns.clone() };
        let intake = files::read_uploads(&uploads, &columns, None)?;
        let found = intake.summary();
        if draft.wants_rubric && !draft.jury.wanted && rubric.is_none() && like.is_none() {
            self.say(wording::rubric_wanted(&found));
        } else if let Some(mut brief) = brief {
            brief.effort = draft.effort.or(brief.effort);
            let mut new = NewBoard::new(files::name_of(&uploads), brief, intake)?;
            new.daily_budget = draft.daily_budget;
            like.map(|like| new.inherit(like)).transpose()?;
            new.knowledge = self.knowledge_with(knowledge)?;
            let jury = draft.jury.setup.clone();
            self.boards.set_up_jury(self.actor, &mut new, jury, draft.like.as_ref())?;
            let id = self
                .boards
                .create_in_place_of(
                    self.actor,
                    new,
                    rubric,
                    self.conversation.board.as_ref(),
                    &draft.uploads,
                )
                .await?;
            (self.conversation.board, self.conversation.untold) = (Some(id), NoticeNo(0));
        } else {
            self.say(wording::missing(
                &found,
                draft.task.is_some() || rubric.is_some(),
                draft.scale.is_some(),
            ));
        }
        self.conversation.draft = Some(draft);
        Ok(())
    }

    async fn receive_on_board(&mut self, uploads: &[Upload], text: &str) -> Result<()> {
        let (boards, actor, id) = (self.boards, self.actor, &self.board()?);
        if says(text, &["label"]) {
            let count = boards.import_labels(actor, id, uploads)?;
            self.say(Reply::text(format!("Noted {count} labels.")));
            self.say(wording::agreement(&boards.label_report(actor, id, None)?));
        } else if says(text, &["add", "append", "more"])
            || boards.snapshot(actor, id)?.records.live_count() == 0
        {
            let added = boards.add_uploads(actor, id, uploads)?;
            let placed = boards.await_placed(actor, id, &added.ids).await?;
            self.say(wording::added(&added, &placed));
        } else {
            self.say(wording::what_is_this_file());
        }
        Ok(())
    }
}

impl Draft {
    /// Takes a setting such as `scale 1-5` or `read title, body`. Returns whether it was one.
    fn set(&mut self, text: &str) -> Result<bool> {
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
    fn note(&mut self, sentence: &str) {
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

pub fn says(text: &str, stems: &[&str]) -> bool {
    text.to_lowercase().split_whitespace().any(|word| stems.iter().any(|it| word.starts_with(it)))
}

/// The scale that a sentence names, and the sentence without it.
fn split_scale(sentence: &str) -> (Option<Scale>, String) {
    let words = sentence.split_whitespace().collect_vec();
    let scale_in = |run: &[&str]| -> Option<Scale> {
        let phrase = run.join(" ");
        let phrase = phrase.trim_matches(['(', ')', '.', ',', ':', ';', '?', '!']);
        match phrase.to_lowercase().as_str() {
            "pass/fail" | "fail/pass" | "pass or fail" => Scale::named(["fail", "pass"]).ok(),
            "yes/no" | "yes or no" => Scale::named(["no", "yes"]).ok(),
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
