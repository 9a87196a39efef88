//! Whether what a claim names, and the working tree lacks, was there when the claim was written.

mod code;
mod manifests;
mod paths;
mod values;

use super::mention::Mention;
use super::past::Past;
use super::paths::PathIndex;
use super::present::Present;
use super::subjects::Thing;
use crate::code::{Entry, OldFile};
use crate::domain::outlook::Sign;
use crate::domain::vocabulary::{Outlook, SignKind};

/// Something that a claim names and the repository has lost.
pub struct Loss {
    pub claim: usize,
    /// How the claim puts it.
    pub words: String,
    pub sign: Sign,
    pub witness: Option<Witness>,
}

/// An old file that had it, whose later history says when it went.
pub struct Witness {
    pub path: String,
    pub blob: String,
    pub had: Had,
}

pub enum Had {
    /// It was this path, or lay in it.
    Place(String),
    /// Its text passed this test.
    Text(Box<dyn Fn(&str) -> bool + Send + Sync>),
}

impl Loss {
    fn new(mention: &Mention, kind: SignKind, is_sure: bool, text: String, path: &str) -> Self {
        let is_sure = is_sure && !mention.subject.is_aside;
        let outlook = if is_sure { Outlook::Outdated } else { Outlook::Doubtful };
        let sign = Sign { path: Some(path.to_owned()), ..Sign::new(kind, outlook, text) };
        Self { claim: mention.claim, words: mention.subject.words.clone(), sign, witness: None }
    }

    fn seen_in(self, file: &OldFile, had: Had) -> Self {
        Self {
            witness: Some(Witness { path: file.path.clone(), blob: file.blob.clone(), had }),
            ..self
        }
    }

    fn at_line(mut self, line: u32) -> Self {
        self.sign.line = Some(line);
        self
    }

    pub fn is_doubtful(&self) -> bool {
        self.sign.outlook != Outlook::Outdated
    }
}

pub fn all(present: &Present, past: &Past, doubts: &[Mention], wants_doubtful: bool) -> Vec<Loss> {
    let old = PathIndex::of(past.files.iter().map(|file| file.path.as_str()));
    let judge = |doubt: &Mention| match &doubt.subject.thing {
        Thing::Path(path, reach) => paths::of_path(present, past, &old, doubt, path, *reach),
        Thing::Name => paths::of_name(past, &old, doubt),
        Thing::Task(task) => manifests::of_task(present, past, doubt, task),
        Thing::Version(version) => manifests::of_version(present, past, doubt, version),
        Thing::FlagOf(script) => code::of_flag(present, past, doubt, script),
        Thing::Values(_) => None,
    };
    let mut losses: Vec<_> = doubts.iter().filter_map(judge).collect();
    paths::doubt_those_in_use(present, doubts, &mut losses);
    losses.extend(code::of_names_and_values(present, past, doubts, wants_doubtful));
    losses
        .retain(|loss| (wants_doubtful || !loss.is_doubtful()) && !is_out_of_sight(present, loss));
    losses
}

/// Whether a name may still be in its old file, which cannot be read, or in another that is not searched.
fn is_out_of_sight(present: &Present, loss: &Loss) -> bool {
    let Some(Witness { path, had: Had::Text(_), .. }) = &loss.witness else { return false };
    matches!(present.tree.look(path), Entry::Opaque(_) | Entry::Barred(_))
        || loss.sign.kind == SignKind::NameGone
            && present.tree.out_of_sight.place_of(&loss.words, path).is_some()
}
