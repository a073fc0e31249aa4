//! Who is calling, and what they may do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AccountId, ActorId, Person, PlaceId};

/// Each role includes those before it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Read,
    Propose,
    Approve,
    Admin,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Actor {
    pub person: Person,
    /// The most they may do on any board.
    pub role: Role,
    /// Set for people in chat, who reach only the board of the place they speak in.
    pub place: Option<PlaceId>,
    pub account: Option<AccountId>,
}

/// Who may reach a board.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Access {
    pub owner: Person,
    /// Those the owner has named.
    pub approvers: Vec<ActorId>,
    /// Anyone here may ask and propose.
    pub place: Option<PlaceId>,
    /// Whoever attached the board to its place, and has the owner's rights there.
    pub host: Option<ActorId>,
}

impl Actor {
    /// Whoever runs the program on its own machine.
    pub fn operator() -> Self {
        let person = Person { id: "operator".into(), name: "operator".to_owned() };
        Self { person, role: Role::Admin, place: None, account: None }
    }

    /// What they may do on one board. `None` means that it does not exist for them.
    pub fn role_on(&self, access: &Access) -> Option<Role> {
        let named = self.owns(access) || access.approvers.contains(&self.person.id);
        match &self.place {
            Some(place) if access.place.as_ref() != Some(place) => None,
            _ if named => Some(self.role),
            Some(_) => Some(self.role.min(Role::Propose)),
            None => None,
        }
    }

    pub fn owns(&self, access: &Access) -> bool {
        self.role == Role::Admin
            || access.owner.id == self.person.id
            || access.host.as_ref() == Some(&self.person.id)
    }
}
