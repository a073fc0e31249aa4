//! Tables out, in forms that spreadsheets show as written and that read back the same.

use std::borrow::Cow;
use std::path::Path;
use std::str::FromStr;

use itertools::Itertools;
use rust_xlsxwriter::Workbook;
use serde::{Deserialize, Serialize};

use super::error::{Fault, FileError, quoted};
use crate::domain::same_name;

/// What an export adds after a board's own columns. A table with them all is known as an export.
pub const EXPORT_COLUMNS: [&str; 5] = ["score", "rank", "estimate", "confidence", "rule"];
/// Starts the name of an exported column of criterion values.
pub const CRITERION_PREFIX: &str = "criterion: ";
/// Starts the name of an exported column of one person's labels.
pub const LABEL_PREFIX: &str = "label: ";
/// Starts the name of an exported column of a rubric's quotes and reasons.
pub const RUBRIC_PREFIX: &str = "rubric: ";
/// Starts the name of an exported column of one judge's votes.
pub const VOTE_PREFIX: &str = "vote: ";
/// Marks a board's own column whose name an added column has too.
pub(super) const ORIGINAL_SUFFIX: &str = " (original)";

/// The most that Excel holds in a cell, in UTF-16 units.
const EXCEL_CELL: usize = 32_767;
const CONTINUED: &str = " (continued ";
/// Stands on both sides of a cut, which also keeps the spaces there from being trimmed.
const CUT: char = '…';

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Csv,
    Tsv,
    Xlsx,
    Json,
    #[serde(rename = "jsonl")]
    JsonLines,
    /// The board page, read-only.
    Html,
    /// The bundle of the board's locked rubric.
    Rubric,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cell<'a> {
    Text(Cow<'a, str>),
    Number(f64),
    Empty,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Export {
    pub bytes: Vec<u8>,
    /// Sentences on what Excel will not show as it is, for the person who asked.
    pub notes: Vec<String>,
}

impl Format {
    pub const TABLES: [Self; 5] = [Self::Csv, Self::Tsv, Self::Xlsx, Self::Json, Self::JsonLines];

    /// The format that a file's name asks for.
    pub fn of_path(path: &Path) -> Result<Self, FileError> {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        extension.parse().map_err(|error| FileError { file: path.display().to_string(), ..error })
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Tsv => "tsv",
            Self::Xlsx => "xlsx",
            Self::Json | Self::Rubric => "json",
            Self::JsonLines => "jsonl",
            Self::Html => "html",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Csv => "text/csv; charset=utf-8",
            Self::Tsv => "text/tab-separated-values; charset=utf-8",
            Self::Xlsx => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
            Self::Json | Self::Rubric => "application/json",
            Self::JsonLines => "application/x-ndjson",
            Self::Html => "text/html; charset=utf-8",
        }
    }
}

impl FromStr for Format {
    type Err = FileError;

    fn from_str(name: &str) -> Result<Self, FileError> {
        let extension = match name.to_lowercase().replace([' ', '.', '_', '-'], "").as_str() {
            "rubric" | "bundle" => return Ok(Self::Rubric),
            "excel" | "spreadsheet" => "xlsx".to_owned(),
            "ndjson" | "jsonlines" => "jsonl".to_owned(),
            other => other.to_owned(),
        };
        let all = || Self::TABLES.into_iter().chain([Self::Html]);
        all().find(|format| format.extension() == extension).ok_or_else(|| {
            let known = all().map(Self::extension).join(", ");
            Fault::unsupported(format!("the formats to export in are {known}")).of(&quoted(name))
        })
    }
}

impl<'a> Cell<'a> {
    pub fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::Text(text.into())
    }

    fn as_text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }
}

/// Writes rows under their headers. Of two headers with one name, the later keeps it.
pub fn write_table<'a>(
    headers: &[impl AsRef<str>],
    rows: impl IntoIterator<Item = Vec<Cell<'a>>>,
    format: Format,
) -> Result<Export, FileError> {
    let headers = distinct(headers);
    let rows = rows.into_iter();
    let export = match format {
        Format::Csv => delimited(&headers, rows, b','),
        Format::Tsv => delimited(&headers, rows, b'\t'),
        Format::Xlsx => workbook(&headers, &rows.collect_vec()),
        Format::Json => Ok(json(&headers, rows, ["[\n", ",\n", "\n]\n"])),
        Format::JsonLines => Ok(json(&headers, rows, ["", "\n", "\n"])),
        Format::Html | Format::Rubric => {
            return Err(Fault::unsupported(
                "only a board has a page or a rubric. Choose a table, such as csv",
            )
            .of("the export"));
        }
    };
    export.map_err(|error| Fault::too_large(error.to_string()).of("the export"))
}

pub(super) fn is_export_column(name: &str) -> bool {
    EXPORT_COLUMNS.iter().any(|added| same_name(added, name))
        || [CRITERION_PREFIX, RUBRIC_PREFIX, VOTE_PREFIX, LABEL_PREFIX]
            .iter()
            .any(|prefix| name.starts_with(prefix))
}

/// The column whose long texts a column of this name continues.
pub(super) fn continued_column(header: &str) -> Option<&str> {
    let (name, part) = header.strip_suffix(')')?.rsplit_once(CONTINUED)?;
    part.parse::<usize>().is_ok().then_some(name)
}

pub(super) fn rejoin(start: &str, rest: &str) -> String {
    [start.strip_suffix(CUT).unwrap_or(start), rest.strip_prefix(CUT).unwrap_or(rest)].concat()
}

type Written = Result<Export, Box<dyn std::error::Error>>;

fn distinct(headers: &[impl AsRef<str>]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for header in headers.iter().rev() {
        let mut name = header.as_ref().to_owned();
        while names.iter().any(|later| same_name(later, &name)) {
            name += ORIGINAL_SUFFIX;
        }
        names.push(name);
    }
    names.reverse();
    names
}

fn delimited<'a>(
    headers: &[String],
    rows: impl Iterator<Item = Vec<Cell<'a>>>,
    separator: u8,
) -> Written {
    // Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    let mut writer = csv::WriterBuilder::new()
        .delimiter(separator)
        .quote_style(csv::QuoteStyle::Never)
        .flexible(true)
        .from_writer(Vec::from("\u{feff}"));
    writer.write_record(headers.iter().map(|name| field(name).into_owned()))?;
    let (mut altered, mut overlong) = (None, 0);
    for row in rows {
        for cell in &row {
            let text = cell.as_text();
            overlong += usize::from(is_overlong(text));
            altered = altered.or_else(|| is_altered_by_excel(text).then(|| quoted(text)));
            match cell {
                Cell::Number(number) if number.is_finite() => {
                    writer.write_field(number.to_string())?
                }
                _ => writer.write_field(&*field(text))?,
            }
        }
        writer.write_record(None::<&[u8]>)?;
    }
    let notes = [
        altered.map(|cell| {
            format!(
                "Excel turns {cell} into a number when it opens this file. XLSX keeps it as text."
            )
        }),
        (overlong > 0).then(|| {
            format!(
                "Texts too long for a cell in Excel: {overlong}. They are whole in this file, but \
                 use XLSX to open them there."
            )
        }),
    ];
    Ok(Export { bytes: writer.into_inner()?, notes: notes.into_iter().flatten().collect() })
}

/// A cell as it is written. Any separator is quoted, since Excel picks its own by locale.
///
/// A tab before a would-be formula makes it text, does not show, and is trimmed on reading.
fn field(text: &str) -> Cow<'_, str> {
    let is_negative = text.strip_prefix('-').is_some_and(|digits| {
        digits.parse::<f64>().is_ok()
            && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
    });
    let guard =
        if text.trim_start().starts_with(['=', '+', '-', '@']) && !is_negative { "\t" } else { "" };
    if guard.is_empty() && !text.contains([',', ';', '|', '\t', '"', '\n', '\r']) {
        return text.into();
    }
    format!("\"{guard}{}\"", text.replace('"', "\"\"")).into()
}

/// Whether it reads as a number but would not be written as one: `007`, `1e5`, or 16 digits.
fn is_altered_by_excel(text: &str) -> bool {
    let digits = text.bytes().all(|byte| byte.is_ascii_digit());
    let exponent = text.len() < 40 && text.contains(['e', 'E']) && text.parse::<f64>().is_ok();
    exponent || digits && (text.len() > 15 || text.len() > 1 && text.starts_with('0'))
}

fn is_overlong(text: &str) -> bool {
    text.len() > EXCEL_CELL && text.encode_utf16().nth(EXCEL_CELL).is_some()
}

fn workbook(headers: &[String], rows: &[Vec<Cell>]) -> Written {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    let bold = rust_xlsxwriter::Format::new().set_bold();
    // The text format keeps 007 from turning into 7 when somebody edits the cell.
    let as_text = rust_xlsxwriter::Format::new().set_num_format("@");
    let (mut column, mut notes) = (0u16, Vec::new());
    for (index, header) in headers.iter().enumerate() {
        let (mut parts, mut longest) = (1, header.chars().count());
        for (row, cells) in (1..).zip(rows) {
            match cells.get(index) {
                Some(Cell::Number(number)) if number.is_finite() => {
                    sheet.write_number(row, column, *number)?;
                }
                Some(Cell::Text(text)) if !text.is_empty() && text.len() <= 255 => {
                    sheet.write_string_with_format(row, column, &**text, &as_text)?;
                }
                Some(Cell::Text(text)) => {
                    for (part, piece) in (0..).zip(pieces(text)) {
                        sheet.write_string(row, column + part, piece)?;
                        parts = parts.max(part + 1);
                    }
                }
                _ => {}
            }
            longest = longest.max(cells.get(index).map_or(0, |cell| cell.as_text().len()));
        }
        sheet.write_string_with_format(0, column, header, &bold)?;
        sheet.set_column_width(column, (longest + 2).clamp(8, 60) as f64)?;
        for part in 1..parts {
            sheet.write_string_with_format(
                0,
                column + part,
                format!("{header}{CONTINUED}{})", part + 1),
                &bold,
            )?;
        }
        if parts > 1 {
            notes.push(format!(
                "Texts in {} that are too long for one cell go on in the next columns.",
                quoted(header)
            ));
        }
        column += parts;
    }
    sheet.set_name("scores")?.set_freeze_panes(1, 0)?;
    Ok(Export { bytes: workbook.save_to_buffer()?, notes })
}

/// A text in pieces that each fit a cell.
fn pieces(text: &str) -> Vec<String> {
    if !is_overlong(text) {
        return vec![text.to_owned()];
    }
    let (mut pieces, mut piece, mut units) = (Vec::new(), String::new(), 0);
    for letter in text.chars() {
        if units + letter.len_utf16() >= EXCEL_CELL {
            piece.push(CUT);
            pieces.push(std::mem::replace(&mut piece, CUT.to_string()));
            units = 1;
        }
        piece.push(letter);
        units += letter.len_utf16();
    }
    pieces.push(piece);
    pieces
}

fn json<'a>(
    headers: &[String],
    rows: impl Iterator<Item = Vec<Cell<'a>>>,
    [open, between, close]: [&str; 3],
) -> Export {
    let value = |cell: Cell| match cell {
        Cell::Text(text) => serde_json::Value::from(text),
        Cell::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
            (number as i64).into()
        }
        Cell::Number(number) => number.into(),
        Cell::Empty => serde_json::Value::Null,
    };
    let object = |row: Vec<Cell>| {
        headers.iter().zip(row.into_iter().map(value)).collect::<serde_json::Value>()
    };
    Export {
        bytes: format!("{open}{}{close}", rows.map(object).format(between)).into_bytes(),
        notes: Vec::new(),
    }
}
