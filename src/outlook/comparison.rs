//! Comparing one line of a statement's grounds with what has become of it.

use std::ops::Range;

use super::edit::{Edit, Word, with_its_rest};
use super::fate::{Fate, Sought};
use super::setting::{code_on, count_marks, deprecation, has_mark, mark_of};
use super::terms::{Kind, Set, Term};
use super::wording::{quoted, sign_at};
use crate::code::keys::{has_name, last_part, numbers};
use crate::code::{Purpose, SourceFile};
use crate::domain::outlook::Sign;
use crate::domain::vocabulary::Outlook::{Doubtful, Outdated};
use crate::domain::vocabulary::SignKind;

/// How far from a line the rest of what it did may have gone.
pub(super) const NEARBY: usize = 3;

/// The share of its neighbours that a line has kept, if the code was not rearranged.
const SAME_PLACE: f32 = 0.5;

/// The share of its stated terms that a line may lose to a change of wording.
const TOLERATED_LOSS: f32 = 0.34;

/// An edit of so few words, one of them a `not` or the like, was made to change what the line does.
const SMALL_EDIT: usize = 2;

impl Sought<'_> {
    /// The sign that this one file gives.
    pub(super) fn sign_in(&self, fate: &Fate, file: &SourceFile) -> Option<Sign> {
        match fate {
            Fate::Stands(lines) => {
                self.of_setting(file, lines.start).or_else(|| self.of_guard(file, lines.start))
            }
            Fate::Became(line, _) => {
                self.of_edit(file, *line).or_else(|| self.of_setting(file, *line))
            }
            Fate::TurnedOff(line) => Some(sign_at(
                SignKind::TurnedOff,
                Doubtful,
                file,
                *line,
                format!("{} is commented out", quoted(&self.ground.text)),
            )),
            Fate::Gone => None,
        }
    }

    fn of_setting(&self, file: &SourceFile, line: usize) -> Option<Sign> {
        let setting = self.ground.setting.as_ref()?;
        let shown = |line: usize| quoted(code_on(file.masked(), line));
        if let Some(mark) = deprecation(file, line).filter(|_| !setting.is_deprecated) {
            let name = file
                .symbol_around(&(line..line + 1))
                .map_or_else(|| shown(line), |symbol| symbol.name.clone());
            return Some(sign_at(
                SignKind::Deprecated,
                Doubtful,
                file,
                mark,
                format!("{name} is now marked as deprecated"),
            ));
        }
        let (items, listed) = (
            if setting.items.is_empty() { Vec::new() } else { file.list_items(line) },
            count_marks(&setting.items),
        );
        let outlook = if self.terms.is_exclusive { Outdated } else { Doubtful };
        if items.len() > listed
            && let Some(&new) =
                items.iter().find(|&&item| !has_mark(&setting.items, &mark_of(file, item)))
        {
            return Some(sign_at(
                SignKind::ListChanged,
                outlook,
                file,
                new,
                format!("the list has gained {}", shown(new)),
            ));
        }
        if (1..listed).contains(&items.len()) {
            return Some(sign_at(
                SignKind::ListChanged,
                outlook,
                file,
                line,
                format!("the list is down from {listed} items to {}", items.len()),
            ));
        }
        None
    }

    /// Where the code around it has been rearranged too, a new condition is more often an old one in a new form.
    fn of_guard(&self, file: &SourceFile, line: usize) -> Option<Sign> {
        let setting = self.ground.setting.as_ref().filter(|_| {
            self.ground.opening.trim_matches(['{', ' ']).is_empty()
                && self.company(file, line) >= SAME_PLACE
        })?;
        let shown = |line: usize| quoted(code_on(file.masked(), line));
        let conditions = file.conditions(line);
        let is_new = |header: &&usize| !has_mark(&setting.conditions, &mark_of(file, **header));
        let new = conditions
            .iter()
            .find(is_new)
            .filter(|_| conditions.len() > count_marks(&setting.conditions))?;
        Some(sign_at(
            SignKind::Guarded,
            Doubtful,
            file,
            *new,
            format!("{} is now under {}", shown(line), shown(*new)),
        ))
    }

    pub(super) fn edit_to<'e>(&'e self, file: &'e SourceFile, line: usize) -> Edit<'e> {
        let was_whole = self
            .fragment
            .tokens(&(1..2))
            .iter()
            .map(|token| token.bracket_step(&self.fragment.text))
            .sum::<i32>()
            <= 0;
        Edit::between(
            (&self.fragment, 1..2),
            (file.masked(), if was_whole { with_its_rest(file, line) } else { line..line + 1 }),
        )
    }

    /// What it stated that its successor does not, even with the lines around it and the constants that it uses.
    pub(super) fn lost_at(&self, file: &SourceFile, line: usize) -> Set {
        let found = |lines: Range<usize>| {
            lines.fold(0, |set, line| set | self.terms.found_in(code_on(file, line)))
        };
        let (own, edit) = (with_its_rest(file, line), self.edit_to(file, line));
        let is_reached = |term: &Term| {
            term.kind == Kind::Name
                && term.text.contains('.')
                && edit
                    .removed
                    .iter()
                    .all(|word| !word.is_string && word.text != last_part(&term.text))
                && file.syntax().purpose == Purpose::Code
        };
        let lost = self.had & !found(own.clone()) & !self.terms.such_that(is_reached);
        let is_replaced = edit.added.iter().any(Word::is_number);
        let movable = if is_replaced { !self.terms.of_kind(Kind::Number) } else { Set::MAX };
        let names: Vec<_> = edit
            .added
            .iter()
            .filter(|word| word.is_name() && word.text.len() > 3)
            .map(|word| word.text)
            .collect();
        let defines = |other: &usize| {
            let code = code_on(file, *other);
            code.split_once('=')
                .is_some_and(|(left, _)| names.iter().any(|name| has_name(left, name)))
        };
        let defined = (0..if lost == 0 { 0 } else { file.line_count() })
            .filter(defines)
            .fold(0, |set, other| set | found(other..other + 2));
        let around = if file.syntax().purpose == Purpose::Settings {
            0
        } else {
            found(line.saturating_sub(NEARBY)..own.end + NEARBY)
        };
        lost & !((around | defined) & movable)
    }

    fn of_edit(&self, file: &SourceFile, line: usize) -> Option<Sign> {
        let (terms, edit, lost) = (self.terms, self.edit_to(file, line), self.lost_at(file, line));
        let sign = |kind, outlook, text| Some(sign_at(kind, outlook, file, line, text));
        let (old_code, new_code) = (self.ground.text.trim(), code_on(file.masked(), line));
        let differs = |old: &str, new: &str| {
            let subject = edit.subject(old, self.ground.symbol.as_deref());
            format!("{} is now {new}, not {old}", subject.unwrap_or("the value"))
        };
        let old_number = numbers(old_code)
            .find(|(_, number)| terms.found_in(number) & lost & terms.of_kind(Kind::Number) != 0);
        let new_numbers =
            numbers(new_code).filter(|(_, new)| numbers(old_code).all(|(_, old)| old != *new));
        if let Some((at, old)) = old_number
            && let Some((_, new)) = new_numbers.min_by_key(|(new_at, _)| new_at.abs_diff(at))
        {
            return sign(SignKind::ValueChanged, Outdated, differs(old, new));
        }
        let is_value = |word: &Word| {
            word.is_string
                || word.is_number()
                || file.syntax().purpose == Purpose::Settings
                || matches!(word.text, "true" | "false" | "True" | "False")
        };
        if let ([old], [new]) = (&edit.removed[..], &edit.added[..])
            && is_value(old)
            && is_value(new)
        {
            let is_stated = terms.found_in(old.text) & lost != 0 && !old.bare().contains(' ');
            let is_switch = old.is_logic() && new.is_logic();
            if is_stated || is_switch {
                return sign(
                    SignKind::ValueChanged,
                    if is_stated { Outdated } else { Doubtful },
                    differs(old.text, new.text),
                );
            }
        }
        let is_literal = |word: &&Word| word.is_string && !word.bare().contains(' ');
        let old_literal = edit
            .removed
            .iter()
            .filter(is_literal)
            .find(|word| terms.each(lost).any(|term| term.text == word.bare()));
        if let Some((old, new)) = old_literal.zip(edit.added.iter().rfind(is_literal)) {
            return sign(SignKind::ValueChanged, Outdated, differs(old.text, new.text));
        }
        let is_list = edit.removed.is_empty()
            && old_code.matches(',').count() > 0
            && self.had.count_ones() > 1;
        if let Some(item) = edit.added.iter().find(|word| word.is_string).filter(|_| is_list) {
            return sign(
                SignKind::ListChanged,
                if terms.is_exclusive { Outdated } else { Doubtful },
                format!("the list has gained {}", item.text),
            );
        }
        let changes_logic = edit.removed.iter().chain(&edit.added).any(Word::is_logic);
        let is_doubtful = terms.weight(lost) > TOLERATED_LOSS * terms.weight(self.had)
            || changes_logic && edit.removed.len() + edit.added.len() <= SMALL_EDIT;
        is_doubtful.then(|| {
            sign_at(
                SignKind::Edited,
                Doubtful,
                file,
                line,
                format!("{} is now {}", quoted(old_code), quoted(new_code)),
            )
        })
    }
}
