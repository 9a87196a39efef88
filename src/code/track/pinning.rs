//! Making a pin: the cited code, and what will be needed to know it again without its commit.

use std::cmp::Reverse;
use std::ops::Range;

use super::Tracker;
use super::exact::{Pinned, header_of};
use super::follow::SEARCHABLE_WEIGHT;
use super::scoring::Scorer;
use crate::code::checkout::Entry;
use crate::code::index::{Lens, line_mark};
use crate::code::language::{SourceFile, Symbol};
use crate::code::question::Clue;
use crate::domain::citation::{CONTEXT_LINES, MAX_CITATIONS, MAX_COPIES, Pin, Span};
use crate::domain::content::check_count;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::reference::{Part, Reference};
use crate::domain::secrets;
use crate::domain::sketch::{Header, Surroundings, path_digest, sketch, spelled};

const MAX_CITED_BYTES: usize = 256 * 1024;

/// How many of a line's twins are compared with it.
const TWINS_COMPARED: usize = 200;

impl Pin {
    /// Just enough of a pin to compare these lines with others.
    pub(super) fn of_lines(file: &SourceFile, lines: &Range<usize>) -> Self {
        let lexed = file.lexed();
        Self {
            path: file.path.clone(),
            lines: Some(Span::of(lines)),
            text: file.lines(lines.clone()).map(str::to_owned).collect(),
            open_bracket: lexed.bracket_at(&file.text, lines.start),
            open_quote: lexed.region_at(lines.start).map(str::to_owned),
            ..Self::default()
        }
    }
}

impl Tracker<'_> {
    /// Pins each reference, once.
    pub fn pin_all(&self, references: &[Reference]) -> Result<Vec<Pin>> {
        check_count("citations", references.len(), MAX_CITATIONS)?;
        let mut pins: Vec<Pin> = Vec::new();
        for reference in references {
            let pin = self.pin(reference)?;
            if !pins.iter().any(|other| other.citation == pin.citation) {
                pins.push(pin);
            }
        }
        Ok(pins)
    }

    pub fn pin(&self, reference: &Reference) -> Result<Pin> {
        // A file may be called `notes#1` or `a:2`.
        let literal = self.tree.checkout.relative(&reference.to_string()).ok();
        match literal.filter(|path| {
            reference.part != Part::Whole
                && !matches!(self.tree.look(path), Entry::Absent | Entry::Barred(_))
        }) {
            Some(path) => self.pin_at(&path, &Part::Whole, None),
            None => self.pin_at(
                &self.tree.checkout.relative(&reference.path)?,
                &reference.part,
                reference.snippet.as_deref(),
            ),
        }
    }

    /// `path` is in its stored form.
    pub fn pin_at(&self, path: &str, part: &Part, snippet: Option<&str>) -> Result<Pin> {
        let mut pin = self.pin_entry(path, self.tree.look(path), part, snippet)?;
        let copies = match pin.lines {
            Some(_) => self.copies_of_lines(&pin),
            None => self
                .holders_of_sample(&pin)
                .into_iter()
                .map(|(path, _)| path)
                .take(MAX_COPIES)
                .collect(),
        };
        let (tracked, others): (Vec<_>, _) =
            copies.into_iter().partition(|path| self.tree.tracks(path));
        pin.copies = tracked;
        pin.copy_digests = others.iter().map(|path| spelled(path_digest(path))).collect();
        pin.commit = self.tree.commit().map(str::to_owned);
        Ok(pin)
    }

    /// Pins part of what stands, or stood, at a path. The pin has no commit and no copies yet.
    pub(super) fn pin_entry(
        &self,
        path: &str,
        entry: Entry,
        part: &Part,
        snippet: Option<&str>,
    ) -> Result<Pin> {
        let refuse = |why: &str, hint: &str| {
            Error::invalid(format!("cannot cite {path}: {why}")).with_hint(hint)
        };
        let pin = match entry {
            Entry::Absent => {
                return Err(Error::new(
                    ErrorKind::NotFound,
                    format!("cannot cite {path}: there is no such file"),
                )
                .with_hint("give its path from here, or from the top of the checkout"));
            }
            Entry::Barred(why) => {
                return Err(refuse(&why, "cite a file that belongs to the repository"));
            }
            entry if *part == Part::Whole && snippet.is_none() => self.pin_whole(path, &entry),
            Entry::Folder => {
                return Err(refuse("a folder has no lines", "cite it by its path alone"));
            }
            Entry::Opaque(why) => return Err(refuse(&why, "cite it by its path alone")),
            Entry::Text(file) => {
                let mut lines = match part {
                    Part::Whole => 0..file.line_count(),
                    Part::Symbol(name) => definition(&file, name)?.lines.clone(),
                    Part::Lines(span) if span.last as usize <= file.line_count() => span.indices(),
                    Part::Lines(span) => {
                        let why = format!(
                            "line {} is past its end, which is line {}",
                            span.last,
                            file.line_count()
                        );
                        return Err(refuse(
                            &why,
                            "check the line numbers, and that the file is saved",
                        ));
                    }
                };
                if let Some(snippet) = snippet {
                    lines = lines_with_snippet(
                        &file,
                        snippet,
                        (*part != Part::Whole).then_some(lines),
                    )?;
                }
                if file.lines(lines.clone()).map(str::len).sum::<usize>() > MAX_CITED_BYTES {
                    let why = format!("the lines hold more than {} KiB", MAX_CITED_BYTES / 1024);
                    return Err(refuse(&why, "cite fewer lines, or the file by its path alone"));
                }
                let pin = pin_lines(&file, &lines);
                // Part of a secret is not known for one, so only what masking left alone is kept.
                let snippet =
                    snippet.filter(|snippet| pin.text.iter().any(|line| line.contains(snippet)));
                Pin {
                    by_name: matches!(part, Part::Symbol(_)),
                    snippet: snippet.map(str::to_owned),
                    ..pin
                }
            }
        };
        Ok(pin.into_new_citation())
    }

    /// The other files that have the same code. None of them is ever taken for it.
    fn copies_of_lines(&self, pin: &Pin) -> Vec<String> {
        let pinned = Pinned::new(pin);
        let plain =
            pin.text.iter().map(|line| line.trim()).filter(|line| !secrets::is_masked(line));
        let mut copies = Vec::new();
        if let Some(longest) = plain
            .max_by_key(|line| line.len())
            .filter(|_| Scorer::new(&pinned).weight >= SEARCHABLE_WEIGHT)
        {
            let shelf = self.index.like(&self.tree, Lens::Words, &pin.path);
            let clue = Clue { marks: vec![line_mark(longest)], needs_all: true };
            let holders = shelf.files(&self.tree).holding(&clue);
            let mut others: Vec<_> = holders.iter().map(|file| &file.path).collect();
            others.retain(|path| **path != pin.path);
            others.sort_by_cached_key(|path| {
                Reverse(path.bytes().zip(pin.path.bytes()).take_while(|(a, b)| a == b).count())
            });
            copies.extend(
                others
                    .into_iter()
                    .take(MAX_COPIES * 5)
                    .filter_map(|path| self.tree.listed_file(path))
                    .filter(|file| !pinned.occurrences(pinned.view(file)).is_empty())
                    .take(MAX_COPIES)
                    .map(|file| file.path),
            );
        }
        copies
    }
}

fn pin_lines(source: &SourceFile, lines: &Range<usize>) -> Pin {
    let masked = source.masked();
    let file = if masked.lines(lines.clone()).any(secrets::is_masked) { masked } else { source };
    let context = |lines: &mut dyn Iterator<Item = &str>| -> Vec<String> {
        let written = lines.filter(|line| !line.trim().is_empty()).take(CONTEXT_LINES);
        written.map(|line| sketch(&file.path, line)).collect()
    };
    let symbol = source.symbol_around(lines);
    let sketches = Surroundings {
        above: context(&mut file.lines(0..lines.start).rev()).into_iter().rev().collect(),
        below: context(&mut file.lines(lines.end..usize::MAX)),
        header: header_of(file, lines).map(|line| Header::new(&file.path, line)),
    };
    let mut pin = Pin {
        file_digest: Some(source.digest().to_owned()),
        encoding: source.encoding_of(lines),
        symbol: symbol.map(|symbol| symbol.name.clone()),
        is_definition: symbol.is_some_and(|symbol| symbol.lines == *lines),
        sketches,
        ..Pin::of_lines(file, lines)
    };
    (pin.twins, pin.twin_fit) = twins(&pin, file, lines);
    pin
}

/// How often the same code stands elsewhere in its file, and how well the likeliest of those
/// places fits its surroundings.
fn twins(pin: &Pin, file: &SourceFile, lines: &Range<usize>) -> (u32, u8) {
    let pinned = Pinned::new(pin);
    let scorer = Scorer::new(&pinned);
    let mut twins = pinned.occurrences(file);
    twins.retain(|twin| twin != lines);
    twins.sort_by_key(|twin| twin.start.abs_diff(lines.start));
    let settings = twins
        .iter()
        .take(TWINS_COMPARED)
        .map(|twin| scorer.exact(file, twin.clone(), true).setting());
    (twins.len() as u32, (settings.fold(0.0, f32::max) * 100.0).round() as u8)
}

fn definition<'f>(file: &'f SourceFile, name: &str) -> Result<&'f Symbol> {
    let path = &file.path;
    let matches = file.definitions(name);
    match matches[..] {
        [only] => Ok(only),
        [] if !file.syntax().has_symbols() => Err(Error::invalid(format!(
            "cannot cite {path}#{name}: engmem has no grammar for this language"
        ))
        .with_hint("cite its lines, as in path:12-20")),
        [] => Err(Error::new(ErrorKind::NotFound, format!("{path} does not define {name}"))
            .with_hint("check the name, or cite its lines")),
        _ => {
            let places: Vec<String> = matches
                .iter()
                .take(10)
                .map(|symbol| format!("{} at {path}:{}", symbol.name, Span::of(&symbol.lines)))
                .collect();
            Err(Error::new(
                ErrorKind::Ambiguous,
                format!("{path} defines {name} {} times", matches.len()),
            )
            .with_hint(format!("cite one of: {}", places.join(", "))))
        }
    }
}

/// The lines to cite for a snippet, which is matched whatever its white space. `given` are those
/// that the user named, in which it must begin.
pub(super) fn lines_with_snippet(
    file: &SourceFile,
    snippet: &str,
    given: Option<Range<usize>>,
) -> Result<Range<usize>> {
    let squeeze = |text: &str| text.split_whitespace().collect::<String>();
    let (path, wanted) = (&file.path, squeeze(snippet));
    if wanted.is_empty() {
        return Err(Error::invalid("the snippet is empty")
            .with_hint("give some of the code, or leave the snippet out"));
    }
    let (mut squeezed, mut line_ends) = (String::new(), Vec::new());
    for line in file.lines(0..usize::MAX) {
        squeezed += &squeeze(line);
        line_ends.push(squeezed.len());
    }
    let line_of = |at: usize| line_ends.partition_point(|&end| end <= at);
    let mut places: Vec<Range<usize>> = squeezed
        .match_indices(&wanted)
        .map(|(at, _)| line_of(at)..line_of(at + wanted.len() - 1) + 1)
        .collect();
    places.dedup();
    let listed = places
        .iter()
        .take(10)
        .map(|lines| Span::of(lines).to_string())
        .collect::<Vec<_>>()
        .join(", ");
    let hint = if places.is_empty() {
        "check it against the file as it is now".into()
    } else {
        format!("it stands at line {listed}")
    };
    match (given, &places[..]) {
        (None, [only]) => Ok(only.clone()),
        (None, []) => {
            Err(Error::new(ErrorKind::Stale, format!("the snippet is not in {path}"))
                .with_hint(hint))
        }
        (None, _) => Err(Error::new(
            ErrorKind::Ambiguous,
            format!("the snippet is in {} places in {path}", places.len()),
        )
        .with_hint(format!("{hint}; say which"))),
        (Some(given), _) => match places.iter().find(|place| given.contains(&place.start)) {
            Some(place) => Ok(given.start..given.end.max(place.end)),
            None => Err(Error::new(
                ErrorKind::Stale,
                format!("the snippet is not at {path}:{}", Span::of(&given)),
            )
            .with_hint(hint)),
        },
    }
}
