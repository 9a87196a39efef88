//! Using what a check found in a document again, unless something has changed that bears on it.
//!
//! The rules' own reading is kept as facts. What spared a sentence from the rules is not, and holds
//! for as long as no change reaches that sentence.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::claim::KeptClaims;
use super::documents::Document;
use super::ignores::UnusedIgnore;
use super::judged::Judged;
use crate::cache::Key;
use crate::code::{Entry, Facts, Git, SourceFile, Tree, is_evidence};
use crate::domain::citation::is_within;
use crate::domain::vocabulary::Outlook;
use crate::judge::{Judge, Reach};
use crate::parallel::OnceMap;
use crate::prose::silence::IGNORE;

/// With more uncommitted code than this, what is found holds only until the next edit.
const MAX_UNCOMMITTED_BYTES: usize = 4 << 20;

/// With more changed files than this, nearly every document is reached.
const MAX_CHANGED_FILES: usize = 2000;

pub struct Memo<'a> {
    judge: &'a Judge<'a>,
    /// Of all that the request adds to a document's name.
    request: Key,
    least: Outlook,
    /// The files that differ from the checked-out commit.
    uncommitted: Vec<String>,
    state: Key,
    /// By an earlier state, what has happened since.
    changes: OnceMap<Key, Option<Arc<Change>>>,
}

/// A working tree, as its commit and its uncommitted files. Of code, those have their masked text.
#[derive(Serialize, Deserialize)]
struct Code {
    commit: String,
    uncommitted: BTreeMap<String, (Key, Option<String>)>,
}

struct Change {
    earlier: Code,
    reach: Reach,
}

#[derive(Serialize, Deserialize)]
struct Kept {
    /// The states of the document and of the code.
    document: Key,
    code: Key,
    facts: Facts,
    claims: KeptClaims,
    specific: usize,
    has_gap: bool,
    unused_ignores: Vec<UnusedIgnore>,
}

impl<'a> Memo<'a> {
    /// None where the code has no state to go by: outside git, and in an editor.
    pub fn new(judge: &'a Judge<'a>, least: Outlook, base: Option<&str>) -> Option<Self> {
        let tree = &judge.tracker.tree;
        let mut uncommitted =
            tree.checkout.ask_git(Git::dirty_paths).filter(|_| !tree.checkout.has_unsaved())?;
        uncommitted.retain(|path| !is_within(path, ".engmem"));
        let states: Vec<_> =
            uncommitted.iter().map(|it| (it, tree.state_of(it), tree.tracks(it))).collect();
        Some(Self {
            request: Key::quick((tree.history.identity(), tree.out_of_sight.id(), least, base)),
            state: Key::quick((tree.history.identity(), tree.commit()?, states)),
            changes: OnceMap::default(),
            judge,
            least,
            uncommitted,
        })
    }

    fn tree(&self) -> &'a Tree<'a> {
        &self.judge.tracker.tree
    }

    fn key(&self, path: &str) -> Option<Key> {
        Key::of(&("document", self.request, path))
    }

    pub fn recall(&self, path: &str) -> Option<Judged> {
        let (tree, key) = (self.tree(), self.key(path)?);
        let mut kept: Kept = tree.checkout.cache().get(key)?;
        let is_older = kept.code != self.state;
        if kept.document != tree.state_of(path)
            || !self.judge.tracker.confirms(&mut kept.facts)
            || is_older && !self.is_out_of_reach(path, kept.code)?
        {
            return None;
        } else if is_older {
            kept.code = self.state;
            self.put(key, &kept);
        }
        let Kept { claims, specific, has_gap, unused_ignores, .. } = kept;
        let claims = claims.restored(path, tree)?;
        Some(Judged { claims, specific, undated: 0, has_gap, unused_ignores })
    }

    pub fn keep(&self, path: &str, judged: &Judged, facts: Facts) {
        let tree = self.tree();
        let is_whole =
            judged.undated == 0 && tree.checkout.git_warning().is_none() && !tree.is_late();
        if let Some((key, claims)) =
            self.key(path).filter(|_| is_whole).zip(KeptClaims::of(&judged.claims, tree))
        {
            let (specific, unused_ignores) = (judged.specific, judged.unused_ignores.clone());
            let document = tree.state_of(path);
            self.put(
                key,
                &Kept {
                    document,
                    code: self.state,
                    facts,
                    claims,
                    specific,
                    has_gap: judged.has_gap,
                    unused_ignores,
                },
            );
        }
    }

    fn put(&self, key: Key, kept: &Kept) {
        self.changes.get_or_init(&self.state, || {
            self.code().inspect(|code| self.tree().checkout.cache().put(self.state, code));
            None
        });
        self.tree().checkout.cache().put(key, kept);
    }

    fn code(&self) -> Option<Code> {
        let (tree, mut bytes) = (self.tree(), 0);
        let file = |path: &String| {
            let text = match tree.look(path) {
                Entry::Absent => None,
                Entry::Text(file) if is_evidence(path) => Some(file.masked().text.clone()),
                _ => Some(String::new()),
            };
            bytes += text.as_ref().map_or(0, String::len);
            (bytes <= MAX_UNCOMMITTED_BYTES).then(|| (path.clone(), (tree.state_of(path), text)))
        };
        let uncommitted = self.uncommitted.iter().map(file).collect::<Option<_>>()?;
        Some(Code { commit: tree.commit()?.to_owned(), uncommitted })
    }

    /// Whether nothing since an earlier state can give a sentence of a document other grounds.
    fn is_out_of_reach(&self, path: &str, state: Key) -> Option<bool> {
        let (tree, read) = (self.tree(), || self.change_since(state).map(Arc::new));
        // A doubt can come of any new file, and a comment that silences one is judged by that.
        let change =
            (self.least == Outlook::Outdated).then(|| self.changes.get_or_init(&state, read))??;
        let Change { earlier, reach } = &*change;
        let text = tree.file(path).filter(|file| !file.text.contains(IGNORE))?;
        let has_same_history = tree.commit() == Some(&earlier.commit)
            || !earlier.uncommitted.contains_key(path)
                && tree.history.is_same_since(path, &earlier.commit);
        let is_spared = || {
            let all = Document::read(tree, path).ok()?.assertions;
            let is_reached = all.iter().any(|it| {
                reach.bears_on(self.judge, it, self.least) || reach.ends_a_name(self.judge, it)
            });
            Some(!is_reached && !reach.bears_on_whole(&all))
        };
        Some(has_same_history && (!reach.may_bear_on_text(&text.text) || is_spared()?))
    }

    fn change_since(&self, state: Key) -> Option<Change> {
        let tree = self.tree();
        let earlier: Code = tree.checkout.cache().get(state)?;
        let objects = tree.history.objects().ok()?;
        // The earlier commit may well be gone, which is no failure.
        let committed = objects.changed_between(Some(&earlier.commit), tree.commit()?).ok()?;
        let paths = committed.iter().chain(&self.uncommitted).chain(earlier.uncommitted.keys());
        let differs = |path: &&String| {
            earlier.uncommitted.get(*path).is_none_or(|(state, _)| *state != tree.state_of(path))
        };
        let paths: BTreeSet<_> = paths.filter(differs).map(String::as_str).collect();
        let then = |path: &str| match earlier.uncommitted.get(path) {
            Some((_, Some(text))) => Entry::Text(SourceFile::new(path, text.clone()).into()),
            Some((_, None)) => Entry::Absent,
            None => tree.look_at(&earlier.commit, if path.is_empty() { "." } else { path }),
        };
        let paths: Vec<_> = paths.into_iter().collect();
        if paths.len() > MAX_CHANGED_FILES {
            return None;
        }
        let is_new_code = |path: &&str| {
            is_evidence(path) && then(path).file().is_none() && tree.file(path).is_some()
        };
        let new: Vec<_> = paths.iter().copied().filter(is_new_code).collect();
        // While a file is away, no line of it has another in its place. So its return can outdate anything.
        let reach =
            self.are_unheard_of(&new, &earlier.commit)?.then(|| Reach::of(tree, &paths, &then))?;
        Some(Change { earlier, reach })
    }

    /// Whether none of these paths was ever committed, up to that commit.
    fn are_unheard_of(&self, paths: &[&str], commit: &str) -> Option<bool> {
        let checkout = self.tree().checkout;
        let ask = || checkout.git().ok()?.has_ever_had(commit, paths).ok().map(|has| !has);
        let key = Key::of(&("unheard of", self.request, paths))?;
        if paths.is_empty() {
            return Some(true);
        }
        checkout.cache().while_stamped(key, Some(Key::quick(commit)), ask)
    }
}
