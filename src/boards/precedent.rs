//! Starting a board from another's task, criteria and conditions.

use std::sync::Arc;

use itertools::Itertools;

use super::slots::current;
use super::{BoardSummary, Boards, Error, NewBoard, Result, RubricSource};
use crate::domain::*;
use crate::steering;

/// The task of a board that was given only a rubric.
const RUBRIC_TASK: &str = "Score each record by the rubric";

/// What one board hands on to the next.
#[derive(Clone, Debug)]
pub struct Precedent {
    brief: Brief,
    name: String,
    evidence: Arc<Evidence>,
    criteria: Vec<Criterion>,
    actions: Vec<Action>,
}

impl Precedent {
    /// A brief that takes all that is not given from the precedent, or else the rubric. `None` if too little is said.
    pub fn brief(
        like: Option<&Self>,
        rubric: Option<&RubricSource>,
        method: Option<Method>,
        task: Option<String>,
        scale: Option<Scale>,
    ) -> Option<Brief> {
        let method = method.or(like.map(|like| like.brief.method));
        let is_preset = task.as_ref().is_some_and(|task| task.parse::<Preset>().is_ok());
        let scale = scale.or((is_preset && method == Some(Method::Jury)).then(fail_or_pass));
        let brief = match like.map(|like| like.brief.clone()) {
            Some(like) => Brief {
                task: task.unwrap_or(like.task),
                scale: scale.unwrap_or(like.scale),
                ..like
            },
            None => Brief::new(
                task.or(rubric.map(|_| RUBRIC_TASK.to_owned()))?,
                scale.or_else(|| rubric?.scale())?,
            ),
        };
        Some(Brief { method: method.unwrap_or(brief.method), ..brief })
    }
}

/// The part of a precedent that a new board keeps.
#[derive(Clone, Debug, Default)]
pub struct Inheritance {
    pub facts: Vec<Fact>,
    pub(super) actions: Vec<Action>,
}

impl Boards {
    /// From any place, a person reaches the boards that they own or may approve on.
    pub fn precedent(&self, actor: &Actor, id: &BoardId) -> Result<Precedent> {
        self.read(&anywhere(actor), id, |state| {
            let (board, outcome) = (state.board(), &current(state)?.outcome);
            let actions =
                outcome.steps.iter().map(|step| &step.action).filter(|action| match action {
                    Action::WeighCriterion(_) => true,
                    // Under `compare`, what these came to is handed on instead.
                    Action::AddCriterion(_) => board.brief.method != Method::Compare,
                    _ => matches!(action.selection(), Some(([], Some(_)))),
                });
            Ok(Precedent {
                brief: Brief::clone(&board.brief),
                evidence: board.evidence.clone(),
                name: state.head.name.clone(),
                criteria: outcome.summary.criteria.clone(),
                actions: actions.cloned().collect(),
            })
        })
    }

    /// The scored boards that the actor can start from, newest first.
    pub fn precedents(&self, actor: &Actor) -> Result<Vec<BoardSummary>> {
        let mut boards = self.list(&anywhere(actor))?;
        boards.retain(|board| board.version.is_some());
        Ok(boards)
    }
}

impl NewBoard {
    /// Takes on a precedent's criteria, and those of its conditions that fit these columns and this scale.
    pub fn inherit(&mut self, precedent: Precedent) -> Result<()> {
        let Precedent { brief, name, evidence, criteria, actions } = precedent;
        let (same_task, same_scale) =
            (brief.task == self.brief.task, brief.scale == self.brief.scale);
        let facts = match brief.method {
            method if method != self.brief.method || (method == Method::Rubric && !same_scale) => {
                return Err(Error::Invalid(format!(
                    "a board that starts from \"{name}\" keeps its method, and a rubric its scale"
                )));
            }
            Method::Compare if criteria.is_empty() => Vec::new(),
            Method::Compare => vec![Fact::Inherited(criteria.clone())],
            // The rubric, or the jury's prompt and knowledge.
            Method::Rubric | Method::Jury => {
                let carried = evidence.carried_over(same_task, same_scale).into_iter();
                carried.filter(|fact| fact.about().is_empty()).collect()
            }
        };
        let board = Board {
            evidence: Evidence::from_iter(facts.clone()).into(),
            ..Board::new(self.brief.clone(), Records::new(self.records.columns().clone()))
        };
        let (outcome, mut kept, mut left) = (steering::first(&board), Vec::new(), Vec::new());
        for action in actions {
            let on_scale = same_scale || action.selection().is_none();
            kept.push(action);
            if !on_scale || steering::check(&board, &outcome, &kept).is_err() {
                left.extend(kept.pop());
            }
        }
        let task = same_task.then_some(brief.task);
        let parts = [
            ("Task", task.unwrap_or_default()),
            ("Criteria", criteria.iter().map(|criterion| &criterion.name).join(", ")),
            ("In force", kept.iter().join("; ")),
            ("Left out, as they do not fit this file or scale", left.iter().join("; ")),
        ];
        self.intake += &format!("\nStarting from \"{name}\".");
        for (heading, part) in parts.iter().filter(|(_, part)| !part.is_empty()) {
            self.intake += &format!("\n  {heading}: {part}");
        }
        self.inheritance = Inheritance { facts, actions: kept };
        Ok(())
    }
}

/// A board's first scores, under the actions that it inherited.
pub(super) fn first_outcome(board: &Board, inherited: &[Action], by: &Person) -> Result<Outcome> {
    let outcome = steering::first(board);
    if inherited.is_empty() {
        return Ok(outcome);
    }
    Ok(steering::apply(board, &outcome, inherited, by)?.outcome)
}

fn anywhere(actor: &Actor) -> Actor {
    Actor { place: None, ..actor.clone() }
}
