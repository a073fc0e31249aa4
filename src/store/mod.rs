//! sled: keys, formats and transactions.
//!
//! Every value is JSON under a readable key. Bulk data is staged first, in small values that
//! nothing points to, and one small batch then publishes it.

mod answers;
mod backup;
mod board;
mod erase;
pub mod keys;
mod outcomes;
mod stash;
mod suites;
mod transaction;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use parking_lot::RwLock;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use board::{BoardState, BriefEntry, Counts, Head};
pub use keys::{Key, Shelf};
pub use outcomes::Solution;
pub use stash::StashId;
pub use suites::BoardKind;
pub use transaction::Transaction;

/// The layout of keys and values that this release reads and writes.
pub const FORMAT: u32 = 1;

const STAGED_PER_BATCH: usize = 256;
/// sled moves larger values into files of their own, which it never syncs.
const CHUNK_BYTES: usize = 16 << 10;
const CACHE_BYTES: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "another weighin, process {process}, is using {folder}. Stop it, or set WEIGHIN_DATA_DIR to \
         another folder. Commands can share a folder with `weighin serve`"
    )]
    Held { folder: PathBuf, process: String },
    #[error(
        "{holder} holds data in format {found}, and this weighin reads format {FORMAT}. Upgrade \
         weighin"
    )]
    Format { holder: String, found: String },
    #[error(
        "the disk that holds the data folder is full. Free some space and restart weighin; all that \
         it acknowledged is kept"
    )]
    Full,
    #[error("the data folder cannot be read or written: {0}")]
    Io(io::Error),
    #[error("the store failed: {0}")]
    Sled(sled::Error),
    #[error("{0} already holds data. Restore into a new folder, with --data-dir")]
    NotEmpty(PathBuf),
    #[error("the backup cannot be read: {0}")]
    BadBackup(String),
    #[error("the store's entry {0} is missing or unreadable")]
    Damaged(String),
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        match error.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => Self::Full,
            _ => Self::Io(error),
        }
    }
}

impl From<sled::Error> for StoreError {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(error) => error.into(),
            other => Self::Sled(other),
        }
    }
}

type Result<T> = std::result::Result<T, StoreError>;

pub struct Store {
    folder: PathBuf,
    db: sled::Db,
    /// sled's own file: its `flush` stops short of `fsync` on Linux.
    file: File,
    /// Shared by every write, so that a backup can hold them all off.
    writing: RwLock<()>,
    _lock: File,
}

/// Writes that take effect together or not at all.
#[derive(Default)]
pub struct Batch(sled::Batch);

impl Batch {
    pub fn put<T: Serialize>(&mut self, key: &Key<T>, value: &T) -> &mut Self {
        self.0.insert(key.as_str(), encode(value));
        self
    }

    pub fn remove<T>(&mut self, key: &Key<T>) -> &mut Self {
        self.0.remove(key.as_str());
        self
    }
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        create_private(folder)?;
        check_format(folder.display(), &format_of(folder)?)?;
        let lock = lock(folder)?;

        let path = folder.join("store");
        create_private(&path)?;
        let db = sled::Config::new().path(&path).cache_capacity(CACHE_BYTES).open()?;
        let store = Self {
            folder: folder.to_owned(),
            db,
            file: File::options().append(true).open(path.join("db"))?,
            writing: RwLock::default(),
            _lock: lock,
        };
        store.drop_unfinished_restore()?;
        store.sweep()?;
        Ok(store)
    }

    pub fn get<T: DeserializeOwned>(&self, key: &Key<T>) -> Result<Option<T>> {
        self.db.get(key.as_str())?.map(|bytes| decode(key.as_str().as_bytes(), &bytes)).transpose()
    }

    /// Everything on a shelf, in key order.
    pub fn all<T: DeserializeOwned>(
        &self,
        shelf: &Shelf<T>,
    ) -> impl Iterator<Item = Result<T>> + use<T> {
        self.db.scan_prefix(shelf.as_str()).map(|entry| {
            let (key, bytes) = entry?;
            decode(&key, &bytes)
        })
    }

    /// Applies a batch and returns once it is on disk.
    pub fn commit(&self, batch: Batch) -> Result<()> {
        self.save(batch)?;
        Ok(self.file.sync_all()?)
    }

    /// Applies a batch and returns once it would survive a killed process.
    pub fn save(&self, batch: Batch) -> Result<()> {
        self.apply(batch)?;
        self.flush()
    }

    /// Makes a batch visible. It survives a killed process once it is flushed.
    pub fn apply(&self, batch: Batch) -> Result<()> {
        let _writing = self.writing.read();
        Ok(self.db.apply_batch(batch.0)?)
    }

    pub fn flush(&self) -> Result<()> {
        self.db.flush()?;
        Ok(())
    }

    /// An entry that something published points to.
    fn expect<T: DeserializeOwned>(&self, key: &Key<T>) -> Result<T> {
        self.get(key)?.ok_or_else(|| StoreError::Damaged(key.as_str().to_owned()))
    }

    fn stage<T: Serialize>(&self, key: &Key<T>, value: &T) -> Result<()> {
        self.insert(key.as_str(), encode(value))
    }

    fn insert(&self, key: &str, json: Vec<u8>) -> Result<()> {
        let _writing = self.writing.read();
        self.db.insert(key, json)?;
        Ok(())
    }

    /// Stages a list as chunks numbered from `first`, and returns the number after the last.
    fn stage_list<T: Serialize>(
        &self,
        shelf: &Shelf<Vec<T>>,
        first: u32,
        items: &[T],
    ) -> Result<u32> {
        let mut items = items.iter().peekable();
        let mut number = first;
        while items.peek().is_some() {
            let mut chunk = Vec::new();
            while let Some(item) = items.next_if(|_| chunk.len() < CHUNK_BYTES) {
                chunk.push(if chunk.is_empty() { b'[' } else { b',' });
                chunk.extend(encode(item));
            }
            chunk.push(b']');
            self.insert(shelf.numbered(number).as_str(), chunk)?;
            number += 1;
        }
        Ok(number)
    }

    /// Chunks past the published count may be left over from a killed process.
    fn list<T: DeserializeOwned>(&self, shelf: &Shelf<Vec<T>>, chunks: u32) -> Result<Vec<T>> {
        (0..chunks).map(|number| self.expect(&shelf.numbered(number))).flatten_ok().collect()
    }

    fn remove_under(&self, prefix: &str) -> Result<()> {
        for keys in &self.db.scan_prefix(prefix).keys().chunks(STAGED_PER_BATCH) {
            let mut batch = sled::Batch::default();
            for key in keys {
                batch.remove(key?);
            }
            self.apply(Batch(batch))?;
        }
        Ok(())
    }
}

fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    // An empty folder was made for weighin. One that holds other things is not ours to close.
    #[cfg(unix)]
    if fs::read_dir(folder)?.next().is_none() {
        // A mounted volume may be another user's; the folders within it are private all the same.
        let _ = fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
    }
    Ok(())
}

/// The format is a plain file, so that a newer store is refused before sled touches it.
fn format_of(folder: &Path) -> io::Result<String> {
    let path = folder.join("format");
    if !path.try_exists()? {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{FORMAT}")?;
        file.persist(&path)?;
    }
    fs::read_to_string(path)
}

fn check_format(holder: impl ToString, format: &str) -> Result<()> {
    match format.trim() {
        found if found == FORMAT.to_string() => Ok(()),
        found => Err(StoreError::Format { holder: holder.to_string(), found: found.to_owned() }),
    }
}

/// The file names its holder, for the next process to tell.
fn lock(folder: &Path) -> Result<File> {
    let mut file =
        File::options().create(true).read(true).append(true).open(folder.join("lock"))?;
    if file.try_lock().is_err() {
        let process = io::read_to_string(file).unwrap_or_default();
        return Err(StoreError::Held { folder: folder.to_owned(), process });
    }
    file.set_len(0)?;
    write!(file, "{}", std::process::id())?;
    Ok(file)
}

fn encode<T: Serialize>(value: &T) -> Vec<u8> {
    serde_json::to_vec(value).expect("stored types have string keys, so they are valid JSON")
}

fn decode<T: DeserializeOwned>(key: &[u8], bytes: &[u8]) -> Result<T> {
    // serde's message may quote a record's text, so only the key is reported.
    serde_json::from_slice(bytes)
        .map_err(|_| StoreError::Damaged(String::from_utf8_lossy(key).into_owned()))
}
