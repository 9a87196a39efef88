//! A claim as a report may show it: with no secret, and nothing that git filters.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::documents::Document;
use super::original::{Original, Position};
use crate::code::Tree;
use crate::domain::diff;
use crate::domain::fix::{Fix, applicable, edits_of};
use crate::domain::id::digest;
use crate::domain::outlook::{Claim, FILTERED, Sign};
use crate::domain::secrets;
use crate::domain::splice::{Splice, spliced};
use crate::domain::vocabulary::{Applicability, Outlook, SignKind};
use crate::judge::Assertion;

/// A claim that is outdated or doubtful.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    /// The lines of today's code that its signs point to, each after its place.
    #[serde(skip)]
    pub code: Vec<(String, String)>,
    /// What was read. None if it cannot be saved again as it was.
    #[serde(skip)]
    pub(crate) original: Option<Arc<Original>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StaleWords {
    /// On one line.
    pub words: String,
    /// Where they are in the excerpt, unless its markup spells them otherwise.
    pub bytes: Option<Range<usize>>,
}

/// One document's claims as the cache keeps them, each with what its JSON leaves out.
#[derive(Serialize, Deserialize)]
pub struct KeptClaims {
    each: Vec<(CheckedClaim, Unlisted)>,
    /// The digest of the file to the byte, which their places are in.
    original: Option<String>,
}

type Unlisted = (Option<String>, Vec<Option<StaleWords>>, Vec<(String, String)>);

impl KeptClaims {
    /// None if a filter has had a say in them.
    pub(super) fn of(claims: &[CheckedClaim], tree: &Tree) -> Option<Self> {
        let whole = |it: &CheckedClaim| {
            (it.clone(), (it.excerpt.clone(), it.mentions.clone(), it.code.clone()))
        };
        let original = claims.first().and_then(|it| Some(digest(&[&it.original.as_ref()?.text])));
        let kept = Self { each: claims.iter().map(whole).collect(), original };
        (!kept.is_filtered(tree)).then_some(kept)
    }

    /// None if the file has been saved otherwise, or a filter has come to apply.
    pub(super) fn restored(self, path: &str, tree: &Tree) -> Option<Vec<CheckedClaim>> {
        let original = (!self.each.is_empty()).then(|| original_of(path, tree)).flatten();
        if original.as_ref().map(|it| digest(&[&it.text])) != self.original
            || self.is_filtered(tree)
        {
            return None;
        }
        let original = original.map(Arc::new);
        let whole = |(claim, (excerpt, mentions, code))| CheckedClaim {
            excerpt,
            mentions,
            code,
            original: original.clone(),
            ..claim
        };
        Some(self.each.into_iter().map(whole).collect())
    }

    fn is_filtered(&self, tree: &Tree) -> bool {
        let claims = self.each.iter().map(|(claim, _)| claim);
        let paths = claims.flat_map(|it| it.signs.iter().flat_map(|it| &it.path).chain([&it.path]));
        paths.into_iter().any(|path| tree.filters.apply_to(path))
    }
}

fn original_of(path: &str, tree: &Tree) -> Option<Original> {
    Original::new(path, tree.checkout.exact_text(path)?.text)
}

impl CheckedClaim {
    /// `signs` are those of each of the document's assertions.
    pub(crate) fn all_in(document: &Document, signs: Vec<Vec<Sign>>, tree: &Tree) -> Vec<Self> {
        if signs.iter().all(Vec::is_empty) {
            return Vec::new();
        }
        let original = original_of(&document.path, tree)
            .filter(|it| it.markdown == document.markdown)
            .map(Arc::new);
        let each = document.assertions.iter().zip(signs);
        each.filter_map(|(it, signs)| Self::new(document, it, signs, original.as_ref(), tree))
            .collect()
    }

    fn new(
        Document { path, markdown, .. }: &Document,
        assertion: &Assertion,
        signs: Vec<Sign>,
        original: Option<&Arc<Original>>,
        tree: &Tree,
    ) -> Option<Self> {
        let outlook = signs.first()?.outlook;
        let is_filtered = tree.filters.apply_to(path);
        let text = if is_filtered {
            format!("(a claim in a document {FILTERED})")
        } else {
            shown(&assertion.written)
        };
        let place = |claim: &Claim| original?.place(claim, &text);
        let placed = signs.iter().find_map(|sign| place(sign.claim.as_ref()?));
        let saved = placed.and_then(|claim| original?.text.get(claim.bytes));
        let lines = saved.or(markdown.get(assertion.sentence.bytes.clone())).unwrap_or(&text);
        // Masking goes by the words before a secret, which may be on the line above.
        let has_secret = text != assertion.written || secrets::mask(lines) != lines;
        let excerpt =
            if has_secret { text.clone() } else { lines.replace("\r\n", "\n").replace('\r', "\n") };
        let mut shown = Vec::new();
        let mut mentions = Vec::new();
        let mut code = Vec::new();
        for sign in signs {
            let is_withheld =
                is_filtered || sign.path.as_ref().is_some_and(|it| tree.filters.apply_to(it));
            let claim = sign.claim.as_ref().filter(|_| !is_withheld);
            mentions.push(claim.and_then(|claim| StaleWords::of(claim, markdown, &text, &excerpt)));
            // A sign repeats what its claim states.
            let claim = claim.and_then(place);
            let [old, new] =
                [&sign.old, &sign.new].map(|it| it.as_deref().map(|it| secrets::mask(it).into()));
            let fix = sign.fix.clone().map(|fix| match original {
                Some(original) => original.placed_fix(fix),
                None => fix.only_shown(),
            });
            code.extend(code_at(&sign, tree).filter(|_| !is_withheld));
            let sign =
                Sign { text: secrets::mask(&sign.text).into(), claim, old, new, fix, ..sign };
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
            code,
            original: original.cloned(),
        })
    }

    pub(super) fn is_of(&self, assertion: &Assertion) -> bool {
        [self.line, self.end_line] == assertion.lines && self.text == shown(&assertion.written)
    }

    /// Its fixes that can be applied at once, if they are at least so safe.
    pub fn fixes(&self, least: Applicability) -> Vec<&Fix> {
        applicable(self.signs.iter().flat_map(|sign| &sign.fix), least)
    }

    /// Its bytes in the file, if a person may be given them to edit.
    pub(crate) fn editable(&self) -> Option<(&Arc<Original>, Range<usize>)> {
        let original = self.original.as_ref()?;
        let bytes = self.signs.iter().find_map(|sign| sign.claim.as_ref())?.bytes.clone();
        let words = original.text.get(bytes.clone())?;
        (secrets::mask(words) == words).then_some((original, bytes))
    }

    /// Its words with its fixes filled in. None if it cannot be edited.
    pub fn correction(&self) -> Option<String> {
        let (original, bytes) = self.editable()?;
        let mut edits = edits_of(&self.fixes(Applicability::Unsafe));
        edits.retain(|it| bytes.start <= it.bytes.start && it.bytes.end <= bytes.end);
        let text = spliced(&original.text[..bytes.end], &edits).split_off(bytes.start);
        Some(text.replace("\r\n", "\n").replace('\r', "\n"))
    }

    /// What its fixes would do to its file, as a diff. None if it has none.
    pub fn correction_diff(&self) -> Option<String> {
        let (original, text, _) = fixed_text([self], Applicability::Unsafe)?;
        Some(diff::of_file(&original.path, &original.text, &text))
    }

    /// The edits of one of its fixes in a later text of its file. None if that has changed their bytes.
    pub fn edits_in(&self, fix: &Fix, text: &str) -> Option<Vec<Splice>> {
        let changes = Splice::by_line(&self.original.as_ref()?.text, text);
        fix.edits.iter().map(|edit| edit.following(&changes)).collect()
    }

    /// Each edit of one of its fixes, with where it begins and ends.
    pub fn placed(&self, fix: &Fix) -> Vec<([Position; 2], String)> {
        let Some(original) = &self.original else { return Vec::new() };
        let place = |edit: &Splice| {
            ([edit.bytes.start, edit.bytes.end].map(|at| original.position(at)), edit.text.clone())
        };
        fix.edits.iter().map(place).collect()
    }

    /// Adds the sign by which an agent calls the same sentence false. Its correction replaces the other fixes.
    pub(crate) fn add_refutation(&mut self, other: Self) {
        if !other.fixes(Applicability::Unsafe).is_empty() {
            for sign in &mut self.signs {
                sign.fix = None;
            }
        }
        self.signs.extend(other.signs);
        self.mentions.extend(other.mentions);
        self.code.extend(other.code);
    }

    /// Whether an agent has called it false.
    pub fn is_refuted(&self) -> bool {
        self.signs.iter().any(|sign| sign.kind == SignKind::Refuted)
    }

    /// Asks of each sign in turn whether it stays.
    pub(crate) fn retain_signs(&mut self, mut stays: impl FnMut() -> bool) {
        let both = self.signs.drain(..).zip(self.mentions.drain(..));
        (self.signs, self.mentions) = both.filter(|_| stays()).unzip();
        self.outlook = self.signs.first().map_or(self.outlook, |sign| sign.outlook);
    }
}

/// The document of some claims, its text after their fixes, and the fixes. None if they have none.
pub fn fixed_text<'c>(
    claims: impl IntoIterator<Item = &'c CheckedClaim> + Clone,
    least: Applicability,
) -> Option<(&'c Original, String, Vec<&'c Fix>)> {
    let original = claims.clone().into_iter().next()?.original.as_deref()?;
    let fixes = applicable(claims.into_iter().flat_map(|claim| claim.fixes(least)), least);
    (!fixes.is_empty()).then(|| (original, spliced(&original.text, &edits_of(&fixes)), fixes))
}

/// Words of a document, without any secret.
pub fn shown(words: &str) -> String {
    secrets::without_digests(&secrets::mask(words))
}

fn code_at(sign: &Sign, tree: &Tree) -> Option<(String, String)> {
    let file = tree.file(sign.path.as_ref()?)?;
    let line = file.masked().line((sign.line? as usize).checked_sub(1)?).trim();
    Some((sign.place()?, secrets::without_digests(&secrets::mask_random(line))))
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
