use engmem::Result;
use serde_json::json;

use crate::cli::{Context, Outcome, render};
use crate::text::printable;

/// List the tags in use, with their counts
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, context: &mut Context) -> Result<Outcome> {
    let tags = context.engmem.tags()?;
    context.out.result(&json!({ "tags": tags }), |out, _| {
        let width = tags.first().map_or(0, |most| most.count.to_string().len());
        for each in &tags {
            out.line(format!("{:width$}  {}", each.count, printable(&each.tag)));
        }
    });
    if tags.is_empty() {
        render::explain_emptiness(context, "No memory has a tag.");
    }
    Ok(Outcome::Success)
}
