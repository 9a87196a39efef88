//! Promoting lessons to standing rules in the repository's instruction files.

mod candidates;
mod likeness;

use serde::Serialize;

use super::patch::{FROM_BACKUP, Planned};
use crate::code::{Tracker, read_exactly};
use crate::domain::content::{check_field, tidy};
use crate::domain::error::{Error, Result};
use crate::domain::id::MemoryId;
use crate::domain::splice::Splice;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Decision, Status};
use crate::embed::Workload;
use crate::engmem::Engmem;
use crate::engmem::read::Memory;
use crate::formats::markdown::{Outline, Place, front_matter};
use crate::formats::patch::{AddedRule, Patch, PatchEdit, PatchedFile};
use crate::formats::{Identity, Incoming, lessons_file, markdown, rule};
use crate::prose::prose_lines;
use candidates::Lesson;
pub use candidates::{Candidates, ReadyLesson};
use likeness::Passages;

/// The likeness from which another rule is worth a look.
const SIMILAR: f64 = 0.55;
const MAX_SIMILAR: usize = 3;

/// A lesson, and the rule that it is to become.
#[derive(Clone, Debug)]
pub struct Promotion {
    /// A memory, or a lesson in one of the repository's lessons files.
    pub lesson: String,
    /// The instruction file, which must exist.
    pub into: String,
    /// The heading to put it under. It may be left out with `replace`.
    pub section: Option<String>,
    /// The rule.
    pub text: String,
    /// An existing rule that this one expands, to the letter.
    pub replace: Option<String>,
    /// Promote it although it is both young and little used.
    pub force: bool,
}

/// A promotion that waits for approval.
#[derive(Clone, Debug, Serialize)]
pub struct Promoted {
    /// Its patch.
    #[serde(flatten)]
    pub planned: Planned,
    /// Rules in the instruction files that say something like it.
    pub similar: Vec<SimilarRule>,
}

/// A line of an instruction file.
#[derive(Clone, Debug, Serialize)]
pub struct SimilarRule {
    /// The file.
    pub path: String,
    /// The line, from 1.
    pub line: usize,
    /// What it says.
    pub text: String,
}

/// Without case, punctuation or markup, and with a space at each end.
fn bare(text: &str) -> String {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .fold(" ".to_owned(), |bare, word| bare + &word.to_lowercase() + " ")
}

impl Engmem {
    /// A lesson that passes the gates for promotion.
    #[doc(hidden)]
    pub fn promotable(&mut self, lesson: &str, force: bool, now: Timestamp) -> Result<Memory> {
        self.gated(lesson, force, now).map(|lesson| lesson.memory)
    }

    fn gated(&mut self, name: &str, force: bool, now: Timestamp) -> Result<Lesson> {
        let lesson = self.lesson(name, now)?;
        let memory = &lesson.memory;
        let label = lesson.label();
        if memory.status != Status::Active {
            let message =
                format!("{label} is {}, and only an active lesson is promoted", memory.status);
            return Err(
                Error::invalid(message).with_hint(format!("`engmem history {label}` says why"))
            );
        }
        if let Some(why) = memory.why_suspect() {
            let message = format!("{label} is {}: {why}", memory.outlook);
            return Err(Error::stale(message).with_hint(format!(
                "settle that first; `engmem verify {label}` has the evidence"
            )));
        }
        if !lesson.is_proven(now) && !force {
            let message =
                format!("{label} has been used on fewer than 3 days and is under 60 days old");
            return Err(Error::invalid(message).with_hint("wait, or add --force"));
        }
        Ok(lesson)
    }

    /// Plans a patch that adds the rule and archives the lesson. No target is changed yet.
    #[doc(hidden)]
    pub fn promote(&mut self, promotion: &Promotion, now: Timestamp) -> Result<Promoted> {
        let lesson = self.gated(&promotion.lesson, promotion.force, now)?;
        let (label, target) = (lesson.label(), self.checkout.relative(&promotion.into)?);
        let mark = format!("{}{label} -->", rule::MERGED_MARK);
        let rule = tidy(&promotion.text.replace(&mark, ""));
        check_field("the rule", &rule)?;
        if !rule.contains(char::is_alphanumeric) {
            return Err(Error::invalid("the rule is empty")
                .with_hint("say what to do, as a rule and not as a story"));
        }
        let text = read_exactly(&self.patch_target(&target, None)?)?
            .filter(|_| !self.checkout.ignores(&target) || rule::is_instruction_file(&target));
        let text = text.ok_or_else(|| {
            Error::not_found(format!("there is no file {target}"))
                .with_hint("a rule goes into an instruction file that exists")
        })?;
        let is_exposed = lesson.memory.private && !self.checkout.ignores(&target);
        if is_exposed && lesson.is_stored {
            return Err(Error::invalid(format!(
                "{label} is private, and {target} is for the team"
            ))
            .with_hint(format!("`engmem share {label}` first, or name a file that git ignores")));
        }
        if lesson.memory.provenance.source.as_ref() == Some(&target) {
            return Err(Error::invalid(format!("{target} is the lesson's own file"))
                .with_hint("name an instruction file"));
        }
        // An open block would swallow what follows the rule.
        if prose_lines(&format!("{rule}\n\nend")).last() != Some("end") {
            return Err(Error::invalid("the rule opens a code block and does not close it")
                .with_hint("end it with ```"));
        }
        let without_replaced =
            promotion.replace.as_ref().map_or(text.clone(), |old| text.replacen(old, "", 1));
        let is_there = |part: &str| {
            if bare(&rule).matches(' ').count() > 4 {
                // It must begin a sentence: "do not use mocks" does not hold the rule "use mocks".
                let starts = part
                    .match_indices(['\n', '.', '!', '?', ':', '|'])
                    .map(|(at, _)| at)
                    .chain([0]);
                let wanted = bare(&rule);
                starts.into_iter().any(|at| {
                    bare(&part[at..part.floor_char_boundary(at + 2 * rule.len() + 80)])
                        .starts_with(&wanted)
                })
            } else {
                part.lines().any(|line| bare(line) == bare(&rule))
            }
        };
        if text.contains(&mark) || is_there(&without_replaced) {
            return Err(Error::invalid(format!("{target} has that rule already"))
                .with_hint("archive the lesson, or expand the rule with --replace"));
        }
        let outline = Outline::of(&text);
        let section = promotion
            .section
            .as_ref()
            .map(|title| rule::section(&outline, title))
            .transpose()
            .map_err(|error| error.about(&target))?;
        let (splices, effect) = match (&promotion.replace, section) {
            (Some(old), _) => (
                rule::replace(
                    &outline,
                    section.map_or(0..text.len(), |it| it.content.clone()),
                    old,
                    &rule,
                    &mark,
                )?,
                "expand a rule".to_owned(),
            ),
            (None, Some(section)) => {
                rule::add(&outline, section, &rule, &mark).map(|(splice, form)| {
                    (vec![splice], format!("add {form} under \"{}\"", section.title))
                })?
            }
            (None, None) => {
                return Err(Error::invalid("no section is named")
                    .with_hint("give its heading with --section"));
            }
        };
        if is_rewritten_by_setup(&text, &splices) {
            return Err(Error::invalid(format!(
                "that part of {target} is written by `engmem setup`, which would delete the rule"
            ))
            .with_hint("name a section of your own with --section"));
        }

        let (mut patch, mut warnings) = (Patch::default(), Vec::new());
        warnings.extend(is_exposed.then(|| {
            format!("{label} is in a file that stays on this machine, and the team will see this rule in {target}")
        }));
        let added_under = promotion.section.clone().filter(|_| promotion.replace.is_none());
        patch.rule = added_under.map(|section| AddedRule {
            lesson: label.clone(),
            file: target.clone(),
            section,
            text: rule.clone(),
            is_forced: promotion.force,
        });
        let archived = self
            .archived_in_source(&lesson, &target, now)?
            .map(|file| (file, "archive the lesson".to_owned()));
        for (file, effect) in
            [(PatchedFile::new(&target, &text, Some(splices)), effect)].into_iter().chain(archived)
        {
            patch.edits.push(PatchEdit {
                record_id: label.clone(),
                target: file.path.clone(),
                effect,
                way_back: FROM_BACKUP.into(),
            });
            patch.files.push(file);
        }
        if lesson.is_stored {
            let note = format!("merged to {target} on {}", now.day());
            self.store.read(|reader| {
                patch.add_memory(reader, &lesson.memory.id, &label, Decision::Remove, note)
            })?;
        }
        let mut similar = self.similar_rules(&rule, &target, &mut warnings)?;
        similar.retain(|other| {
            other.path != target
                || promotion.replace.as_ref().is_none_or(|old| !other.text.contains(old.trim()))
        });
        Ok(Promoted { planned: self.propose(patch, warnings, now)?, similar })
    }

    /// The edit to the lessons file that the lesson lives in, if it lives in one in this checkout.
    fn archived_in_source(
        &self,
        lesson: &Lesson,
        target: &str,
        now: Timestamp,
    ) -> Result<Option<PatchedFile>> {
        let is_from_lessons = lesson.memory.provenance.origin.as_deref() == Some("import:lessons");
        let source = lesson.memory.provenance.source.as_deref().filter(|source| {
            is_from_lessons && self.checkout.writable(source).is_ok_and(|file| file.is_file())
        });
        let Some(source) = source else { return Ok(None) };
        let text = read_exactly(&self.patch_target(source, None)?)?.unwrap_or_default();
        let (outline, place) = (Outline::of(&text), Place::alone(source));
        for row in
            markdown::parse(Ok(text.clone().into()), place, Some(crate::Format::Lessons)).rows
        {
            let Ok(Incoming::Note(note)) = row.incoming else { continue };
            let splices = match (&note.identity, outline.at_line(row.line)) {
                (Identity::Key(key), Some(heading))
                    if MemoryId::imported(source, key) == lesson.memory.id
                        || note.content.external_id.is_some()
                            && note.content.external_id == lesson.memory.external_id =>
                {
                    lessons_file::archive(&outline, heading, key, target, &now.day())
                }
                (Identity::File, _) if !markdown::is_lessons_file(place) => {
                    let archived = front_matter::with_value(&text, "status", "archived")?;
                    vec![Splice::between(
                        &text,
                        &front_matter::with_value(
                            &archived,
                            "mergedInto",
                            &serde_json::json!(target).to_string(),
                        )?,
                    )]
                }
                _ => continue,
            };
            return Ok(Some(PatchedFile::new(source, &text, Some(splices))));
        }
        Ok(None)
    }

    /// The paths and texts of the instruction files, and of `also`, with secrets masked.
    fn instruction_files(&self, also: Option<&str>) -> Vec<(String, String)> {
        let tracker = Tracker::new(&self.checkout);
        let paths = tracker
            .files()
            .iter()
            .filter(|path| rule::is_instruction_file(path) || Some(path.as_str()) == also);
        paths.filter_map(|path| Some((path.clone(), tracker.shown_text(path)?))).collect()
    }

    fn similar_rules(
        &mut self,
        rule: &str,
        target: &str,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<SimilarRule>> {
        let files = self.instruction_files(Some(target));
        let lines = files.iter().flat_map(|(path, text)| {
            rule::lines(text).map(|(line, text)| SimilarRule {
                path: path.clone(),
                line,
                text: text.to_owned(),
            })
        });
        let lines: Vec<SimilarRule> = lines.collect();
        let model = self
            .embeddings
            .model_for(self.store.existing()?, Workload::Sustained)?
            .map_err(|why| {
                warnings.push(format!("similar rules were sought by their words only: {why}"))
            })
            .ok();
        let ranked = Passages::new(
            lines.iter().map(|line| line.text.clone()).collect(),
            model.map(|it| &**it),
        )
        .like(rule)?;
        Ok(ranked
            .into_iter()
            .take(MAX_SIMILAR)
            .filter(|(_, likeness)| *likeness >= SIMILAR)
            .map(|(position, _)| lines[position].clone())
            .collect())
    }
}

fn is_rewritten_by_setup(text: &str, splices: &[Splice]) -> bool {
    let is_inside = |block: std::ops::Range<usize>| {
        splices.iter().any(|it| it.bytes.start < block.end && block.start < it.bytes.end)
    };
    text.contains(rule::OWN_FILE_MARK) || rule::setup_block(text).is_some_and(is_inside)
}
