//! What the log holds that git would not have told the team. Releases up to 0.2.0 wrote such things.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::log_folder::folders_in;
use super::pass::Intake;
use crate::code::{Checkout, SourceFile, Tree, drafts_in, has_text};
use crate::domain::citation::Pin;
use crate::domain::error::Result;
use crate::domain::event::{Change, Event};
use crate::domain::id::MemoryId;
use crate::domain::outlook::GroundLine;
use crate::domain::secrets;
use crate::formats::log;
use crate::judge::has_ground;
use crate::store::Reader;

/// So many versions of a file are searched for a line.
const MAX_VERSIONS: usize = 200;

#[derive(Default)]
pub struct Leaks {
    /// Each names a file of the log and what it holds, and quotes none of that.
    pub found: Vec<String>,
    /// The memories of which the team was given a wording together with its correction.
    pub reworded: Vec<MemoryId>,
}

struct Search<'a> {
    tree: Tree<'a>,
    /// By path, the commits that changed it.
    commits: RefCell<HashMap<String, Vec<String>>>,
}

pub fn find(checkout: &Checkout, intake: &Intake, reader: &Reader) -> Result<Leaks> {
    let search = Search { tree: Tree::new(checkout, None), commits: RefCell::default() };
    let mut found = BTreeSet::new();
    let mut wordings = HashMap::new();
    for (id, file) in &intake.files {
        let Some((file, event)) = file.as_ref().zip(reader.event(id)?) else { continue };
        let Some(change) = event.change() else { continue };
        let in_words = |what| format!("{:.12}: {} holds {what}", event.memory, file.path);
        found.extend(search.in_change(&change, &event).into_iter().map(in_words));
        wordings.extend(change.new_revision().map(|it| (file.path.as_str(), (event.memory, it))));
    }
    for folder in folders_in(&checkout.root().join(log::FOLDER)) {
        let drafts = drafts_in(&folder).filter(|draft| draft.path().is_file());
        let paths = drafts.filter_map(|draft| checkout.within(&draft.path()));
        found.extend(paths.map(|path| format!("{path} was left by a sync that was killed")));
    }
    Ok(Leaks { found: found.into_iter().collect(), reworded: reworded(checkout, &wordings) })
}

/// The memories of which one commit added several wordings. `wordings` has each revision by its file.
fn reworded(checkout: &Checkout, wordings: &HashMap<&str, (MemoryId, String)>) -> Vec<MemoryId> {
    let commits = checkout.ask_git(|git| git.side_commits(&["HEAD"], &[], log::FOLDER));
    let mut reworded = BTreeSet::new();
    for commit in commits.unwrap_or_default() {
        let mut first_revisions = BTreeMap::new();
        for (memory, revision) in commit.written().filter_map(|it| wordings.get(it.as_str())) {
            if *first_revisions.entry(memory).or_insert(revision) != revision {
                reworded.insert(memory.clone());
            }
        }
    }
    reworded.into_iter().collect()
}

impl Search<'_> {
    fn in_change(&self, change: &Change, event: &Event) -> Vec<String> {
        let fields = change.fields().filter(|fields| fields.contains_key("source_digest"));
        // A note that a person shared on purpose is no leak.
        let source =
            fields.and_then(|it| it.get("source")?.as_str()).filter(|_| event.kind != "shared");
        let note = source.filter(|path| self.tree.checkout.root().join(path).is_file());
        let note =
            note.and_then(|path| self.tree.checkout.within(&self.tree.checkout.root().join(path)));
        let mut found = Vec::from_iter(note.and_then(|path| self.concealment(&path)));
        found.extend(change.pins().iter().filter_map(|pin| self.in_pin(pin)));
        found.extend(change.grounds().iter().filter_map(|it| self.in_ground(it)));
        found
    }

    fn concealment(&self, path: &str) -> Option<String> {
        if self.tree.filters.apply_to(path) {
            return Some(format!("text from {path}, which git filters"));
        }
        self.tree.ignores(path).then(|| format!("text from {path}, which git ignores"))
    }

    fn in_pin(&self, pin: &Pin) -> Option<String> {
        let Pin { path, commit, file_digest, .. } = pin;
        if pin.unseen || pin.is_folder || pin.text.is_empty() && file_digest.is_none() {
            return None;
        }
        if let concealed @ Some(_) = self.concealment(path) {
            return concealed;
        }
        if self.tree.discloses(path, commit.as_deref(), file_digest.as_deref()) {
            return None;
        }
        let is_committed = || self.any_version(path, commit.as_deref(), |file| has_text(file, pin));
        if pin.text.iter().any(|line| secrets::is_masked(line)) {
            return (!is_committed())
                .then(|| format!("the digest of a secret in {path} that no commit holds"));
        }
        // Earlier releases did not record whether a person had chosen the lines.
        (!pin.chosen && !pin.text.is_empty() && !is_committed())
            .then(|| format!("lines of {path} that no commit holds"))
    }

    fn in_ground(&self, ground: &GroundLine) -> Option<String> {
        let (path, commit) = (ground.path.as_str(), ground.commit.as_deref());
        if let concealed @ Some(_) = self.concealment(path) {
            return concealed;
        }
        // The gate takes the digest away from a line that it passes because it is cited.
        let is_vetted = ground.file_digest.is_none()
            || self.tree.discloses(path, commit, ground.file_digest.as_deref());
        (!is_vetted && !self.any_version(path, commit, |file| has_ground(file, ground)))
            .then(|| format!("a line of {path} that no commit holds"))
    }

    /// Whether the index or any commit has a version of the file that passes the test.
    fn any_version(
        &self,
        path: &str,
        commit: Option<&str>,
        passes: impl Fn(&SourceFile) -> bool,
    ) -> bool {
        let passes = |file: Arc<SourceFile>| passes(&file);
        if self.tree.disclosed_versions(path, commit).any(passes) {
            return true;
        }
        let mut commits = self.commits.borrow_mut();
        let read = || self.tree.checkout.ask_git(|git| git.commits_to(path, MAX_VERSIONS));
        let commits = commits.entry(path.to_owned()).or_insert_with(|| read().unwrap_or_default());
        commits.iter().filter_map(|it| self.tree.look_at(it, path).file().cloned()).any(passes)
    }
}
