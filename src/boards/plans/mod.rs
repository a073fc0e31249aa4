//! Proposing, revising, approving and rejecting plans. Approval is written here and nowhere else.

mod drafting;
mod revision;

use crate::boards::access::permit;
use crate::boards::history::add_version;
use crate::boards::jobs::Needs;
use crate::boards::jury::heed_labels;
use crate::boards::slots::{version, version_number};
use crate::boards::{Boards, Error, Result};
use crate::domain::*;
use crate::steering;
use crate::store::{BoardState, Transaction, keys};

pub(super) use drafting::find_or_add_brief;
pub use revision::{Replacement, Revision};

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

    pub(in crate::boards) fn stored_plan(
        &self,
        state: &BoardState,
        number: PlanNo,
    ) -> Result<Plan> {
        self.store
            .get(&keys::plans(&state.head.id).numbered(number.0))?
            .ok_or(Error::NoPlan(number))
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
        heed_labels(transaction, by)?;
        self.queue_arrivals(transaction)?;
        Ok(version)
    }

    pub(in crate::boards) fn replace(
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

    pub(in crate::boards) fn open_plan(&self, state: &BoardState, number: PlanNo) -> Result<Plan> {
        let plan = self.stored_plan(state, number)?;
        if plan.status.is_open() { Ok(plan) } else { Err(not_waiting(&plan)) }
    }
}

/// Closes a plan, and ends any job that was gathering for it. Its evidence is kept.
pub(in crate::boards) fn settle(transaction: &mut Transaction, plan: Plan, status: PlanStatus) {
    transaction.state.head.jobs.retain(|job| job.purpose != Purpose::Plan { plan: plan.number });
    transaction.notify(Notice::PlanSettled { plan: plan.number });
    transaction.put_plan(&Plan { status, ..plan });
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
