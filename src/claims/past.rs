//! The repository as it was at the commits that wrote the claims which are in doubt.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::documents::Documents;
use super::mention::Mention;
use super::present::MAX_FILE_BYTES;
use crate::cache::Map;
use crate::code::{Checkout, Git, GitError, NoteHistories, Objects, OldFile};
use crate::domain::encoding::SourceText;
use crate::parallel;

/// A shallow clone's oldest commit is looked for among so many.
const MAX_LINEAGE: usize = 100_000;

/// Each batch of old files takes a run of git.
const BATCH: usize = 400;

pub enum Dating {
    /// Every claim is taken to be as old as this commit.
    At(String),
    Written(NoteHistories),
}

pub struct Past<'a> {
    checkout: &'a Checkout,
    /// Every version that one of those commits had and the working tree does not.
    pub files: Vec<OldFile>,
    /// The time of the oldest of those commits, in seconds.
    pub start: i64,
    /// How many claims are older than the history that is here, and why it is short.
    gap: Option<(usize, &'static str)>,
    lacks_files: AtomicBool,
    objects: Mutex<(Option<Objects>, Texts)>,
}

/// By the id of their blob.
type Texts = Map<String, Option<Arc<str>>>;

/// A commit, after its time.
type Moment = (i64, String);

impl<'a> Past<'a> {
    /// Gives each of `doubts` its snapshots.
    pub fn of(
        checkout: &'a Checkout,
        head: Option<String>,
        dating: Option<Dating>,
        documents: &Documents,
        doubts: &mut [Mention],
    ) -> Self {
        let read = |git: &Git| match head.zip(dating) {
            Some((head, dating)) if !doubts.is_empty() => {
                read(git, head, &dating, documents, doubts).map(Some)
            }
            _ => Ok(None),
        };
        let read = checkout.ask_git(read).flatten();
        for doubt in doubts.iter_mut() {
            doubt.is_undated |= read.is_none();
        }
        let why = match checkout.git() {
            Err(_) => "this is not a git repository",
            Ok(git) if git.is_partial() && read.is_none() => {
                "this is a partial clone, which lacks old files"
            }
            Ok(_) if read.is_none() => "there is no history to read",
            Ok(_) => "this is a shallow clone (`git fetch --unshallow` fetches the rest)",
        };
        let undated: BTreeSet<_> =
            doubts.iter().filter(|it| it.is_undated).map(|it| it.claim).collect();
        let (files, start) = read.unwrap_or_default();
        Self {
            checkout,
            files,
            start,
            gap: (!undated.is_empty()).then_some((undated.len(), why)),
            lacks_files: AtomicBool::new(false),
            objects: Mutex::default(),
        }
    }

    pub fn warning(&self) -> Option<String> {
        let gap = self.gap.map(|(count, why)| {
            let claims = if count == 1 { "claim" } else { "claims" };
            format!("{why}, so {count} {claims} could be checked only for missing scripts, targets and linked files, and not for other paths, names, flags or values")
        });
        let lacking = || {
            "this clone lacks some old files, so outdated claims may have been missed".to_owned()
        };
        gap.or_else(|| self.lacks_files.load(Ordering::Relaxed).then(lacking))
    }

    /// The old files that were there when this was written.
    pub fn files_of<'p>(&'p self, mention: &'p Mention) -> impl Iterator<Item = &'p OldFile> {
        self.files.iter().filter(|file| mention.saw(file))
    }

    /// The text of a blob, for the few that are read one at a time.
    pub fn text(&self, blob: &str) -> Option<Arc<str>> {
        let (objects, texts) = &mut *self.objects.lock().unwrap_or_else(PoisonError::into_inner);
        let read = || {
            let bytes = self.checkout.ask_git(|git| {
                objects.get_or_insert_with(|| Objects::new(git)).blob(blob, MAX_FILE_BYTES)
            });
            self.lacks_files.fetch_or(matches!(bytes, Some(None)), Ordering::Relaxed);
            Some(SourceText::of(&bytes??)?.text.into())
        };
        texts.entry(blob.to_owned()).or_insert_with(read).clone()
    }

    /// What `work` finds in these old files.
    pub fn sweep<'p, T: Send>(
        &self,
        files: &[&'p OldFile],
        work: impl Fn(&'p OldFile, &[u8]) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let batch = |(): &(), files: &&[&'p OldFile]| {
            let (ids, mut found) =
                (files.iter().map(|file| file.blob.as_str()).collect::<Vec<_>>(), Vec::new());
            let take = |at: usize, bytes: &[u8]| found.extend(work(files[at], bytes));
            let lacking = self.checkout.ask_git(|git| git.each_blob(&ids, MAX_FILE_BYTES, take));
            self.lacks_files.fetch_or(lacking != Some(0), Ordering::Relaxed);
            found
        };
        let batches: Vec<_> = files.chunks(BATCH.max(files.len() / 24)).collect();
        parallel::map_with(&batches, || (), batch).into_iter().flatten().collect()
    }
}

fn read(
    git: &Git,
    head: String,
    dating: &Dating,
    documents: &Documents,
    doubts: &mut [Mention],
) -> Result<(Vec<OldFile>, i64), GitError> {
    let is_shallow = matches!(dating, Dating::Written(_)) && !git.shallow_edge().is_empty();
    let edge = is_shallow.then(|| git.lineage(&head, None, MAX_LINEAGE)).transpose()?;
    let edge = edge.and_then(|mut lineage| lineage.pop()).filter(|edge| edge.id != head);
    // Words that no commit wrote are either not committed yet, or older than a shallow clone.
    let unknown: Vec<_> =
        edge.map(|edge| (0, edge.id)).into_iter().chain([(i64::MAX, head.clone())]).collect();
    let moments_of = |doubt: &Mention| {
        let histories = match dating {
            Dating::At(base) => return (vec![(0, base.clone())], false),
            Dating::Written(histories) => histories,
        };
        let ((path, claim), words) = (documents.claim(doubt.claim), doubt.subject.words.as_str());
        let lines = claim
            .source
            .iter()
            .map(String::as_str)
            .filter(|line| !line.is_empty() && line.contains(words));
        let of_words = (!words.is_empty()).then(|| histories.of_words(path, [words]));
        let commits: Vec<_> =
            of_words.into_iter().chain([histories.of_words(path, lines)]).collect();
        let known = commits.iter().flatten().map(|commit| (commit.author_time, commit.id.clone()));
        let is_unknown = commits[0].is_none();
        let all: Vec<Moment> =
            known.chain(unknown.iter().filter(|_| is_unknown).cloned()).collect();
        (all, is_unknown && is_shallow)
    };
    let (dates, uncommitted) =
        parallel::join(|| parallel::map(doubts, moments_of), || git.uncommitted(&head));
    let mut moments =
        Vec::from_iter(dates.iter().flat_map(|(moments, _)| moments).collect::<BTreeSet<_>>());
    let last = (i64::MAX, head);
    moments.extend((moments.last() != Some(&&last)).then_some(&last));
    for (doubt, (own, is_undated)) in doubts.iter_mut().zip(&dates) {
        doubt.snapshots =
            own.iter().filter_map(|moment| moments.binary_search(&moment).ok()).collect();
        doubt.is_undated = *is_undated;
    }
    let commits: Vec<_> = moments.iter().map(|(_, id)| id.as_str()).collect();
    Ok((git.old_files(&commits, &uncommitted?)?, moments[0].0))
}
