//! A file as it arrives, and what its content shows it to be.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

use super::archive::{Archive, is_litter, too_many_files};
use super::error::{Fault, FileError, FileErrorKind};
use super::limits::{MAX_DOCUMENTS, MAX_UPLOAD_BYTES};

#[derive(Clone, Debug, PartialEq)]
pub struct Upload {
    pub name: String,
    pub bytes: Vec<u8>,
}

pub(super) enum Content<'a> {
    Text(Cow<'a, str>),
    Workbook(Archive<'a>),
    Word(Archive<'a>),
    Zip(Archive<'a>),
    Pdf,
}

impl Upload {
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), bytes: bytes.into() }
    }

    pub fn from_path(path: &Path) -> Result<Self, FileError> {
        let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
        Ok(Self::new(name, read_within(path, MAX_UPLOAD_BYTES)?))
    }

    /// The files in a folder and below it, named by their paths within it.
    pub fn from_folder(folder: &Path) -> Result<Vec<Self>, FileError> {
        let (mut uploads, mut room) = (Vec::new(), MAX_UPLOAD_BYTES);
        let mut pending = vec![(folder.to_owned(), String::new())];
        while let Some((place, prefix)) = pending.pop() {
            for entry in fs::read_dir(&place).map_err(|error| unreadable(&place, &error))? {
                let path = entry.map_err(|error| unreadable(&place, &error))?.path();
                let name = format!("{prefix}{}", path.file_name().unwrap_or_default().display());
                if is_litter(&name) {
                    continue;
                } else if path.is_dir() && !path.is_symlink() {
                    pending.push((path, name + "/"));
                } else if path.is_file() {
                    let bytes = read_within(&path, room)?;
                    room -= bytes.len();
                    uploads.push(Self { name, bytes });
                }
                if uploads.len() > MAX_DOCUMENTS {
                    return Err(too_many_files().of(&folder.to_string_lossy()));
                }
            }
        }
        Ok(uploads)
    }

    /// Its characters as they stand, if it is a text file.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        if let Ok(Content::Text(text)) = self.content() { Some(text) } else { None }
    }

    pub fn is_table(&self) -> bool {
        self.has_extension(super::document::TABLE_EXTENSIONS)
    }

    pub(super) fn has_extension(&self, extensions: &[&str]) -> bool {
        let own = Path::new(&self.name).extension().unwrap_or_default();
        extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension))
    }

    /// Goes by the bytes, since names mislead: Excel saves tables as `.txt`, and chat apps rename.
    pub(super) fn content(&self) -> Result<Content<'_>, Fault> {
        match self.bytes.as_slice() {
            bytes if bytes.len() > MAX_UPLOAD_BYTES => Err(upload_too_large()),
            bytes if bytes.trim_ascii().is_empty() => Err(Fault::invalid("the file is empty")),
            [b'%', b'P', b'D', b'F', b'-', ..] => Ok(Content::Pdf),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => packed(Archive::open(&self.bytes)?),
            [0xD0, 0xCF, 0x11, 0xE0, ..] => Err(Fault::unsupported(
                "this is an old or password-protected Office file. Save it as .xlsx or .docx, \
                 with no password",
            )),
            bytes => plain(decode(bytes)),
        }
    }
}

fn packed(archive: Archive) -> Result<Content, Fault> {
    if archive.has("xl/workbook.xml") {
        Ok(Content::Workbook(archive))
    } else if archive.word_body().is_some() {
        Ok(Content::Word(archive))
    } else if ["mimetype", "[Content_Types].xml", "Index/Document.iwa"]
        .iter()
        .any(|part| archive.has(part))
    {
        Err(Fault::unsupported("this office format is not read. Save it as .xlsx, .csv or .docx"))
    } else {
        Ok(Content::Zip(archive))
    }
}

fn plain(text: Cow<str>) -> Result<Content, Fault> {
    let start = text.trim_start().chars().take(2000).collect::<String>().to_lowercase();
    let markup = start.starts_with('<');
    // A stray control character is litter from an export. Many of them are not text at all.
    let controls = start.chars().filter(|c| c.is_ascii_control() && !"\t\n\r\x1b".contains(*c));
    if controls.count() > 2 + start.chars().count() / 25 {
        Err(Fault::unsupported(
            "this is not a table or a document. Send CSV, TSV, XLSX, JSON, JSON Lines, DOCX, PDF, \
             ZIP or UTF-8 text",
        ))
    } else if markup && ["<!doctype html", "<html", "<head>"].iter().any(|tag| start.contains(tag))
    {
        Err(Fault::unsupported(
            "this is a web page, perhaps a login page saved in place of the file. Download the \
             file itself",
        ))
    } else if start.starts_with("<?xml") || start.starts_with("{\\rtf") {
        Err(Fault::unsupported("XML and RTF are not read. Save it as .csv, .xlsx or .docx"))
    } else {
        Ok(Content::Text(text))
    }
}

fn decode(bytes: &[u8]) -> Cow<'_, str> {
    // The detector is slow past the first byte that is not ASCII, and needs only a sample.
    let sample = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + (256 << 10));
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..sample], sample == bytes.len());
    detector.guess(None, Utf8Detection::Allow).decode(bytes).0
}

fn read_within(path: &Path, room: usize) -> Result<Vec<u8>, FileError> {
    let read = || {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        let fits = file.metadata()?.len() <= room as u64
            && file.take(room as u64 + 1).read_to_end(&mut bytes)? <= room;
        Ok(fits.then_some(bytes))
    };
    let bytes = read().map_err(|error| unreadable(path, &error))?;
    bytes.ok_or_else(|| upload_too_large().of(&path.to_string_lossy()))
}

fn upload_too_large() -> Fault {
    let megabytes = MAX_UPLOAD_BYTES >> 20;
    Fault::too_large(format!("an upload may hold at most {megabytes} MB. Send it in parts"))
}

fn unreadable(path: &Path, error: &io::Error) -> FileError {
    Fault { kind: FileErrorKind::Unreadable, cause: error.to_string() }.of(&path.to_string_lossy())
}
