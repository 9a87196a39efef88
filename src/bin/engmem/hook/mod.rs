//! Answering a coding client's hook: its event in, and context for the agent out.

mod event;
mod reply;
mod shell;

use std::path::Path;
use std::time::{Duration, Instant};

use engmem::internal::Client;
use engmem::{Engmem, ModelChoice, Options, Result, Timestamp};
use serde_json::Value;

use event::{Event, Moment};
use reply::Dialect;
pub use reply::silence;

/// Clients end a hook after five seconds, and the step in hand must still finish.
const TIME_TO_CHECK: Duration = Duration::from_millis(2500);

/// Gives `send` the reply, if there is one, before any bookkeeping. Returns a warning that no reply carried.
pub fn answer(
    client: Client,
    input: &str,
    mut options: Options,
    now: Timestamp,
    send: impl FnOnce(Value),
) -> Result<Option<String>> {
    let (deadline, event) = (Instant::now() + TIME_TO_CHECK, Event::parse(input)?);
    let is_turned_off =
        std::env::var("ENGMEM_REMIND").is_ok_and(|it| ["0", "false", "no", "off"].contains(&&*it));
    let Some(moment) = event.moment.as_ref().filter(|it| !(**it == Moment::End && is_turned_off))
    else {
        return Ok(None);
    };
    options.never_download = true;
    if !matches!(moment, Moment::Prompt(_)) {
        options.model = ModelChoice::Off;
    }
    options.working_dir = options.working_dir.join(event.folder.as_deref().unwrap_or("."));
    let folder = options.working_dir.join(event.tool_folder.as_deref().unwrap_or("."));
    let files: Vec<_> =
        event.files.iter().map(|file| folder.join(file).display().to_string()).collect();
    let mut engmem = open(options, files.first(), now)?;
    engmem.finish_reads_by(deadline);
    let (mut session, dialect) =
        (engmem.session(event.session.as_deref()), Dialect::of(client, &event));
    let briefing = match moment {
        Moment::Start { is_wiped } => {
            if *is_wiped {
                session.reset();
            }
            session.start(client.as_str(), now)?
        }
        Moment::Prompt(typed) => session.prompt(typed, now)?,
        Moment::Touch { after_edit } => session.touch(&files, *after_edit, now)?,
        Moment::Shell(run) => session.shell(run, &folder, now)?,
        Moment::End => {
            if let Some(line) = session.end_turn(now)? {
                send(dialect.reminder(&event, &line));
            }
            return Ok(None);
        }
    };
    let text = session.with_warnings(briefing, matches!(moment, Moment::Start { .. })).text;
    if !text.is_empty() {
        send(dialect.context(&event, &text));
    }
    let warning = session.warning.take();
    drop(session);
    engmem.close_before_exit();
    Ok(warning)
}

/// The file's own checkout, which may be a worktree that the agent has entered. If that has no
/// store, as a submodule has none, the checkout that the agent stands in; and if that has none
/// either, the user's personal memory.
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
    let mut personal = options.clone();
    personal.personal = true;
    let own = open(options)?;
    Ok(if own.has_store() {
        own
    } else {
        open(personal).ok().filter(Engmem::has_store).unwrap_or(own)
    })
}
