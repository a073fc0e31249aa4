//! Names and numbers that identify things, each a type of its own.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use sha2::{Digest as _, Sha256};

macro_rules! name {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        pub struct $name(#[serde(deserialize_with = "text_or_integer")] #[schemars(with = "String")] Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl<T: Into<Arc<str>>> From<T> for $name {
            fn from(name: T) -> Self {
                Self(name.into())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

macro_rules! number {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        pub struct $name(pub u32);

        impl $name {
            pub fn at(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }

            pub fn next(self) -> Self {
                Self(self.0 + 1)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

name!(BoardId);
name!(
    /// A record's id, exactly as it was typed in its file.
    RecordId
);
name!(
    /// A person or a token, unique across front ends: `discord:42`, `token:ci`.
    ActorId
);
name!(
    /// Where a conversation happens, such as one chat thread.
    PlaceId
);
name!(JudgeName);
name!(
    /// Whose daily spending cap applies, such as one chat server's.
    AccountId
);

number!(
    /// A record's position on its board. Rows are never reused.
    Row
);
number!(
    /// One distinct text of a board. Evidence is about texts, so twins share it.
    TextNo
);
number!(BriefNo);
number!(VersionNo);
number!(PlanNo);
number!(JobNo);
number!(RunNo);
number!(NoticeNo);
number!(WatchNo);
number!(
    /// A stored outcome, which plans and versions point to.
    OutcomeNo
);
number!(
    /// The number of an action in force.
    StepNo
);

/// A fingerprint of content, for seeds, canonical order and cache keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Digest(#[serde(with = "hex")] pub [u8; 16]);

impl Digest {
    pub fn of<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> Self {
        let mut hasher = Sha256::new();
        for part in parts {
            // The length keeps ("ab", "c") apart from ("a", "bc").
            hasher.update((part.as_ref().len() as u64).to_le_bytes());
            hasher.update(part);
        }
        let hash = hasher.finalize();
        Self(std::array::from_fn(|byte| hash[byte]))
    }

    pub fn seed(self) -> u64 {
        u128::from_le_bytes(self.0) as u64
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

/// People and models both write the id `7` without quotes.
fn text_or_integer<'de, D: Deserializer<'de>>(from: D) -> Result<Arc<str>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "an id, as a string")]
    enum Id {
        Text(Arc<str>),
        Integer(u64),
    }
    Ok(match Id::deserialize(from)? {
        Id::Text(text) => text,
        Id::Integer(number) => number.to_string().into(),
    })
}
