//! The citations that a note makes, pinned at the commits that wrote them.

use std::collections::HashSet;
use std::sync::OnceLock;

use super::sources::Item;
use super::{Gathered, ImportOptions};
use crate::code::{Commit, GitError, NoteHistories, Past, Tracker};
use crate::domain::citation::{MAX_CITATIONS, Pin};
use crate::domain::content::check_count;
use crate::domain::error::Result;
use crate::domain::mention::{is_said_to_be_gone, mentions, values_beside, without_examples};
use crate::domain::outlook::Grounds;
use crate::domain::record::Record;
use crate::domain::vocabulary::Format;
use crate::formats::markup::is_document;
use crate::formats::{Declared, Identity, Note};
use crate::outlook::{Assessor, Claim, Written};

pub struct Pinner<'a> {
    assessor: &'a Assessor<'a>,
    pub tracker: &'a Tracker<'a>,
    tops: Vec<String>,
    /// A mention of one of these is a link, and no citation.
    note_files: HashSet<String>,
    reads_prose: bool,
    /// Git is asked nothing if no note has changed.
    history: OnceLock<(NoteHistories, Past<'a>)>,
    /// Why the notes' history could not be read.
    failure: OnceLock<GitError>,
}

/// What a note cites that its memory does not yet.
#[derive(Default)]
pub struct Cites {
    pub pins: Vec<Pin>,
    /// How many of them come from the note's words, and how many of those had no history.
    pub from_words: usize,
    pub of_today: usize,
    /// All the words by which it names code.
    pub mentions: HashSet<String>,
    /// Empty too if its words are the same as they were.
    pub grounds: Grounds,
}

/// Git is not asked about JSON rows, whose file may hold a great many.
fn has_history(item: &Item) -> bool {
    item.origin.is_in_checkout
        && !matches!(
            item.origin.format,
            Format::JsonLines | Format::SemanticMemory | Format::McpMemory
        )
}

fn mention_of(declared: &Declared) -> String {
    format!(
        "{} {}",
        declared.reference,
        declared
            .words
            .iter()
            .filter(|words| !words.contains(&declared.reference.path))
            .cloned()
            .collect::<Vec<_>>()
            .join(" ")
    )
    .trim_end()
    .to_owned()
}

impl<'a> Pinner<'a> {
    pub fn new(assessor: &'a Assessor<'a>, gathered: &Gathered, options: &ImportOptions) -> Self {
        let (tops, note_files) = (gathered.tops_in_checkout.clone(), gathered.looked_at.clone());
        Self {
            assessor,
            tracker: &assessor.tracker,
            tops,
            note_files,
            reads_prose: !options.no_auto_cite,
            history: OnceLock::new(),
            failure: OnceLock::new(),
        }
    }

    fn history(&self) -> &(NoteHistories, Past<'a>) {
        self.history.get_or_init(|| {
            let read = |git| NoteHistories::of(git, &self.tops, &self.note_files);
            let histories = self.tracker.checkout().git().and_then(read).unwrap_or_else(|error| {
                self.failure.get_or_init(|| error);
                NoteHistories::default()
            });
            let past = Past::new(self.tracker, histories.start());
            (histories, past)
        })
    }

    /// Says so if history is there, but could not be used.
    pub fn warning(&self) -> Option<String> {
        let error = self.failure.get().or(self.tracker.gap())?;
        (!matches!(error, GitError::NotARepository)).then(|| {
            format!("the code that the notes were written about could not be read, so earlier drift may not show: {error}")
        })
    }

    /// The commit that first had the note.
    pub fn first_commit(&self, item: &Item, note: &Note) -> Option<&Commit> {
        if !has_history(item) {
            return None;
        }
        let (histories, source) = (&self.history().0, &item.origin.source);
        match (&note.identity, &note.anchor) {
            (Identity::File, _) => histories.first(source),
            (_, anchor) => histories.of_words(source, [anchor.as_deref()?]),
        }
    }

    pub fn cites(&self, item: &Item, note: &Note, present: Option<&Record>) -> Result<Cites> {
        let mut cites = self.pins(item, note, present)?;
        let statement = &note.content.statement;
        if note.content.exempt
            || present.is_some_and(|record| record.content.statement == *statement)
        {
            return Ok(cites);
        }
        let held = present
            .iter()
            .flat_map(|record| &record.citations)
            .filter_map(|cited| cited.pins.last());
        let pins = held
            .filter(|pin| pin.mention.iter().all(|words| cites.mentions.contains(words)))
            .chain(&cites.pins)
            .collect();
        let written = |name: Option<&str>| {
            if name.is_some_and(|name| is_said_to_be_gone(statement, name)) {
                return Written::Unknown;
            }
            let words = name
                .or_else(|| statement.lines().max_by_key(|line| line.len()))
                .into_iter()
                .chain(name.into_iter().flat_map(|name| values_beside(statement, name)))
                .chain(note.anchor.as_deref());
            let commit = has_history(item)
                .then(|| self.history().0.of_words(&item.origin.source, words))
                .flatten();
            commit.map_or(Written::Now, |commit| Written::At(commit.id.clone()))
        };
        cites.grounds = self.assessor.find_grounds(&Claim { statement, pins, written: &written });
        Ok(cites)
    }

    fn pins(&self, item: &Item, note: &Note, present: Option<&Record>) -> Result<Cites> {
        let in_prose = |text: &str| {
            if self.reads_prose { mentions(&without_examples(text)) } else { Vec::new() }
        };
        let mut named = in_prose(&note.content.statement);
        let mut cites = Cites { pins: self.tracker.pin_all(&note.citations)?, ..Cites::default() };
        cites.mentions = named
            .iter()
            .map(|(text, _)| text.clone())
            .chain(note.declared.iter().map(mention_of))
            .collect();
        let held: HashSet<&String> = present
            .iter()
            .flat_map(|record| &record.citations)
            .flat_map(|cited| &cited.pins)
            .flat_map(|pin| &pin.mention)
            .collect();
        let (statement, before) =
            (&note.content.statement, present.map(|it| &*it.content.statement));
        let is_corrected = |words: &str| {
            let earlier = values_beside(before.unwrap_or_default(), words);
            values_beside(statement, words).iter().any(|value| !earlier.contains(value))
        };
        // What the earlier text mentioned has had its turn, and someone may have removed it since.
        let earlier = before.map(in_prose).unwrap_or_default();
        named.retain(|it| !earlier.contains(it) || held.contains(&it.0) && is_corrected(&it.0));
        let is_due = |each: &&Declared| {
            !held.contains(&mention_of(each)) || is_corrected(&each.reference.path)
        };
        let declared: Vec<&Declared> = note.declared.iter().filter(is_due).collect();
        check_count("citations", declared.len(), MAX_CITATIONS)?;
        if named.is_empty() && declared.is_empty() {
            return Ok(cites);
        }
        let ((histories, past), source) = (self.history(), &item.origin.source);
        // A note whose values have been corrected is about the code of that time.
        let wrote = |words: &[&str], place: &str| {
            let values = values_beside(statement, place);
            let all = words.iter().copied().chain(values).chain(note.anchor.as_deref());
            let commit = histories.of_words(source, all);
            commit.filter(|_| !words.is_empty()).map(|commit| commit.id.as_str())
        };
        let mut pins: Vec<(Pin, bool)> = Vec::new();
        for each in declared {
            let words: Vec<_> = each.words.iter().map(String::as_str).collect();
            let (pin, is_past) =
                past.pin_declared(&each.reference, wrote(&words, &each.reference.path));
            pins.push((Pin { mention: Some(mention_of(each)), ..pin }, is_past));
        }
        let folder = source
            .rsplit_once('/')
            .filter(|_| item.origin.is_in_checkout)
            .map_or(".", |(folder, _)| folder);
        let is_note = |path: &str| {
            self.note_files.contains(path)
                || folder != "."
                    && is_document(path)
                    && self.tops.iter().any(|top| path.starts_with(&format!("{top}/")))
        };
        // A note that itself says that a file is gone must not be stale because of that file.
        let is_old_news = |pin: &Pin| {
            !self.tracker.is_untouched(&pin.path, false, None)
                && pin
                    .mention
                    .as_ref()
                    .is_some_and(|words| is_said_to_be_gone(&note.content.statement, words))
        };
        let mentioned = past.pin_mentions(&named, folder, |text| wrote(&[text], text), is_note);
        pins.extend(mentioned.into_iter().filter(|(pin, _)| !is_old_news(pin)));
        for (pin, is_past) in pins {
            let is_covered = |other: &Pin| {
                other.path == pin.path && (pin.lines.is_none() || other.lines == pin.lines)
            };
            let is_declared =
                note.declared.iter().any(|each| Some(mention_of(each)) == pin.mention);
            let is_repeat = cites
                .pins
                .iter()
                .any(|other| other.citation == pin.citation || !is_declared && is_covered(other));
            if !is_repeat && cites.pins.len() < MAX_CITATIONS {
                cites.from_words += 1;
                cites.of_today += usize::from(!is_past);
                cites.pins.push(pin);
            }
        }
        Ok(cites)
    }
}
