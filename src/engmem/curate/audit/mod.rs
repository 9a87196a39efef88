//! Auditing: a decision and a reason for each record, with nothing changed.

mod folder;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use chrono::NaiveDate;
use serde::Serialize;

use crate::code::{Checkout, Uncommittable, remove_file, replace_file};
use crate::domain::error::Result;
use crate::domain::id::{MemoryId, digest};
use crate::domain::secrets;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Decision, Evidence, Fault, Outlook, Status};
use crate::engmem::Engmem;
use crate::engmem::read::{Inspector, Memory};
use crate::formats::manifest;
use crate::formats::manifest::Entry;
pub(crate) use folder::{INDEX_FILE, LINK_ANCHOR, entries_in};

/// Two half-lives without anyone vouching.
const HEAVY_DECAY: f64 = 0.75;

const WHOLE_REPOSITORY: &str = "the whole repository";

/// What an audit proposes.
#[derive(Clone, Debug, Serialize)]
pub struct Audit {
    /// The day that it judged for.
    pub as_of: String,
    /// The folder of notes, or None for the store.
    pub folder: Option<String>,
    /// How many records have each decision.
    pub summary: BTreeMap<Decision, usize>,
    /// Those that need the most first.
    pub records: Vec<Audited>,
    /// The manifests that were written.
    pub manifests: Vec<String>,
    /// What could not be done in full.
    pub warnings: Vec<String>,
}

/// One memory, note or entry of an index.
#[derive(Clone, Debug, Serialize)]
pub struct Audited {
    /// Its id in a manifest.
    pub id: String,
    /// Where it is.
    pub origin: String,
    /// The start of what it says, with secrets masked.
    pub claim: String,
    /// Whether it is for the team. A private memory is not, nor a draft, nor a note that git ignores.
    pub shared: bool,
    /// What to do with it.
    pub decision: Decision,
    /// Why, in words.
    pub reason: String,
    /// What is wrong with it, the weightiest first.
    pub faults: Vec<Fault>,
    #[serde(skip)]
    entry: Entry,
}

impl Fault {
    fn decision(self) -> Decision {
        match self {
            Self::Secret | Self::Duplicate | Self::DanglingEntry => Decision::Remove,
            Self::SoftEvidence | Self::MissingProvenance | Self::Unreviewed => Decision::Quarantine,
            _ => Decision::Revalidate,
        }
    }
}

impl Audited {
    /// The weightiest fault decides. A conflict outranks all but a secret, so no side is put away.
    fn new(entry: Entry, mut faults: Vec<(Fault, String)>, as_of: NaiveDate) -> Self {
        let mut entry = Entry { decision: Some(Decision::Retain.to_string()), ..entry.fitted() };
        let absent = [("source", &entry.source), ("date of observation", &entry.observed_at)]
            .map(|(name, field)| field.is_none().then_some(name));
        let absent = absent.into_iter().flatten().collect::<Vec<_>>().join(" and no ");
        if !absent.is_empty()
            && faults.iter().all(|(fault, _)| fault.decision() != Decision::Remove)
        {
            faults.push((Fault::MissingProvenance, format!("it has no {absent}")));
        }
        if faults.is_empty() {
            let fault = if entry.volatile.is_some() { Fault::Expired } else { Fault::Decayed };
            faults.extend(entry.overdue(as_of).into_iter().map(|finding| (fault, finding)));
        }
        faults.sort();
        let decision = faults.first().map_or(Decision::Retain, |(fault, _)| fault.decision());
        entry.decision = Some(decision.to_string());
        let reasons: Vec<&str> = faults.iter().map(|(_, reason)| reason.as_str()).collect();
        let sound = || {
            format!(
                "{} evidence of {}, and nothing against it",
                entry.evidence.as_deref().unwrap_or_default(),
                entry.observed_at.as_deref().unwrap_or_default()
            )
        };
        Self {
            id: entry.id.clone().unwrap_or_default(),
            origin: entry.origin.clone().unwrap_or_default(),
            claim: entry.claim.iter().flat_map(|claim| claim.chars().take(200)).collect(),
            shared: true,
            decision,
            reason: if reasons.is_empty() {
                sound()
            } else {
                secrets::mask(&reasons.join("; ")).into_owned()
            },
            faults: faults.into_iter().map(|(fault, _)| fault).collect(),
            entry,
        }
    }
}

impl Engmem {
    /// Audits the live memories of the store, or the native memory files in `folder`. With `out`,
    /// it writes manifests there. It changes nothing else, and counts as no validation.
    #[doc(hidden)]
    pub fn audit(
        &mut self,
        folder: Option<&Path>,
        out: Option<&Path>,
        shared_only: bool,
        now: Timestamp,
    ) -> Result<Audit> {
        let as_of = manifest::day(&now.day()).unwrap_or_default();
        let (folder, mut records) = match folder {
            Some(folder) => {
                let (top, mut records) = self.audit_folder(folder, as_of, now)?;
                for record in &mut records {
                    let file = record.origin.split('#').next().unwrap_or_default();
                    record.shared &=
                        !Path::new(file).is_absolute() && !self.checkout.conceals(file);
                }
                (Some(top), records)
            }
            None => (None, self.audit_store(as_of, now)?),
        };
        self.observations.take();
        records.retain(|record| record.shared || !shared_only);
        records.sort_by_key(|record| std::cmp::Reverse(record.decision));
        let summary = manifest::tally(records.iter().map(|record| record.decision));
        let mut audit = Audit {
            as_of: now.day(),
            folder,
            summary,
            records,
            manifests: Vec::new(),
            warnings: self.unfinished_patches(),
        };
        out.iter().try_for_each(|out| audit.write_manifests(&self.checkout, out, as_of))?;
        Ok(audit)
    }

    fn audit_store(&mut self, as_of: NaiveDate, now: Timestamp) -> Result<Vec<Audited>> {
        self.inspect(now, |inspector| {
            let conflicts = inspector.reader.open_conflicts()?.into_iter().flat_map(|(_, sides)| sides);
            let (in_conflict, mut ids): (HashSet<MemoryId>, _) = (conflicts.collect(), inspector.live()?);
            // Of several copies the oldest stays.
            ids.reverse();
            let (mut records, mut originals) = (Vec::new(), HashMap::<String, String>::new());
            inspector.each(&ids, |id, memory| {
                let memory = for_a_report(memory?, inspector);
                let mut faults = faults_of(&memory);
                faults.extend(in_conflict.contains(id).then(|| (Fault::Conflict, "it is in an open conflict, which `engmem conflicts` shows and only a person settles".into())));
                match originals.get(&content_of(&memory)) {
                    Some(original) => faults.push((Fault::Duplicate, format!("it repeats {original} exactly"))),
                    None => drop(originals.insert(content_of(&memory), memory.short_id.clone())),
                }
                records.push(Audited { shared: memory.shared, ..Audited::new(entry_of(&memory), faults, as_of) });
                Ok(())
            })?;
            Ok(records)
        })
    }
}

fn content_of(memory: &Memory) -> String {
    let mut places: Vec<&str> =
        memory.citations.iter().map(|citation| citation.pinned_place.as_str()).collect();
    places.sort_unstable();
    // A copy must not go for the sake of one that is itself on its way out.
    let is_dated = memory.provenance.observed_at.is_some() || !memory.validations.is_empty();
    digest(&[
        &memory.revision,
        &format!(
            "{:?} {:?} {} {} {is_dated} {places:?}",
            memory.provenance.scope, memory.valid_until, memory.private, memory.status
        ),
    ])
}

fn faults_of(memory: &Memory) -> Vec<(Fault, String)> {
    let (evidence, is_draft) = (memory.provenance.evidence, memory.status == Status::Draft);
    let faults = [
        secrets::first(&memory.statement).map(|(what, _)| {
            (
                Fault::Secret,
                format!("it holds what looks like {what}, which only `engmem forget` erases"),
            )
        }),
        (!evidence.is_hard()).then(|| (Fault::SoftEvidence, format!("its evidence is {evidence}"))),
        is_draft.then(|| (Fault::Unreviewed, "it is a draft already".into())),
        memory.expired.then(|| {
            (
                Fault::Expired,
                format!(
                    "it is volatile, and nobody has vouched for it since {}",
                    memory.vouched_at.day()
                ),
            )
        }),
        fault_in_code(memory),
        (memory.decay >= HEAVY_DECAY).then(|| {
            (
                Fault::Decayed,
                format!(
                    "its decay is {:.2}, with nobody vouching since {}",
                    memory.decay,
                    memory.vouched_at.day()
                ),
            )
        }),
    ];
    faults.into_iter().flatten().collect()
}

/// The memory with signs that an audit's reasons may quote.
fn for_a_report(mut memory: Memory, inspector: &Inspector) -> Memory {
    let is_filtered = |path: &str| inspector.tracker.tree.filters.apply_to(path);
    memory.signs = memory.signs.into_iter().map(|sign| sign.for_a_report(is_filtered)).collect();
    memory
}

fn fault_in_code(memory: &Memory) -> Option<(Fault, String)> {
    let fault = match memory.outlook {
        Outlook::Outdated => Fault::Outdated,
        Outlook::Doubtful => Fault::Doubtful,
        Outlook::Unknown | Outlook::Unaffected => Fault::Stale,
    };
    let why = memory.why_suspect().filter(|_| memory.is_affected())?;
    Some((fault, format!("it is {}: {why}", memory.outlook)))
}

fn entry_of(memory: &Memory) -> Entry {
    let provenance = &memory.provenance;
    // Whoever validated it saw it to be true then.
    let observed_at = provenance.observed_at.or(memory.validations.first().map(|first| first.at));
    let needs_verifying =
        memory.max_age_days.is_some() || provenance.evidence == Evidence::SourceBacked;
    let verified_at = memory.validated_at.or(needs_verifying.then_some(memory.vouched_at));
    Entry {
        id: Some(memory.id.to_string()),
        claim: Some(memory.statement.clone()),
        origin: Some(format!("engmem#{}", memory.id)),
        evidence: Some(provenance.evidence.to_string()),
        decision: None,
        source: provenance.source.clone(),
        scope: provenance.scope.clone().or(Some(WHOLE_REPOSITORY.into())),
        observed_at: observed_at.map(Timestamp::day),
        verified_at: verified_at
            .map(Timestamp::day)
            .filter(|day| Some(day) >= observed_at.map(Timestamp::day).as_ref()),
        volatile: memory.max_age_days.map(|_| true),
        max_age_days: memory.max_age_days.map(i64::from),
    }
}

impl Audit {
    fn write_manifests(&mut self, checkout: &Checkout, out: &Path, as_of: NaiveDate) -> Result<()> {
        let folder = &checkout.working_dir().join(out);
        let without_dates =
            |entry: &Entry| Entry { observed_at: None, verified_at: None, ..entry.clone() };
        let passing = |record: &Audited| {
            [record.entry.clone(), without_dates(&record.entry)]
                .into_iter()
                .find(|entry| entry.findings(as_of).is_empty())
        };
        let entries: Vec<Entry> = self.records.iter().filter_map(passing).collect();
        if let left @ 1.. = self.records.len() - entries.len() {
            self.warnings.push(format!("records left out of the manifests, which need a source and a date up to {as_of} for them: {left}"));
        }
        let name = |number: usize| format!("manifest-{number:03}.json");
        let file = |number: usize| folder.join(name(number));
        let texts = Vec::from_iter(manifest::write(entries.iter()));
        if let unshared @ 1.. = self.records.iter().filter(|record| !record.shared).count() {
            let files =
                (1..=texts.len()).map(|it| Uncommittable { name: name(it), rule: name(it) });
            checkout.keep_from_commits(folder, &files.collect::<Vec<_>>())?;
            self.warnings.push(format!("records in the manifests that are not for the team, such as private memories and drafts: {unshared}; --shared-only leaves them out"));
        }
        for (number, text) in (1..).zip(texts) {
            replace_file(&file(number), text)?;
            self.manifests.push(file(number).display().to_string());
        }
        // What is left of a larger audit would be taken for part of this one.
        (self.manifests.len() + 1..)
            .map(file)
            .take_while(|file| file.is_file())
            .try_for_each(|file| remove_file(&file, folder))
    }
}
