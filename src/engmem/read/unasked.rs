//! The few memories that bear on what an agent is doing: a task that it was given, or an error that it met.

use std::collections::HashSet;

use super::inspect::Inspector;
use super::memory::Memory;
use crate::code::keys::{each_key, is_in_name, word_key};
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::domain::words;
use crate::engmem::Engmem;
use crate::engmem::embeddings::{Allowance, meaning_of};
use crate::judge::{Assertion, Citable, assertions};
use crate::parallel;
use crate::search::{KeywordMatches, Meanings, Query, Task, excerpt, quoting};
use crate::store::{Key, Selection};

const FOR_A_TASK: usize = 3;
const FOR_AN_ERROR: usize = 2;

/// A task is at the start or the end of what is typed, and what is pasted lies between.
const READ_BYTES_AT_EACH_END: usize = 1000;

/// What the best memory must score.
const BAR: f64 = 0.355;

/// Someone is waiting, so a fresh clone gets its vectors a few at a time.
const BACKLOG_BYTES: usize = 12_000;

const MAX_NAMES: usize = 8;

/// A name that more memories than this have is the repository's own word, and no pointer.
const MAX_NAMING: usize = 8;

/// The code that is read for each memory of a shortlist: so many places, and the lines around each.
const MAX_PLACES: usize = 6;
const LINES_BEFORE: usize = 12;
const LINES_AFTER: usize = 8;
const MAX_CITED_LINES: usize = 80;

/// A memory, with the part of it that matters now.
pub struct Reminder {
    pub memory: Memory,
    pub passage: String,
}

#[derive(Default)]
pub struct Reminders {
    pub found: Vec<Reminder>,
    /// Why the task's meaning could not be used, unless the user has turned the model off.
    pub warning: Option<String>,
}

impl Engmem {
    /// The memories that bear on a task. Nothing of the task is kept.
    pub(crate) fn for_task(&mut self, prompt: &str, now: Timestamp) -> Result<Reminders> {
        let Ok(task) = Query::parse(&both_ends(prompt)).map(Task::new) else {
            return Ok(Reminders::default());
        };
        if task.is_small_talk() {
            return Ok(Reminders::default());
        }
        let mut reminders = self.own_for_task(&task, now)?;
        // The repository's own come first, and leave one place.
        let personal = self.also_approved_personal(|personal| {
            let mut found = personal.own_for_task(&task, now)?.found;
            found.truncate((FOR_A_TASK - reminders.found.len()).max(1));
            personal.observations.get_mut().retrieved(found.iter().map(|it| &it.memory), now);
            Ok(found)
        });
        reminders.found.truncate(FOR_A_TASK - personal.len());
        reminders.found.extend(personal);
        Ok(reminders)
    }

    /// The memories that quote these lines of a failed command's output.
    pub(crate) fn for_error(&mut self, lines: &[&str], now: Timestamp) -> Result<Vec<Reminder>> {
        let look = |engmem: &mut Self| engmem.inspect(now, |inspector| inspector.for_error(lines));
        let mut found = look(self)?;
        found.extend(self.also_approved_personal(look));
        found.truncate(FOR_AN_ERROR);
        Ok(found)
    }

    fn own_for_task(&mut self, task: &Task, now: Timestamp) -> Result<Reminders> {
        self.warm_up()?;
        self.embed_in_passing(&Allowance::of(BACKLOG_BYTES))?;
        // The inspector borrows the rest of `self` while the model is in use.
        let mut embeddings = std::mem::take(&mut self.embeddings);
        let is_wanted = embeddings.are_on();
        let reminders = self.inspect(now, |inspector| {
            let (reader, selection) = (inspector.reader, inspector.in_force(None)?);
            let query = &task.query;
            let reading = embeddings.read(&query.text, reader.vector_model()?);
            let mut keywords = KeywordMatches::find(reader, query, &selection, FOR_A_TASK)?;
            let named = inspector.named_in(&query.text, &selection)?;
            let meaning = meaning_of(reading);
            keywords.best.extend(&named);
            let meanings = match &meaning {
                Ok(meaning) => Meanings::find(reader, meaning, &selection, &keywords, FOR_A_TASK)?,
                Err(_) => Meanings::default(),
            };
            let shortlist = task.shortlist(reader, &keywords, &meanings, &named, BAR)?;
            let keys: Vec<_> = shortlist.iter().map(|each| each.key).collect();
            let chosen = task.choose(shortlist, &inspector.terms_near(&keys, query)?, FOR_A_TASK);
            let memories = inspector.with_keys(chosen.iter().map(|each| each.key))?;
            let found = memories.into_iter().zip(chosen).map(|(memory, chosen)| Reminder {
                passage: excerpt(&memory.statement, query, chosen.passage.as_ref()),
                memory,
            });
            let why = meaning.err().filter(|_| is_wanted);
            let warning = why.map(|why| format!("notes were chosen by keywords only: {why}"));
            Ok(Reminders { found: found.collect(), warning })
        });
        self.embeddings = embeddings;
        reminders
    }
}

fn both_ends(text: &str) -> String {
    let head = text.floor_char_boundary(READ_BYTES_AT_EACH_END);
    match text.floor_char_boundary(text.len().saturating_sub(READ_BYTES_AT_EACH_END)) {
        tail if tail > head => format!("{}\n{}", &text[..head], &text[tail..]),
        _ => text.to_owned(),
    }
}

impl Inspector<'_> {
    fn for_error(&self, lines: &[&str]) -> Result<Vec<Reminder>> {
        let keys = quoting(self.reader, lines, &self.in_force(None)?)?;
        let memories = self.with_keys(keys.into_iter().take(FOR_AN_ERROR))?;
        let query = Query::parse(&lines.join("\n"));
        let reminder = |memory: Memory| {
            Ok(Reminder { passage: excerpt(&memory.statement, &query.clone()?, None), memory })
        };
        memories.into_iter().map(reminder).collect()
    }

    pub fn with_keys(&self, keys: impl Iterator<Item = Key>) -> Result<Vec<Memory>> {
        let ids = keys.filter_map(|key| self.reader.id_of(key).transpose());
        self.memories(&ids.collect::<Result<Vec<_>>>()?)
    }

    /// The selected memories that rest on a file or a name that the text has.
    fn named_in(&self, text: &str, selection: &Selection) -> Result<Vec<Key>> {
        let (mut ids, mut keys, mut names) = (Vec::<MemoryId>::new(), Vec::new(), Vec::new());
        let assertions = assertions(text, "");
        for (_, mention) in assertions.iter().flat_map(Assertion::citables).take(MAX_NAMES) {
            match mention {
                Citable::Symbol(name) => names.push(name.to_owned()),
                Citable::Path(reference) => {
                    if let Some(path) = self.file_called(&reference.path) {
                        ids.extend(self.reader.last_seen_at(&path)?);
                        ids.extend(self.reader.grounded_in(&path)?);
                    }
                }
            }
        }
        // A product's name, such as TypeScript, has capitals too, and so must be a cited symbol.
        let is_plainly_code =
            |name: &str| name.contains('_') || name.starts_with(char::is_lowercase);
        let has_parts =
            |name: &&str| name.trim_matches('_').contains('_') || !words::parts(name).is_empty();
        let unquoted = text.split(|c| !is_in_name(c)).filter(has_parts);
        let quoted = names.iter().map(|name| (name.as_str(), true));
        for (name, is_code) in
            quoted.chain(unquoted.map(|it| (it, is_plainly_code(it)))).take(MAX_NAMES)
        {
            let citing = self.reader.pinned_in_symbol(name)?;
            ids.extend(Some(citing).filter(|ids| ids.len() <= MAX_NAMING).unwrap_or_default());
            if is_code {
                let (naming, resting) =
                    (self.reader.holding(&words::indexed(name))?, self.reader.grounded_on(name)?);
                keys.extend(
                    Some(naming).filter(|keys| keys.len() <= MAX_NAMING).unwrap_or_default(),
                );
                ids.extend(Some(resting).filter(|ids| ids.len() <= MAX_NAMING).unwrap_or_default());
            }
        }
        keys.extend(self.reader.keys_of(&ids)?);
        self.reader.select_among(selection, &keys)
    }

    /// The file at that path, or else the one file whose path ends so.
    fn file_called(&self, typed: &str) -> Option<String> {
        let checkout = self.tracker.checkout();
        let path = checkout.relative(typed).ok()?;
        if checkout.root().join(&path).exists() {
            return (path != ".").then_some(path);
        }
        let mut namesakes = self.tracker.tree.namesakes(typed);
        namesakes.retain(|path| path.ends_with(&format!("/{typed}")));
        if let [only] = namesakes[..] { Some(only.to_owned()) } else { None }
    }

    /// For each memory, which of the query's terms are in it or in the code around its grounds. That
    /// code and its comments often have a task's words where the statement has others.
    fn terms_near(&self, keys: &[Key], query: &Query) -> Result<Vec<Vec<bool>>> {
        let surroundings = keys.iter().map(|key| self.reader.surroundings(*key, MAX_PLACES));
        let (surroundings, tree) = (surroundings.collect::<Result<Vec<_>>>()?, &self.tracker.tree);
        Ok(parallel::map(&surroundings, |(opening, places)| {
            let mut held = HashSet::new();
            let mut read = |text: &str| each_key(text, |key| held.extend([key]));
            read(opening);
            for (path, lines) in places {
                read(path);
                let (Some(lines), Some(file)) = (lines, lines.and_then(|_| tree.file(path))) else {
                    continue;
                };
                let (first, count) =
                    (lines.first as usize, lines.indices().len().min(MAX_CITED_LINES));
                let around = file.text.lines().take(first + count - 1 + LINES_AFTER);
                around.skip(first.saturating_sub(LINES_BEFORE)).for_each(&mut read);
            }
            query.terms.iter().map(|term| held.contains(&word_key(&term.text))).collect()
        }))
    }
}
