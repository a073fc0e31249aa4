//! Who may approve on a board, and where it can be reached.

use crate::boards::access::permit_owner;
use crate::boards::{Boards, Error, Result};
use crate::domain::{Actor, ActorId, BoardId, Role};

impl Boards {
    /// Names someone as an approver, or takes that back. A token so named may do what its role allows.
    pub fn set_approver(
        &self,
        actor: &Actor,
        id: &BoardId,
        who: ActorId,
        allowed: bool,
    ) -> Result<()> {
        self.change_as(actor, id, Role::Read, |transaction| {
            permit_owner(actor, &transaction.state)?;
            let who = self.actor_meant(who, &transaction.state.head.access.approvers)?;
            let approvers = &mut transaction.state.head.access.approvers;
            approvers.retain(|approver| *approver != who);
            approvers.extend(allowed.then_some(who));
            Ok(())
        })
    }

    /// `token:NAME` stands for the token that has that name now.
    fn actor_meant(&self, who: ActorId, approvers: &[ActorId]) -> Result<ActorId> {
        let Some(name) = who.as_str().strip_prefix("token:").filter(|_| !approvers.contains(&who))
        else {
            return Ok(who);
        };
        let mut tokens = self.tokens(&Actor::operator())?.into_iter();
        let token = tokens.find(|token| token.name == name || token.actor == who);
        token.map(|token| token.actor).ok_or_else(|| Error::NotFound(format!("token named {name}")))
    }
}
