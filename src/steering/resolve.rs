//! Turns a plan's actions into steps, freezing all that depends on the moment it was made.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::conditions::{MAX_ALTERNATIVES, MAX_TESTS, Matcher};
use super::criteria::{Roster, Values};
use super::limits::{allowed, chosen_rows};
use super::validate::{find, require, validate};
use super::{Note, Refusal, View};
use crate::domain::{
    Action, Board, Condition, CriterionKind, EditRule, Level, Op, Outcome, Person, Pull, Reach,
    RecordId, Row, Scale, SetExample, Step, StepNo, Test, TextNo, Value,
};

const MAX_STEPS: usize = 5000;
/// Each record named by an order gets variables of its own.
const MAX_ORDERS: usize = 200;

/// The steps that a plan would leave in force, not yet solved.
pub struct Draft<'a> {
    pub steps: Vec<Arc<Step>>,
    pub actions: Vec<Action>,
    /// The steps that it adds or drops.
    pub touched: Vec<Arc<Step>>,
    pub notes: Vec<Note>,
    pub next_step: StepNo,
    /// Whether it asks for a new fit.
    pub afresh: bool,
    /// Whether quotas and the distribution are to count every record present.
    pub recount: bool,
    board: &'a Board,
    current: &'a Outcome,
    scale: Scale,
    roster: Roster,
    rows: Vec<Row>,
    view: OnceCell<View<'a>>,
    twins_agree: OnceCell<HashMap<Option<TextNo>, bool>>,
}

impl<'a> Draft<'a> {
    pub fn new(
        board: &'a Board,
        current: &'a Outcome,
        actions: &[Action],
        by: &Person,
    ) -> Result<Self, Refusal> {
        if actions.is_empty() {
            return Err(Refusal::NoActions);
        } else if actions.len() > MAX_STEPS {
            return Err(Refusal::TooLarge { what: "the number of actions", limit: MAX_STEPS });
        }
        let edits = actions.iter().filter_map(|action| match action {
            Action::EditTask(edit) => Some(edit),
            _ => None,
        });
        let edits = edits.collect_vec();
        let mut draft = Self {
            steps: current.steps.clone(),
            actions: Vec::new(),
            touched: Vec::new(),
            notes: Vec::new(),
            next_step: current.summary.next_step,
            afresh: false,
            recount: false,
            board,
            current,
            scale: edits
                .iter()
                .rev()
                .find_map(|edit| edit.scale.clone())
                .unwrap_or(board.scale().clone()),
            roster: Roster::of(board, &current.steps),
            rows: board.records.live().map(|(row, _)| row).collect(),
            view: OnceCell::new(),
            twins_agree: OnceCell::new(),
        };
        if !edits.is_empty() {
            draft.drop_outdated();
        }
        actions.iter().try_for_each(|action| draft.take(action.clone(), by))?;
        let orders = draft.steps.iter().filter(|step| matches!(step.action, Action::SetOrder(_)));
        if orders.count() > MAX_ORDERS {
            Err(Refusal::TooLarge { what: "the number of orders in force", limit: MAX_ORDERS })
        } else if draft.steps.len() > MAX_STEPS {
            Err(Refusal::TooLarge { what: "the number of actions in force", limit: MAX_STEPS })
        } else {
            Ok(draft)
        }
    }

    fn take(&mut self, action: Action, by: &Person) -> Result<(), Refusal> {
        let action = match action {
            Action::EditRule(edit) => self.resolve_rule(edit)?,
            other => other,
        };
        validate(&action, self.board, &self.roster, &self.scale)?;
        let action = match self.resolve_scores(action)? {
            Action::SetExample(example) if example.similar => self.resolve_similar(example)?,
            other => other,
        };
        self.actions.push(action.clone());
        self.recount |= matches!(action, Action::SetDistribution(_) | Action::SetQuota(_));
        match action {
            Action::DropAction(drop) => self.drop_step(drop.number)?,
            Action::Refit(_) | Action::EditTask(_) => {
                (self.afresh, self.recount) = (true, true);
                for step in self.steps.iter_mut().map(Arc::make_mut) {
                    (step.reach, step.refitted) = (Reach::Board, true);
                }
                self.roster = Roster::of(self.board, &self.steps);
            }
            action => {
                let step = Arc::new(self.freeze(Step::new(self.next_step, action, by.clone()))?);
                self.next_step = self.next_step.next();
                self.roster.take(&step);
                self.touched.push(step.clone());
                self.steps.push(step);
            }
        }
        Ok(())
    }

    fn drop_step(&mut self, number: StepNo) -> Result<(), Refusal> {
        let in_force = self.steps.iter().map(|step| step.number).collect_vec();
        let at = in_force
            .binary_search(&number)
            .map_err(|_| Refusal::UnknownStep { number, in_force })?;
        self.touched.push(self.steps.remove(at));
        self.roster = Roster::of(self.board, &self.steps);
        Ok(())
    }

    /// Drops the steps that speak of the old scale, or of criteria that the new task does not have.
    fn drop_outdated(&mut self) {
        self.roster = Roster::of(self.board, &[]);
        for step in std::mem::take(&mut self.steps) {
            let speaks_of_scores = match &step.action {
                Action::SetDistribution(distribution) => distribution.shares.is_some(),
                Action::SetQuota(_) | Action::Calibrate(_) => true,
                other => other.selection().is_some(),
            };
            let fault = validate(&step.action, self.board, &self.roster, &self.scale).err();
            // A record that has gone since is no reason to drop what was said of the others.
            if speaks_of_scores && self.rescaled()
                || fault.is_some_and(|fault| !matches!(fault, Refusal::UnknownRecord { .. }))
            {
                self.notes
                    .push(Note::Outdated { step: step.number, action: step.action.to_string() });
            } else {
                self.roster.take(&step);
                self.steps.push(step);
            }
        }
    }

    fn freeze(&self, mut step: Step) -> Result<Step, Refusal> {
        let finalized = || self.steps.iter().any(|step| matches!(step.action, Action::Finalize(_)));
        match &step.action {
            Action::Calibrate(_) => {
                step.labels = self.board.consensus();
                let usable = !step.labels.is_empty() && self.scale == *self.board.scale();
                require(usable, "there are no labels to calibrate to. Label some records first")?;
            }
            Action::CorrectValue(_) | Action::SetExample(SetExample { only: true, .. }) => {
                step.reach = Reach::Own
            }
            action if action.selection().is_some() && finalized() => step.reach = Reach::Own,
            action => {
                let Some(range) = allowed(action, &self.scale)? else { return Ok(step) };
                let chosen =
                    chosen_rows(&Values::measured(self.board, &self.roster), &step, &self.rows);
                let unsolved_changes = self.afresh
                    || self.steps.len() != self.current.steps.len() + self.touched.len()
                    || self.touched.iter().any(|step| step.reach != Reach::Confirms);
                let confirmed =
                    |&row: &Row| self.score(row).is_some_and(|level| range.contains(level));
                if !unsolved_changes && chosen.iter().all(confirmed) {
                    step.reach = Reach::Confirms;
                } else if let Action::SetExample(SetExample { condition: None, .. }) = action {
                    let pulls = chosen.iter().filter_map(|&row| self.pull(row, range.min));
                    step.pulls = pulls.sorted_by(|a, b| a.record.cmp(&b.record)).collect();
                }
            }
        }
        Ok(step)
    }

    fn pull(&self, row: Row, to: Level) -> Option<Pull> {
        let from = self.score(row).filter(|&from| from != to)?;
        let twins_agree = self.twins_agree.get_or_init(|| {
            let mut copies = vec![0_u32; self.board.records.text_count()];
            let live = || self.board.records.live();
            live().filter_map(|(_, record)| record.text).for_each(|text| copies[text.index()] += 1);
            let twins = live()
                .filter(|(_, record)| record.text.is_some_and(|text| copies[text.index()] > 1));
            let scores = twins.map(|(row, record)| (record.text, self.score(row))).into_group_map();
            scores.into_iter().map(|(text, scores)| (text, scores.iter().all_equal())).collect()
        });
        let record = self.board.records.get(row);
        let twins = twins_agree.get(&record.text).copied().unwrap_or(true);
        Some(Pull { record: record.id.clone(), up: to > from, twins })
    }

    fn resolve_rule(&self, edit: EditRule) -> Result<Action, Refusal> {
        let Some(number) = edit.rule else { return Ok(Action::EditRule(edit)) };
        require(
            edit.condition.is_some() || edit.score.is_some(),
            "give the rule a new score or new conditions",
        )?;
        let (view, index) = (self.view(), (number as usize).wrapping_sub(1));
        let rules = view.rules();
        let rule = rules.get(index).ok_or(Refusal::UnknownRule { number, rules: rules.len() })?;
        let score =
            edit.score.unwrap_or_else(|| self.current.summary.scale.score(rule.level).clone());
        Ok(match edit.condition {
            // Having no tests, it would match the whole board.
            None if rule.tests.is_empty() => {
                let records = self.ids(view.rule_rows(index));
                Action::SetExample(SetExample {
                    records,
                    condition: None,
                    score,
                    only: true,
                    similar: false,
                })
            }
            condition => {
                let condition = condition.or_else(|| Some(Condition(vec![rule.tests.clone()])));
                Action::EditRule(EditRule { rule: None, condition, score: Some(score) })
            }
        })
    }

    /// A test on scores would feed on its own result, so it stands for the records it matches now.
    fn resolve_scores(&self, mut action: Action) -> Result<Action, Refusal> {
        let Some((_, Some(condition))) = action.selection() else { return Ok(action) };
        let values = Values::corrected(self.board, &self.roster, &self.steps);
        let matcher = Matcher::checked(&values, Some(self.current), condition)?.legible()?;
        if !matcher.tests_scores() {
            return Ok(action);
        }
        let matched = self.ids(self.rows.iter().copied().filter(|&row| matcher.holds(row)));
        // Nothing can be said yet of a criterion that this plan has still to measure.
        let unmeasured = self.roster.criteria != self.current.summary.criteria;
        require(
            !unmeasured,
            "a plan that changes criteria cannot also test scores. Make it two plans",
        )?;
        require(!matched.is_empty(), format!("no record has {condition}"))?;
        if let Action::EditRule(EditRule { score: Some(score), .. }) = action {
            let records = Vec::new();
            action = Action::SetExample(SetExample {
                records,
                condition: None,
                score,
                only: true,
                similar: false,
            });
        }
        let (records, condition) = match &mut action {
            Action::SetExample(example) => (&mut example.records, &mut example.condition),
            Action::SetBounds(bounds) => (&mut bounds.records, &mut bounds.condition),
            Action::Adjust(adjust) => (&mut adjust.records, &mut adjust.condition),
            _ => return Ok(action),
        };
        records.extend(matched);
        *condition = None;
        Ok(action)
    }

    /// Records like these become a condition on every criterion, or ids where that cannot be said.
    fn resolve_similar(&self, mut example: SetExample) -> Result<Action, Refusal> {
        require(example.condition.is_none(), "\"similar\" needs records chosen by id")?;
        let view = self.view();
        let rows: Vec<Row> = example.records.iter().map(|id| find(self.board, id)).try_collect()?;
        let criteria = &self.current.summary.criteria;
        let tests = |&row: &Row| -> Option<Vec<Test>> {
            let tests = criteria.iter().map(|criterion| {
                self.roster.position(&criterion.name)?;
                let value = view.value(&criterion.name, row)?;
                let boolean = criterion.kind == CriterionKind::Boolean;
                let value = if boolean {
                    Value::Truth(value != 0)
                } else {
                    Value::Number(criterion.kind.number(value))
                };
                Some(Test { field: criterion.name.clone(), op: Op::Equal, value })
            });
            tests.collect()
        };
        if rows.len() > MAX_ALTERNATIVES {
            return Err(Refusal::TooLarge {
                what: "the number of records with \"similar\"",
                limit: MAX_ALTERNATIVES,
            });
        }
        let alternatives: Option<Vec<_>> = rows.iter().map(tests).collect();
        match alternatives.filter(|_| (1..=MAX_TESTS).contains(&criteria.len())) {
            Some(alternatives) => {
                example.condition = Some(Condition(alternatives.into_iter().dedup().collect()))
            }
            None => {
                let similar = rows.iter().flat_map(|&row| view.similar(row));
                example.records = self.ids(rows.iter().copied().chain(similar).unique());
                example.only = true;
            }
        }
        Ok(Action::SetExample(SetExample { similar: false, ..example }))
    }

    fn rescaled(&self) -> bool {
        self.scale != self.current.summary.scale
    }

    /// The score that whoever made the plan was looking at.
    fn score(&self, row: Row) -> Option<Level> {
        self.current.score(row).filter(|_| !self.rescaled())
    }

    fn ids(&self, rows: impl IntoIterator<Item = Row>) -> Vec<RecordId> {
        rows.into_iter().map(|row| self.board.records.get(row).id.clone()).collect()
    }

    fn view(&self) -> &View<'a> {
        self.view.get_or_init(|| View::new(self.board, self.current))
    }
}
