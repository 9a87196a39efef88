//! `check`: the judge, for the documents of a repository. It needs none of the store.

mod baseline;
mod cause;
mod claim;
mod documents;
mod genre;
mod ignores;
mod judged;
mod original;
mod report;
mod selection;
mod suspects;

use std::collections::BTreeSet;

use super::config::{CheckConfig, Config};
use super::{Engmem, Options};
use crate::cache::Key;
use crate::code::{Checkout, Git, Tracker, Tree};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::vocabulary::Outlook;
use crate::judge::{Changes, Judge};
use crate::parallel;
use baseline::Coverage;
pub use baseline::{Baseline, BaselineMode, BaselineReport, PATH as BASELINE};
pub use cause::CommonCause;
pub use claim::{CheckedClaim, fixed_text, shown};
pub use documents::Document;
use judged::{Judged, Origin, Past};
pub use original::{Original, Position, markdown_of};
use report::LeftOutFile;
pub use report::{CheckRequest, Checked};
use selection::Selector;
pub use suspects::Suspect;

/// Opens no store, and writes nothing but a baseline that is asked for.
pub fn check(options: &Options, request: &CheckRequest) -> Result<Checked> {
    check_in(&Checkout::discover(&options.working_dir, options.repo_root.as_deref())?, request)
}

impl Engmem {
    /// As [`check`], in a process that has the store open.
    #[doc(hidden)]
    pub fn check(&self, request: &CheckRequest) -> Result<Checked> {
        check_in(&self.checkout, request)
    }
}

/// Whether a check with no argument would find this file by itself. It lists no folder.
pub fn is_checked_by_default(checkout: &Checkout, config: &CheckConfig, path: &str) -> bool {
    Selector::new(&Tree::new(checkout, None), config).wants(path)
}

/// The documents that a check with no argument finds, sorted.
pub fn documents_in(tree: &Tree, config: &CheckConfig) -> Result<Vec<String>> {
    Ok(Selector::new(tree, config).select(&[])?.chosen.into_iter().collect())
}

pub fn check_in(checkout: &Checkout, request: &CheckRequest) -> Result<Checked> {
    // A pre-commit hook asks this of a repository's first commit too, which can break nothing.
    let is_first_commit =
        request.since.as_deref() == Some("HEAD") && checkout.git()?.head()?.is_none();
    let since = request.since.as_deref().filter(|_| !is_first_commit);
    let base = since.map(|since| base_of(checkout, since)).transpose()?;
    let mut tracker = Tracker::new(checkout);
    tracker.tree.finish_by(request.deadline);
    let judge = Judge::new(tracker);
    let (tracker, tree) = (&judge.tracker, &judge.tracker.tree);
    let config = Config::read(checkout)?;
    let baseline = Baseline::read(tree, request.baseline)?;
    let selector = Selector::new(tree, &config.check);
    let mut selection = selector.select(&request.files)?;
    if request.with_imports {
        selection.chosen.extend(selector.imported_by(selection.chosen.iter().cloned().collect()));
    }
    let paths: Vec<_> = selection.chosen.into_iter().collect();
    let mut checked = Checked {
        left_out: selection
            .left_out
            .into_iter()
            .map(|(path, why)| LeftOutFile { path, why })
            .collect(),
        warnings: [config.warnings, selection.warnings].concat(),
        ..Checked::default()
    };
    let origin = match &base {
        _ if is_first_commit => Origin::Unknown,
        Some(base) => Origin::Commit(base),
        None => Origin::History,
    };
    let least = if request.doubtful { Outlook::Doubtful } else { Outlook::Outdated };
    let code = request.remembers.then(|| judged::state_of_code(tree)).flatten();
    let mut read = || documents::read(tree, &paths, !request.files.is_empty(), &mut checked.unread);
    let (documents, mut past) = match code {
        Some(_) => (read(), None),
        None => parallel::join(read, || Some(Past::read(tracker, &paths, base.as_deref()))),
    };
    let recall = |document: &Document| {
        let keys =
            code.and_then(|code| judged::keys_of(document, tree, Key::quick((code, least, &base))));
        let kept = keys.and_then(|[name, state]| {
            checkout.cache().get(name).filter(|(then, _): &(Key, Judged)| *then == state)
        });
        (keys, kept.map(|(_, judged)| judged))
    };
    let recalled: Vec<_> = documents.iter().map(recall).collect();
    let new = documents.iter().zip(&recalled).filter(|(_, (_, kept))| kept.is_none());
    let new: Vec<_> = new.map(|(document, _)| document.path.clone()).collect();
    let mut undated = 0;
    let mut judged_in_full = BTreeSet::new();
    for (document, (keys, kept)) in documents.iter().zip(recalled) {
        let judged = kept.unwrap_or_else(|| {
            let past = past.get_or_insert_with(|| Past::read(tracker, &new, base.as_deref()));
            let judged = Judged::new(&judge, document, past, origin, least);
            let is_whole = judged.undated == 0
                && tracker.gap().is_none()
                && checkout.git_warning().is_none()
                && !tree.is_late();
            if let Some([name, state]) = keys.filter(|_| is_whole) {
                checkout.cache().put(name, &(state, &judged));
            }
            judged
        });
        if tree.is_late() {
            return Err(Error::new(ErrorKind::Io, "there was no time to check the documents")
                .with_hint("`engmem check` does"));
        }
        if judged.undated == 0 {
            judged_in_full.insert(document.path.clone());
        }
        undated += judged.undated;
        checked.unused_ignores.extend(judged.unused_ignores);
        checked.add(document, CheckedClaim::all_in(document, judged.signs, tree));
    }
    // Without git nearly every claim would pass.
    if let Some(failure) = checkout.git().ok().and_then(Git::failure) {
        return Err(failure.clone().into());
    }
    checked.note_gaps(tracker, undated, past.as_ref().map_or("", |past| past.why_short(checkout)));
    // Only a check that saw everything can tell that a comment or an accepted finding is needless.
    let has_seen_all = request.since.is_none() && !has_blind_spots(tracker);
    if !has_seen_all {
        checked.unused_ignores.clear();
        judged_in_full.clear();
    }
    if let Some(baseline) = baseline {
        let coverage = Coverage {
            documents: judged_in_full,
            is_whole: has_seen_all && request.files.is_empty(),
            is_since: request.since.is_some(),
            least,
        };
        checked.baseline =
            Some(baseline.apply(&mut checked.claims, &coverage, &mut checked.warnings)?);
    }
    if let Some(changed) = &request.changed {
        checked.claims.retain(|claim| claim.signs.iter().any(|sign| sign.is_in_any(changed)));
    }
    if request.with_suspects {
        let past = past.unwrap_or_else(|| Past::read(tracker, &paths, base.as_deref()));
        let changes = Changes::new(&judge, request.changed.as_deref());
        for document in documents.into_iter().take_while(|_| !tree.is_late()) {
            let document = &document.with_examples();
            let own = checked.claims.iter().filter(|claim| claim.path == document.path);
            let (own, dated) = (own.cloned().collect::<Vec<_>>(), past.dated(tracker, document));
            let written = origin.of(&dated);
            let found = suspects::in_document(&changes, &judge, document, &own, written);
            checked.suspects.extend(found);
            changes.forget_if_large();
        }
    }
    checked.sum_up(tree);
    Ok(Checked { since: base, ..checked })
}

/// Whether some code, old or new, could not be read in this clone.
fn has_blind_spots(tracker: &Tracker) -> bool {
    let is_sparse =
        |git: &Git| git.may_have_gaps() && !git.gaps().is_ok_and(|it| it.skipped.is_empty());
    tracker.gap().is_some()
        || !tracker.denied_evidence().is_empty()
        || tracker.checkout().git().is_ok_and(is_sparse)
}

/// Where the checked-out commit and `revision` part.
pub fn base_of(checkout: &Checkout, revision: &str) -> Result<String> {
    let git = checkout.git()?;
    let named = git.commit_named(revision)?;
    let fork = git.head()?.map(|head| git.fork_point(&named, &head)).transpose()?;
    fork.flatten().ok_or_else(|| {
        Error::not_found(format!("HEAD has no commit in common with {revision}"))
            .with_hint("in a shallow clone, run `git fetch --unshallow`")
    })
}
