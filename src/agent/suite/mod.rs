//! A conversation about a suite. Plans, approvals and jobs work as they do on any board.

mod command;
mod interpret;
mod within;

use std::path::Path;

pub use self::command::{SuiteCommand, SuiteRequest};
use super::command::{Command, Decision, Request};
use super::conversation::{Cue, Turn};
use super::typed::{self, Vocabulary};
use super::upkeep::Upkeep;
use super::{Attachment, Message, Reply, SuitePart, Topic, wording};
use crate::boards::{Error, Replacement, Result, Revision};
use crate::domain::*;
use crate::files::{Format, Upload};

impl Turn<'_> {
    /// Returns whether the message was about a suite.
    pub async fn hear_for_suite(
        &mut self,
        message: &Message,
        text: &str,
        cue: &Cue,
        addressed: bool,
    ) -> Result<bool> {
        match &self.conversation.board {
            None if addressed && self.conversation.draft.is_none() => {
                self.open_suite(message, text).await
            }
            Some(id) if self.boards.is_suite(self.actor, id)? => {
                self.hear_on_suite(message, text, cue, addressed).await.map(|()| true)
            }
            _ => Ok(false),
        }
    }

    /// With how it compares with the run before it, if there is one.
    pub fn tell_of_run(&self, id: &BoardId, run: RunNo) -> Result<Reply> {
        let comparison = match self.boards.compare_runs(self.actor, id, None, Some(run)) {
            Err(Error::Conflict(_)) => None,
            compared => Some(compared?),
        };
        Ok(wording::run_finished(
            &self.boards.suite_run(self.actor, id, Some(run))?,
            comparison.as_ref(),
        ))
    }

    async fn open_suite(&mut self, message: &Message, text: &str) -> Result<bool> {
        let targets = self.boards.targets(self.actor).unwrap_or_default();
        match typed::suite::opening(text, &targets, !message.uploads.is_empty()) {
            None => return Ok(false),
            Some(typed::suite::Opening::Targets) => self.say(wording::targets(&targets)),
            Some(typed::suite::Opening::Probe(target)) => self
                .say(wording::probe(&target, &self.boards.probe(self.actor, &target, None).await?)),
            Some(typed::suite::Opening::Suite(target)) => {
                let (documents, tables) = sorted(&message.uploads, "");
                let id = self.boards.create_suite(self.actor, None, &target, &documents)?;
                self.conversation.turn_to(id.clone());
                if !tables.is_empty() {
                    self.boards.propose_edits(self.actor, &id, &[], &tables, Vec::new())?;
                }
            }
        }
        Ok(true)
    }

    async fn hear_on_suite(
        &mut self,
        message: &Message,
        text: &str,
        cue: &Cue,
        addressed: bool,
    ) -> Result<()> {
        let (boards, actor, id) = (self.boards, self.actor, &self.board()?);
        let scale = fail_or_pass();
        let command = typed::parse(text, &Vocabulary { scale: &scale, has_record: &|_| false });
        if let Some(board) = self.board_confirmed(command.as_ref()) {
            return self.pass_on(&board, message, cue).await;
        }
        if let Some((board, rest)) = self.board_named(text)? {
            return self
                .pass_on(&board, &Message { text: rest.to_owned(), ..message.clone() }, cue)
                .await;
        }
        if !message.uploads.is_empty() && addressed {
            let (documents, tables) = sorted(&message.uploads, text);
            return boards.propose_edits(actor, id, &documents, &tables, Vec::new()).map(drop);
        }
        if text.is_empty() && !(addressed && message.text.trim().is_empty()) {
            return Ok(());
        }
        let clarifying = self.conversation.clarifying.take();
        if let Some(command) = typed::suite::parse(text, &boards.targets(actor).unwrap_or_default())
        {
            return self.perform_on_suite(command, cue).await;
        }
        if let Some(board) = within::answered(cue, command.as_ref(), text) {
            return self.pass_on(board, message, cue).await;
        }
        match command {
            Some(Command::Decide(Decision::Yes | Decision::No))
                if clarifying.is_some() && cue.topic().is_none() => {}
            Some(Command::Decide(decision)) => return self.decide(decision, cue, addressed).await,
            Some(Command::Revise(plan, Revision { drop, .. })) if !drop.is_empty() => {
                let revision = Revision { drop, ..Revision::default() };
                return self.perform_on_suite(SuiteCommand::Revise(plan, revision), cue).await;
            }
            Some(
                command @ (Command::SetApprover { .. }
                | Command::Request(
                    Request::ShowPlans { .. } | Request::ShowHistory {} | Request::Undo { .. },
                )),
            ) => return self.perform(command, cue).await,
            _ if self.pass_on_if_typed(message, text, cue).await? => return Ok(()),
            _ => {}
        }
        self.interpret_for_suite(message, text, cue, clarifying, addressed).await
    }

    async fn perform_on_suite(&mut self, command: SuiteCommand, cue: &Cue) -> Result<()> {
        let (boards, actor, id) = (self.boards, self.actor, &self.board()?);
        let plan = match (command, cue) {
            (SuiteCommand::Propose(add), &Cue::RepliesTo(Topic::Plan(plan)))
                if boards.plan(actor, id, plan)?.status.is_open() =>
            {
                boards.revise_edits(actor, id, plan, Revision { add, ..Revision::default() })?
            }
            (SuiteCommand::Propose(edits), _) => {
                boards.propose_edits(actor, id, &[], &[], edits)?
            }
            (SuiteCommand::Revise(plan, revision), _) => {
                boards.revise_edits(actor, id, self.plan_meant(plan, cue)?, revision)?
            }
            (SuiteCommand::RewordStep { plan, step, text }, _) => {
                let plan = self.plan_meant(plan, cue)?;
                let edits = boards.plan_edits(actor, id, plan)?;
                let Some(SuiteEdit::AddQuestion(old)) = edits.get(step.wrapping_sub(1)).cloned()
                else {
                    return Err(Error::Invalid(format!(
                        "step {step} of plan {plan} does not add a question"
                    )));
                };
                let replace = vec![Replacement {
                    step,
                    with: SuiteEdit::AddQuestion(NewQuestion { text, ..old }),
                }];
                boards.revise_edits(actor, id, plan, Revision { replace, ..Revision::default() })?
            }
            (SuiteCommand::Request(request), _) => {
                for reply in self.answer_on_suite(request).await? {
                    self.say(reply);
                }
                return Ok(());
            }
            (SuiteCommand::Erase { confirmed: true }, _) => {
                return self.upkeep(Upkeep::EraseBoard {});
            }
            (SuiteCommand::Erase { confirmed: false }, _) => {
                self.say(wording::confirm_suite_erasure());
                return Ok(());
            }
            (SuiteCommand::Help, _) => {
                self.say(wording::suite_help());
                return Ok(());
            }
        };
        boards.await_preview(actor, id, plan).await
    }

    async fn answer_on_suite(&self, request: SuiteRequest) -> Result<Vec<Reply>> {
        let (boards, actor, id) = (self.boards, self.actor, &self.board()?);
        let suite = boards.suite(actor, id)?;
        Ok(vec![match request {
            SuiteRequest::ShowSuite {} => {
                let overview = boards.overview(actor, id)?;
                let jobs = suite.jobs.iter().map(|job| wording::job(&overview, job));
                return Ok([wording::suite(&suite)].into_iter().chain(jobs).collect());
            }
            SuiteRequest::ShowTargets {} => wording::targets(&boards.targets(actor)?),
            SuiteRequest::ShowPersonas {} => wording::personas(&suite.personas),
            SuiteRequest::ShowRubrics {} => wording::suite_rubrics(&suite.rubrics),
            SuiteRequest::ShowQuestions { page } => {
                wording::questions(&suite.questions, page.unwrap_or(1))
            }
            SuiteRequest::ShowCost {} => wording::spent(suite.spent),
            SuiteRequest::Probe { question } => wording::probe(
                &suite.target,
                &boards.probe_suite(actor, id, question.as_deref()).await?,
            ),
            // Its estimate is told as news.
            SuiteRequest::EstimateRun { target } => {
                return boards.propose_run(actor, id, target.as_deref()).map(|_| Vec::new());
            }
            SuiteRequest::ShowResults { run } => wording::run(&boards.suite_run(actor, id, run)?),
            SuiteRequest::ShowTrend {} => {
                let runs = boards.suite_runs(actor, id, suite.trend_start(), usize::MAX)?;
                return Ok(wording::trends(&runs));
            }
            SuiteRequest::CompareRuns { from, to } => {
                wording::comparison(&boards.compare_runs(actor, id, from, to)?)
            }
            SuiteRequest::Export { table, run, format } => {
                let suite = Some(SuitePart { table, run });
                let file =
                    Attachment { board: id.clone(), format: format.unwrap_or(Format::Csv), suite };
                // A run that does not exist is refused here, where a person can be told.
                file.fetch(boards, actor)?;
                Reply { export: Some(file), ..Reply::text("Here it is.") }
            }
        }])
    }
}

/// Documents for the knowledge base, and tables of questions. The words beside them can overrule their names.
fn sorted(uploads: &[Upload], text: &str) -> (Vec<Upload>, Vec<Upload>) {
    let says = |word: &str| text.to_lowercase().contains(word);
    let is_table = |upload: &Upload| match (says("question"), says("knowledge")) {
        (questions, knowledge) if questions != knowledge && uploads.len() == 1 => questions,
        _ => Format::of_path(Path::new(&upload.name)).is_ok_and(|format| format != Format::Html),
    };
    let (tables, documents): (Vec<_>, Vec<_>) = uploads.iter().cloned().partition(is_table);
    (documents, tables)
}
