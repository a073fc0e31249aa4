//! Uploads that wait for a task and a scale. They are too large for sled, so they are plain files.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Result, Store, create_private, keys};
use crate::domain::BoardId;

pub(super) const UPLOADS: &str = "uploads";

/// Holds the files' names, which are users' text and so never part of a path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StashId {
    number: u64,
    names: Vec<String>,
}

impl Store {
    pub fn stash<'a>(&self, files: impl Iterator<Item = (&'a str, &'a [u8])>) -> Result<StashId> {
        let mut id = StashId { number: rand::random(), names: Vec::new() };
        create_private(&self.stash_folder(&id))?;
        for (index, (name, bytes)) in files.enumerate() {
            fs::write(self.stash_folder(&id).join(index.to_string()), bytes)?;
            id.names.push(name.to_owned());
        }
        Ok(id)
    }

    pub fn stashed(&self, id: &StashId) -> Result<Vec<(String, Vec<u8>)>> {
        let read = |(index, name): (usize, &String)| {
            Ok((name.clone(), fs::read(self.stash_folder(id).join(index.to_string()))?))
        };
        id.names.iter().enumerate().map(read).collect()
    }

    pub fn discard_stash(&self, id: &StashId) -> Result<()> {
        let folder = self.stash_folder(id);
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        Ok(())
    }

    pub(super) fn discard_source(&self, board: &BoardId) -> Result<()> {
        self.get(&keys::source(board))?.map_or(Ok(()), |stash| self.discard_stash(&stash))
    }

    /// Every stashed file, by its path in the data folder. One that is discarded meanwhile is left out.
    pub(super) fn open_uploads(&self) -> Vec<(String, fs::File)> {
        let within = |folder| fs::read_dir(folder).into_iter().flatten().flatten();
        let files = within(self.folder.join(UPLOADS)).flat_map(|stash| within(stash.path()));
        let open = |file: fs::DirEntry| {
            let name = file.path().strip_prefix(&self.folder).ok()?.to_str()?.replace('\\', "/");
            Some((name, fs::File::open(file.path()).ok()?))
        };
        files.filter_map(open).collect()
    }

    fn stash_folder(&self, id: &StashId) -> PathBuf {
        self.folder.join(UPLOADS).join(format!("{:016x}", id.number))
    }
}
