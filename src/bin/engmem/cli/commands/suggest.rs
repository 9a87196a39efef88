use engmem::Result;
use engmem::internal::{MAX_SUGGESTIONS, Suggestion};
use serde_json::json;

use crate::cli::output::{BOLD, DIM, DOUBTFUL, Output};
use crate::cli::{Context, Outcome, clock, input, render};
use crate::text::{counted, preview};

/// Offer first memories from reverts, fixes, warnings in comments and files that change together
#[derive(clap::Args)]
pub struct Args {
    /// Offer at most this many, up to 20
    #[arg(long, value_name = "N", default_value_t = MAX_SUGGESTIONS)]
    limit: usize,

    /// Store the suggestions with these keys
    #[arg(long, value_name = "KEY", num_args = 1.., value_delimiter = ',')]
    accept: Vec<String>,

    /// Never offer these again
    #[arg(long, value_name = "KEY", num_args = 1.., value_delimiter = ',')]
    reject: Vec<String>,

    /// List them, where a terminal would walk through them
    #[arg(long, conflicts_with_all = ["accept", "reject"])]
    list: bool,
}

pub fn run(Args { limit, accept, reject, list }: Args, context: &mut Context) -> Result<Outcome> {
    if !accept.is_empty() || !reject.is_empty() {
        return settle(accept, reject, context);
    }
    let suggested = context.engmem.suggest(limit)?;
    let (out, suggestions) = (&mut context.out, &suggested.suggestions);
    out.warn(&suggested.warnings);
    if !list && input::can_walk(out) && !suggestions.is_empty() {
        return walk(suggestions, context).map(|()| Outcome::Success);
    }
    out.result(&suggested, |out, _| suggestions.iter().for_each(|each| show(out, each)));
    match suggestions.first() {
        Some(first) => out.hint(format!(
            "`engmem suggest --accept {}` stores one, and `--reject` turns it down",
            first.key
        )),
        None => {
            out.remark("Nothing in this repository's commits and comments is worth suggesting.")
        }
    }
    Ok(Outcome::Success)
}

fn settle(
    mut accept: Vec<String>,
    mut reject: Vec<String>,
    Context { engmem, out, now, .. }: &mut Context,
) -> Result<Outcome> {
    for keys in [&mut accept, &mut reject] {
        keys.sort();
        keys.dedup();
    }
    if let Some(both) = accept.iter().find(|key| reject.contains(key)) {
        return Err(engmem::Error::invalid(format!("{both} is both accepted and rejected"))
            .with_hint("choose one"));
    }
    let named = engmem.suggestions_named(&[&accept[..], &reject].concat())?;
    let (wanted, unwanted) = named.split_at(accept.len());
    unwanted.iter().try_for_each(|each| engmem.decline_suggestion(each, *now))?;
    let accepted = wanted
        .iter()
        .map(|each| engmem.accept_suggestion(each, None, *now))
        .collect::<Result<Vec<_>>>()?;
    out.result(&json!({ "accepted": accepted, "rejected": reject }), |out, _| {
        for stored in &accepted {
            out.line(format!(
                "{}  {}",
                out.paint(BOLD, &stored.memory.short_id),
                preview(&stored.memory.statement, 80)
            ));
        }
        out.line(format!("{} stored, {} turned down", accepted.len(), reject.len()));
    });
    for stored in &accepted {
        out.warn(&stored.warnings);
    }
    Ok(Outcome::Success)
}

fn show(out: &mut Output, suggestion: &Suggestion) {
    let day = suggestion.observed_at.map(|at| format!(", {}", at.day())).unwrap_or_default();
    let about = format!("{} · from {}{day}", suggestion.kind, suggestion.source);
    out.line(format!("{}  {}", out.paint(BOLD, &suggestion.key), out.paint(DIM, about)));
    render::quote(out, 2, &suggestion.statement);
    suggestion
        .citations
        .iter()
        .for_each(|cited| out.line(format!("  {}", out.paint(DIM, format!("→ {cited}")))));
    out.line("");
}

pub fn walk(suggestions: &[Suggestion], Context { engmem, out, .. }: &mut Context) -> Result<()> {
    let (mut stored, mut declined) = (0, 0);
    for (position, each) in (1..).zip(suggestions) {
        out.line(format!(
            "\n{}",
            out.paint(DOUBTFUL, format!("── {position} of {} ──", suggestions.len()))
        ));
        show(out, each);
        out.styled(DIM, "[a] accept  [e] edit and accept  [r] reject  [n] skip  [q] quit");
        out.finish()?;
        let mut accept = |words| engmem.accept_suggestion(each, words, clock::now()?);
        let outcome = match input::key(|key| "aernq".contains(key)) {
            'a' => accept(None),
            'e' => input::compose(&each.statement, |words| accept(Some(words))),
            'r' => {
                engmem.decline_suggestion(each, clock::now()?)?;
                declined += 1;
                continue;
            }
            'n' => continue,
            _ => break,
        };
        match outcome {
            Ok(new) => {
                stored += 1;
                out.warn(&new.warnings);
                out.line(format!("→ {}", render::heading(out, &new.memory)));
            }
            Err(error) => out.explain(&error),
        }
    }
    let left = counted(suggestions.len() - stored - declined, "suggestion");
    out.remark(format!(
        "\n{stored} stored, {declined} turned down; {left} left for `engmem suggest`."
    ));
    Ok(())
}
