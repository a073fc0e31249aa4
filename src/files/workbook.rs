//! XLSX files: choosing the sheet, and reading cells as Excel shows them.

use std::borrow::Cow;
use std::io::Cursor;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use itertools::Itertools;

use super::archive::Archive;
use super::error::{Fault, quoted};
use super::grid::{Grid, Line, SAMPLE_ROWS};

/// Excel keeps this many digits of a number.
const DIGITS: usize = 15;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// The sheet that holds the table, and a note naming it if there were others.
pub(super) fn read(archive: Archive, expected: &[&str]) -> Result<(Grid, Option<String>), Fault> {
    let mut workbook = Xlsx::new(Cursor::new(archive.verified()?)).map_err(Fault::damaged)?;
    let shown = workbook.sheets_metadata().iter().filter(|sheet| {
        sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
    });
    let mut sheets = Vec::new();
    for name in shown.map(|sheet| sheet.name.clone()).collect_vec() {
        let sample = cells(&mut workbook, &name, SAMPLE_ROWS)?;
        let Some(header) = sample.header(expected) else { continue };
        let size = sample.lines.iter().flat_map(Line::filled).count();
        // The first sheet with the expected names wins, and failing that the fullest.
        let merit = if header.known > 1 { usize::MAX } else { size };
        sheets.push((merit, name));
    }
    let Some((_, name)) = sheets.iter().rev().max_by_key(|(merit, _)| merit) else {
        return Ok((Grid::default(), None));
    };
    let note = format!("Read the sheet {}, of {} with data.", quoted(name), sheets.len());
    Ok((cells(&mut workbook, name, usize::MAX)?, (sheets.len() > 1).then_some(note)))
}

/// Streams the cells, since a range would allocate the whole rectangle out to a stray one.
fn cells(workbook: &mut Workbook, sheet: &str, rows: usize) -> Result<Grid, Fault> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(Fault::damaged)?;
    let zero_padding = reader.styles().iter().map(zero_padding).collect_vec();
    let (mut grid, mut line) = (Grid::default(), Line::default());
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(Fault::damaged)? {
        let (row, column) = cell.get_position();
        let number = row as usize + 1;
        if number != line.number {
            grid.push(std::mem::replace(&mut line, Line { number, cells: Vec::new() }))?;
            if grid.lines.len() >= rows {
                break;
            }
        }
        let text = shown(cell.get_value(), zero_padding.get(style).copied().unwrap_or(0));
        if !text.is_empty() {
            line.set(column as usize, &text)?;
        }
    }
    grid.push(line)?;
    // No separator can go astray in a sheet, so a cell past the header is a column without a name.
    let width = grid.lines.iter().map(Line::extent).max().unwrap_or(0);
    for line in grid.lines.iter_mut().take(SAMPLE_ROWS) {
        line.cells.resize(width, Default::default());
    }
    Ok(grid)
}

/// The width of a format such as `000`, by which Excel shows the number 7 as the id 007.
fn zero_padding(style: &calamine::Style) -> usize {
    let code = style.number_format.as_ref().map_or("", |format| &format.format_code);
    if code.len() < 40 && code.bytes().all(|byte| byte == b'0') { code.len() } else { 0 }
}

fn shown<'a>(value: &'a DataRef, padding: usize) -> Cow<'a, str> {
    match value {
        DataRef::Empty => "".into(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.into()
        }
        DataRef::Int(whole) => format!("{whole:0padding$}").into(),
        DataRef::Float(number) => shown_number(*number, padding).into(),
        DataRef::Bool(truth) => truth.to_string().into(),
        DataRef::DateTime(time) => shown_time(time).into(),
        DataRef::Error(error) => error.to_string().into(),
    }
}

fn shown_number(number: f64, padding: usize) -> String {
    let scientific = format!("{number:.*E}", DIGITS - 1);
    if number.abs() >= 10f64.powi(DIGITS as i32) {
        // Its last digits are lost, so it must not pass for the id that was typed.
        scientific.replace('E', "E+")
    } else {
        format!("{:0padding$}", scientific.parse().unwrap_or(number))
    }
}

fn shown_time(time: &ExcelDateTime) -> String {
    if time.is_duration() || time.as_f64() < 1.0 {
        let seconds = (time.as_f64() * 86_400.0).round() as i64;
        return format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
    match (hour, minute, second) {
        (0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        _ => format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}"),
    }
}
