//! Collections whose copies share their memory, so that adding to a board does not copy the board.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::iter::FlatMap;
use std::ops::{Index, IndexMut};
use std::slice::Iter;
use std::sync::Arc;

const CHUNK: usize = 1024;
const SHARDS: usize = 256;

/// A list in chunks. A change copies only the chunk that it falls in.
#[derive(Clone, Debug, PartialEq)]
pub struct SharedList<T>(Vec<Arc<Vec<T>>>);

/// A map in shards. A change copies only the shard that it falls in.
#[derive(Clone, Debug)]
pub struct SharedMap<K, V> {
    shards: Vec<Arc<HashMap<K, V>>>,
    hasher: RandomState,
}

impl<T> SharedList<T> {
    pub fn len(&self) -> usize {
        self.0.last().map_or(0, |last| (self.0.len() - 1) * CHUNK + last.len())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        self.0.get(index / CHUNK)?.get(index % CHUNK)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + Clone {
        self.0.iter().flat_map(|chunk| chunk.iter())
    }

    pub fn contains(&self, item: &T) -> bool
    where
        T: PartialEq,
    {
        self.0.iter().rev().any(|chunk| chunk.contains(item))
    }
}

impl<T: Clone> SharedList<T> {
    pub fn push(&mut self, item: T) {
        match self.0.last_mut().filter(|last| last.len() < CHUNK) {
            Some(last) => Arc::make_mut(last).push(item),
            None => self.0.push(Arc::new(vec![item])),
        }
    }

    /// Lengthens it to at least `len`.
    pub fn pad(&mut self, len: usize, filler: T) {
        (self.len()..len).for_each(|_| self.push(filler.clone()));
    }
}

impl<T> Default for SharedList<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Index<usize> for SharedList<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.0[index / CHUNK][index % CHUNK]
    }
}

impl<T: Clone> IndexMut<usize> for SharedList<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut Arc::make_mut(&mut self.0[index / CHUNK])[index % CHUNK]
    }
}

impl<'a, T> IntoIterator for &'a SharedList<T> {
    type Item = &'a T;
    type IntoIter = FlatMap<Iter<'a, Arc<Vec<T>>>, Iter<'a, T>, fn(&'a Arc<Vec<T>>) -> Iter<'a, T>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter().flat_map(|chunk| chunk.iter())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> SharedMap<K, V> {
    pub fn count(&self) -> usize {
        self.shards.iter().map(|shard| shard.len()).sum()
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.shards[self.shard_of(key)].get(key)
    }

    pub fn insert(&mut self, key: K, value: V) {
        let shard = self.shard_of(&key);
        Arc::make_mut(&mut self.shards[shard]).insert(key, value);
    }

    pub fn remove(&mut self, key: &K) {
        let shard = self.shard_of(key);
        Arc::make_mut(&mut self.shards[shard]).remove(key);
    }

    fn shard_of(&self, key: &K) -> usize {
        self.hasher.hash_one(key) as usize % SHARDS
    }
}

impl<K, V> Default for SharedMap<K, V> {
    fn default() -> Self {
        let empty = Arc::new(HashMap::new());
        Self { shards: std::iter::repeat_n(empty, SHARDS).collect(), hasher: RandomState::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_list_shares_all_but_the_chunks_it_touched() {
        let mut before = SharedList::default();
        (0..5 * CHUNK - 1).for_each(|item| before.push(item));
        let mut after = before.clone();
        after[0] = 7;
        after.pad(5 * CHUNK + 1, 9);
        assert!(before.iter().copied().eq(0..5 * CHUNK - 1));
        assert_eq!((after[0], after.len(), after.get(5 * CHUNK)), (7, 5 * CHUNK + 1, Some(&9)));
        assert_eq!(before.0.iter().zip(&after.0).filter(|(a, b)| Arc::ptr_eq(a, b)).count(), 3);
    }

    #[test]
    fn a_changed_map_shares_all_but_one_shard() {
        let mut before = SharedMap::default();
        (0..5000).for_each(|key| before.insert(key, key));
        let mut after = before.clone();
        after.remove(&3);
        assert_eq!((before.get(&3), after.get(&3), after.count()), (Some(&3), None, 4999));
        let shards = before.shards.iter().zip(&after.shards);
        assert_eq!(shards.filter(|(a, b)| !Arc::ptr_eq(a, b)).count(), 1);
    }
}
