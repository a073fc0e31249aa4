//! Cells as a file lays them out, kept within the limits, and the search for their header row.

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use super::archive::unpacks_too_large;
use super::error::Fault;
use super::limits::{MAX_CELL_CHARS, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MAX_UNPACKED_BYTES};
use crate::domain::{parse_number, same_name};

/// How many rows are looked at to find the separator, the sheet and the header.
pub(super) const SAMPLE_ROWS: usize = 40;
/// Excel may save blank cells out to the edge of its sheet.
const SHEET_COLUMNS: usize = 16_384;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Line {
    /// Counted from 1, as a spreadsheet shows it.
    pub number: usize,
    pub cells: Vec<Arc<str>>,
}

/// The rows that hold anything.
#[derive(Default)]
pub(super) struct Grid {
    pub lines: Vec<Line>,
    width: usize,
    bytes: usize,
}

/// Where a grid's table starts.
#[derive(Clone, Copy)]
pub(super) struct Header {
    /// An index into the grid's lines.
    pub at: usize,
    /// How many of its cells are names that the reader expects.
    pub known: usize,
    /// True when that line is already data.
    pub missing: bool,
}

impl Line {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| &**cell).filter(|cell| !cell.is_empty())
    }

    /// One past the last cell that holds anything.
    pub fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn set(&mut self, column: usize, text: &str) -> Result<(), Fault> {
        let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\0');
        if column >= MAX_COLUMNS {
            return if text.is_empty() && column < SHEET_COLUMNS {
                Ok(())
            } else {
                Err(too_wide(self.number))
            };
        }
        if text.len() > MAX_CELL_CHARS && text.chars().nth(MAX_CELL_CHARS).is_some() {
            return Err(Fault::too_large(format!(
                "row {} has a cell of more than {MAX_CELL_CHARS} characters. Shorten or split it",
                self.number
            )));
        }
        if self.cells.len() <= column {
            self.cells.resize(column + 1, Arc::default());
        }
        if text.contains('\r') || text.contains('\0') {
            self.cells[column] = unix_lines(text).into();
        } else if !text.is_empty() {
            self.cells[column] = text.into();
        }
        Ok(())
    }

    /// A comment, or a detail such as "Exported:", above a table.
    fn is_remark(&self) -> bool {
        let first = self.filled().next().unwrap_or("");
        let few = self.filled().count() <= 2;
        few && (first.starts_with("# ") || first.starts_with("//") || first.ends_with(':'))
    }
}

impl Grid {
    pub fn push(&mut self, line: Line) -> Result<(), Fault> {
        if line.extent() == 0 {
            // Blank rows take no memory, but they take time.
            return if line.number > 4 * MAX_ROWS { Err(too_long()) } else { Ok(()) };
        }
        self.width = self.width.max(line.cells.len());
        self.bytes += line.filled().map(str::len).sum::<usize>();
        // The header and any titles above it come free.
        let rows = self.lines.len().saturating_sub(SAMPLE_ROWS);
        if rows >= MAX_ROWS {
            Err(too_long())
        } else if rows * self.width > MAX_CELLS {
            Err(Fault::too_large(format!(
                "there are more than {MAX_CELLS} cells. Delete the columns that are not needed"
            )))
        } else if self.bytes > MAX_UNPACKED_BYTES {
            Err(unpacks_too_large())
        } else {
            self.lines.push(line);
            Ok(())
        }
    }

    /// The first row that spans the table, unless another is plainly the header by its names.
    pub fn header(&self, expected: &[&str]) -> Option<Header> {
        let lines = &self.lines[..self.lines.len().min(SAMPLE_ROWS)];
        let known = lines.iter().map(|line| known_names(line, expected)).collect_vec();
        let filled = lines.iter().map(|line| line.filled().count()).collect_vec();
        let width = *filled.iter().sorted().nth(filled.len() / 2)?;

        let spans = |&at: &usize| {
            // A data frame's index column has no name.
            let unnamed_index = lines[at].cell(0).is_empty()
                && lines.get(at + 1).is_some_and(|next| !next.cell(0).is_empty());
            let title = filled[at] == 1 && filled.get(at + 1).is_some_and(|&next| next > 1);
            (filled[at] * 2 > width && !title || unnamed_index && filled[at] + 1 >= width)
                && !lines[at].is_remark()
        };
        let by_shape = (0..lines.len()).find(spans).unwrap_or(0);
        let by_name = (0..lines.len()).rev().max_by_key(|&at| known[at])?;
        let narrow_title = by_name > by_shape && filled[by_name] > filled[by_shape];
        // In a list of texts, a later one may happen to be the word "comment".
        let titled_list = width == 1 && by_name < 4 && is_set_apart(lines, by_name);
        let named = known[by_name] > known[by_shape]
            && (known[by_name] > 1 || narrow_title && known[by_shape] == 0 || titled_list)
            && !lines[by_name].filled().any(is_number);

        let at = if named { by_name } else { by_shape };
        let missing = known[at] == 0 && is_data(&lines[at], &lines[at + 1..]);
        Some(Header { at, known: known[at], missing })
    }
}

pub(super) fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "")
}

/// A code or a number in its plain form: a Japanese keyboard types full-width digits and letters.
pub(super) fn plain(cell: &str) -> Cow<'_, str> {
    if cell.is_ascii() { cell.into() } else { cell.nfkc().collect::<String>().into() }
}

pub(super) fn is_number(cell: &str) -> bool {
    cell.len() < 40 && parse_number(cell).is_some()
}

pub(super) fn too_long() -> Fault {
    Fault::too_large(format!("there are more than {MAX_ROWS} rows. Send them in parts"))
}

pub(super) fn too_wide(row: usize) -> Fault {
    Fault::too_large(format!(
        "row {row} has more than {MAX_COLUMNS} columns. Delete those that are not needed"
    ))
}

fn known_names(line: &Line, expected: &[&str]) -> usize {
    let is_there = |name: &&&str| line.filled().any(|cell| same_name(cell, name));
    expected.iter().unique().filter(is_there).count()
}

/// Whether what stands above a line reads as a title: a single line, or lines and then a gap.
fn is_set_apart(lines: &[Line], at: usize) -> bool {
    at <= 1 || lines[at].number > lines[at - 1].number + 1 || lines[at - 1].is_remark()
}

/// Whether a would-be header is a record: its digits fall as in the next row, or it heads a list
/// and reads like the rest of it.
fn is_data(line: &Line, below: &[Line]) -> bool {
    let next = below.first();
    let pattern = |cell: &str| {
        cell.chars().map(|c| if c.is_ascii_digit() { '0' } else { c }).dedup().collect::<String>()
    };
    match line.filled().exactly_one() {
        Ok(only) if next.is_none_or(|next| next.filled().count() == 1) => {
            is_item(only, &below.iter().flat_map(Line::filled).collect_vec())
        }
        _ => next.is_some_and(|next| {
            let alike = |(own, below): (&Arc<str>, &Arc<str>)| {
                own.contains(|c: char| c.is_ascii_digit()) && pattern(own) == pattern(below)
            };
            line.cells.iter().zip(&next.cells).any(alike)
        }),
    }
}

fn is_item(first: &str, rest: &[&str]) -> bool {
    let words = |text: &str| text.split_whitespace().count();
    let usual = rest.iter().map(|text| words(text)).sorted().nth(rest.len() / 2);
    match first.chars().last() {
        // A form's question heads answers, not more questions.
        Some('?') => 2 * rest.iter().filter(|text| text.ends_with('?')).count() > rest.len(),
        Some(':') => false,
        Some('.' | '!' | '。') => true,
        _ => words(first) > 4 || words(first) > 1 && usual.is_some_and(|it| 2 * words(first) >= it),
    }
}
