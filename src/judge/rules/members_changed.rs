//! A folder or a list whose members a sentence gives has lost one, or gained one.

use itertools::Itertools;

use crate::code::keys::parts;
use crate::code::paths::folder_of;
use crate::code::{Clue, Question, Snapshot, SourceFile, is_sideline};
use crate::domain::citation::is_within;
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::vocabulary::SignKind;
use crate::judge::Judge;
use crate::judge::assertion::Assertion;
use crate::judge::collection::{Collection, Sites, has_words};
use crate::judge::mention::{Kind, Mention};
use crate::judge::sign::{Rule, outdated_if, quoted};

const RULE: Rule = Rule("members-changed");

/// How many of the files that have all the items are read, and how many folders that have the first.
const PLACES_READ: usize = 8;

/// How many lines one member may take, in a list that is worth a parse.
const LINES_PER_MEMBER: usize = 4;

/// So many things are in one collection by no chance, whatever that is called.
const TELLING_MEMBERS: usize = 5;

/// The longest word of each item.
pub fn words_of(items: &[String]) -> Vec<Mention> {
    let longest = |item: &String| {
        item.split(|c: char| !c.is_alphanumeric()).max_by_key(|it| it.len()).map(Mention::word)
    };
    items.iter().filter_map(longest).collect()
}

pub fn sites<'a>(
    snapshot: Snapshot,
    assertion: &Assertion,
    list: &Mention,
    items: &'a [String],
) -> Sites<'a> {
    let spellings = items.iter().take(1).flat_map(|first| [first.clone(), first.to_lowercase()]);
    let namesakes = spellings.flat_map(|name| snapshot.ending_in(&name));
    let places = namesakes.filter(|place| !is_sideline(place)).take(PLACES_READ);
    let marks = words_of(items).iter().flat_map(|word| word.clue().marks).collect();
    let holders = snapshot.evidence().holding(&Clue { marks, needs_all: true }).into_iter();
    let beside = assertion.such_that(|it| !it.is_within(list) && it.kind != Kind::Number);
    let ranked = holders.filter(|file| !file.is_sideline);
    let ranked = ranked.map(|file| (assertion.found_in_path(&file) & beside == 0, file));
    let best = ranked.k_smallest_by(PLACES_READ, |(a, one), (b, other)| {
        (a, one.size, &one.path).cmp(&(b, other.size, &other.path))
    });
    Sites {
        folders: places.map(|place| folder_of(&place).to_owned()).collect(),
        files: best.map(|(_, file)| file).collect(),
        lines_of: Box::new(|file| lines_among_all(file, items)),
        lines_at_a_glance: Box::new(|file| lines_among_all(file, items)),
    }
}

pub fn home(
    snapshot: Snapshot,
    assertion: &Assertion,
    list: &Mention,
    items: &[String],
) -> Option<GroundLine> {
    let mut found = sites(snapshot, assertion, list, items).collections(snapshot);
    let is_named = |it: &Collection| assertion.speaks_of(it.title(), list);
    found.retain(|it| has_all(it, items) && it.members.len() <= 2 * items.len());
    let best = found.iter().min_by_key(|it| (!is_named(it), it.members.len()))?;
    // A method that has an item among many words is not that item.
    let is_close = |item: &String| {
        best.member(item).is_some_and(|it| parts(it).count() <= parts(item).count() + 2)
    };
    let is_meant = (is_named(best) || items.len() >= TELLING_MEMBERS) && items.iter().all(is_close);
    best.ground(snapshot, !(is_meant && is_set_apart(assertion, list, Some(best.title()))))
}

/// Whether a list is what its sentence gives, and not some things that it speaks of in passing.
/// Without its collection's title, whether it may be.
pub fn is_set_apart(assertion: &Assertion, list: &Mention, title: Option<&str>) -> bool {
    let text = &assertion.sentence.text;
    let lead = text.split(&list.text).next().unwrap_or_default().trim_end();
    lead.ends_with([':', '(', '|', '-', '—'])
        || lead.rsplit(' ').next().is_some_and(|word| {
            word == "are"
                || word.ends_with('s')
                    && title.is_none_or(|it| has_words(it, word))
                    && lead.contains("the ")
        })
        || 2 * list.text.len() >= text.len()
}

/// The lines that have the first item, with all the others near it.
fn lines_among_all(file: &SourceFile, items: &[String]) -> Vec<usize> {
    let text = file.text.to_ascii_lowercase();
    let lines_of = |item: &String| -> Vec<usize> {
        let word = item.split(|c: char| !c.is_alphanumeric()).max_by_key(|it| it.len());
        let word = word.unwrap_or(item).to_ascii_lowercase();
        text.match_indices(&word).map(|(at, _)| file.line_at(at)).collect()
    };
    let mut lines = items.iter().map(lines_of);
    let mut firsts = lines.next().unwrap_or_default();
    for others in lines {
        firsts.retain(|line| {
            others.iter().any(|it| it.abs_diff(*line) <= LINES_PER_MEMBER * items.len())
        });
    }
    firsts.truncate(PLACES_READ);
    firsts
}

/// Whether each item is a member of its own.
fn has_all(collection: &Collection, items: &[String]) -> bool {
    let members: Option<std::collections::HashSet<_>> =
        items.iter().map(|it| collection.member(it)).collect();
    members.is_some_and(|members| members.len() == items.len())
}

pub fn holds(collection: &Collection, items: &[String], home: &GroundLine) -> bool {
    let was_complete = home.members as usize == items.len();
    items.iter().all(|item| collection.member(item).is_some())
        && !(was_complete && collection.members.len() > items.len())
}

pub fn check(
    judge: &Judge,
    assertion: &Assertion,
    items: &[String],
    is_open: bool,
    home: &GroundLine,
) -> Result<Option<Sign>, String> {
    let Some(now) = Collection::today(judge, assertion, home)? else { return Ok(None) };
    let (lost, kept): (Vec<_>, Vec<_>) = items.iter().partition(|item| now.member(item).is_none());
    let name = now.name();
    let sign = |is_sure: bool, text: String| {
        RULE.sign(SignKind::ListChanged, outdated_if(is_sure), text)
            .at(&now.path, now.line())
            .about(&name)
    };
    if let Some(item) = lost.first() {
        // With most of its members gone, it has been split, or is made in another way.
        let has_moved = match &now.header {
            Some((file, _)) => (0..file.line_count()).any(|it| has_words(file.code_on(it), item)),
            None => judge
                .tracker
                .ask(Question::EndingIn(item.to_lowercase()))
                .paths()
                .any(|it| is_within(&it, folder_of(&now.path))),
        };
        let sign = sign(
            lost.len() < kept.len() && !has_moved || !kept.is_empty() && assertion.is_exclusive(),
            format!("{name} no longer has {item}"),
        )
        .was(item);
        let own = assertion.mentions.iter().find(|it| it.text == **item);
        return Ok(Some(if own.is_some() { sign.against(assertion, own) } else { sign }));
    }
    let is_unlisted = |member: &&String| items.iter().all(|item| !has_words(member, item));
    let new =
        now.members.iter().find(is_unlisted).filter(|_| !is_open && !holds(&now, items, home));
    Ok(new.map(|new| sign(true, format!("{name} has gained {}", quoted(new))).now(new)))
}
