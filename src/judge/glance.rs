//! Telling from plain text which lines cannot make a sentence outdated. That spares `check` lexing
//! and parsing nearly all the files that a sound document leads to.

use itertools::Itertools;

use super::Judge;
use super::assertion::Assertion;
use super::mention::{Kind, Mention};
use super::rules::name_gone;
use super::search::MAX_LINE_BYTES;
use crate::code::keys::{number_key, numbers};
use crate::code::{SourceFile, is_handwritten};

/// How far a list may reach on each side of one of its lines.
const LIST_REACH: usize = 40;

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
            spellings.iter().flat_map(|it| old.text.match_indices(it).map(|(at, _)| at)).collect()
        };
        let at_stake = assertion.mentions.iter().filter(|it| {
            it.kind == Kind::Number
                || it.is_quoted && !it.is_reference()
                || self.may_have_gone(it, old)
        });
        let may_outdate = |line: usize| self.line_may_outdate(assertion, old, line);
        self.has_changed(old)
            && is_handwritten(&old.text)
            && (assertion.is_exclusive()
                || at_stake.flat_map(places).map(|at| old.line_at(at)).unique().any(may_outdate))
    }

    pub(super) fn line_may_outdate(
        &self,
        assertion: &Assertion,
        old: &SourceFile,
        line: usize,
    ) -> bool {
        if old.line(line).len() > MAX_LINE_BYTES {
            return false;
        }
        let text = old.line(line).trim();
        let mut had = assertion.each(assertion.found_in(text));
        let is_at_stake =
            had.any(|it| assertion.is_value_on(text, it) || self.may_have_gone(it, old));
        let may_be_list =
            text.contains([',', '[', ':']) || text.ends_with(['(', '{']) || text.starts_with('-');
        let is_listed = assertion.is_exclusive() && may_be_list;
        if !is_at_stake && !is_listed {
            return false;
        }
        let Some(new) = self.tracker.tree.file(&old.path) else { return true };
        let around: Vec<_> =
            old.lines(line.saturating_sub(LIST_REACH)..line + LIST_REACH).collect();
        let whole = format!("{}\n", old.line(line));
        is_at_stake && new.text.matches(&whole).count() < old.text.matches(&whole).count().max(1)
            || is_listed && !new.text.contains(&around.join("\n"))
    }

    fn may_have_gone(&self, mention: &Mention, old: &SourceFile) -> bool {
        match mention.kind {
            Kind::Word if !mention.is_quoted => name_gone::may_be_name(mention, false, &old.path),
            Kind::Word | Kind::Name => !name_gone::is_present(self, mention),
            _ => false,
        }
    }
}
