use askama::Template;
use engmem::Result;
use engmem::internal::{Choice, Leftovers, Need, Pending, Queue, QueueRequest};
use itertools::Itertools;

use crate::labels::{self, Offer};
use crate::text::counted;
use crate::web::card::Card;
use crate::web::fields::{Fields, PAGE_SIZE, Pager};
use crate::web::ledger::Notice;
use crate::web::markdown;
use crate::web::visit::{Reply, Visit};

/// The other causes are folded away.
const LEADING_CAUSES: usize = 4;

const FOR_A_SELECTION: [Choice; 8] = [
    Choice::Fix,
    Choice::Approve,
    Choice::Validate,
    Choice::Repin,
    Choice::Uncite,
    Choice::StillTrue,
    Choice::Archive,
    Choice::Reject,
];

#[derive(Template)]
#[template(path = "inbox.html")]
struct Page<'a> {
    inbox: &'a Queue,
    cards: Vec<Card<'a>>,
    /// For the script: the memories in the browser that no longer wait, as they are now.
    settled: Vec<Card<'a>>,
    only: Option<Need>,
    total: usize,
    is_store_empty: bool,
    leftovers: Leftovers,
    here: &'a str,
    pager: Pager,
}

/// `passed` has the items of the earlier pages, a page to each word. With `shown`, the script asks
/// what has become of the items that are in the browser, and for others if there is room.
pub fn show(Visit { engmem, now, fields, .. }: &mut Visit) -> Result<Reply> {
    let shown: Vec<_> = fields.all("shown").collect();
    let (fields, now) = (&fields.without("shown"), *now);
    let (only, here) = (fields.parsed("need")?, fields.here());
    let request = QueueRequest {
        reason: only,
        shown: shown.iter().flat_map(|name| name.split(' ')).map(String::from).collect(),
        passed: fields.text("passed").split([' ', '.']).map(String::from).collect(),
        offset: fields.offset(),
        limit: Some(PAGE_SIZE.saturating_sub(shown.len())),
        ..QueueRequest::default()
    };
    let inbox = engmem.inbox(request, now)?;
    let total = inbox.counts.values().sum();
    let cards = inbox.items.iter().map(|item| Card::listed(item, inbox.cause_of(item), &here, now));
    let cards: Vec<_> = cards.collect();
    let gone = shown.iter().filter(|name| cards.iter().all(|card| card.name() != **name));
    let as_they_are = |name: &&str| {
        let ids = name.split(' ').map(|id| id.starts_with("mem_").then_some(id));
        let memories = ids.map(|id| engmem.show(id?, now).ok()).collect::<Option<Vec<_>>>()?;
        Some(memories.into_iter().sorted_by_key(|memory| memory.created_at).collect_vec())
    };
    let gone: Vec<_> = gone.filter_map(as_they_are).collect();
    let page = Page {
        cards,
        settled: gone.iter().map(|memories| Card::settled(memories, &here, now)).collect(),
        pager: pager(fields, &inbox),
        is_store_empty: total == 0 && engmem.stats()?.counts.memories == 0,
        leftovers: engmem.leftovers(now)?,
        inbox: &inbox,
        only,
        total,
        here: &here,
    };
    Reply::page("Inbox", page)
}

/// The next page is what has not been shown yet, however many of these have been decided by then.
fn pager(fields: &Fields, inbox: &Queue) -> Pager {
    let earlier: Vec<_> = fields.text("passed").split_whitespace().collect();
    let to = |pages: &[&str]| fields.with("passed", pages.join(" ")).here();
    let own = inbox.items.iter().map(Pending::mark).join(".");
    let numbered = fields.pager(usize::MAX);
    Pager {
        number: numbered.number + earlier.len(),
        previous: earlier.split_last().map(|(_, rest)| to(rest)).or(numbered.previous),
        // A page whose items are all decided still counts as one.
        next: (inbox.following > 0).then(|| to(&[&earlier[..], &[&format!("{own}.")]].concat())),
    }
}

pub fn check(Visit { engmem, now, .. }: &mut Visit) -> Result<Reply> {
    engmem.check_all(*now).map(|()| Reply::Back)
}

pub fn sync(Visit { engmem, now, warnings, .. }: &mut Visit) -> Result<Reply> {
    let synced = engmem.sync(false, *now)?;
    warnings.extend(synced.damaged.iter().map(ToString::to_string).chain(synced.warnings));
    let changes = counted(synced.shared.len(), "memory");
    Ok(Reply::Done(Notice::new(format!("Wrote the changes to {changes} to the team's log."))))
}
