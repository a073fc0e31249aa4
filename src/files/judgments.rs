//! Judgments made elsewhere: comparisons, ratings and people's labels.
//!
//! A row whose verdict or score is blank holds no judgment, and is passed over.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::columns::is_label_like;
use super::error::{Fault, FileError, quoted, rows, some_of};
use super::export::{EXPORT_COLUMNS, ORIGINAL_SUFFIX, is_export_column};
use super::grid::{Line, plain};
use super::table::Table;
use super::upload::Upload;
use crate::domain::{
    Comparison, Level, Pairing, Rating, Records, Row, Scale, Verdict, parse_amount, parse_number,
};

/// A record, its label, and who gave it if the file says.
pub type ImportedLabel = (Row, Level, Option<String>);

const A: &[&str] = &["a", "id a", "a id", "left", "first"];
const B: &[&str] = &["b", "id b", "b id", "right", "second"];
const VERDICT: &[&str] = &["verdict", "winner", "result", "choice", "preferred"];
const ID: &[&str] = &["id", "record id", "record"];
const SCORE: &[&str] = &["score", "label", "rating", "grade", "human"];
const JUDGE: &[&str] = &["judge", "model", "rater"];
const WHO: &[&str] = &["who", "by", "rater", "labeller", "labeler", "annotator", "reviewer"];
/// How R, data frames, spreadsheets and databases write a blank.
const MISSING: &[&str] = &["na", "nan", "n/a", "#n/a", "null"];
/// Beyond this a weight is a mistake, and sums of weights would lose the small ones.
const MAX_WEIGHT: f64 = 1e6;

pub fn read_comparisons(upload: &Upload, records: &Records) -> Result<Vec<Comparison>, FileError> {
    comparisons_from(&judgments_in(upload, &[A, B, VERDICT, &["loser"]].concat())?, records)
}

pub fn read_ratings(
    upload: &Upload,
    records: &Records,
    scale: &Scale,
) -> Result<Vec<Rating>, FileError> {
    ratings_from(
        &judgments_in(upload, &[&id_names(records), SCORE, JUDGE].concat())?,
        records,
        scale,
    )
}

pub fn read_labels(
    upload: &Upload,
    records: &Records,
    scale: &Scale,
) -> Result<Vec<ImportedLabel>, FileError> {
    labels_from(
        &judgments_in(upload, &[&id_names(records), &label_names(records), WHO].concat())?,
        records,
        scale,
    )
}

/// Reads `a`, `b`, `verdict` and perhaps `weight`; or `winner` and `loser`.
///
/// Pairs of twins, and pairs with a record that has no text, say nothing and are left out.
pub fn comparisons_from(table: &Table, records: &Records) -> Result<Vec<Comparison>, FileError> {
    if table.headers.is_empty() {
        return Ok(Vec::new());
    }
    let (a, b, verdict) = match (table.find(A), table.find(&["winner"]), table.find(&["loser"])) {
        (None, Some(winner), Some(loser)) => (winner, loser, None),
        _ => (table.require(A)?, table.require(B)?, Some(judged_column(table, VERDICT)?)),
    };
    let weight = table.find(&["weight"]);
    each_row(table, |line| {
        let (first, second) = (row_of(records, line, a)?, row_of(records, line, b)?);
        let verdict = match verdict.map(|column| line.cell(column)) {
            None => Verdict::A,
            Some(cell) if is_missing(cell) => return Ok(None),
            Some(cell) => verdict_in(cell, line.cell(a), line.cell(b))?,
        };
        let weight = weight_in(weight.map_or("", |column| line.cell(column)))?;
        let (first, second) = (records.get(first), records.get(second));
        if let Some(group) =
            records.columns().group.filter(|&group| first.cell(group) != second.cell(group))
        {
            return Err(format!(
                "{} is in the group {} and {} in {}, but records are compared only within a group",
                quoted(line.cell(a)),
                quoted(first.cell(group)),
                quoted(line.cell(b)),
                quoted(second.cell(group))
            ));
        }
        let texts = first.text.zip(second.text).filter(|(a, b)| a != b && weight > 0.0);
        Ok(texts.map(|(a, b)| Comparison {
            weight,
            ..Comparison::new(a, b, verdict, Pairing::Imported)
        }))
    })
}

/// Reads `id`, `score` and perhaps `judge`. Ratings of records that have no text are left out.
pub fn ratings_from(
    table: &Table,
    records: &Records,
    scale: &Scale,
) -> Result<Vec<Rating>, FileError> {
    if table.headers.is_empty() {
        return Ok(Vec::new());
    }
    let (id, score) = (table.require(&id_names(records))?, judged_column(table, SCORE)?);
    let judge = table.find(JUDGE);
    each_row(table, |line| {
        let text = records.get(row_of(records, line, id)?).text;
        let Some((text, level)) = text.zip(level_in(line.cell(score), scale)?) else {
            return Ok(None);
        };
        let judge = match judge.map(|column| &line.cells[column]) {
            None => "imported".into(),
            Some(name) if name.is_empty() => return Err("the judge has no name".to_owned()),
            Some(name) if name.is_ascii() => name.clone().into(),
            Some(name) => name.nfc().collect::<String>().into(),
        };
        Ok(Some(Rating::new(text, judge, level)))
    })
}

/// Reads `id`, `score` and perhaps `who`. One person may not give a record two labels.
pub fn labels_from(
    table: &Table,
    records: &Records,
    scale: &Scale,
) -> Result<Vec<ImportedLabel>, FileError> {
    if table.headers.is_empty() {
        return Ok(Vec::new());
    }
    let (id, score) =
        (table.require(&id_names(records))?, judged_column(table, &label_names(records))?);
    let who = table.find(WHO);
    let mut others =
        (0..table.headers.len()).filter(|&it| ![id, score].contains(&it) && who != Some(it));
    if let Some(rival) = others.find(|&column| may_hold_labels(table, column, records, scale)) {
        let [score, rival] = [score, rival].map(|column| quoted(&table.headers[column]));
        return Err(table.invalid(format!(
            "both {score} and {rival} hold scores. Keep only the one with your labels, and name it \
             \"score\""
        )));
    }
    let mut given = HashMap::new();
    each_row(table, |line| {
        let row = row_of(records, line, id)?;
        let Some(level) = level_in(line.cell(score), scale)? else { return Ok(None) };
        let who = who.map(|column| line.cell(column)).filter(|who| !who.is_empty());
        match given.insert((row, who), (level, line.number)) {
            None => Ok(Some((row, level, who.map(str::to_owned)))),
            Some((earlier, _)) if earlier == level => Ok(None),
            Some((_, number)) => Err(format!(
                "{} has another label in row {number}. Keep one, or add a column \"who\"",
                quoted(line.cell(id))
            )),
        }
    })
}

/// The labels in the records' own label column, if they have one.
pub fn labels_in_column(records: &Records, scale: &Scale) -> Result<Vec<ImportedLabel>, FileError> {
    let Some(column) = records.columns().label else { return Ok(Vec::new()) };
    let (mut labels, mut faults) = (Vec::new(), Vec::new());
    for (row, record) in records.live() {
        match level_in(record.cell(column), scale) {
            Ok(level) => labels.extend(level.map(|level| (row, level, None))),
            Err(cause) => faults.push((row, quoted(record.id.as_str()), cause)),
        }
    }
    let Some(((row, id, cause), others)) = faults.split_first() else { return Ok(labels) };
    let mut cause = format!("record row {} (id {id}): {cause}", row.next());
    if !others.is_empty() {
        cause +=
            &format!(". Also check the ids {}", some_of(others.iter().map(|(_, id, _)| id), 5));
    }
    Err(Fault::invalid(cause).of(&format!("column {}", quoted(&records.columns().names[column]))))
}

/// Whether a column that is new to the board holds scores. People mark an export in a column of their
/// own, and its `score` must then not pass for their labels.
fn may_hold_labels(table: &Table, column: usize, records: &Records, scale: &Scale) -> bool {
    let name = table.headers[column].trim_end_matches(ORIGINAL_SUFFIX);
    let is_export = EXPORT_COLUMNS.iter().all(|added| table.find(&[added]).is_some());
    let is_score = |cell: &str| matches!(level_in(cell, scale), Ok(Some(_)));
    let filled = table.column(column).filter(|cell| !is_missing(cell)).count();
    (is_export || is_label_like(name))
        && !is_export_column(name)
        && records.columns().position(name).is_none()
        && 2 * table.column(column).filter(|cell| is_score(cell)).count() > filled
}

/// A file with a header alone was saved before it was filled in.
fn judgments_in(upload: &Upload, expected: &[&str]) -> Result<Table, FileError> {
    let table = Table::read(upload, expected)?;
    if table.is_empty() {
        return Err(table.invalid("there are no rows below the header".to_owned()));
    }
    Ok(table)
}

fn is_missing(cell: &str) -> bool {
    cell.is_empty() || MISSING.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// Reads every row. The error explains the first bad one, and lists the others.
fn each_row<'a, T>(
    table: &'a Table,
    mut read: impl FnMut(&'a Line) -> Result<Option<T>, String>,
) -> Result<Vec<T>, FileError> {
    let (mut items, mut first, mut others) = (Vec::with_capacity(table.len()), None, Vec::new());
    for line in &table.rows {
        match read(line) {
            Ok(item) => items.extend(item),
            Err(cause) if first.is_none() => first = Some(format!("row {}: {cause}", line.number)),
            Err(_) => others.push(line.number),
        }
    }
    match first {
        None => Ok(items),
        Some(cause) if others.is_empty() => Err(table.invalid(cause)),
        Some(cause) => Err(table.invalid(format!("{cause}. Also check {}", rows(&others)))),
    }
}

/// The column of verdicts or scores. One that is blank all the way down was never filled in.
fn judged_column(table: &Table, names: &[&str]) -> Result<usize, FileError> {
    let column = table.require(names)?;
    if !table.is_empty() && table.column(column).all(is_missing) {
        let name = quoted(&table.headers[column]);
        return Err(table.invalid(format!("{name} is blank in every row. Fill it in")));
    }
    Ok(column)
}

fn id_names(records: &Records) -> Vec<&str> {
    let columns = records.columns();
    ID.iter().copied().chain(columns.id.map(|id| columns.names[id].as_str())).collect()
}

fn label_names(records: &Records) -> Vec<&str> {
    let columns = records.columns();
    SCORE.iter().copied().chain(columns.label.map(|label| columns.names[label].as_str())).collect()
}

fn row_of(records: &Records, line: &Line, column: usize) -> Result<Row, String> {
    let id = &line.cells[column];
    // Data frames write the id 7 as 7.0, and systems differ in how they store accents.
    let respelled = || {
        let whole = id.strip_suffix(".0").unwrap_or(id).to_owned();
        [whole, format!("{id}.0"), id.nfc().collect(), id.nfd().collect(), plain(id).into()]
            .into_iter()
            .find_map(|id| records.find(&id.into()))
    };
    records
        .find(&id.clone().into())
        .or_else(respelled)
        .ok_or_else(|| format!("no record has the id {}", quoted(id)))
}

fn level_in(cell: &str, scale: &Scale) -> Result<Option<Level>, String> {
    let level = scale.level(&cell.into()).or_else(|_| scale.level(&(*plain(cell)).into()));
    // A scale may have a level that is named like a blank.
    if level.is_err() && is_missing(cell) {
        return Ok(None);
    }
    level.map(Some).map_err(|_| {
        let fix =
            if parse_number(cell).is_some() { "" } else { " (for no score, leave the cell blank)" };
        format!("{} is not a score on the scale {scale}{fix}", quoted(cell))
    })
}

fn verdict_in(cell: &str, a: &str, b: &str) -> Result<Verdict, String> {
    let said = plain(cell.trim_matches(['.', '*']));
    let is = |words: &[&str]| words.iter().any(|word| said.eq_ignore_ascii_case(word));
    match () {
        _ if is(&["a", "left", "first"]) => Ok(Verdict::A),
        _ if is(&["b", "right", "second"]) => Ok(Verdict::B),
        _ if is(&["tie", "draw", "equal", "same", "="]) => Ok(Verdict::Tie),
        // A 0, 1 or 2 may be a code for a side, so it is not taken for the winner's id.
        _ if cell == a && !is(&["0", "1", "2"]) => Ok(Verdict::A),
        _ if cell == b && !is(&["0", "1", "2"]) => Ok(Verdict::B),
        _ => Err(format!("the verdict {} is not a, b or tie", quoted(cell))),
    }
}

fn weight_in(cell: &str) -> Result<f32, String> {
    let weight = if cell.is_empty() { Some(1.0) } else { parse_amount(&plain(cell)) };
    let weight = weight.filter(|weight| (0.0..=MAX_WEIGHT).contains(weight));
    weight.map(|weight| weight as f32).ok_or_else(|| {
        format!("the weight {} is not a number from 0 to {MAX_WEIGHT}, such as 0.5", quoted(cell))
    })
}
