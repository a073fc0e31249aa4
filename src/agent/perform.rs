//! Carries out commands by calling the use cases.

use super::command::{Command, Request};
use super::conversation::{Cue, Turn};
use super::{Attachment, Reply, Topic, wording};
use crate::boards::{Error, NewLabel, Replacement, Result, Revision, RubricChange, ScoresQuery};
use crate::domain::{Action, PlanNo, RecordId, Score};
use crate::files::Format;

const RECORDS_PER_PAGE: u32 = 10;
const MOST_RECORDS_LISTED: u32 = 100;

impl Turn<'_> {
    pub async fn perform(&mut self, command: Command, cue: &Cue) -> Result<()> {
        let (boards, actor, id) = (self.boards, self.actor, &self.board()?);
        let plan = match (command, cue) {
            (Command::Propose(add), &Cue::RepliesTo(Topic::Plan(plan)))
                if boards.plan(actor, id, plan)?.status.is_open() =>
            {
                boards.revise(actor, id, plan, Revision { add, ..Revision::default() }).await?
            }
            (Command::Propose(actions), _) => boards.propose(actor, id, actions).await?,
            (Command::Revise(plan, revision), _) => {
                boards.revise(actor, id, self.plan_meant(plan, cue)?, revision).await?
            }
            (Command::MakeIt(score), _) => self.make_it(score, cue).await?,
            (Command::Request(Request::Undo { version }), _) => {
                boards.propose_return(actor, id, version)?
            }
            (Command::Request(Request::EditRubric { edits }), _) => {
                return self.propose_rubric(RubricChange::Edit(edits)).await;
            }
            (Command::Request(Request::DraftRubric {}), _) => {
                return self.propose_rubric(RubricChange::Draft).await;
            }
            (Command::Request(request), _) => {
                for reply in self.answer(request).await? {
                    self.say(reply);
                }
                return Ok(());
            }
            (Command::Settle { record, score }, _) => {
                let reply = wording::label_settled(&record, &score);
                boards.label(
                    actor,
                    id,
                    vec![NewLabel { id: record, score, note: None, ruling: true }],
                )?;
                self.say(reply);
                return Ok(());
            }
            (Command::SetApprover { who, allowed }, _) => {
                let reply = wording::approver_set(&who, allowed);
                boards.set_approver(actor, id, who, allowed)?;
                self.say(reply);
                return Ok(());
            }
            (Command::Upkeep(upkeep), _) => return self.upkeep(upkeep),
            (Command::Suggest(upkeep), _) => return self.suggest(upkeep),
            (Command::Decide(decision), _) => return self.decide(decision, cue, true).await,
            (Command::Help, _) => {
                self.say(wording::help());
                return Ok(());
            }
        };
        boards.await_preview(actor, id, plan).await
    }

    pub async fn answer(&self, request: Request) -> Result<Vec<Reply>> {
        let (boards, actor, id) = (self.boards, self.actor, &self.board()?);
        Ok(vec![match request {
            Request::Why { record } => wording::why(&boards.explain(actor, id, &record)?),
            Request::ListRecords { order, count, score, condition, page } => {
                let limit = count.unwrap_or(RECORDS_PER_PAGE).clamp(1, MOST_RECORDS_LISTED);
                let query = ScoresQuery {
                    order,
                    score,
                    condition,
                    limit: Some(limit),
                    skip: page.unwrap_or(1).saturating_sub(1).saturating_mul(limit),
                    ..ScoresQuery::default()
                };
                wording::records(&boards.scores(actor, id, &query)?, &query)
            }
            Request::ShowRules { depth } => wording::rules(&boards.rules(actor, id, depth)?),
            Request::ShowRule { number } => {
                let query = ScoresQuery {
                    rule: Some(number),
                    limit: Some(RECORDS_PER_PAGE),
                    ..ScoresQuery::default()
                };
                wording::rule_with_records(
                    &boards.rule(actor, id, number)?,
                    &boards.scores(actor, id, &query)?,
                )
            }
            Request::ShowPoints {} => wording::points(&boards.points(actor, id)?),
            Request::ShowCriteria { criterion: None } => {
                wording::criteria(&boards.criteria(actor, id)?)
            }
            Request::ShowCriteria { criterion: Some(name) } => {
                wording::criterion(&boards.criterion(actor, id, &name)?)
            }
            Request::DescribeScores { score } => {
                wording::descriptions(&boards.describe(actor, id, score.as_ref()).await?)
            }
            Request::ShowScores {} => match boards.overview(actor, id)? {
                overview if overview.version.is_some() => wording::standing(&overview),
                overview => overview.jobs.last().map_or_else(
                    || wording::what_is_waiting(&overview),
                    |view| wording::job(&overview, &view.job),
                ),
            },
            Request::ShowActions {} => wording::actions(&boards.actions(actor, id)?),
            Request::ShowPlans { number: Some(number) } => {
                wording::plan(&boards.plan(actor, id, number)?)
            }
            Request::ShowPlans { number: None } => {
                let overview = boards.overview(actor, id)?;
                if overview.open_plans.is_empty() {
                    wording::what_is_waiting(&overview)
                } else {
                    return overview
                        .open_plans
                        .iter()
                        .map(|&plan| Ok(wording::plan(&boards.plan(actor, id, plan)?)))
                        .collect();
                }
            }
            Request::ShowHistory {} => {
                wording::history(&boards.versions(actor, id, None, RECORDS_PER_PAGE * 2)?)
            }
            Request::Diff { from, to } => wording::diff(&boards.diff(actor, id, from, to)?),
            Request::ShowAgreement {} => wording::agreement(&boards.label_report(actor, id, None)?),
            Request::ShowJudges {} => wording::judges(&boards.overview(actor, id)?),
            Request::ShowJudgePrompt {} => wording::judge_prompt(&boards.judge_prompt(actor, id)?),
            Request::ShowCost {} => wording::spent(boards.overview(actor, id)?.spent),
            Request::Export { format } => Reply {
                export: Some(Attachment::scores(id.clone(), format.unwrap_or(Format::Csv))),
                ..wording::export(&boards.label_report(actor, id, None)?)
            },
            Request::Page {} if !boards.can_link(actor, id)? => wording::page_as_file(id.clone()),
            Request::Page {} => wording::page_as_link(id.clone()),
            Request::ClosePage {} => wording::links_ended(boards.revoke_links(actor, id)?),
            Request::Review {} => self.next_to_review(None)?,
            Request::Label { record, score, note } => self.label(record, score, note)?,
            Request::ShowRubric {} => wording::rubric(&boards.rubric(actor, id, false)?),
            Request::ExportRubric {} => {
                boards.export_rubric(actor, id, None)?;
                let export = Some(Attachment::scores(id.clone(), Format::Rubric));
                Reply { export, ..wording::rubric_export(&boards.rubric(actor, id, false)?) }
            }
            Request::ShowUngrounded {} => wording::ungrounded(&boards.ungrounded(actor, id)?),
            Request::Audit {} => wording::audit(&boards.request_audit(actor, id)?),
            Request::Undo { .. } | Request::EditRubric { .. } | Request::DraftRubric {} => {
                return Err(Error::Invalid("that is a change, not a question".to_owned()));
            }
        }])
    }

    /// Labelling a record from one's queue brings up the next.
    fn label(&self, record: RecordId, score: Score, note: Option<String>) -> Result<Reply> {
        let id = self.board()?;
        let noted = wording::label_noted(&record, &score);
        let due = self.boards.overview(self.actor, &id)?.jury.map(|it| it.labels_at_next_trial);
        let queued = or_none_yet(self.boards.review(self.actor, &id, 1))?
            .first()
            .is_some_and(|next| next.id == record);
        self.boards.label(
            self.actor,
            &id,
            vec![NewLabel { id: record, score, note, ruling: false }],
        )?;
        if let Some(jury) = self.boards.overview(self.actor, &id)?.jury {
            let noted = wording::jury_noted(&noted, &jury);
            // The gate's result follows, and may make more labels needless.
            let tried = jury.labels_at_next_trial > due.unwrap_or_default();
            return if queued && !tried {
                self.next_to_review(Some(noted))
            } else {
                Ok(Reply::text(noted))
            };
        }
        if queued {
            return self.next_to_review(Some(noted));
        }
        Ok(wording::label_changes_nothing(&noted))
    }

    fn next_to_review(&self, preface: Option<String>) -> Result<Reply> {
        let id = self.board()?;
        let scale = self.boards.snapshot(self.actor, &id)?.scale().clone();
        Ok(wording::review(preface, self.boards.review(self.actor, &id, 1)?.first(), &scale))
    }

    async fn make_it(&self, score: Score, cue: &Cue) -> Result<PlanNo> {
        let (boards, actor, id) = (self.boards, self.actor, &self.board()?);
        if let Some(Topic::Record(record)) = cue.topic() {
            return boards.propose(actor, id, vec![Action::pin(record.clone(), score)]).await;
        }
        let plan = boards.plan(actor, id, self.plan_meant(None, cue)?)?;
        let mut scored = plan
            .actions
            .into_iter()
            .enumerate()
            .filter_map(|(index, action)| Some((index + 1, action.with_score(score.clone())?)));
        match (scored.next(), scored.next()) {
            (Some((step, with)), None) => {
                boards
                    .revise(
                        actor,
                        id,
                        plan.number,
                        Revision {
                            replace: vec![Replacement { step, with }],
                            ..Revision::default()
                        },
                    )
                    .await
            }
            _ => Err(Error::Invalid(format!(
                "say which step should change and how, as in \"step 1: pin 12 {score}\""
            ))),
        }
    }
}

/// Before a board's first scores, it has no criteria, rules or actions.
pub fn or_none_yet<T>(found: Result<Vec<T>>) -> Result<Vec<T>> {
    match found {
        Err(Error::NotScored) => Ok(Vec::new()),
        found => found,
    }
}
