//! The citations that a note makes, pinned at the commits that wrote them.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::OnceLock;

use super::sources::Item;
use super::{Gathered, ImportOptions};
use crate::code::paths::folder_of;
use crate::code::{Commit, GitError, NoteHistories, Snapshot, Snapshots, Tracker};
use crate::domain::citation::{MAX_CITATIONS, Pin, is_within};
use crate::domain::content::check_count;
use crate::domain::error::Result;
use crate::domain::outlook::Grounds;
use crate::domain::record::Record;
use crate::domain::vocabulary::Format;
use crate::formats::markup::is_document;
use crate::formats::{Declared, Identity, Note};
use crate::judge::{
    Assertion, Dated, Judge, Mention, MentionKind, Written, assertions, pin_mentions,
};

pub struct Pinner<'a> {
    judge: &'a Judge<'a>,
    pub tracker: &'a Tracker<'a>,
    tops: Vec<String>,
    /// A mention of one of these is a link, and no citation.
    note_files: HashSet<String>,
    reads_prose: bool,
    /// Git is asked nothing if no note has changed.
    history: OnceLock<(Option<NoteHistories>, Snapshots)>,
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
    pub fn new(judge: &'a Judge<'a>, gathered: &Gathered, options: &ImportOptions) -> Self {
        let (tops, note_files) = (gathered.tops_in_checkout.clone(), gathered.looked_at.clone());
        Self {
            judge,
            tracker: &judge.tracker,
            tops,
            note_files,
            reads_prose: !options.no_auto_cite,
            history: OnceLock::new(),
            failure: OnceLock::new(),
        }
    }

    fn history(&self) -> &(Option<NoteHistories>, Snapshots) {
        self.history.get_or_init(|| {
            let tree = &self.tracker.tree;
            let is_in_checkout = |note: &&String| self.tops.iter().any(|top| is_within(note, top));
            let notes: Vec<_> = self.note_files.iter().filter(is_in_checkout).collect();
            let histories = tree.history.of_notes(&notes).unwrap_or_else(|error| {
                self.failure.get_or_init(|| error);
                None
            });
            if histories.as_ref().is_some_and(NoteHistories::is_incomplete) {
                self.failure.get_or_init(|| GitError::Incomplete);
            }
            let commits = histories.iter().flat_map(NoteHistories::commits).collect();
            let snapshots = Snapshots::read(tree, commits);
            (histories, snapshots)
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
        let (histories, source) = (self.history().0.as_ref()?, &item.origin.source);
        match (&note.identity, &note.anchor) {
            (Identity::File, _) => histories.first(source),
            (_, anchor) => histories.of_words(source, [anchor.as_deref()?]),
        }
    }

    pub fn cites(&self, item: &Item, note: &Note, present: Option<&Record>) -> Result<Cites> {
        let statement = &note.content.statement;
        let source = &item.origin.source;
        let folder = if item.origin.is_in_checkout { folder_of(source) } else { "" };
        let today = Snapshot::present(self.tracker);
        let dated = has_history(item).then(|| self.history()).map(|(histories, snapshots)| Dated {
            tracker: self.tracker,
            histories: histories.as_ref(),
            snapshots,
            path: source,
            text: statement,
            uncommitted: today,
            edge: None,
        });
        let written = dated.as_ref().map_or(Written::At(today), Written::InFile);
        let mut cites = self.pins(note, folder, written, present)?;
        if !note.content.exempt && present.is_none_or(|it| it.content.statement != *statement) {
            let held = present.into_iter().flat_map(Record::last_pins);
            let held = held.filter(|pin| pin.mention.iter().all(|it| cites.mentions.contains(it)));
            let pins: Vec<_> = held.chain(&cites.pins).collect();
            cites.grounds = self.judge.find_grounds(statement, folder, &pins, written);
        }
        Ok(cites)
    }

    fn pins(
        &self,
        note: &Note,
        folder: &str,
        written: Written,
        present: Option<&Record>,
    ) -> Result<Cites> {
        let statement = &note.content.statement;
        let now = Wording::new(statement, folder);
        let before = Wording::new(present.map_or("", |it| &it.content.statement), folder);
        let mut cites = Cites { pins: self.tracker.pin_all(&note.citations)?, ..Cites::default() };
        cites
            .mentions
            .extend(now.citables().filter(|_| self.reads_prose).map(|it| it.text.clone()));
        cites.mentions.extend(note.declared.iter().map(mention_of));
        let pins = present.into_iter().flat_map(Record::pins);
        let held: HashSet<&String> = pins.flat_map(|pin| &pin.mention).collect();
        let is_corrected = |place: &str| {
            let earlier = before.values_beside(place);
            now.values_beside(place)
                .iter()
                .any(|value| earlier.iter().all(|it| it.text != value.text))
        };
        // A note whose values have been corrected is about the code of that time.
        let with_values = |place: &str, own| {
            let values = now.values_beside(place).into_iter();
            let times = values.filter_map(|value| written.times(&value.bytes));
            times
                .map(|times| times.first)
                .chain([own])
                .max_by_key(|it: &Snapshot| it.position)
                .unwrap_or(own)
        };

        let is_due = |each: &&Declared| {
            !held.contains(&mention_of(each)) || is_corrected(&each.reference.path)
        };
        let declared: Vec<&Declared> = note.declared.iter().filter(is_due).collect();
        check_count("citations", declared.len(), MAX_CITATIONS)?;
        for each in declared {
            let snapshot =
                with_values(&each.reference.path, self.when_declared(each, note, written));
            let (pin, is_past) = snapshot.pin_declared(&each.reference);
            cites.add(Pin { mention: Some(mention_of(each)), ..pin }, is_past);
        }

        let earlier: HashSet<_> = before.citables().map(|mention| &mention.text).collect();
        // A fix or an edit has given a citation's words another form, under which it is cited again.
        let is_reworded =
            held.iter().any(|it| !earlier.contains(it) && !cites.mentions.contains(*it));
        let is_past = RefCell::new(HashSet::new());
        let when = |_: &Assertion, mention: &Mention| {
            let words = &mention.text;
            // What the earlier text mentioned has had its turn, and someone may have removed it since.
            let is_due = !earlier.contains(words)
                || if held.contains(words) { is_corrected(words) } else { is_reworded };
            let times =
                written.times(&mention.bytes).filter(|_| is_due && self.is_about_code(mention))?;
            let snapshot = with_values(words, times.first);
            is_past.borrow_mut().extend((!snapshot.is_present()).then(|| words.clone()));
            Some(snapshot)
        };
        for mentioned in pin_mentions(statement, folder, &cites.pins.clone(), when) {
            if let Some(pin) = mentioned.outcome.ok().filter(|pin| self.is_code(pin, folder)) {
                cites.add(pin, is_past.borrow().contains(&mentioned.text));
            }
        }
        Ok(cites)
    }

    fn when_declared<'s>(
        &'s self,
        declared: &Declared,
        note: &Note,
        written: Written<'s>,
    ) -> Snapshot<'s> {
        let today = Snapshot::present(self.tracker);
        let Written::InFile(dated) = written else { return today };
        let words = declared.words.iter().chain(&note.anchor).map(String::as_str);
        let commit = dated
            .histories
            .filter(|_| !declared.words.is_empty())
            .and_then(|it| it.of_words(dated.path, words));
        commit.and_then(|commit| dated.snapshots.at(self.tracker, &commit.id)).unwrap_or(today)
    }

    /// A plain word, such as `main` or `strict`, is more often a branch or a setting than a symbol.
    fn is_about_code(&self, mention: &Mention) -> bool {
        self.reads_prose && mention.kind != MentionKind::Word
    }

    /// Another note is no code. A bare `tests/` may be anyone's, and says little if it is ours.
    fn is_code(&self, Pin { path, is_folder, .. }: &Pin, folder: &str) -> bool {
        let is_among_notes = !folder.is_empty() && self.tops.iter().any(|top| is_within(path, top));
        let is_note = self.note_files.contains(path) || is_among_notes && is_document(path);
        !is_note && (!is_folder || path.contains('/') && !is_within(folder, path))
    }
}

impl Cites {
    fn add(&mut self, pin: Pin, is_past: bool) {
        if self.pins.len() < MAX_CITATIONS && self.pins.iter().all(|it| it.citation != pin.citation)
        {
            self.from_words += 1;
            self.of_today += usize::from(!is_past);
            self.pins.push(pin);
        }
    }
}

/// One version of a note.
struct Wording(Vec<Assertion>);

impl Wording {
    fn new(statement: &str, folder: &str) -> Self {
        Self(assertions(statement, folder))
    }

    fn citables(&self) -> impl Iterator<Item = &Mention> {
        self.0.iter().flat_map(Assertion::citables).map(|(mention, _)| mention)
    }

    /// The numbers and the quoted names that stand with a place. An author who changes these has
    /// looked at the code again, unlike one who changes the wording.
    fn values_beside(&self, place: &str) -> Vec<&Mention> {
        /// A note of so few sentences is about one thing, if it names no other place.
        const SHORT: usize = 6;
        let is_other_place = |it: &Mention| it.is_reference() && !it.text.contains(place);
        let is_about_it = self.0.len() <= SHORT && !self.citables().any(is_other_place);
        let own = self.0.iter().filter(|it| is_about_it || it.written.contains(place));
        let sentences = own.take(if is_about_it { SHORT } else { 1 });
        let is_value = |it: &&Mention| {
            (it.kind == MentionKind::Number || it.is_quoted && !it.text.contains(['.', '/']))
                && !place.contains(&it.text)
        };
        sentences.flat_map(|it| &it.mentions).filter(is_value).collect()
    }
}
