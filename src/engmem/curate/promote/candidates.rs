//! The lessons that are ready to become rules, and where each might go.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use super::likeness::Passages;
use crate::code::Tracker;
use crate::domain::error::{ErrorKind, Result};
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Kind, Severity, Status};
use crate::embed::Workload;
use crate::engmem::Engmem;
use crate::engmem::read::{Filter, Memory};
use crate::engmem::transfer::{Gathered, ImportOptions, settle_identities};
use crate::formats::markdown::{Outline, Place, is_lessons_file, is_markdown};

const CROWDED: usize = 50;
const USES: usize = 3;
const AGE_DAYS: f64 = 60.0;
const CLUSTER: usize = 5;

/// Below this likeness no section is suggested.
const RELATED: f64 = 0.15;

const SESSION_LOG: &str = ".opencastle/logs/events.ndjson";
const LESSON_PLACES: [&str; 2] = [".opencastle/LESSONS-LEARNED.md", ".opencastle/lessons"];

/// The lessons that could become standing rules.
#[derive(Clone, Debug, Serialize)]
pub struct Candidates {
    /// Those with the most reasons first.
    pub candidates: Vec<ReadyLesson>,
    /// How many there are in all.
    pub total: usize,
    /// How many active lessons there are.
    pub lessons: usize,
    /// Those of them that are held back, since they may no longer be true.
    pub held_back: usize,
    /// What could not be done in full.
    pub warnings: Vec<String>,
}

/// A lesson that is ready to become a rule.
#[derive(Clone, Debug, Serialize)]
pub struct ReadyLesson {
    /// The lesson.
    #[serde(flatten)]
    pub memory: Memory,
    /// What to call it in `promote`.
    pub label: String,
    /// Why now.
    pub reasons: Vec<String>,
    /// The days on which it was retrieved or mentioned.
    pub uses: usize,
    /// Whether it is both young and little used.
    pub needs_force: bool,
    /// The section of an instruction file that is nearest to it, if any is near.
    pub target: Option<SuggestedTarget>,
}

/// A section of an instruction file.
#[derive(Clone, Debug, Serialize)]
pub struct SuggestedTarget {
    /// The file.
    pub file: String,
    /// The heading.
    pub section: String,
}

pub struct Lesson {
    pub memory: Memory,
    /// False for one that is only in a lessons file.
    pub is_stored: bool,
    uses: usize,
}

impl Lesson {
    /// Its own id if that is plain enough to stand in a comment, and otherwise engmem's.
    pub fn label(&self) -> String {
        let is_plain = |id: &&String| {
            id.len() <= 80
                && !id.contains("--")
                && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_#.".contains(c))
        };
        self.memory.external_id.as_ref().filter(is_plain).unwrap_or(&self.memory.short_id).clone()
    }

    pub fn is_proven(&self, now: Timestamp) -> bool {
        self.uses >= USES || now.days_since(self.memory.created_at) >= AGE_DAYS
    }

    fn reasons(
        &self,
        all: usize,
        per_tag: &HashMap<&String, usize>,
        now: Timestamp,
    ) -> Vec<String> {
        let age = now.days_since(self.memory.created_at);
        let cluster = self
            .memory
            .tags
            .iter()
            .map(|tag| (per_tag[tag], tag))
            .max()
            .filter(|(count, _)| *count >= CLUSTER);
        let reasons = [
            (self.uses >= USES).then(|| format!("used on {} days", self.uses)),
            (age > AGE_DAYS).then(|| format!("{} days old and still relevant", age as u32)),
            (self.memory.severity == Severity::High).then(|| "high severity".to_owned()),
            cluster.map(|(count, tag)| format!("one of {count} lessons in the category {tag}")),
            (all > CROWDED).then(|| format!("one of {all} lessons in all")),
        ];
        reasons.into_iter().flatten().collect()
    }
}

impl Engmem {
    /// The first `limit` lessons that are ready to become rules: of the store, and of the
    /// repository's lessons files, imported or not.
    #[doc(hidden)]
    pub fn promotion_candidates(&mut self, limit: usize, now: Timestamp) -> Result<Candidates> {
        let filter = Filter { kinds: vec![Kind::Lesson], ..Filter::default() };
        let active = |engmem: &mut Self| {
            let all = engmem.inspect(now, |inspector| {
                inspector
                    .memories(&inspector.reader.select_all(&inspector.select(&filter)?.selection)?)
            });
            all.map(|all| {
                all.into_iter().filter(|memory| memory.status == Status::Active).collect::<Vec<_>>()
            })
        };
        let (mut unimported, mut warnings) = self.unimported_lessons(now)?;
        let (stored, in_files) = (active(self)?, active(&mut unimported)?);
        let lessons = self.with_uses(stored, in_files)?;
        let per_tag = lessons.iter().flat_map(|lesson| &lesson.memory.tags).counts();
        let is_sound = |lesson: &&Lesson| !lesson.memory.trust().is_suspect();
        let ready = |lesson: &Lesson| ReadyLesson {
            memory: lesson.memory.clone(),
            label: lesson.label(),
            reasons: lesson.reasons(lessons.len(), &per_tag, now),
            uses: lesson.uses,
            needs_force: !lesson.is_proven(now),
            target: None,
        };
        let mut candidates: Vec<ReadyLesson> = lessons.iter().filter(is_sound).map(ready).collect();
        let held_back = lessons.len() - candidates.len();
        candidates.retain(|each| !each.reasons.is_empty());
        candidates.sort_by_key(|each| {
            (
                each.needs_force,
                std::cmp::Reverse((each.reasons.len(), each.uses)),
                each.memory.created_at,
            )
        });
        let total = candidates.len();
        candidates.truncate(limit);
        if !candidates.is_empty() {
            self.suggest_targets(&mut candidates, &mut warnings)?;
        }
        Ok(Candidates { candidates, total, lessons: lessons.len(), held_back, warnings })
    }

    fn suggest_targets(
        &mut self,
        candidates: &mut [ReadyLesson],
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let (mut targets, mut texts) = (Vec::new(), Vec::new());
        for (file, text) in self.instruction_files(None) {
            let outline = Outline::of(&text);
            // `setup` would overwrite a rule in its own block.
            for heading in outline
                .headings
                .iter()
                .filter(|heading| !text[outline.own_content(heading)].contains("<!-- engmem:end"))
            {
                let section = if outline.titled(&heading.title).len() > 1 {
                    outline.anchor(heading)
                } else {
                    heading.title.clone()
                };
                targets.push(SuggestedTarget { file: file.clone(), section });
                texts.push(format!(
                    "{}. {}",
                    heading.title,
                    text[outline.own_content(heading)].trim()
                ));
            }
        }
        if texts.is_empty() {
            warnings.push("no target can be suggested: there is no instruction file with a heading, such as AGENTS.md".into());
            return Ok(());
        }
        let model = self
            .embeddings
            .model_for(self.store.existing()?, Workload::Sustained)?
            .map_err(|why| warnings.push(format!("targets were chosen by their words only: {why}")))
            .ok();
        let mut sections = Passages::new(texts, model.map(|it| &**it));
        for candidate in candidates {
            let best = sections
                .like(&candidate.memory.statement)?
                .into_iter()
                .next()
                .filter(|(_, likeness)| *likeness >= RELATED);
            candidate.target = best.map(|(position, _)| targets[position].clone());
        }
        Ok(())
    }

    pub(super) fn lesson(&mut self, name: &str, now: Timestamp) -> Result<Lesson> {
        let (stored, in_file) = match self.show(name, now) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                (None, Some(self.unimported_lessons(now)?.0.show(name, now)?))
            }
            stored => (Some(stored?), None),
        };
        let mut lessons = self.with_uses(Vec::from_iter(stored), Vec::from_iter(in_file))?;
        Ok(lessons.swap_remove(0))
    }

    /// A store in memory with the lessons that are in files, and not in the real one. With it comes
    /// a warning for each that could not be read.
    fn unimported_lessons(&mut self, now: Timestamp) -> Result<(Self, Vec<String>)> {
        let is_lessons =
            |source: &&String| is_markdown(source) && is_lessons_file(Place::alone(source));
        let listed: Vec<String> =
            Tracker::new(&self.checkout).files().iter().filter(is_lessons).cloned().collect();
        let (options, mut gathered, mut scratch) =
            (ImportOptions::default(), Gathered::default(), self.scratch()?);
        for path in LESSON_PLACES
            .into_iter()
            .chain(listed.iter().map(String::as_str))
            .map(|path| self.checkout.root().join(path))
        {
            // Most of the usual places do not exist.
            let _ = gathered.add_path(&self.checkout, &path, &options);
        }
        self.store.read(|reader| {
            settle_identities(&mut gathered, reader, &self.checkout)?;
            gathered.items.retain(|item| reader.history(&item.id).is_ok_and(|it| it.is_empty()));
            Ok(())
        })?;
        let unread = scratch.load(gathered, &options, now)?;
        Ok((
            scratch,
            unread.iter().map(|row| format!("{}: {}", row.source, row.in_words())).collect(),
        ))
    }

    fn with_uses(&mut self, stored: Vec<Memory>, in_files: Vec<Memory>) -> Result<Vec<Lesson>> {
        let mentions = days_of_mention(
            &self.checkout.settings_file(SESSION_LOG).ok().flatten().unwrap_or_default(),
        );
        self.store.read(|reader| {
            let lesson = |(memory, is_stored): (Memory, bool)| {
                let mut days = BTreeSet::from_iter(reader.retrieval_days(&memory.id)?);
                let names = memory
                    .external_id
                    .iter()
                    .map(String::as_str)
                    .chain([memory.id.as_str(), &memory.short_id]);
                days.extend(names.filter_map(|name| mentions.get(name)).flatten().cloned());
                Ok(Lesson { memory, is_stored, uses: days.len() })
            };
            stored
                .into_iter()
                .map(|memory| (memory, true))
                .chain(in_files.into_iter().map(|memory| (memory, false)))
                .map(lesson)
                .collect()
        })
    }
}

/// For each word of a session log that could be an id, the days on which it stands there.
fn days_of_mention(log: &str) -> HashMap<String, BTreeSet<String>> {
    let mut days: HashMap<String, BTreeSet<String>> = HashMap::new();
    for mut event in log
        .lines()
        .filter_map(|line| serde_json::from_str::<serde_json::Map<String, Value>>(line).ok())
    {
        // Writing a lesson down is no use of it.
        event.remove("lessons_added");
        let at = ["timestamp", "ts"]
            .iter()
            .find_map(|key| event.remove(*key))
            .and_then(|at| at.to_string().trim_matches('"').parse::<Timestamp>().ok());
        let text = Value::Object(event).to_string().replace("\\n", " ");
        for word in text
            .split(|c: char| !c.is_alphanumeric() && !"-_".contains(c))
            .filter(|word| word.contains(['-', '_']))
        {
            days.entry(word.to_owned())
                .or_default()
                .insert(at.map(Timestamp::day).unwrap_or_default());
        }
    }
    days
}
