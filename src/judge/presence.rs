//! Whether today's code still has a name. Its letters outlive it in comments, messages, tests and migrations.

use memchr::memmem;

use super::Judge;
use super::home::{definitions, may_be_defined_in, spellings};
use super::mention::{Kind, Mention};
use crate::code::keys::is_in_name;
use crate::code::paths::tail_of;
use crate::code::{Class, Question, SourceFile, is_migration, is_program, is_sideline};

/// Where a name must be to count.
#[derive(Clone, Copy, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Scope {
    /// A function or a type lives only in programs, and not in their messages.
    is_symbol: bool,
    with_sidelines: bool,
    with_migrations: bool,
}

impl Scope {
    /// What is there by this measure is there by any.
    pub const NARROWEST: Self =
        Self { is_symbol: true, with_sidelines: false, with_migrations: false };

    /// For a name that was in this file.
    pub fn from(path: &str, is_symbol: bool) -> Self {
        Self {
            is_symbol: is_symbol && is_program(path),
            with_sidelines: is_sideline(path),
            with_migrations: is_migration(path),
        }
    }

    fn admits(self, path: &str) -> bool {
        (self.with_migrations || !is_migration(path)) && (!self.is_symbol || is_program(path))
    }

    pub fn has(self, file: &SourceFile, wanted: &Mention) -> bool {
        forms(wanted).iter().any(|form| has_in_code(file, form, self.is_symbol))
    }
}

impl Judge<'_> {
    pub(super) fn is_anywhere(&self, wanted: &Mention, scope: Scope) -> bool {
        let tracker = &self.tracker;
        let is_in_code = |form: Mention| {
            let has_it = |file: &SourceFile| {
                let is_own = scope.with_sidelines || !is_sideline(&file.path);
                (is_own || may_be_defined_in(file, &wanted.text))
                    && has_in_code(file, &form, scope.is_symbol)
                    && (is_own || !definitions(file, &wanted.text).is_empty())
            };
            let found =
                || tracker.find_file_among(form.exact_clue(), |it| scope.admits(it), has_it);
            form.keys.is_empty() || found().unwrap_or(true)
        };
        let is_a_file = || {
            let mut places = tracker.ask(Question::EndingIn(tail_of(&wanted.text).into())).paths();
            places.any(|place| scope.with_sidelines || !scope.is_symbol || !is_sideline(&place))
        };
        // Many sentences speak of the same name, and each asks more than once.
        let subject = (wanted.text.clone(), wanted.kind == Kind::Name, scope);
        let search = || forms(wanted).into_iter().any(is_in_code) || is_a_file();
        self.presence
            .get_or_init(&subject, || tracker.remembered(&("is anywhere", &subject), search))
    }
}

/// Whether a file's code has a name in any spelling.
pub fn is_in(file: &SourceFile, mention: &Mention) -> bool {
    forms(mention).iter().any(|form| has_in_code(file, form, false))
}

fn forms(mention: &Mention) -> Vec<Mention> {
    match mention.kind {
        Kind::Word => vec![mention.clone()],
        _ => spellings(&mention.text).iter().map(|spelling| Mention::name(spelling)).collect(),
    }
}

fn has_in_code(file: &SourceFile, form: &Mention, is_symbol: bool) -> bool {
    let is_on = |line: usize| form.is_in(file.line(line)) && form.is_in(file.code_on(line));
    if form.kind != Kind::Name {
        return (0..file.line_count()).any(is_on);
    }
    let places = || memmem::find_iter(file.text.as_bytes(), &form.text);
    let is_whole = |at: usize| form.is_in(file.line(file.line_at(at)));
    // Lexing is slow, and a call or a definition at the start of a line is in no message.
    let is_plain = |at: usize| {
        let line = file.line(file.line_at(at));
        let is_call =
            file.text[at + form.text.len()..].starts_with(['(', '<']) && !line.contains(['"', '`']);
        (!is_symbol || is_call && !file.text[..at].contains("\"\"\"")) && file.is_plainly_code(at)
    };
    let is_in_message = |at: usize| {
        let line = file.line_at(at);
        let token = file.tokens(&(line..line + 1)).iter().find(|token| token.bytes.contains(&at));
        token.is_some_and(|token| {
            let text = file.spelling(token).trim();
            // A string that is the name, or a path to it, may be looked up. A template may call it.
            let is_lookup = text.trim_matches(['"', '\'']).starts_with(is_in_name)
                && !text.contains([' ', '/']);
            token.class == Class::Comment
                || token.class == Class::String && !is_lookup && !text.contains(['{', '<'])
        })
    };
    places().take(8).any(|at| is_plain(at) && is_whole(at))
        || places().any(|at| is_on(file.line_at(at)) && !(is_symbol && is_in_message(at)))
}
