//! Lists come in pages. A cursor names the first item of the next page, so that a list which
//! changes between two calls repeats and skips nothing.

use std::num::NonZeroU32;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::boards::{Error, Result};

const DEFAULT_LIMIT: usize = 100;

#[derive(Deserialize, JsonSchema)]
pub struct Paging {
    /// How many items a page holds: 100 unless told.
    limit: Option<NonZeroU32>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

/// Some items, and the cursor that leads to the rest.
pub type Page<T> = (Vec<T>, Option<String>);

impl Paging {
    pub fn limit(&self) -> usize {
        self.limit.map_or(DEFAULT_LIMIT, |limit| limit.get() as usize)
    }

    /// The key of the first item asked for.
    pub fn start<K: FromStr>(&self) -> Result<Option<K>> {
        read_cursor(self.cursor.as_deref())
    }

    /// A page of a whole list, in the order of its keys.
    pub fn by<T, K: Ord + FromStr + ToString>(
        &self,
        mut all: Vec<T>,
        key: impl Fn(&T) -> K,
    ) -> Result<Page<T>> {
        let start: Option<K> = self.start()?;
        all.retain(|item| start.as_ref().is_none_or(|start| key(item) >= *start));
        all.sort_by_key(&key);
        Ok(self.cut(all, key))
    }

    /// A page of a list whose order is fixed for each version.
    pub fn by_position<T>(&self, all: Vec<T>) -> Result<Page<T>> {
        let (page, next) = self.by(all.into_iter().enumerate().collect(), |(at, _)| *at)?;
        Ok((page.into_iter().map(|(_, item)| item).collect(), next))
    }

    /// A page of a list that already begins at [`Paging::start`].
    pub fn cut<T, K: ToString>(
        &self,
        rest: impl IntoIterator<Item = T>,
        key: impl Fn(&T) -> K,
    ) -> Page<T> {
        let mut rest = rest.into_iter();
        let page = rest.by_ref().take(self.limit()).collect();
        (page, rest.next().map(|item| key(&item).to_string()))
    }
}

pub fn read_cursor<K: FromStr>(cursor: Option<&str>) -> Result<Option<K>> {
    let key = cursor.map(str::parse).transpose();
    key.map_err(|_| Error::Invalid("the cursor is not one that this server gave".to_owned()))
}
