//! Copying every board out of the store, and back into an empty one.

use std::io::{Read, Seek};
use std::path::Path;

use tokio::task::block_in_place;

use super::access::require;
use super::{Boards, ExportFile, Result};
use crate::domain::{Actor, Role};
use crate::store::Store;

impl Boards {
    pub fn backup(&self, actor: &Actor) -> Result<ExportFile> {
        require(actor, Role::Admin)?;
        let bytes = block_in_place(|| self.store.backup())?;
        Ok(ExportFile { name: "weighin-backup.zip".to_owned(), bytes, notes: Vec::new() })
    }

    /// It takes no actor, since only whoever may write to the folder can call it.
    pub fn restore(folder: &Path, backup: impl Read + Seek) -> Result<()> {
        Ok(block_in_place(|| Store::restore(folder, backup))?)
    }
}
