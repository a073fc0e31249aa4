//! Expiring links to a board's page. Only the hashes of their secrets are kept.
//!
//! A secret is no token. It yields a [`Visit`], which only the page's own use cases take, so
//! whatever is added to the rest of the program stays out of a link's reach.

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::boards::new_secret;
use crate::boards::slots::version;
use crate::boards::{Boards, Error, Result};
use crate::domain::{Actor, BoardId, Digest, Person, Role};
use crate::store::Shelf;

const VISITOR_PREFIX: &str = "link:";

/// Where pages are served.
#[derive(Clone, Debug)]
pub struct Site {
    /// What people's browsers reach the server at.
    pub url: reqwest::Url,
    pub link_lifetime: SignedDuration,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Link {
    /// Shown this once. The secret follows the `#`, so browsers put it in no URL that they send.
    pub url: String,
    #[schemars(with = "String")]
    pub expires: Timestamp,
    /// False if whoever asked for it may only read.
    pub proposes: bool,
    /// True if the address works only on the server's own machine.
    pub local: bool,
}

/// Someone who came by a link that is still good.
pub struct Visit {
    pub board: BoardId,
    /// The link does no more than they still may.
    pub(in crate::boards) giver: Actor,
    /// The author of the plans made through it.
    pub(in crate::boards) visitor: Person,
    pub(in crate::boards) expires: Timestamp,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    hash: Digest,
    giver: Actor,
    expires: Timestamp,
}

impl Boards {
    /// Lets links be made. The first site given holds.
    pub fn serve_pages_at(&self, site: Site) {
        self.site.get_or_init(|| site);
    }

    /// False while no server is running.
    pub fn can_link(&self, actor: &Actor, id: &BoardId) -> Result<bool> {
        self.read_scored(actor, id, |_, _| Ok(self.site.get().is_some()))
    }

    pub fn create_link(&self, actor: &Actor, id: &BoardId) -> Result<Link> {
        self.change_as(actor, id, Role::Read, |transaction| {
            version(&transaction.state)?;
            let Site { url, link_lifetime } = self.site.get().ok_or_else(|| {
                Error::Conflict("links to the page need `weighin serve`".to_owned())
            })?;
            let now = Timestamp::now();
            for old in self.link_entries(id)?.iter().filter(|entry| entry.expires <= now) {
                transaction.batch.remove(&shelf(id).at(old.hash));
            }
            let secret = format!("{id}.{}", new_secret());
            let expires = now.saturating_add(*link_lifetime).unwrap_or(Timestamp::MAX);
            let entry = Entry { hash: Digest::of([&secret]), giver: actor.clone(), expires };
            transaction.batch.put(&shelf(id).at(entry.hash), &entry);
            Ok(Link {
                url: format!("{}/page#{secret}", url.as_str().trim_end_matches('/')),
                expires,
                proposes: actor.role >= Role::Propose,
                local: matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")),
            })
        })
    }

    /// Ends every link to a board. Returns how many were still good.
    pub fn revoke_links(&self, actor: &Actor, id: &BoardId) -> Result<usize> {
        self.change_as(actor, id, Role::Approve, |transaction| {
            let entries = self.link_entries(id)?;
            for entry in &entries {
                transaction.batch.remove(&shelf(id).at(entry.hash));
            }
            Ok(entries.iter().filter(|entry| entry.expires > Timestamp::now()).count())
        })
    }

    pub fn visit(&self, secret: &str) -> Result<Visit> {
        let board = BoardId::from(secret.rsplit_once('.').ok_or(Error::LinkEnded)?.0);
        let entry = self.store.get(&shelf(&board).at(Digest::of([secret])))?;
        let Entry { hash, giver, expires } =
            entry.filter(|entry| entry.expires > Timestamp::now()).ok_or(Error::LinkEnded)?;
        if self.is_revoked(&giver)? || giver.role_on(&self.state(&board)?.head.access).is_none() {
            return Err(Error::LinkEnded);
        }
        let visitor = Person {
            id: format!("{VISITOR_PREFIX}{}", hex::encode(&hash.0[..4])).into(),
            name: format!("someone on {}'s link to the page", giver.person.name),
        };
        Ok(Visit { board, giver, visitor, expires })
    }

    fn link_entries(&self, id: &BoardId) -> Result<Vec<Entry>> {
        Ok(self.store.all(&shelf(id)).collect::<Result<_, _>>()?)
    }

    /// Whether the actor is a token that has since been revoked.
    fn is_revoked(&self, actor: &Actor) -> Result<bool> {
        let id = &actor.person.id;
        Ok(id.as_str().starts_with("token:")
            && !self.tokens(&Actor::operator())?.iter().any(|token| token.actor == *id))
    }
}

/// Whether this is someone who came by a link, and so did not speak in the thread.
pub fn is_visitor(person: &Person) -> bool {
    person.id.as_str().starts_with(VISITOR_PREFIX)
}

fn shelf(board: &BoardId) -> Shelf<Entry> {
    Shelf::of(board, "link")
}
