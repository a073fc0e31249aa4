//! Versions, the differences between them, and the actions in force.

use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::slots::{version, version_number};
use super::{Boards, Effect, Error, Result};
use crate::domain::*;
use crate::scoring::Agreement;
use crate::steering;
use crate::store::{BoardState, Solution, Transaction, keys};

const MOST_VERSIONS_LISTED: u32 = 200;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct VersionView {
    pub number: VersionNo,
    pub plan: Option<PlanNo>,
    pub approved_by: Person,
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// The bundle that its scores come from.
    pub rubric: Option<BundleHash>,
    /// What it changed, in words.
    pub steps: Vec<String>,
    /// With the labels as they are now.
    pub agreement: Option<Agreement>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct StepView {
    /// What `drop_action` takes.
    pub number: StepNo,
    pub text: String,
    pub action: Action,
    pub by: Person,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Diff {
    pub from: VersionNo,
    pub to: VersionNo,
    pub added: Vec<StepView>,
    pub lifted: Vec<StepView>,
    #[serde(flatten)]
    pub effect: Effect,
}

impl Boards {
    /// Newest first.
    pub fn versions(
        &self,
        actor: &Actor,
        id: &BoardId,
        before: Option<VersionNo>,
        limit: u32,
    ) -> Result<Vec<VersionView>> {
        self.read(actor, id, |state| {
            let end = version(state)?.number.next();
            let numbers = (1..before.map_or(end, |before| before.min(end)).0)
                .rev()
                .take(limit.min(MOST_VERSIONS_LISTED) as usize);
            numbers.map(|number| self.version_view(state, VersionNo(number))).collect()
        })
    }

    /// By default, from the version before `to` to the current one.
    pub fn diff(
        &self,
        actor: &Actor,
        id: &BoardId,
        from: Option<VersionNo>,
        to: Option<VersionNo>,
    ) -> Result<Diff> {
        self.read(actor, id, |state| {
            let to = to.unwrap_or(version(state)?.number);
            let from = from.unwrap_or(VersionNo(to.0.saturating_sub(1).max(1)));
            let (before, after) = (self.solution_of(state, from)?, self.solution_of(state, to)?);
            let only_in = |one: &Solution, other: &Solution| {
                one.outcome
                    .steps
                    .iter()
                    .filter(|step| !other.outcome.steps.contains(step))
                    .map(|step| StepView::from(&**step))
                    .collect()
            };
            let changes = steering::diff(&before.outcome, &after.outcome, &state.records);
            let effect = Effect::between(state, &before, &after, &changes);
            Ok(Diff {
                from,
                to,
                added: only_in(&after, &before),
                lifted: only_in(&before, &after),
                effect,
            })
        })
    }

    pub fn actions(&self, actor: &Actor, id: &BoardId) -> Result<Vec<StepView>> {
        self.read_scored(actor, id, |_, outcome| {
            Ok(outcome.steps.iter().map(|step| StepView::from(&**step)).collect())
        })
    }

    pub(super) fn stored_version(&self, state: &BoardState, number: VersionNo) -> Result<Version> {
        self.store
            .get(&keys::versions(&state.head.id).numbered(number.0))?
            .ok_or(Error::NoVersion(number))
    }

    pub(super) fn solution_of(&self, state: &BoardState, version: VersionNo) -> Result<Solution> {
        Ok(self.store.solution(state, self.stored_version(state, version)?.outcome)?)
    }

    /// A version, by default the current one, with the board under its brief.
    pub(super) fn at_version(
        &self,
        state: &BoardState,
        number: Option<VersionNo>,
    ) -> Result<(VersionNo, Board, Arc<Outcome>)> {
        let now = version(state)?.number;
        let solution = match number.filter(|&number| number != now) {
            Some(number) if number > now => return Err(Error::NoVersion(number)),
            Some(number) => self.solution_of(state, number)?,
            None => super::slots::current(state)?.clone(),
        };
        Ok((number.unwrap_or(now), state.board_under(solution.brief), solution.outcome))
    }

    fn version_view(&self, state: &BoardState, number: VersionNo) -> Result<VersionView> {
        let Version { plan, approved_by, at, outcome, .. } = self.stored_version(state, number)?;
        let steps = match plan {
            Some(plan) => self.stored_plan(state, plan)?.proposal.steps(),
            None => vec!["Scored".to_owned()],
        };
        let board = state.board_under(self.store.brief_of(&state.head.id, outcome)?);
        let labelled = board.labels.by_record().next().is_some();
        let solved = labelled.then(|| self.store.solution(state, outcome)).transpose()?;
        let agreement = solved.and_then(|it| super::overview::agreement(&board, &it.outcome));
        let rubric = board.brief.rubric;
        Ok(VersionView { rubric, number, plan, approved_by, at, steps, agreement })
    }
}

impl From<&Step> for StepView {
    fn from(step: &Step) -> Self {
        Self {
            number: step.number,
            text: step.action.to_string(),
            action: step.action.clone(),
            by: step.by.clone(),
        }
    }
}

pub(super) fn add_version(
    transaction: &mut Transaction,
    solution: Solution,
    plan: Option<PlanNo>,
    approved_by: Person,
    undo: Option<VersionNo>,
) -> VersionNo {
    let number = version_number(&transaction.state).next();
    let version =
        Version { number, outcome: solution.number, plan, approved_by, at: Timestamp::now(), undo };
    transaction.put_version(version, solution);
    number
}
