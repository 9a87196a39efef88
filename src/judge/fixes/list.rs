//! Things in a row, without those that have gone and with those that have come.

use std::ops::Range;

use super::site::{self, Site};
use super::value::in_case;
use crate::code::keys::is_in_name;
use crate::domain::fix::Fix;
use crate::domain::splice::Splice;
use crate::judge::collection::{Collection, has_words};

/// A list that has gained more than this is for a person to write again.
const MAX_GAINED: usize = 5;

const WRAPPING: [char; 2] = ['`', '*'];

pub fn fix(site: &Site, items: &[String], is_open: bool) -> Option<Fix> {
    let now = Collection::today(site.judge, site.assertion, site.ground).ok()??;
    let places = places(site, items)?;
    let written = |at: usize| &site.source()[places[at].clone()];
    let (kept, lost): (Vec<_>, Vec<_>) =
        (0..items.len()).partition(|at| now.member(&items[*at]).is_some());
    let was_complete = !is_open && site.ground.members as usize == items.len();
    let is_unlisted =
        |member: &&String| was_complete && items.iter().all(|it| !has_words(member, it));
    let gained: Vec<_> = now.members.iter().filter(is_unlisted).collect();
    // A new item can be written only where the others are written as the code has them.
    let model = *kept.first()?;
    let is_spelled = |spell: &dyn Fn(&str) -> String| {
        kept.iter().all(|at| now.member(&items[*at]).is_some_and(|it| spell(it) == items[*at]))
    };
    let spellings: [&dyn Fn(&str) -> String; 2] =
        [&str::to_owned, &|it| in_case(it, &items[model])];
    let is_word = |member: &&String| member.chars().all(|c| is_in_name(c) || "-.".contains(c));
    let spell = spellings.into_iter().find(|it| is_spelled(it));
    let spell = spell.filter(|_| gained.len() <= MAX_GAINED && gained.iter().all(is_word));
    let added: Vec<_> = spell.iter().flat_map(|spell| gained.iter().map(|it| spell(it))).collect();
    if added.len() != gained.len() {
        return None;
    }
    let mut all: Vec<_> = kept.iter().map(|at| written(*at).to_owned()).collect();
    let is_sorted = all.is_sorted();
    for name in &added {
        let new = written(model).replace(&items[model], name);
        let at = match lost[..] {
            [only] if added.len() == 1 && !is_sorted => only,
            _ if is_sorted => all.partition_point(|it| *it < new),
            _ => all.len(),
        };
        all.insert(at, new);
    }
    let gaps: Vec<_> =
        places.windows(2).map(|two| &site.source()[two[0].end..two[1].start]).collect();
    let (last_gap, plain_gaps) = gaps.split_last()?;
    let mut text = all.first()?.clone();
    for (at, item) in all.iter().enumerate().skip(1) {
        let gap = match plain_gaps.get(at - 1) {
            _ if all.len() == 2 && last_gap.contains(char::is_alphabetic) => {
                last_gap.trim_start_matches(',')
            }
            _ if at + 1 == all.len() => last_gap,
            gap => gap.unwrap_or(&", "),
        };
        text.extend([gap, item]);
    }
    let whole = places.first()?.start..places.last()?.end;
    let edit = Splice::between(&site.source()[whole.clone()], &text).after(whole.start);
    let lost: Vec<_> = lost.iter().map(|at| items[*at].as_str()).collect();
    Some(site::fix(false, &lost.join(", "), &added.join(", "), [edit]))
}

/// The bytes of each item, with its markup.
fn places(site: &Site, items: &[String]) -> Option<Vec<Range<usize>>> {
    let (source, mut done) = (site.source(), site.mention.bytes.start);
    let place = |item: &String| {
        // "or" is a conjunction's before it is an item's.
        let is_whole = |at: &usize| !source[done + at + item.len()..].starts_with(is_in_name);
        let rest = source.get(done..site.mention.bytes.end)?;
        let start = done + rest.match_indices(item).map(|(at, _)| at).find(is_whole)?;
        let marks = start - source[..start].trim_end_matches(WRAPPING).len();
        done = start + item.len() + marks;
        let closing = source.get(start + item.len()..done)?;
        closing.chars().all(|c| WRAPPING.contains(&c)).then_some(start - marks..done)
    };
    items.iter().map(place).collect()
}
