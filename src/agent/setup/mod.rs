//! From an upload and a sentence to a board with an estimate, asking for whatever is missing.

mod draft;
mod opening;

pub use draft::Draft;

use super::conversation::Turn;
use super::{Reply, wording};
use crate::boards::{Error, NewBoard, Precedent, Result};
use crate::domain::{Method, NoticeNo, Passage, checks_claims};
use crate::files::{self, ColumnChoice, Upload};
use opening::Sentence;

const ADDING: [&str; 9] = [
    "add",
    "added",
    "adding",
    "additional",
    "additions",
    "append",
    "appended",
    "appending",
    "more",
];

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
        let rubric = self.conversation.rubric.clone().filter(|_| !draft.jury.wanted);
        let (method, scale) = (draft.jury.wanted.then_some(Method::Jury), draft.scale.clone());
        let brief = Precedent::brief(like.as_ref(), rubric.as_ref(), method, task, scale);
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
        } else if asks_to_add(text) || boards.snapshot(actor, id)?.records.live_count() == 0 {
            let added = boards.add_uploads(actor, id, uploads)?;
            let placed = boards.await_placed(actor, id, &added.ids).await?;
            self.say(wording::added(&added, &placed));
        } else {
            self.say(wording::what_is_this_file());
        }
        Ok(())
    }
}

/// Whether a word of the text starts with one of these.
pub fn says(text: &str, stems: &[&str]) -> bool {
    text.to_lowercase().split_whitespace().any(|word| stems.iter().any(|it| word.starts_with(it)))
}

/// Adding needs no approval, so a word that only starts alike, such as "address", must not ask for it.
fn asks_to_add(text: &str) -> bool {
    let text = text.to_lowercase();
    let mut words =
        text.split_whitespace().flat_map(|it| it.split(|c: char| !c.is_alphabetic()).next());
    words.any(|word| ADDING.contains(&word))
}
