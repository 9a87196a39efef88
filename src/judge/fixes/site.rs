//! The words that a fix is for, and the ways to change them that every sort of fix has.

use std::ops::Range;

use crate::domain::fix::Fix;
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::splice::{Splice, disjoint};
use crate::domain::vocabulary::Applicability;
use crate::judge::Judge;
use crate::judge::assertion::{Assertion, mentions_in};
use crate::judge::mention::Mention;
use crate::prose::{Form, entry};

/// How an author may have written a path or a name.
const SPELLINGS: [fn(&str) -> String; 7] = [
    str::to_owned,
    |it| it.replace('_', "\\_"),
    |it| it.replace(' ', "%20"),
    |it| it.replace('/', "\\"),
    |it| it.replace('/', "\\\\"),
    |it| it.replace('/', "."),
    |it| it.replace('/', "::"),
];

pub struct Site<'a> {
    pub judge: &'a Judge<'a>,
    pub sign: &'a Sign,
    pub assertion: &'a Assertion,
    pub ground: &'a GroundLine,
    pub mention: &'a Mention,
}

pub fn fix(is_safe: bool, old: &str, new: &str, edits: impl IntoIterator<Item = Splice>) -> Fix {
    let applicability = if is_safe { Applicability::Safe } else { Applicability::Unsafe };
    Fix { applicability, old: old.to_owned(), new: new.to_owned(), edits: disjoint(edits) }
}

impl<'a> Site<'a> {
    pub fn source(&self) -> &'a str {
        &self.assertion.source
    }

    /// Each of the sentence's mentions, as often as it has it.
    pub fn all_mentions(&self) -> Vec<Mention> {
        mentions_in(self.source(), &self.assertion.sentence)
    }

    /// The bytes of a mention, each time that the sentence has it.
    pub fn places_of(&self, mention: &Mention) -> Vec<Range<usize>> {
        let is_same = |it: &Mention| it.kind == mention.kind && it.text == mention.text;
        self.all_mentions().into_iter().filter(is_same).map(|it| it.bytes).collect()
    }

    /// What stands before a mention in its command, if it is in a command or in code of several words.
    pub fn command_before(&self, mention: &Mention) -> Option<&'a str> {
        let sentence = &self.assertion.sentence;
        let lead = self.source().get(sentence.bytes.start..mention.bytes.start)?;
        let lead = match sentence.form {
            Form::Command { .. } => lead,
            _ => {
                let (_, lead) =
                    lead.rsplit_once('`').filter(|_| lead.matches('`').count() % 2 == 1)?;
                Some(lead).filter(|it| {
                    !it.is_empty() || self.source()[mention.bytes.end..].starts_with(' ')
                })?
            }
        };
        lead.rsplit(['&', '|', ';', '$']).next().map(str::trim_start)
    }

    /// Puts `new` for the first `old` within some bytes, spelled as that is.
    pub fn replace(&self, within: &Range<usize>, old: &str, new: &str) -> Option<Splice> {
        SPELLINGS.iter().find_map(|spelled| {
            let old = spelled(old);
            let at = within.start + self.source()[within.clone()].find(&old)?;
            Some(Splice::new(at..at + old.len(), spelled(new)))
        })
    }

    /// Takes out the item or the row that is all about the mention, as `- old.rs: the parser` is.
    pub fn without_entry(&self, name: &str) -> Option<Fix> {
        let sentence = &self.assertion.sentence;
        let is_own = |link: &&crate::prose::Link| link.at == 0 && link.bytes == self.mention.bytes;
        let is_subject = sentence.links.iter().any(|link| is_own(&link))
            || sentence.text.starts_with(&self.mention.text);
        let rest = self.source().get(self.mention.bytes.end..sentence.bytes.end)?;
        let rest = rest.trim_start_matches(['`', '*', '(', ')', '/']).trim_start();
        let is_described = rest.is_empty() || rest.starts_with(['-', '–', '—', ':', '|']);
        let lines = entry::item(self.source(), sentence.bytes.start)?;
        (sentence.form == Form::Prose && is_subject && is_described)
            .then(|| fix(false, name, "", [Splice::remove(lines)]))
    }
}
