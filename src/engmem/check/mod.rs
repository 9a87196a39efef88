//! `check`: the judge, for the documents of a repository. It needs none of the store.

mod baseline;
mod cause;
mod claim;
mod documents;
mod genre;
mod ignores;
mod judged;
mod memo;
mod original;
mod report;
mod selection;
mod suspects;

use std::collections::{BTreeSet, HashMap};

use super::config::{CheckConfig, Config};
use super::location::StoreSlot;
use super::{Engmem, Options};
use crate::code::{Checkout, Git, Tracker, Tree};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::progress::{Reporter, Task};
use crate::domain::vocabulary::Outlook;
use crate::judge::{Changes, Judge};
use crate::parallel;
use baseline::Coverage;
pub use baseline::{Baseline, BaselineMode, BaselineReport, PATH as BASELINE};
pub use cause::CommonCause;
pub use claim::{CheckedClaim, fixed_text, shown};
pub use documents::Document;
use documents::UnreadFile;
use judged::{Judged, Origin, Past};
use memo::Memo;
pub use original::{Original, Position, markdown_of};
use report::LeftOutFile;
pub use report::{CheckRequest, Checked};
use selection::Selector;
pub use suspects::Suspect;

/// So many documents are read for a reader between two looks at how much is being kept.
const BATCH: usize = 50;

/// Opens no store. It writes nothing but the cache, and a baseline that is asked for.
pub fn check(options: &Options, request: &CheckRequest) -> Result<Checked> {
    let mut checkout = Checkout::discover(&options.working_dir, options.repo_root.as_deref())?;
    if let Ok(store) =
        StoreSlot::locate(&checkout, options.db.as_deref(), options.data_dir.as_deref())
    {
        store.introduce_to(&mut checkout);
    }
    let checked = check_in(&checkout, request, &options.reporter);
    checkout.cache().save();
    checked
}

impl Engmem {
    /// As [`check`], in a process that has the store open.
    #[doc(hidden)]
    pub fn check(&self, request: &CheckRequest) -> Result<Checked> {
        check_in(&self.checkout, request, &self.reporter)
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

/// The same if they are few, and otherwise those that are close to these files.
pub fn documents_close_to(tree: &Tree, config: &CheckConfig, files: &[String]) -> Vec<String> {
    Selector::new(tree, config).close_to(files)
}

pub fn check_in(
    checkout: &Checkout,
    request: &CheckRequest,
    reporter: &Reporter,
) -> Result<Checked> {
    let mut tracker = Tracker::new(checkout);
    tracker.tree.finish_by(request.deadline);
    let judge = Judge::new(tracker);
    check_by(&judge, &Changes::new(&judge, request.changed.as_deref()), request, reporter)
}

/// The same for a caller that has more to ask of this judge, and of the changes that the request names.
pub fn check_by(
    judge: &Judge,
    changes: &Changes,
    request: &CheckRequest,
    reporter: &Reporter,
) -> Result<Checked> {
    let (tracker, tree, checkout) = (&judge.tracker, &judge.tracker.tree, judge.tracker.checkout());
    checkout.keep_cache_without_store();
    // A pre-commit hook asks this of a repository's first commit too, which can break nothing.
    let is_first_commit =
        request.since.as_deref() == Some("HEAD") && checkout.git()?.head()?.is_none();
    let since = request.since.as_deref().filter(|_| !is_first_commit);
    let base = since.map(|since| base_of(checkout, since)).transpose()?;
    let config = Config::read(checkout)?;
    let baseline = Baseline::read(tree, request.baseline)?;
    let least = if request.doubtful { Outlook::Doubtful } else { Outlook::Outdated };
    let select = || -> Result<_> {
        let selector = Selector::new(tree, &config.check);
        let mut selection = selector.select(&request.files)?;
        if request.with_imports {
            let importers = selection.chosen.iter().cloned().collect();
            selection.chosen.extend(selector.imported_by(importers));
        }
        Ok(selection)
    };
    // What one change did to a few documents is not asked twice.
    let remember =
        || request.changed.is_none().then(|| Memo::new(judge, least, base.as_deref()))?;
    let (selection, memo) = parallel::join(select, remember);
    let selection = selection?;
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
    let progress = reporter.counter(Task::Documents, paths.len());
    let recall = |path: &String| memo.as_ref()?.recall(path).inspect(|_| progress());
    let recalled = parallel::map(&paths, recall);
    let is_wanted = |(_, kept): &(_, &Option<Judged>)| kept.is_none() || request.with_suspects;
    let dated: Vec<_> = paths.iter().zip(&recalled).filter(is_wanted).map(|it| it.0).collect();
    let past = (!dated.is_empty()).then(|| Past::read(judge, &dated, base.as_deref()));
    let judge_anew = |path: &String| {
        let past = past.as_ref().filter(|_| !tree.is_late()).ok_or_else(String::new)?;
        let (judged, facts) = Judged::new(judge, &Document::read(tree, path)?, past, origin, least);
        memo.iter().zip([facts]).for_each(|(memo, facts)| memo.keep(path, &judged, facts));
        Ok::<_, String>(judged)
    };
    let new = paths.iter().zip(&recalled).filter(|(_, kept)| kept.is_none());
    // Documents of one name are often copies, which lead to the same code.
    let mut new: Vec<_> = new.map(|(path, _)| path).collect();
    new.sort_by(|a, b| a.rsplit('/').cmp(b.rsplit('/')));
    let fresh = parallel::map(&new, |path| (judge_anew(path), progress()).0);
    let mut fresh: HashMap<_, _> = new.into_iter().zip(fresh).collect();
    if tree.is_late() {
        return Err(Error::new(ErrorKind::Io, "there was no time to check the documents")
            .with_hint("`engmem check` does"));
    }
    let (mut undated, mut has_gap) = (0, tracker.gap().is_some());
    let mut judged_in_full = BTreeSet::new();
    for (path, kept) in paths.iter().zip(recalled) {
        match kept.map(Ok).or_else(|| fresh.remove(path)) {
            Some(Ok(judged)) => {
                judged_in_full.extend((judged.undated == 0).then(|| path.clone()));
                undated += judged.undated;
                has_gap |= judged.has_gap;
                checked.add(path, judged);
            }
            unread => checked.unread.push(UnreadFile {
                path: path.clone(),
                reason: unread.and_then(Result::err).unwrap_or_default(),
                fails: !request.files.is_empty(),
            }),
        }
    }
    // Without git nearly every claim would pass.
    if let Some(failure) = checkout.git().ok().and_then(Git::failure) {
        return Err(failure.clone().into());
    }
    checked.note_gaps(
        tracker,
        has_gap,
        undated,
        past.as_ref().map_or("", |past| past.why_short(checkout)),
    );
    // Only a check that saw everything can tell that a comment or an accepted finding is needless.
    let has_seen_all = request.since.is_none() && !has_gap && !has_blind_spots(tracker);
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
    if let Some(past) = past.as_ref().filter(|_| request.with_suspects) {
        let progress = reporter.counter(Task::Leads, checked.files.len());
        let suspects_in = |path: &String| {
            progress();
            let document =
                (!tree.is_late()).then(|| Document::read(tree, path).ok())??.with_examples();
            let own = checked.claims.iter().filter(|claim| claim.path == *path);
            let (own, dated) = (own.cloned().collect::<Vec<_>>(), past.dated(tracker, &document));
            Some(suspects::in_document(changes, judge, &document, &own, origin.of(&dated)))
        };
        let mut suspects = Vec::new();
        for paths in checked.files.chunks(BATCH) {
            suspects.extend(parallel::map(paths, suspects_in).into_iter().flatten().flatten());
            changes.forget_if_large();
        }
        checked.suspects = suspects;
    }
    checked.sum_up(tree);
    Ok(Checked { since: base, ..checked })
}

/// Whether some of today's code could not be read in this clone.
fn has_blind_spots(tracker: &Tracker) -> bool {
    let is_sparse =
        |git: &Git| git.may_have_gaps() && !git.gaps().is_ok_and(|it| it.skipped.is_empty());
    !tracker.denied_evidence().is_empty() || tracker.checkout().git().is_ok_and(is_sparse)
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
