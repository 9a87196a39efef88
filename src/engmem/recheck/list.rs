//! Listing the sentences that need reading, the likeliest first.

use std::collections::HashSet;

use super::evidence;
use super::key::name_of_subject;
use super::question::Question;
use super::request::{Recheck, RecheckRequest};
use crate::code::Tree;
use crate::domain::error::Result;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Outlook;
use crate::engmem::Engmem;
use crate::engmem::answers::Answers;
use crate::engmem::check::{CheckRequest, base_of, check_by, documents_close_to, documents_in};
use crate::engmem::read::Inspector;
use crate::judge::Changes;
use crate::parallel;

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
        let request = RecheckRequest { since: since.clone(), ..request.clone() };
        let (mut recheck, has_store) = (Recheck::default(), self.has_store());
        // The inspector borrows the rest of `self` while the model is in use.
        let mut embeddings = std::mem::take(&mut self.embeddings);
        let outcome = self.inspect(now, |inspector| {
            let changes = Changes::new(inspector.judge, request.changed.as_deref());
            let is_wanted = subjects.map(|_| &is_wanted as &dyn Fn(&str) -> bool);
            inspector.add_documents(&mut recheck, &request, &changes, is_wanted)?;
            if has_store {
                inspector.add_memories(
                    &mut recheck,
                    &request,
                    &changes,
                    &mut embeddings,
                    is_wanted,
                )?;
            }
            Ok(())
        });
        self.embeddings = embeddings;
        outcome?;
        let mut keys = HashSet::new();
        recheck.items.retain_mut(|item| {
            item.key = item.key_since(since.as_deref()).to_string();
            keys.insert(item.key.clone())
        });
        Ok(Recheck { since, ..recheck })
    }
}

impl Inspector<'_> {
    /// Without `is_wanted`, all documents are.
    fn add_documents(
        &self,
        recheck: &mut Recheck,
        request: &RecheckRequest,
        changes: &Changes,
        is_wanted: Option<&dyn Fn(&str) -> bool>,
    ) -> Result<()> {
        let (tree, config) = (&self.tracker.tree, &self.config.check);
        let only = match (is_wanted, &request.changed) {
            (Some(is_wanted), _) => {
                Some(documents_in(tree, config)?.into_iter().filter(|it| is_wanted(it)).collect())
            }
            (None, changed) => changed.as_ref().map(|it| documents_close_to(tree, config, it)),
        };
        if only.as_ref().is_some_and(Vec::is_empty) {
            return Ok(());
        }
        let root = tree.checkout.root();
        let request = CheckRequest {
            files: only.iter().flatten().map(|it| root.join(it).display().to_string()).collect(),
            since: request.since.clone(),
            doubtful: true,
            with_suspects: true,
            changed: request.changed.clone(),
            ..CheckRequest::default()
        };
        let reporter = self.reporter.cloned().unwrap_or_default();
        let checked = check_by(self.judge, changes, &request, &reporter)?;
        let unread = checked.unread.iter();
        let unread = unread.map(|it| format!("{} was not checked: {}", it.path, it.reason));
        recheck.warnings = unread.chain(checked.warnings).collect();
        for suspect in checked.suspects {
            let is_tracked = tree.tracks(&suspect.path);
            recheck.items.push(Question::of_document(suspect, is_tracked));
        }
        Ok(())
    }
}
