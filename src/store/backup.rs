//! A whole store as one ZIP file that owes nothing to sled. `docs/operating.md` gives its layout.

use std::fs;
use std::io::{self, BufRead, BufReader, BufWriter, Cursor, Read, Seek, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::stash::UPLOADS;
use super::{Batch, FORMAT, Result, Store, StoreError, create_private, keys};

const FORMAT_FILE: &str = "format";
const ENTRIES_FILE: &str = "entries.jsonl";

#[derive(Serialize, Deserialize)]
struct Entry {
    key: String,
    value: Box<RawValue>,
}

impl Store {
    /// Writers wait only while the entries are copied, and readers not at all.
    pub fn backup(&self) -> Result<Vec<u8>> {
        let mut entries = tempfile::tempfile_in(&self.folder)?;
        let uploads = {
            let _still = self.writing.write();
            self.write_entries(BufWriter::new(&entries))?;
            self.open_uploads()
        };
        entries.rewind()?;
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let options = SimpleFileOptions::default().large_file(true).compression_level(Some(2));
        zip.start_file(FORMAT_FILE, options).map_err(io::Error::from)?;
        writeln!(zip, "{FORMAT}")?;
        for (name, mut file) in [(ENTRIES_FILE.to_owned(), entries)].into_iter().chain(uploads) {
            zip.start_file(name, options).map_err(io::Error::from)?;
            io::copy(&mut file, &mut zip)?;
        }
        Ok(zip.finish().map_err(io::Error::from)?.into_inner())
    }

    /// Fills an empty store. A restore that fails or is killed leaves it empty.
    pub fn restore(folder: &Path, backup: impl Read + Seek) -> Result<()> {
        let mut zip = ZipArchive::new(backup).map_err(unreadable)?;
        let format = io::read_to_string(zip.by_name(FORMAT_FILE).map_err(unreadable)?);
        super::check_format("the backup", &format.map_err(unreadable)?)?;
        let store = Self::open(folder)?;
        if !store.db.is_empty() {
            return Err(StoreError::NotEmpty(folder.to_owned()));
        }
        store.stage(&keys::restoring(), &())?;
        store.flush()?;
        for line in BufReader::new(zip.by_name(ENTRIES_FILE).map_err(unreadable)?).lines() {
            // serde's message may quote a record's text.
            let entry = serde_json::from_str(&line.map_err(unreadable)?);
            let Entry { key, value } = entry.map_err(|_| unreadable("an entry is not JSON"))?;
            store.insert(&key, value.get().into())?;
        }
        for index in 0..zip.len() {
            let mut file = zip.by_index(index).map_err(unreadable)?;
            if let Some(name) = file.enclosed_name().filter(|name| name.starts_with(UPLOADS)) {
                let path = folder.join(name);
                path.parent().map_or(Ok(()), create_private)?;
                io::copy(&mut file, &mut fs::File::create(path)?)?;
            }
        }
        let mut whole = Batch::default();
        whole.remove(&keys::restoring());
        store.commit(whole)
    }

    pub(super) fn drop_unfinished_restore(&self) -> Result<()> {
        if self.get(&keys::restoring())?.is_some() {
            self.remove_under("")?;
        }
        Ok(())
    }

    fn write_entries(&self, mut out: impl Write) -> Result<()> {
        for entry in self.db.iter() {
            let (key, value) = entry?;
            let entry = Entry {
                value: super::decode(&key, &value)?,
                key: String::from_utf8_lossy(&key).into(),
            };
            serde_json::to_writer(&mut out, &entry).map_err(io::Error::from)?;
            writeln!(out)?;
        }
        Ok(out.flush()?)
    }
}

fn unreadable(cause: impl ToString) -> StoreError {
    StoreError::BadBackup(cause.to_string())
}
