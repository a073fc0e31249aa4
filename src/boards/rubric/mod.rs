//! A rubric's life on a board: compiled, reviewed as a plan, locked, edited and exported.

mod assessment;
mod audit;

use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::assessment::*;
pub use self::audit::*;
use super::plans::settle;
use super::slots::current;
use super::{Boards, Error, ExportFile, NewBoard, Result};
use crate::domain::*;
use crate::files::{self, Upload};
use crate::judging;
use crate::model::Urgency;
use crate::steering::{self, View};
use crate::store::{BoardState, Transaction};

/// A rubric as it is given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a rubric's text, or a bundle as it was exported")]
pub enum RubricSource {
    Text(String),
    Bundle(Arc<Bundle>),
}

pub enum RubricChange {
    Use(RubricSource),
    /// Edits the rubric that waits for approval or, if none does, the one that is locked.
    Edit(Vec<RubricEdit>),
    /// Drafts one from the board's criteria and rules.
    Draft,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RubricView {
    pub hash: BundleHash,
    pub rubric: Rubric,
    /// For a rubric not yet locked, the plan that would lock it.
    pub plan: Option<PlanNo>,
}

impl RubricSource {
    /// Reads a bundle, a document or a table.
    pub fn read(upload: &Upload) -> Result<Self> {
        let bundle = upload.text().filter(|text| looks_like_a_bundle(text));
        Self::Text(bundle.map_or_else(|| files::read_document(upload), |it| Ok(it.into()))?)
            .checked()
    }

    pub fn is_bundle(upload: &Upload) -> bool {
        upload.text().is_some_and(|text| looks_like_a_bundle(&text))
    }

    /// Refuses a tampered bundle, also one that was pasted as text.
    pub fn checked(self) -> Result<Self> {
        Ok(match self {
            Self::Text(text) if looks_like_a_bundle(&text) => {
                Self::Bundle(Bundle::import(&text)?.into())
            }
            Self::Text(text) => Self::Text(checked_rubric_text(&text)?.to_owned()),
            Self::Bundle(bundle) => bundle.check().map(|()| Self::Bundle(bundle))?,
        })
    }

    /// The scale that it is written on, where that is plain.
    pub fn scale(&self) -> Option<Scale> {
        match self {
            Self::Text(text) => scale_of_rubric(text),
            Self::Bundle(bundle) => Some(bundle.open().ok()?.scale.clone()),
        }
    }
}

fn looks_like_a_bundle(text: &str) -> bool {
    text.trim_start().starts_with('{')
        && text.contains("\"checklist\"")
        && text.contains("\"rubric\"")
}

impl Boards {
    /// Stores a board with a plan to lock its rubric. No record is judged until that is approved.
    pub async fn create_with_rubric(
        &self,
        actor: &Actor,
        mut new: NewBoard,
        source: RubricSource,
    ) -> Result<(BoardId, PlanNo)> {
        if new.offline {
            return Err(Error::Offline("a rubric"));
        }
        (new.brief.method, new.brief.rubric) = (Method::Rubric, None);
        (new.awaits_rubric, new.inheritance) = (true, Default::default());
        let id = self.create(actor, new)?;
        match self.propose_rubric(actor, &id, RubricChange::Use(source)).await {
            Ok(plan) => Ok((id, plan)),
            Err(error) => self.delete(actor, &id).and(Err(error)),
        }
    }

    /// Makes a plan to lock a rubric. It takes the place of any such plan that is open.
    pub async fn propose_rubric(
        &self,
        actor: &Actor,
        id: &BoardId,
        change: RubricChange,
    ) -> Result<PlanNo> {
        let state = self.online(actor, id, "a rubric")?;
        if state.board().brief.method == Method::Jury {
            return Err(Error::Conflict("a jury's board takes no checklist rubric".to_owned()));
        }
        let (whole, edits) = match change {
            RubricChange::Use(source) => (Some(self.compile(&state, source).await?), Vec::new()),
            RubricChange::Edit(edits) if edits.is_empty() => {
                return Err(Error::Invalid("give at least one edit to the rubric".to_owned()));
            }
            RubricChange::Edit(edits) => (None, edits),
            RubricChange::Draft => {
                let source = RubricSource::Text(self.criteria_in_words(&state)?);
                (Some(self.compile(&state, source).await?), Vec::new())
            }
        };
        self.change_as(actor, id, Role::Propose, |transaction| {
            let state = &transaction.state;
            let (open, replaces) = (self.rubric_plan(state)?, state.board().brief.rubric);
            let proposed = match whole {
                Some(bundle) => RubricProposal { bundle, edits, replaces },
                None => {
                    let earlier = open.as_ref().and_then(|plan| plan.proposal.rubric());
                    let RubricView { rubric, .. } = self.rubric_view(state, true)?;
                    RubricProposal {
                        bundle: Bundle::lock(rubric.edited(&edits)?)?.into(),
                        edits: earlier
                            .iter()
                            .flat_map(|it| it.edits.clone())
                            .chain(edits)
                            .collect(),
                        replaces: earlier.map_or(replaces, |earlier| earlier.replaces),
                    }
                }
            };
            let proposal = Proposal::Rubric(proposed);
            match open {
                Some(old) => self.replace(transaction, old, &actor.person, proposal),
                None => self.draft(transaction, &actor.person, proposal),
            }
        })
    }

    /// The locked rubric or, before one is locked, the one that waits. `proposed` prefers the latter.
    pub fn rubric(&self, actor: &Actor, id: &BoardId, proposed: bool) -> Result<RubricView> {
        self.read(actor, id, |state| self.rubric_view(state, proposed))
    }

    /// The bundle behind a version's scores. By default, the one that is locked now.
    pub fn export_rubric(
        &self,
        actor: &Actor,
        id: &BoardId,
        version: Option<VersionNo>,
    ) -> Result<ExportFile> {
        self.read(actor, id, |state| {
            let board = match version {
                Some(_) => self.at_version(state, version)?.1,
                None => state.board(),
            };
            let bundle =
                board.rubric()?.and(board.evidence.findings.bundle()).ok_or_else(no_rubric)?;
            Ok(ExportFile {
                name: format!("rubric-{}.json", bundle.hash()),
                bytes: format!("{:#}\n", json!(bundle)).into_bytes(),
                notes: Vec::new(),
            })
        })
    }

    /// Approves a rubric on a board with no scores yet. Scoring then waits for a yes of its own.
    pub(super) fn lock_first(
        &self,
        transaction: &mut Transaction,
        plan: Plan,
        by: &Person,
    ) -> Result<VersionNo> {
        let board = transaction.state.board_under(plan.brief);
        let head = &mut transaction.state.head;
        if head.jobs.iter().any(|job| job.state == JobState::Running) {
            return Err(Error::Conflict(
                "scoring is under way. Let it end, or cancel it".to_owned(),
            ));
        }
        let unsteered = steering::first(&board);
        head.inherited
            .retain(|it| steering::check(&board, &unsteered, std::slice::from_ref(it)).is_ok());
        head.jobs.clear();
        head.opening_brief = plan.brief;
        let version = plan.base;
        settle(transaction, plan, PlanStatus::Approved { version, settled_by: by.clone() });
        self.begin(transaction, by)?;
        Ok(version)
    }

    async fn compile(&self, state: &BoardState, source: RubricSource) -> Result<Arc<Bundle>> {
        let text = match source.checked()? {
            RubricSource::Bundle(bundle) => return Ok(bundle),
            RubricSource::Text(text) => text,
        };
        let question = judging::compile_rubric(&self.panel, &state.board(), &text)?;
        self.prepare(&state.head, JobNo::default(), &question.model).await?;
        let stage = "Compiling the rubric".to_owned();
        self.report(&state.head.id, Progress { job: JobNo::default(), stage, done: 0, total: 1 });
        let purse = self.purse(&state.head, None, Vec::new());
        Ok(question.ask(&purse, Urgency::Interactive).await?.into())
    }

    fn criteria_in_words(&self, state: &BoardState) -> Result<String> {
        let (board, outcome) = (state.board(), &current(state)?.outcome);
        if outcome.summary.criteria.is_empty() {
            return Err(Error::Conflict(
                "this board has no criteria to draft a rubric from".to_owned(),
            ));
        }
        let criteria = outcome.summary.criteria.iter().map(|criterion| {
            let effect = outcome.fit.effects.iter().find(|(key, _)| *key == criterion.key());
            let effect = effect.map(|&(_, effect)| effect);
            json!({"name": criterion.name, "definition": criterion.definition, "effect": effect})
        });
        let rules = super::rules::views(board.scale(), View::new(&board, outcome).rules());
        let general = outcome.steps.iter().map(|step| &step.action);
        let general = general.filter(|action| matches!(action.selection(), Some(([], Some(_)))));
        let shown = json!({
            "task": board.brief.task,
            "criteria": criteria.collect_vec(),
            "rules": rules.iter().filter(|it| !it.tests.is_empty()).map(|it| &it.text).collect_vec(),
            "steering": general.map(Action::to_string).collect_vec(),
        });
        Ok(self.prompts().render("rubric/from_board", shown)?)
    }

    fn rubric_plan(&self, state: &BoardState) -> Result<Option<Plan>> {
        let open = state.head.open_plans.iter().map(|&number| self.stored_plan(state, number));
        open.filter_ok(|plan| plan.proposal.rubric().is_some()).next().transpose()
    }

    fn rubric_view(&self, state: &BoardState, proposed: bool) -> Result<RubricView> {
        let locked = state.board();
        let plan = self.rubric_plan(state)?.filter(|_| proposed || locked.brief.rubric.is_none());
        let board = plan.as_ref().map_or(locked, |plan| state.board_under(plan.brief));
        let (hash, rubric) = board.brief.rubric.zip(board.rubric()?).ok_or_else(no_rubric)?;
        Ok(RubricView { hash, rubric: rubric.clone(), plan: plan.map(|plan| plan.number) })
    }
}

/// The brief that a proposed rubric is judged under, with the evidence that still holds.
pub(super) fn brief_for(
    transaction: &mut Transaction,
    proposed: &RubricProposal,
) -> Result<BriefNo> {
    let (board, hash) = (transaction.state.board(), proposed.bundle.hash());
    if board.brief.rubric == Some(hash) {
        return Err(Error::Conflict(format!("rubric {hash} is locked already")));
    } else if board.brief.rubric != proposed.replaces {
        return Err(Error::Conflict(
            "another rubric has been locked since this one was proposed. Reject the plan, and \
             propose the change again"
                .to_owned(),
        ));
    }
    let brief = Brief {
        method: Method::Rubric,
        // With no comparisons, there are none to agree with.
        objective: Objective::Calibrated,
        rubric: Some(hash),
        ..Brief::clone(&board.brief)
    };
    super::plans::find_or_add_brief(transaction, brief, || {
        board.evidence.carried_to(proposed.bundle.clone())
    })
}

/// A new rubric is solved as a new task is: afresh, and without the steps that it outdates.
pub(super) fn rescoring(board: &Board) -> Vec<Action> {
    vec![Action::EditTask(EditTask { task: Some(board.brief.task.clone()), ..EditTask::default() })]
}

fn no_rubric() -> Error {
    Error::NotFound("locked rubric on this board".to_owned())
}
