//! Who may approve on a board, and where it can be reached.

use crate::boards::access::permit_owner;
use crate::boards::{Boards, Result};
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
            let approvers = &mut transaction.state.head.access.approvers;
            approvers.retain(|approver| *approver != who);
            approvers.extend(allowed.then_some(who));
            Ok(())
        })
    }
}
