//! Using a result again for as long as every fact that it rests on still holds.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Tracker;
use crate::cache::Key;
use crate::code::trace::{self, Fact, Facts};

impl Tracker<'_> {
    /// What `work` gives, or gave before. It may depend on `subject`, and on whatever it reads through
    /// this tracker on this thread, and on nothing else.
    pub fn remembered<T: Serialize + DeserializeOwned>(
        &self,
        subject: &impl Serialize,
        work: impl FnOnce() -> T,
    ) -> T {
        let Some(key) = self.key(subject) else { return work() };
        self.recall(key).unwrap_or_else(|| {
            let (result, facts) = trace::traced(work);
            self.keep(key, &facts, &result);
            trace::note_all(facts);
            result
        })
    }

    /// What [`Self::remembered`] would give, if that needs no work.
    pub fn recalled<T: Serialize + DeserializeOwned>(&self, subject: &impl Serialize) -> Option<T> {
        self.recall(self.key(subject)?)
    }

    /// Whether all that some work relied on still holds.
    pub fn confirms(&self, facts: &mut Facts) -> bool {
        trace::untraced(|| self.confirm(&mut facts.0)).is_some()
    }

    fn key(&self, subject: &impl Serialize) -> Option<Key> {
        Key::of(&(self.tree.history.identity(), self.tree.revision(), subject))
    }

    fn recall<T: Serialize + DeserializeOwned>(&self, key: Key) -> Option<T> {
        let (mut facts, result): (Vec<Fact>, T) = self.checkout().cache().get(key)?;
        if trace::untraced(|| self.confirm(&mut facts))? {
            self.keep(key, &facts, &result);
        }
        trace::note_all(facts);
        Some(result)
    }

    fn keep(&self, key: Key, facts: &[Fact], result: &impl Serialize) {
        let is_degraded = self.tree.is_late() || self.checkout().git_warning().is_some();
        // A commit never changes, though a clone may come to have more of it, or other commits.
        let of_commit = self.tree.revision().is_some();
        let facts = facts.iter().filter(|fact| !of_commit || matches!(fact, Fact::NoCommit(_)));
        let facts: Vec<_> = facts.collect();
        if !(is_degraded
            || of_commit && self.gap().is_some()
            || facts.contains(&&Fact::Uncheckable))
        {
            self.checkout().cache().put(key, &(facts, result));
        }
    }

    /// None unless all of them hold. True if some now name the present commit or shelf, and are worth keeping so.
    fn confirm(&self, facts: &mut [Fact]) -> Option<bool> {
        let (tree, mut has_news) = (&self.tree, false);
        let mut holds = |fact: &mut Fact| match fact {
            Fact::Uncheckable => false,
            Fact::Entry { path, state } => tree.state_of(path) == *state,
            Fact::NoCommit(commit) => !tree.history.has_commit(commit),
            Fact::History { head, .. } if head.as_deref() == tree.commit() => true,
            Fact::History { path, head } => {
                has_news = true;
                let earlier = std::mem::replace(head, tree.commit().map(String::from));
                earlier.is_some_and(|earlier| tree.history.is_same_since(path, &earlier))
            }
            Fact::Answer { question, basis, answer } => {
                let earlier = *basis;
                let holds = self.still_gives(question, basis, *answer);
                has_news |= *basis != earlier;
                holds
            }
        };
        facts.iter_mut().all(&mut holds).then_some(has_news)
    }
}
