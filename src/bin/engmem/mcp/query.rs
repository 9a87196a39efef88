//! The tools that read.

use engmem::internal::{Area, Card, ChangeOutcome, TrajectoryQuery};
use engmem::{
    Citation, Corroboration, Error, Filter, Found, Hit, Listing, Memory, Reach, Result, Search,
    Status, Timestamp,
};
use serde_json::{Value, json};

use super::arguments::Arguments;
use super::reply::{DEFAULT_RECORDS, about_code, hint_for, in_brief, left_out, records};
use super::request::{Request, scope_of, unknown};

pub const MODES: &[&str] = &[
    "search",
    "get",
    "for_path",
    "for_symbol",
    "stale",
    "drafts",
    "coverage",
    "status",
    "trajectory_status",
    "trajectory_search",
    "trajectory_get",
    "trajectory_anomalies",
    "trajectory_agents",
    "trajectory_dashboard",
];

const DEFAULT_HITS: usize = 5;

/// Of those, so many may be weak.
const DEFAULT_GUESSES: usize = 2;

/// With these, the longest reply stays under the 25,000 tokens at which clients drop it.
const MAX_RECORDS: usize = 100;
const WHOLE_CHARS: usize = 40_000;
const DIFF_LINES: usize = 40;
const SHOWN_CITATIONS: usize = 20;

/// How many are wanted, by any of the names that the tools have for that.
fn given_limit(args: &mut Arguments) -> Result<Option<usize>> {
    let given = [args.count("limit")?, args.count("max_results")?, args.count("max_records")?];
    Ok(given.into_iter().flatten().next().map(|limit| MAX_RECORDS.min(limit as usize)))
}

fn limit(args: &mut Arguments, default: usize) -> Result<usize> {
    Ok(given_limit(args)?.unwrap_or(default))
}

fn filter(args: &mut Arguments, now: Timestamp) -> Result<Filter> {
    let given = |field| match field {
        "tag" => args.list("tags"),
        "kind" | "status" | "outlook" => args.list(field),
        _ => args.text(field).map(Vec::from_iter),
    };
    Filter::from_fields(given, now)
}

pub fn find(request: &mut Request) -> Result<Value> {
    search(request, DEFAULT_HITS)
}

fn reach(args: &mut Arguments) -> Result<Reach> {
    let mut reach = Reach::default();
    (reach.everywhere, reach.catalog) = (args.flag("everywhere")?, args.flag("catalog")?);
    (reach.personal, reach.repositories) = (true, args.list("repository")?);
    Ok(reach)
}

fn search(
    Request { engmem, args, client, now }: &mut Request,
    default_limit: usize,
) -> Result<Value> {
    let mut search = Search::new(args.required("query")?);
    let limit = given_limit(args)?;
    (search.limit, search.filter) = (limit.unwrap_or(default_limit), filter(args, *now)?);
    search.reach = reach(args)?;
    let Found { results: mut hits, warnings, .. } = engmem.as_agent(client).find(&search, *now)?;
    let (found, mut guesses) = (hits.len(), 0);
    hits.retain(|hit| {
        guesses += usize::from(hit.is_a_guess());
        !hit.is_a_guess() || limit.is_some() || guesses <= DEFAULT_GUESSES
    });
    let mut session = engmem.session_of_call(&args.given, *now);
    let result = |hit: &Hit| {
        let card = Card::of(&hit.memory).showing(&hit.passage);
        let card =
            if hit.is_a_guess() { card.at_a_glance() } else { session.give(&hit.memory, card) };
        let mut card = json!(card);
        card["score"] = json!((hit.score * 100.0).round() / 100.0);
        if hit.weak {
            card["weak"] = true.into();
        }
        card
    };
    let results: Vec<_> = hits.iter().map(result).collect();
    let capped = (found == MAX_RECORDS).then_some("a reply holds at most 100; narrow the query");
    let (left_out, hint) = (left_out(found, results.len()), capped.or(hint_for(&results)));
    Ok(json!({ "results": results, "left_out": left_out, "hint": hint, "warnings": warnings }))
}

pub fn relevant(request: &mut Request) -> Result<Value> {
    let Request { engmem, args, client, now } = request;
    let (mut places, symbols) = (scope_of(args)?.allowed, args.list("symbols")?);
    if let Some(intent) = args.text("intent_id")? {
        places.extend(engmem.as_agent(client).enter(&intent, *now)?.scope.allowed);
    }
    if places.is_empty() && symbols.is_empty() {
        return Err(Error::invalid("scope, intent_id or symbols: one of them is required")
            .with_hint("list the files that you are about to edit in scope"));
    }
    let limit = limit(args, DEFAULT_RECORDS)?;
    about_code(request, places, symbols, limit)
}

pub fn by_mode(request: &mut Request) -> Result<Value> {
    let mode = request.args.required("mode")?;
    if mode == "search" {
        return search(request, DEFAULT_RECORDS);
    }
    let Request { engmem, args, client, now } = request;
    let (limit, now) = (limit(args, DEFAULT_RECORDS)?, *now);
    for other in &["id", "intent_id"] {
        args.alias("record_id", other);
    }
    let mut listing = Listing::default();
    listing.limit = limit;
    match mode.as_str() {
        "get" => {
            let id = args.required("record_id")?;
            let shown = engmem.as_agent(client).show(&id, reach(args)?, now);
            let memory = shown.map_err(|error| error.about("record_id"))?;
            // It is given whole however often it is asked for.
            engmem.session_of_call(&args.given, now).give(&memory, Card::of(&memory));
            Ok(whole(&memory))
        }
        "for_path" => {
            args.required("path").and_then(|it| about_code(request, vec![it], Vec::new(), limit))
        }
        "for_symbol" => {
            args.required("symbol").and_then(|it| about_code(request, Vec::new(), vec![it], limit))
        }
        "stale" | "drafts" => {
            listing.filter = filter(args, now)?;
            listing.filter.corroboration.extend((mode == "stale").then_some(Corroboration::Stale));
            listing.filter.statuses.extend((mode == "drafts").then_some(Status::Draft));
            engmem.list(&listing, now).map(|page| records(&page.results, page.total))
        }
        "coverage" => {
            let (mut areas, mut paths) =
                (Vec::new(), [args.list("path")?, scope_of(args)?.allowed].concat());
            paths.extend(paths.is_empty().then(|| engmem.repo_root().display().to_string()));
            for path in paths {
                areas.extend(engmem.coverage(&path, now)?);
            }
            Ok(coverage(areas, limit))
        }
        "status" => {
            let stats = engmem.stats()?;
            Ok(json!({
                "root": engmem.repo_root().display().to_string(),
                "memories": stats.counts.memories,
                "by_status": stats.counts.by_status,
                "by_kind": stats.counts.by_kind,
                "awaiting_vectors": stats.counts.awaiting_vectors,
                "model": stats.model.map_or_else(|| "none".into(), |model| model.name),
            }))
        }
        "trajectory_get" => Ok(json!(
            engmem
                .trajectory(&args.required("record_id")?, now)
                .map_err(|error| error.about("record_id"))?
        )),
        mode if MODES.contains(&mode) => trajectories(request, mode, limit),
        other => Err(unknown("mode", other, MODES)),
    }
}

fn whole(memory: &Memory) -> Value {
    let citation = |citation: &Citation| {
        let diff = citation.diff.iter().flat_map(|diff| diff.lines().skip(2).take(DIFF_LINES));
        let diff: Vec<String> = diff.map(|line| line.chars().take(200).collect()).collect();
        json!({ "place": citation.place(), "state": citation.state, "diff": (!diff.is_empty()).then(|| diff.join("\n")) })
    };
    let mut reply = json!(Card::of(memory).cut_to(WHOLE_CHARS));
    reply["citations"] = memory.citations.iter().take(SHOWN_CITATIONS).map(citation).collect();
    reply["citations_left_out"] = json!(left_out(memory.citations.len(), SHOWN_CITATIONS));
    reply["status"] = json!(memory.status);
    reply["tags"] = json!(memory.tags);
    reply["by"] =
        memory.author().unwrap_or_else(|| format!("imported by {}", memory.created_by)).into();
    reply["source"] = json!(memory.provenance.source);
    reply["created_at"] = memory.created_at.day().into();
    reply["validated_at"] = json!(memory.validated_at.map(|at| at.day()));
    reply["decay"] = json!((memory.decay * 100.0).round() / 100.0);
    reply["links"] = json!(memory.links);
    reply["superseded_by"] = memory.superseded_by.iter().map(|other| other.id.as_str()).collect();
    reply
}

fn coverage(mut areas: Vec<Area>, limit: usize) -> Value {
    let sum = |count: fn(&Area) -> usize| areas.iter().map(count).sum::<usize>();
    let (files, cited_files, total) =
        (sum(|area| area.files), sum(|area| area.cited_files), areas.len());
    areas.sort_by_key(|area| std::cmp::Reverse((area.memories, area.files)));
    areas.truncate(limit);
    json!({ "files": files, "cited_files": cited_files, "areas": areas, "left_out": left_out(total, limit) })
}

fn trajectories(
    Request { engmem, args, now, .. }: &mut Request,
    mode: &str,
    limit: usize,
) -> Result<Value> {
    let mut query = TrajectoryQuery { limit: Some(limit), ..TrajectoryQuery::default() };
    match mode {
        "trajectory_search" => query.words = Some(args.required("query")?),
        "trajectory_anomalies" => query.outcomes = ChangeOutcome::ANOMALIES.into(),
        "trajectory_status" => query.outcomes = vec![ChangeOutcome::Open],
        _ => {}
    }
    let found = engmem.trajectories(&query, *now)?;
    if mode == "trajectory_agents" {
        return Ok(json!({ "agents": found.by_client }));
    }
    let overall = match mode {
        "trajectory_status" | "trajectory_dashboard" => {
            Some(engmem.trajectories(&TrajectoryQuery::default(), *now)?)
        }
        _ => None,
    };
    Ok(json!({
        "results": found.results.iter().map(in_brief).collect::<Vec<_>>(),
        "left_out": left_out(found.total, limit),
        "total": overall.as_ref().map(|all| all.total),
        "agents": overall.map(|all| all.by_client),
    }))
}
