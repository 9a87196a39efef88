//! A folder or a list whose members a sentence counts has more of them, or fewer.

use itertools::Itertools;
use memchr::memmem;

use crate::code::keys::{is_in_name, word_key};
use crate::code::{Purpose, Snapshot, SourceFile, indentation, is_sideline};
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::judge::Judge;
use crate::judge::assertion::Assertion;
use crate::judge::collection::{Collection, Sites, has_words};
use crate::judge::mention::Mention;
use crate::judge::sign::Rule;

const RULE: Rule = Rule("count-changed");

/// How many files and how many folders are read, and how many lines of a file that have the noun.
const PLACES_READ: usize = 8;
const LINES_READ: usize = 40;

/// A list of the right things has so many members by no chance.
const TELLING_COUNT: usize = 6;

/// So few things are counted by many a sentence that is not about the code.
pub const FEW: usize = 3;

pub fn sites<'a>(
    snapshot: Snapshot,
    assertion: &Assertion,
    count: usize,
    noun: &'a str,
) -> Sites<'a> {
    let folders = snapshot.ending_in(noun).into_iter().filter(|folder| !is_sideline(folder));
    let key = word_key(noun);
    let holders = snapshot.evidence().holding(&Mention::word(noun).clue()).into_iter();
    let ranked = holders.filter(|file| !file.is_sideline).map(|file| {
        (std::cmp::Reverse(assertion.weight(assertion.found_in_path(&file)) as usize), file)
    });
    let best = ranked.k_smallest_by(PLACES_READ, |(a, one), (b, other)| {
        (a, one.size, &one.path).cmp(&(b, other.size, &other.path))
    });
    let may_open = move |code: &str| {
        code.ends_with(['(', '[', '{', ':', ',']) || code.matches(',').count() + 1 >= count
    };
    Sites {
        folders: folders.take(PLACES_READ).collect(),
        files: best.map(|(_, file)| file).collect(),
        lines_of: Box::new(move |file| {
            let lines = file.outline().lines_with(key).filter(|it| may_open(file.code_on(*it)));
            lines.take(LINES_READ).collect()
        }),
        lines_at_a_glance: Box::new(move |file| lines_at_a_glance(file, count, noun)),
    }
}

/// The lines that may open a collection that is called so, or be one of its many members that are.
pub fn lines_at_a_glance(file: &SourceFile, count: usize, noun: &str) -> Vec<usize> {
    // Every form of a word begins as the others do.
    let (start, lower) = (&noun[..noun.floor_char_boundary(3)], file.text.to_ascii_lowercase());
    let lines = memmem::find_iter(lower.as_bytes(), start).map(|at| file.line_at(at)).dedup();
    let lines: Vec<_> = lines.filter(|line| has_words(file.line(*line), noun)).collect();
    let is_settings = file.syntax().purpose != Purpose::Code;
    let may_open = |line: usize| {
        let text = file.line(line).trim();
        let name = text.split(['=', '(', '[', '{', ':']).next().unwrap_or(text);
        let rest = file.line(line + 1).trim();
        let has_members = text.matches(',').count() + 1 >= count
            || text.matches(['(', '[', '{']).count() > text.matches([')', ']', '}']).count()
            || rest == "{"
            || text.contains(':') && (is_settings || text.starts_with("class "));
        let mut names = name.split(|c: char| !is_in_name(c) && c != '-');
        has_members
            && (names.any(|it| is_called(it, noun)) || text.matches(',').count() + 1 >= count)
    };
    let is_among_many = |line: usize| {
        let (depth, reach) = (indentation(file.line(line)), count.max(LINES_READ));
        let near = lines.iter().filter(|it| it.abs_diff(line) <= reach);
        file.line(line).trim_end().ends_with(['(', '[', '{', ':', ','])
            && 2 * near.filter(|it| indentation(file.line(**it)) == depth).count() > count
    };
    let is_member = |line: usize| {
        let first = file.line(line).split(['=', '(', '{', ':']).next().unwrap_or_default();
        has_words(first, noun) && is_among_many(line)
    };
    lines.iter().copied().filter(|line| may_open(*line) || is_member(*line)).collect()
}

pub fn home(
    snapshot: Snapshot,
    assertion: &Assertion,
    mention: &Mention,
    count: usize,
    noun: &str,
) -> Option<GroundLine> {
    let mut found = sites(snapshot, assertion, count, noun).collections(snapshot);
    let is_named =
        |it: &Collection| assertion.speaks_of(&format!("{} {}", it.path, it.title()), mention);
    found.retain(|it| counted(it, noun) == Some(count));
    let best = found.iter().min_by_key(|it| !is_named(it))?;
    let is_meant = is_named(best) && count > FEW || count >= TELLING_COUNT && best.header.is_some();
    (is_meant || is_named(best)).then(|| best.ground(snapshot, !is_meant))?
}

/// How many such things a collection has: all its members if it is called so, or else those that are.
pub fn counted(collection: &Collection, noun: &str) -> Option<usize> {
    let all = collection.members.len();
    let named = collection.members.iter().filter(|member| has_words(member, noun)).count();
    let is_of_them = collection.header.as_ref().is_none_or(|_| is_called(&collection.name(), noun));
    if is_of_them { Some(all) } else { (2 * named > all).then_some(named) }
}

/// `TOOLS` and `readOnlyTools` are tools, and `tool_options` are not.
fn is_called(name: &str, noun: &str) -> bool {
    let mut words = name.split('-').flat_map(crate::code::keys::parts);
    let last = words.by_ref().filter(|it| !["list", "names"].contains(&&*it.to_lowercase())).last();
    last.is_some_and(|last| has_words(last, noun))
}

pub fn check(
    judge: &Judge,
    assertion: &Assertion,
    count: usize,
    noun: &str,
    home: &GroundLine,
) -> Result<Option<Sign>, String> {
    let Some(now) = Collection::today(judge, assertion, home)? else { return Ok(None) };
    Ok(counted(&now, noun).filter(|new| *new != count).map(|new| {
        let name = now.name();
        let text = format!("{name} now has {new} {noun}, not {count}");
        let sign = RULE.sign(SignKind::ValueChanged, Outlook::Outdated, text);
        sign.at(&now.path, now.line()).about(&name).was(&count.to_string()).now(&new.to_string())
    }))
}
