use askama::Template;
use engmem::Result;
use engmem::internal::Dossier;

use crate::text::{facts, preview};
use crate::web::card::Card;
use crate::web::charts::{LinkGraph, Plot};
use crate::web::visit::{PAGE_SIZE, Pager, Reply, Visit};

#[derive(Template)]
#[template(path = "memory.html")]
struct Page<'a> {
    dossier: &'a Dossier,
    card: Card<'a>,
    decay: Option<Plot>,
    graph: Option<LinkGraph<'a>>,
    events_before: usize,
    pager: Pager,
}

pub fn show(Visit { engmem, now, fields, .. }: &mut Visit) -> Result<Reply> {
    let (dossier, here) = (engmem.dossier(fields.text("id"), *now)?, fields.here());
    let page = Page {
        dossier: &dossier,
        card: Card::whole(std::slice::from_ref(&dossier.memory), &here, *now),
        decay: Plot::of_decay(&dossier, *now),
        graph: LinkGraph::of(&dossier),
        events_before: fields.offset(),
        pager: fields.pager(dossier.story.events.len()),
    };
    Reply::page(preview(&dossier.memory.statement, 60), page)
}
