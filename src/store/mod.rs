//! sled: keys, formats and transactions.
//!
//! Every value is JSON under a readable key. Bulk data is staged first, in small values that
//! nothing points to, and one small batch then publishes it.

mod answers;
mod board;
mod erase;
pub mod keys;
mod outcomes;
mod stash;
mod transaction;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use board::{BoardState, BriefEntry, Counts, Head};
pub use keys::{Key, Shelf};
pub use outcomes::Solution;
pub use stash::StashId;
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
        "another weighin process is using {0}. Stop it, or set WEIGHIN_DATA_DIR to another folder"
    )]
    Held(PathBuf),
    #[error(
        "{folder} holds data in format {found}, and this weighin reads format {FORMAT}. Upgrade weighin"
    )]
    Format { folder: PathBuf, found: String },
    #[error("the data folder cannot be read or written: {0}")]
    Io(#[from] io::Error),
    #[error("the store failed: {0}")]
    Sled(#[from] sled::Error),
    #[error("the store's entry {0} is missing or unreadable")]
    Damaged(String),
}

type Result<T> = std::result::Result<T, StoreError>;

pub struct Store {
    folder: PathBuf,
    db: sled::Db,
    /// sled's own file: its `flush` stops short of `fsync` on Linux.
    file: File,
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
        check_format(folder)?;
        let lock = File::create(folder.join("lock"))?;
        lock.try_lock().map_err(|_| StoreError::Held(folder.to_owned()))?;

        let path = folder.join("store");
        create_private(&path)?;
        let db = sled::Config::new().path(&path).cache_capacity(CACHE_BYTES).open()?;
        let store = Self {
            folder: folder.to_owned(),
            db,
            file: File::options().append(true).open(path.join("db"))?,
            _lock: lock,
        };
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
        self.db.insert(key.as_str(), encode(value))?;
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
            self.db.insert(shelf.numbered(number).as_str(), chunk)?;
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
            self.db.apply_batch(batch)?;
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
fn check_format(folder: &Path) -> Result<()> {
    let path = folder.join("format");
    if !path.try_exists()? {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        io::Write::write_all(&mut file, format!("{FORMAT}\n").as_bytes())?;
        file.persist(&path).map_err(io::Error::from)?;
    }
    match fs::read_to_string(path)?.trim() {
        found if found == FORMAT.to_string() => Ok(()),
        found => Err(StoreError::Format { folder: folder.to_owned(), found: found.to_owned() }),
    }
}

fn encode<T: Serialize>(value: &T) -> Vec<u8> {
    serde_json::to_vec(value).expect("stored types have string keys, so they are valid JSON")
}

fn decode<T: DeserializeOwned>(key: &[u8], bytes: &[u8]) -> Result<T> {
    // serde's message may quote a record's text, so only the key is reported.
    serde_json::from_slice(bytes)
        .map_err(|_| StoreError::Damaged(String::from_utf8_lossy(key).into_owned()))
}
