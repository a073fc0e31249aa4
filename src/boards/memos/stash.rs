//! Keeps an upload while a conversation works out what to do with it.

use tokio::task::block_in_place;

use crate::boards::access::require;
use crate::boards::{Boards, Result, StashId};
use crate::domain::{Actor, Role};
use crate::files::Upload;

impl Boards {
    pub fn stash(&self, actor: &Actor, uploads: &[Upload]) -> Result<StashId> {
        require(actor, Role::Propose)?;
        let files = uploads.iter().map(|upload| (upload.name.as_str(), upload.bytes.as_slice()));
        Ok(block_in_place(|| self.store.stash(files))?)
    }

    pub fn stashed(&self, id: &StashId) -> Result<Vec<Upload>> {
        let files = block_in_place(|| self.store.stashed(id))?;
        Ok(files.into_iter().map(|(name, bytes)| Upload::new(name, bytes)).collect())
    }

    pub fn discard_stash(&self, id: &StashId) -> Result<()> {
        Ok(self.store.discard_stash(id)?)
    }
}
