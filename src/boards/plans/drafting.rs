//! From a proposal to a plan with its preview, by way of a job if evidence is lacking.

use super::settle;
use crate::boards::create::{checked_effort, checked_task};
use crate::boards::jury::{drop_outdated, edit_jury};
use crate::boards::rubric;
use crate::boards::rubric::rescoring;
use crate::boards::slots::{current, version, version_number};
use crate::boards::suites::refuse_suite;
use crate::boards::{Boards, Error, Result};
use crate::domain::*;
use crate::steering;
use crate::store::Transaction;

const MAX_ACTIONS_PER_PLAN: usize = 1_000;

impl Boards {
    /// Previews a plan whose job has gathered its evidence.
    pub(in crate::boards) fn finish_plan(
        &self,
        transaction: &mut Transaction,
        number: PlanNo,
    ) -> Result<()> {
        let plan = self.stored_plan(&transaction.state, number)?;
        match self.preview(transaction, plan.clone()) {
            Err(Error::Refused(refusal)) => {
                settle(transaction, plan, PlanStatus::Impossible { cause: refusal.to_string() })
            }
            previewed => previewed?,
        }
        Ok(())
    }

    pub(in crate::boards) fn draft(
        &self,
        transaction: &mut Transaction,
        by: &Person,
        proposal: Proposal,
    ) -> Result<PlanNo> {
        let brief = match &proposal {
            Proposal::Actions(actions)
                if actions.is_empty() || actions.len() > MAX_ACTIONS_PER_PLAN =>
            {
                return Err(Error::Invalid(format!(
                    "a plan has from 1 to {MAX_ACTIONS_PER_PLAN} steps"
                )));
            }
            Proposal::Actions(_) if transaction.state.current.is_none() => {
                return Err(Error::NotScored);
            }
            Proposal::Actions(actions) => {
                refuse_suite(&transaction.state)?;
                brief_for(transaction, actions)?
            }
            Proposal::Suite(_) => transaction.state.brief(),
            Proposal::Rubric(proposed) => rubric::brief_for(transaction, proposed)?,
            Proposal::Restore(to) | Proposal::Undo(to) => {
                self.solution_of(&transaction.state, *to)?.brief
            }
        };
        transaction.state.head.counts.plans += 1;
        let state = &transaction.state;
        let (number, base) = (PlanNo(state.head.counts.plans), version_number(state));
        let plan = Plan {
            number,
            base,
            by: by.clone(),
            proposal,
            brief,
            status: PlanStatus::Gathering,
            preview: None,
        };
        match self.plan_needs(state, &plan)?.forecast(&self.panel)? {
            None if state.current.is_none() => {
                transaction.put_plan(&Plan { status: PlanStatus::Waiting, ..plan });
                transaction.notify(Notice::PlanReady { plan: number });
            }
            None => self.preview(transaction, plan)?,
            Some(forecast) => {
                if let Proposal::Actions(actions) = &plan.proposal {
                    steering::check(&state.board_under(brief), &current(state)?.outcome, actions)?;
                }
                transaction.put_plan(&plan);
                self.add_job(transaction, Purpose::Plan { plan: number }, forecast);
            }
        }
        Ok(number)
    }

    /// The preview is the real solve, stored so that approving has nothing left to decide.
    fn preview(&self, transaction: &mut Transaction, mut plan: Plan) -> Result<()> {
        let state = &transaction.state;
        let (board, before) = (state.board_under(plan.brief), current(state)?.clone());
        plan.base = version(state)?.number;
        let (parent, outcome, changes, mut notes) = match &mut plan.proposal {
            Proposal::Suite(_) => {
                (before.clone(), Outcome::clone(&before.outcome), Vec::new(), Vec::new())
            }
            Proposal::Actions(actions) => {
                let solved = steering::apply(&board, &before.outcome, actions, &plan.by)?;
                self.stopwatch.solved(&solved.outcome);
                *actions = solved.actions;
                (
                    before.clone(),
                    solved.outcome,
                    solved.changes,
                    solved.notes.iter().map(ToString::to_string).collect(),
                )
            }
            Proposal::Rubric(_) => {
                let rescoring = rescoring(&board);
                let solved = steering::apply(&board, &before.outcome, &rescoring, &plan.by)?;
                let notes = solved.notes.iter().map(ToString::to_string).collect();
                (before.clone(), solved.outcome, solved.changes, notes)
            }
            Proposal::Restore(to) | Proposal::Undo(to) => {
                let earlier = self.solution_of(state, *to)?;
                let outcome = steering::admit(&board, &earlier.outcome);
                let outcome = steering::relabel(&board, &outcome).unwrap_or(outcome);
                let changes = steering::diff(&before.outcome, &outcome, &board.records);
                (earlier, outcome, changes, Vec::new())
            }
        };
        let after = transaction.add_outcome(Some(&parent), plan.brief, outcome)?.number;
        notes.extend(self.preview_suite(transaction, &mut plan, [parent.number, after])?);
        let change_chunks = transaction.add_plan_changes(plan.number, &changes)?;
        let placed_rows = transaction.state.head.counts.placed_rows;
        let preview = Preview { before: before.number, after, notes, placed_rows, change_chunks };
        transaction.put_plan(&Plan { status: PlanStatus::Waiting, preview: Some(preview), ..plan });
        transaction.notify(Notice::PlanReady { plan: plan.number });
        Ok(())
    }
}

/// The brief that `actions` lead to.
fn brief_for(transaction: &mut Transaction, actions: &[Action]) -> Result<BriefNo> {
    let board = transaction.state.board();
    let mut brief = Brief::clone(&board.brief);
    for action in actions {
        if let Action::EditTask(edit @ EditTask { task, scale, effort, .. }) = action {
            brief.task = task.as_deref().map_or(Ok(brief.task), checked_task)?;
            brief.scale = scale.clone().unwrap_or(brief.scale);
            brief.effort = checked_effort(effort.or(brief.effort))?;
            edit_jury(&board.brief, &mut brief, edit)?;
        }
    }
    let (same_task, same_scale) =
        (brief.task == board.brief.task, brief.scale == board.brief.scale);
    if transaction.state.head.offline && !same_task {
        return Err(Error::Offline("a new task"));
    }
    find_or_add_brief(transaction, brief.clone(), || {
        let mut facts = board.evidence.carried_over(same_task, same_scale);
        drop_outdated(&mut facts, &board.brief, &brief);
        facts
    })
}

/// A brief seen before is used again, with the evidence paid for under it.
pub(in crate::boards) fn find_or_add_brief(
    transaction: &mut Transaction,
    brief: Brief,
    carried_over: impl FnOnce() -> Vec<Fact>,
) -> Result<BriefNo> {
    let briefs = &transaction.state.head.briefs;
    if let Some(known) = briefs.iter().position(|entry| *entry.brief == brief) {
        return Ok(BriefNo::at(known));
    }
    let number = transaction.add_brief(brief)?;
    transaction.add_facts(number, carried_over())?;
    Ok(number)
}
