//! An open file's memories, kept up with its text at a cost that follows the edit and not the file.

use std::ops::Range;
use std::sync::Arc;

use super::annotation::{Annotation, Note};
use crate::code::SourceFile;
use crate::judge::Judge;
use crate::parallel;

/// An edit this many lines from a memory's own can bear on it at once, as a new guard or comment does.
const REACH: usize = 1;

#[derive(Default)]
pub struct Sheet {
    pub path: String,
    /// The text that the annotations are for.
    pub text: Option<Arc<SourceFile>>,
    pub notes: Vec<Note>,
}

/// The lines of the old text that were replaced, and the line at which the rest now begins.
struct Edit {
    old: Range<usize>,
    new_end: usize,
}

impl Sheet {
    pub fn annotations(&self) -> Vec<Annotation> {
        self.notes.iter().map(|note| note.annotation.clone()).collect()
    }

    /// Judges the memories near what has been typed, and only moves the others with their lines.
    pub fn follow(&mut self, judge: &Judge) {
        let (path, text) = (&self.path, judge.tracker.tree.file(&self.path));
        let [old, new] = [&self.text, &text].map(|it| it.as_ref().map_or("", |file| &file.text));
        if old == new {
            return;
        }
        let edit = Edit::between(old, new);
        let is_near = |note: &&mut Note| {
            let signs = note.annotation.signs_in(path).map(|(_, line)| line..line + 1);
            note.annotation.lines.iter().cloned().chain(signs).any(|lines| edit.reaches(&lines))
        };
        let (near, far): (Vec<_>, Vec<_>) = self.notes.iter_mut().partition(is_near);
        let judged = parallel::map_with(&near, || (), |(), note| note.judged(path, judge));
        for (note, annotation) in near.into_iter().zip(judged) {
            (note.annotation, note.is_judged) = (annotation, true);
        }
        for note in far {
            note.is_judged = false;
            edit.shift(&mut note.annotation, path);
        }
        self.text = text;
    }

    /// Judges one memory that has only been moved, since an edit can bear on it from afar. None if
    /// there is no such memory, and otherwise whether that has changed anything.
    pub fn refine(&mut self, judge: &Judge) -> Option<bool> {
        let note = self.notes.iter_mut().find(|note| !note.is_judged)?;
        let new = note.judged(&self.path, judge);
        let old = &note.annotation;
        let differs = old.lines != new.lines || old.memory.signs != new.memory.signs;
        (note.annotation, note.is_judged) = (new, true);
        Some(differs)
    }
}

impl Edit {
    fn between(old: &str, new: &str) -> Self {
        let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
        let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
        let kept = ends.take_while(|(a, b)| a == b).count();
        Self { old: start..old.len() - kept, new_end: new.len() - kept }
    }

    fn reaches(&self, lines: &Range<usize>) -> bool {
        lines.start < self.old.end + REACH && self.old.start < lines.end + REACH
    }

    fn shift(&self, annotation: &mut Annotation, path: &str) {
        let moved =
            |line: usize| line.checked_sub(self.old.end).map_or(line, |it| it + self.new_end);
        for lines in &mut annotation.lines {
            *lines = moved(lines.start)..moved(lines.end - 1) + 1;
        }
        let signs =
            annotation.memory.signs.iter_mut().filter(|it| it.path.as_deref() == Some(path));
        for line in signs.filter_map(|sign| sign.line.as_mut()) {
            *line = moved((*line as usize).saturating_sub(1)) as u32 + 1;
        }
    }
}
