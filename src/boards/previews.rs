//! Plans as people see them, with their exact effect.

use std::collections::HashMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::overview::{agreement, distribution};
use super::{Boards, Result, ScoreCount};
use crate::domain::*;
use crate::scoring::Agreement;
use crate::steering::{Cause, Change, View};
use crate::store::{BoardState, Solution};

/// This many changes of each cause carry their record's text.
const QUOTED_PER_CAUSE: usize = 6;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PlanView {
    pub id: PlanId,
    pub number: PlanNo,
    /// The version it was made on.
    pub base: VersionNo,
    pub by: Person,
    #[serde(flatten)]
    pub status: PlanStatus,
    /// True once another plan has been approved since it was made.
    pub stale: bool,
    /// In words.
    pub steps: Vec<String>,
    pub actions: Vec<Action>,
    /// The rubric that it would lock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rubric: Option<RubricProposal>,
    /// Clashes with earlier actions, and suggestions.
    pub notes: Vec<String>,
    /// The job that must gather evidence before there is a preview.
    pub job: Option<Job>,
    #[serde(flatten)]
    pub effect: Option<Effect>,
}

/// The difference between two outcomes.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Effect {
    pub changes: Vec<ChangeView>,
    pub up: usize,
    pub down: usize,
    /// The scale afterwards.
    pub scale: Scale,
    pub before: Vec<ScoreCount>,
    pub after: Vec<ScoreCount>,
    pub agreement_before: Option<Agreement>,
    pub agreement_after: Option<Agreement>,
    /// The rules afterwards.
    pub rules: Vec<super::RuleView>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ChangeView {
    pub id: RecordId,
    pub from: Option<Score>,
    pub to: Option<Score>,
    pub cause: Cause,
    /// Given for the first few changes of each cause.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<Arc<str>>,
}

impl Boards {
    pub fn plan(&self, actor: &Actor, id: &BoardId, number: PlanNo) -> Result<PlanView> {
        self.read(actor, id, |state| self.plan_view(state, number))
    }

    pub fn open_plans(&self, actor: &Actor, id: &BoardId) -> Result<Vec<PlanView>> {
        self.read(actor, id, |state| {
            state.head.open_plans.iter().map(|&number| self.plan_view(state, number)).collect()
        })
    }

    fn plan_view(&self, state: &BoardState, number: PlanNo) -> Result<PlanView> {
        let (id, plan) = (&state.head.id, self.stored_plan(state, number)?);
        let mut steps = plan.proposal.steps();
        let mut effect = None;
        if let Some(preview) = plan.preview.as_ref().filter(|_| !state.head.is_suite()) {
            let (before, after) = (
                self.store.solution(state, preview.before)?,
                self.store.solution(state, preview.after)?,
            );
            for (step, action) in steps.iter_mut().zip(plan.proposal.actions()) {
                step.extend(how_often_true(
                    &state.board_under(after.brief),
                    &after.outcome,
                    action,
                ));
            }
            effect = Some(Effect::between(
                state,
                &before,
                &after,
                &self.store.plan_changes(id, number, preview)?,
            ));
        }
        Ok(PlanView {
            id: PlanId { board: id.clone(), number },
            number,
            base: plan.base,
            stale: plan.status == PlanStatus::Waiting
                && state.head.version.as_ref().is_some_and(|version| version.number != plan.base),
            steps,
            actions: plan.proposal.actions().to_vec(),
            rubric: plan.proposal.rubric().cloned(),
            notes: plan.preview.map_or_else(Vec::new, |preview| preview.notes),
            job: state
                .head
                .jobs
                .iter()
                .find(|job| job.purpose == Purpose::Plan { plan: number })
                .cloned(),
            by: plan.by,
            status: plan.status,
            effect,
        })
    }
}

impl Effect {
    pub(super) fn between(
        state: &BoardState,
        before: &Solution,
        after: &Solution,
        changes: &[Change],
    ) -> Self {
        let (old, new) = (state.board_under(before.brief), state.board_under(after.brief));
        let score = |board: &Board, level: Option<Level>| {
            level.map(|level| board.scale().score(level).clone())
        };
        let changes: Vec<_> =
            changes.iter().filter(|change| !state.records.get(change.row).archived).collect();
        let mut quoted = HashMap::new();
        let view = |change: &&Change| {
            let seen = quoted.entry(change.cause).and_modify(|seen| *seen += 1).or_insert(1);
            ChangeView {
                id: state.records.get(change.row).id.clone(),
                from: score(&old, change.from),
                to: score(&new, change.to),
                cause: change.cause,
                text: (*seen <= QUOTED_PER_CAUSE).then(|| super::scores::text(&new, change.row)),
            }
        };
        let moves = || {
            changes
                .iter()
                .filter_map(|change| change.from.zip(change.to))
                .filter(|_| old.scale() == new.scale())
        };
        Self {
            changes: changes.iter().map(view).collect(),
            up: moves().filter(|(from, to)| to > from).count(),
            down: moves().filter(|(from, to)| to < from).count(),
            scale: new.scale().clone(),
            before: distribution(&old, &before.outcome),
            after: distribution(&new, &after.outcome),
            agreement_before: agreement(&old, &before.outcome),
            agreement_after: agreement(&new, &after.outcome),
            rules: super::rules::views(new.scale(), &after.outcome.summary.rules),
        }
    }
}

/// For a step that measures a true-or-false criterion, how that came out.
fn how_often_true(board: &Board, outcome: &Outcome, action: &Action) -> Option<String> {
    let (Action::AddCriterion(AddCriterion { name, .. })
    | Action::RedefineCriterion(RedefineCriterion { criterion: name, .. })) = action
    else {
        return None;
    };
    outcome.summary.criteria.iter().find(|criterion| {
        same_name(&criterion.name, name) && criterion.kind == CriterionKind::Boolean
    })?;
    let view = View::new(board, outcome);
    let holding = board.records.live().filter(|&(row, _)| view.value(name, row) == Some(1)).count();
    Some(format!(" (true for {holding} of {})", board.records.live_count()))
}
