//! ZIP files, which XLSX and DOCX files are too, unpacked within the limit.

use std::io::{self, Cursor, Read, Write};

use zip::ZipArchive;

use super::error::Fault;
use super::limits::{MAX_DOCUMENTS, MAX_UNPACKED_BYTES};
use super::upload::Upload;

/// Parts of a workbook that are held in memory whole, at many times their size.
const MAX_TAGS: [(&str, usize); 3] =
    [("sharedstrings", 20_000_000), ("styles", 1_000_000), ("workbook.xml", 1_000_000)];

pub(super) struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
}

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Fault> {
        let zip = ZipArchive::new(Cursor::new(bytes)).map_err(Fault::damaged)?;
        if zip.len() > MAX_DOCUMENTS {
            return Err(too_many_files());
        }
        let archive = Self { zip };
        if archive.unpacked_size() > MAX_UNPACKED_BYTES as u64 {
            return Err(unpacks_too_large());
        }
        Ok(archive)
    }

    /// What the archive claims. Unpacking holds each part to its claim.
    pub fn unpacked_size(&self) -> u64 {
        let parts = (0..self.zip.len()).filter_map(|index| self.zip.by_index_data(index).ok());
        parts.fold(0, |sum, part| sum.saturating_add(part.size()))
    }

    pub fn has(&self, name: &str) -> bool {
        self.zip.index_for_name(name).is_some()
    }

    /// The part that holds a Word document's text. Word on the web numbers it.
    pub fn word_body(&self) -> Option<usize> {
        ["word/document.xml", "word/document2.xml"]
            .iter()
            .find_map(|name| self.zip.index_for_name(name))
    }

    pub fn part(&mut self, index: usize) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        self.unpack(index, &mut bytes)?;
        Ok(bytes)
    }

    /// The files that a person put in.
    pub fn files(mut self) -> Result<Vec<Upload>, Fault> {
        let mut files = Vec::new();
        for index in 0..self.zip.len() {
            let Some(name) = self.zip.name_for_index(index) else { continue };
            let name = name.map_err(Fault::damaged)?.replace('\\', "/");
            if !name.ends_with('/') && !is_litter(&name) {
                files.push(Upload { name, bytes: self.part(index)? });
            }
        }
        Ok(files)
    }

    /// The packed bytes, for a reader that has no limit of its own, once no part proves larger
    /// than it claims.
    pub fn verified(mut self) -> Result<&'a [u8], Fault> {
        for index in 0..self.zip.len() {
            let mut tags = TagCount(0);
            self.unpack(index, &mut tags)?;
            let name = self.zip.name_for_index(index).and_then(Result::ok).unwrap_or_default();
            let name = name.to_lowercase();
            if MAX_TAGS.iter().any(|(part, most)| name.contains(part) && tags.0 > *most) {
                return Err(Fault::too_large(
                    "it holds too many texts or styles. Save the sheet as CSV",
                ));
            }
        }
        Ok(self.zip.into_inner().into_inner())
    }

    fn unpack(&mut self, index: usize, into: &mut impl Write) -> Result<(), Fault> {
        if self.zip.by_index_data(index).is_ok_and(|part| part.encrypted()) {
            return Err(Fault::unsupported("the ZIP has a password. Pack it again without one"));
        }
        let part = self.zip.by_index(index).map_err(Fault::damaged)?;
        let claimed = part.size();
        if io::copy(&mut part.take(claimed + 1), into).map_err(Fault::damaged)? > claimed {
            return Err(Fault::damaged("a part is larger than it says"));
        }
        Ok(())
    }
}

/// Counts the XML tags written to it.
struct TagCount(usize);

impl Write for TagCount {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.iter().filter(|&&byte| byte == b'<').count();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether a path is something that systems and editors leave behind.
pub(super) fn is_litter(path: &str) -> bool {
    path.split('/').filter(|part| !matches!(*part, "." | "..")).any(|part| {
        part.starts_with('.')
            || part.starts_with("~$")
            || part.ends_with('~')
            || ["__MACOSX", "Thumbs.db", "desktop.ini", "Icon\r"]
                .iter()
                .any(|name| part.eq_ignore_ascii_case(name))
    })
}

pub(super) fn too_many_files() -> Fault {
    Fault::too_large(format!("there are more than {MAX_DOCUMENTS} files. Send them in parts"))
}

pub(super) fn unpacks_too_large() -> Fault {
    let megabytes = MAX_UNPACKED_BYTES >> 20;
    Fault::too_large(format!("it unpacks to more than {megabytes} MB. Send it in parts"))
}
