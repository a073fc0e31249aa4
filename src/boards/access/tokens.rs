//! Bearer tokens. Only their hashes are kept.

use jiff::Timestamp;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use crate::boards::access::require;
use crate::boards::{Boards, Error, Result};
use crate::domain::{Actor, ActorId, Digest, Person, Role};
use crate::store::{Batch, Shelf};

const SECRET_PREFIX: &str = "wi_";
const SECRET_BYTES: usize = 24;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Token {
    pub name: String,
    /// Name this as a board's approver to let the token see that board.
    pub actor: ActorId,
    pub role: Role,
    #[schemars(with = "String")]
    pub created: Timestamp,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    hash: Digest,
    token: Token,
}

impl Boards {
    /// Returns the secret, which cannot be read again.
    pub fn create_token(&self, actor: &Actor, name: &str, role: Role) -> Result<(Token, String)> {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _naming = block_in_place(|| ONE_AT_A_TIME.lock());
        let usable = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if self.tokens(actor)?.iter().any(|token| token.name == name) {
            return Err(Error::Conflict(format!("there is already a token named {name}")));
        } else if !(1..=64).contains(&name.len())
            || !name.chars().all(usable)
            || name.starts_with('.')
        {
            return Err(Error::Invalid(
                "a token's name is 1 to 64 letters, digits, dots, dashes or underscores, and \
                 starts with no dot"
                    .to_owned(),
            ));
        }
        let secret = new_secret();
        // The suffix keeps a later token of the same name from inheriting this one's boards.
        let id = format!("token:{name}:{}", hex::encode(rand::random::<[u8; 4]>()));
        let token =
            Token { name: name.to_owned(), actor: id.into(), role, created: Timestamp::now() };
        let entry = Entry { hash: Digest::of([&secret]), token: token.clone() };
        let mut batch = Batch::default();
        batch.put(&shelf().at(entry.hash), &entry);
        block_in_place(|| self.store.commit(batch))?;
        Ok((token, secret))
    }

    pub fn tokens(&self, actor: &Actor) -> Result<Vec<Token>> {
        Ok(self.token_entries(actor)?.into_iter().map(|entry| entry.token).collect())
    }

    pub fn revoke_token(&self, actor: &Actor, name: &str) -> Result<()> {
        let entry = self.token_entries(actor)?.into_iter().find(|entry| entry.token.name == name);
        let mut batch = Batch::default();
        batch.remove(
            &shelf().at(entry.ok_or_else(|| Error::NotFound(format!("token named {name}")))?.hash),
        );
        Ok(block_in_place(|| self.store.commit(batch))?)
    }

    pub fn authenticate(&self, secret: &str) -> Result<Actor> {
        let Token { name, actor, role, .. } =
            self.store.get(&shelf().at(Digest::of([secret])))?.ok_or(Error::Unauthenticated)?.token;
        Ok(Actor { person: Person { id: actor, name }, role, place: None, account: None })
    }

    fn token_entries(&self, actor: &Actor) -> Result<Vec<Entry>> {
        require(actor, Role::Admin)?;
        Ok(self.store.all(&shelf()).collect::<Result<_, _>>()?)
    }
}

/// Every secret that weighin makes has this form, so that it can be told from other text.
pub fn new_secret() -> String {
    format!("{SECRET_PREFIX}{}", hex::encode(rand::random::<[u8; SECRET_BYTES]>()))
}

pub(in crate::boards) fn holds_secret(text: &str) -> bool {
    let digits = |rest: &str| rest.bytes().take_while(u8::is_ascii_hexdigit).count();
    text.split(SECRET_PREFIX).skip(1).any(|rest| digits(rest) >= 2 * SECRET_BYTES)
}

fn shelf() -> Shelf<Entry> {
    Shelf::new("token")
}
