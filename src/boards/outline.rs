//! From what someone asks of a new board to the board itself, the same for every front end.

use super::access::require;
use super::{Boards, JurySetup, NewBoard, Precedent, Result, RubricSource, Start};
use crate::domain::*;
use crate::files::{ColumnChoice, Intake};

/// What is left out comes from the board that it is `like`, or else from the rubric.
pub struct Outline<'a> {
    pub name: String,
    pub task: Option<String>,
    pub scale: Option<Scale>,
    pub like: Option<BoardId>,
    pub rubric: Option<&'a RubricSource>,
    pub method: Option<Method>,
    pub objective: Option<Objective>,
    pub effort: Option<u8>,
    pub columns: ColumnChoice,
    pub jury: JurySetup,
    pub knowledge: Vec<Passage>,
    pub daily_budget: Option<Cap>,
}

impl Boards {
    /// `None` while the task or the scale is unknown. `read` gives the records.
    pub fn fill_in(
        &self,
        actor: &Actor,
        outline: Outline,
        read: impl FnOnce(&ColumnChoice) -> Result<Intake>,
    ) -> Result<Option<NewBoard>> {
        let like = outline.like.as_ref().map(|id| self.precedent(actor, id)).transpose()?;
        let Outline { rubric, method, task, scale, .. } = outline;
        let brief = Precedent::brief(like.as_ref(), rubric, method, task, scale);
        let Some(mut brief) = brief else { return Ok(None) };
        brief.objective = outline.objective.unwrap_or(brief.objective);
        brief.effort = outline.effort.or(brief.effort);
        let citations = checks_claims(brief.method, &brief.task);
        let intake = read(&ColumnChoice { citations, ..outline.columns })?;
        let mut new = NewBoard::new(outline.name, brief, intake)?;
        like.map(|like| new.inherit(like)).transpose()?;
        (new.knowledge, new.daily_budget) = (outline.knowledge, outline.daily_budget);
        self.set_up_jury(actor, &mut new, outline.jury, outline.like.as_ref())?;
        Ok(Some(new))
    }

    /// Stores a board, and says yes to its rubric and to every estimate.
    pub async fn create_and_start(
        &self,
        actor: &Actor,
        new: NewBoard,
        rubric: Option<RubricSource>,
    ) -> Result<BoardId> {
        if !new.offline {
            require(actor, Role::Approve)?;
        }
        let id = match rubric {
            None => self.create(actor, new)?,
            Some(source) => {
                let (id, plan) = self.create_with_rubric(actor, new, source).await?;
                self.approve(actor, &id, plan).map(|_| id)?
            }
        };
        if let Some(waiting) = self.jobs(actor, &id)?.first() {
            self.start_job(actor, &id, waiting.job.number, Start::UNATTENDED)?;
        }
        Ok(id)
    }
}
