//! CSV and its kin: finding the separator, and splitting text by it.
//!
//! The `csv` crate accepts any input, so an unclosed quote silently swallows the rows after it.
//! Splitting here reports that, and allows a space before an opening quote.

use std::borrow::Cow;

use super::error::Fault;
use super::grid::{Grid, Header, Line, SAMPLE_ROWS};

/// In order of preference, when two fit equally well.
const SEPARATORS: [u8; 4] = [b'\t', b',', b';', b'|'];

pub(super) fn read(text: &str, expected: &[&str]) -> Result<Grid, Fault> {
    let (separator, text) = match declared_separator(text) {
        Some((separator, rest)) => (Some(separator), rest),
        None => (likely_separator(text, expected), text),
    };
    let mut grid = Grid::default();
    Splitter::new(text, separator).fill(&mut grid, usize::MAX)?;
    Ok(grid)
}

/// Excel's `sep=;` line, and the text after it.
fn declared_separator(text: &str) -> Option<(u8, &str)> {
    let (line, rest) = text.split_once(['\n', '\r'])?;
    match line.trim_matches(['"', ' ']).as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, ..]
            if line.len() < 40 && separator.is_ascii() =>
        {
            Some((*separator, rest.strip_prefix('\n').unwrap_or(rest)))
        }
        _ => None,
    }
}

/// `None` for a file of one column, whose texts may hold any of the separators.
fn likely_separator(text: &str, expected: &[&str]) -> Option<u8> {
    let trials = SEPARATORS.iter().filter_map(|&one| Trial::of(text, Some(one), expected));
    let best = trials.filter(Trial::is_table).rev().max_by_key(Trial::merit)?;
    let is_list = Trial::of(text, None, expected).is_some_and(|list| {
        let lines = &list.grid.lines[list.header.at..];
        list.header.known > best.header.known
            && lines.get(1).is_some_and(|next| next.number == lines[0].number + 1)
    });
    best.separator.filter(|_| !is_list)
}

/// The first rows as one separator splits them.
struct Trial {
    separator: Option<u8>,
    grid: Grid,
    header: Header,
    /// Whether a space follows the separator in the header, as it does in prose.
    spaced: bool,
}

impl Trial {
    fn of(text: &str, separator: Option<u8>, expected: &[&str]) -> Option<Self> {
        let (mut grid, mut splitter) = (Grid::default(), Splitter::new(text, separator));
        // The rows before a fault still count. Reading in full reports it.
        let _ = splitter.fill(&mut grid, SAMPLE_ROWS);
        let header = grid.header(expected)?;
        let spaced = splitter.spaced.contains(&grid.lines[header.at].number);
        Some(Self { separator, grid, header, spaced })
    }

    fn names(&self) -> &Line {
        &self.grid.lines[self.header.at]
    }

    /// The percentage of rows that are as wide as the header.
    fn fit(&self) -> usize {
        let (names, rows) = (self.names(), &self.grid.lines[self.header.at..]);
        let fits =
            |row: &&Line| row.cells.len() >= names.extent() && row.extent() <= names.cells.len();
        100 * rows.iter().filter(fits).count() / rows.len()
    }

    fn is_table(&self) -> bool {
        let is_clause = |name: &str| {
            name.starts_with(char::is_lowercase) && name.split_whitespace().count() > 3
        };
        let sentence =
            self.names().filled().any(|name| name.ends_with(['.', '!']) || is_clause(name));
        let prose = self.spaced && (self.header.at > 0 || self.fit() < 100 || sentence);
        let named = self.header.known > 0;
        self.names().cells.len() > 1
            && (self.header.known > 1 || !prose && (named || self.fit() >= 50))
    }

    fn merit(&self) -> impl Ord + use<> {
        (self.header.known, !self.header.missing, self.fit(), self.names().extent())
    }
}

struct Splitter<'a> {
    rest: &'a str,
    separator: Option<u8>,
    row: usize,
    /// The early rows in which a space follows a separator.
    spaced: Vec<usize>,
}

impl<'a> Splitter<'a> {
    fn new(text: &'a str, separator: Option<u8>) -> Self {
        Self { rest: text, separator, row: 0, spaced: Vec::new() }
    }

    fn fill(&mut self, grid: &mut Grid, rows: usize) -> Result<(), Fault> {
        while !self.rest.is_empty() && grid.lines.len() < rows {
            self.row += 1;
            let mut line = Line { number: self.row, cells: Vec::new() };
            for column in 0.. {
                line.set(column, &self.cell()?)?;
                let end = self.rest.bytes().next();
                let skipped = if self.rest.starts_with("\r\n") { 2 } else { end.map_or(0, |_| 1) };
                self.rest = &self.rest[skipped..];
                if end.is_none() || end != self.separator {
                    break;
                }
                let early = grid.lines.len() < SAMPLE_ROWS;
                if early && self.rest.starts_with(' ') && self.spaced.last() != Some(&self.row) {
                    self.spaced.push(self.row);
                }
            }
            grid.push(line)?;
        }
        Ok(())
    }

    /// Takes one cell, and stops at the separator or line end after it.
    fn cell(&mut self) -> Result<Cow<'a, str>, Fault> {
        if let Some(inside) = self.rest.trim_start_matches(' ').strip_prefix('"') {
            let close = closing_quote(inside).ok_or_else(|| self.unclosed())?;
            let (cell, after) = (&inside[..close], inside[close + 1..].trim_start_matches(' '));
            if after.bytes().next().is_none_or(|byte| self.ends_cell(byte)) {
                self.rest = after;
                return Ok(if cell.contains('"') {
                    cell.replace("\"\"", "\"").into()
                } else {
                    cell.into()
                });
            } else if cell.contains(['\n', '\r']) {
                return Err(self.unclosed());
            }
            // Otherwise the quotes are part of the text, as in: "Fast" is not the word.
        }
        let end = self.rest.bytes().position(|byte| self.ends_cell(byte));
        let (cell, after) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = after;
        Ok(cell.into())
    }

    fn ends_cell(&self, byte: u8) -> bool {
        byte == b'\n' || byte == b'\r' || Some(byte) == self.separator
    }

    fn unclosed(&self) -> Fault {
        Fault::invalid(format!(
            "row {} opens a quote that is not closed. Close it, and double any quote inside the \
             cell (\"\")",
            self.row
        ))
    }
}

fn closing_quote(inside: &str) -> Option<usize> {
    let mut from = 0;
    loop {
        let at = from + inside[from..].find('"')?;
        if !inside[at + 1..].starts_with('"') {
            return Some(at);
        }
        from = at + 2;
    }
}
