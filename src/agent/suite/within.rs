//! Speaking to a run's boards from the suite's conversation, as in `accuracy: why q3`.
//!
//! Each board has a conversation of its own within the suite's. Its buttons and topics name the
//! board, so that a late click never lands on another.

use std::mem::take;

use crate::agent::command::{Command, Decision, Request};
use crate::agent::conversation::{Conversation, Cue, Turn};
use crate::agent::typed;
use crate::agent::{Message, Reply, Topic, wording};
use crate::boards::{Error, Result, RubricResult};
use crate::domain::{BoardId, RunNo, same_name};

/// News is told of this many boards, the latest that were spoken to.
const FOLLOWED: usize = 6;

impl Turn<'_> {
    /// The board that a message starts by naming, as `accuracy:`, `run 2 accuracy:` or by id, and the rest.
    pub(super) fn board_named<'t>(&self, text: &'t str) -> Result<Option<(BoardId, &'t str)>> {
        let Some((name, rest)) = text.split_once(':') else { return Ok(None) };
        let own = self.boards.boards_of_runs(self.actor, &self.board()?)?;
        let numbered =
            name.get(..4).filter(|word| word.eq_ignore_ascii_case("run ")).and_then(|_| {
                let (number, rubric) = name[4..].trim().split_once(' ')?;
                Some((RunNo(number.parse().ok()?), rubric))
            });
        let board = match own.into_iter().find(|board| board.as_str() == name) {
            Some(board) => Some(board),
            None => self.rubric_board(numbered.map(|it| it.0), numbered.map_or(name, |it| it.1))?,
        };
        Ok(board.map(|board| (board, rest.trim())))
    }

    /// The board whose suggestion a yes takes up. Any other message lets the suggestion lapse.
    pub(super) fn board_confirmed(&mut self, command: Option<&Command>) -> Option<BoardId> {
        let asking = self.conversation.within.iter_mut().find(|it| it.suggested.is_some())?;
        if matches!(command, Some(Command::Decide(Decision::Yes))) {
            return asking.board.clone();
        }
        asking.suggested = None;
        None
    }

    pub(super) fn rubric_board(&self, run: Option<RunNo>, rubric: &str) -> Result<Option<BoardId>> {
        let results = self.results_of(run)?.into_iter();
        Ok(results
            .filter(|result| same_name(&result.rubric, rubric))
            .map(|result| result.board)
            .next())
    }

    /// Passes on a command that only a board understands. Returns whether it was one.
    pub(super) async fn pass_on_if_typed(
        &mut self,
        message: &Message,
        text: &str,
        cue: &Cue,
    ) -> Result<bool> {
        let results = self.results_of(None)?;
        let mut understood = Vec::new();
        for result in &results {
            understood.extend(self.typed_on(&result.board, text)?.map(|command| (result, command)));
        }
        let in_question = match cue.topic() {
            Some(Topic::Within { board, .. }) if self.typed_on(board, text)?.is_some() => {
                Some(board)
            }
            _ => None,
        };
        let erases =
            |(_, command): &(_, Command)| matches!(command, Command::Upkeep(it) if it.is_erasure());
        let meant: Vec<&BoardId> = match (in_question, understood.as_slice()) {
            (None, []) => return Ok(false),
            // Nothing is erased on a guess at the board.
            (_, all) if all.iter().any(erases) => Vec::new(),
            (Some(board), _) => vec![board],
            (None, [(only, _)]) if results.len() == 1 => vec![&only.board],
            (None, [(_, Command::Request(Request::Review {})), ..]) => {
                let most_withheld = results.iter().rev().max_by_key(|result| result.tally.withheld);
                most_withheld.map(|result| &result.board).into_iter().collect()
            }
            (None, [(_, Command::Request(request)), ..])
                if !matches!(request, Request::Label { .. }) =>
            {
                understood.iter().map(|(result, _)| &result.board).collect()
            }
            (None, _) => Vec::new(),
        };
        if meant.is_empty() {
            self.say(wording::which_rubric(&results, text));
        }
        for board in meant {
            self.pass_on(board, message, cue).await?;
        }
        Ok(true)
    }

    pub(super) async fn pass_on(
        &mut self,
        board: &BoardId,
        message: &Message,
        cue: &Cue,
    ) -> Result<()> {
        let known = self.conversation.within.iter().position(|it| it.board.as_ref() == Some(board));
        let conversation = known.map(|at| self.conversation.within.remove(at));
        let mut turn = Turn::new(self.boards, self.actor, conversation.clone().unwrap_or_default());
        if conversation.is_none() {
            turn.join(board)?;
        }
        let own = match cue.topic() {
            Some(Topic::Within { board: cued, topic }) if cued == board => {
                Some(Topic::clone(topic))
            }
            _ => None,
        };
        let reply_to = own.clone().filter(|_| matches!(cue, Cue::RepliesTo(_)));
        turn.conversation.last_topic = own;
        let heard = Box::pin(turn.hear(&Message { reply_to, ..message.clone() })).await;
        let relayed = self.relay(turn);
        heard.and(relayed)
    }

    /// Tells what has happened on the boards that were spoken to.
    pub fn catch_up_within(&mut self) -> Result<()> {
        let followed = take(&mut self.conversation.within);
        followed.into_iter().try_for_each(|it| self.relay(Turn::new(self.boards, self.actor, it)))
    }

    fn relay(&mut self, mut turn: Turn) -> Result<()> {
        let board = match (turn.catch_up(), turn.conversation.board.clone()) {
            // The board has been erased.
            (Err(Error::NoBoard(_)), _) | (_, None) => {
                self.replies.append(&mut turn.replies);
                return Ok(());
            }
            (caught_up, Some(board)) => caught_up.map(|()| board)?,
        };
        let mut heading = None;
        if !turn.replies.is_empty() {
            heading = Some(self.boards.overview(self.actor, &board)?.name);
        }
        let within = |topic| Topic::Within { board: board.clone(), topic: Box::new(topic) };
        for mut reply in take(&mut turn.replies) {
            reply.text.insert_str(
                0,
                &heading.take().map(|name| format!("[{name}] ")).unwrap_or_default(),
            );
            for button in &mut reply.buttons {
                let named = format!("{board}: {}", button.command);
                reply.text = reply
                    .text
                    .replace(&format!("say: {}", button.command), &format!("say: {named}"));
                button.command = named;
            }
            self.say(Reply {
                topic: reply.topic.map(within),
                closes: reply.closes.map(within),
                ..reply
            });
        }
        let followed: &mut Vec<Conversation> = &mut self.conversation.within;
        followed.push(turn.conversation);
        followed.drain(..followed.len().saturating_sub(FOLLOWED));
        Ok(())
    }

    fn typed_on(&self, board: &BoardId, text: &str) -> Result<Option<Command>> {
        match self.boards.snapshot(self.actor, board) {
            Err(Error::NoBoard(_)) => Ok(None),
            board => Ok(typed::parse_on(&board?, text)),
        }
    }

    /// Empty before the first run.
    fn results_of(&self, run: Option<RunNo>) -> Result<Vec<RubricResult>> {
        match self.boards.suite_run(self.actor, &self.board()?, run) {
            Err(Error::NotFound(_)) if run.is_none() => Ok(Vec::new()),
            run => Ok(run?.rubrics),
        }
    }
}

/// The board whose question a message answers: by a reply, by a decision on its plan or job, or
/// by one word about its record.
pub(super) fn answered<'c>(
    cue: &'c Cue,
    command: Option<&Command>,
    text: &str,
) -> Option<&'c BoardId> {
    let Some(Topic::Within { board, topic }) = cue.topic() else { return None };
    let answers = match (&**topic, command) {
        _ if matches!(cue, Cue::RepliesTo(_)) => true,
        (Topic::Record(_), command) => command.is_none() && !text.contains(' '),
        (_, command) => matches!(command, Some(Command::Decide(_) | Command::Revise(..))),
    };
    answers.then_some(board)
}
