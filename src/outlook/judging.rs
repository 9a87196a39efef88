//! The sign, if any, that one line of a statement's grounds gives.

use std::sync::Arc;

use super::assessor::Assessor;
use super::edit::{Edit, Word};
use super::fate::{Fate, Sought};
use super::setting::{code_on, speaks_of_deprecation};
use super::terms::{Kind, Set, Term, Terms};
use super::wording::{quoted, sign_at};
use crate::code::keys::{has_name, last_part, parts};
use crate::code::{Class, Entry, Purpose, Question, SourceFile, is_handwritten};
use crate::domain::outlook::Sign;
use crate::domain::vocabulary::Outlook::{Doubtful, Outdated};
use crate::domain::vocabulary::SignKind;

/// How many other files are read in search of a line that has left its own.
const FILES_SEARCHED: usize = 8;

/// A successor this certain is not looked for in other files.
const CERTAIN: f32 = 0.8;

/// Among so many lines, some are alike by chance.
const LEAST_CERTAINTY_ELSEWHERE: f32 = 0.75;

pub enum Judgement {
    /// On this line of its own file, if that has changed and the statement speaks of an order.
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
        // Following a line is slow. For a document, it is enough that its names still exist.
        if sought.terms.is_document
            && !own.as_ref().is_some_and(|file| speaks_of_deprecation(&file.text))
            && sought.terms.each(sought.had).all(|term| self.vanished(term, sought).is_none())
        {
            return Judgement::Holds(None);
        }
        let followed =
            followed.filter(|path| *path != ground.path).and_then(|path| tree.file(path));
        let near =
            followed.into_iter().chain(own.clone()).filter(|file| is_handwritten(&file.text));
        let mut best = likeliest(near.map(|file| (sought.fate_in(&file), file)));
        // A setting that has left a section that is still there is no longer part of it.
        let has_left = own.as_ref().is_some_and(|file| {
            file.syntax().purpose == Purpose::Settings && sought.has_own_symbol(file)
        });
        if !has_left && best.as_ref().is_none_or(|(fate, _)| certainty(fate) < CERTAIN) {
            best = likeliest(best.into_iter().chain(self.elsewhere(sought, own.is_none())));
        }
        if matches!(best, Some((Fate::Gone, _)) | None)
            && let Some(place) = self.tracker.hiding_place(ground.text.trim(), &ground.path)
        {
            return Judgement::Unreadable(format!("{}: its code may be {place}", ground.path));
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
        let line = best.filter(|_| sought.terms.is_about_order).and_then(|(fate, file)| {
            fate.line()
                .filter(|&line| file.path == ground.path && sought.is_in_own_symbol(&file, line))
        });
        sign.filter(counts).map_or(Judgement::Holds(line), Judgement::Sign)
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
        if own.is_some_and(is_kept) {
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
        let wanted = if term.kind == Kind::Word { Term::word(name) } else { Term::name(name) };
        let has_it = |file: &SourceFile| {
            let mut lines = file.text.lines().enumerate().filter(|(_, text)| wanted.is_in(text));
            (wanted.kind != Kind::Name || wanted.is_in(&file.text))
                && lines.any(|(line, _)| wanted.is_in(code_on(file, line)))
        };
        // The name is usually still in its own file, which saves searching the others.
        if wanted.keys.is_empty() || tree.file(&sought.ground.path).is_some_and(|it| has_it(&it)) {
            return None;
        }
        let is_a_file = || {
            let question = Question::FileCalled(name.trim_start_matches("./").to_owned());
            name.contains(['.', '/']) && !self.tracker.ask(question).found.is_empty()
        };
        // Many statements speak of the same name, and each asks more than once.
        let subject = ("is anywhere", name, wanted.kind == Kind::Name);
        let is_somewhere = self.tracker.remembered(&subject, || {
            self.tracker.may_be_anywhere(wanted.clue(), has_it) || is_a_file()
        });
        let is_hidden = || self.tracker.hiding_place(name, &sought.ground.path).is_some();
        (!is_somewhere && !is_hidden()).then_some(name)
    }

    /// Its fate in the file that its own has become, and in those that have most of what it stated.
    fn elsewhere(&self, sought: &Sought, has_lost_its_file: bool) -> Vec<(Fate, Arc<SourceFile>)> {
        let (ground, tree) = (sought.ground, &self.tracker.tree);
        let renamed = ground
            .commit
            .as_ref()
            .filter(|_| has_lost_its_file)
            .and_then(|commit| self.tracker.names_since(commit, &ground.path).pop());
        let heirs = renamed
            .into_iter()
            .filter_map(|path| tree.file(&path))
            .filter(|file| is_handwritten(&file.text));
        let is_home = |(fate, file): &(Fate, Arc<SourceFile>)| match fate {
            Fate::Stands(lines) => sought.is_at_home(file, lines.start, has_lost_its_file),
            Fate::Became(line, certainty) => {
                *certainty >= LEAST_CERTAINTY_ELSEWHERE
                    && sought.is_at_home(file, *line, has_lost_its_file)
            }
            _ => false,
        };
        // If only names are checked, it does not matter where the line has moved to.
        let likely = if ground.names_only { Vec::new() } else { self.likely_homes(sought) };
        let others = likely.iter().filter_map(|path| tree.file(path));
        let with_fate = |file: Arc<SourceFile>| (sought.fate_in(&file), file);
        heirs.map(with_fate).chain(others.map(with_fate).filter(is_home)).collect()
    }

    fn likely_homes(&self, sought: &Sought) -> Vec<String> {
        let ground = sought.ground;
        let own_terms = Terms::of(&ground.text);
        let clues = own_terms.all.iter().chain(sought.terms.each(sought.had)).map(Term::clue);
        let (except, limit) = (ground.path.clone(), FILES_SEARCHED);
        self.tracker
            .ask(Question::HoldingMost { clues: clues.collect(), except, limit })
            .paths()
            .collect()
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
        edit.removed.iter().filter(is_whole).collect::<Vec<_>>(),
        edit.added.iter().filter(is_whole).collect::<Vec<_>>(),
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
}
