//! Telling from plain text which lines cannot make a sentence outdated. That spares `check` lexing
//! and parsing nearly all the files that a sound document leads to.

use std::cell::LazyCell;

use itertools::Itertools;
use memchr::memmem;

use super::Judge;
use super::assertion::{Assertion, Set};
use super::collection::block_around;
use super::mention::{Kind, Mention};
use super::rules::name_gone;
use super::search::{MAX_LINE_BYTES, PROVING_WORDS};
use crate::code::keys::{number_key, numbers};
use crate::code::{SourceFile, indentation, is_handwritten, is_program};

/// How many items of a list are looked at.
const LIST_REACH: usize = 40;

const MAX_WORDS_OF_A_LINE: usize = 10;

impl Judge<'_> {
    pub(super) fn has_changed(&self, old: &SourceFile) -> bool {
        !self.tracker.is_untouched(&old.path, true, Some(old.digest()))
    }

    /// Whether any line of an old file may.
    pub(super) fn file_may_outdate(&self, assertion: &Assertion, old: &SourceFile) -> bool {
        let places = |mention: &Mention| -> Vec<usize> {
            if mention.kind == Kind::Number {
                let stated = numbers(&old.text)
                    .filter(|(_, it)| it.contains('.') || mention.keys.contains(&number_key(it)));
                return stated.map(|(at, _)| at).collect();
            }
            let spellings = [mention.text.clone(), mention.text.to_lowercase()];
            spellings
                .iter()
                .dedup()
                .flat_map(|it| memmem::find_iter(old.text.as_bytes(), it))
                .collect()
        };
        let at_stake = assertion.mentions.iter().filter(|it| {
            it.kind == Kind::Number
                || it.is_quoted && !it.is_reference()
                || self.may_have_gone(it, old)
        });
        let may_outdate = |line: usize| self.may_have_lost(assertion, old, line);
        let lines = || at_stake.flat_map(places).map(|at| old.line_at(at)).unique();
        let in_lists = || (0..old.line_count()).filter(|line| may_be_list(old.line(*line).trim()));
        let is_listed = |line| self.may_be_changed_list(assertion, old, line);
        self.has_changed(old)
            && is_handwritten(&old.text)
            && (lines().any(may_outdate) || assertion.is_exclusive() && in_lists().any(is_listed))
    }

    pub(super) fn line_may_outdate(
        &self,
        assertion: &Assertion,
        old: &SourceFile,
        line: usize,
    ) -> bool {
        self.may_have_lost(assertion, old, line)
            || assertion.is_exclusive() && self.may_be_changed_list(assertion, old, line)
    }

    /// Whether a line has gone that had a value of the sentence, or a name that has gone too.
    fn may_have_lost(&self, assertion: &Assertion, old: &SourceFile, line: usize) -> bool {
        let (text, new) =
            (old.line(line).trim(), LazyCell::new(|| self.tracker.tree.file(&old.path)));
        let is_lost = || {
            let whole = format!("{}\n", old.line(line));
            let count = |file: &SourceFile| memmem::find_iter(file.text.as_bytes(), &whole).count();
            new.as_ref().is_none_or(|new| count(new) < count(old).max(1))
        };
        // A value is surely another one only in the same file.
        let is_at_stake = |it| {
            assertion.is_value_on(text, it) && new.is_some()
                || may_prove(assertion, is_program(&old.path), text) && self.may_have_gone(it, old)
        };
        old.line(line).len() <= MAX_LINE_BYTES
            && assertion.each(assertion.found_in(text)).any(is_at_stake)
            && is_lost()
    }

    /// Whether a line may open or be in a list that the sentence gives, and that is no longer the same.
    fn may_be_changed_list(&self, assertion: &Assertion, old: &SourceFile, line: usize) -> bool {
        let text = old.line(line).trim();
        if text.len() > MAX_LINE_BYTES || !may_be_list(text) {
            return false;
        }
        let had = assertion.found_in(text);
        let is_proof = may_list_values(text)
            && assertion.each(had & assertion.values()).any(|it| assertion.is_value_on(text, it))
            || had.count_ones() > 1 && is_program(&old.path) && may_fill_a_line(assertion);
        let is_changed = || {
            let new = self.tracker.tree.file(&old.path);
            new.is_none_or(|new| !new.text.contains(block_around(old, line)))
        };
        let is_given = |depth: usize, lines: &mut dyn Iterator<Item = usize>| {
            let inside =
                lines.map(|it| old.line(it)).filter(|it| it.contains(char::is_alphanumeric));
            let items = inside
                .take_while(|it| indentation(it) >= depth)
                .filter(|it| indentation(it) == depth);
            let counts = items.take(LIST_REACH).counts_by(|item| assertion.found_in(item) != 0);
            counts.get(&true) >= counts.get(&false)
        };
        let (own, next) = (indentation(old.line(line)), indentation(old.line(line + 1)));
        is_proof
            && (text.contains(',') && had.count_ones() > 1
                || is_given(own.max(next), &mut (line + 1..old.line_count())))
            && is_changed()
    }

    fn may_have_gone(&self, mention: &Mention, old: &SourceFile) -> bool {
        match mention.kind {
            Kind::Word if !mention.is_quoted => name_gone::may_be_name(mention, false, &old.path),
            Kind::Word | Kind::Name => !name_gone::is_present(self, mention),
            _ => false,
        }
    }
}

fn may_be_list(code: &str) -> bool {
    code.contains([',', '[', ':']) || code.ends_with(['(', '{']) || code.starts_with('-')
}

/// Whether one line of a list, with what it stands under, can have most of a sentence.
pub(super) fn may_fill_a_line(assertion: &Assertion) -> bool {
    let has_items = assertion.says(&["and", "or"])
        || assertion
            .mentions
            .iter()
            .any(|it| it.is_quoted || matches!(it.kind, Kind::Name | Kind::List { .. }));
    has_items && (PROVING_WORDS..=MAX_WORDS_OF_A_LINE).contains(&assertion.count_words(Set::MAX))
}

pub(super) fn may_list_values(code: &str) -> bool {
    code.contains([',', '['])
}

/// Whether a line has enough of a sentence for a search of the repository to take it.
pub(super) fn may_prove(assertion: &Assertion, is_program: bool, code: &str) -> bool {
    let had = assertion.found_in(code);
    is_program && assertion.count_words(had) > 1
        || assertion.each(had & assertion.values()).any(|it| assertion.is_value_on(code, it))
}
