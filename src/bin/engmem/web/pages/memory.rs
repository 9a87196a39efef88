use askama::Template;
use engmem::Result;
use engmem::internal::MemoryInFull;

use crate::text::{facts, preview};
use crate::web::card::Card;
use crate::web::charts::{LinkGraph, Plot};
use crate::web::fields::{PAGE_SIZE, Pager};
use crate::web::visit::{Reply, Visit};

#[derive(Template)]
#[template(path = "memory.html")]
struct Page<'a> {
    full: &'a MemoryInFull,
    card: Card<'a>,
    decay: Option<Plot>,
    graph: Option<LinkGraph<'a>>,
    events_before: usize,
    pager: Pager,
}

pub fn show(Visit { engmem, now, fields, .. }: &mut Visit) -> Result<Reply> {
    let (full, here) = (engmem.show_in_full(fields.text("id"), *now)?, fields.here());
    let page = Page {
        full: &full,
        card: Card::whole(std::slice::from_ref(&full.memory), &here, *now),
        decay: Plot::of_decay(&full, *now),
        graph: LinkGraph::of(&full),
        events_before: fields.offset(),
        pager: fields.pager(full.story.events.len()),
    };
    Reply::page(preview(&full.memory.statement, 60), page)
}
