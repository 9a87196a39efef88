//! A claim as a report may show it: with no secret, and nothing that git filters.

use std::ops::Range;

use itertools::Itertools;
use serde::Serialize;

use super::documents::Document;
use super::original::Original;
use crate::code::Tree;
use crate::domain::outlook::{Claim, FILTERED, Sign};
use crate::domain::secrets;
use crate::domain::vocabulary::Outlook;
use crate::judge::Assertion;

/// A claim that is outdated or doubtful.
#[derive(Debug, Serialize)]
pub struct CheckedClaim {
    /// Its document.
    pub path: String,
    /// Its first line, from 1.
    pub line: usize,
    /// Its last line.
    pub end_line: usize,
    /// Its words, on one line.
    pub text: String,
    /// That of its gravest sign.
    pub outlook: Outlook,
    /// Gravest first.
    pub signs: Vec<Sign>,
    /// Its words on their own lines. None if they may not be shown.
    #[serde(skip)]
    pub excerpt: Option<String>,
    /// For each sign, the words that it speaks against.
    #[serde(skip)]
    pub mentions: Vec<Option<StaleWords>>,
}

#[derive(Debug)]
pub struct StaleWords {
    /// On one line.
    pub words: String,
    /// Where they are in the excerpt, unless its markup spells them otherwise.
    pub bytes: Option<Range<usize>>,
}

impl CheckedClaim {
    /// `signs` are those of each of the document's assertions.
    pub(super) fn all_in(document: &Document, signs: Vec<Vec<Sign>>, tree: &Tree) -> Vec<Self> {
        if signs.iter().all(Vec::is_empty) {
            return Vec::new();
        }
        let original = Original::read(tree, &document.path, &document.markdown);
        let each = document.assertions.iter().zip(signs);
        each.filter_map(|(it, signs)| Self::new(document, it, signs, original.as_ref(), tree))
            .collect()
    }

    fn new(
        Document { path, markdown, .. }: &Document,
        assertion: &Assertion,
        signs: Vec<Sign>,
        original: Option<&Original>,
        tree: &Tree,
    ) -> Option<Self> {
        let outlook = signs.first()?.outlook;
        let is_filtered = tree.filters.apply_to(path);
        let text = if is_filtered {
            format!("(a claim in a document {FILTERED})")
        } else {
            secrets::without_digests(&secrets::mask(&assertion.written))
        };
        let place = |claim: &Claim| original?.place(claim, &text);
        let placed = signs.iter().find_map(|sign| place(sign.claim.as_ref()?));
        let saved = placed.and_then(|claim| original?.text_at(claim.bytes));
        let lines = saved.or(markdown.get(assertion.sentence.bytes.clone())).unwrap_or(&text);
        // Masking goes by the words before a secret, which may be on the line above.
        let has_secret = text != assertion.written || secrets::mask(lines) != lines;
        let excerpt = if has_secret { text.clone() } else { lines.lines().join("\n") };
        let mut shown = Vec::new();
        let mut mentions = Vec::new();
        for sign in signs {
            let is_withheld =
                is_filtered || sign.path.as_ref().is_some_and(|it| tree.filters.apply_to(it));
            let claim = sign.claim.as_ref().filter(|_| !is_withheld);
            mentions.push(claim.and_then(|claim| StaleWords::of(claim, markdown, &text, &excerpt)));
            // A sign repeats what its claim states.
            let claim = claim.and_then(place);
            let [old, new] =
                [&sign.old, &sign.new].map(|it| it.as_deref().map(|it| secrets::mask(it).into()));
            let sign = Sign { text: secrets::mask(&sign.text).into(), claim, old, new, ..sign };
            let sign = if is_filtered { sign.without_quotes() } else { sign };
            shown.push(sign.for_a_report(|file| tree.filters.apply_to(file)));
        }
        let [line, end_line] = assertion.lines;
        let excerpt = (!is_filtered).then_some(excerpt);
        Some(Self {
            path: path.clone(),
            line,
            end_line,
            text,
            outlook,
            signs: shown,
            excerpt,
            mentions,
        })
    }

    /// Asks of each sign in turn whether it stays.
    pub(super) fn retain_signs(&mut self, mut stays: impl FnMut() -> bool) {
        let both = self.signs.drain(..).zip(self.mentions.drain(..));
        (self.signs, self.mentions) = both.filter(|_| stays()).unzip();
        self.outlook = self.signs.first().map_or(self.outlook, |sign| sign.outlook);
    }
}

impl StaleWords {
    /// None if the sign is about the whole sentence, or about words that `masked` hides.
    fn of(claim: &Claim, markdown: &str, masked: &str, excerpt: &str) -> Option<Self> {
        let mention = claim.mention.clone()?;
        let written = markdown.get(mention.clone())?;
        let earlier = markdown.get(claim.bytes.start..mention.start)?.matches(written).count();
        let start = excerpt.match_indices(written).nth(earlier).map(|(at, _)| at);
        let words = written.split_whitespace().join(" ");
        let bytes = start.map(|start| start..start + written.len());
        (!words.is_empty() && masked.contains(&words)).then_some(Self { words, bytes })
    }
}
