use askama::Template;
use engmem::internal::{Choice, Leftovers, Need, Pending, Queue, QueueRequest};
use engmem::{Result, Timestamp};

use crate::labels::{self, Offer};
use crate::text::{ago, counted};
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
    only: Option<Need>,
    total: usize,
    is_store_empty: bool,
    leftovers: Leftovers,
    here: &'a str,
    now: Timestamp,
    pager: Pager,
}

/// `passed` has the items of the earlier pages, a page to each word. With `shown`, the script asks
/// what has become of the items that are in the browser.
pub fn show(Visit { engmem, now, fields, .. }: &mut Visit) -> Result<Reply> {
    let (only, here, now) = (fields.parsed("need")?, fields.without("shown").here(), *now);
    let shown: Vec<_> = fields.all("shown").map(String::from).collect();
    let part = if shown.is_empty() {
        QueueRequest {
            reason: only,
            passed: fields.text("passed").split([' ', '.']).map(String::from).collect(),
            offset: fields.offset(),
            limit: Some(PAGE_SIZE),
            ..QueueRequest::default()
        }
    } else {
        QueueRequest { about: Some(shown), ..QueueRequest::default() }
    };
    let inbox = engmem.queue(&QueueRequest { quick: true, documents: true, ..part }, now)?;
    let total = inbox.counts.values().sum();
    let cards = inbox.items.iter().map(|item| Card::listed(item, inbox.cause_of(item), &here, now));
    let page = Page {
        cards: cards.collect(),
        pager: pager(fields, &inbox),
        is_store_empty: total == 0 && engmem.stats()?.counts.memories == 0,
        leftovers: engmem.leftovers(now)?,
        inbox: &inbox,
        only,
        total,
        here: &here,
        now,
    };
    Reply::page("Inbox", page)
}

/// The next page is what has not been shown yet, however many of these have been decided by then.
fn pager(fields: &Fields, inbox: &Queue) -> Pager {
    let earlier: Vec<_> = fields.text("passed").split_whitespace().collect();
    let to = |pages: &[&str]| fields.with("passed", pages.join(" ")).here();
    let own = inbox.items.iter().map(Pending::mark).collect::<Vec<_>>().join(".");
    let numbered = fields.pager(usize::MAX);
    Pager {
        number: numbered.number + earlier.len(),
        previous: earlier.split_last().map(|(_, rest)| to(rest)).or(numbered.previous),
        next: (inbox.following > 0).then(|| to(&[&earlier[..], &[&own]].concat())),
    }
}

pub fn check(Visit { engmem, now, .. }: &mut Visit) -> Result<Reply> {
    engmem.check_all(*now)?;
    Ok(Reply::Done(Notice::new("Checked every citation and document.")))
}

pub fn sync(Visit { engmem, now, warnings, .. }: &mut Visit) -> Result<Reply> {
    let synced = engmem.sync(false, *now)?;
    warnings.extend(synced.damaged.iter().map(ToString::to_string).chain(synced.warnings));
    let changes = counted(synced.shared.len(), "memory");
    Ok(Reply::Done(Notice::new(format!("Wrote the changes to {changes} to the team's log."))))
}
