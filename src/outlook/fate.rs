//! What has become of one line of a statement's grounds, within one file.

use std::ops::Range;

use super::setting::{code_on, has_mark, mark_of, neighbours};
use super::terms::{Kind, Set, Terms};
use crate::code::keys::is_in_name;
use crate::code::{Line, Purpose, SourceFile};
use crate::domain::outlook::GroundLine;
use crate::domain::secrets;

/// How many of the likest lines have their neighbours compared.
const SHORTLIST: usize = 8;

/// A line with more than this share of a ground's neighbours stands where the ground stood.
const SAME_COMPANY: f32 = 0.7;

/// With less, a like line has not taken a ground's place.
const LEAST_CERTAINTY: f32 = 0.62;

/// Added to the likeness of a line that sets the same stated key.
const SAME_KEY_BONUS: f32 = 0.25;

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    /// The same code is on these lines.
    Stands(Range<usize>),
    /// It is in a comment on this line.
    TurnedOff(usize),
    /// This line has taken its place, with this much certainty.
    Became(usize, f32),
    Gone,
}

impl Fate {
    /// Where its code, or what has taken its place, begins.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Stands(lines) => Some(lines.start),
            Self::Became(line, _) => Some(*line),
            _ => None,
        }
    }
}

/// A ground, made ready to be looked for.
pub struct Sought<'a> {
    pub ground: &'a GroundLine,
    pub terms: &'a Terms,
    /// Those that it had.
    pub had: Set,
    /// Its code is the second line of this.
    pub fragment: SourceFile,
}

impl<'a> Sought<'a> {
    pub fn new(ground: &'a GroundLine, terms: &'a Terms) -> Self {
        let fragment =
            SourceFile::new(&ground.path, format!("{}\n{}\n", ground.opening, ground.text));
        let had = terms.such_that(|term| ground.states.contains(&term.text))
            | terms.found_in(&ground.text);
        Self { ground, terms, had, fragment }
    }

    pub fn fate_in(&self, file: &SourceFile) -> Fate {
        if !secrets::is_masked(&self.ground.text) {
            return self.fate_as_written(file);
        }
        let fate = |masked: &SourceFile, mask: fn(&str) -> String| {
            let lines: Vec<_> = masked.text.split('\n').map(mask).collect();
            self.fate_as_written(&SourceFile::new(&file.path, lines.join("\n")))
        };
        let stands = |fate: &Fate| matches!(fate, Fate::Stands(_));
        let today = fate(file.masked(), secrets::mask_unchosen);
        // An older ground, or one that was taken from an older pin, was masked by other rules.
        let earlier = [secrets::mask_random, secrets::mask_unchosen].into_iter();
        let mut earlier = earlier.map(|mask| fate(file.masked_as_released(), mask));
        if stands(&today) { today } else { earlier.find(stands).unwrap_or(today) }
    }

    fn fate_as_written(&self, file: &SourceFile) -> Fate {
        let mut places: Vec<_> = file.essence().find(self.fragment.essence().on(&(1..2))).collect();
        let is_settings = file.syntax().purpose == Purpose::Settings;
        let has_all_twins = places.len() > self.ground.twins as usize;
        if is_settings && self.ground.symbol.is_some() || !has_all_twins {
            // The same words under another key, or in another function, are about something else.
            let has_only_moved =
                has_all_twins && self.ground.twins == 0 && !self.has_own_symbol(file);
            places.retain(|lines| {
                let has_its_company = || self.company(file, lines.start) > SAME_COMPANY;
                has_only_moved
                    || match self.ground.symbol {
                        Some(_) => {
                            self.is_in_own_symbol(file, lines.start)
                                || !is_settings && has_its_company()
                        }
                        None => self.ground.setting.is_none() || has_its_company(),
                    }
            });
        }
        if places.len() > 1 {
            places.sort_by_key(|lines| {
                (
                    !self.is_in_own_symbol(file, lines.start),
                    lines.start.abs_diff(self.ground.line as usize),
                )
            });
            places.truncate(SHORTLIST);
            places.sort_by_cached_key(|lines| {
                (
                    !self.is_in_own_symbol(file, lines.start),
                    -(100.0 * self.company(file, lines.start)) as i32,
                )
            });
        }
        if let Some(lines) = places.into_iter().next() {
            return Fate::Stands(lines);
        }
        let successor = self.successor(file).filter(|(_, certainty)| *certainty >= LEAST_CERTAINTY);
        let code = self.ground.text.trim();
        let is_comment = |line: &usize| {
            code_on(file, *line).is_empty()
                && file.line(*line).trim_start_matches(|c| !is_in_name(c)).trim_end()
                    == code.trim_start_matches(|c| !is_in_name(c))
        };
        match successor {
            Some((line, certainty)) => Fate::Became(line, certainty),
            None => (0..file.line_count()).find(is_comment).map_or(Fate::Gone, Fate::TurnedOff),
        }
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
    pub fn company(&self, file: &SourceFile, line: usize) -> f32 {
        let Some(setting) = &self.ground.setting else { return 0.0 };
        let near = neighbours(file, &(line..line + 1), 2);
        let known = near
            .iter()
            .filter(|&&each| has_mark(&setting.neighbours, &mark_of(file, each)))
            .count();
        if near.is_empty() {
            f32::from(setting.neighbours.is_empty())
        } else {
            known as f32 / near.len() as f32
        }
    }

    fn successor(&self, file: &SourceFile) -> Option<(usize, f32)> {
        let old = Line::all([self.ground.text.as_str()]).pop()?;
        let is_settings = file.syntax().purpose == Purpose::Settings;
        // A line that differs only in its numbers, or that sets the same stated key, is closer than its words show.
        let (own, lead) = (
            self.ground.text.trim(),
            assigned(&self.ground.text).filter(|key| self.terms.found_in(key) != 0),
        );
        let shape = |text: &str| text.replace(|c: char| c.is_ascii_digit() || c == '.', "");
        let (own_shape, states_number) =
            (shape(own), self.had & self.terms.of_kind(Kind::Number) != 0);
        let likeness = |new: &Line| {
            let code = code_on(file, new.number);
            let least = if states_number && shape(code) == own_shape { 0.8 } else { 0.0 };
            old.likeness(new).max(least)
                + if lead.is_some() && assigned(code) == lead { SAME_KEY_BONUS } else { 0.0 }
        };
        let has_home = self.has_own_symbol(file);
        let alike = file.written_lines().iter().map(|new| (new.number, likeness(new)));
        let fit = |(line, likeness): (usize, f32)| {
            let kept = self.terms.weight(self.terms.found_in(code_on(file, line)) & self.had)
                / self.terms.weight(self.had).max(1.0);
            let home = match (has_home, has_home && self.is_in_own_symbol(file, line)) {
                (true, true) if is_settings => 0.4,
                (true, true) => 0.1,
                (true, false) if is_settings => -1.0,
                (true, false) => -0.15,
                _ => 0.0,
            };
            (line, 0.7 * likeness + 0.25 * kept + home)
        };
        let mut ranked: Vec<_> = alike
            .filter(|(line, likeness)| *likeness > 0.15 && !code_on(file, *line).is_empty())
            .map(fit)
            .collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        // An old neighbour of the line, or an old copy of it, is not what the line became.
        let was_there = |line: usize| {
            code_on(file, line) == self.ground.text.trim()
                || self
                    .ground
                    .setting
                    .as_ref()
                    .is_some_and(|setting| has_mark(&setting.neighbours, &mark_of(file, line)))
        };
        let new = ranked.into_iter().take(SHORTLIST).filter(|(line, _)| !was_there(*line));
        let placed = new.map(|(line, fit)| {
            (
                line,
                fit + if self.ground.setting.is_some() {
                    0.3 * self.company(file, line)
                } else {
                    0.1
                },
            )
        });
        placed.rev().max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// The name before the line's first `=` or `:`.
fn assigned(code: &str) -> Option<&str> {
    let (left, _) = code.split_once(['=', ':']).filter(|(left, _)| !left.contains('('))?;
    left.split(|c| !is_in_name(c)).rfind(|word| !word.is_empty())
}
