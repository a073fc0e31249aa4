//! Delivers the replies owed to a thread, one message at a time.

use itertools::Itertools;

use super::memos::{About, Asked, Choice, Outbox, Question, Whereabouts, is_question, name_of};
use super::parts::{self, Enclosure, Piece};
use super::platform::{Failure, Part, Sender};
use super::wording;
use super::worker::{Step, Worker, unless_refused};
use crate::agent::{self, Button, Reply, Topic};
use crate::boards::MemoBatch;
use crate::domain::BoardId;
use crate::files::Upload;

/// Five rows of five on Discord, and one block on Slack.
const MOST_BUTTONS: usize = 25;
const LABEL_UNITS: usize = 75;

impl Worker<'_> {
    /// Sends the next message.
    pub async fn deliver(&self, mut outbox: Outbox) -> Step {
        let mut batch = MemoBatch::default();
        if let Some(reply) = outbox.replies.front() {
            if let Some(topic) = &reply.closes {
                self.close(topic, &reply.text).await?;
            }
            let pieces = parts::pieces(reply, &*self.hub.platform);
            if let Some(piece) = pieces.get(outbox.sent) {
                let nonce = name_of((outbox.salt, outbox.replies.len(), outbox.sent));
                let mut part = Part { nonce, ..self.assemble(reply, piece)? };
                if let Some((board, asker)) = reply.link_to.as_ref().zip(outbox.asker.as_ref())
                    && piece.last
                {
                    self.add_link(&mut part, board, asker).await?;
                }
                let in_company = self.thread.room.with.is_none();
                match outbox.asker.as_ref().filter(|_| reply.private && in_company) {
                    Some(asker) if self.whisper(reply, asker, part.clone()).await? => {}
                    Some(_) => outbox.sent = pieces.len(),
                    None => batch = self.post(reply, part).await?,
                }
            }
            outbox.sent += 1;
            if outbox.sent >= pieces.len() {
                outbox.replies.pop_front();
                outbox.sent = 0;
            }
        }
        let (board, place) = (self.board(), &self.thread.place);
        Ok(self.boards.save_memos(match outbox.replies.is_empty() {
            true => batch.remove_on::<Outbox>(board, place),
            false => batch.put_on(board, place, &outbox),
        })?)
    }

    /// Returns what must be remembered of the message.
    async fn post(&self, reply: &Reply, mut part: Part) -> Step<MemoBatch> {
        let (platform, room, board) = (&self.hub.platform, &self.thread.room, self.board());
        let mut posted = platform.post(room, &part).await;
        if let Err(Failure::Refused(cause)) = &posted
            && part.file.take().is_some()
        {
            self.add_note(&mut part, &wording::not_attached(cause));
            posted = platform.post(room, &part).await;
        }
        let mut batch = MemoBatch::default();
        let Some((message, topic)) = unless_refused(posted)?.flatten().zip(reply.topic.as_ref())
        else {
            return Ok(batch);
        };
        batch = self.keep(batch, reply, &message, About(topic.clone()));
        if !part.buttons.is_empty() && is_question(reply) {
            let Question(mut asked) =
                self.boards.memo_on(board, name_of(topic))?.unwrap_or_default();
            batch = batch.put(self.hub.qualified(&message), &Whereabouts(room.clone()));
            batch = batch.put_on(board, &message, &Asked(part.text));
            asked.push(message);
            batch = batch.put_on(board, name_of(topic), &Question(asked));
        }
        Ok(batch)
    }

    /// Returns whether it could. If not, the whole reply is held behind a button for the asker.
    async fn whisper(&self, reply: &Reply, to: &Sender, part: Part) -> Step<bool> {
        let (platform, room) = (&self.hub.platform, &self.thread.room);
        match platform.whisper(room, to, &part).await {
            Err(Failure::Refused(_)) => {}
            whispered => return Ok(whispered.map(|()| true)?),
        }
        let reveal = Choice::Reveal { to: to.id.clone(), reply: reply.clone().into() };
        let buttons = self.offer(reply, [(wording::SHOW_ME, reveal)])?;
        let name = platform.identify(to).await?.name;
        let part = Part { buttons, nonce: part.nonce, ..self.line(&wording::held_for(&name)) };
        unless_refused(platform.post(room, &part).await).map(|_| false)
    }

    /// Writes how a question was settled under each message that asked it, in place of its buttons.
    async fn close(&self, topic: &Topic, outcome: &str) -> Step {
        let (platform, board) = (&self.hub.platform, self.board());
        let Some(Question(asked)) = self.boards.memo_on(board, name_of(topic))? else {
            return Ok(());
        };
        let mut batch = MemoBatch::default().remove_on::<Question>(board, name_of(topic));
        for message in asked {
            let text = self.boards.memo_on(board, &message)?.map(|Asked(text)| text);
            let mut part = Part::text(text.unwrap_or_default());
            self.add_note(&mut part, outcome);
            unless_refused(platform.edit(&self.thread.room, &message, &part.text).await)?;
            batch = batch.remove::<Whereabouts>(self.hub.qualified(&message));
            batch = batch.remove_on::<Asked>(board, &message);
        }
        Ok(self.boards.save_memos(batch)?)
    }

    fn assemble(&self, reply: &Reply, piece: &Piece) -> Step<Part> {
        let mut part = Part::text(piece.text.clone());
        if piece.first {
            part.mention = reply.mention.clone();
        }
        if piece.last {
            let buttons = reply.buttons.iter().unique_by(|button| &button.command);
            part.buttons = self.offer(
                reply,
                buttons.take(MOST_BUTTONS).map(|button| {
                    let Button { label, command } = button;
                    let (command, topic) = (command.clone(), reply.topic.clone());
                    (label.as_str(), Choice::Send { command, topic, private: reply.private })
                }),
            )?;
        }
        match piece.enclosure.map(|enclosure| self.enclose(reply, enclosure)) {
            Some(Ok((file, notes))) => {
                part.file = Some(file);
                notes.iter().for_each(|note| self.add_note(&mut part, note));
            }
            Some(Err(cause)) => self.add_note(&mut part, &wording::not_attached(&cause)),
            None => {}
        }
        Ok(part)
    }

    async fn add_link(&self, part: &mut Part, board: &BoardId, asker: &Sender) -> Step {
        let identity = unless_refused(self.hub.platform.identify(asker).await)?;
        let name = identity.map_or_else(|| asker.id.clone(), |identity| identity.name);
        match self.boards.create_link(&self.actor(&asker.id, name), board) {
            Ok(link) => {
                self.add_note(part, &agent::wording::link_terms(&link));
                part.link = Some(link.url);
            }
            Err(error) => self.add_note(part, &agent::wording::refusal(&error).text),
        }
        Ok(())
    }

    /// The file, and what its reader should know of it.
    fn enclose(&self, reply: &Reply, what: Enclosure) -> Result<(Upload, Vec<String>), String> {
        let (file, notes) = tokio::task::block_in_place(|| match what {
            Enclosure::WholeText => Ok((Upload::new("reply.txt", reply.text.clone()), Vec::new())),
            Enclosure::Chart(chart) => {
                let png = chart.png().map_err(|error| error.to_string())?;
                Ok((Upload::new("chart.png", png), Vec::new()))
            }
            Enclosure::Export(export) => {
                let export = export.fetch(self.boards, &self.onlooker());
                let export = export.map_err(|error| agent::wording::refusal(&error).text)?;
                Ok::<_, String>((Upload::new(export.name, export.bytes), export.notes))
            }
        })?;
        Ok((parts::within(file, self.hub.platform.limits().file_bytes)?, notes))
    }

    /// Stores what each button does before it is shown. Returns their labels and values.
    fn offer<'a>(
        &self,
        under: &Reply,
        choices: impl IntoIterator<Item = (&'a str, Choice)>,
    ) -> Step<Vec<(String, String)>> {
        let (mut buttons, mut batch) = (Vec::new(), MemoBatch::default());
        for (label, choice) in choices {
            // With the board in it, a yes to one board's estimate cannot start its successor.
            let value = name_of((self.board(), &choice));
            batch = self.keep(batch, under, &value, choice);
            buttons.push((parts::shortened(label, LABEL_UNITS), value));
        }
        self.boards.save_memos(batch)?;
        Ok(buttons)
    }

    fn add_note(&self, part: &mut Part, note: &str) {
        parts::add_note(&mut part.text, note, &*self.hub.platform);
    }
}
