//! Starting a board from another's task, criteria and conditions.

use itertools::Itertools;

use super::slots::current;
use super::{BoardSummary, Boards, NewBoard, Result};
use crate::domain::*;
use crate::steering;

/// What one board hands on to the next. It holds nothing about any one record.
#[derive(Clone, Debug)]
pub struct Precedent {
    pub brief: Brief,
    name: String,
    criteria: Vec<Criterion>,
    actions: Vec<Action>,
}

/// The part of a precedent that a new board keeps.
#[derive(Clone, Debug, Default)]
pub struct Inheritance {
    pub(super) criteria: Vec<Criterion>,
    pub(super) actions: Vec<Action>,
}

impl Boards {
    /// From any place, a person reaches the boards that they own or may approve on.
    pub fn precedent(&self, actor: &Actor, id: &BoardId) -> Result<Precedent> {
        self.read(&anywhere(actor), id, |state| {
            let outcome = &current(state)?.outcome;
            let actions = outcome.steps.iter().map(|step| &step.action).filter(|action| {
                let by_condition = matches!(action.selection(), Some(([], Some(_))));
                by_condition || matches!(action, Action::WeighCriterion(_))
            });
            Ok(Precedent {
                brief: Brief::clone(&state.board().brief),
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
    pub fn inherit(&mut self, Precedent { brief, name, criteria, actions }: Precedent) {
        let board = Board {
            evidence: Evidence::from_iter([Fact::Inherited(criteria.clone())]).into(),
            ..Board::new(self.brief.clone(), Records::new(self.records.columns().clone()))
        };
        let outcome = steering::first(&board);
        let (kept, left): (Vec<_>, Vec<_>) = actions.into_iter().partition(|action| {
            (brief.scale == self.brief.scale || action.selection().is_none())
                && steering::check(&board, &outcome, std::slice::from_ref(action)).is_ok()
        });
        let task = (brief.task == self.brief.task).then(|| brief.task.clone());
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
        self.inheritance = Inheritance { criteria, actions: kept };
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
