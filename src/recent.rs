//! A map that drops what was used longest ago when it is full.

use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::fast::FixedState;
use hashlink::LinkedHashMap;

/// A value may grow while it is in use. So many of the latest are weighed again when another comes.
const REWEIGHED: usize = 32;

pub struct Recent<K, V> {
    budget: usize,
    cost_of: fn(&V) -> usize,
    state: Mutex<State<K, V>>,
}

struct State<K, V> {
    /// In the order of their last use, each with its cost.
    entries: LinkedHashMap<K, (V, usize), FixedState>,
    cost: usize,
}

impl<K: Eq + Hash, V: Clone> Recent<K, V> {
    /// `budget` bounds the sum of its values' costs, though one value is always kept.
    pub fn new(budget: usize, cost_of: fn(&V) -> usize) -> Self {
        let state = Mutex::new(State { entries: LinkedHashMap::default(), cost: 0 });
        Self { budget, cost_of, state }
    }

    pub fn get(&self, key: &K) -> Option<V> {
        self.state().entries.to_back(key).map(|(value, _)| value.clone())
    }

    /// Returns the value that is kept under this key, which is `value` if there was none.
    pub fn get_or_insert(&self, key: K, value: V) -> V {
        // Freeing a parsed file takes long, and is done once the lock is free again.
        let mut dropped = Vec::new();
        let mut state = self.state();
        let State { entries, cost } = &mut *state;
        if let Some((kept, _)) = entries.to_back(&key) {
            return kept.clone();
        }
        entries.insert(key, (value.clone(), 0));
        for (value, own) in entries.values_mut().rev().take(REWEIGHED) {
            *cost -= std::mem::replace(own, (self.cost_of)(value));
            *cost += *own;
        }
        while *cost > self.budget
            && entries.len() > 1
            && let Some((_, (oldest, own))) = entries.pop_front()
        {
            *cost -= own;
            dropped.push(oldest);
        }
        value
    }

    fn state(&self) -> MutexGuard<'_, State<K, V>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
