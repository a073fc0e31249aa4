//! Handles one stored event: works out what it says, and hands that to the agent.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;

use super::memos::{About, Choice, Thread, Waiting, name_of};
use super::platform::{Act, Failure, Incoming, Part, Room, Said};
use super::wording;
use super::worker::{Setback, Step, Worker, unless_refused};
use crate::agent::{self, Addressee, Message, Reply, Topic};
use crate::boards::{Error, Fault, MemoBatch};
use crate::domain::{Actor, BoardId};
use crate::files::{self, MAX_UPLOAD_BYTES, Upload};

const DOWNLOAD_TRIES: u32 = 3;
/// The agent asks for a file to be sent with one of these, and says nothing of a mention.
const FILE_WORDS: [&str; 2] = ["add", "labels"];

impl Worker<'_> {
    pub async fn handle(&mut self, waiting: Waiting) -> Step {
        let event = &waiting.event;
        if event.opens {
            return self.open(waiting).await;
        }
        let reply = match AssertUnwindSafe(self.answer(&waiting)).catch_unwind().await {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(Setback::Platform(Failure::Refused(cause)))) => Reply::text(cause),
            Ok(Err(passing @ Setback::Platform(_))) => return Err(passing),
            Ok(Err(Setback::Boards(error))) if error.classify().0 != Fault::Internal => {
                agent::wording::refusal(&error)
            }
            Ok(Err(Setback::Boards(error))) => {
                tracing::error!(%error, "a message could not be answered");
                wording::went_wrong()
            }
            Err(_panic) => wording::went_wrong(),
        };
        self.finish(&waiting, event.act.is_for_bot().then_some(reply).as_slice())
    }

    /// Makes the event's thread, and puts the event back in line there.
    async fn open(&self, waiting: Waiting) -> Step {
        let (platform, event) = (&self.hub.platform, &waiting.event);
        let mut room = event.room.clone();
        let mut batch = MemoBatch::default().remove::<Waiting>(waiting.name());
        let mut request = None;
        if room.thread.is_none() {
            let sender = unless_refused(platform.identify(&event.sender).await)?;
            let opening = wording::thread_opened(sender.map(|sender| sender.name));
            let part = Part { nonce: name_of(&event.id), ..self.line(&opening) };
            room.thread = unless_refused(platform.post(&room, &part).await)?.flatten();
            request = event.said().map(|said| said.text.clone());
        }
        let opened = match room.thread {
            Some(_) => platform.open_thread(&room, &wording::thread_title(event.said())).await,
            None => return Ok(self.boards.save_memos(batch)?),
        };
        if let Err(Failure::Refused(cause)) = opened {
            let part = self.line(&wording::no_thread(&cause));
            unless_refused(platform.post(&room.outside_thread(), &part).await)?;
            return Ok(self.boards.save_memos(batch)?);
        }
        opened?;
        let place = self.hub.place(&room);
        if request.is_some() {
            let speaker = Some(event.sender.id.clone());
            let thread = Thread { request, speaker, ..Thread::new(place.clone(), room.clone()) };
            batch = batch.put(&place, &thread);
        }
        let event = Incoming { room, opens: false, ..waiting.event };
        let moved = Waiting { place, event, ..waiting };
        self.boards.save_memos(batch.put(moved.name(), &moved))?;
        self.hub.wake(&moved.place);
        Ok(())
    }

    async fn answer(&mut self, waiting: &Waiting) -> Step {
        let Incoming { sender, room, act, .. } = &waiting.event;
        let identity = self.hub.platform.identify(sender).await?;
        let home = Room { space: identity.space.or(room.space.clone()), ..room.clone() };
        if let Some(refusal) = self.hub.refusal(&home) {
            return Err(Failure::Refused(refusal).into());
        }
        let actor = self.actor(&sender.id, identity.name);
        let message = |text: &str| Message::new(actor.clone(), self.thread.place.clone(), text);
        match act {
            Act::React { message: on, yes } => {
                let word = if *yes { "yes" } else { "no" };
                let Some(topic) = self.topic_of(on)? else { return self.finish(waiting, &[]) };
                self.hear(waiting, Message { reply_to: Some(topic), ..message(word) }, false).await
            }
            Act::Press(value) => match self.recall(value)? {
                Some(Choice::Send { command, topic, private }) => {
                    let message = Message { reply_to: topic, ..message(&command) };
                    self.hear(waiting, message, private).await
                }
                Some(Choice::Reveal { to, reply }) if to == sender.id => {
                    self.finish(waiting, &[*reply])
                }
                Some(Choice::Reveal { .. }) => self.finish(waiting, &[wording::not_yours()]),
                None => self.finish(waiting, &[wording::dead_button()]),
            },
            Act::Say(said) => match said.text.split_whitespace().collect::<Vec<_>>()[..] {
                [verb, code] if said.to_bot && verb.eq_ignore_ascii_case("attach") => {
                    self.attach(waiting, &actor, code).await
                }
                _ => {
                    let message = self.read(said, &sender.id, message(&said.text)).await?;
                    self.hear(waiting, message, false).await
                }
            },
        }
    }

    /// Fills a message in with its files, its addressee and what it replies to.
    async fn read(&mut self, said: &Said, from: &str, mut message: Message) -> Step<Message> {
        if let Some(original) = &said.reply_to {
            message.reply_to = self.topic_of(original)?;
        }
        let to_others = said.to_others || (said.reply_to.is_some() && message.reply_to.is_none());
        let expected = match self.board() {
            None => self.thread.speaker.as_deref() == Some(from),
            Some(_) => FILE_WORDS.iter().any(|word| said.text.eq_ignore_ascii_case(word)),
        };
        message.addressee = match (said.to_bot, to_others) {
            (true, _) => Addressee::Agent,
            (false, true) => Addressee::SomeoneElse,
            _ if expected && !said.files.is_empty() => Addressee::Agent,
            _ => Addressee::Unclear,
        };
        self.thread.speaker = (message.addressee == Addressee::Agent).then(|| from.to_owned());
        if message.addressee != Addressee::Agent || said.files.is_empty() {
            return Ok(message);
        }
        message.uploads = self.download(said).await?;
        if let Some(request) = self.thread.request.take().filter(|_| said.text.is_empty()) {
            message.text = request;
        }
        let (verb, rest) = said.text.split_once(' ').unwrap_or((&said.text, ""));
        if self.has_no_threads() && verb.eq_ignore_ascii_case("new") {
            // An unreadable file is refused before the old board is left.
            files::read_uploads(&message.uploads, &Default::default(), None)
                .map_err(Error::from)?;
            self.thread.progress = None;
            self.hub.agent.leave(&message.actor, &message.place).await?;
            message.text = rest.to_owned();
        }
        Ok(message)
    }

    async fn download(&self, said: &Said) -> Step<Vec<Upload>> {
        let mut uploads: Vec<Upload> = Vec::new();
        for file in &said.files {
            uploads.push(match self.hub.platform.download(file).await {
                Err(Failure::Passing { cause, .. }) if self.failures + 1 >= DOWNLOAD_TRIES => {
                    Err(Failure::Refused(wording::not_downloaded(&cause)))
                }
                downloaded => downloaded,
            }?);
            if uploads.iter().map(|upload| upload.bytes.len()).sum::<usize>() > MAX_UPLOAD_BYTES {
                return Err(Failure::Refused(wording::upload_too_large()).into());
            }
        }
        Ok(uploads)
    }

    /// `private` says that the message is a button on a private reply, whose answer is private too.
    async fn hear(&self, waiting: &Waiting, message: Message, private: bool) -> Step {
        let keep = |board: Option<&BoardId>, replies: &[Reply]| {
            let mut replies = replies.to_vec();
            if let Some(first) = replies.first_mut() {
                first.private |= private && first.topic.is_none() && first.closes.is_none();
                if self.has_no_threads() && *first == agent::wording::what_is_this_file() {
                    first.text += wording::START_OVER;
                }
            }
            self.handled(waiting, board, &replies)
        };
        let (platform, room) = (self.hub.platform.clone(), self.thread.room.clone());
        if message.addressee == Addressee::Agent && waiting.event.said().is_some() {
            tokio::spawn(async move { platform.show_typing(&room).await });
        }
        Ok(self.hub.agent.hear_once(message, &waiting.name(), keep).await?)
    }

    /// Both halves may be repeated, so a crash between them does no harm.
    async fn attach(&self, waiting: &Waiting, actor: &Actor, code: &str) -> Step {
        if self.board().is_some() && !self.has_no_threads() {
            return self.finish(waiting, &[wording::thread_taken()]);
        }
        let board = self.boards.attach(actor, code)?;
        let mut replies = vec![wording::attached(&self.boards.overview(actor, &board)?, actor)];
        replies.extend(self.hub.agent.introduce(actor, &self.thread.place, &board).await?);
        Ok(self.boards.save_memos(self.handled(waiting, Some(&board), &replies))?)
    }

    fn finish(&self, waiting: &Waiting, replies: &[Reply]) -> Step {
        Ok(self.boards.save_memos(self.handled(waiting, self.board(), replies))?)
    }

    fn handled(&self, waiting: &Waiting, board: Option<&BoardId>, replies: &[Reply]) -> MemoBatch {
        self.owing(board, replies, Some(&waiting.event.sender)).remove::<Waiting>(waiting.name())
    }

    fn topic_of(&self, message: &str) -> Step<Option<Topic>> {
        Ok(self.recall(message)?.map(|About(topic)| topic))
    }

    /// True of a direct conversation on Discord, which holds one board after another.
    fn has_no_threads(&self) -> bool {
        self.thread.room.thread.is_none()
    }
}

impl Incoming {
    fn said(&self) -> Option<&Said> {
        match &self.act {
            Act::Say(said) => Some(said),
            _ => None,
        }
    }
}
