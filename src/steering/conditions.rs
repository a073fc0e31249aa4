//! Evaluates conditions on records. A missing value passes no test.

use std::cmp::Ordering;

use itertools::Itertools;

use super::Refusal;
use super::criteria::Values;
use crate::domain::{
    Condition, CriterionKind, Op, Outcome, Row, Score, Test, Value, is_ambiguous_amount,
    parse_amount, parse_truth, same_name,
};

/// The most lists of tests in a condition, and the most tests in a list.
pub const MAX_ALTERNATIVES: usize = 50;
pub const MAX_TESTS: usize = 30;
const MAX_VALUE_LENGTH: usize = 500;

const SCORE: &str = "score";
const BUILT_IN: [(&str, Field); 4] =
    [("text", Field::Text), ("length", Field::Length), ("words", Field::Words), ("id", Field::Id)];

pub struct Matcher<'a> {
    values: &'a Values<'a>,
    scores: Option<&'a Outcome>,
    alternatives: Vec<Vec<Check>>,
}

impl<'a> Matcher<'a> {
    /// For a condition just given. `scores` answers tests on `score`.
    pub fn checked(
        values: &'a Values<'a>,
        scores: Option<&'a Outcome>,
        Condition(alternatives): &Condition,
    ) -> Result<Self, Refusal> {
        if alternatives.is_empty() || alternatives.iter().any(Vec::is_empty) {
            return Err(Refusal::Invalid(
                "a condition needs a test in each of its lists".to_owned(),
            ));
        } else if alternatives.len() > MAX_ALTERNATIVES {
            let what = "the number of alternatives in a condition";
            return Err(Refusal::TooLarge { what, limit: MAX_ALTERNATIVES });
        } else if alternatives.iter().any(|tests| tests.len() > MAX_TESTS) {
            let what = "the number of tests joined by \"and\"";
            return Err(Refusal::TooLarge { what, limit: MAX_TESTS });
        }
        let alternatives = alternatives.iter().map(|tests| checks(values, tests)).try_collect()?;
        Ok(Self { values, scores, alternatives })
    }

    /// For tests already in force, where a criterion that has since gone is a missing value.
    pub fn in_force(values: &'a Values<'a>, alternatives: &[Vec<Test>]) -> Self {
        let alternatives = alternatives.iter().filter_map(|tests| checks(values, tests).ok());
        Self { values, scores: None, alternatives: alternatives.collect() }
    }

    /// Refuses to put a column in order when some of its cells would fall on the wrong side unseen.
    pub fn legible(self) -> Result<Self, Refusal> {
        let records = &self.values.board.records;
        for check in self.alternatives.iter().flatten() {
            let (Field::Column(at), Op::Less | Op::AtMost | Op::Greater | Op::AtLeast) =
                (check.field, check.op)
            else {
                continue;
            };
            let cells = records.live().map(|(_, record)| record.cell(at));
            let mut texts = std::iter::once(&*check.text).chain(cells);
            if let Some(cause) = texts.find_map(|text| check.unclear(text)) {
                let name = &records.columns().names[at];
                return Err(Refusal::Invalid(format!("{name} cannot be compared: {cause}")));
            }
        }
        Ok(self)
    }

    pub fn tests_scores(&self) -> bool {
        self.alternatives.iter().flatten().any(|check| matches!(check.field, Field::Score))
    }

    pub fn holds(&self, row: Row) -> bool {
        let passes = |check: &Check| self.passes(check, row) == Some(true);
        self.alternatives.iter().any(|checks| checks.iter().all(passes))
    }

    fn passes(&self, check: &Check, row: Row) -> Option<bool> {
        let board = self.values.board;
        let records = &board.records;
        match check.field {
            Field::Criterion(at) => {
                check.on_number(self.values.criteria[at].kind.number(self.values.get(at, row)?))
            }
            Field::Column(at) => check.on_text(records.get(row).cell(at)),
            Field::Text => check.on_text(&records.text_of(row)?.body),
            Field::Id => check.on_text(records.get(row).id.as_str()),
            Field::Length => check.on_number(records.text_of(row)?.length.into()),
            Field::Words => {
                let cells = records.columns().read.iter().map(|&at| records.get(row).cell(at));
                let words = cells.flat_map(str::split_whitespace).count();
                check.on_number(records.get(row).text.map(|_| words as f64)?)
            }
            Field::Score => {
                check.on_number(board.scale().points(self.scores?.score(row)?.0.into()))
            }
        }
    }
}

/// Whether a name already stands for something that a condition can test.
pub fn is_field(values: &Values, name: &str) -> bool {
    Field::named(values, name).is_ok()
}

#[derive(Clone, Copy)]
enum Field {
    Criterion(usize),
    Column(usize),
    Text,
    Length,
    Words,
    Id,
    Score,
}

impl Field {
    fn named(values: &Values, name: &str) -> Result<Self, Refusal> {
        let columns = values.board.records.columns();
        let built_in = || BUILT_IN.iter().find(|(known, _)| same_name(known, name));
        let field = (same_name(name, SCORE).then_some(Self::Score))
            .or_else(|| values.position(name).map(Self::Criterion))
            .or_else(|| columns.position(name).map(Self::Column))
            .or_else(|| built_in().map(|(_, field)| *field));
        field.ok_or_else(|| {
            let criteria = values.criteria.iter().map(|criterion| &*criterion.name);
            let others = BUILT_IN.iter().map(|(name, _)| *name).chain([SCORE]);
            let known = criteria.chain(others).chain(columns.names.iter().map(String::as_str));
            let known = known.unique().map(str::to_owned).collect();
            Refusal::UnknownField { name: name.to_owned(), known }
        })
    }
}

/// A test with its field found, and its value read in every way that it can be.
struct Check {
    field: Field,
    op: Op,
    number: Option<f64>,
    truth: Option<bool>,
    /// In lower case.
    text: String,
}

fn checks(values: &Values, tests: &[Test]) -> Result<Vec<Check>, Refusal> {
    tests.iter().map(|test| Check::new(values, test)).collect()
}

impl Check {
    fn new(values: &Values, test: &Test) -> Result<Self, Refusal> {
        let field = Field::named(values, &test.field)?;
        let (text, truth) = match &test.value {
            Value::Truth(truth) => (truth.to_string(), Some(*truth)),
            Value::Number(number) => (number.to_string(), None),
            Value::Text(text) => (text.to_lowercase(), None),
        };
        if text.chars().count() > MAX_VALUE_LENGTH {
            let what = "the length of a test's value";
            return Err(Refusal::TooLarge { what, limit: MAX_VALUE_LENGTH });
        }
        let bad = |reason: &str| Refusal::BadTest { test: test.to_string(), reason: reason.into() };
        let mut check = Self { field, op: test.op, number: parse_amount(&text), truth, text };
        match field {
            _ if check.text.trim().is_empty() => return Err(bad("it has no value")),
            Field::Column(_) | Field::Text | Field::Id => return Ok(check),
            _ if matches!(test.op, Op::Contains | Op::Lacks) => {
                return Err(bad("that field is not text. Use =, !=, <, <=, > or >="));
            }
            Field::Criterion(at) => {
                let truth = parse_truth(&check.text).filter(|_| check.number.is_none());
                check.number = test.value.number();
                match (values.criteria[at].kind, truth) {
                    // A graded criterion holds when it is above its lowest grade.
                    (
                        kind @ (CriterionKind::Integer { min, .. }
                        | CriterionKind::Halves { min, .. }),
                        Some(truth),
                    ) => {
                        let holds = truth == (test.op != Op::NotEqual);
                        check.op = if holds { Op::Greater } else { Op::AtMost };
                        check.number = Some(kind.number(min));
                    }
                    (CriterionKind::Boolean, None) if !matches!(check.number, Some(0.0 | 1.0)) => {
                        return Err(bad("that criterion is true or false"));
                    }
                    _ => {}
                }
            }
            Field::Score => {
                let scale = values.board.scale();
                match scale.level(&Score::from(&*check.text)) {
                    Ok(level) => check.number = Some(scale.points(level.0.into())),
                    Err(off_scale) if check.number.is_none() => return Err(off_scale.into()),
                    Err(_) => {}
                }
            }
            Field::Length | Field::Words => {}
        }
        if check.number.is_none() { Err(bad("that field is a number")) } else { Ok(check) }
    }

    /// Why a cell, or the test's own value, has no sure place in an order.
    fn unclear(&self, text: &str) -> Option<String> {
        if is_ambiguous_amount(text) {
            let plain = text.replace(',', "");
            Some(format!(
                "the comma in \"{text}\" may mark thousands or decimals. Write it as {plain}, or with a point"
            ))
        } else if is_date(&self.text) && is_date(text) && !is_year_first(text) {
            Some(format!("\"{text}\" does not sort as a date. Write dates as 2026-01-31"))
        } else {
            None
        }
    }

    fn on_number(&self, number: f64) -> Option<bool> {
        Some(self.accepts(number.partial_cmp(&self.number?)?))
    }

    fn on_text(&self, cell: &str) -> Option<bool> {
        let cell = Some(cell.trim()).filter(|cell| !cell.is_empty())?;
        if let Op::Contains | Op::Lacks = self.op {
            return Some(cell.to_lowercase().contains(&self.text) == (self.op == Op::Contains));
        } else if let Some(truth) = self.truth {
            return Some(self.accepts(parse_truth(cell)?.cmp(&truth)));
        }
        match self.number.map(|_| parse_amount(cell)) {
            Some(Some(number)) => self.on_number(number),
            Some(None) if !matches!(self.op, Op::Equal | Op::NotEqual) => None,
            _ => {
                let lower = cell.chars().flat_map(char::to_lowercase);
                Some(self.accepts(lower.cmp(self.text.trim().chars())))
            }
        }
    }

    fn accepts(&self, ordering: Ordering) -> bool {
        match self.op {
            Op::Equal | Op::Contains => ordering.is_eq(),
            Op::NotEqual | Op::Lacks => ordering.is_ne(),
            Op::Less => ordering.is_lt(),
            Op::AtMost => ordering.is_le(),
            Op::Greater => ordering.is_gt(),
            Op::AtLeast => ordering.is_ge(),
        }
    }
}

/// Whether it has the three parts of a date, in any order, with the month perhaps a word.
fn is_date(text: &str) -> bool {
    let parts = text.split(['-', '/', '.', ',', ' ']).filter(|part| !part.is_empty()).take(3);
    let is_digits = |part: &&str| part.starts_with(|c: char| c.is_ascii_digit());
    parts.clone().count() == 3
        && parts.filter(is_digits).count() >= 2
        && parse_amount(text).is_none()
}

fn is_year_first(date: &str) -> bool {
    matches!(date.as_bytes(), [_, _, _, _, b'-', _, _, b'-', ..])
}
