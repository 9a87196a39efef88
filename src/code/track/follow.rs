//! Following cited lines in a file that has changed, and then through the repository.
//!
//! The same code and edited code compete on one score, so that an edit in place beats an untouched
//! copy elsewhere. Each step is taken only if the one before leaves doubt.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use imara_diff::{Algorithm, Diff, InternedInput};

use super::exact::Pinned;
use super::scoring::{Fit, Scorer, last_name};
use super::{Tracker, explain, path_likeness};
use crate::code::index::{line_mark, word_marks};
use crate::code::language::{Purpose, SourceFile, words_of};
use crate::code::question::{Mark, Question};
use crate::domain::citation::{MAX_COPIES, Pin, Span, Verdict};
use crate::domain::vocabulary::CitationState;

/// With surroundings this good on both sides, the same code is the cited code, and nothing is parsed.
const UNDISTURBED_CONTEXT: f32 = 0.97;

/// With surroundings this good, the place is the cited place.
const CERTAIN_CONTEXT: f32 = 0.8;

/// With a score this good in its own file, the repository is not searched.
const CONVINCING: f32 = 0.72;

/// Code of this weight is unlikely to be written twice by chance.
const DISTINCTIVE_WEIGHT: f32 = 4.0;

/// Lighter code, such as `return;`, is in every file, and is not searched for.
pub const SEARCHABLE_WEIGHT: f32 = 2.0;

/// What it costs to be in another file, when the cited one is still there.
const LEAVING_COST: f32 = 0.03;

/// What it costs to be far from the old place: this many lines away, or under another path.
const DISTANCE_COST: f32 = 0.03;
const FAR_LINES: f32 = 500.0;

/// A place must fit this much better than a known twin did, to be taken for the original.
const TWIN_MARGIN: f32 = 0.03;

/// How many files a search examines.
const FILES_EXAMINED: usize = 8;

/// Of a line that stands in thousands of places, only those nearest its old place are judged.
const OCCURRENCES_JUDGED: usize = 200;

struct Found {
    file: Arc<SourceFile>,
    fit: Fit,
}

struct Hunt<'a> {
    tracker: &'a Tracker<'a>,
    pin: &'a Pin,
    pinned: &'a Pinned<'a>,
    scorer: Scorer<'a>,
    was_at: Range<usize>,
    has_own_file: bool,
}

impl Tracker<'_> {
    /// Whether a file has a place that could be taken for a pin's lines, if nothing better were found.
    pub fn could_be_in(&self, pin: &Pin, file: &Arc<SourceFile>) -> bool {
        let pinned = Pinned::new(pin);
        pin.lines
            .is_some_and(|lines| Hunt::new(self, &pinned, lines, false).in_file(file).is_some())
    }

    pub(super) fn follow(
        &self,
        pin: &Pin,
        lines: Span,
        own_file: Option<&Arc<SourceFile>>,
    ) -> Verdict {
        let pinned = Pinned::new(pin);
        let hunt = Hunt::new(self, &pinned, lines, own_file.is_some());
        let at_home = own_file.and_then(|file| hunt.in_file(file));
        if let Some(found) = at_home.as_ref().filter(|found| found.fit.score >= CONVINCING) {
            return hunt.verdict(found);
        }
        if let Some(found) = own_file.is_none().then(|| hunt.in_renamed_file()).flatten() {
            return hunt.verdict(&found);
        }
        let likely = hunt.likely_files();
        let elsewhere = best(likely.iter().filter_map(|path| hunt.in_file(&self.tree.file(path)?)));
        match best(at_home.into_iter().chain(elsewhere)) {
            Some(found) => hunt.verdict(&found),
            None => explain::missing(pin, own_file.map(Arc::as_ref)),
        }
    }
}

/// The first among equals.
fn best(found: impl Iterator<Item = Found>) -> Option<Found> {
    found.reduce(|best, next| {
        let wins = displaces(&next, &best)
            || (next.fit.score > best.fit.score && !displaces(&best, &next));
        if wins { next } else { best }
    })
}

/// Whether `edit` stands where the code stood, and `same` is only a copy that was kept elsewhere.
/// Calling changed code valid is the worst mistake, so the scores do not get the last word here.
fn displaces(edit: &Found, same: &Found) -> bool {
    let (edit, same) = (&edit.fit, &same.fit);
    let kept_the_symbol = edit.symbol == Some(1.0) && same.symbol == Some(0.0);
    let kept_the_block =
        edit.in_block == Some(true) && same.in_block == Some(false) && edit.before > same.before;
    let kept_the_place =
        edit.context() >= CERTAIN_CONTEXT && same.before.max(same.after) < CERTAIN_CONTEXT;
    // Changing the value in a short line leaves little of it, so the place must speak for it.
    let is_alike = edit.content >= 0.6 || (edit.content >= 0.3 && edit.before >= CERTAIN_CONTEXT);
    same.is_exact
        && !edit.is_exact
        && is_alike
        && (kept_the_symbol || kept_the_block || kept_the_place)
}

impl<'a> Hunt<'a> {
    fn new(
        tracker: &'a Tracker<'a>,
        pinned: &'a Pinned<'a>,
        lines: Span,
        has_own_file: bool,
    ) -> Self {
        let (pin, scorer) = (pinned.pin, Scorer::new(pinned));
        Self { tracker, pin, pinned, scorer, was_at: lines.indices(), has_own_file }
    }

    /// A file of the same name that has the same code in the same surroundings. This spares a
    /// search when a folder is renamed.
    fn in_renamed_file(&self) -> Option<Found> {
        let namesakes = self.tracker.ask(Question::Namesakes(self.pin.path.clone()));
        let mut paths: Vec<_> = namesakes.paths().collect();
        paths.sort_by(|a, b| {
            path_likeness(b, &self.pin.path).total_cmp(&path_likeness(a, &self.pin.path))
        });
        let files: Vec<_> = paths
            .iter()
            .take(FILES_EXAMINED)
            .filter(|path| !self.pin.had_copy_at(path))
            .filter_map(|path| self.tracker.tree.file(path))
            .collect();
        let knows_copies = self.scorer.weight >= SEARCHABLE_WEIGHT
            && self.pin.copies.len() + self.pin.copy_digests.len() < MAX_COPIES
            && !self.pin.copies_unknown;
        let is_unedited =
            |file: &&Arc<SourceFile>| file.has_digest(self.pin.file_digest.as_deref());
        if let Some(file) = files
            .iter()
            .find(is_unedited)
            .filter(|file| knows_copies || !self.stood_there(file, &self.was_at))
        {
            return Some(Found { file: file.clone(), fit: Fit::certain(self.was_at.clone()) });
        }
        best(files.iter().filter_map(|file| self.in_file(file)))
            .filter(|found| found.fit.is_exact && found.fit.context() >= CERTAIN_CONTEXT)
    }

    fn likely_files(&self) -> Vec<String> {
        if self.has_own_file && self.scorer.weight < SEARCHABLE_WEIGHT {
            return Vec::new();
        }
        let pin = self.pin;
        let code = || pin.text.iter().take(100).chain(&pin.symbol);
        let distinct = |marks: BTreeSet<Mark>| Vec::from_iter(marks);
        let resembling = self.tracker.ask(Question::Resembling {
            like: pin.path.clone(),
            words: distinct(code().flat_map(|line| word_marks(line)).collect()),
            lines: distinct(code().map(|line| line_mark(line)).collect()),
            limit: FILES_EXAMINED + 1 + pin.copies.len() + pin.copy_digests.len(),
        });
        let others = resembling.paths().filter(|path| *path != pin.path && !pin.had_copy_at(path));
        others.take(FILES_EXAMINED).collect()
    }

    /// The best place in one file that is good enough to report.
    fn in_file(&self, source: &Arc<SourceFile>) -> Option<Found> {
        let (file, is_home) = (self.pinned.view(source), source.path == self.pin.path);
        let mut occurrences = self.pinned.occurrences(file);
        let are_all_here = occurrences.len() > self.pin.twins as usize;
        occurrences.sort_by_key(|lines| lines.start.abs_diff(self.was_at.start));
        let mut fits: Vec<Fit> = Vec::new();
        if let ([only], 0) = (&occurrences[..], self.pin.twins) {
            let fit = self.scorer.exact(file, only.clone(), false);
            fits.extend(Some(fit).filter(|fit| fit.before.min(fit.after) >= UNDISTURBED_CONTEXT));
        }
        if fits.is_empty() {
            let judged = occurrences.iter().take(OCCURRENCES_JUDGED);
            fits.extend(judged.map(|lines| self.scorer.exact(file, lines.clone(), true)));
            // If a copy has gone, it may well be the cited one, and what is left its twin.
            let twin_setting = f32::from(self.pin.twin_fit) / 100.0;
            let carried_to =
                (is_home && self.pin.twins > 0).then(|| self.carried_by_diff(file)).flatten();
            fits.retain(|fit| {
                are_all_here
                    || fit.setting() > twin_setting + TWIN_MARGIN
                    || Some(fit.lines.start) == carried_to
            });
            fits.iter_mut()
                .filter(|fit| Some(fit.lines.start) == carried_to)
                .for_each(|fit| fit.score += TWIN_MARGIN);
            let spellings = self.pinned.spellings(file);
            let holds = |outer: &Range<usize>, inner: &Range<usize>| {
                outer.start <= inner.start && inner.end <= outer.end
            };
            // Untouched lines are not an edit of themselves, with or without a neighbour.
            let is_untouched = |fit: &Fit| {
                occurrences.iter().any(|lines| holds(lines, &fit.lines) || holds(&fit.lines, lines))
                    || spellings
                        .iter()
                        .any(|lines| holds(&fit.lines, lines) && fit.lines.len() > lines.len())
            };
            // A line or two that were taken out of their place and edited as well cannot be told from others.
            if !(self.is_short() && self.scorer.has_closed_up(file)) {
                let similar =
                    self.scorer.similar(file, |at_best| self.is_fitting(at_best, is_home));
                fits.extend(similar.into_iter().filter(|fit| !is_untouched(fit)));
            }
            fits.extend(self.scorer.joined(file));
        }
        if is_home {
            let distance = |fit: &Fit| {
                (fit.lines.start.abs_diff(self.was_at.start) as f32 / FAR_LINES).min(1.0)
            };
            for fit in &mut fits {
                fit.score -= DISTANCE_COST * distance(fit);
            }
        } else {
            let cost = if self.has_own_file { LEAVING_COST } else { 0.0 }
                + DISTANCE_COST * (2.0 - path_likeness(&source.path, &self.pin.path));
            for fit in &mut fits {
                fit.score -= cost;
            }
        }
        fits.sort_by(|a, b| b.score.total_cmp(&a.score));
        let credible = |exact: bool| {
            fits.iter().find(|fit| fit.is_exact == exact && self.is_credible(file, fit, is_home))
        };
        best(
            [credible(true), credible(false)]
                .into_iter()
                .flatten()
                .map(|fit| Found { file: source.clone(), fit: fit.clone() }),
        )
    }

    fn is_fitting(&self, fit: &Fit, is_home: bool) -> bool {
        let substance = (self.scorer.weight / (DISTINCTIVE_WEIGHT * 5.0)).min(1.0);
        let (context, in_same_symbol) =
            (fit.context(), fit.symbol.is_some_and(|likeness| likeness > 0.0));
        if fit.is_exact {
            self.scorer.weight >= DISTINCTIVE_WEIGHT
                || context >= 0.3
                || (is_home && in_same_symbol)
        } else if self.pin.is_definition && in_same_symbol && fit.outline >= 0.7 {
            fit.content >= if is_home { 0.15 } else { 0.4 }
        } else {
            // In another function, or another file, a line that is only alike is most likely another line.
            let has_strayed = !is_home || fit.symbol == Some(0.0);
            let doubt = if !has_strayed {
                0.0
            } else if self.is_short() {
                0.25
            } else {
                0.1
            };
            !fit.is_neighbour
                && fit.content
                    >= (0.85 - 0.2 * substance - 0.8 * fit.setting() + doubt)
                        .max(0.47 - 0.3 * fit.before.min(fit.after))
        }
    }

    fn is_credible(&self, file: &SourceFile, fit: &Fit, is_home: bool) -> bool {
        let is_surely_ours = is_home
            && ((fit.context() >= 0.5 && fit.symbol != Some(0.0))
                || (fit.is_exact && self.pin.twins == 0));
        self.is_fitting(fit, is_home) && (is_surely_ours || !self.stood_there(file, &fit.lines))
    }

    fn is_short(&self) -> bool {
        self.pin.text.len() < 3
    }

    /// The pinned file, if history has it. The commit does not if it was pinned with uncommitted changes.
    fn as_pinned(&self) -> Option<Arc<SourceFile>> {
        let then = self.tracker.tree.look_at(self.pin.commit.as_ref()?, &self.pin.path);
        then.file().filter(|then| then.has_digest(self.pin.file_digest.as_deref())).cloned()
    }

    /// Where a diff of the whole file takes the first cited line, if it leaves all of them alone.
    fn carried_by_diff(&self, file: &SourceFile) -> Option<usize> {
        let (then, mut input) = (self.as_pinned()?, InternedInput::default());
        input.update_before(then.lines(0..usize::MAX));
        input.update_after(file.lines(0..usize::MAX));
        let mut diff = Diff::compute(Algorithm::Histogram, &input);
        diff.postprocess_lines(&input);
        let last_above =
            diff.hunks().take_while(|hunk| (hunk.before.start as usize) < self.was_at.end).last();
        let (old_end, new_end) =
            last_above.map_or((0, 0), |hunk| (hunk.before.end as usize, hunk.after.end as usize));
        Some(self.was_at.start.checked_sub(old_end)? + new_end)
    }

    /// Whether history shows that these lines were there all along, beside the cited ones.
    fn stood_there(&self, file: &SourceFile, lines: &Range<usize>) -> bool {
        let is_home = file.path == self.pin.path;
        let other_file =
            || self.tracker.tree.look_at(self.pin.commit.as_ref()?, &file.path).file().cloned();
        let Some(then) = (if is_home { self.as_pinned() } else { other_file() }) else {
            return false;
        };
        let as_pin = Pin::of_lines(file, lines);
        let candidate = Pinned::new(&as_pin);
        let mut earlier = candidate.occurrences(self.pinned.view(&then));
        earlier.retain(|other| {
            !is_home || other.end <= self.was_at.start || self.was_at.end <= other.start
        });
        !earlier.is_empty() && earlier.len() >= candidate.occurrences(file).len()
    }

    fn verdict(&self, Found { file: source, fit }: &Found) -> Verdict {
        let (pin, file, mut lines) = (self.pin, self.pinned.view(source), fit.lines.clone());
        let at = |state, lines: &Range<usize>| Verdict {
            state,
            path: source.path.clone(),
            lines: Some(Span::of(lines)),
            ..Verdict::intact(pin)
        };
        let shows_markers = self
            .pinned
            .surroundings
            .above
            .iter()
            .chain(&pin.text)
            .any(|line| line.starts_with("<<<<<<<"));
        if file.is_conflicted(&lines) && !shows_markers {
            let reason = Some("it is inside a merge conflict; resolve that first".into());
            return Verdict { reason, ..at(CitationState::Unchecked, &lines) };
        }
        let mut is_same = fit.is_exact;
        let mut cause = None;
        if let Some(name) = pin.symbol.as_deref().filter(|_| pin.by_name) {
            // Lines added to the end of a Python function leave its old lines as they were.
            let definition = file
                .symbol_around(&lines)
                .filter(|symbol| last_name(&symbol.name) == last_name(name));
            if let Some(definition) = definition.filter(|definition| definition.lines != lines) {
                (lines, is_same) = (definition.lines.clone(), false);
            }
        }
        if let Some(place) = is_same.then(|| self.new_setting(file, fit)).flatten() {
            cause = Some(place);
        } else if let Some(name) = is_same.then(|| self.new_owner(file, &lines)).flatten() {
            cause = Some(format!("it is now `{name}`"));
        } else if is_same && self.may_be_look_alike(file, fit) {
            cause = Some(
                "the same lines stand here, in other surroundings, and may be a look-alike".into(),
            );
        } else if is_same {
            let is_intact = source.path == pin.path
                && lines == self.was_at
                && self.pinned.is_spelled_at(file, &lines);
            return at(
                if is_intact { CitationState::Intact } else { CitationState::Moved },
                &lines,
            );
        }
        let (reason, diff) = explain::changed(self.pinned, source, &lines);
        Verdict { reason: cause.or(Some(reason)), diff, ..at(CitationState::Changed, &lines) }
    }

    /// How the same code has come to stand where it means something else. A definition in code means
    /// the same anywhere.
    fn new_setting(&self, file: &SourceFile, fit: &Fit) -> Option<String> {
        let (pin, is_key) = (self.pin, file.syntax().purpose == Purpose::Settings);
        if pin.is_definition && !is_key {
            return None;
        }
        let is_undisturbed = fit.before.min(fit.after) >= UNDISTURBED_CONTEXT;
        if let Some(old) = pin.symbol.as_deref().filter(|_| is_key || !is_undisturbed)
            && !file.symbols().is_empty()
        {
            let new = file.symbol_around(&fit.lines).map_or("", |symbol| &symbol.name);
            // A function that was only renamed is gone, and has left the code its neighbours.
            let is_renamed =
                || fit.context() >= 0.5 && file.symbols().iter().all(|symbol| symbol.name != old);
            let has_moved_whole = || {
                last_name(new) == last_name(old)
                    && file.symbols().iter().all(|symbol| symbol.name != old)
            };
            if new != old && (is_key || !(is_renamed() || has_moved_whole())) {
                return Some(format!("it is no longer in `{old}`"));
            }
        }
        if self.pinned.has_changed_block(file, &fit.lines) {
            return Some("it is now in another block".into());
        }
        // Where nothing shows the structure, as in a Dockerfile, a line is known by its neighbours.
        let is_unplaced = !pin.is_definition && self.is_short() && !is_undisturbed;
        (is_unplaced && self.scorer.has_closed_up(file))
            .then(|| "it now stands among other lines".into())
    }

    /// The new name of a method that was cited by name, and has left a type that is still there.
    fn new_owner<'f>(&self, file: &'f SourceFile, lines: &Range<usize>) -> Option<&'f str> {
        let old = self.pin.symbol.as_deref().filter(|_| self.pin.by_name)?;
        let (owner, new) = (old.rsplit_once('.')?.0, file.symbol_around(lines)?);
        let owner_remains = self
            .tracker
            .tree
            .file(&self.pin.path)?
            .symbols()
            .iter()
            .any(|symbol| symbol.name == owner);
        (owner_remains && new.name != old).then_some(&new.name)
    }

    /// A short run with nothing familiar around it, in another function of another file, proves little.
    fn may_be_look_alike(&self, file: &SourceFile, fit: &Fit) -> bool {
        let is_short = self.pin.text.iter().flat_map(|line| words_of(line)).count() < 8;
        file.path != self.pin.path
            && is_short
            && fit.setting() < 0.15
            && self.pin.symbol.is_some()
            && !self.pin.is_definition
    }
}
