//! A folder or a list whose members a sentence counts has more of them, or fewer.

use crate::code::{Snapshot, is_sideline};
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::judge::Judge;
use crate::judge::assertion::Assertion;
use crate::judge::collection::{Collection, around, has_words};
use crate::judge::mention::Mention;
use crate::judge::sign::Rule;

const RULE: Rule = Rule("count-changed");

/// How many files and how many folders are read, and how many lines of a file that have the noun.
const PLACES_READ: usize = 8;
const LINES_READ: usize = 40;

/// A list of the right things has so many members by no chance.
const TELLING_COUNT: usize = 6;

pub fn home(
    snapshot: Snapshot,
    assertion: &Assertion,
    mention: &Mention,
    count: usize,
    noun: &str,
) -> Option<GroundLine> {
    let folders = snapshot.ending_in(noun).into_iter().filter(|folder| !is_sideline(folder));
    let mut found: Vec<_> = folders
        .take(PLACES_READ)
        .map(|it| Collection::of_folder(&it, &snapshot.inside(&it)))
        .collect();
    let word = Mention::word(noun);
    let mut holders = snapshot.evidence().holding(&word.clue());
    holders.retain(|file| !file.is_sideline);
    let likeness = |path: &str| assertion.weight(assertion.found_in(path)) as usize;
    holders.sort_by_cached_key(|file| {
        (std::cmp::Reverse(likeness(&file.path)), file.size, file.path.clone())
    });
    for file in holders.iter().take(PLACES_READ).filter_map(|file| snapshot.file(&file.path)) {
        let may_open = |line: &usize| {
            let code = file.code_on(*line);
            code.ends_with(['(', '[', '{', ':', ',']) || code.matches(',').count() + 1 >= count
        };
        let lines = word.keys.iter().flat_map(|key| file.outline().lines_with(*key));
        found.extend(around(&file, &lines.filter(may_open).take(LINES_READ).collect::<Vec<_>>()));
    }
    let is_named =
        |it: &Collection| assertion.speaks_of(&format!("{} {}", it.path, it.title()), mention);
    found.retain(|it| counted(it, noun) == Some(count));
    let best = found.iter().min_by_key(|it| !is_named(it))?;
    // A few things are counted by many a sentence that is not about the code.
    let is_meant = is_named(best) && count > 3 || count >= TELLING_COUNT && best.header.is_some();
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
