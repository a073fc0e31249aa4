//! From an upload and a sentence to a board with an estimate, asking for whatever is missing.

mod draft;
mod opening;

pub use draft::Draft;

use super::conversation::Turn;
use super::wording;
use crate::boards::{Error, Outline, Result};
use crate::domain::{Method, Passage};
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
        self.check_draft_is_theirs()?;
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
        let no_board = self.conversation.board.is_none();
        if text.eq_ignore_ascii_case("help") {
            return Ok(false);
        } else if let Err(refusal) = self.check_draft_is_theirs() {
            let sets_up = no_board || draft.set(text).unwrap_or(true);
            return if sets_up && addressed { Err(refusal) } else { Ok(sets_up) };
        }
        let like = addressed.then(|| self.take_precedent(&mut Sentence::new(text)));
        if let Some(like) = like.transpose()?.flatten() {
            (draft.like, draft.task, draft.scale) = (Some(like), None, None);
        } else if text.trim_end_matches('.').eq_ignore_ascii_case("no rubric") {
            (draft.wants_rubric, self.conversation.rubric) = (false, None);
        } else if !draft.set(text)? {
            if !no_board {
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

    /// Anyone else would take the board over, or put their file or rubric in it.
    pub fn check_draft_is_theirs(&self) -> Result<()> {
        match self.conversation.draft.as_ref().and_then(|draft| draft.by.as_ref()) {
            Some(by) if by.id != self.actor.person.id => Err(Error::Conflict(format!(
                "someone else's board is being set up here. Ask {}, or start a conversation of your own",
                by.name
            ))),
            _ => Ok(()),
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

    /// Makes the board afresh from the draft, or asks for what it still lacks.
    pub async fn advance_with(&mut self, mut draft: Draft, knowledge: Vec<Passage>) -> Result<()> {
        self.check_draft_is_theirs()?;
        draft.by = Some(self.actor.person.clone());
        self.conversation.draft.get_or_insert_with(|| draft.clone());
        let (boards, actor) = (self.boards, self.actor);
        let uploads = boards.stashed(&draft.uploads)?;
        let read = |columns: &_| Ok(files::read_uploads(&uploads, columns, None)?);
        let found = || read(&draft.columns).map(|intake| intake.summary());
        let (jury, preset) = (draft.jury.wanted, draft.jury.preset(draft.task.as_deref()));
        let rubric = self.conversation.rubric.clone().filter(|_| !jury);
        let outline = Outline {
            name: files::name_of(&uploads),
            task: preset.map(|preset| preset.to_string()).or(draft.task.clone()),
            scale: draft.scale.clone(),
            like: draft.like.clone(),
            rubric: rubric.as_ref(),
            method: jury.then_some(Method::Jury),
            objective: None,
            effort: draft.effort,
            columns: draft.columns.clone(),
            jury: draft.jury.setup.clone(),
            knowledge: self.knowledge_with(knowledge)?,
            daily_budget: draft.daily_budget,
        };
        if draft.wants_rubric && !jury && rubric.is_none() && draft.like.is_none() {
            self.say(wording::rubric_wanted(&found()?));
        } else if let Some(new) = boards.fill_in(actor, outline, read)? {
            let old = self.conversation.board.as_ref();
            let id = boards.create_in_place_of(actor, new, rubric, old, &draft.uploads).await?;
            self.conversation.turn_to(id);
        } else {
            let has_task = draft.task.is_some() || rubric.is_some();
            self.say(wording::missing(&found()?, has_task, draft.scale.is_some()));
        }
        self.conversation.draft = Some(draft);
        Ok(())
    }

    async fn receive_on_board(&mut self, uploads: &[Upload], text: &str) -> Result<()> {
        let (boards, actor, id) = (self.boards, self.actor, &self.board()?);
        if says(text, &["label"]) {
            self.say(wording::imported(boards.import_labels(actor, id, uploads)?, "label"));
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
