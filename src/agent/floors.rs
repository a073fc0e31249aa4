//! Taking turns, one at a time for each key.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

use tokio::sync::{Mutex, OwnedMutexGuard};

/// It remembers only the keys that are in use.
pub struct Floors<K>(parking_lot::Mutex<HashMap<K, Weak<Mutex<()>>>>);

impl<K: Eq + Hash> Floors<K> {
    /// Waits for those who asked earlier. The floor is held until the result is dropped.
    pub async fn take(&self, key: K) -> OwnedMutexGuard<()> {
        let floor = {
            let mut floors = self.0.lock();
            floors.retain(|_, floor| floor.strong_count() > 0);
            let floor = floors.get(&key).and_then(Weak::upgrade).unwrap_or_default();
            floors.insert(key, Arc::downgrade(&floor));
            floor
        };
        floor.lock_owned().await
    }
}

impl<K> Default for Floors<K> {
    fn default() -> Self {
        Self(Default::default())
    }
}
