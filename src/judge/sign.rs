//! Making a sign: its rule, its data and its words.

use super::assertion::Assertion;
use super::mention::Mention;
use crate::domain::citation::Pin;
use crate::domain::outlook::{Claim, GroundLine, Sign};
use crate::domain::secrets::mask_random;
use crate::domain::vocabulary::{Outlook, SignKind};

const MAX_QUOTED_CHARS: usize = 90;

/// A rule's name, which people's scripts and baselines may rely on.
pub struct Rule(pub &'static str);

impl Rule {
    /// Any code in `text` must come from a masked file.
    pub fn sign(&self, kind: SignKind, outlook: Outlook, text: String) -> Sign {
        Sign { rule: self.0.to_owned(), ..Sign::new(kind, outlook, mask_random(&text)) }
    }
}

/// What a sign rests on.
pub enum Basis<'a> {
    Ground(&'a Assertion, &'a GroundLine),
    /// Two grounds, as they used to follow each other.
    Order(&'a Assertion, [&'a GroundLine; 2]),
    Citation(&'a Pin),
}

impl<'a> Basis<'a> {
    pub fn grounds(&self) -> Vec<(&'a Assertion, &'a GroundLine)> {
        match *self {
            Self::Ground(assertion, ground) => vec![(assertion, ground)],
            Self::Order(assertion, grounds) => grounds.map(|ground| (assertion, ground)).into(),
            Self::Citation(_) => Vec::new(),
        }
    }
}

impl Sign {
    /// The line counts from 0.
    pub(super) fn at(self, path: &str, line: impl Into<Option<usize>>) -> Self {
        Self { path: Some(path.to_owned()), line: line.into().map(|it| it as u32 + 1), ..self }
    }

    pub(super) fn about(self, name: &str) -> Self {
        Self { name: Some(mask_random(name)), ..self }
    }

    pub(super) fn was(self, old: &str) -> Self {
        Self { old: Some(mask_random(old.trim())), ..self }
    }

    pub(super) fn now(self, new: &str) -> Self {
        Self { new: Some(mask_random(new.trim())), ..self }
    }

    pub(super) fn against(mut self, assertion: &Assertion, mention: Option<&Mention>) -> Self {
        if mention.is_some_and(|mention| mention.is_hedged) {
            self.outlook = Outlook::Doubtful;
        }
        self.claim = Some(Claim {
            text: assertion.written.clone(),
            line: assertion.lines[0] as u32,
            bytes: assertion.sentence.bytes.clone(),
            mention: mention.map(|mention| mention.bytes.clone()),
        });
        self
    }
}

pub fn outdated_if(is_sure: bool) -> Outlook {
    if is_sure { Outlook::Outdated } else { Outlook::Doubtful }
}

pub fn quoted(code: &str) -> String {
    let code = code.trim().trim_end_matches([',', ';', '{']).trim_end().replace('`', "'");
    match code.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("`{}…`", &code[..end]),
        None => format!("`{code}`"),
    }
}
