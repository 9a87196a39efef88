//! Publishing to the catalog what a fresh clone of the default branch would know, and nothing else.

use crate::catalog::{CitedCode, Edition, Entry, Prepared, Publication};
use crate::code::Filters;
use crate::domain::error::{Error, Result};
use crate::domain::passage::Passage;
use crate::domain::progress::Task;
use crate::domain::remote::{Remote, is_plain_name};
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Status;
use crate::embed::{ModelSlot, Workload};
use crate::engmem::Engmem;
use crate::engmem::read::{Citation, Memory, Verification};
use crate::engmem::user::catalog_address;
use crate::store::Selection;

/// How many commits back a publication looks for the one that it follows.
const ANCESTORS: usize = 1000;

const SUBJECT: &str = "the catalog";

impl Engmem {
    /// Prepares the database that the user's settings name, for this store's model.
    #[doc(hidden)]
    pub fn prepare_catalog(&mut self) -> Result<Prepared> {
        let stored = self.store.read(|reader| reader.vector_model())?;
        let manifest = &self
            .embeddings
            .slot_for(stored)
            .map_err(|why| {
                Error::invalid(format!("the catalog needs vectors, and {why}"))
                    .with_hint("check ENGMEM_MODEL")
            })?
            .manifest;
        catalog_address()?.prepare(manifest).map_err(|error| error.about(SUBJECT))
    }

    /// Sends the catalog what has changed, under `name` or else the name of the remote. With `force`,
    /// a later commit there is replaced too.
    #[doc(hidden)]
    pub fn publish(
        &mut self,
        name: Option<&str>,
        force: bool,
        now: Timestamp,
    ) -> Result<Publication> {
        let (address, remote) = (catalog_address()?, self.checkout.remote());
        let repository = catalog_name(name, remote.as_ref())?;
        let git = self.checkout.git()?.clone();
        let commit = git.commit_named("HEAD")?;
        if let behind @ Some(_) = self.later_commit_on_default_branch(&commit)? {
            return Ok(Publication { repository, commit, behind, ..Publication::default() });
        }
        if let Some(path) = git.dirty_paths()?.first() {
            return Err(Error::invalid(format!(
                "{path} is changed, or git neither tracks nor ignores it"
            ))
            .with_hint(
                "publish from a clean checkout, since the catalog says what held at a commit",
            ));
        }
        let mut catalog = address.open().map_err(|error| error.about(SUBJECT))?;
        let model = catalog.model.clone();
        self.slot_of_catalog(&model)?;
        let (lineage, entries) =
            (git.lineage(&commit, None, ANCESTORS)?, self.landed_entries(now)?);
        let edition = Edition {
            repository,
            remote,
            commit,
            lineage,
            checked_at: now,
            entries,
            is_forced: force,
        };
        let (reporter, total, mut done) = (self.reporter.clone(), edition.entries.len() as u64, 0);
        let published = catalog.publish(&edition, |entries| {
            reporter.report(Task::Embed, done, total);
            done += entries.len() as u64;
            self.passages_of(entries, &model)
        });
        published.map_err(|error| error.about(SUBJECT))
    }

    /// A catalog keeps its model, whichever this store has.
    fn slot_of_catalog(&mut self, model: &str) -> Result<&mut ModelSlot> {
        let are_on = self.embeddings.are_on();
        self.embeddings.slot_of(Some(model)).map_err(|why| {
            if are_on {
                Error::invalid(format!(
                    "the catalog's vectors are made by {model}, which this engmem lacks"
                ))
                .with_hint("upgrade engmem, or get that manifest from whoever runs the catalog")
            } else {
                Error::invalid(format!("the catalog needs vectors, and {why}"))
                    .with_hint("check ENGMEM_MODEL")
            }
        })
    }

    /// It is an error if `commit` is not on the default branch at all.
    fn later_commit_on_default_branch(&self, commit: &str) -> Result<Option<String>> {
        let git = self.checkout.git()?;
        let branch = git.default_branch()?.found.ok_or_else(|| {
            Error::invalid("this clone has no default branch, so nothing is known to have landed")
                .with_hint("fetch it, or name it with `git config engmem.defaultBranch NAME`")
        })?;
        let pushed = git.commit_named(&format!("refs/remotes/origin/{}", branch.name)).ok();
        match &branch.tips[..] {
            [tip] if tip == commit && pushed.is_some_and(|pushed| pushed != commit) => {
                Err(Error::invalid("the checked-out commit has not been pushed")
                    .with_hint("push it first"))
            }
            [tip] if tip == commit => Ok(None),
            [tip] if git.fork_point(tip, commit)?.as_deref() == Some(commit) => {
                Ok(Some(tip.clone()))
            }
            [_] => Err(Error::invalid(format!("the checked-out commit is not on {}", branch.name))
                .with_hint("publish from the default branch only")),
            _ => Err(Error::invalid(format!("{} and its remote copy have diverged", branch.name))
                .with_hint("merge them first")),
        }
    }

    /// They are read from git into an empty store, so that nothing local can be in them: not even a
    /// sign that a draft contradicts one.
    fn landed_entries(&self, now: Timestamp) -> Result<Vec<Entry>> {
        let mut fresh = self.scratch()?;
        // What cannot be read would be removed from the catalog, as if it had been retired.
        fresh.read_whole_log(now)?;
        let mut entries = Vec::new();
        fresh.inspect(now, |inspector| {
            let active = Selection { statuses: vec![Status::Active], ..Selection::live(now) };
            inspector.each(&inspector.reader.select_all(&active)?, |_, memory| {
                let shared = Some(memory?).filter(|it| !it.private);
                entries.extend(shared.map(|it| entry_of(it, &inspector.tracker.tree.filters)));
                Ok(())
            })
        })?;
        Ok(entries)
    }

    /// From the store where it has the same words by the same model, and otherwise from that model.
    fn passages_of(&mut self, entries: &[&Entry], model: &str) -> Result<Vec<Vec<Passage>>> {
        let mut all = self.store.read(|reader| {
            if reader.vector_model()?.as_deref() != Some(model) {
                return Ok(vec![Vec::new(); entries.len()]);
            }
            entries.iter().map(|it| reader.passages_of(&it.id, &it.statement)).collect()
        })?;
        let lacking = entries.iter().zip(&mut all).filter(|(_, passages)| passages.is_empty());
        let (statements, places): (Vec<&str>, Vec<_>) =
            lacking.map(|(entry, passages)| (entry.statement.as_str(), passages)).unzip();
        if !statements.is_empty() {
            let model = self.slot_of_catalog(model)?.get(Workload::Sustained)?;
            let made = model.embed_statements(&statements)?;
            places.into_iter().zip(made).for_each(|(place, passages)| *place = passages);
        }
        Ok(all)
    }
}

fn catalog_name(given: Option<&str>, remote: Option<&Remote>) -> Result<String> {
    match given.map(String::from).or(remote.map(Remote::to_string)) {
        Some(name) if is_plain_name(&name) => Ok(name),
        Some(name) => Err(Error::invalid(format!("\"{name}\" cannot be a repository's name"))
            .with_hint("use up to 200 letters, digits and . _ ~ : / -")),
        None => {
            Err(Error::invalid("this repository has no remote called origin to be named after")
                .with_hint("name it with --name"))
        }
    }
}

fn entry_of(memory: Memory, filters: &Filters) -> Entry {
    let report = Verification::from(&memory).for_a_report(filters);
    let reason_for = |citation: &Citation| {
        let mut invalid = report.stale_citations.iter().chain(&report.unchecked_citations);
        invalid.find(|it| it.id == citation.id)?.mismatch_reason.clone()
    };
    let cited = |citation: Citation| CitedCode {
        reason: reason_for(&citation),
        id: citation.id,
        path: citation.path,
        line: citation.line,
        end_line: citation.end_line,
        symbol: citation.symbol,
        state: citation.state,
        pinned_place: citation.pinned_place,
    };
    Entry {
        author: memory.author(),
        id: memory.id,
        external_id: memory.external_id,
        statement: memory.statement,
        kind: memory.kind,
        severity: memory.severity,
        tags: memory.tags,
        exempt: memory.exempt,
        corroboration_status: memory.corroboration_status,
        outlook: memory.outlook,
        confidence: memory.confidence,
        citations: memory.citations.into_iter().map(cited).collect(),
        signs: report.signs,
        evidence: memory.provenance.evidence,
        source: memory.provenance.source,
        scope: memory.provenance.scope,
        created_at: memory.created_at,
        updated_at: memory.updated_at,
        validated_at: memory.validated_at,
        vouched_at: memory.vouched_at,
        valid_from: memory.valid_from,
        valid_until: memory.valid_until,
    }
}
