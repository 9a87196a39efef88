use askama::Template;
use engmem::internal::{ChangeOutcome, Trajectories, Trajectory, TrajectoryQuery};
use engmem::{Engmem, Result, Timestamp};
use itertools::Itertools;

use crate::labels;
use crate::text::{ago, counted, preview};
use crate::web::fields::{PAGE_SIZE, Pager, address};
use crate::web::visit::{Reply, Visit};

#[derive(Template)]
#[template(path = "agents.html")]
struct Page<'a> {
    found: &'a Trajectories,
    /// Those of this page, each with why it ended as it did, if that needs saying.
    changes: Vec<(&'a Trajectory, Option<String>)>,
    is_filtered: bool,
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
    let own = found.results.iter().skip(fields.offset());
    let changes = own.map(|each| Ok((each, why(engmem, each, *now)?))).collect::<Result<_>>()?;
    Reply::page(
        "Agents",
        Page {
            found: &found,
            is_filtered: query.client.is_some() || !query.outcomes.is_empty(),
            changes,
            now: *now,
            pager: fields.pager(found.total),
        },
    )
}

fn why(engmem: &mut Engmem, change: &Trajectory, now: Timestamp) -> Result<Option<String>> {
    Ok(Some(match change.outcome {
        ChangeOutcome::Violated => format!(
            "It changed {}, which it had not declared.",
            labels::files(&change.effects.out_of_scope)
        ),
        ChangeOutcome::Blocked => {
            let name = |(other, shared): (Trajectory, Vec<String>)| {
                let (intent, files) = (preview(&other.intent, 80), labels::files(&shared));
                format!(" {} had declared {files}, for “{intent}”.", other.client)
            };
            let others = engmem.changes_in_the_way_of(change, now)?.into_iter().map(name).join("");
            format!("It was told to wait, since another change was open on its files.{others}")
        }
        ChangeOutcome::Abandoned => "It was not finished in the time that it had.".into(),
        _ => return Ok(None),
    }))
}

fn tone(outcome: &ChangeOutcome) -> &'static str {
    match outcome {
        _ if ChangeOutcome::ANOMALIES.contains(outcome) => "warning",
        ChangeOutcome::Open | ChangeOutcome::Unchanged => "idle",
        _ => "done",
    }
}
