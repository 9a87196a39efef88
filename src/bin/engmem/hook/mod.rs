//! Answering a coding client's hook: its event in, and context for the agent out.

mod event;
mod reply;
mod shell;

use std::path::Path;
use std::time::{Duration, Instant};

use engmem::internal::{Client, NESTED, Session};
use engmem::{Engmem, ModelChoice, Options, Result, Timestamp};
use serde_json::Value;

use event::{Event, Moment};
use reply::Dialect;
pub use reply::silence;

/// Clients end a hook after five seconds, and the step in hand must still finish.
const TIME_TO_CHECK: Duration = Duration::from_millis(2500);

/// At the end of a turn they wait ten.
const TIME_AT_THE_END: Duration = Duration::from_secs(6);

/// Gives `send` the reply, if there is one, before any bookkeeping. Returns a warning that no reply carried.
pub fn answer(
    client: Client,
    input: &str,
    mut options: Options,
    now: Timestamp,
    send: impl FnOnce(Value),
) -> Result<Option<String>> {
    let (start, event) = (Instant::now(), Event::parse(input)?);
    let is_turned_off =
        std::env::var("ENGMEM_REMIND").is_ok_and(|it| ["0", "false", "no", "off"].contains(&&*it));
    let Some(moment) = event.moment.as_ref().filter(|it| !(**it == Moment::End && is_turned_off))
    else {
        return Ok(None);
    };
    if std::env::var_os(NESTED).is_some() {
        return Ok(None);
    }
    options.never_download = true;
    if !matches!(moment, Moment::Prompt(_)) {
        options.model = ModelChoice::Off;
    }
    options.working_dir = options.working_dir.join(event.folder.as_deref().unwrap_or("."));
    let folder = options.working_dir.join(event.tool_folder.as_deref().unwrap_or("."));
    let files: Vec<_> =
        event.files.iter().map(|file| folder.join(file).display().to_string()).collect();
    let (mut texts, mut warning) = (Vec::new(), None);
    let mut stores = open(options, files.first(), now)?;
    for engmem in &mut stores {
        let time = if *moment == Moment::End { TIME_AT_THE_END } else { TIME_TO_CHECK };
        engmem.finish_reads_by(start + time);
        let mut session = engmem.session(event.session.as_deref());
        texts.extend(hear(&mut session, moment, client, (&files, &folder), now)?);
        warning = warning.or(session.warning.take());
    }
    let (text, dialect) = (texts.concat(), Dialect::of(client, &event));
    match moment {
        _ if text.is_empty() => {}
        Moment::End => send(dialect.reminder(&event, &texts.join("\n"))),
        _ => send(dialect.context(&event, &text)),
    }
    stores.into_iter().for_each(Engmem::close_before_exit);
    Ok(warning)
}

/// What a session has to say at a moment, for a tool that ran in a folder and named some files.
fn hear(
    session: &mut Session,
    moment: &Moment,
    client: Client,
    (files, folder): (&[String], &Path),
    now: Timestamp,
) -> Result<Option<String>> {
    let briefing = match moment {
        Moment::Start { is_wiped } => {
            if *is_wiped {
                session.reset();
            }
            session.start(client, now)?
        }
        Moment::Prompt(typed) => session.prompt(typed, now)?,
        Moment::Touch { after_edit } => session.touch(files, *after_edit, now)?,
        Moment::Shell(run) => session.shell(run, folder, now)?,
        Moment::OwnTool(arguments) => {
            session.expect_call(arguments, now);
            return Ok(None);
        }
        Moment::End => return session.end_turn(now),
    };
    Ok(Some(session.complete(briefing, matches!(moment, Moment::Start { .. })).text))
}

/// The file's own checkout, which may be a worktree that the agent has entered, or else the checkout
/// that the agent stands in. One without a store still has documents, and is followed by the first
/// that has a store: the project around a submodule, or the user's personal memory.
fn open(options: Options, file: Option<&String>, now: Timestamp) -> Result<Vec<Engmem>> {
    let open = |options| {
        let mut engmem = Engmem::open(options)?;
        engmem.begin_request(None, now).map(|()| engmem)
    };
    let in_folder = |folder: &Path| {
        let mut moved = options.clone();
        moved.working_dir = folder.to_owned();
        open(moved)
    };
    let is_free = options.repo_root.is_none() && options.db.is_none();
    let folder =
        file.and_then(|file| Path::new(file).ancestors().skip(1).find(|folder| folder.is_dir()));
    let nearer = folder.filter(|_| is_free).map(in_folder).transpose()?;
    let (own, mut others) = match nearer {
        Some(nearer) if nearer.has_store() => return Ok(vec![nearer]),
        nearer => (open(options.clone())?, nearer),
    };
    // A worktree of the same repository has its own documents.
    others.take_if(|nearer| nearer.path() != own.path());
    let own = others.unwrap_or(own);
    if own.has_store() {
        return Ok(vec![own]);
    }
    let mut personal = options.clone();
    personal.personal = true;
    let around =
        own.superprojects().into_iter().filter(|_| is_free).filter_map(|it| in_folder(&it).ok());
    let mut stores = around.chain(std::iter::once_with(|| open(personal).ok()).flatten());
    let store = stores.find(Engmem::has_store);
    Ok([own].into_iter().chain(store).collect())
}
