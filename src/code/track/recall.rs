//! Using a result again for as long as every fact that it rests on still holds.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Tracker;
use crate::cache::Key;
use crate::code::trace::{self, Fact};

impl Tracker<'_> {
    /// What `work` gives, or gave before. It may depend on `subject`, and on whatever it reads through
    /// this tracker on this thread, and on nothing else.
    pub fn remembered<T: Serialize + DeserializeOwned>(
        &self,
        subject: &impl Serialize,
        work: impl FnOnce() -> T,
    ) -> T {
        let (checkout, is_working_tree) = (self.checkout(), self.tree.revision().is_none());
        let key =
            is_working_tree.then(|| Key::of(&(self.tree.history.identity(), subject))).flatten();
        let Some(key) = key else { return work() };
        let recalled = checkout.cache().get(key).and_then(|(mut facts, result): (Vec<Fact>, T)| {
            let has_news = trace::untraced(|| self.confirm(&mut facts))?;
            Some(((result, facts), has_news))
        });
        let ((result, facts), has_news) = recalled.unwrap_or_else(|| (trace::traced(work), true));
        let is_sound = || {
            !facts.contains(&Fact::Uncheckable)
                && !self.tree.is_late()
                && checkout.git_warning().is_none()
        };
        if has_news && is_sound() {
            checkout.cache().put(key, &(&facts, &result));
        }
        trace::note_all(facts);
        result
    }

    /// None unless all of them hold. True if some were restated for today, which spares work next time.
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
