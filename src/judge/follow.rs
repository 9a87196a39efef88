//! Following a ground's line to the file that has it now.

use std::sync::Arc;

use super::Judge;
use super::assertion::assertions;
use super::mention::{Kind, Mention};
use super::old_line::{Fate, LEAST_CERTAINTY, OldLine};
use crate::code::{Entry, Purpose, Question, SourceFile, is_handwritten};

/// How many other files are read in search of a line that has left its own.
const FILES_SEARCHED: usize = 8;

/// A successor this certain is not looked for in other files.
const CERTAIN: f32 = 0.8;

/// Among so many lines, some are alike by chance.
pub(super) const LEAST_CERTAINTY_ELSEWHERE: f32 = 0.75;

/// A file, and what has become of a line in it.
pub type Sighting = (Arc<SourceFile>, Fate);

impl Judge<'_> {
    /// The file that a ground was in, if it is still there. The error says why it cannot be read.
    pub(super) fn own_file(&self, path: &str) -> Result<Option<Arc<SourceFile>>, String> {
        match self.tracker.tree.look(path) {
            Entry::Text(file) if is_handwritten(&file.text) => Ok(Some(file)),
            Entry::Text(_) => Err(format!("{path} is too large, or minified")),
            Entry::Opaque(why) | Entry::Barred(why) => Err(format!("{path}: {why}")),
            Entry::Absent | Entry::Folder => Ok(None),
        }
    }

    /// None if the line is gone. `followed` is where the tracker found the code that it was cited in.
    pub(super) fn follow(
        &self,
        old: &OldLine,
        followed: Option<&str>,
    ) -> Result<Option<Sighting>, String> {
        let ground = old.ground;
        let own = self.own_file(&ground.path)?;
        let followed = followed.filter(|path| *path != ground.path);
        let near = self.sightings(
            old,
            followed.into_iter().chain([ground.path.as_str()]),
            LEAST_CERTAINTY,
        );
        let mut best = likeliest(near);
        // A setting that has left a section that is still there is no longer part of it.
        let has_left = own.as_ref().is_some_and(|file| {
            file.syntax().purpose == Purpose::Settings && old.has_own_symbol(file)
        });
        if !has_left && best.as_ref().is_none_or(|(_, fate)| certainty(fate) < CERTAIN) {
            best = likeliest(best.into_iter().chain(self.elsewhere(old, own.is_none())).collect());
        }
        let best = best.filter(|(_, fate)| *fate != Fate::Gone);
        if best.is_none()
            && let Some(place) = self.tracker.hiding_place(ground.text.trim(), &ground.path)
        {
            return Err(format!("{}: its code may be {place}", ground.path));
        }
        Ok(best)
    }

    fn sightings(
        &self,
        old: &OldLine,
        paths: impl IntoIterator<Item = impl AsRef<str>>,
        least: f32,
    ) -> Vec<Sighting> {
        let files = paths.into_iter().filter_map(|path| self.tracker.tree.file(path.as_ref()));
        let readable = files.filter(|file| is_handwritten(&file.text));
        readable.map(|file| (file.clone(), old.fate_if_sure(&file, least))).collect()
    }

    /// The line's fate in the file that its own has become, and in those that have most of its words.
    fn elsewhere(&self, old: &OldLine, has_lost_its_file: bool) -> Vec<Sighting> {
        let ground = old.ground;
        let commit = ground.commit.as_ref().filter(|_| has_lost_its_file);
        let renamed =
            commit.and_then(|commit| self.tracker.names_since(commit, &ground.path).pop());
        let mut found = self.sightings(old, renamed, LEAST_CERTAINTY);
        // Of a home, only the name counts, wherever its line has moved to.
        if ground.is_home {
            return found;
        }
        let as_prose = ground.text.trim().replace(['`', '#', '<', '*'], " ");
        let own_words = assertions(&as_prose, "").into_iter().flat_map(|it| it.mentions);
        let own_words: Vec<_> = own_words.filter(|mention| !mention.is_reference()).collect();
        let clues =
            own_words.iter().chain(old.assertion.each(old.had)).map(Mention::clue).collect();
        let question =
            Question::HoldingMost { clues, except: ground.path.clone(), limit: FILES_SEARCHED };
        let mut others =
            self.sightings(old, self.tracker.ask(question).paths(), LEAST_CERTAINTY_ELSEWHERE);
        others.retain(|(file, fate)| {
            fate.line().is_some_and(|line| is_same_code(old, file, line, has_lost_its_file))
        });
        found.extend(others);
        found
    }
}

/// Code in another file is the same code only if it is unusual, or has its old surroundings.
fn is_same_code(old: &OldLine, file: &SourceFile, line: usize, has_lost_its_file: bool) -> bool {
    let is_settings = old.fragment.syntax().purpose == Purpose::Settings;
    let is_telling = old.had & old.assertion.of_kind(Kind::Name) != 0 || old.had.count_ones() > 1;
    let is_in_place = old.ground.symbol.is_some() && old.is_in_own_symbol(file, line);
    is_telling || is_in_place && (has_lost_its_file || !is_settings)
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
fn likeliest(sightings: Vec<Sighting>) -> Option<Sighting> {
    sightings.into_iter().rev().max_by(|a, b| certainty(&a.1).total_cmp(&certainty(&b.1)))
}
