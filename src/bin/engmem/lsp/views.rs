//! The requests behind an editor's own views: the queue, the open file's memories, and search.

use std::fmt::Write;
use std::path::Path;

use engmem::internal::{Choice, Need, QueueRequest};
use engmem::{Engmem, Memory, Outlook, Result, Search, Timestamp};
use gen_lsp_types::Uri;
use serde::Serialize;
use serde_json::{Value, json};

use super::client::inert;
use super::render::sign_in_words;
use super::workspace::Workspace;
use crate::labels::{self, Offer};
use crate::text::{printable, title, without_hidden_characters};

/// Of each reason in each checkout, so that hundreds of outdated notes hide no draft.
const MAX_QUEUED: usize = 50;

/// A line of a view: one memory, or the two sides of a conflict.
#[derive(Serialize)]
struct Row<'a> {
    root: &'a Path,
    ids: Vec<&'a str>,
    /// What a decision on it must name.
    seen: Vec<String>,
    title: String,
    outlook: Outlook,
    labels: String,
    /// All there is to read before deciding, as plain text.
    page: String,
    /// Where its code is: a path, and a line from 1.
    place: Option<(&'a str, u32)>,
    choices: Vec<Value>,
}

fn row(root: &Path, memories: &[Memory]) -> Value {
    let Some(first) = memories.first() else { return Value::Null };
    let choice = |choice: Choice, label: String, text: Option<&str>| json!({ "choice": choice, "label": label, "text": text });
    let plain = |it: Choice| choice(it, Offer::of(it).label.into(), None);
    let choices = match memories {
        [memory] => memory
            .choices()
            .into_iter()
            .filter(|it| *it != Choice::EditAndApprove)
            .map(plain)
            .collect(),
        sides => {
            let keep = |it: &Memory| {
                choice(Choice::Keep, format!("Keep {}", labels::name(it)), Some(it.id.as_str()))
            };
            sides.iter().map(keep).chain([plain(Choice::KeepBoth)]).collect()
        }
    };
    let cited = first.citations.iter().map(|it| (it.path.as_str(), it.line.unwrap_or(1)));
    json!(Row {
        root,
        ids: memories.iter().map(|memory| memory.id.as_str()).collect(),
        seen: memories.iter().map(|memory| memory.seen().to_string()).collect(),
        title: memories.iter().map(|it| title(&it.statement, 120)).collect::<Vec<_>>().join(" ≠ "),
        outlook: first.outlook,
        labels: labels::in_a_line(first).join(" · "),
        page: page(memories),
        place: cited.chain(first.grounds.iter().map(|it| (it.path.as_str(), it.line))).next(),
        choices,
    })
}

/// Stored text is behind a margin, so that none of its lines can pass for one of engmem's.
pub fn page(memories: &[Memory]) -> String {
    let mut page = String::new();
    let mut part = |heading: String, quoted: &str| {
        let _ = writeln!(page, "{}", printable(&heading));
        for line in without_hidden_characters(quoted).lines() {
            let _ = writeln!(page, "│ {line}");
        }
        page.push('\n');
    };
    for memory in memories {
        let author = memory.author().map(|author| format!(" · by {author}")).unwrap_or_default();
        let heading = labels::in_a_line(memory).join(" · ");
        part(format!("{} · {heading}{author}", memory.short_id), &memory.statement);
        memory.signs.iter().for_each(|sign| part(sign_in_words(sign, memory), ""));
        if let Some(diff) = memory.correction_diff().filter(|_| memory.takes(Choice::Fix)) {
            part("With its fixes:".into(), &diff);
        }
        for old in &memory.replaces {
            part(format!("Approving it replaces {}:", old.short_id), &old.statement);
        }
        if let Some(proposal) = &memory.agent_proposal {
            part(labels::proposal(proposal), proposal.note.as_deref().unwrap_or_default());
            for passage in &proposal.passages {
                part("In place of:".into(), &passage.old);
                part("It would say:".into(), &passage.new);
            }
        }
        labels::overtaken(memory).inspect(|words| part(format!("Take care, {words}."), ""));
        for it in &memory.citations {
            let code = it.diff.as_deref().or(it.snippet.as_deref()).unwrap_or_default();
            part(format!("{} is {}", it.place(), it.state), code);
        }
    }
    page
}

/// What `work` gives in each checkout that has a store.
fn in_each_store(
    workspace: &mut Workspace,
    mut work: impl FnMut(&mut Engmem, &Path, Timestamp) -> Result<()>,
) -> Result<()> {
    let now = (workspace.clock)()?;
    for position in workspace.checkouts_in_use()? {
        workspace.checkouts[position].request(now, |engmem| {
            let root = engmem.repo_root().to_owned();
            if engmem.has_store() { work(engmem, &root, now) } else { Ok(()) }
        })?;
    }
    Ok(())
}

pub fn queue(workspace: &mut Workspace) -> Result<Value> {
    let mut groups = Vec::new();
    in_each_store(workspace, |engmem, root, now| {
        let part = |reason: Option<Need>, limit| QueueRequest {
            reason,
            limit: Some(limit),
            quick: true,
            ..QueueRequest::default()
        };
        for need in engmem.queue(&part(None, 0), now)?.counts.into_keys() {
            let queue = engmem.queue(&part(Some(need), MAX_QUEUED), now)?;
            let rows: Vec<_> = queue.items.iter().map(|item| row(root, &item.memories)).collect();
            let (title, total) = (labels::heading(&need), rows.len() + queue.following);
            groups
                .extend((total > 0).then(
                    || json!({ "root": root, "title": title, "total": total, "rows": rows }),
                ));
        }
        Ok(())
    })?;
    Ok(groups.into())
}

pub fn search(workspace: &mut Workspace, query: &str) -> Result<Value> {
    let (mut hits, mut warnings) = (Vec::new(), Vec::new());
    in_each_store(workspace, |engmem, root, now| {
        let found = engmem.find(&Search::new(query), now)?;
        warnings.extend(found.warnings.iter().map(|warning| inert(warning)));
        hits.extend(found.results.into_iter().map(|hit| (hit.score, row(root, &[hit.memory]))));
        Ok(())
    })?;
    hits.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(
        json!({ "rows": hits.into_iter().map(|(_, row)| row).collect::<Vec<_>>(), "warnings": warnings }),
    )
}

/// As they are on disk, which is what a decision in a view is about.
pub fn of_file(workspace: &mut Workspace, uri: &Uri) -> Result<Value> {
    let now = (workspace.clock)()?;
    let Some(document) = workspace.annotated(uri)? else { return Ok(json!([])) };
    let ids: Vec<_> =
        document.all_annotations().iter().map(|it| it.memory.id.to_string()).collect();
    let checkout = document.checkout;
    workspace.checkouts[checkout].request(now, |engmem| {
        let (root, memories) = (engmem.repo_root().to_owned(), engmem.show_all(&ids, now)?);
        Ok(memories.chunks(1).map(|memory| row(&root, memory)).collect())
    })
}

pub fn named(workspace: &mut Workspace, root: &Path, ids: &[String]) -> Result<Vec<Memory>> {
    let now = (workspace.clock)()?;
    workspace.checkout_named(root)?.request(now, |engmem| engmem.show_all(ids, now))
}
