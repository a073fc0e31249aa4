//! Attaching a board to a chat thread. It takes a code from the board's owner, not the board's id.

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::boards::memos::key;
use crate::boards::new_secret;
use crate::boards::{Boards, Error, Memo, Result};
use crate::domain::{Actor, BoardId, Digest, PlaceId, Role};
use crate::store::BoardState;

const VALID_FOR: SignedDuration = SignedDuration::from_hours(1);
/// A board has one code at a time.
const LATEST: &str = "latest";

#[derive(Serialize, JsonSchema)]
pub struct AttachCode {
    /// Say `attach CODE` to the bot. It works once.
    pub code: String,
    #[schemars(with = "String")]
    pub expires: Timestamp,
}

#[derive(Serialize, Deserialize)]
struct Offer {
    hash: Digest,
    expires: Timestamp,
    taken_in: Option<PlaceId>,
}

impl Memo for Offer {
    const KIND: &str = "attach-code";
}

impl Boards {
    /// An owner who may only propose can do this too, so that people approve what it proposes.
    pub fn attach_code(&self, actor: &Actor, id: &BoardId) -> Result<AttachCode> {
        self.change_as(actor, id, Role::Propose, |transaction| {
            permit_any_owner(actor, &transaction.state)?;
            let code = format!("{id}-{}", new_secret());
            let expires = Timestamp::now() + VALID_FOR;
            let offer = Offer { hash: Digest::of([&code]), expires, taken_in: None };
            transaction.batch.put(&key(Some(id), LATEST), &offer);
            Ok(AttachCode { code, expires })
        })
    }

    /// Moves a board to the actor's place, with the actor as its host and their account paying.
    pub fn attach(&self, actor: &Actor, code: &str) -> Result<BoardId> {
        let wrong = || Error::Invalid("that code is wrong, used or over an hour old".to_owned());
        let id = BoardId::from(code.split_once('-').ok_or_else(wrong)?.0);
        let place = actor.place.clone().ok_or_else(wrong)?;
        let attached = self.change(&id, |transaction| {
            let offer: Offer = self.memo_on(Some(&id), LATEST)?.ok_or_else(wrong)?;
            let head = &mut transaction.state.head;
            match &offer.taken_in {
                _ if offer.hash != Digest::of([code]) => return Err(wrong()),
                Some(taken) if *taken == place && head.access.place == actor.place => return Ok(()),
                None if Timestamp::now() < offer.expires => {}
                _ => return Err(wrong()),
            }
            (head.access.place, head.access.host) =
                (actor.place.clone(), Some(actor.person.id.clone()));
            head.account = actor.account.clone();
            let taken = Offer { taken_in: Some(place), ..offer };
            transaction.batch.put(&key(Some(&id), LATEST), &taken);
            Ok(())
        });
        match attached {
            Err(Error::NoBoard(_)) => Err(wrong()),
            attached => attached.map(|()| id),
        }
    }

    /// The thread that a board can be reached from.
    pub fn place(&self, actor: &Actor, id: &BoardId) -> Result<Option<PlaceId>> {
        self.read(actor, id, |state| Ok(state.head.access.place.clone()))
    }

    /// Takes a board out of its thread, and withdraws its code.
    pub fn detach(&self, actor: &Actor, id: &BoardId) -> Result<()> {
        self.change_as(actor, id, Role::Propose, |transaction| {
            permit_any_owner(actor, &transaction.state)?;
            let head = &mut transaction.state.head;
            if head.access.host.take().is_some() {
                head.account = None;
            }
            head.access.place = None;
            transaction.batch.remove(&key::<Offer>(Some(id), LATEST));
            Ok(())
        })
    }
}

fn permit_any_owner(actor: &Actor, state: &BoardState) -> Result<()> {
    if actor.owns(&state.head.access) { Ok(()) } else { Err(Error::OwnerOnly) }
}
