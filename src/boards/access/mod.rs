//! Who may do what: the checks that every use case makes, and the ways that access is given.

mod attach;
mod links;
mod sharing;
mod tokens;

pub use attach::*;
pub use links::*;
pub use tokens::*;

use super::{Error, Result};
use crate::domain::{Actor, Role};
use crate::store::BoardState;

/// For what concerns no one board.
pub(super) fn require(actor: &Actor, needed: Role) -> Result<()> {
    if actor.role < needed { Err(Error::Forbidden(needed)) } else { Ok(()) }
}

pub(super) fn permit(actor: &Actor, state: &BoardState, needed: Role) -> Result<()> {
    match actor.role_on(&state.head.access) {
        None => Err(Error::NoBoard(state.head.id.clone())),
        Some(role) if role < needed => Err(Error::Forbidden(needed)),
        Some(_) => Ok(()),
    }
}

pub(super) fn permit_owner(actor: &Actor, state: &BoardState) -> Result<()> {
    permit(actor, state, Role::Approve)?;
    if actor.owns(&state.head.access) { Ok(()) } else { Err(Error::OwnerOnly) }
}
