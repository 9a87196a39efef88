//! Code that someone asks about, and the one rule for whether a citation bears on it.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::Serialize;
use strsim::damerau_levenshtein;

use super::inspect::Inspector;
use super::memory::{Citation, Memory};
use crate::code::Tracker;
use crate::domain::citation::{Span, is_within};
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::reference::{Part, Reference};
use crate::domain::scope::{any_of, is_pattern, reaches_into, stem};
use crate::parallel;
use crate::store::PinnedPlace;

/// A path that differs from another by no more letters than this may be a slip for it.
const SLIP: usize = 2;

/// How closely a citation bears on some code, closest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Bearing {
    /// It cites lines of that code.
    Lines,
    /// It cites the file as a whole, or something inside the folder that was asked about.
    File,
    /// It cites a folder that the code is in.
    Folder,
    /// It names the symbol that was asked about.
    Name,
}

/// It puts the nearer of two folders first.
pub type Nearness = (Bearing, Reverse<usize>);

pub struct Place {
    /// The file or folder that holds all of it.
    path: String,
    pattern: Option<Pattern>,
    lines: Option<Span>,
}

struct Pattern {
    text: String,
    matches: Box<dyn Fn(&str) -> bool + Sync>,
}

impl Place {
    /// `path` is in its stored form, and is taken to the letter.
    pub fn whole(path: &str) -> Self {
        Self { path: path.to_owned(), pattern: None, lines: None }
    }

    fn nearness(&self, citation: &Citation, is_folder: impl Fn(&str) -> bool) -> Option<Nearness> {
        let cited = citation.path.as_str();
        let is_inside = is_within(cited, &self.path)
            && self.pattern.as_ref().is_none_or(|Pattern { text, matches }| {
                matches(cited) || is_folder(cited) && reaches_into(text, cited)
            });
        match citation.span() {
            Some(lines) => (is_inside && self.lines.is_none_or(|asked| asked.overlaps(lines)))
                .then_some((Bearing::Lines, Reverse(0))),
            None if is_inside => Some((Bearing::File, Reverse(0))),
            None => is_within(&self.path, cited).then_some((Bearing::Folder, Reverse(cited.len()))),
        }
    }
}

/// Whether a pin's file is no longer as it was, so that the code could be anywhere.
pub fn is_disturbed(tracker: &Tracker, place: &PinnedPlace) -> bool {
    !tracker.is_untouched(&place.path, place.has_lines, place.file_digest.as_deref())
}

impl Inspector<'_> {
    /// Each is a path, a pattern, `path:N`, `path:N-M` or `path#Symbol`, as someone typed it.
    pub fn places(&self, typed: &[String]) -> Result<Vec<Place>> {
        let places = typed.iter().map(|typed| self.place(typed)).collect::<Result<Vec<_>>>()?;
        for place in &places {
            self.observations.borrow_mut().remarks.extend(self.slip_in(&place.path)?);
        }
        Ok(places)
    }

    /// A mistyped path must not look like one about which nothing is known. It is no error, since
    /// the file may be about to be made.
    fn slip_in(&self, path: &str) -> Result<Option<String>> {
        if self.tracker.checkout().root().join(path).symlink_metadata().is_ok()
            || self.reader.watched_paths()?.iter().any(|cited| is_within(cited, path))
        {
            return Ok(None);
        }
        let distance = |other: &str| {
            let is_namesake = other.rsplit('/').next() == path.rsplit('/').next();
            let edits = (other.len().abs_diff(path.len()) <= SLIP)
                .then(|| damerau_levenshtein(other, path));
            edits.filter(|edits| *edits <= SLIP).or(is_namesake.then_some(SLIP + 1))
        };
        let near = self.tracker.files().iter().filter_map(|other| Some((distance(other)?, other)));
        let guess = near.min().map(|(_, other)| format!("; did you mean {other}?"));
        Ok(Some(format!("there is no file or folder {path}{}", guess.unwrap_or_default())))
    }

    fn place(&self, typed: &str) -> Result<Place> {
        let checkout = self.tracker.checkout();
        // A file may be called `a:2` or `{a,b}`.
        if let Some(path) = checkout
            .relative(typed)
            .ok()
            .filter(|path| !typed.is_empty() && checkout.root().join(path).exists())
        {
            return Ok(Place::whole(&path));
        }
        if is_pattern(typed) {
            let text = checkout.relative(typed)?;
            let (folder, matches) =
                (Place::whole(stem(&text)), Box::new(any_of(std::slice::from_ref(&text))));
            return Ok(Place { pattern: Some(Pattern { text, matches }), ..folder });
        }
        let reference = Reference::parse(typed)?;
        let lines = match &reference.part {
            Part::Whole => None,
            Part::Lines(lines) => Some(*lines),
            Part::Symbol(_) => self.tracker.pin(&reference)?.lines,
        };
        Ok(Place { lines, ..Place::whole(&checkout.relative(&reference.path)?) })
    }

    /// Of its nearest citation. None if it has nothing to do with these places.
    pub fn nearness(&self, memory: &Memory, places: &[Place]) -> Option<Nearness> {
        let is_folder = |path: &str| self.tracker.checkout().root().join(path).is_dir();
        let nearest =
            |citation| places.iter().filter_map(|place| place.nearness(citation, is_folder)).min();
        memory.citations.iter().filter_map(nearest).min()
    }

    /// The memories that were pinned at these places, and those whose code has moved there.
    pub fn may_cite(&self, places: &[Place]) -> Result<Vec<MemoryId>> {
        let overlaps = |path: &str| {
            places.iter().any(|place| is_within(path, &place.path) || is_within(&place.path, path))
        };
        let (here, elsewhere): (Vec<_>, Vec<_>) =
            self.reader.pinned_places()?.into_iter().partition(|pin| overlaps(&pin.path));
        let mut citing: HashSet<_> = here.into_iter().map(|pin| pin.memory).collect();
        let disturbed = Vec::from_iter(&self.disturbed_among(&elsewhere) - &citing);
        for (id, paths) in disturbed.iter().zip(self.whereabouts(&disturbed)?) {
            citing.extend(paths.iter().any(|path| overlaps(path)).then(|| id.clone()));
        }
        Ok(citing.into_iter().collect())
    }

    /// The memories that have one of these pins in a file that is no longer as it was.
    pub fn disturbed_among(&self, pins: &[PinnedPlace]) -> HashSet<MemoryId> {
        let tracker = self.tracker;
        let of_pin = |pin: &PinnedPlace| is_disturbed(tracker, pin).then(|| pin.memory.clone());
        parallel::map(pins, of_pin).into_iter().flatten().collect()
    }
}
