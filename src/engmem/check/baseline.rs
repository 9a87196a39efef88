//! The baseline: the findings that a team has accepted for now, one to a line of a committed file.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::claim::CheckedClaim;
use crate::code::{Checkout, Entry, Tree, remove_file, replace_file};
use crate::domain::error::{Error, Result};
use crate::domain::id::digest;
use crate::domain::vocabulary::Outlook;

pub const PATH: &str = ".engmem/baseline.jsonl";

/// What a check does with the baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum BaselineMode {
    /// Hide the findings that it accepts.
    #[default]
    Apply,
    /// Do not read it.
    Ignore,
    /// Drop the entries that match nothing any more.
    Prune,
    /// Drop those, and accept all that is found.
    Update,
}

/// What the baseline did to a check, and the check to it.
#[derive(Debug, Default, Serialize)]
pub struct BaselineReport {
    /// Its file.
    pub path: &'static str,
    /// How many signs it hides.
    pub hidden: usize,
    /// How many of its entries are known to match nothing any more.
    pub unused: usize,
    /// How many entries this run added.
    pub added: usize,
    /// How many it removed.
    pub removed: usize,
}

/// One accepted sign. It is made from a report's claim, and so tells no more than a report does.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Accepted {
    path: String,
    rule: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    mention: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    old: Option<String>,
    outlook: Outlook,
    /// A digest of its sentence, which tells it from others of the same mention.
    #[serde(skip_serializing_if = "Option::is_none")]
    sentence: Option<String>,
}

impl Accepted {
    fn all_of(claim: &CheckedClaim) -> impl Iterator<Item = Self> {
        let sentence = claim.excerpt.as_ref().map(|_| format!("{:.8}", digest(&[&claim.text])));
        claim.signs.iter().zip(&claim.mentions).map(move |(sign, mention)| Self {
            path: claim.path.clone(),
            rule: sign.rule.clone(),
            mention: mention.as_ref().map(|it| it.words.clone()),
            name: sign.name.clone(),
            old: sign.old.clone(),
            outlook: sign.outlook,
            sentence: sentence.clone(),
        })
    }

    /// The same in any sentence. None if only its sentence identifies it.
    fn in_any_sentence(&self) -> Option<Self> {
        let has_facts = self.mention.is_some() || self.name.is_some() || self.old.is_some();
        has_facts.then(|| Self { sentence: None, ..self.clone() })
    }

    fn in_any_document(&self) -> Option<Self> {
        self.sentence.is_some().then(|| Self { path: String::new(), ..self.clone() })
    }
}

/// Which findings a check would have made, if they were still there.
pub struct Coverage {
    /// The documents that were judged in full.
    pub documents: BTreeSet<String>,
    /// Whether all documents were looked for, with all of their history.
    pub is_whole: bool,
    /// Whether only a change's findings were looked for.
    pub is_since: bool,
    /// The mildest outlook that was looked for.
    pub least: Outlook,
}

pub struct Baseline<'a> {
    tree: &'a Tree<'a>,
    mode: BaselineMode,
    entries: Vec<Accepted>,
}

impl<'a> Baseline<'a> {
    /// None if there is nothing to apply and nothing to write.
    pub fn read(tree: &'a Tree<'a>, mode: BaselineMode) -> Result<Option<Self>> {
        if mode == BaselineMode::Ignore {
            return Ok(None);
        }
        let refuse = |why: String| {
            Error::invalid(format!("{PATH}: {why}")).with_hint(
                "restore it with git, or delete it and run `engmem check --update-baseline`",
            )
        };
        let text = tree.checkout.settings_file(PATH).map_err(refuse)?;
        if text.is_none() && mode == BaselineMode::Apply {
            return Ok(None);
        }
        let mut entries = Vec::new();
        for (number, line) in (1..).zip(text.iter().flat_map(|text| text.split(['\n', '\r']))) {
            let line = line.trim_start_matches('\u{feff}').trim();
            if line.starts_with("<<<<<<<") {
                return Err(refuse(format!("line {number} is one of git's conflict markers"))
                    .with_hint("keep both sides, and then run `engmem check --prune-baseline`"));
            } else if !line.is_empty() {
                let entry = serde_json::from_str(line).map_err(|cause| {
                    let cause = cause.to_string().replace("line 1 column", "column");
                    refuse(format!("line {number} is not an entry: {cause}"))
                });
                entries.push(entry?);
            }
        }
        Ok(Some(Self { tree, mode, entries }))
    }

    /// Takes the accepted signs out of the claims, and writes the file if the mode says so.
    pub fn apply(
        self,
        claims: &mut Vec<CheckedClaim>,
        coverage: &Coverage,
        warnings: &mut Vec<String>,
    ) -> Result<BaselineReport> {
        let found: Vec<_> = claims.iter().flat_map(Accepted::all_of).collect();
        let matches = self.matches(&found, coverage);
        let used: BTreeSet<_> = matches.iter().flatten().collect();
        let unmatched = self.entries.iter().enumerate().filter(|(at, _)| !used.contains(at));
        let (unused, out_of_reach): (Vec<_>, Vec<_>) = unmatched
            .map(|(_, entry)| entry)
            .partition(|entry| self.would_be_found(entry, coverage));
        let mut report = BaselineReport { path: PATH, ..BaselineReport::default() };
        let mut is_hidden = Vec::new();
        let mut kept = out_of_reach;
        for (finding, entry) in found.iter().zip(&matches) {
            let is_new = entry.is_none() && self.mode == BaselineMode::Update;
            // The words of a file that git does not track are not the team's to read.
            let is_added = is_new && self.tree.tracks(&finding.path);
            if is_new && !is_added {
                warnings.push(format!(
                    "git does not track {}, so its findings were not accepted",
                    finding.path
                ));
            }
            report.added += usize::from(is_added);
            is_hidden.push(entry.is_some() || is_added);
            kept.extend((entry.is_some() || is_added).then_some(finding));
        }
        warnings.dedup();
        if self.mode == BaselineMode::Apply {
            report.unused = unused.len();
        } else {
            report.removed = unused.len();
            write(self.tree.checkout, &kept)?;
            if !kept.is_empty() && self.tree.ignores(PATH) {
                warnings
                    .push(format!("git ignores {PATH}; `git add --force` gives it to the team"));
            }
        }
        report.hidden = is_hidden.iter().filter(|it| **it).count();
        let mut is_hidden = is_hidden.into_iter();
        for claim in claims.iter_mut() {
            claim.retain_signs(|| is_hidden.next() != Some(true));
        }
        claims.retain(|claim| !claim.signs.is_empty());
        Ok(report)
    }

    /// Its text with these claims accepted too.
    pub fn with(&self, claims: &[CheckedClaim]) -> String {
        let added: Vec<_> = claims.iter().flat_map(Accepted::all_of).collect();
        text_of(self.entries.iter().chain(&added))
    }

    /// For each finding, the position of the entry that accepts it. An entry accepts one finding.
    fn matches(&self, found: &[Accepted], coverage: &Coverage) -> Vec<Option<usize>> {
        type Key = fn(&Accepted) -> Option<Accepted>;
        type Test<'t> = &'t dyn Fn(&Accepted) -> bool;
        // A filtered document's entries only count its findings, and a change shows too few to count.
        let is_telling = |entry: &Accepted| entry.sentence.is_some() || !coverage.is_since;
        let is_orphaned = |entry: &Accepted| self.is_gone(&entry.path);
        // Unchanged findings go first, so that of two that are alike, it is the new one that shows.
        let passes: [(Key, Test); 3] = [
            (|it| Some(it.clone()), &is_telling),
            (Accepted::in_any_sentence, &is_telling),
            (Accepted::in_any_document, &is_orphaned),
        ];
        let mut matches = vec![None; found.len()];
        let mut is_used = vec![false; self.entries.len()];
        for (key_of, takes_part) in passes {
            let mut free = HashMap::<_, Vec<_>>::new();
            for (at, entry) in self.entries.iter().enumerate() {
                if let Some(key) = key_of(entry).filter(|_| !is_used[at] && takes_part(entry)) {
                    free.entry(key).or_default().push(at);
                }
            }
            for (finding, matched) in found.iter().zip(&mut matches) {
                if matched.is_none()
                    && let Some(at) = key_of(finding).and_then(|key| free.get_mut(&key)?.pop())
                {
                    is_used[at] = true;
                    *matched = Some(at);
                }
            }
        }
        matches
    }

    fn would_be_found(&self, entry: &Accepted, coverage: &Coverage) -> bool {
        entry.outlook <= coverage.least && coverage.documents.contains(&entry.path)
            || coverage.is_whole && self.is_gone(&entry.path)
    }

    fn is_gone(&self, path: &str) -> bool {
        matches!(self.tree.look(path), Entry::Absent)
    }
}

/// Sorted lines that each stand alone keep diffs small, and let git merge.
fn text_of<'e>(entries: impl Iterator<Item = &'e Accepted>) -> String {
    entries.map(|entry| serde_json::json!(entry).to_string() + "\n").sorted_unstable().collect()
}

/// With no entries, there is no file.
fn write(checkout: &Checkout, entries: &[&Accepted]) -> Result<()> {
    let file = checkout.writable(PATH)?;
    if !entries.is_empty() {
        replace_file(&file, text_of(entries.iter().copied()))
    } else if file.exists() {
        remove_file(&file, checkout.root())
    } else {
        Ok(())
    }
}
