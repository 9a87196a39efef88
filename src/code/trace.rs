//! The facts about a checkout that a piece of work has relied on.
//!
//! Each way of reading the checkout notes a fact here, for the thread that it runs on. So the
//! tracker and the outlook need not list what their results depend on.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::hash::Hash;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::question::Question;
use crate::cache::Key;
use crate::parallel::OnceMap;

/// Those that cost less to check come first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Fact {
    /// Something was read that cannot be checked later.
    Uncheckable,
    /// What stood at a path.
    Entry { path: String, state: Key },
    /// What had been done to a path by the commits up to `head`.
    History { path: String, head: Option<String> },
    /// The clone did not have this commit.
    NoCommit(String),
    /// `basis` is the id of the shelf or the listing that was searched. Without one it is always asked again.
    Answer { question: Question, basis: Option<Key>, answer: Key },
}

/// What some work has relied on, for its caller to keep with the result.
#[derive(Default, Serialize, Deserialize)]
pub struct Facts(pub(super) Vec<Fact>);

impl Facts {
    /// Adds what `work` relies on.
    pub fn of<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (result, facts) = traced(work);
        self.0.extend(facts);
        result
    }

    pub fn joined(all: impl IntoIterator<Item = Self>) -> Self {
        let distinct: BTreeSet<_> = all.into_iter().flat_map(|facts| facts.0).collect();
        Self(distinct.into_iter().collect())
    }
}

/// Values that are each made once in a request. Whoever uses one relies on what it did.
pub struct TracedMap<K, V>(OnceMap<K, (V, Arc<[Fact]>)>);

impl<K, V> Default for TracedMap<K, V> {
    fn default() -> Self {
        Self(OnceMap::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> TracedMap<K, V> {
    pub fn get_or_init(&self, key: &K, make: impl FnOnce() -> V) -> V {
        let (value, facts) = self.0.get_or_init(key, || {
            let (value, facts) = traced(make);
            (value, facts.into())
        });
        note_all(facts.iter().cloned());
        value
    }
}

thread_local! {
    static FACTS: RefCell<Option<BTreeSet<Fact>>> = const { RefCell::new(None) };
}

/// `fact` is made only if some work is being traced.
pub fn note(fact: impl FnOnce() -> Fact) {
    if FACTS.with_borrow(Option::is_some) {
        note_all([fact()]);
    }
}

pub fn note_all(facts: impl IntoIterator<Item = Fact>) {
    FACTS.with_borrow_mut(|noted| noted.as_mut().map(|noted| noted.extend(facts)));
}

/// The result, and the facts that it rests on. They are not passed on to an enclosing trace.
pub fn traced<T>(work: impl FnOnce() -> T) -> (T, Vec<Fact>) {
    let outer = FACTS.replace(Some(BTreeSet::new()));
    let result = work();
    (result, FACTS.replace(outer).into_iter().flatten().collect())
}

/// For work whose result the caller notes as one fact.
pub fn untraced<T>(work: impl FnOnce() -> T) -> T {
    let outer = FACTS.take();
    let result = work();
    FACTS.set(outer);
    result
}
