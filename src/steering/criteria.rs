//! The criteria that the steps leave in force, and their values with people's corrections.

use std::borrow::Cow;

use super::{Refusal, Steps};
use crate::domain::{
    Action, AddCriterion, Board, Consensus, Criterion, CriterionKind, Fit, Level, RecordId, Row,
    Step, TextNo, same_name,
};
use crate::scoring::rules::Column;
use crate::scoring::{self, Basis};

#[derive(Clone, Debug)]
pub struct Roster {
    pub criteria: Vec<Criterion>,
    /// Those that the fit was not made with, so that adding a criterion moves no score.
    unfitted: Vec<String>,
    pub removed: Vec<Criterion>,
    /// The labels frozen by the latest `calibrate`.
    calibration: Vec<Consensus>,
}

impl Roster {
    pub fn of(board: &Board, steps: &Steps) -> Self {
        let criteria = board.evidence.discovered.clone();
        let mut roster =
            Self { criteria, unfitted: Vec::new(), removed: Vec::new(), calibration: Vec::new() };
        steps.iter().for_each(|step| roster.take(step));
        roster
    }

    pub fn take(&mut self, step: &Step) {
        match &step.action {
            Action::AddCriterion(AddCriterion { name, definition, max }) => {
                let kind = max
                    .map_or(CriterionKind::Boolean, |max| CriterionKind::Integer { min: 0, max });
                self.criteria.retain(|known| !same_name(&known.name, name));
                self.criteria.push(Criterion::new(name, definition, kind));
                if !step.refitted {
                    self.unfitted.push(name.clone());
                }
            }
            Action::RemoveCriterion(remove) => {
                if let Some(at) = self.position(&remove.criterion) {
                    self.removed.push(self.criteria.remove(at));
                }
            }
            Action::RedefineCriterion(redefine) => {
                if let Some((at, text)) =
                    self.position(&redefine.criterion).zip(redefine.definition.as_ref())
                {
                    self.criteria[at].definition.clone_from(text);
                }
            }
            Action::Calibrate(_) => {
                self.calibration.clone_from(&step.labels);
                self.unfitted.clear();
            }
            _ => {}
        }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        position(&self.criteria, name)
    }

    pub fn find(&self, name: &str) -> Result<&Criterion, Refusal> {
        find_criterion(&self.criteria, name)
    }

    pub fn fit(&self, board: &Board) -> Fit {
        let (criteria, removed) = (self.fitted(&self.criteria), self.fitted(&self.removed));
        let live = |label: &&Consensus| !board.records.get(label.row).archived;
        let calibration: Vec<_> = self.calibration.iter().filter(live).copied().collect();
        scoring::fit(
            board,
            &Basis { criteria: &criteria, removed: &removed, calibration: &calibration },
        )
    }

    /// Whether a fit made for one serves the other.
    pub fn fits_like(&self, other: &Self) -> bool {
        self.fitted(&self.criteria) == other.fitted(&other.criteria)
            && self.calibration == other.calibration
    }

    pub fn fitted(&self, criteria: &[Criterion]) -> Vec<Criterion> {
        criteria.iter().filter(|known| !self.unfitted.contains(&known.name)).cloned().collect()
    }
}

/// Each criterion's values by text, in the order of the roster.
pub struct Values<'a> {
    pub board: &'a Board,
    pub criteria: Vec<Criterion>,
    columns: Vec<Cow<'a, [Option<i32>]>>,
}

impl<'a> Values<'a> {
    /// As the judge gave them.
    pub fn measured(board: &'a Board, roster: &Roster) -> Self {
        let column = |criterion: &Criterion| board.evidence.values(criterion.key()).into();
        let columns = roster.criteria.iter().map(column).collect();
        Self { board, criteria: roster.criteria.clone(), columns }
    }

    pub fn corrected(board: &'a Board, roster: &Roster, steps: &Steps) -> Self {
        let mut values = Self::measured(board, roster);
        for step in steps {
            match &step.action {
                Action::CorrectValue(fix) => {
                    values.correct(&fix.criterion, &fix.record, fix.value.number());
                }
                Action::RedefineCriterion(redefine) => {
                    for (ids, value) in [(&redefine.true_for, 1.0), (&redefine.false_for, 0.0)] {
                        let boolean = |known: &Criterion| known.kind == CriterionKind::Boolean;
                        let value =
                            roster.find(&redefine.criterion).is_ok_and(boolean).then_some(value);
                        ids.iter().for_each(|id| values.correct(&redefine.criterion, id, value));
                    }
                }
                _ => {}
            }
        }
        values
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        position(&self.criteria, name)
    }

    pub fn of_text(&self, criterion: usize, text: TextNo) -> Option<i32> {
        *self.columns[criterion].get(text.index())?
    }

    pub fn get(&self, criterion: usize, row: Row) -> Option<i32> {
        self.of_text(criterion, self.board.records.get(row).text?)
    }

    /// The values and levels of the live, scored records.
    pub fn of_scored(&self, scores: &[Option<Level>]) -> (Vec<Column<'_>>, Vec<Level>) {
        let scored = self.board.records.live();
        let scored =
            scored.filter_map(|(row, record)| Some((record.text, (*scores.get(row.index())?)?)));
        let (texts, levels): (Vec<_>, Vec<_>) = scored.unzip();
        let column = |(at, criterion)| Column {
            criterion,
            values: texts.iter().map(|text| self.of_text(at, (*text)?)).collect(),
        };
        (self.criteria.iter().enumerate().map(column).collect(), levels)
    }

    fn correct(&mut self, criterion: &str, record: &RecordId, value: Option<f64>) {
        let records = &self.board.records;
        let text = records.find(record).and_then(|row| records.get(row).text);
        if let (Some(at), Some(text), Some(value)) = (self.position(criterion), text, value) {
            self.set(at, text, self.criteria[at].kind.value(value));
            self.tally_again(at, text);
        }
    }

    /// A rubric's trait follows the corrections of its items.
    fn tally_again(&mut self, item: usize, text: TextNo) -> Option<()> {
        let findings = &self.board.evidence.findings;
        let tally = findings.trait_of(self.criteria[item].key())?;
        let position = |key| self.criteria.iter().position(|known| known.key() == key);
        let value = findings.value_by(tally, |item| self.of_text(position(item)?, text));
        self.set(position(tally.key)?, text, value);
        Some(())
    }

    fn set(&mut self, criterion: usize, text: TextNo, value: Option<i32>) {
        let column = self.columns[criterion].to_mut();
        column.resize(self.board.records.text_count(), None);
        column[text.index()] = value;
    }
}

pub fn find_criterion<'a>(criteria: &'a [Criterion], name: &str) -> Result<&'a Criterion, Refusal> {
    position(criteria, name).map(|at| &criteria[at]).ok_or_else(|| {
        let known = criteria.iter().map(|criterion| criterion.name.clone()).collect();
        Refusal::UnknownCriterion { name: name.to_owned(), known }
    })
}

fn position(criteria: &[Criterion], name: &str) -> Option<usize> {
    // An export asks this for every cell, and an exact name is far quicker to find.
    let exact = criteria.iter().position(|criterion| criterion.name == name);
    exact.or_else(|| criteria.iter().position(|criterion| same_name(&criterion.name, name)))
}
