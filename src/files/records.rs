//! Records, from a table or from documents, for a new board or one that exists.

use std::sync::Arc;

use itertools::Itertools;

use super::columns::{self, ColumnChoice, ID_NAMES};
use super::error::{Fault, FileError, quoted, rows};
use super::limits::MAX_COLUMNS;
use super::table::Table;
use super::upload::{Content, Upload};
use super::{document, groups};
use crate::domain::{Columns, NewRecord, RecordId, Records};

/// Records ready for a board.
#[derive(Clone, Debug, PartialEq)]
pub struct Intake {
    pub columns: Columns,
    pub records: Vec<NewRecord>,
    /// Sentences on what was left out or assumed, such as documents that could not be read.
    pub notes: Vec<String>,
}

impl Intake {
    /// How many records have nothing to read. They are kept, and stay unscored.
    pub fn empty_count(&self) -> usize {
        let is_empty = |record: &&NewRecord| {
            self.columns.read.iter().all(|&column| record.cells[column].is_empty())
        };
        self.records.iter().filter(is_empty).count()
    }

    /// Says how many records there are and which columns were picked, and then gives the notes.
    pub fn summary(&self) -> String {
        let Columns { names, id, read, label, group, context } = &self.columns;
        let name = |column: &usize| quoted(&names[*column]);
        let count = self.records.len();
        let mut parts = vec![
            format!("{count} record{}", if count == 1 { "" } else { "s" }),
            format!("reading {}", read.iter().map(name).join(" and ")),
            id.map_or("row numbers as ids".to_owned(), |id| format!("ids from {}", name(&id))),
        ];
        for (part, column) in [("labels", label), ("groups", group), ("context", context)] {
            parts.extend(column.map(|column| format!("{part} from {}", name(&column))));
        }
        let empty = match self.empty_count() {
            0 => None,
            1 => Some("1 has no text and stays unscored.".to_owned()),
            many => Some(format!("{many} have no text and stay unscored.")),
        };
        [parts.join(", ") + "."].iter().chain(&empty).chain(&self.notes).join(" ")
    }

    pub fn into_records(self) -> Records {
        let mut records = Records::new(self.columns);
        for record in self.records {
            records.add(record);
        }
        records
    }
}

/// Reads a table, a ZIP of documents or one document. `contexts` has a row for each group.
pub fn read_records(
    upload: &Upload,
    choice: &ColumnChoice,
    contexts: Option<&Upload>,
) -> Result<Intake, FileError> {
    read_uploads(std::slice::from_ref(upload), choice, contexts)
}

/// Like [`read_records`]. Two tables are the records and their groups' contexts. Other uploads are
/// documents, one record each. No upload at all gives no records.
pub fn read_uploads(
    uploads: &[Upload],
    choice: &ColumnChoice,
    contexts: Option<&Upload>,
) -> Result<Intake, FileError> {
    match (uploads, groups::two_tables(uploads, choice)?) {
        ([], _) => records_from(Table::from_json::<()>("records", &[])?, choice, None),
        (_, Some([records, contexts])) => records_from(records, choice, Some(&contexts)),
        _ => first_records(table_in(uploads, &choice.expected())?, choice, contexts),
    }
}

/// A name for the board that some uploads make. Documents' names are ids, so it holds none of several.
pub fn name_of(uploads: &[Upload]) -> String {
    match uploads {
        [] => "queue".to_owned(),
        [only] => only.name.clone(),
        [_, _] if uploads.iter().all(Upload::is_table) => {
            uploads.iter().map(|upload| &upload.name).join(", ")
        }
        documents => format!("{} documents", documents.len()),
    }
}

/// An empty table gives no records, with the columns that were named or else `id` and `text`.
pub fn records_from(
    mut table: Table,
    choice: &ColumnChoice,
    contexts: Option<&Table>,
) -> Result<Intake, FileError> {
    if table.headers.is_empty() {
        let id = choice.id.as_deref().unwrap_or("id");
        let text = choice.read.is_empty().then_some("text");
        let named = [&choice.label, &choice.group, &choice.context].into_iter().flatten();
        let names =
            [id].into_iter().chain(text).chain(choice.read.iter().chain(named).map(String::as_str));
        table.headers = names.unique().map(str::to_owned).collect();
    }
    let columns = columns::pick(&mut table, choice, contexts)?;
    let ids = match columns.id {
        Some(column) => ids_in(&mut table, column)?,
        None => (1..=table.len()).map(|number| number.to_string().into()).collect(),
    };
    Ok(intake(table, columns, ids))
}

/// Reads later uploads for a board. See [`more_records_from`].
pub fn read_more_records(uploads: &[Upload], board: &Records) -> Result<Intake, FileError> {
    let choice = ColumnChoice { read: board.columns().names.clone(), ..ColumnChoice::default() };
    // Alone, a text file is a list of records. Among documents it is one more.
    if board.columns().names.starts_with(&[document::ID_COLUMN.to_owned(), "text".to_owned()])
        && uploads.iter().all(|upload| upload.has_extension(&["txt", "text"]))
    {
        return more_records(document::table("the upload", uploads)?, board, None);
    }
    let Columns { names, read, .. } = board.columns();
    let read = read.iter().map(|&column| names[column].clone()).collect();
    match groups::two_tables(uploads, &ColumnChoice { read, ..ColumnChoice::default() })? {
        Some([records, contexts]) => more_records(records, board, Some(&contexts)),
        None => more_records(with_rows(table_in(uploads, &choice.expected())?)?, board, None),
    }
}

/// Fits a later batch to a board's columns, by name. The intake's columns are the board's,
/// followed by any that are new.
///
/// `id` and `text` stand for the board's id and its one column to read, whatever those are called.
/// Without ids, records are numbered on from the board's last row. A board that began empty, with
/// no columns named, takes its columns from its first batch.
pub fn more_records_from(table: Table, board: &Records) -> Result<Intake, FileError> {
    more_records(table, board, None)
}

fn more_records(
    mut table: Table,
    board: &Records,
    contexts: Option<&Table>,
) -> Result<Intake, FileError> {
    let mut columns = board.columns().clone();
    if table.is_empty() {
        return Ok(intake(table, columns, Vec::new()));
    }
    if board.row_count() == 0 && columns.names == ["id", "text"] {
        return records_from(table, &ColumnChoice::default(), contexts);
    }
    columns::shed_export_columns(&mut table, &ColumnChoice::default());
    let mut sources = columns.names.iter().map(|name| table.find(&[name])).collect_vec();
    let mut stand_in = |column: usize, names: &[&str]| {
        let spare = table.find(names).filter(|source| !sources.contains(&Some(*source)));
        sources[column] = sources[column].or(spare);
    };
    if let Some(id) = columns.id {
        stand_in(id, &["id", document::ID_COLUMN]);
    }
    let main = columns.read.iter().find(|&&column| !columns::is_heading(&columns.names[column]));
    if let Some(&text) = main.or(columns.read.last()) {
        stand_in(text, &["text"]);
    }
    if columns.read.iter().all(|&column| sources[column].is_none()) {
        let wanted = columns.read.iter().map(|&column| quoted(&columns.names[column])).join(" or ");
        return Err(table.invalid(format!(
            "there is no column {wanted}, which this board reads. {}",
            table.choices()
        )));
    }
    for &lacking in columns.read.iter().filter(|&&column| sources[column].is_none()) {
        let name = quoted(&columns.names[lacking]);
        table.notes.push(format!("There is no column {name}, so these are read without it."));
    }
    let id_source = columns.id.map_or_else(|| table.find(ID_NAMES), |id| sources[id]);
    let ids = match id_source {
        Some(source) => ids_in(&mut table, source)?,
        None => {
            let numbers =
                (board.row_count() + 1..).map(|number| RecordId::from(number.to_string()));
            numbers.filter(|id| board.find(id).is_none()).take(table.len()).collect()
        }
    };

    for source in
        (0..table.headers.len()).filter(|source| !sources.contains(&Some(*source))).collect_vec()
    {
        columns.names.push(table.headers[source].clone());
        sources.push(Some(source));
    }
    if columns.names.len() > MAX_COLUMNS {
        let cause =
            format!("a board may have at most {MAX_COLUMNS} columns. Leave out the new ones");
        return Err(Fault::too_large(cause).of(&table.name));
    }
    table.headers = columns.names.clone();
    for (row, id) in table.rows.iter_mut().zip(&ids) {
        let cell = |source: &Option<usize>| {
            source.map_or_else(Arc::default, |source| row.cells[source].clone())
        };
        row.cells = sources.iter().map(cell).collect();
        if let Some(column) = columns.id {
            row.cells[column] = id.as_str().into();
        }
    }
    groups::join(&mut table, &columns, board, contexts)?;
    Ok(intake(table, columns, ids))
}

fn table_in(uploads: &[Upload], expected: &[&str]) -> Result<Table, FileError> {
    let [upload] = uploads else { return document::table("the upload", uploads) };
    let named = |fault: Fault| fault.of(&upload.name);
    match upload.content().map_err(named)? {
        Content::Zip(archive) => match archive.files().map_err(named)?.as_slice() {
            [only] if only.is_table() => Table::read(only, expected),
            files => document::table(&upload.name, files),
        },
        Content::Word(_) | Content::Pdf => document::table(&upload.name, uploads),
        Content::Text(_) if upload.has_extension(&["md", "markdown"]) => {
            document::table(&upload.name, uploads)
        }
        content => Table::of(&upload.name, content, expected).map_err(named),
    }
}

fn with_rows(table: Table) -> Result<Table, FileError> {
    if table.is_empty() {
        return Err(table
            .invalid("there are no records. A table needs a header and rows below it".to_owned()));
    }
    Ok(table)
}

fn first_records(
    table: Table,
    choice: &ColumnChoice,
    contexts: Option<&Upload>,
) -> Result<Intake, FileError> {
    let named = [choice.group.as_deref(), choice.context.as_deref()];
    let contexts = contexts.map(|upload| groups::read_contexts(upload, named)).transpose()?;
    records_from(with_rows(table)?, choice, contexts.as_ref())
}

fn intake(table: Table, columns: Columns, ids: Vec<RecordId>) -> Intake {
    let records =
        ids.into_iter().zip(table.rows).map(|(id, row)| NewRecord { id, cells: row.cells });
    Intake { columns, records: records.collect(), notes: table.notes }
}

fn ids_in(table: &mut Table, column: usize) -> Result<Vec<RecordId>, FileError> {
    let blanks = table.blanks(column);
    if !blanks.is_empty() {
        return Err(
            table.invalid(format!("there is no id in {}. Give every record one", rows(&blanks)))
        );
    }
    let rounded =
        table.column(column).find(|id| id.contains("E+") && id.contains(['.', ','])).map(|id| {
            format!(
                " The id {} looks rounded by a spreadsheet: format that column as text.",
                quoted(id)
            )
        });
    let mut repeats = table.column(column).duplicates();
    if let Some(id) = repeats.next() {
        let sharing = table
            .rows
            .iter()
            .filter(|row| row.cell(column) == id)
            .map(|row| row.number)
            .collect_vec();
        let others = match repeats.count() {
            0 => String::new(),
            more => format!(", and {more} more repeat"),
        };
        return Err(table.invalid(format!(
            "{} share the id {}{others}. Give each record its own, or name another id column.{}",
            rows(&sharing),
            quoted(id),
            rounded.unwrap_or_default()
        )));
    }
    drop(repeats);
    table.notes.extend(rounded.map(|note| note.trim().to_owned()));
    Ok(table.rows.iter().map(|row| row.cells[column].clone().into()).collect())
}
