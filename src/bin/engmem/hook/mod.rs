//! Answering a coding client's hook: its event in, and context for the agent out.

mod event;

use std::path::Path;
use std::time::{Duration, Instant};

use engmem::internal::{Briefing, Client};
use engmem::{Engmem, ModelChoice, Options, Result, Timestamp};
use serde_json::{Value, json};

use event::{Event, Moment};

/// Clients end a hook after five seconds, and the step in hand must still finish.
const TIME_TO_CHECK: Duration = Duration::from_millis(2500);

/// What a client is sent when there is nothing to say. Cursor and Gemini insist on JSON.
pub fn silence(client: Client) -> Option<Value> {
    matches!(client, Client::Cursor | Client::Gemini).then(|| json!({}))
}

/// Gives `send` the reply, if there is one, before any bookkeeping.
pub fn answer(
    client: Client,
    input: &str,
    mut options: Options,
    now: Timestamp,
    send: impl FnOnce(Value),
) -> Result<()> {
    let (deadline, event) = (Instant::now() + TIME_TO_CHECK, Event::parse(input)?);
    options.model = ModelChoice::Off;
    options.working_dir = options.working_dir.join(event.folder.as_deref().unwrap_or("."));
    let files: Vec<String> = event
        .files
        .iter()
        .map(|file| options.working_dir.join(file).display().to_string())
        .collect();
    let Some((moment, mut engmem)) = event
        .moment
        .map(|moment| open(options, files.first(), now).map(|engmem| (moment, engmem)))
        .transpose()?
    else {
        return Ok(());
    };
    engmem.finish_reads_by(deadline);
    let mut session = engmem.session(event.session.as_deref());
    let briefing = match moment {
        Moment::Start { is_wiped } => {
            if is_wiped {
                session.reset();
            }
            session.start(client.as_str(), now)?
        }
        Moment::Touch { after_edit } => session.touch(&files, after_edit, now)?,
    };
    let Briefing { text, .. } =
        session.with_warnings(briefing, matches!(moment, Moment::Start { .. }));
    // Cursor also runs the hooks that were written for Claude Code, and reads only its own reply.
    match () {
        () if text.is_empty() => {}
        () if event.is_cursors || client == Client::Cursor => {
            send(json!({ "additional_context": text }))
        }
        () => send(
            json!({ "hookSpecificOutput": { "hookEventName": event.name, "additionalContext": text } }),
        ),
    }
    Ok(())
}

/// The file's own checkout, which may be a worktree that the agent has entered. If that has no
/// store, as a submodule has none, the checkout that the agent stands in.
fn open(options: Options, file: Option<&String>, now: Timestamp) -> Result<Engmem> {
    let open = |options| {
        let mut engmem = Engmem::open(options)?;
        engmem.begin_request(None, now).map(|()| engmem)
    };
    let folder =
        file.and_then(|file| Path::new(file).ancestors().skip(1).find(|folder| folder.is_dir()));
    if let Some(folder) = folder.filter(|_| options.repo_root.is_none() && options.db.is_none()) {
        let mut nearer = options.clone();
        nearer.working_dir = folder.to_owned();
        if let Some(engmem) = Some(open(nearer)?).filter(Engmem::has_store) {
            return Ok(engmem);
        }
    }
    open(options)
}
