//! Listing the sentences that need reading, the likeliest first.

use std::collections::HashSet;

use super::evidence;
use super::key::name_of_subject;
use super::question::Question;
use super::request::{Recheck, RecheckRequest};
use crate::code::Tree;
use crate::code::paths::{folder_of, name_of, upwards};
use crate::domain::error::Result;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Outlook;
use crate::engmem::Engmem;
use crate::engmem::answers::Answers;
use crate::engmem::check::{CheckRequest, base_of, documents_in};
use crate::parallel;

/// A hook has no time to read more documents than these for every change.
const FEW_DOCUMENTS: usize = 150;

/// Whether a document stands in a file's folder or one above it, or has the file's name.
fn is_close_to(tree: &Tree, document: &str, file: &str) -> bool {
    upwards(folder_of(file)).any(|folder| folder == folder_of(document))
        || tree.file(document).is_some_and(|it| it.text.contains(name_of(file)))
}

impl Engmem {
    /// The sentences that a reader should look at, each with its evidence. It writes nothing.
    #[doc(hidden)]
    pub fn recheck(&mut self, request: &RecheckRequest, now: Timestamp) -> Result<Recheck> {
        let mut recheck = self.open_questions(request, now)?;
        let tree = Tree::new(&self.checkout, None);
        let evidence = parallel::map(&recheck.items, |item| {
            evidence::gather(&tree, &item.leads, &item.anchors)
        });
        for (item, evidence) in recheck.items.iter_mut().zip(evidence) {
            item.evidence = evidence;
        }
        Ok(recheck)
    }

    /// The same without their evidence.
    pub(crate) fn open_questions(
        &mut self,
        request: &RecheckRequest,
        now: Timestamp,
    ) -> Result<Recheck> {
        let mut recheck = self.questions(request, None, now)?;
        let answers = self.store.read(Answers::read)?;
        let tree = Tree::new(&self.checkout, None);
        let items = &mut recheck.items;
        items.retain_mut(|item| item.is_left_open(&answers, &tree));
        items.retain(|item| !request.unread_only || item.undecided_by.is_none());
        recheck.withheld = items.extract_if(.., |it| request.shared_only && it.private).count();
        let rank = |it: &Question| {
            let gravest = it.signs.iter().map(|sign| sign.outlook).min();
            // A lead's score has allowed for its document already.
            let is_later = gravest.is_some() && !it.is_read_first;
            (it.undecided_by.is_some(), gravest.unwrap_or(Outlook::Unknown), is_later)
        };
        items.sort_by(|a, b| rank(a).cmp(&rank(b)).then(b.weight().total_cmp(&a.weight())));
        recheck.total = items.len();
        items.truncate(request.limit.unwrap_or(usize::MAX));
        Ok(recheck)
    }

    /// Answered or not, and in no order. With `subjects`, only those of the memories and documents
    /// that keys call so.
    pub(crate) fn questions(
        &mut self,
        request: &RecheckRequest,
        subjects: Option<&HashSet<String>>,
        now: Timestamp,
    ) -> Result<Recheck> {
        let since = request.since.as_deref().map(|it| base_of(&self.checkout, it)).transpose()?;
        let is_wanted =
            |subject: &str| subjects.is_none_or(|names| names.contains(&name_of_subject(subject)));
        let tree = Tree::new(&self.checkout, None);
        let mut recheck = Recheck::default();
        let only = match (subjects, &request.changed) {
            (None, None) => None,
            (_, changed) => {
                let mut paths = documents_in(&tree, &self.config.check)?;
                paths.retain(|path| is_wanted(path));
                if let Some(changed) = changed.as_ref().filter(|_| paths.len() > FEW_DOCUMENTS) {
                    paths.retain(|path| changed.iter().any(|file| is_close_to(&tree, path, file)));
                }
                Some(paths)
            }
        };
        if only.as_ref().is_none_or(|paths| !paths.is_empty()) {
            let root = self.checkout.root();
            let files =
                only.iter().flatten().map(|it| root.join(it).display().to_string()).collect();
            let checked = self.check(&CheckRequest {
                files,
                since: since.clone(),
                doubtful: true,
                with_suspects: true,
                changed: request.changed.clone(),
                deadline: self.deadline,
                ..CheckRequest::default()
            })?;
            let unread = checked.unread.iter();
            let unread = unread.map(|it| format!("{} was not checked: {}", it.path, it.reason));
            recheck.warnings = unread.chain(checked.warnings).collect();
            for suspect in checked.suspects {
                let is_tracked = tree.tracks(&suspect.path);
                recheck.items.push(Question::of_document(suspect, is_tracked));
            }
        }
        drop(tree);
        let request = RecheckRequest { since: since.clone(), ..request.clone() };
        self.add_memories(&mut recheck, &request, &is_wanted, now)?;
        let mut keys = HashSet::new();
        recheck.items.retain_mut(|item| {
            item.key = item.key_since(since.as_deref()).to_string();
            keys.insert(item.key.clone())
        });
        Ok(Recheck { since, ..recheck })
    }
}
