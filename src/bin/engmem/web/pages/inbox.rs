use askama::Template;
use engmem::internal::{Choice, Need, Queue, QueueRequest};
use engmem::{Memory, Result, Timestamp};

use crate::labels::Offer;
use crate::text::{ago, counted};
use crate::web::card::Card;
use crate::web::visit::{PAGE_SIZE, Pager, Reply, Visit};

const FOR_A_SELECTION: [Choice; 6] = [
    Choice::Approve,
    Choice::Validate,
    Choice::Repin,
    Choice::Uncite,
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
    here: &'a str,
    now: Timestamp,
    pager: Pager,
}

pub fn show(Visit { engmem, now, fields, .. }: &mut Visit) -> Result<Reply> {
    let (only, here, now) = (fields.parsed("need")?, fields.here(), *now);
    let request = QueueRequest {
        reason: only,
        offset: fields.offset(),
        limit: Some(PAGE_SIZE),
        quick: true,
        about: None,
    };
    let inbox = engmem.queue(&request, now)?;
    let total = inbox.counts.values().sum();
    let page = Page {
        cards: inbox.items.iter().map(|pending| Card::listed(pending, &here, now)).collect(),
        pager: fields
            .pager(only.map_or(total, |only| inbox.counts.get(&only).copied().unwrap_or(0))),
        is_store_empty: total == 0 && engmem.stats()?.counts.memories == 0,
        inbox: &inbox,
        only,
        total,
        here: &here,
        now,
    };
    Reply::page("Inbox", page)
}

pub fn check(Visit { engmem, now, fields, .. }: &mut Visit) -> Result<Reply> {
    engmem.check_all(*now)?;
    Ok(Reply::Done { text: "Checked every citation.".into(), then: fields.back() })
}

pub fn accept_unaffected(Visit { engmem, now, fields, .. }: &mut Visit) -> Result<Reply> {
    let accepted = counted(engmem.validate_unaffected(None, *now)?.len(), "unaffected memory");
    Ok(Reply::Done { text: format!("Re-pinned {accepted}."), then: fields.back() })
}

impl Page<'_> {
    fn shows_unaffected(&self) -> bool {
        self.inbox.items.iter().flat_map(|item| &item.memories).any(Memory::is_stale_but_unaffected)
    }
}

fn heading(need: &Need) -> &'static str {
    match need {
        Need::Proposal => "Proposals",
        Need::Outdated => "Outdated",
        Need::Doubtful => "Doubtful",
        Need::Conflict => "Conflicts",
        Need::SuccessorGone => "Successor gone",
        Need::Stale => "Stale",
        Need::Expired => "Expired",
        Need::Draft => "Drafts",
        Need::Decayed => "Decayed",
        _ => "To revalidate",
    }
}
