//! Grounds, which record what bore a statement out, and signs, which say that it may no longer be so.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::citation::{is_default, is_within};
use super::fix::Fix;
use super::id::digest;
use super::secrets;
use super::vocabulary::{Outlook, SignKind};

/// Why a report leaves out what a file says.
pub const FILTERED: &str = "whose text git keeps behind a filter";

/// The most lines that one statement's grounds hold.
pub const MAX_GROUNDS: usize = 400;

/// How many sets of grounds count at once: the newest, and those that other branches may still match.
pub const MAX_SETS: usize = 3;

/// Hex digits for each line of a [`Setting`]: enough to know it again, and too few to tell what it said.
pub const MARK_DIGITS: usize = 4;

/// In place of a digit of a mark, it stands for any.
pub const UNKNOWN_DIGIT: char = '?';

/// One line of code that bore a statement out. Its text is masked, and what stood around it is
/// known only by digests.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GroundLine {
    #[serde_with(skip_apply)]
    pub path: String,
    /// From 1. With 0 the ground is the file or folder itself.
    #[serde_with(skip_apply)]
    pub line: u32,
    #[serde_with(skip_apply)]
    pub text: String,
    /// The names, values and words of the statement that it has.
    #[serde_with(skip_apply)]
    pub states: Vec<String>,
    /// Whether it only shows where a named thing is. What else becomes of the line says nothing.
    #[serde(rename = "names_only")]
    pub is_home: bool,
    /// Whether the statement may well mean something else, such as a library's name.
    pub is_loose: bool,
    /// The citation that it was found through. It goes when that does.
    pub citation: Option<String>,
    pub commit: Option<String>,
    pub file_digest: Option<String>,
    /// The definition, key or heading around it.
    pub symbol: Option<String>,
    /// What reopens the bracket and the string that the line begins inside.
    pub opening: String,
    /// How many other lines of the file had the same code.
    pub twins: u32,
    /// How many members it had, if it is a folder or a list that the statement counts or gives.
    pub members: u32,
    /// None if only a fragment of its file was to be had.
    pub setting: Option<Setting>,
}

impl GroundLine {
    pub fn is_place(&self) -> bool {
        self.line == 0
    }
}

/// What stood around a line. Each string is digests of lines, one after another.
#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setting {
    pub neighbours: String,
    /// The conditions that it was under.
    pub conditions: String,
    /// The items of the list that it opens or is in, if the statement gives that list in full.
    pub items: String,
    pub is_deprecated: bool,
}

impl Setting {
    /// The same with only 8 bits of each line, which confirm no guess at it.
    pub fn blurred(&self) -> Self {
        let blur = |marks: &str| {
            let digits = marks.chars().enumerate();
            digits
                .map(|(at, digit)| if at % MARK_DIGITS < 2 { digit } else { UNKNOWN_DIGIT })
                .collect()
        };
        Self {
            neighbours: blur(&self.neighbours),
            conditions: blur(&self.conditions),
            items: blur(&self.items),
            is_deprecated: self.is_deprecated,
        }
    }
}

/// The lines that bore one wording of a statement out, in one state of the code.
pub type Grounds = Vec<GroundLine>;

/// A line that bore a statement out when it was written or vouched for.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ground {
    /// Its file, as it was then.
    pub path: String,
    /// Its line then, from 1.
    pub line: u32,
    /// The code, with secrets masked.
    pub text: String,
    /// The names, values and words of the statement that it has.
    pub states: Vec<String>,
    /// The commit that it was read at.
    pub commit: Option<String>,
}

impl Ground {
    /// Each line once, with all that it states.
    pub(crate) fn all<'g>(lines: impl Iterator<Item = &'g GroundLine>) -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        for GroundLine { path, line, text, states, commit, .. } in
            lines.filter(|it| !it.is_place()).cloned()
        {
            let text = text.trim().to_owned();
            match all.iter_mut().find(|it| (&it.path, it.line, &it.text) == (&path, line, &text)) {
                Some(same) => {
                    let more: Vec<_> =
                        states.into_iter().filter(|it| !same.states.contains(it)).collect();
                    same.states.extend(more);
                }
                None => all.push(Self { path, line, text, states, commit }),
            }
        }
        all
    }
}

/// A reason to think that a statement is no longer true.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sign {
    /// What sort of change it is.
    pub kind: SignKind,
    /// What it makes of the memory by itself: outdated or doubtful.
    pub outlook: Outlook,
    /// What has changed, in a sentence.
    pub text: String,
    /// Where to look: where the code is now, or else where it was. None if it is not about code.
    pub path: Option<String>,
    /// The line there, from 1.
    pub line: Option<u32>,
    /// The commit that did it, if history has it.
    pub commit: Option<String>,
    /// That commit's first line.
    pub subject: Option<String>,
    /// The name of the rule that found it.
    #[serde(default)]
    pub rule: String,
    /// The setting, tool or definition that has changed, where `old` is not its name.
    pub name: Option<String>,
    /// The path, name, value or code as it was.
    pub old: Option<String>,
    /// What stands in its place now.
    pub new: Option<String>,
    /// The file or folder whose deletion explains it.
    pub deleted: Option<String>,
    /// The sentence that it speaks against. None if it is about the statement as a whole.
    pub claim: Option<Claim>,
    /// What would mend that sentence, if engmem can tell.
    pub fix: Option<Fix>,
}

/// A sentence of a statement or a document, and its place there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Claim {
    /// Its words, on one line.
    pub text: String,
    /// Its first line, from 1.
    pub line: u32,
    /// Its bytes in the text, as UTF-8.
    pub bytes: Range<usize>,
    /// The bytes of the path, name or value in it that has gone out of date.
    pub mention: Option<Range<usize>>,
}

impl Sign {
    pub(crate) fn new(kind: SignKind, outlook: Outlook, text: String) -> Self {
        Self {
            kind,
            outlook,
            text,
            path: None,
            line: None,
            commit: None,
            subject: None,
            rule: kind.as_str().replace('_', "-"),
            name: None,
            old: None,
            new: None,
            deleted: None,
            claim: None,
            fix: None,
        }
    }

    /// A digest of what has changed. It is the same however the sign is worded, whichever sentence
    /// it speaks against, and wherever in its file the code has shifted to.
    pub(crate) fn change(&self) -> String {
        let facts = [&self.path, &self.name, &self.old, &self.new];
        let [path, name, old, new] = facts.map(|fact| fact.as_deref().unwrap_or_default());
        digest(&[self.kind.as_str(), path, name, old, new])
    }

    /// Whether the code gives it, and not time or another memory.
    pub fn is_about_code(&self) -> bool {
        self.path.is_some()
    }

    /// Whether it is about one of these files, or about a folder that holds one.
    pub(crate) fn is_in_any(&self, files: &[String]) -> bool {
        let old_path = self.old.iter().filter(|_| self.kind == SignKind::Renamed);
        self.path
            .iter()
            .chain(old_path)
            .any(|place| files.iter().any(|file| is_within(file, place)))
    }

    /// The same for a report, where a secret has no digest. If it is about a file that git
    /// filters, it quotes nothing.
    pub(crate) fn for_a_report(self, is_filtered: impl Fn(&str) -> bool) -> Self {
        if let Some(path) = self.path.as_deref().filter(|path| is_filtered(path)) {
            let text = format!("{} in {path}, {FILTERED}", self.kind_in_words());
            return Self { text, ..self.without_quotes() };
        }
        let [name, old, new] = [&self.name, &self.old, &self.new]
            .map(|fact| fact.as_deref().map(secrets::without_digests));
        let claim = self.claim.map(|it| Claim { text: secrets::without_digests(&it.text), ..it });
        Self { text: secrets::without_digests(&self.text), name, old, new, claim, ..self }
    }

    /// The same with nothing that its sentence or its code says.
    pub(crate) fn without_quotes(self) -> Self {
        Self {
            text: self.kind_in_words(),
            name: None,
            old: None,
            new: None,
            claim: None,
            fix: None,
            ..self
        }
    }

    fn kind_in_words(&self) -> String {
        self.kind.as_str().replace('_', " ")
    }

    /// `path` or `path:N`.
    pub fn place(&self) -> Option<String> {
        let path = self.path.as_ref()?;
        Some(self.line.map_or_else(|| path.clone(), |line| format!("{path}:{line}")))
    }
}

/// What a look at a statement's grounds found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Assessment {
    /// Gravest first.
    pub signs: Vec<Sign>,
    /// Why it cannot be called unaffected, even with no sign.
    pub unknown: Option<String>,
}

impl Assessment {
    pub fn unknown(why: impl Into<String>) -> Self {
        Self { signs: Vec::new(), unknown: Some(why.into()) }
    }

    pub fn outlook(&self) -> Outlook {
        let without_signs =
            if self.unknown.is_some() { Outlook::Unknown } else { Outlook::Unaffected };
        self.signs.iter().map(|sign| sign.outlook).min().unwrap_or(without_signs)
    }
}
