//! Proposing, revising, approving and rejecting plans. Approval is written here and nowhere else.

use schemars::JsonSchema;
use serde::Deserialize;

use super::jobs::add_version;
use super::needs::Needs;
use super::slots::{current, permit};
use super::{Boards, Error, Result};
use crate::domain::*;
use crate::steering;
use crate::store::{BoardState, Transaction, keys};

pub const MAX_ACTIONS_PER_PLAN: usize = 1_000;

/// Edits to a plan's steps, which are numbered from 1 as they stood before any of them.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Revision<S = Action> {
    pub drop: Vec<usize>,
    pub replace: Vec<Replacement<S>>,
    /// Steps to add at the end.
    pub add: Vec<S>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replacement<S = Action> {
    pub step: usize,
    pub with: S,
}

impl Boards {
    /// Makes a plan. It has its preview at once, unless a job must gather evidence first.
    pub async fn propose(
        &self,
        actor: &Actor,
        id: &BoardId,
        actions: Vec<Action>,
    ) -> Result<PlanNo> {
        let actions = self.infer_definitions(actor, id, actions).await?;
        self.change_as(actor, id, Role::Propose, |transaction| {
            self.draft(transaction, &actor.person, Proposal::Actions(actions))
        })
    }

    /// Proposes going back to a version, or undoing the last change.
    pub fn propose_return(
        &self,
        actor: &Actor,
        id: &BoardId,
        to: Option<VersionNo>,
    ) -> Result<PlanNo> {
        self.change_as(actor, id, Role::Propose, |transaction| {
            let now = version(&transaction.state)?;
            let proposal = match (to, now.undo) {
                (Some(to), _) if to == now.number => {
                    return Err(Error::Conflict(format!("the board is already at v{to}")));
                }
                (Some(to), _) => Proposal::Restore(to),
                (None, Some(to)) => Proposal::Undo(to),
                (None, None) => return Err(Error::Conflict("there is nothing to undo".to_owned())),
            };
            self.draft(transaction, &actor.person, proposal)
        })
    }

    /// Makes a new plan from an open one, so that a yes meant for the old steps cannot approve the new.
    pub async fn revise(
        &self,
        actor: &Actor,
        id: &BoardId,
        number: PlanNo,
        revision: Revision,
    ) -> Result<PlanNo> {
        let old = self.read(actor, id, |state| self.open_plan(state, number))?;
        let actions = self
            .infer_definitions(actor, id, revision.applied_to(number, old.proposal.actions())?)
            .await?;
        self.change_as(actor, id, Role::Propose, |transaction| {
            let old = self.open_plan(&transaction.state, number)?;
            self.replace(transaction, old, &actor.person, Proposal::Actions(actions))
        })
    }

    /// Waits out a job that is gathering evidence for a plan. One that needs a yes is not waited for.
    pub async fn await_preview(&self, actor: &Actor, id: &BoardId, plan: PlanNo) -> Result<()> {
        self.wait_for_jobs(actor, id, |job| job.purpose == Purpose::Plan { plan }).await
    }

    /// Its author may withdraw a plan, and an approver may reject any.
    pub fn reject(&self, actor: &Actor, id: &BoardId, number: PlanNo) -> Result<()> {
        self.change_as(actor, id, Role::Propose, |transaction| {
            let plan = self.open_plan(&transaction.state, number)?;
            if plan.by.id != actor.person.id {
                permit(actor, &transaction.state, Role::Approve)?;
            }
            settle(transaction, plan, PlanStatus::Rejected { settled_by: actor.person.clone() });
            Ok(())
        })
    }

    /// Commits exactly the previewed scores, once, however often it is called.
    pub fn approve(&self, actor: &Actor, id: &BoardId, number: PlanNo) -> Result<VersionNo> {
        // The inner error is reported after its transaction is committed, so the fresh preview is kept.
        self.change_as(actor, id, Role::Approve, |transaction| {
            let plan = self.stored_plan(&transaction.state, number)?;
            let stale = plan.base != version_number(&transaction.state);
            match (&plan.status, &plan.preview) {
                (PlanStatus::Approved { version, .. }, _) => Ok(Ok(*version)),
                (PlanStatus::Waiting, Some(preview)) if !stale => {
                    self.adopt(transaction, plan.clone(), preview, &actor.person).map(Ok)
                }
                (PlanStatus::Waiting, None) if !stale => {
                    self.lock_first(transaction, plan.clone(), &actor.person).map(Ok)
                }
                (PlanStatus::Waiting, _) => {
                    let fresh = match self.replace(
                        transaction,
                        plan.clone(),
                        &plan.by,
                        plan.proposal.clone(),
                    ) {
                        Err(Error::Refused(refusal)) => {
                            return Err(Error::Conflict(format!(
                                "plan {number} no longer fits the board: {refusal}"
                            )));
                        }
                        fresh => fresh?,
                    };
                    Ok(Err(Error::Stale { stale: number, fresh }))
                }
                _ => Err(not_waiting(&plan)),
            }
        })?
    }

    pub(super) fn stored_plan(&self, state: &BoardState, number: PlanNo) -> Result<Plan> {
        self.store
            .get(&keys::plans(&state.head.id).numbered(number.0))?
            .ok_or(Error::NoPlan(number))
    }

    /// Previews a plan whose job has gathered its evidence.
    pub(super) fn finish_plan(&self, transaction: &mut Transaction, number: PlanNo) -> Result<()> {
        let plan = self.stored_plan(&transaction.state, number)?;
        match self.preview(transaction, plan.clone()) {
            Err(Error::Refused(refusal)) => {
                settle(transaction, plan, PlanStatus::Impossible { cause: refusal.to_string() })
            }
            previewed => previewed?,
        }
        Ok(())
    }

    pub(super) fn draft(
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
                super::suites::refuse_suite(&transaction.state)?;
                brief_for(transaction, actions)?
            }
            Proposal::Suite(_) => transaction.state.brief(),
            Proposal::Rubric(proposed) => super::rubric::brief_for(transaction, proposed)?,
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
                let rescoring = super::rubric::rescoring(&board);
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

    fn adopt(
        &self,
        transaction: &mut Transaction,
        plan: Plan,
        preview: &Preview,
        by: &Person,
    ) -> Result<VersionNo> {
        let state = &transaction.state;
        let undo = match plan.proposal {
            Proposal::Undo(to) => self.stored_version(state, to)?.undo,
            _ => Some(plan.base),
        };
        let mut solution = self.store.solution(state, preview.after)?;
        let late = preview.placed_rows..state.head.counts.placed_rows;
        if Needs::to_place(state, plan.brief, &solution.outcome, late.clone())
            .next_round(&self.panel)?
            .is_some()
        {
            // Records that arrived since the preview have yet to be measured on what the plan adds.
            transaction.state.head.counts.placed_rows = late.start;
        } else if !late.is_empty() {
            let outcome = steering::admit(&state.board_under(plan.brief), &solution.outcome);
            solution = transaction.add_outcome(Some(&solution), plan.brief, outcome)?;
        }
        let version = add_version(transaction, solution, Some(plan.number), by.clone(), undo);
        settle(transaction, plan, PlanStatus::Approved { version, settled_by: by.clone() });
        super::jury_labels::heed_labels(transaction, by)?;
        self.queue_arrivals(transaction)?;
        Ok(version)
    }

    pub(super) fn replace(
        &self,
        transaction: &mut Transaction,
        old: Plan,
        by: &Person,
        proposal: Proposal,
    ) -> Result<PlanNo> {
        let successor = PlanNo(transaction.state.head.counts.plans).next();
        settle(transaction, old, PlanStatus::Replaced { successor });
        self.draft(transaction, by, proposal)
    }

    pub(super) fn open_plan(&self, state: &BoardState, number: PlanNo) -> Result<Plan> {
        let plan = self.stored_plan(state, number)?;
        if plan.status.is_open() { Ok(plan) } else { Err(not_waiting(&plan)) }
    }
}

impl<S> Default for Revision<S> {
    fn default() -> Self {
        Self { drop: Vec::new(), replace: Vec::new(), add: Vec::new() }
    }
}

impl<S: Clone> Revision<S> {
    pub(super) fn applied_to(self, plan: PlanNo, steps: &[S]) -> Result<Vec<S>> {
        if steps.is_empty() {
            return Err(Error::Conflict(format!(
                "plan {plan} has no steps of that kind to edit. Other changes need a plan of \
                 their own"
            )));
        }
        let mut steps: Vec<Option<S>> = steps.iter().cloned().map(Some).collect();
        let replacements =
            self.replace.into_iter().map(|replacement| (replacement.step, Some(replacement.with)));
        for (number, action) in
            replacements.chain(self.drop.into_iter().map(|number| (number, None)))
        {
            let missing = || Error::Invalid(format!("plan {plan} has no step {number}"));
            *steps.get_mut(number.wrapping_sub(1)).ok_or_else(missing)? = action;
        }
        let steps: Vec<S> = steps.into_iter().flatten().chain(self.add).collect();
        if steps.is_empty() {
            return Err(Error::Invalid(format!(
                "that would leave plan {plan} with no steps. Reject it instead"
            )));
        }
        Ok(steps)
    }
}

/// Closes a plan, and ends any job that was gathering for it. Its evidence is kept.
pub(super) fn settle(transaction: &mut Transaction, plan: Plan, status: PlanStatus) {
    transaction.state.head.jobs.retain(|job| job.purpose != Purpose::Plan { plan: plan.number });
    transaction.notify(Notice::PlanSettled { plan: plan.number });
    transaction.put_plan(&Plan { status, ..plan });
}

pub(super) fn version(state: &BoardState) -> Result<&Version> {
    state.head.version.as_ref().ok_or(Error::NotScored)
}

/// 0 before the first scores.
fn version_number(state: &BoardState) -> VersionNo {
    state.head.version.as_ref().map_or_else(VersionNo::default, |version| version.number)
}

/// The brief that `actions` lead to.
fn brief_for(transaction: &mut Transaction, actions: &[Action]) -> Result<BriefNo> {
    let board = transaction.state.board();
    let mut brief = Brief::clone(&board.brief);
    for action in actions {
        if let Action::EditTask(edit @ EditTask { task, scale, effort, .. }) = action {
            brief.task = task.as_deref().map_or(Ok(brief.task), super::create::checked_task)?;
            brief.scale = scale.clone().unwrap_or(brief.scale);
            brief.effort = super::create::checked_effort(effort.or(brief.effort))?;
            super::jury::edit_jury(&board.brief, &mut brief, edit)?;
        }
    }
    let (same_task, same_scale) =
        (brief.task == board.brief.task, brief.scale == board.brief.scale);
    if transaction.state.head.offline && !same_task {
        return Err(Error::Offline("a new task"));
    }
    find_or_add_brief(transaction, brief.clone(), || {
        let mut facts = board.evidence.carried_over(same_task, same_scale);
        super::jury::drop_outdated(&mut facts, &board.brief, &brief);
        facts
    })
}

/// A brief seen before is used again, with the evidence paid for under it.
pub(super) fn find_or_add_brief(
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

fn not_waiting(plan: &Plan) -> Error {
    let state = match &plan.status {
        PlanStatus::Gathering | PlanStatus::Waiting => "has no preview yet".to_owned(),
        PlanStatus::Approved { version, .. } => format!("is already applied, as v{version}"),
        PlanStatus::Rejected { settled_by } => format!("was rejected by {}", settled_by.name),
        PlanStatus::Replaced { successor } => format!("was replaced by plan {successor}"),
        PlanStatus::Impossible { cause } => format!("cannot be met: {cause}"),
    };
    Error::Conflict(format!("plan {} {state}", plan.number))
}
