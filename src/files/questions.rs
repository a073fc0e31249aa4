//! A table of questions for a suite.

use std::str::FromStr;

use itertools::Itertools;

use super::error::FileError;
use super::grid::{Line, plain};
use super::table::Table;
use super::upload::Upload;
use crate::domain::{NewQuestion, QuestionTraits, UnknownTrait};

/// The columns of an export. An import needs only `question`.
pub const QUESTION_COLUMNS: [&str; 7] =
    ["id", "question", "persona", "type", "scope", "language", "style"];

const TEXT: &[&str] = &["question", "questions", "prompt", "text"];

pub fn read_questions(upload: &Upload) -> Result<Vec<NewQuestion>, FileError> {
    let table = Table::read(upload, TEXT)?;
    let text = table.require(TEXT)?;
    let cell = |row: &Line, name: &str| {
        let cell = row.cell(table.find(&[name])?);
        (!cell.is_empty()).then(|| cell.to_owned())
    };
    let question = |row: &Line| {
        let at_fault = |cause: String| table.invalid(format!("row {}: {cause}", row.number));
        if row.cell(text).is_empty() {
            return Err(at_fault("it has no question".to_owned()));
        }
        let traits = QuestionTraits {
            persona: cell(row, "persona"),
            kind: parsed(cell(row, "type")).map_err(at_fault)?,
            scope: parsed(cell(row, "scope")).map_err(at_fault)?,
            language: cell(row, "language"),
            style: parsed(cell(row, "style")).map_err(at_fault)?,
        };
        Ok(NewQuestion {
            text: row.cell(text).to_owned(),
            id: cell(row, "id").map(Into::into),
            traits,
        })
    };
    if let Some(id) = table.rows.iter().filter_map(|row| cell(row, "id")).duplicates().next() {
        let having = table.rows.iter().filter(|row| cell(row, "id").as_ref() == Some(&id));
        let rows = having.map(|row| row.number).take(2).join(" and ");
        return Err(table.invalid(format!("rows {rows} have the same id, \"{id}\"")));
    }
    if table.is_empty() {
        return Err(table.invalid("it holds no questions".to_owned()));
    }
    table.rows.iter().map(question).collect()
}

fn parsed<T: FromStr<Err = UnknownTrait>>(cell: Option<String>) -> Result<Option<T>, String> {
    let read = cell.map(|cell| plain(cell.trim_end_matches('.')).parse());
    read.transpose().map_err(|error: UnknownTrait| error.to_string())
}
