//! A ground's line, and what has become of it within one file.

use std::ops::Range;

use super::assertion::{Assertion, Set};
use super::mention::Kind;
use super::surroundings::{has_mark, neighbours};
use crate::code::keys::is_in_name;
use crate::code::{Line, Purpose, SourceFile};
use crate::domain::outlook::GroundLine;
use crate::domain::secrets;

/// How many of the likest lines have their neighbours compared.
const SHORTLIST: usize = 8;

/// A line with more than this share of a ground's neighbours stands where the ground stood.
const SAME_NEIGHBOURS: f32 = 0.7;

/// With less, a like line has not taken a ground's place.
pub const LEAST_CERTAINTY: f32 = 0.62;

/// What a line gains that has all of a ground's neighbours.
const NEIGHBOURS_WORTH: f32 = 0.3;

/// Added to the likeness of a line that sets the same stated key.
const SAME_KEY_BONUS: f32 = 0.25;

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    /// The same code is on these lines.
    Stands(Range<usize>),
    /// The code is in a comment on this line.
    TurnedOff(usize),
    /// This line has taken its place, with this much certainty.
    Became(usize, f32),
    Gone,
}

impl Fate {
    /// The line on which the code, or what has taken its place, begins.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Stands(lines) => Some(lines.start),
            Self::Became(line, _) => Some(*line),
            _ => None,
        }
    }
}

/// A ground's line, parsed so that it can be looked for.
pub struct OldLine<'a> {
    pub ground: &'a GroundLine,
    pub assertion: &'a Assertion,
    /// The assertion's mentions that the line had when the ground was recorded.
    pub had: Set,
    /// A file whose second line is the ground's.
    pub fragment: SourceFile,
}

impl<'a> OldLine<'a> {
    pub fn new(ground: &'a GroundLine, assertion: &'a Assertion) -> Self {
        let text = format!("{}\n{}\n", ground.opening, ground.text);
        let had = assertion.stated_by(ground) | assertion.found_in(&ground.text);
        Self { ground, assertion, had, fragment: SourceFile::new(&ground.path, text) }
    }

    pub fn fate_in(&self, file: &SourceFile) -> Fate {
        self.fate_if_sure(file, LEAST_CERTAINTY)
    }

    /// A line has taken its place only if that is at least so certain.
    pub fn fate_if_sure(&self, file: &SourceFile, least: f32) -> Fate {
        if !secrets::is_masked(&self.ground.text) {
            return self.fate_as_written(file, least);
        }
        let fate = |masked: &SourceFile, mask: fn(&str) -> String| {
            let lines: Vec<_> = masked.text.split('\n').map(mask).collect();
            self.fate_as_written(&SourceFile::new(&file.path, lines.join("\n")), least)
        };
        let stands = |fate: &Fate| matches!(fate, Fate::Stands(_));
        let today = fate(file.masked(), secrets::mask_unchosen);
        // An older ground, or one that was taken from an older pin, was masked by other rules.
        let earlier = [secrets::mask_random, secrets::mask_unchosen].into_iter();
        let mut earlier = earlier.map(|mask| fate(file.masked_as_released(), mask));
        if stands(&today) { today } else { earlier.find(stands).unwrap_or(today) }
    }

    fn fate_as_written(&self, file: &SourceFile, least: f32) -> Fate {
        if let Some(lines) = self.copy_in(file) {
            return Fate::Stands(lines);
        }
        if let Some((line, certainty)) = self.successor(file, least) {
            return Fate::Became(line, certainty);
        }
        let code = self.ground.text.trim_start_matches(|c| !is_in_name(c)).trim_end();
        let is_comment = |line: &usize| {
            file.code_on(*line).is_empty()
                && file.line(*line).trim_start_matches(|c| !is_in_name(c)).trim_end() == code
        };
        (0..file.line_count()).find(is_comment).map_or(Fate::Gone, Fate::TurnedOff)
    }

    /// The lines that have the same code. Under another key, or in another function, the same code
    /// is about something else.
    fn copy_in(&self, file: &SourceFile) -> Option<Range<usize>> {
        let ground = self.ground;
        let mut places: Vec<_> = file.essence().find(self.fragment.essence().on(&(1..2))).collect();
        let is_settings = file.syntax().purpose == Purpose::Settings;
        let has_all_twins = places.len() > ground.twins as usize;
        let has_only_moved = || has_all_twins && ground.twins == 0 && !self.has_own_symbol(file);
        if (is_settings && ground.symbol.is_some() || !has_all_twins) && !has_only_moved() {
            places.retain(|lines| {
                let is_in_place = || self.kept_neighbours(file, lines.start) > SAME_NEIGHBOURS;
                match ground.symbol {
                    Some(_) => {
                        self.is_in_own_symbol(file, lines.start) || !is_settings && is_in_place()
                    }
                    None => ground.setting.is_none() || is_in_place(),
                }
            });
        }
        if places.len() > 1 {
            let is_astray = |lines: &Range<usize>| !self.is_in_own_symbol(file, lines.start);
            places.sort_by_key(|lines| {
                (is_astray(lines), lines.start.abs_diff(ground.line as usize))
            });
            places.truncate(SHORTLIST);
            places.sort_by_cached_key(|lines| {
                (is_astray(lines), -(100.0 * self.kept_neighbours(file, lines.start)) as i32)
            });
        }
        places.into_iter().next()
    }

    /// Parsing is slow, and a file that lacks the name of a symbol does not have it.
    fn own_symbol_if_named_in(&self, file: &SourceFile) -> Option<&str> {
        let name = self.ground.symbol.as_deref()?;
        file.text.contains(name.rsplit(|c| !is_in_name(c)).next()?).then_some(name)
    }

    pub fn has_own_symbol(&self, file: &SourceFile) -> bool {
        self.own_symbol_if_named_in(file)
            .is_some_and(|name| file.symbols().iter().any(|symbol| symbol.name == name))
    }

    pub fn is_in_own_symbol(&self, file: &SourceFile, line: usize) -> bool {
        (self.ground.symbol.is_none() || self.own_symbol_if_named_in(file).is_some())
            && file.symbol_around(&(line..line + 1)).map(|symbol| &symbol.name)
                == self.ground.symbol.as_ref()
    }

    /// The share of a line's neighbours that were the ground's.
    pub fn kept_neighbours(&self, file: &SourceFile, line: usize) -> f32 {
        let Some(setting) = &self.ground.setting else { return 0.0 };
        let near = neighbours(file, &(line..line + 1), 2);
        if near.is_empty() {
            return f32::from(setting.neighbours.is_empty());
        }
        near.iter().filter(|line| self.was_neighbour(file, **line)).count() as f32
            / near.len() as f32
    }

    fn was_neighbour(&self, file: &SourceFile, line: usize) -> bool {
        let setting = self.ground.setting.as_ref();
        setting.is_some_and(|setting| has_mark(&setting.neighbours, file.mark(line)))
    }

    /// The line that is likeliest to have taken the ground's place, and how certain that is.
    fn successor(&self, file: &SourceFile, least: f32) -> Option<(usize, f32)> {
        let (assertion, own) = (self.assertion, self.ground.text.trim());
        let old = Line::all([self.ground.text.as_str()]).pop()?;
        // A line that differs only in its numbers, or sets the same stated key, is closer than its words show.
        let own_shape = Some(shape(own).collect::<Vec<_>>())
            .filter(|_| self.had & assertion.of_kind(Kind::Number) != 0);
        let key = self.fragment.bindings_on(1).first().map(|binding| &binding.key);
        let key = key.filter(|key| assertion.found_in(key) != 0);
        let is_settings = file.syntax().purpose == Purpose::Settings;
        let at_home = if is_settings { 0.4 } else { 0.1 };
        let with_neighbours = |line: usize| match self.ground.setting {
            Some(_) => NEIGHBOURS_WORTH * self.kept_neighbours(file, line),
            None => 0.1,
        };
        // An old neighbour of the line, or an old copy of it, is not what the line became.
        let is_new = |line: usize| file.code_on(line) != own && !self.was_neighbour(file, line);
        let candidate = |new: &Line| {
            let code = Some(file.code_on(new.number)).filter(|code| !code.is_empty())?;
            let has_same_shape =
                own_shape.as_ref().is_some_and(|own| own.iter().copied().eq(shape(code)));
            let likeness = old.likeness(new).max(0.8 * f32::from(has_same_shape));
            Some((new.number, likeness, key.is_some_and(|key| code.contains(key))))
        };
        let fit = |line: usize, likeness: f32, sets_same_key: bool| {
            let likeness = likeness + SAME_KEY_BONUS * f32::from(sets_same_key);
            let kept = || {
                assertion.weight(assertion.found_in(file.code_on(line)) & self.had)
                    / assertion.weight(self.had).max(1.0)
            };
            (likeness > 0.15).then(|| 0.7 * likeness + 0.25 * kept())
        };
        // Most files have no such line even if a parse would show the best, and are spared one.
        let best_home = self.own_symbol_if_named_in(file).map_or(0.0, |_| at_home);
        let may_do = |&(line, likeness, has_key): &(usize, f32, bool)| {
            let least = least - best_home - 1e-4;
            let at_most = 0.7 * (likeness + SAME_KEY_BONUS * f32::from(has_key)) + 0.25;
            at_most + NEIGHBOURS_WORTH >= least
                && fit(line, likeness, has_key).is_some_and(|fit| {
                    fit + NEIGHBOURS_WORTH >= least
                        && fit + with_neighbours(line) >= least
                        && is_new(line)
                })
        };
        let candidates: Vec<_> = file.written_lines().iter().filter_map(candidate).collect();
        candidates.iter().find(|it| may_do(it))?;
        let has_home = self.has_own_symbol(file);
        let parsed_fit = |(line, likeness, has_key): (usize, f32, bool)| {
            let sets_same_key =
                has_key && file.bindings_on(line).iter().any(|it| Some(&it.key) == key);
            let fit = fit(line, likeness, sets_same_key)?;
            let home = match has_home && self.is_in_own_symbol(file, line) {
                _ if !has_home => 0.0,
                true => at_home,
                false if is_settings => -1.0,
                false => -0.15,
            };
            Some((line, fit + home))
        };
        let mut ranked: Vec<_> = candidates.into_iter().filter_map(parsed_fit).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let shortlist = ranked.into_iter().take(SHORTLIST).filter(|(line, _)| is_new(*line));
        let shortlist: Vec<_> =
            shortlist.map(|(line, fit)| (line, fit + with_neighbours(line))).collect();
        shortlist.into_iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|it| it.1 >= least)
    }
}

/// A line without its numbers.
fn shape(code: &str) -> impl Iterator<Item = u8> {
    code.bytes().filter(|byte| !byte.is_ascii_digit() && *byte != b'.')
}
