use askama::Template;
use engmem::internal::{Answer, CheckedClaim, Choice, Receipt, Seen};
use engmem::{Error, ErrorKind, Memory, Result};

use crate::labels;
use crate::web::card::{Card, Typed};
use crate::web::details::amendment;
use crate::web::fields::{Fields, address};
use crate::web::ledger::{Notice, Undo};
use crate::web::visit::{Reply, Visit};

/// A ruling needs a reason, and takes one click if the person has none to add.
const DEFAULT_REASON: &str = "decided on the review page, with both sides in view";

#[derive(Template)]
#[template(path = "refused.html")]
struct Refused<'a> {
    cards: Vec<Card<'a>>,
    /// What was typed, if no card has a place for it.
    loose_text: Option<&'a str>,
    back: &'a str,
}

pub fn decide(visit: &mut Visit) -> Result<Reply> {
    let (seen, mut answer) = read(&visit.fields)?;
    let Visit { engmem, now, fields, .. } = visit;
    let mut act = || {
        if answer.choice == Choice::Amend {
            answer.amendment = amendment(fields, *now)?;
        }
        engmem.decide(&seen, &answer, *now)
    };
    Ok(match act() {
        Ok(decided) => {
            let text = labels::outcome(answer.choice, &decided);
            visit.warnings.extend(decided.warnings);
            let mut notice = Notice::of_write(text, &decided.memories, decided.undo.clone());
            let new_words = |claim: &CheckedClaim| match answer.choice {
                Choice::Fix => claim.correction(),
                Choice::Edit => Some(answer.text.trim().to_owned()),
                _ => None,
            };
            notice.claims.extend(decided.claims.iter().map(|it| (it.id(), new_words(it))));
            notice.is_idle &= decided.files.is_empty();
            // Another writer may have come before the memories were read back.
            if !decided.undo.is_some_and(|it| visit.engmem.is_latest(&it).unwrap_or(false)) {
                notice.versions.clone_from(&notice.about);
            }
            Reply::Done(notice)
        }
        Err(error) => Reply::Refusal { error, body: as_it_is_now(visit, &seen, &answer) },
    })
}

pub fn undo(Visit { engmem, now, fields, warnings }: &mut Visit) -> Result<Reply> {
    let receipt: Receipt = fields.text("decision").parse()?;
    let notice = match engmem.take_back(&receipt, *now) {
        Ok(undone) => {
            let text = labels::undone(&undone);
            warnings.extend(undone.warnings);
            let notice = Notice::of_write(text, &undone.memories, None);
            let shown = fields.memory_to_go_back_to().filter(|_| !undone.removed.is_empty());
            let leads_to = shown.filter(|id| engmem.show(id, *now).is_err()).map(|_| {
                let page_of = |old: &Memory| address("/memory", &[("id", old.id.as_str())]);
                undone.memories.first().map_or("/new".into(), page_of)
            });
            Notice { is_idle: false, redo: Some(receipt.clone()), leads_to, ..notice }
        }
        // It leaves the recent decisions all the same, or it would bar the way to earlier ones.
        Err(error) if error.kind() == ErrorKind::Stale => {
            Notice::idle(format!("Nothing was taken back: {error}."))
        }
        Err(error) => return Err(error),
    };
    Ok(Reply::Done(Notice { undoes: Some(Undo::Write(receipt)), ..notice }))
}

pub fn redo(Visit { engmem, now, fields, .. }: &mut Visit) -> Result<Reply> {
    let receipt: Receipt = fields.text("decision").parse()?;
    let (memories, files) = engmem.redo(&receipt, *now)?;
    Ok(Reply::Done(match labels::touched(&memories, &files) {
        None => Notice::idle("That was done again already."),
        Some(all) => Notice::of_write(format!("Done again for {all}."), &memories, Some(receipt)),
    }))
}

/// A button's value is a choice, and for one side of a conflict, a space and that side's id.
fn read(fields: &Fields) -> Result<(Vec<Seen>, Answer)> {
    let seen = fields.all("seen").flat_map(str::split_whitespace).map(str::parse);
    let seen = seen.collect::<Result<Vec<Seen>>>()?;
    if seen.is_empty() {
        return Err(Error::invalid("nothing was selected")
            .with_hint("go back, and tick the memories first"));
    }
    let (choice, text) = fields
        .text("choice")
        .split_once(' ')
        .unwrap_or((fields.text("choice"), fields.text("text")));
    let mut answer = Answer::new(choice.parse()?);
    answer.text = text.to_owned();
    answer.note = fields
        .all("note")
        .next()
        .or(answer.choice.is_ruling().then_some(DEFAULT_REASON))
        .map(str::to_owned);
    Ok((seen, answer))
}

fn as_it_is_now(
    Visit { engmem, now, fields, .. }: &mut Visit,
    seen: &[Seen],
    answer: &Answer,
) -> String {
    let memories: Vec<Memory> =
        seen.iter().filter_map(|each| engmem.show(each.id(), *now).ok()).collect();
    let (back, text, note) = (fields.back(), fields.text("text"), fields.text("note"));
    let is_pair = matches!(answer.choice, Choice::Keep | Choice::KeepBoth)
        && memories.iter().all(|memory| !memory.contradicted_by.is_empty());
    let mut cards: Vec<_> = memories
        .chunks(if is_pair { 2 } else { 1 })
        .map(|sides| Card::whole(sides, &back, *now))
        .collect();
    if let [only] = &mut cards[..] {
        only.typed = Some(Typed { choice: answer.choice, fields: fields.clone() });
    }
    let is_held = cards.iter().any(Card::holds_typed_text) || (is_pair && !cards.is_empty());
    let loose_text = [text, note].into_iter().find(|typed| !typed.is_empty() && !is_held);
    Refused { cards, loose_text, back: &back }.to_string()
}
