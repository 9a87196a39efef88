//! A list that a sentence gives in full has gained or lost an item.

use super::Comparison;
use crate::domain::outlook::Sign;
use crate::domain::vocabulary::SignKind;
use crate::judge::sign::{Rule, outdated_if, quoted};
use crate::judge::surroundings::{count_marks, has_mark};

const RULE: Rule = Rule("list-changed");

pub fn check(now: &Comparison) -> Option<Sign> {
    let (old, file, line) = (now.old, now.file, now.fate.line()?);
    // "Only" may be about anything in a sentence that has one item of a list.
    let is_given = old.ground.citation.is_some()
        || !old.ground.text.contains(',')
        || old.ground.text.split(',').filter(|item| old.assertion.found_in(item) != 0).count() > 1;
    let sign = |line: usize, text: String| {
        RULE.sign(
            SignKind::ListChanged,
            outdated_if(is_given && old.assertion.is_exclusive()),
            text,
        )
        .at(&file.path, line)
    };
    // The sentence may have been given the new item since.
    let is_unnamed = |item: &str| old.assertion.found_in(item) == 0;
    let is_on_one_line = old.ground.text.contains(',') && old.had.count_ones() > 1;
    if let Some(edit) = now.edit.as_ref().filter(|edit| is_on_one_line && edit.removed.is_empty())
        && let Some(item) = edit.added.iter().find(|it| it.is_string && is_unnamed(it.text))
    {
        return Some(sign(line, format!("the list has gained {}", item.text)).now(item.text));
    }
    let marks = old.ground.setting.as_ref().map(|it| &it.items).filter(|it| !it.is_empty())?;
    let (items, listed) = (file.list_items(line), count_marks(marks));
    // With none of its old items, it is another list.
    items.iter().find(|item| has_mark(marks, file.mark(**item)))?;
    if (1..listed).contains(&items.len()) {
        let text = format!("the list is down from {listed} items to {}", items.len());
        return Some(
            sign(line, text)
                .about(now.shown(line))
                .was(&listed.to_string())
                .now(&items.len().to_string()),
        );
    }
    let is_new = |item: &&usize| !has_mark(marks, file.mark(**item));
    let mut new = items.iter().filter(is_new).filter(|_| items.len() > listed);
    let new = *new.find(|item| is_unnamed(file.code_on(**item)))?;
    Some(sign(new, format!("the list has gained {}", quoted(now.shown(new)))).now(now.shown(new)))
}
