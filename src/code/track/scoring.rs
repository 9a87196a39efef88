//! How well a run of lines fits a pin: by its content, its surroundings, its shape and its symbol.

use std::cell::{LazyCell, OnceCell};
use std::cmp::Ordering;
use std::collections::HashMap;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use super::exact::Pinned;
use crate::code::language::{Class, Line, SourceFile, Token, indentation, squeezed_hash};
use crate::domain::citation::CONTEXT_LINES;
use crate::domain::sketch::sketch;

/// How many likely first lines, and how many likely last ones, are tried in a file.
const EDGES_TRIED: usize = 8;

/// How many of the runs between them are compared in full.
const RUNS_COMPARED: usize = 24;

/// Each line of context counts this much of the one nearer the code.
const FADE: f32 = 0.75;

/// How far a line of context may have been pushed, and what each line of that costs.
const REACH: usize = 8;
const DISPLACEMENT_COST: f32 = 0.25;

/// A line of this weight, or more, is evidence in full. A lone brace is next to none.
const FULL_LINE_WEIGHT: f32 = 3.0;

/// Code of this weight, or more, speaks for itself as far as code can.
const FULL_CODE_WEIGHT: f32 = 40.0;

/// A line that begins with one of these goes on with the statement before it.
const CONTINUATIONS: [&str; 8] =
    ["{", "else", "elif", "elsif", "catch", "except", "finally", "end"];

/// For standing exactly between what stood before and after the code.
const GAP_BONUS: f32 = 0.06;

/// With surroundings this well kept on both sides of nothing, the code was taken out.
const CLOSED_UP: f32 = 0.9;

/// How many neighbours on each side a line may have been joined with.
const MAX_JOINED: usize = 8;

/// A run of lines, and the evidence that it is the pinned code. Each measure is from 0 to 1.
#[derive(Clone, Debug)]
pub struct Fit {
    pub lines: Range<usize>,
    pub is_exact: bool,
    pub content: f32,
    pub before: f32,
    pub after: f32,
    /// Whether it begins and ends as the pinned code does.
    pub outline: f32,
    /// None if the pin is in no symbol.
    pub symbol: Option<f32>,
    /// Whether it is under the pinned block's header. None if there was none.
    pub in_block: Option<bool>,
    /// Whether a neighbour of the pinned code explains it better.
    pub is_neighbour: bool,
    pub score: f32,
}

impl Fit {
    /// The pinned lines, in a file that is the pinned file under another name.
    pub fn certain(lines: Range<usize>) -> Self {
        Self {
            lines,
            is_exact: true,
            content: 1.0,
            before: 1.0,
            after: 1.0,
            outline: 1.0,
            symbol: None,
            in_block: None,
            is_neighbour: false,
            score: 1.0,
        }
    }

    pub fn context(&self) -> f32 {
        (self.before + self.after) / 2.0
    }

    /// How well the place fits, whatever stands there.
    pub fn setting(&self) -> f32 {
        self.symbol.map_or(self.context(), |symbol| 0.7 * self.context() + 0.3 * symbol)
    }
}

/// A pin, ready to be compared.
pub struct Scorer<'a> {
    pinned: &'a Pinned<'a>,
    /// Sketches, nearest first.
    before: Vec<Line>,
    after: Vec<Line>,
    code: Vec<Line>,
    sketches_of_code: OnceCell<Vec<String>>,
    pieces: Vec<u32>,
    bag: Vec<u32>,
    shape: Shape,
    pub weight: f32,
}

impl<'a> Scorer<'a> {
    pub fn new(pinned: &'a Pinned<'a>) -> Self {
        let pin = pinned.pin;
        let code = Line::all(pin.text.iter().map(String::as_str));
        let pieces = pieces_of(&code);
        let (above, below) = (&pinned.surroundings.above, &pinned.surroundings.below);
        let read = |sketch: &String| Line::of_sketch(sketch);
        let after: Vec<_> = below.iter().take(CONTEXT_LINES).map(read).collect();
        Self {
            pinned,
            before: above.iter().rev().take(CONTEXT_LINES).map(read).collect(),
            shape: Shape::of(&pinned.fragment, &pinned.lines, &code, after.first()),
            weight: Line::weigh(&pieces),
            bag: sorted(pieces.clone()),
            pieces,
            code,
            sketches_of_code: OnceCell::new(),
            after,
        }
    }

    /// Judges an occurrence of the very same code.
    pub fn exact(&self, file: &SourceFile, lines: Range<usize>, with_symbol: bool) -> Fit {
        let position =
            |number: usize| file.written_lines().partition_point(|line| line.number < number);
        let run = position(lines.start)..position(lines.end);
        self.fit(file, run, Some(lines), with_symbol)
    }

    /// The runs of lines that are most like the pinned code. A run is passed over, and the file may
    /// be spared a parse, if `is_fitting` refuses it even at its best.
    pub fn similar(&self, file: &SourceFile, is_fitting: impl Fn(&Fit) -> bool) -> Vec<Fit> {
        let lines = file.written_lines();
        let symbol = self.pinned.pin.symbol.as_ref();
        let symbol = symbol.map(|name| f32::from(file.text.contains(last_name(name))));
        let at_best = |run: Range<usize>| {
            let bag = sorted(pieces_of(&lines[run.clone()]));
            let (before, after) = self.surroundings(file, &run);
            let content = 2.0 * Line::shared_weight(&self.bag, &bag)
                / (self.weight + Line::weigh(&bag)).max(f32::EPSILON);
            let score = self.blend(content, (before + after) / 2.0)
                + 0.2 * f32::from(self.shape.allows(&self.shape_at(file, &run)));
            Fit { is_exact: false, content, before, after, symbol, score, ..Fit::certain(run) }
        };
        // A definition that has kept its name is held to less, but only if it has kept its outline.
        let may_fit =
            |fit: &Fit| is_fitting(fit) || is_fitting(&Fit { outline: 0.0, ..fit.clone() });
        let mut runs = self.likely_runs(file);
        runs.sort_by_key(|run| (run.start, run.end));
        runs.dedup();
        let likeliest = best(runs.into_iter().map(at_best), RUNS_COMPARED, |fit| fit.score);
        likeliest
            .into_iter()
            .filter(may_fit)
            .map(|rough| self.fit(file, rough.lines, None, true))
            .collect()
    }

    /// Whether what stood before and after the code now stands together, with nothing between.
    pub fn has_closed_up(&self, file: &SourceFile) -> bool {
        let Some((above, below)) = self.before.first().zip(self.after.first()) else {
            return false;
        };
        let is_at = |at: usize, old: &Line| file.sketch(at).is_some_and(|new| new.key == old.key);
        let mut seams =
            (1..file.written_lines().len()).filter(|&at| is_at(at - 1, above) && is_at(at, below));
        seams.any(|at| {
            let (before, after) = self.surroundings(file, &(at..at));
            before.min(after) >= CLOSED_UP
        })
    }

    /// Lines that are the pinned code joined, to the letter, with the lines next to it.
    pub fn joined(&self, file: &SourceFile) -> Vec<Fit> {
        if self.code.len() > MAX_JOINED || self.pieces.is_empty() {
            return Vec::new();
        }
        let (around, code) = (&self.pinned.surroundings, self.sketches_of_code());
        let mut keys = HashMap::new();
        for above in 0..=around.above.len().min(MAX_JOINED) {
            for below in usize::from(above == 0)..=around.below.len().min(MAX_JOINED) {
                let lines =
                    [&around.above[around.above.len() - above..], code, &around.below[..below]];
                keys.insert(squeezed_hash(&lines.concat().concat()), (above, below));
            }
        }
        let fit = |(at, line): (usize, &Line)| {
            // A sketch says too little to show that the code itself is there.
            line.pieces.windows(self.pieces.len()).find(|run| **run == self.pieces)?;
            let (above, below) = *keys.get(&file.sketch(at)?.key)?;
            let before = agreement(self.before.get(above..)?, file.sketches_above(at), false)
                .max(f32::from(above > 0));
            let after = agreement(self.after.get(below..)?, file.sketches_from(at + 1), false)
                .max(f32::from(below > 0));
            let fit = Fit {
                is_exact: false,
                before,
                after,
                ..Fit::certain(line.number..line.number + 1)
            };
            Some(Fit { score: 0.95 * self.blend(1.0, fit.context()), ..fit })
        };
        file.written_lines().iter().enumerate().filter_map(fit).collect()
    }

    fn sketches_of_code(&self) -> &[String] {
        let pin = self.pinned.pin;
        let written = pin.text.iter().filter(|line| !line.trim().is_empty());
        self.sketches_of_code.get_or_init(|| written.map(|line| sketch(&pin.path, line)).collect())
    }

    /// Positions among the file's written lines.
    fn likely_runs(&self, file: &SourceFile) -> Vec<Range<usize>> {
        let (lines, length) = (file.written_lines(), self.code.len());
        let (Some(first), Some(last)) = (self.code.first(), self.code.last()) else {
            return Vec::new();
        };
        let head = &self.code[..length.min(CONTEXT_LINES)];
        let tail: Vec<Line> = self.code.iter().rev().take(CONTEXT_LINES).cloned().collect();
        let plausible = |edge: &Line,
                         neighbour: Option<&Line>,
                         inner: Option<&Line>,
                         step: isize|
         -> Vec<usize> {
            let likeness = |old: Option<&Line>, new: Option<&Line>| {
                old.zip(new).map_or(0.0, |(old, new)| old.likeness(new) * evidence(old))
            };
            best(0..lines.len(), EDGES_TRIED * 16, |&at| {
                edge.likeness(&lines[at])
                    + likeness(
                        neighbour,
                        at.checked_add_signed(-step).and_then(|at| file.sketch(at)),
                    )
                    + likeness(inner, at.checked_add_signed(step).and_then(|at| lines.get(at)))
            })
        };
        let starts = best(
            plausible(first, self.before.first(), head.get(1), 1).into_iter(),
            EDGES_TRIED,
            |&at| {
                agreement(head, lines[at..].iter(), false)
                    + 0.7 * agreement(&self.before, file.sketches_above(at), true)
            },
        );
        let ends = best(
            plausible(last, self.after.first(), tail.get(1), -1).into_iter(),
            EDGES_TRIED,
            |&at| {
                agreement(&tail, lines[..=at].iter().rev(), false)
                    + 0.7 * agreement(&self.after, file.sketches_from(at + 1), true)
            },
        );
        let longest = length * 3 + if length == 1 { 5 } else { 30 };
        let mut runs: Vec<Range<usize>> =
            ends.iter().map(|&end| (end + 1).saturating_sub(length)..end + 1).collect();
        for &start in &starts {
            let room = start + 1..=lines.len().min(start + longest);
            let has_shape = |end: &usize| self.shape.allows(&self.shape_at(file, &(start..*end)));
            // Only where the indentation comes back can a block end.
            let may_end = |end: &usize| {
                lines.get(*end).is_none_or(|next| next.indentation <= lines[start].indentation)
            };
            let shaped = room.clone().filter(may_end).take(12).filter(has_shape).take(4);
            let ends =
                ends.iter().map(|end| end + 1).chain([start + 1, start + length]).chain(shaped);
            runs.extend(ends.filter(|end| room.contains(end)).map(|end| start..end));
        }
        if let Some(name) = self
            .pinned
            .pin
            .symbol
            .as_deref()
            .filter(|name| self.pinned.pin.is_definition && file.text.contains(last_name(name)))
        {
            let position = |number: usize| lines.partition_point(|line| line.number < number);
            let namesakes =
                file.symbols().iter().filter(|symbol| last_name(&symbol.name) == last_name(name));
            runs.extend(
                namesakes.map(|symbol| position(symbol.lines.start)..position(symbol.lines.end)),
            );
        }
        runs.retain(|run| !run.is_empty());
        runs
    }

    fn fit(
        &self,
        file: &SourceFile,
        run: Range<usize>,
        exact: Option<Range<usize>>,
        with_symbol: bool,
    ) -> Fit {
        let (pin, written) = (self.pinned.pin, file.written_lines());
        let present = &written[run.clone()];
        let is_exact = exact.is_some();
        let lines = exact.unwrap_or_else(|| numbers(present));
        let (before, after) = self.surroundings(file, &run);
        let symbol = with_symbol.then(|| file.symbol_around(&lines)).flatten();
        let (content, outline) = if is_exact {
            (1.0, 1.0)
        } else {
            let edge = |old: Option<&Line>, new: Option<&Line>| {
                old.zip(new).map_or(0.0, |(old, new)| old.likeness(new))
            };
            let edges = (edge(self.code.first(), present.first())
                + edge(self.code.last(), present.last()))
                / 2.0;
            let has_shape = match symbol {
                _ if !pin.is_definition || file.symbols().is_empty() => {
                    self.shape.allows(&self.shape_at(file, &run))
                }
                symbol => symbol.is_some_and(|symbol| symbol.lines == lines),
            };
            let opener = |lines: &[Line]| {
                lines.first().and_then(|line| {
                    line.pieces.iter().copied().find(|piece| Line::is_word(*piece))
                })
            };
            let opens_alike = !self.shape.is_one_block
                || pin.is_definition
                || opener(&self.code) == opener(present);
            (
                self.content_likeness(present),
                0.2 * edges + 0.55 * f32::from(has_shape) + 0.25 * f32::from(opens_alike),
            )
        };
        let neighbourly = |least: f32| {
            let sketches = || file.sketches_from(run.start).take(run.len());
            let code = LazyCell::new(|| {
                self.sketches_of_code().iter().map(|it| Line::of_sketch(it)).collect::<Vec<_>>()
            });
            let explains = |new: &&Line| {
                let nearest = |old: &mut dyn Iterator<Item = &Line>| {
                    old.map(|old| old.likeness(new)).fold(0.0, f32::max)
                };
                let neighbour = nearest(&mut self.before.iter().chain(&self.after));
                neighbour >= least && neighbour > nearest(&mut code.iter())
            };
            sketches().filter(explains).map(|new| new.weight).sum::<f32>() * 2.0
                > sketches().map(|new| new.weight).sum()
        };
        // A candidate that resembles an old neighbour is usually that neighbour. But if it sits in
        // the gap between the old neighbours, only an exact match with one of them rules it out.
        let fills_the_gap = before.min(after);
        let mut fit = Fit {
            in_block: self.pinned.is_in_its_block(file, &lines),
            is_neighbour: !is_exact && neighbourly(if fills_the_gap >= 0.6 { 1.0 } else { 0.75 }),
            symbol: pin
                .symbol
                .as_deref()
                .filter(|_| with_symbol)
                .map(|old| symbol.map_or(0.0, |new| name_likeness(old, &new.name))),
            lines,
            is_exact,
            content,
            before,
            after,
            outline,
            score: 0.0,
        };
        let outline_share = if self.shape.is_one_block { 0.3 } else { 0.2 };
        fit.score =
            (1.0 - outline_share) * self.blend(content, fit.setting()) + outline_share * outline;
        fit.score += GAP_BONUS * fills_the_gap.powi(8);
        fit
    }

    /// A short line is known by its surroundings, and a long function by itself.
    fn blend(&self, content: f32, setting: f32) -> f32 {
        let share = 0.5 + 0.25 * (self.weight / FULL_CODE_WEIGHT).min(1.0);
        share * content + (1.0 - share) * setting
    }

    fn surroundings(&self, file: &SourceFile, run: &Range<usize>) -> (f32, f32) {
        (
            agreement(&self.before, file.sketches_above(run.start), true),
            agreement(&self.after, file.sketches_from(run.end), true),
        )
    }

    /// The share of their weight that the two have in common, half in order and half in any order.
    fn content_likeness(&self, present: &[Line]) -> f32 {
        let pieces = pieces_of(present);
        let mut input = InternedInput::default();
        input.update_before(self.pieces.iter().copied());
        input.update_after(pieces.iter().copied());
        let diff = Diff::compute(Algorithm::Myers, &input);
        let in_order = Line::weigh(
            (0..)
                .zip(&self.pieces)
                .filter(|(index, _)| !diff.is_removed(*index))
                .map(|(_, piece)| piece),
        );
        let total = self.weight + Line::weigh(&pieces);
        (in_order + Line::shared_weight(&self.bag, &sorted(pieces))) / total.max(f32::EPSILON)
    }

    fn shape_at(&self, file: &SourceFile, run: &Range<usize>) -> Shape {
        let written = file.written_lines();
        Shape::of(
            file,
            &numbers(&written[run.clone()]),
            &written[run.clone()],
            written.get(run.end),
        )
    }
}

/// What an edit inside a run of lines tends to keep.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Shape {
    brackets_left_open: i32,
    outer_brackets_closed: i32,
    /// Whether the next line is indented under the first, and so belongs with it.
    is_continued: bool,
    /// Whether it holds nothing shallower than its first line.
    stays_in_block: bool,
    /// Whether it is one statement with lines nested in it, such as an `if` or a function.
    is_one_block: bool,
}

impl Shape {
    fn of(file: &SourceFile, numbers: &Range<usize>, lines: &[Line], next: Option<&Line>) -> Self {
        let (mut depth, mut lowest, mut statements) = (0, 0, 1);
        let tokens = file.tokens(numbers);
        let is_outermost = |line: usize| {
            lines.first().is_some_and(|first| indentation(file.line(line)) <= first.indentation)
        };
        for (token, next) in tokens.iter().zip(tokens.iter().skip(1).map(Some).chain([None])) {
            depth += token.bracket_step(&file.text);
            lowest = lowest.min(depth);
            let begins_anew = |next: &Token| {
                next.line > token.line
                    && is_outermost(next.line)
                    && !CONTINUATIONS.contains(&file.spelling(next))
            };
            statements += usize::from(
                depth == lowest && token.class != Class::Comment && next.is_some_and(begins_anew),
            );
        }
        let against_first =
            |line: &Line| lines.first().map(|first| line.indentation.cmp(&first.indentation));
        Self {
            brackets_left_open: depth - lowest,
            outer_brackets_closed: -lowest,
            is_continued: next.and_then(against_first) == Some(Ordering::Greater),
            stays_in_block: lines.iter().all(|line| against_first(line) != Some(Ordering::Less)),
            is_one_block: statements == 1
                && lines.iter().any(|line| against_first(line) == Some(Ordering::Greater)),
        }
    }

    /// Whether `new` could be an edit of this. A plain line may well grow into a block.
    fn allows(&self, new: &Self) -> bool {
        *self == Self { is_one_block: self.is_one_block && new.is_one_block, ..*new }
    }
}

/// How much of `old` is found again in `new`, near its old distance. Both run away from the code.
/// With `to_file_edge`, a short `old` means that the file ended there, which counts as a line.
fn agreement<'a>(old: &[Line], new: impl Iterator<Item = &'a Line>, to_file_edge: bool) -> f32 {
    let new: Vec<&Line> = new.take(CONTEXT_LINES + REACH).collect();
    let nearness =
        |was: usize, is: usize| 1.0 / (1.0 + DISPLACEMENT_COST * was.abs_diff(is) as f32);
    let (mut found, mut total, mut fade) = (0.0, f32::EPSILON, 1.0);
    for (was, line) in old.iter().enumerate() {
        let mut again = new.get(was).map_or(0.0, |other| line.likeness(other).powi(3));
        for (is, other) in new.iter().enumerate().filter(|(is, _)| *is != was) {
            if line.likeness_at_most(other).powi(3) * nearness(was, is) > again {
                again = again.max(line.likeness(other).powi(3) * nearness(was, is));
            }
        }
        found += fade * evidence(line) * again;
        total += fade * evidence(line);
        fade *= FADE;
    }
    if to_file_edge && old.len() < CONTEXT_LINES {
        found += fade
            * 0.5
            * if new.len() < CONTEXT_LINES + REACH { nearness(old.len(), new.len()) } else { 0.0 };
        total += fade * 0.5;
    }
    found / total
}

fn evidence(line: &Line) -> f32 {
    (line.weight / FULL_LINE_WEIGHT).min(1.0)
}

pub fn last_name(symbol: &str) -> &str {
    symbol.rsplit('.').next().unwrap_or(symbol)
}

fn name_likeness(old: &str, new: &str) -> f32 {
    match (old == new, last_name(old) == last_name(new)) {
        (true, _) => 1.0,
        (_, true) => 0.8,
        _ => 0.0,
    }
}

/// The `count` items that score highest, best first, and in their own order among equals.
fn best<T>(items: impl Iterator<Item = T>, count: usize, score: impl Fn(&T) -> f32) -> Vec<T> {
    let mut scored: Vec<(f32, T)> = items.map(|item| (score(&item), item)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(count).map(|(_, item)| item).collect()
}

fn numbers(lines: &[Line]) -> Range<usize> {
    lines.first().zip(lines.last()).map_or(0..0, |(first, last)| first.number..last.number + 1)
}

fn pieces_of(lines: &[Line]) -> Vec<u32> {
    lines.iter().flat_map(|line| &line.pieces).copied().collect()
}

fn sorted(mut pieces: Vec<u32>) -> Vec<u32> {
    pieces.sort_unstable();
    pieces
}
