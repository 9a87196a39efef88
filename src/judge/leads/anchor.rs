//! The code that a sentence rests on, the functions around that, and those that it uses.

use std::collections::BTreeSet;
use std::ops::Range;

use super::piece::Piece;
use crate::code::keys::last_part;
use crate::code::{Class, Tree};
use crate::domain::outlook::Sign;
use crate::domain::vocabulary::CitationState;
use crate::judge::assertion::Assertion;

/// A longer definition is a type or a module, whose changes are mostly about something else.
const MAX_FUNCTION_LINES: usize = 150;

/// A shorter name is defined in many places.
const MIN_NAME_BYTES: usize = 4;

/// What a change gains by being in an anchor's file.
const IN_FILE: f32 = 0.5;

/// What it gains by being in an anchor's function, or in one that is used there. In a change of a
/// few files that is enough by itself, and over years nearly every function has changed.
fn in_function(files: usize) -> f32 {
    0.6 + 40.0 / (files + 10) as f32
}

/// A place in today's code that a sentence is about.
#[derive(Clone, Debug)]
pub struct Anchor {
    pub path: String,
    /// From 0. None for a whole file, and for code that has gone from it.
    pub lines: Option<Range<usize>>,
    /// Whether it is known to have changed.
    pub is_broken: bool,
}

impl Anchor {
    pub fn new(path: &str, lines: Option<Range<usize>>) -> Self {
        Self { path: path.to_owned(), lines, is_broken: false }
    }

    pub fn cited(path: &str, lines: Option<Range<usize>>, state: CitationState) -> Self {
        let lines = lines.filter(|_| state != CitationState::Missing);
        Self { is_broken: state.is_broken(), ..Self::new(path, lines) }
    }

    pub fn of_signs<'s>(signs: impl IntoIterator<Item = &'s Sign>) -> Vec<Self> {
        let anchor = |sign: &Sign| {
            let lines = sign.line.map(|line| (line as usize).saturating_sub(1)..line as usize);
            Some(Self { is_broken: true, ..Self::new(sign.path.as_ref()?, lines) })
        };
        signs.into_iter().filter_map(anchor).collect()
    }

    fn is_in_file_of(&self, piece: &Piece) -> bool {
        self.path == piece.difference.new.path || self.path == piece.difference.old.path
    }
}

pub struct Surroundings<'a> {
    /// Each with the lines of the function around it.
    anchors: Vec<(&'a Anchor, Option<Range<usize>>)>,
    /// The names that those functions use.
    pub used: BTreeSet<String>,
    in_function: f32,
}

impl<'a> Surroundings<'a> {
    /// For a change of so many files.
    pub fn new(tree: &Tree, anchors: &'a [Anchor], files: usize) -> Self {
        let mut used = BTreeSet::new();
        let with_function = |anchor: &'a Anchor| {
            let Some((file, lines)) = tree.file(&anchor.path).zip(anchor.lines.as_ref()) else {
                return (anchor, None);
            };
            let symbol =
                file.symbol_around(lines).filter(|it| it.lines.len() <= MAX_FUNCTION_LINES);
            let function = symbol.map_or(lines.clone(), |symbol| symbol.lines.clone());
            let code = file.tokens(&function).iter().filter(|token| token.class == Class::Code);
            let names =
                code.map(|token| file.spelling(token)).filter(|it| it.len() >= MIN_NAME_BYTES);
            used.extend(names.map(String::from));
            (anchor, Some(function))
        };
        let anchors = anchors.iter().map(with_function).collect();
        Self { anchors, used, in_function: in_function(files) }
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.anchors.iter().map(|(anchor, _)| anchor.path.as_str())
    }

    /// What a piece gains by where it is.
    pub fn nearness(&self, piece: &Piece, assertion: &Assertion) -> f32 {
        let mut own =
            self.anchors.iter().filter(|(anchor, _)| anchor.is_in_file_of(piece)).peekable();
        let in_file = if own.peek().is_some() { IN_FILE } else { 0.0 };
        let lines = &piece.stretch.after;
        let is_used = |name: &str| self.used.contains(name) || assertion.states(name);
        let is_near = own.filter_map(|(_, function)| function.as_ref()).any(|it| meets(it, lines))
            || !self.used.is_empty() && functions_of(piece).any(is_used);
        if is_near { self.in_function } else { in_file }
    }

    /// Whether it may be the change that broke an anchor.
    pub fn points_to(&self, piece: &Piece) -> bool {
        let mut broken =
            self.anchors.iter().filter(|(it, _)| it.is_broken && it.is_in_file_of(piece));
        let is_deleted = piece.difference.new.text.is_empty();
        broken.any(|(anchor, _)| match &anchor.lines {
            Some(lines) if !is_deleted => meets(lines, &piece.stretch.after),
            _ => piece.stretch.before.len() >= piece.stretch.after.len(),
        })
    }
}

/// The names of the functions in which a piece begins and ends, if other code can have used them.
pub fn functions_of(piece: &Piece) -> impl Iterator<Item = &str> {
    let (file, lines) = (&piece.difference.new, &piece.stretch.after);
    let is_usable = !piece.is_sideline && !piece.difference.is_added();
    let ends = [lines.start, lines.end.saturating_sub(1)].into_iter().filter(move |_| is_usable);
    ends.filter_map(|line| file.symbol_around(&(line..line + 1)))
        .filter(|it| it.is_definition && it.lines.len() <= MAX_FUNCTION_LINES)
        .map(|it| last_part(&it.name))
}

/// Lines that were only taken out meet those on either side.
fn meets(lines: &Range<usize>, changed: &Range<usize>) -> bool {
    let slack = usize::from(changed.is_empty());
    lines.start < changed.end + slack && changed.start < lines.end + slack
}
