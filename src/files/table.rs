//! Named columns and numbered rows, from any format.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use super::error::{Fault, FileError, quoted, rows, some_of};
use super::export::{continued_column, rejoin};
use super::grid::{Grid, Line, is_number, too_long};
use super::limits::MAX_ROWS;
use super::upload::{Content, Upload};
use super::{delimited, json, workbook};
use crate::domain::same_name;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// What messages call it: a file's name, or a field of a request.
    pub(super) name: String,
    /// No two are the same name.
    pub(super) headers: Vec<String>,
    /// Each has a cell for every header.
    pub(super) rows: Vec<Line>,
    /// Choices made in reading, which its sender should hear of.
    pub(super) notes: Vec<String>,
}

impl Table {
    /// Reads a table of any format. The `expected` column names help to find its header.
    pub fn read(upload: &Upload, expected: &[&str]) -> Result<Self, FileError> {
        let table = upload.content().and_then(|content| Self::of(&upload.name, content, expected));
        table.map_err(|fault| fault.of(&upload.name))
    }

    /// A table of JSON objects, called `name` in messages.
    ///
    /// Pass `RawValue`s to keep numbers as typed: a `Value` has already rounded a 20-digit id.
    pub fn from_json<T: Serialize>(name: &str, values: &[T]) -> Result<Self, FileError> {
        let text = serde_json::to_string(values).map_err(|error| Fault::invalid(error.to_string()));
        text.and_then(|text| Self::of_json(name, &text, &[])).map_err(|fault| fault.of(name))
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub(super) fn of(name: &str, content: Content, expected: &[&str]) -> Result<Self, Fault> {
        match content {
            Content::Text(text) => {
                let text = json::unfenced(&text);
                match json::within(text) {
                    Some(text) => Self::of_json(name, text, expected),
                    None => Self::of_grid(name, delimited::read(text, expected)?, expected),
                }
            }
            Content::Workbook(archive) => {
                let (grid, note) = workbook::read(archive, expected)?;
                let mut table = Self::of_grid(name, grid, expected)?;
                table.notes.extend(note);
                Ok(table)
            }
            Content::Word(_) | Content::Zip(_) | Content::Pdf => Err(Fault::unsupported(
                "a table is needed here. Send CSV, TSV, XLSX, JSON or JSON Lines",
            )),
        }
    }

    /// The column with the first of these names that any has.
    pub(super) fn find(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.headers.iter().position(|own| same_name(own, name)))
    }

    /// Like `find`, and the error asks for the first of the names.
    pub(super) fn require(&self, names: &[&str]) -> Result<usize, FileError> {
        self.find(names).ok_or_else(|| {
            let wanted = quoted(names.first().unwrap_or(&""));
            self.invalid(format!("there is no column {wanted}. {}", self.choices()))
        })
    }

    pub(super) fn choices(&self) -> String {
        if self.headers.is_empty() {
            return "The table is empty".to_owned();
        }
        format!("The columns are {}", some_of(self.headers.iter().map(|name| quoted(name)), 20))
    }

    pub(super) fn column(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().map(move |row| row.cell(column))
    }

    /// The numbers of the rows that have nothing in a column.
    pub(super) fn blanks(&self, column: usize) -> Vec<usize> {
        self.rows.iter().filter(|row| row.cell(column).is_empty()).map(|row| row.number).collect()
    }

    pub(super) fn keep_columns(&mut self, keep: &[bool]) {
        fn keep_of<T>(items: &mut Vec<T>, keep: &[bool]) {
            let mut keep = keep.iter();
            items.retain(|_| keep.next() == Some(&true));
        }
        if keep.contains(&false) {
            keep_of(&mut self.headers, keep);
            self.rows.iter_mut().for_each(|row| keep_of(&mut row.cells, keep));
        }
    }

    pub(super) fn invalid(&self, cause: String) -> FileError {
        Fault::invalid(cause).of(&self.name)
    }

    fn of_json(name: &str, text: &str, expected: &[&str]) -> Result<Self, Fault> {
        match json::read(text)? {
            (keys, grid) if keys.is_empty() => Self::of_grid(name, grid, expected),
            (keys, grid) => Self::new(name, keys, grid.lines),
        }
    }

    fn of_grid(name: &str, grid: Grid, expected: &[&str]) -> Result<Self, Fault> {
        let Some(header) = grid.header(expected) else {
            return Self::new(name, Vec::new(), Vec::new());
        };
        let (mut lines, mut notes) = (grid.lines, Vec::new());
        let names = lines[header.at].clone();
        lines.drain(..header.at + usize::from(!header.missing));
        if header.at > 0 {
            notes.push(format!("The table starts at row {}.", names.number));
        }
        if header.missing {
            notes.push("There seems to be no header, so the first row is a record too.".to_owned());
        } else if names.extent() > 1 {
            // Files that were joined end to end repeat their header.
            lines.retain(|line| !line.filled().eq(names.filled()));
        }
        if let Some(total) = lines.pop_if(|last| is_total(last)) {
            notes.push(format!("Left out the totals in row {}.", total.number));
        }
        check_widths(&names, &lines)?;
        let name_of =
            |cell: &Arc<str>| if header.missing { String::new() } else { cell.to_string() };
        Ok(Self { notes, ..Self::new(name, names.cells.iter().map(name_of).collect(), lines)? })
    }

    fn new(name: &str, headers: Vec<String>, mut rows: Vec<Line>) -> Result<Self, Fault> {
        if rows.len() > MAX_ROWS {
            return Err(too_long());
        }
        rows.iter_mut().for_each(|row| row.cells.resize(headers.len(), Arc::default()));
        let mut table = Self { name: name.to_owned(), headers, rows, notes: Vec::new() };
        let keep = (0..table.headers.len()).map(|column| table.settle(column)).collect_vec();
        table.keep_columns(&keep);
        table.name_columns();
        Ok(table)
    }

    /// Joins a column that continues another's long texts to it. False for one that can go.
    fn settle(&mut self, column: usize) -> bool {
        let header = &self.headers[column];
        if let Some(first) = continued_column(header).and_then(|name| self.find(&[name])) {
            for row in self.rows.iter_mut().filter(|row| !row.cell(column).is_empty()) {
                row.cells[first] = rejoin(row.cell(first), row.cell(column)).into();
            }
            return false;
        }
        !header.is_empty() || self.column(column).any(|cell| !cell.is_empty())
    }

    /// Names the unnamed columns, and numbers those that repeat a name.
    fn name_columns(&mut self) {
        let mut taken = HashSet::new();
        for (column, header) in self.headers.iter_mut().enumerate() {
            let name = match header.split_whitespace().join(" ") {
                name if name.is_empty() => format!("column {}", column + 1),
                name => name,
            };
            *header = name.clone();
            for repeat in 2.. {
                if taken.insert(header.to_lowercase().replace([' ', '_', '-'], "")) {
                    break;
                }
                *header = format!("{name} ({repeat})");
            }
        }
    }
}

fn is_total(line: &Line) -> bool {
    let (sums, words): (Vec<_>, Vec<_>) = line.filled().partition(|cell| is_number(cell));
    let names = ["total", "totals", "total:", "grand total"];
    matches!(words[..], [word] if names.iter().any(|name| same_name(word, name)))
        && !sums.is_empty()
        && !is_number(line.filled().next().unwrap_or(""))
}

/// Refuses rows that a stray separator has pushed past the header.
fn check_widths(names: &Line, lines: &[Line]) -> Result<(), Fault> {
    let (width, named) = (names.cells.len(), names.extent());
    // Where the last column may be blank, a shifted row has nothing but a blank to show for it.
    let blank_ends = lines.iter().any(|line| line.cells.len() == width && line.extent() < named);
    let is_shifted =
        |line: &&Line| line.cells.len() > width && (line.extent() > named || blank_ends);
    let shifted = lines.iter().filter(is_shifted).map(|line| line.number).collect_vec();
    if shifted.is_empty() {
        return Ok(());
    }
    Err(Fault::invalid(format!(
        "too many cells in {}: the header in row {} has {named}. Put quotes around text that \
         holds the separator",
        rows(&shifted),
        names.number
    )))
}
