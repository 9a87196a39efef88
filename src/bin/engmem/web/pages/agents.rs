use askama::Template;
use engmem::internal::{ChangeOutcome, Trajectories, TrajectoryQuery};
use engmem::{Result, Timestamp};

use crate::text::{ago, counted};
use crate::web::fields::{PAGE_SIZE, Pager, address};
use crate::web::visit::{Reply, Visit};

#[derive(Template)]
#[template(path = "agents.html")]
struct Page<'a> {
    found: &'a Trajectories,
    is_filtered: bool,
    offset: usize,
    now: Timestamp,
    pager: Pager,
}

pub fn show(Visit { engmem, now, fields, .. }: &mut Visit) -> Result<Reply> {
    let query = TrajectoryQuery {
        words: None,
        outcomes: Vec::from_iter(fields.parsed("outcome")?),
        client: fields.all("client").next().map(String::from),
        limit: Some(fields.offset() + PAGE_SIZE),
    };
    let found = engmem.trajectories(&query, *now)?;
    Reply::page(
        "Agents",
        Page {
            found: &found,
            is_filtered: query.client.is_some() || !query.outcomes.is_empty(),
            offset: fields.offset(),
            now: *now,
            pager: fields.pager(found.total),
        },
    )
}

fn tone(outcome: &ChangeOutcome) -> &'static str {
    match outcome {
        _ if ChangeOutcome::ANOMALIES.contains(outcome) => "warning",
        ChangeOutcome::Open | ChangeOutcome::Unchanged => "idle",
        _ => "done",
    }
}
