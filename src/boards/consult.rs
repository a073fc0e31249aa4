//! Single model calls made for a person who is waiting. The board's daily budget pays for them.

use std::sync::Arc;

use super::slots::current;
use super::{Boards, Error, Result};
use crate::domain::*;
use crate::judging;
use crate::model::{Answer, Model, Preparing, Request, Urgency};
use crate::steering;
use crate::store::{BoardState, Head};

impl Boards {
    pub async fn consult<T>(
        &self,
        actor: &Actor,
        id: &BoardId,
        request: &Request,
        read: impl Fn(&Answer) -> Result<T, String>,
    ) -> Result<T> {
        let state = self.online(actor, id, "plain language")?;
        let model = self.models().default();
        self.prepare(&state.head, JobNo::default(), model).await?;
        Ok(model
            .ask(request, &self.purse(&state.head, None, Vec::new()), Urgency::Interactive, read)
            .await?)
    }

    /// Writes the definition of each criterion that is redefined by example records alone.
    pub(super) async fn infer_definitions(
        &self,
        actor: &Actor,
        id: &BoardId,
        mut actions: Vec<Action>,
    ) -> Result<Vec<Action>> {
        for action in &mut actions {
            if let Action::RedefineCriterion(
                redefine @ RedefineCriterion { definition: None, .. },
            ) = action
            {
                let state = self.online(actor, id, "inferring a definition")?;
                let criteria = &current(&state)?.outcome.summary.criteria;
                let criterion = steering::find_criterion(criteria, &redefine.criterion)?;
                let question = judging::infer_definition(
                    &self.panel,
                    &state.board(),
                    criterion,
                    &redefine.true_for,
                    &redefine.false_for,
                )?;
                redefine.definition = Some(
                    question
                        .ask(&self.purse(&state.head, None, Vec::new()), Urgency::Interactive)
                        .await?,
                );
            }
        }
        Ok(actions)
    }

    /// Gets a model ready, reporting any download as a job's progress.
    pub(super) async fn prepare(&self, head: &Head, job: JobNo, model: &Model) -> Result<()> {
        let (boards, id) = (self.clone(), head.id.clone());
        let report = move |preparing| {
            let (stage, done, total) = match preparing {
                Preparing::Downloading { bytes, of } => {
                    ("Downloading the model (MB)", bytes >> 20, of >> 20)
                }
                Preparing::Quantising { tensors, of } => ("Quantising the model", tensors, of),
                Preparing::Loading => ("Loading the model", 0, 1),
            };
            boards.report(&id, Progress { job, stage: stage.to_owned(), done, total });
        };
        Ok(model.prepare(report).await?)
    }

    pub(super) fn online(
        &self,
        actor: &Actor,
        id: &BoardId,
        what: &'static str,
    ) -> Result<Arc<BoardState>> {
        let state = self.permitted(actor, id, Role::Propose)?;
        if state.head.offline { Err(Error::Offline(what)) } else { Ok(state) }
    }
}
