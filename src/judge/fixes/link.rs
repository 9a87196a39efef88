//! The parts of a link: its target wherever that is defined, its label, its anchor and its lines.

use std::ops::Range;

use super::site::{Site, fix};
use crate::code::keys::numbers;
use crate::domain::citation::Span;
use crate::domain::fix::Fix;
use crate::domain::splice::Splice;
use crate::judge::mention::Mention;
use crate::judge::rules::heading_gone;

/// Where a mention is written: in its sentence, and for `[label][name]` where that name is defined.
pub fn targets(site: &Site, mention: &Mention) -> Vec<Range<usize>> {
    let source = site.source();
    let is_link =
        |bytes: &Range<usize>| site.assertion.sentence.links.iter().any(|it| it.bytes == *bytes);
    let opens = |at: usize, mark: &str| source[..at].trim_end_matches(['<', ' ']).ends_with(mark);
    let (elsewhere, mut places): (Vec<_>, Vec<_>) =
        site.places_of(mention).into_iter().partition(|it| is_link(it) && !opens(it.start, "]("));
    if !elsewhere.is_empty() {
        let ends =
            |at: usize| source[at..].chars().next().is_none_or(|c| c.is_whitespace() || c == '>');
        let all = source.match_indices(&mention.text).map(|(at, text)| at..at + text.len());
        places.extend(all.filter(|it| opens(it.start, "]:") && ends(it.end)));
        places.extend(elsewhere.into_iter().filter(|it| source[it.clone()] == mention.text));
    }
    places
}

/// The words of the label before a link's target, without their markup.
pub fn label(site: &Site, target: &Range<usize>) -> Option<Range<usize>> {
    let before = site.source()[..target.start].trim_end_matches('<').strip_suffix("](")?;
    let words = before[before.rfind('[')? + 1..].trim_start_matches(['`', '*']);
    let start = before.len() - words.len();
    Some(start..start + words.trim_end_matches(['`', '*']).len())
}

pub fn to_heading(site: &Site, anchor: &str) -> Option<Fix> {
    let file = site.judge.tracker.tree.file(&site.ground.path)?;
    let successors = heading_gone::successors(&file, site.ground);
    let (heading, old_title) = (successors.first()?, site.sign.old.as_ref()?);
    let is_kept = |c: &char| c.is_alphanumeric() || "-_ ".contains(*c);
    let new: String = heading.name.trim().to_lowercase().chars().filter(is_kept).collect();
    let new = new.replace(' ', "-");
    let mut edits = Vec::new();
    for target in targets(site, site.mention) {
        let hash = target.start + site.source()[target.clone()].find('#')?;
        edits.push(Splice::new(hash + 1..target.end, &new));
        let label = label(site, &target).filter(|it| site.source()[it.clone()] == *old_title);
        let is_plain = !heading.name.contains(['[', ']', '<', '\\']);
        edits.extend(label.filter(|_| is_plain).map(|it| Splice::new(it, &heading.name)));
    }
    // Of two headings with one title, a link leads to the first.
    let first = heading_gone::heading(file.masked(), &new)?;
    let is_safe = successors.len() == 1 && first.lines == heading.lines;
    Some(fix(is_safe, anchor, &new, edits))
}

pub fn to_lines(site: &Site, old: Span) -> Option<Fix> {
    let (_, new) =
        site.judge.tracker.lines_now(site.ground.commit.as_ref()?, &site.ground.path, old)?;
    let targets = targets(site, site.mention);
    let edits = targets.iter().flat_map(|target| renumbered(site, target, old, new));
    Some(fix(true, &old.to_string(), &new.to_string(), edits))
}

/// New numbers for the lines at the end of a reference, and of its label if that has them too.
pub fn renumbered(site: &Site, reference: &Range<usize>, old: Span, new: Span) -> Vec<Splice> {
    let in_place = |bytes: Range<usize>| {
        let found: Vec<_> = numbers(&site.source()[bytes.clone()]).collect();
        let is = |(_, digits): &(usize, &str), line: u32| digits.parse() == Ok(line);
        let changes = match &found[..] {
            [.., first, last] if is(first, old.first) && is(last, old.last) => {
                vec![(first, new.first), (last, new.last)]
            }
            [.., only] if is(only, old.first) => vec![(only, new.first)],
            _ => Vec::new(),
        };
        let splice = |(&(at, digits), line): (&(usize, &str), u32)| {
            Splice::new(at..at + digits.len(), line.to_string()).after(bytes.start)
        };
        changes.into_iter().map(splice).collect::<Vec<_>>()
    };
    label(site, reference).into_iter().chain([reference.clone()]).flat_map(in_place).collect()
}
