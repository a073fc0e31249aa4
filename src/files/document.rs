//! Documents as text, and sets of them as tables.

use std::sync::Arc;

use itertools::Itertools;
use quick_xml::events::Event;
use unicode_normalization::UnicodeNormalization;

use super::archive::{Archive, is_litter, too_many_files, unpacks_too_large};
use super::error::{Fault, FileError, quoted, some_of};
use super::grid::{Grid, Line, unix_lines};
use super::limits::{MAX_CELL_CHARS, MAX_DOCUMENTS, MAX_UNPACKED_BYTES};
use super::table::Table;
use super::upload::{Content, Upload};
use super::{json, pdf};

pub(super) const ID_COLUMN: &str = "file";
pub(super) const TABLE_EXTENSIONS: &[&str] = &["csv", "tsv", "xlsx", "json", "jsonl", "ndjson"];
const DOCUMENT_EXTENSIONS: &[&str] = &["docx", "pdf", "md", "markdown", "txt", "text"];
/// Documents in formats that are not read. Each is still somebody's work, so it keeps a row.
const UNREAD_EXTENSIONS: &[&str] = &["doc", "odt", "rtf", "pages"];

/// So many bytes are past the limit, in any script.
const SURELY_TOO_LONG: usize = 5 * MAX_CELL_CHARS;

/// One document's text, with a blank line between paragraphs. A table comes as a line for each row.
pub fn read_document(upload: &Upload) -> Result<String, FileError> {
    let mut room = MAX_UNPACKED_BYTES;
    text_of(upload, &mut room).map_err(|fault| fault.of(&upload.name))
}

/// The name and text of each document, whether sent alone or in a ZIP. All must be readable.
pub fn read_documents(uploads: &[Upload]) -> Result<Vec<(String, String)>, FileError> {
    let (mut documents, mut room) = (Vec::new(), MAX_UNPACKED_BYTES);
    for upload in uploads {
        let refuse = |fault: Fault| fault.of(&upload.name);
        let unpacked = match upload.content().map_err(refuse)? {
            Content::Zip(archive) => Some(archive.files().map_err(refuse)?),
            _ => None,
        };
        let files = unpacked.as_deref().unwrap_or(std::slice::from_ref(upload));
        for file in files.iter().sorted_by_key(|file| &file.name) {
            let text = text_of(file, &mut room).map_err(|fault| fault.of(&file.name))?;
            documents.push((file.name.clone(), text));
        }
    }
    Ok(documents)
}

/// A row for each document. One that cannot be read has no text, and is named in the notes.
pub(super) fn table(name: &str, files: &[Upload]) -> Result<Table, FileError> {
    let refuse = |fault: Fault| fault.of(name);
    if files.len() > MAX_DOCUMENTS {
        return Err(refuse(too_many_files()));
    }
    let files = files.iter().filter(|file| !is_litter(&file.name)).sorted_by_key(|file| &file.name);
    let (documents, others): (Vec<_>, Vec<_>) = files.partition(|file| is_document(file));
    if documents.is_empty() {
        return Err(refuse(Fault::unsupported(
            "there are no documents here. Send DOCX, PDF, Markdown or text files, or one table alone",
        )));
    }

    let folder = common_folder(&documents);
    let (mut grid, mut unread, mut room) = (Grid::default(), Vec::new(), MAX_UNPACKED_BYTES);
    for (index, document) in documents.iter().enumerate() {
        // A Mac stores "é" as two characters, which nobody types in a file of labels.
        let id = &document.name[folder.len()..].nfc().collect::<String>()[..];
        let text = text_of(document, &mut room).unwrap_or_else(|fault| {
            unread.push(format!("{} ({})", quoted(id), fault.cause));
            String::new()
        });
        if room == 0 {
            return Err(refuse(unpacks_too_large()));
        }
        grid.push(Line { number: index + 1, cells: vec![id.into(), Arc::from(text)] })
            .map_err(refuse)?;
    }

    let mut notes = Vec::new();
    if unread.len() == documents.len() {
        return Err(refuse(Fault::invalid(format!("could not read {}", some_of(unread, 10)))));
    } else if !unread.is_empty() {
        notes.push(format!("Could not read {}.", some_of(unread, 10)));
    }
    if !others.is_empty() {
        let names = some_of(others.iter().map(|file| quoted(&file.name)), 10);
        notes.push(format!("Left out what is not a document: {names}."));
    }
    let headers = vec![ID_COLUMN.to_owned(), "text".to_owned()];
    Ok(Table { name: name.to_owned(), headers, rows: grid.lines, notes })
}

fn is_document(file: &Upload) -> bool {
    let bare = !file.name.rsplit('/').next().unwrap_or("").contains('.');
    bare || file.has_extension(DOCUMENT_EXTENSIONS) || file.has_extension(UNREAD_EXTENSIONS)
}

/// The folders that every name starts with, as when a folder is zipped whole.
fn common_folder<'a>(files: &[&'a Upload]) -> &'a str {
    let first = files.first().map_or("", |file| &file.name);
    let mut folders = first.rmatch_indices('/').map(|(at, _)| &first[..=at]);
    folders.find(|folder| files.iter().all(|file| file.name.starts_with(folder))).unwrap_or("")
}

/// `room` is what may still be unpacked, and falls to 0 when that is exceeded.
fn text_of(upload: &Upload, room: &mut usize) -> Result<String, Fault> {
    let text = match upload.content()? {
        Content::Text(text) if text.len() > SURELY_TOO_LONG => return Err(too_much_text()),
        Content::Text(text) if !upload.is_table() || json::is_keyed(&text) => unix_lines(&text),
        Content::Pdf => pdf::text(&upload.bytes, room)?,
        Content::Word(archive) => word_text(archive, room)?,
        Content::Zip(_) => return Err(Fault::unsupported("this is a ZIP, not one document")),
        table => table_text(&Table::of(&upload.name, table, &[])?),
    };
    match text.trim() {
        "" => Err(Fault::invalid("it holds no text")),
        text if text.chars().nth(MAX_CELL_CHARS).is_some() => Err(too_much_text()),
        text => Ok(text.to_owned()),
    }
}

/// Each row as a paragraph that names its cells, so that it makes sense alone.
fn table_text(table: &Table) -> String {
    let paragraph = |row: &Line| {
        let cells = table.headers.iter().zip(&row.cells).filter(|(_, cell)| !cell.is_empty());
        cells.map(|(name, cell)| format!("{name}: {cell}")).join("\n")
    };
    let mut text = String::new();
    // Names repeat on every row, so stop once the limit is surely passed.
    for row in &table.rows {
        if text.len() <= SURELY_TOO_LONG {
            text += &(paragraph(row) + "\n\n");
        }
    }
    text
}

fn word_text(mut archive: Archive, room: &mut usize) -> Result<String, Fault> {
    let body = archive.word_body().ok_or_else(|| Fault::damaged("it has no body"))?;
    let xml = archive.part(body)?;
    *room = room.saturating_sub(xml.len());
    let mut reader = quick_xml::Reader::from_reader(xml.as_slice());
    let (mut text, mut in_text, mut in_cells) = (String::new(), false, 0usize);
    while text.len() <= SURELY_TOO_LONG {
        match reader.read_event().map_err(Fault::damaged)? {
            Event::Start(tag) => match tag.local_name().as_ref() {
                "t" => in_text = true,
                "tc" => in_cells += 1,
                // Tab stops, text that was moved away, and second copies of text boxes.
                "tabs" | "moveFrom" | "Fallback" => {
                    reader.read_to_end(tag.name()).map_err(Fault::damaged)?;
                }
                "numPr" => text += "- ",
                _ => {}
            },
            Event::End(tag) => match tag.local_name().as_ref() {
                "t" => in_text = false,
                "p" if in_cells > 0 => text += " ",
                "p" | "tbl" => end_with(&mut text, "\n\n"),
                "tc" => {
                    in_cells = in_cells.saturating_sub(1);
                    text += "| ";
                }
                "tr" => {
                    text.truncate(text.strip_suffix("| ").unwrap_or(&text).len());
                    end_with(&mut text, "\n");
                }
                _ => {}
            },
            Event::Empty(tag) => match tag.local_name().as_ref() {
                "br" | "cr" => text += "\n",
                "tab" => text += "\t",
                "noBreakHyphen" => text += "-",
                _ => {}
            },
            Event::Text(words) if in_text => text += &words.xml10_content(),
            Event::GeneralRef(entity) if in_text => {
                let escaped = format!("&{};", entity.xml10_content());
                text += &quick_xml::escape::unescape(&escaped).map_err(Fault::damaged)?;
            }
            Event::Eof => break,
            _ => {}
        }
    }
    Ok(text)
}

fn end_with(text: &mut String, ending: &str) {
    text.truncate(text.trim_end().len());
    *text += ending;
}

fn too_much_text() -> Fault {
    Fault::too_large(format!("it has more than {MAX_CELL_CHARS} characters. Split it"))
}
