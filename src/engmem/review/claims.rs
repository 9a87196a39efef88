//! The documents' outdated claims as items of the queue, and what a decision does to their files.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;

use super::seen::Seen;
use crate::code::Tree;
use crate::domain::advice::name_of_sentence;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::fix::Fix;
use crate::domain::id::digest;
use crate::domain::secrets;
use crate::domain::splice::{Splice, spliced};
use crate::domain::vocabulary::{Applicability, Choice, SignKind};
use crate::engmem::Engmem;
use crate::engmem::answers::Answers;
use crate::engmem::check::{
    BASELINE, Baseline, BaselineMode, CheckRequest, CheckedClaim, fixed_text,
};
use crate::engmem::mend::Mending;

const PREFIX: &str = "doc_";

/// With no more documents than this, checking them all takes no time worth saving.
const FEW_DOCUMENTS: usize = 50;

/// The documents that had an outdated claim when all were last read. None if there are few in all.
#[derive(Clone, Default)]
pub struct DocumentsDue(Arc<Mutex<Option<Vec<String>>>>);

impl DocumentsDue {
    pub(super) fn get(&self) -> Option<Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn set(&self, paths: Option<Vec<String>>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = paths;
    }
}

impl CheckedClaim {
    /// What the queue calls it, wherever it stands in its file. The same words with the same signs are one item.
    pub fn id(&self) -> String {
        let changes = self.signs.iter().map(|sign| sign.change()).join("");
        format!("{PREFIX}{}_{:.8}", hex::encode(&self.path), digest(&[&self.text, &changes]))
    }

    /// What a decision about it must name.
    pub fn seen(&self) -> Seen {
        let fixes =
            self.fixes(Applicability::Unsafe).into_iter().map(|Fix { new, .. }| new.as_str());
        Seen::new(self.id(), digest(&fixes.collect::<Vec<_>>()))
    }

    /// What can be done with it, the likeliest first.
    pub fn choices(&self) -> Vec<Choice> {
        let choices = [
            (Choice::Fix, !self.fixes(Applicability::Unsafe).is_empty()),
            (Choice::StillTrue, true),
            (Choice::Edit, self.editable().is_some()),
        ];
        choices.into_iter().filter(|(_, applies)| *applies).map(|(choice, _)| choice).collect()
    }
}

/// The document of the claim with this id. None for any other id.
pub fn path_of(id: &str) -> Option<String> {
    String::from_utf8(hex::decode(id.strip_prefix(PREFIX)?.split('_').next()?).ok()?).ok()
}

impl Engmem {
    /// The claims that are outdated or that an agent calls false, of all documents or of `only` some.
    pub(super) fn claims_due(&mut self, only: Option<Vec<String>>) -> Result<Vec<CheckedClaim>> {
        self.claims_among(only.clone(), only)
    }

    /// The same, where only the `suspected` documents are checked.
    pub(super) fn claims_among(
        &mut self,
        only: Option<Vec<String>>,
        suspected: Option<Vec<String>>,
    ) -> Result<Vec<CheckedClaim>> {
        let mut claims = self.outdated_claims(suspected)?;
        let answers = self.store.read(Answers::read)?;
        answers.add_refuted(&mut claims, only.as_deref(), &Tree::new(&self.checkout, None));
        Ok(claims)
    }

    /// Lets a person's word that some claims are true stand above an agent's.
    pub(super) fn overrule(&mut self, claims: &[CheckedClaim]) -> Result<()> {
        claims.iter().filter(|claim| claim.is_refuted()).try_for_each(|claim| {
            let sentence = name_of_sentence(&claim.text);
            self.store.write(|writer| writer.overrule_answer(&claim.path, &sentence))
        })
    }

    fn outdated_claims(&mut self, paths: Option<Vec<String>>) -> Result<Vec<CheckedClaim>> {
        let files = paths
            .iter()
            .flatten()
            .map(|path| self.checkout.root().join(path))
            .filter(|file| file.is_file());
        let files: Vec<_> = files.map(|file| file.display().to_string()).unique().collect();
        if self.is_personal() || self.checkout.git().is_err() || paths.is_some() && files.is_empty()
        {
            return Ok(Vec::new());
        }
        let checked = self.check(&CheckRequest { files, ..CheckRequest::default() })?;
        self.checkout.cache().pause();
        if paths.is_none() {
            let due = checked.claims.iter().map(|claim| claim.path.clone()).dedup().collect();
            self.documents_due.set(Some(due).filter(|_| checked.files.len() > FEW_DOCUMENTS));
        }
        let unread =
            checked.unread.iter().map(|it| format!("{} was not checked: {}", it.path, it.reason));
        self.observations.borrow_mut().remarks.extend(unread.chain(checked.warnings));
        Ok(checked.claims)
    }

    /// The claims, unless one of them is no longer as it was seen.
    pub(super) fn claims_as_seen(&mut self, seen: &[Seen]) -> Result<Vec<CheckedClaim>> {
        let paths = seen.iter().filter_map(|it| path_of(it.id())).collect();
        let mut claims = self.claims_due(Some(paths))?;
        claims.retain(|claim| seen.contains(&claim.seen()));
        match seen.iter().find(|it| claims.iter().all(|claim| claim.seen() != **it)) {
            Some(lost) => Err(Error::stale(format!(
                "that sentence of {}, or its code, has changed since you saw it",
                path_of(lost.id()).unwrap_or_default()
            ))
            .with_hint("read it as it is now, and decide again")),
            None => Ok(claims),
        }
    }
}

/// Works out what a choice does to the claims' files, and returns the claims that it applies to.
pub fn decide(
    mending: &mut Mending,
    tree: &Tree,
    mut claims: Vec<CheckedClaim>,
    choice: Choice,
    text: &str,
) -> Result<Vec<CheckedClaim>> {
    let choice = if choice.is_vouching() { Choice::StillTrue } else { choice };
    claims.retain(|claim| claim.choices().contains(&choice));
    match choice {
        _ if claims.is_empty() => {}
        Choice::Fix => {
            for own in claims.chunk_by(|a, b| a.path == b.path) {
                if let Some((original, new, _)) = fixed_text(own, Applicability::Unsafe) {
                    mending.set_file(tree.checkout, &original.path, Some(&original.text), new)?;
                }
            }
        }
        Choice::Edit => reword(mending, tree, &claims, text)?,
        _ => accept(mending, tree, &claims)?,
    }
    Ok(claims)
}

fn reword(mending: &mut Mending, tree: &Tree, claims: &[CheckedClaim], text: &str) -> Result<()> {
    let text = text.trim().replace("\r\n", "\n");
    if claims.iter().map(CheckedClaim::id).collect::<BTreeSet<_>>().len() > 1 {
        return Err(Error::invalid("one edit is for one sentence").with_hint("edit each by itself"));
    } else if text.is_empty() {
        return Err(Error::invalid("the sentence is empty, so nothing was changed")
            .with_hint("to take it out, edit the file"));
    } else if let Some((kind, _)) = secrets::first(&text) {
        return Err(Error::new(
            ErrorKind::Secret,
            format!("the sentence has what looks like {kind}"),
        )
        .with_hint("say where the secret is kept, and not what it is"));
    }
    let places: Vec<_> = claims.iter().filter_map(CheckedClaim::editable).collect();
    let Some((original, _)) = places.first() else { return Ok(()) };
    let edits: Vec<_> = places
        .iter()
        .map(|(_, bytes)| Splice::new(bytes.clone(), original.with_own_ends(&text, bytes.start)))
        .collect();
    mending.is_typed = true;
    mending.set_file(
        tree.checkout,
        &original.path,
        Some(&original.text),
        spliced(&original.text, &edits),
    )
}

/// Puts the claims into the baseline.
fn accept(mending: &mut Mending, tree: &Tree, claims: &[CheckedClaim]) -> Result<()> {
    let mut claims = claims.to_vec();
    for claim in &mut claims {
        let mut kinds = claim.signs.iter().map(|sign| sign.kind).collect::<Vec<_>>().into_iter();
        claim.retain_signs(|| kinds.next() != Some(SignKind::Refuted));
    }
    claims.retain(|claim| !claim.signs.is_empty());
    if claims.is_empty() {
        return Ok(());
    } else if let Some(claim) = claims.iter().find(|claim| !tree.tracks(&claim.path)) {
        return Err(Error::invalid(format!(
            "git does not track {}, so the team's baseline cannot quote it",
            claim.path
        ))
        .with_hint("add it to git, or put <!-- engmem-ignore --> after the sentence"));
    }
    let Some(baseline) = Baseline::read(tree, BaselineMode::Update)? else { return Ok(()) };
    let old = tree.checkout.exact_text(BASELINE).map(|it| it.text);
    mending.set_file(tree.checkout, BASELINE, old.as_deref(), baseline.with(&claims))
}
