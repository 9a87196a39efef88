//! The answers that have been given, and which of them still stand in a checkout.

use std::collections::HashMap;

use itertools::Itertools;

use crate::code::{SourceFile, Tree};
use crate::domain::advice::{Advice, name_of_sentence, on_one_line};
use crate::domain::error::Result;
use crate::domain::fix::Fix;
use crate::domain::outlook::{Claim, Sign};
use crate::domain::secrets;
use crate::domain::splice::Splice;
use crate::domain::vocabulary::{Applicability, Outlook, Reading, SignKind};
use crate::engmem::check::{CheckedClaim, Document, shown};
use crate::judge::Assertion;
use crate::store::Reader;

/// By their subjects.
pub struct Answers(HashMap<String, Vec<Advice>>);

/// The line, from 1, on which today's file has a quote, however that is indented or wrapped.
pub fn line_of_quote(file: &SourceFile, quote: &str) -> Option<usize> {
    // Masked, so that no answer can test a guess at a secret.
    let text = &file.masked().text;
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let at = squeezed(text).find(&squeezed(secrets::before_masks(quote)))?;
    let ends = text.lines().scan(0, |length, line| {
        *length += squeezed(line).len();
        Some(*length)
    });
    Some(ends.take_while(|end| *end <= at).count() + 1)
}

pub fn quoted_line(advice: &Advice, tree: &Tree) -> Option<usize> {
    line_of_quote(&*tree.file(&advice.path)?, &advice.quote)
}

impl Answers {
    pub fn read(reader: &Reader) -> Result<Self> {
        Ok(Self(reader.answers()?.into_iter().into_group_map_by(|it| it.subject.clone())))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn about(&self, subject: &str) -> &[Advice] {
        self.0.get(subject).map_or(&[], |all| all)
    }

    pub fn all(&self) -> impl Iterator<Item = &Advice> {
        self.0.values().flatten()
    }

    /// An answer about a memory or a claim that was given with all of these signs in view, and
    /// whose quote the code still has. It is quick, since it looks for no other change.
    pub fn with_signs<'s>(
        &self,
        subject: &str,
        words: Option<&str>,
        signs: impl IntoIterator<Item = &'s Sign>,
        tree: &Tree,
    ) -> Option<&Advice> {
        let own = self.about(subject).iter().filter(|advice| {
            words.is_none_or(|words| advice.sentence == name_of_sentence(words))
                && quoted_line(advice, tree).is_some()
        });
        let own: Vec<_> = own.collect();
        let is_seen = |sign: &Sign| own.iter().any(|it| it.seen.contains(&sign.change()));
        let has_seen_all = signs.into_iter().filter(|sign| sign.is_about_code()).all(is_seen);
        own.iter().copied().min_by_key(|advice| advice.verdict).filter(|_| has_seen_all)
    }

    /// Adds to the documents' claims the sentences that an agent has called false, in all
    /// documents or in `only` some.
    pub fn add_refuted(
        &self,
        claims: &mut Vec<CheckedClaim>,
        only: Option<&[String]>,
        tree: &Tree,
    ) {
        let is_open = |it: &&Advice| it.verdict == Reading::False && !it.is_overruled;
        for (path, all) in &self.0 {
            let refuted: Vec<_> = all.iter().filter(is_open).collect();
            if refuted.is_empty() || only.is_some_and(|paths| !paths.contains(path)) {
                continue;
            }
            // A memory's id names no file.
            let Ok(document) = Document::read(tree, path).map(Document::with_examples) else {
                continue;
            };
            let sign = |assertion: &Assertion| {
                let sentence = name_of_sentence(&shown(&assertion.written));
                let advice = refuted.iter().find(|it| it.sentence == sentence)?;
                Some(refutation(advice, assertion, quoted_line(advice, tree)?))
            };
            let signs = document.assertions.iter().map(|it| Vec::from_iter(sign(it))).collect();
            for claim in CheckedClaim::all_in(&document, signs, tree) {
                let place = |it: &CheckedClaim| (it.path.clone(), it.line, it.text.clone());
                match claims.iter_mut().find(|other| place(other) == place(&claim)) {
                    Some(other) => other.add_refutation(claim),
                    None => claims.push(claim),
                }
            }
        }
        claims.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    }
}

fn refutation(advice: &Advice, assertion: &Assertion, line: usize) -> Sign {
    let (bytes, old) = (assertion.sentence.bytes.clone(), assertion.written.clone());
    // Words with a secret were shown masked, so their correction would lose it.
    let fix = advice.correction.as_ref().filter(|_| shown(&old) == old).map(|new| Fix {
        applicability: Applicability::Unsafe,
        old: old.clone(),
        new: on_one_line(new),
        edits: vec![Splice::new(bytes.clone(), on_one_line(new))],
    });
    Sign {
        path: Some(advice.path.clone()),
        line: u32::try_from(line).ok(),
        name: Some(advice.sentence.clone()),
        claim: Some(Claim { text: old, line: assertion.lines[0] as u32, bytes, mention: None }),
        fix,
        ..Sign::new(SignKind::Refuted, Outlook::Unknown, advice.in_words())
    }
}
