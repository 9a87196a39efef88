//! One memory's part in one file, and how that stands in the text as it is typed.

use std::collections::HashSet;
use std::ops::Range;

use crate::domain::error::Result;
use crate::domain::outlook::Sign;
use crate::domain::record::Record;
use crate::domain::vocabulary::{CitationState, Outlook};
use crate::engmem::agent::Offer;
use crate::engmem::read::{Bearing, Citation, Earlier, Examined, Inspector, Memory, Relevant};
use crate::judge::Judge;
use crate::parallel;

/// For a file that very many statements have a line in.
const MAX_NOTES: usize = 200;

/// A memory about an open file.
#[derive(Clone, Debug)]
pub struct Annotation {
    /// With its citations, signs and outlook as the typed text has them.
    pub memory: Memory,
    /// The statement, or the part of a long one that is about this file.
    pub passage: String,
    /// Its cited lines here and then its grounds, counted from 0. A memory about the whole file has
    /// the first line, and one about a folder above has none.
    pub lines: Vec<Range<usize>>,
}

impl Annotation {
    /// Its signs in this file, each with its line from 0.
    pub fn signs_in<'a>(&'a self, path: &'a str) -> impl Iterator<Item = (&'a Sign, usize)> {
        let here = self.memory.signs.iter().filter(move |sign| sign.path.as_deref() == Some(path));
        here.map(|sign| (sign, sign.line.unwrap_or(1).saturating_sub(1) as usize))
    }
}

pub struct Note {
    pub annotation: Annotation,
    /// Whether that was judged in the present text, and not only moved into it.
    pub is_judged: bool,
    /// As it was on disk.
    memory: Memory,
    /// With only its citations and grounds in the file.
    part: Record,
    /// Those that the rest of it gives.
    other_signs: Vec<Sign>,
}

impl Inspector<'_> {
    /// As the file is on disk.
    pub(super) fn notes_on(&self, path: &str) -> Result<Vec<Note>> {
        let paths = [path.to_owned()];
        let mut relevant = self.about_files(&paths)?;
        let listed: HashSet<_> = relevant.iter().map(|it| it.memory.id.clone()).collect();
        let grounded = self.reader.grounded_in(path)?.into_iter().filter(|id| !listed.contains(id));
        let grounded = self.in_force_among(grounded.take(MAX_NOTES).collect())?.into_iter();
        relevant.extend(grounded.map(|memory| Relevant { memory, bearing: Bearing::Name }));
        relevant.sort_by_key(|it| it.bearing == Bearing::Folder);
        let with_part = |it: Relevant| Ok((self.part_in(path, &it.memory)?, it.memory));
        let parts =
            relevant.into_iter().take(MAX_NOTES).map(with_part).collect::<Result<Vec<_>>>()?;
        let judge = self.judge;
        Ok(parallel::map(&parts, |(part, memory)| Note::new(path, part, memory, judge)))
    }

    fn part_in(&self, path: &str, memory: &Memory) -> Result<Record> {
        let mut record = self.record(&memory.id)?;
        if record.grounds.is_empty() {
            record = Examined::new(record, &self.earlier(&memory.id)?, self.judge, true).record;
        }
        let cited_here = memory.citations.iter().filter(|citation| citation.path == path);
        let mut kept: HashSet<_> = cited_here.map(|citation| citation.id.clone()).collect();
        for set in &mut record.grounds {
            set.retain(|it| it.path == path || it.citation.iter().any(|id| kept.contains(id)));
        }
        kept.extend(record.grounds.iter().flatten().filter_map(|ground| ground.citation.clone()));
        record.citations.retain(|cited| kept.contains(&cited.id));
        Ok(record)
    }
}

impl Note {
    fn new(path: &str, part: &Record, memory: &Memory, judge: &Judge) -> Self {
        let own = Examined::new(part.clone(), &Earlier::default(), judge, false).assessment;
        let is_own = |sign: &&Sign| own.signs.iter().any(|it| it.change() == sign.change());
        let passage = Offer::about(memory, &[path.to_owned()]).full().statement;
        let mut note = Self {
            annotation: Annotation { memory: memory.clone(), passage, lines: Vec::new() },
            is_judged: true,
            memory: memory.clone(),
            part: part.clone(),
            other_signs: memory.signs.iter().filter(|sign| !is_own(sign)).cloned().collect(),
        };
        note.annotation = note.judged(path, judge);
        note
    }

    /// In the text that the judge sees.
    pub fn judged(&self, path: &str, judge: &Judge) -> Annotation {
        let examined = Examined::new(self.part.clone(), &Earlier::default(), judge, false);
        let mut memory = self.memory.clone();
        for best in examined.best_pins() {
            let id = &best.pin.citation;
            for citation in memory.citations.iter_mut().filter(|citation| citation.id == *id) {
                *citation = Citation::new(best.pin, best.verdict.clone(), citation.verified);
            }
        }
        self.judge_again(&mut memory, examined.assessment.signs);

        let cited: Vec<_> = memory.citations.iter().filter(|it| it.path == path).collect();
        let present = cited.iter().filter(|it| it.state != CitationState::Missing);
        let grounds = self.part.grounds.last().filter(|_| !memory.exempt);
        let grounds = judge.lines_of(&memory.statement, grounds.map_or(&[], Vec::as_slice), path);
        let mut lines: Vec<_> = present.filter_map(|it| Some(it.span()?.indices())).collect();
        lines.extend(grounds.into_iter().map(|line| line..line + 1));
        lines.extend(cited.iter().any(|it| it.line.is_none()).then_some(0..1));
        Annotation { memory, passage: self.annotation.passage.clone(), lines }
    }

    fn judge_again(&self, memory: &mut Memory, mut signs: Vec<Sign>) {
        for sign in &mut signs {
            // Only a sign that is on disk too can have a commit, or a fix.
            if let Some(old) = self.memory.signs.iter().find(|old| old.change() == sign.change()) {
                (sign.commit, sign.subject) = (old.commit.clone(), old.subject.clone());
                sign.fix = old.fix.clone();
            }
        }
        let is_new = |old: &&Sign| signs.iter().all(|sign| sign.change() != old.change());
        let others: Vec<_> = self.other_signs.iter().filter(is_new).cloned().collect();
        signs.extend(others);
        signs.sort_by_key(|sign| sign.outlook);
        let without_signs = match self.memory.outlook {
            Outlook::Unknown => Outlook::Unknown,
            _ => Outlook::Unaffected,
        };
        memory.outlook = signs.first().map_or(without_signs, |sign| sign.outlook);
        memory.signs = signs;
    }
}
