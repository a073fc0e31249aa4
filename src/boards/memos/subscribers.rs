//! Subscribers, such as webhooks, that are owed every notice of every board, across restarts.

use tokio::task::block_in_place;

use crate::boards::access::require;
use crate::boards::{Boards, Result};
use crate::domain::{Actor, BoardId, Digest, Notice, NoticeNo, Role};
use crate::store::{Batch, Key, Shelf, keys};

#[derive(Clone)]
pub struct Subscriber {
    boards: Boards,
    name: Digest,
}

impl Boards {
    /// A name that is new is owed only what happens from now on.
    pub fn subscriber(&self, actor: &Actor, name: &str) -> Result<Subscriber> {
        require(actor, Role::Admin)?;
        let subscriber = Subscriber { boards: self.clone(), name: Digest::of([name]) };
        let known = Shelf::<bool>::new("subscriber").at(subscriber.name);
        if self.store.get(&known)?.is_none() {
            let mut batch = Batch::default();
            for head in self.store.all(&keys::heads()) {
                let head = head?;
                batch.put(&subscriber.untold(&head.id), &NoticeNo(head.counts.notices));
            }
            batch.put(&known, &true);
            block_in_place(|| self.store.commit(batch))?;
        }
        Ok(subscriber)
    }
}

impl Subscriber {
    /// The first notice of a board that it has not been told. The board is not loaded for this.
    pub fn owed(&self, id: &BoardId) -> Result<Option<(NoticeNo, Notice)>> {
        let store = &self.boards.store;
        let number = store.get(&self.untold(id))?.unwrap_or_default();
        Ok(store.get(&keys::notices(id).numbered(number.0))?.map(|notice| (number, notice)))
    }

    pub fn told(&self, id: &BoardId, number: NoticeNo) -> Result<()> {
        let store = &self.boards.store;
        let mut batch = Batch::default();
        if store.get(&keys::heads().at(id))?.is_some() {
            batch.put(&self.untold(id), &number.next());
        }
        Ok(block_in_place(|| store.save(batch))?)
    }

    fn untold(&self, id: &BoardId) -> Key<NoticeNo> {
        Shelf::of(id, "untold").at(self.name)
    }
}
