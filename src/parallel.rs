//! Mapping over a slice on all cores, and sharing what those threads work out.
//!
//! These are plain threads, not a work-stealing pool: the work fills shared caches, and a pool
//! thread that stole a task while filling one could end up waiting for itself.

use std::cell::Cell;
use std::collections::HashMap;
use std::hash::Hash;
use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};
use std::thread;

use foldhash::fast::RandomState;

/// With fewer items than this, starting threads costs more than it saves.
const FEW: usize = 8;

/// Asking reads several files on Linux.
static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

thread_local! {
    /// Whether this thread is one of several that share a slice, so that all cores have work.
    static IS_SHARING: Cell<bool> = const { Cell::new(false) };
}

pub fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    map_weighing(items, items.len(), work)
}

/// For items that together are as much work as `weight` ordinary ones.
pub fn map_weighing<T: Sync, U: Send>(
    items: &[T],
    weight: usize,
    work: impl Fn(&T) -> U + Sync,
) -> Vec<U> {
    if weight < FEW || IS_SHARING.get() {
        items.iter().map(work).collect()
    } else {
        map_always(items, work)
    }
}

/// For work that the other threads are waiting for, or of which even two items are worth a thread.
pub fn map_always<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    map_with(items, || (), |(), item| work(item))
}

/// Each thread makes its own state with `prepare`.
pub fn map_with<T: Sync, S, U: Send>(
    items: &[T],
    prepare: impl Fn() -> S + Sync,
    work: impl Fn(&S, &T) -> U + Sync,
) -> Vec<U> {
    let next = AtomicUsize::new(0);
    let share = || {
        let (state, outer) = (prepare(), IS_SHARING.get());
        IS_SHARING.set(outer || items.len() > 1);
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let own: Vec<_> =
            turns.map_while(|index| Some((index, work(&state, items.get(index)?)))).collect();
        IS_SHARING.set(outer);
        own
    };
    let cores = items.len().min(*CORES);
    let mut results = thread::scope(|scope| {
        let helpers: Vec<_> = (1..cores)
            .filter_map(|_| thread::Builder::new().spawn_scoped(scope, share).ok())
            .collect();
        let mut results = share();
        results.extend(
            helpers
                .into_iter()
                .flat_map(|helper| helper.join().unwrap_or_else(|panic| resume_unwind(panic))),
        );
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Runs `here` on this thread while another runs `aside`, or one after the other if there is none to be had.
pub fn join<A, B: Send>(here: impl FnOnce() -> A, aside: impl FnOnce() -> B + Send) -> (A, B) {
    let aside = Mutex::new(Some(aside));
    let run = || aside.lock().unwrap_or_else(PoisonError::into_inner).take().map(|aside| aside());
    thread::scope(|scope| {
        let helper = thread::Builder::new().spawn_scoped(scope, run);
        let own = here();
        let result = helper.map_or_else(
            |_| run(),
            |helper| helper.join().unwrap_or_else(|panic| resume_unwind(panic)),
        );
        (own, result.unwrap_or_else(|| unreachable!("exactly one thread has run it")))
    })
}

/// Values that are each made once, by the first thread to ask. Only those that want the same one wait.
pub struct OnceMap<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>, RandomState>>);

impl<K, V> Default for OnceMap<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> OnceMap<K, V> {
    pub fn get_or_init(&self, key: &K, make: impl FnOnce() -> V) -> V {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = slots.get(key).cloned();
        let slot = known.unwrap_or_else(|| slots.entry(key.clone()).or_default().clone());
        drop(slots);
        slot.get_or_init(make).clone()
    }

    pub fn retain(&self, is_kept: impl Fn(&V) -> bool) {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        slots.retain(|_, slot| slot.get().is_some_and(&is_kept));
    }
}
