//! What is particular to a suite's plans. They are drafted, approved and undone as any other.

use itertools::Itertools;
use tokio::task::block_in_place;

use crate::boards::{Boards, Error, Result, Revision};
use crate::domain::*;
use crate::files::{self, Upload};
use crate::judging::{Panel, Round};
use crate::knowledge::KnowledgeBase;
use crate::store::{BoardState, Transaction};
use crate::suite::{self, SuiteError, Writer};

const MAX_EDITS_PER_PLAN: usize = 5_000;
const DUPLICATES_NAMED: usize = 20;

/// What a suite's job needs of a model.
pub(in crate::boards) enum SuiteNeeds {
    Writing(Box<Writer>),
    /// A run's rounds belong to the boards that it makes.
    Run(Forecast),
}

impl SuiteNeeds {
    pub fn next_round(&self, panel: &Panel) -> Result<Option<Round>> {
        match self {
            Self::Writing(writer) => Ok(writer.next_round(panel)?),
            Self::Run(_) => Ok(None),
        }
    }

    pub fn forecast(&self, panel: &Panel) -> Result<Option<Forecast>> {
        match self {
            Self::Writing(writer) => {
                Ok(Some(writer.forecast(panel)?).filter(|it| it.cost.calls > 0))
            }
            Self::Run(forecast) => Ok(Some(forecast.clone())),
        }
    }
}

impl Boards {
    /// Makes a plan that adds some documents and the questions of some tables, and then makes
    /// `edits`. If a model must write for it, a job does that before there is a preview.
    pub fn propose_edits(
        &self,
        actor: &Actor,
        id: &BoardId,
        documents: &[Upload],
        tables: &[Upload],
        edits: Vec<SuiteEdit>,
    ) -> Result<PlanNo> {
        self.permitted(actor, id, Role::Propose)?;
        let documents = super::read(documents)?;
        let questions = tables.iter().map(files::read_questions).flatten_ok();
        let questions: Vec<_> =
            block_in_place(|| questions.map_ok(SuiteEdit::AddQuestion).try_collect())?;
        self.change_as(actor, id, Role::Propose, |transaction| {
            let edits =
                [super::store_documents(transaction, documents)?, questions, edits].concat();
            self.draft(transaction, &actor.person, Proposal::Suite(edits))
        })
    }

    /// As [`Boards::revise`], for a suite's plan.
    pub fn revise_edits(
        &self,
        actor: &Actor,
        id: &BoardId,
        number: PlanNo,
        revision: Revision<SuiteEdit>,
    ) -> Result<PlanNo> {
        self.change_as(actor, id, Role::Propose, |transaction| {
            let old = self.open_plan(&transaction.state, number)?;
            let edits = revision.applied_to(number, old.proposal.edits())?;
            self.replace(transaction, old, &actor.person, Proposal::Suite(edits))
        })
    }

    /// The steps of a suite's plan.
    pub fn plan_edits(
        &self,
        actor: &Actor,
        id: &BoardId,
        number: PlanNo,
    ) -> Result<Vec<SuiteEdit>> {
        self.read(actor, id, |state| Ok(self.stored_plan(state, number)?.proposal.edits().to_vec()))
    }

    pub(in crate::boards) fn writing_needs(
        &self,
        state: &BoardState,
        plan: &Plan,
    ) -> Result<SuiteNeeds> {
        let edits = plan.proposal.edits().to_vec();
        if edits.is_empty() || edits.len() > MAX_EDITS_PER_PLAN {
            return Err(Error::Invalid(format!("a plan has from 1 to {MAX_EDITS_PER_PLAN} steps")));
        }
        let suite = suite::apply(&self.content(state)?, &edits)?;
        let writes = edits.iter().any(|edit| edit.to_write().is_some());
        let passages = if writes { self.knowledge_of(&state.head.id, &suite)? } else { Vec::new() };
        Ok(SuiteNeeds::Writing(Box::new(Writer {
            plan: plan.number,
            edits,
            target: self.targets.named(&suite.target)?.info().clone(),
            suite,
            knowledge: KnowledgeBase::new(passages),
            evidence: state.board().evidence,
        })))
    }

    /// Stores what a suite would hold after a plan, and returns the notes for its preview.
    /// What a model wrote becomes steps of the plan, so that each can be dropped or changed.
    pub(in crate::boards) fn preview_suite(
        &self,
        transaction: &mut Transaction,
        plan: &mut Plan,
        [parent, after]: [OutcomeNo; 2],
    ) -> Result<Vec<String>> {
        if !transaction.state.head.is_suite() {
            return Ok(Vec::new());
        }
        let mut suite = self.store.suite(&transaction.id(), parent)?;
        let mut notes = Vec::new();
        if let Proposal::Suite(edits) = &mut plan.proposal {
            let evidence = transaction.state.board().evidence;
            (*edits, notes) =
                suite::written(&suite::apply(&suite, &*edits)?, plan.number, edits, &evidence);
            if edits.is_empty() {
                return Err(SuiteError::Invalid(notes.join("; ")).into());
            }
            for edit in &*edits {
                if let SuiteEdit::AddDocument(KnowledgeDocument { name, digest, .. }) = edit
                    && !transaction.has_passages(*digest)?
                {
                    return Err(SuiteError::Invalid(format!("upload {name} to add it")).into());
                }
            }
            let before = std::mem::take(&mut suite);
            suite = suite::apply(&before, &*edits)?;
            notes.extend(replaced(&before, edits));
            notes.extend(duplicates(&before, &suite, edits));
        }
        notes.push(format!("afterwards the suite has {}", suite.contents()));
        transaction.put_suite(after, suite)?;
        Ok(notes)
    }
}

fn replaced(before: &Suite, edits: &[SuiteEdit]) -> Option<String> {
    let changes = |edit: &SuiteEdit| {
        let SuiteEdit::AddQuestion(NewQuestion { id: Some(id), text, .. }) = edit else {
            return None;
        };
        let changed = |known: &SuiteQuestion| known.id == *id && known.text != text.trim();
        before.questions.iter().any(changed).then(|| id.clone())
    };
    let ids = edits.iter().filter_map(changes).join(", #");
    (!ids.is_empty()).then(|| format!("it replaces the questions that have these ids now: #{ids}"))
}

/// Flags the added questions that are near one the suite keeps, or one in an earlier step.
fn duplicates(before: &Suite, after: &Suite, edits: &[SuiteEdit]) -> Vec<String> {
    let added = edits.iter().zip(1_usize..).filter_map(|(edit, step)| match edit {
        SuiteEdit::AddQuestion(question) => Some((step, question)),
        _ => None,
    });
    let added = added.collect_vec();
    let staying: std::collections::HashSet<_> = after.questions.iter().map(|it| &it.id).collect();
    let restated: std::collections::HashSet<_> =
        added.iter().flat_map(|(_, new)| &new.id).collect();
    let kept =
        before.questions.iter().filter(|it| staying.contains(&it.id) && !restated.contains(&it.id));
    let kept = kept.collect_vec();
    let closest = suite::near_duplicates(
        &kept.iter().map(|question| &*question.text).collect_vec(),
        &added.iter().map(|(_, question)| &*question.text).collect_vec(),
    );
    let flagged = added.iter().zip(closest).filter_map(|((step, _), other)| Some((*step, other?)));
    let flagged = flagged.collect_vec();
    let note = |&(step, other): &(usize, usize)| match kept.get(other) {
        Some(question) => format!("step {step} is nearly the same as #{}", question.id),
        None => format!("step {step} is nearly the same as step {}", added[other - kept.len()].0),
    };
    let steps = flagged.iter().map(|(step, _)| step).join(" ");
    let way_out =
        (!flagged.is_empty()).then(|| format!("to leave out near-duplicates: drop steps {steps}"));
    flagged.iter().take(DUPLICATES_NAMED).map(note).chain(way_out).collect()
}
