//! The sign, if any, that one line of a statement's grounds gives.

use std::ops::Range;
use std::sync::Arc;

use super::edit::{Edit, Word, with_its_rest};
use super::fate::{Fate, Sought};
use super::index::is_handwritten;
use super::keys::{has_name, numbers, parts};
use super::setting::{code_on, conditions, count_marks, deprecation, has_mark, items, mark_of};
use super::terms::{Kind, Set, Term};
use super::{Assessor, knob, quoted, sign_at};
use crate::code::{Class, Entry, Purpose, SourceFile, Token};
use crate::domain::outlook::Sign;
use crate::domain::vocabulary::Outlook::{Doubtful, Outdated};
use crate::domain::vocabulary::SignKind;

/// How many other files are read in search of a line that has left its own.
const FILES_SEARCHED: usize = 8;

/// How far from a line the rest of what it did may have gone.
const NEARBY: usize = 3;

/// A successor this certain is not looked for in other files.
const CERTAIN: f32 = 0.8;

pub enum Judgement {
    /// On this line of its own file, if that has changed and it is still there.
    Holds(Option<usize>),
    Sign(Sign),
    Unreadable(String),
}

impl Assessor<'_> {
    /// `followed` is where the tracker found the code that the ground was cited in.
    pub(super) fn judge(&self, sought: &Sought, followed: Option<&str>) -> Judgement {
        let (ground, tree) = (sought.ground, &self.tracker.tree);
        let own = match tree.look(&ground.path) {
            Entry::Text(file) if file.has_digest(ground.file_digest.as_deref()) => {
                return Judgement::Holds(None);
            }
            Entry::Text(file) if is_handwritten(&file.text) => Some(file),
            Entry::Text(_) => {
                return Judgement::Unreadable(format!("{} is too large, or minified", ground.path));
            }
            Entry::Opaque(why) | Entry::Barred(why) => {
                return Judgement::Unreadable(format!("{}: {why}", ground.path));
            }
            Entry::Absent | Entry::Folder => None,
        };
        let followed =
            followed.filter(|path| *path != ground.path).and_then(|path| tree.file(path));
        let near =
            followed.into_iter().chain(own.clone()).filter(|file| is_handwritten(&file.text));
        let mut best = likeliest(near.map(|file| (sought.fate_in(&file), file)));
        if best.as_ref().is_none_or(|(fate, _)| certainty(fate) < CERTAIN) {
            best = likeliest(best.into_iter().chain(self.elsewhere(sought, own.is_none())));
        }
        let sign = match &best {
            Some((Fate::Gone, _)) | None => self.of_loss(sought, own.as_deref()),
            Some((fate, file)) => self.of_fate(sought, fate, file),
        };
        let counts = |sign: &Sign| {
            !ground.names_only
                || matches!(
                    sign.kind,
                    SignKind::Renamed | SignKind::NameGone | SignKind::Deprecated
                )
                || sign.kind == SignKind::ValueChanged
                    && sign.outlook == Outdated
                    && !sought.terms.is_document
        };
        let line = best.and_then(|(fate, file)| {
            fate.line()
                .filter(|&line| file.path == ground.path && sought.is_in_own_symbol(&file, line))
        });
        let is_slight =
            ground.citation.is_none() && sought.terms.weight(sought.had) < knob("SLIGHT", 0.0);
        sign.filter(counts)
            .filter(|sign| !is_slight || sign.outlook == Outdated)
            .map_or(Judgement::Holds(line), Judgement::Sign)
    }

    fn of_fate(&self, sought: &Sought, fate: &Fate, file: &SourceFile) -> Option<Sign> {
        let sign = sought.sign_in(fate, file)?;
        let Fate::Became(line, _) = fate else { return Some(sign) };
        let lost = sought.lost_at(file, *line);
        let Some(name) = sought.terms.each(lost).find_map(|term| self.vanished(term, sought))
        else {
            return Some(sign);
        };
        let edit = sought.edit_to(file, *line);
        Some(match new_name(&edit, name) {
            Some(new) => sign_at(
                SignKind::Renamed,
                Outdated,
                file,
                *line,
                format!("{name} is now called {new}"),
            ),
            None if sign.outlook == Outdated => sign,
            None => sign_at(
                SignKind::NameGone,
                Outdated,
                file,
                *line,
                format!("{name} is no longer anywhere in the code"),
            ),
        })
    }

    fn of_loss(&self, sought: &Sought, own: Option<&SourceFile>) -> Option<Sign> {
        let (ground, terms) = (sought.ground, sought.terms);
        let sign = |kind, outlook, text| Sign {
            path: Some(ground.path.clone()),
            line: Some(ground.line),
            ..Sign::new(kind, outlook, text)
        };
        if let Some(name) = terms.each(sought.had).find_map(|term| self.vanished(term, sought)) {
            return Some(sign(
                SignKind::NameGone,
                Outdated,
                format!("{name} is no longer anywhere in the code"),
            ));
        }
        let is_kept = |file: &SourceFile| {
            let home =
                file.symbols().iter().find(|symbol| Some(&symbol.name) == ground.symbol.as_ref());
            let lines = home.map_or(0..file.line_count(), |symbol| symbol.lines.clone());
            let rare = terms.of_kind(Kind::Name) | if home.is_some() { Set::MAX } else { 0 };
            let found = lines.fold(0, |set, line| set | terms.found_in(code_on(file, line)));
            sought.had & !(found & rare) == 0
        };
        if own.is_some_and(is_kept) && knob("KEPT", 1.0) > 0.0 {
            return None;
        }
        Some(sign(SignKind::Deleted, Doubtful, format!("{} is gone", quoted(&ground.text))))
    }

    /// The name, if it is one that no code has any longer. Comments outlive what they are about.
    fn vanished<'t>(&self, term: &'t Term, sought: &Sought) -> Option<&'t str> {
        let (tree, old) = (&self.tracker.tree, &sought.fragment);
        let is_data = old.syntax().purpose != Purpose::Code;
        let mut tokens = old.tokens(&(1..2)).iter().map(|token| (token.class, old.spelling(token)));
        let name = match term.kind {
            Kind::Number => return None,
            // A plain word names something only if the code had it as a whole name.
            Kind::Word => tokens
                .any(|(class, word)| {
                    class == Class::Code && word.eq_ignore_ascii_case(&term.text)
                        || is_data && has_name(word, &term.text.to_lowercase())
                })
                .then_some(term.text.as_str())?,
            Kind::Name
                if is_data
                    || tokens.any(|(class, word)| {
                        class == Class::String && word.contains(&term.text)
                    }) =>
            {
                &term.text
            }
            // Code can reach `a.b` in many ways.
            Kind::Name => last_part(&term.text),
        };
        let files = Some(self.index.at(tree, None))
            .filter(|files| files.is_whole() && tree.gap().is_none())?;
        let wanted = if term.kind == Kind::Word { Term::word(name) } else { Term::name(name) };
        let has_it = |file: Arc<SourceFile>| {
            let lines = (0..file.line_count()).filter(|&line| wanted.is_in(file.line(line)));
            lines.map(|line| code_on(&file, line)).any(|code| wanted.is_in(code))
        };
        let is_a_file = || {
            name.contains(['.', '/'])
                && tree.listing().iter().any(|path| has_name(path, name.trim_start_matches("./")))
        };
        let is_somewhere = wanted.keys.is_empty()
            || files.holding(&wanted).iter().filter_map(|file| tree.file(&file.path)).any(has_it)
            || is_a_file();
        (!is_somewhere).then_some(name)
    }

    /// Its fate in the other files that have most of what it stated.
    fn elsewhere(&self, sought: &Sought, has_lost_its_file: bool) -> Vec<(Fate, Arc<SourceFile>)> {
        let (ground, tree) = (sought.ground, &self.tracker.tree);
        let own_terms = super::terms::Terms::of(&ground.text);
        let files = self.index.at(tree, None);
        let mut scores = std::collections::BTreeMap::<String, f32>::new();
        for term in own_terms.all.iter().chain(sought.terms.each(sought.had)) {
            let holders = files.holding(term);
            let rarity = (1.0 + files.count() as f32 / (holders.len() + 1) as f32).ln();
            let is_peer = |file: &&Arc<super::index::IndexedFile>| {
                file.path != ground.path
                    && (!file.is_sideline || super::index::is_sideline(&ground.path))
            };
            holders
                .iter()
                .filter(is_peer)
                .for_each(|file| *scores.entry(file.path.clone()).or_default() += rarity);
        }
        let mut ranked = Vec::from_iter(scores);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let renamed = ground
            .commit
            .as_ref()
            .filter(|_| has_lost_its_file)
            .and_then(|commit| tree.names_since(commit, &ground.path).pop());
        let heirs = renamed
            .into_iter()
            .filter_map(|path| tree.file(&path))
            .filter(|file| is_handwritten(&file.text));
        let is_home = |(fate, file): &(Fate, Arc<SourceFile>)| match fate {
            Fate::Stands(lines) => sought.is_at_home(file, lines.start, has_lost_its_file),
            Fate::Became(line, certainty) => {
                *certainty >= knob("AWAY", 0.75)
                    && sought.is_at_home(file, *line, has_lost_its_file)
            }
            _ => false,
        };
        let others = ranked.iter().take(FILES_SEARCHED).filter_map(|(path, _)| tree.file(path));
        let with_fate = |file: Arc<SourceFile>| (sought.fate_in(&file), file);
        heirs.map(with_fate).chain(others.map(with_fate).filter(is_home)).collect()
    }
}

fn certainty(fate: &Fate) -> f32 {
    match fate {
        Fate::Stands(_) => 3.0,
        Fate::TurnedOff(_) => CERTAIN,
        Fate::Became(_, certainty) => *certainty,
        Fate::Gone => 0.0,
    }
}

fn last_part(name: &str) -> &str {
    name.rsplit(['.', ':']).next().unwrap_or(name)
}

/// The first among equals.
fn likeliest(
    fates: impl DoubleEndedIterator<Item = (Fate, Arc<SourceFile>)>,
) -> Option<(Fate, Arc<SourceFile>)> {
    fates.rev().max_by(|a, b| certainty(&a.0).total_cmp(&certainty(&b.0)))
}

/// What stands where `old` did, if one name has simply given way to another.
fn new_name<'e>(edit: &'e Edit, old: &str) -> Option<&'e str> {
    let is_whole = |word: &&Word| word.is_name() || word.is_string && !word.bare().contains(' ');
    let (removed, added) = (
        Vec::from_iter(edit.removed.iter().filter(is_whole)),
        Vec::from_iter(edit.added.iter().filter(is_whole)),
    );
    let position = removed
        .iter()
        .position(|word| has_name(old, word.bare()) || word.bare().eq_ignore_ascii_case(old))?;
    let shares_a_part = |word: &&&Word| {
        parts(word.bare())
            .any(|part| part.len() > 2 && parts(old).any(|own| own.eq_ignore_ascii_case(part)))
    };
    added
        .get(position)
        .filter(|_| removed.len() == added.len() && removed.len() <= 2)
        .or_else(|| added.iter().find(shares_a_part))
        .map(|word| word.bare())
}

impl Sought<'_> {
    /// Code in another file is the same code only if it is unusual, or has its old surroundings.
    fn is_at_home(&self, file: &SourceFile, line: usize, has_lost_its_file: bool) -> bool {
        let is_settings = self.fragment.syntax().purpose == Purpose::Settings;
        let is_telling =
            self.had & self.terms.of_kind(Kind::Name) != 0 || self.had.count_ones() > 1;
        let is_in_place = self.ground.symbol.is_some() && self.is_in_own_symbol(file, line);
        is_telling || is_in_place && (has_lost_its_file || !is_settings)
    }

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
            if setting.items.is_empty() { Vec::new() } else { items(file, line) },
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
                && self.company(file, line) >= knob("GUARD", 0.5)
        })?;
        let shown = |line: usize| quoted(code_on(file.masked(), line));
        let conditions = conditions(file, line);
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

    fn edit_to<'e>(&'e self, file: &'e SourceFile, line: usize) -> Edit<'e> {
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
    fn lost_at(&self, file: &SourceFile, line: usize) -> Set {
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
        let names = Vec::from_iter(
            edit.added
                .iter()
                .filter(|word| word.is_name() && word.text.len() > 3)
                .map(|word| word.text),
        );
        let defines = |other: &usize| {
            let code = code_on(file, *other);
            code.split_once('=')
                .is_some_and(|(left, _)| names.iter().any(|name| has_name(left, name)))
        };
        let defined = (0..if lost == 0 { 0 } else { file.line_count() })
            .filter(defines)
            .fold(0, |set, other| set | found(other..other + 2));
        // Where a line has been rewritten, and not just had a word replaced, its work may have been spread out.
        let reach = if edit.removed.len() > knob("REWRITE", 3.0) as usize {
            knob("FAR", 10.0) as usize
        } else {
            NEARBY
        };
        let around = if file.syntax().purpose == Purpose::Settings {
            0
        } else {
            found(line.saturating_sub(reach)..own.end + reach)
        };
        lost & !((around | defined) & movable)
    }

    fn of_edit(&self, file: &SourceFile, line: usize) -> Option<Sign> {
        let (terms, edit, lost) = (self.terms, self.edit_to(file, line), self.lost_at(file, line));
        let sign = |kind, outlook, text| Some(sign_at(kind, outlook, file, line, text));
        let (old_code, new_code) = (self.ground.text.trim(), code_on(file.masked(), line));
        let differs = |old: &str, new: &str| {
            format!("{} is now {new}, not {old}", edit.subject().unwrap_or("the value"))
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
        let is_doubtful = terms.weight(lost) >= knob("LOST", 1.0)
            || changes_logic
                && edit.removed.len() + edit.added.len() <= knob("LOGIC", 2.0) as usize;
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
