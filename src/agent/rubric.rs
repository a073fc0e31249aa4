//! Rubrics in conversation: pasted or attached, edited, and shown to the model.

use super::conversation::Turn;
use super::{Message, wording};
use crate::boards::{Error, Result, RubricChange, RubricSource};
use crate::domain::PlanStatus;
use crate::files::Upload;

impl Turn<'_> {
    /// Takes the rubric that a message pastes or attaches. Returns whether it had one.
    pub async fn take_rubric(&mut self, message: &Message) -> Result<bool> {
        let (mut records, text) = (message.uploads.clone(), message.text.as_str());
        let (source, sentence) = match (pasted(text), self.rubric_among(&records, text)) {
            (Some((sentence, rubric)), _) => (RubricSource::Text(rubric).checked()?, sentence),
            (None, Some(at)) => (RubricSource::read(&records.remove(at))?, text),
            (None, None) => return Ok(false),
        };
        self.drop_outdated_draft()?;
        if self.conversation.board.is_some() && self.conversation.draft.is_none() {
            if !records.is_empty() {
                return Err(Error::Invalid(
                    "there is already a board here. Send the rubric alone".to_owned(),
                ));
            }
            return self.propose_rubric(RubricChange::Use(source)).await.map(|()| true);
        }
        self.check_draft_is_theirs()?;
        self.conversation.rubric = Some(source);
        match self.conversation.draft.clone() {
            _ if !records.is_empty() => self.receive(&records, sentence).await?,
            Some(draft) => self.advance(draft).await?,
            None => self.say(wording::records_wanted()),
        }
        Ok(true)
    }

    pub async fn propose_rubric(&mut self, change: RubricChange) -> Result<()> {
        let (boards, actor, id) = (self.boards, self.actor, &self.board()?);
        let number = boards.propose_rubric(actor, id, change).await?;
        boards.await_preview(actor, id, number).await?;
        // People should read a rubric before they are asked to pay for its preview.
        let plan = boards.plan(actor, id, number)?;
        if plan.status == PlanStatus::Gathering {
            self.say(wording::plan(&plan));
        }
        Ok(())
    }

    /// The rubric that an edit would change, as people see it.
    pub fn rubric_in_question(&self) -> Result<Option<String>> {
        match self.boards.rubric(self.actor, &self.board()?, true) {
            Err(Error::NotFound(_)) => Ok(None),
            found => Ok(Some(found?.rubric.to_string())),
        }
    }

    /// A bundle, a file named as a rubric, or what a message about a rubric can only mean by it.
    fn rubric_among(&self, uploads: &[Upload], text: &str) -> Option<usize> {
        let text = text.to_lowercase();
        let adding = text.split_whitespace().any(|word| word == "add" || word.starts_with("label"));
        let is_named = |upload: &Upload| {
            let name = upload.name.to_lowercase();
            RubricSource::is_bundle(upload) || (name.contains("rubric") && !adding)
        };
        let (draft, has_board) =
            (self.conversation.draft.as_ref(), self.conversation.board.is_some());
        let meant = !adding && (text.contains("rubric") || draft.is_some_and(|it| it.wants_rubric));
        uploads.iter().position(is_named).or(match uploads {
            [_] if meant && (has_board || draft.is_some()) => Some(0),
            [a, b] if meant && a.is_table() != b.is_table() => Some(usize::from(a.is_table())),
            _ => None,
        })
    }
}

/// What comes before and after "rubric:", where that opens the message or ends its first line.
fn pasted(message: &str) -> Option<(&str, String)> {
    let at = message.to_ascii_lowercase().find("rubric:")?;
    let (before, after) = (&message[..at], &message[at + "rubric:".len()..]);
    let ends_line = after.trim_start_matches([' ', '\r']).starts_with(['\n', '`']);
    let rubric = after.replace("```", "");
    let is_own = !before.contains(['\n', '>', '`']) && (ends_line || before.trim().is_empty());
    (is_own && !rubric.trim().is_empty()).then_some((before, rubric))
}
