//! The command line: parse, call the library, render. It holds no rules.

mod args;
mod clock;
mod commands;
mod context;
mod fixing;
mod grammar;
mod help;
mod input;
mod note;
mod output;
mod progress;
mod render;
mod report;
mod summary;

use std::env;
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches};
use engmem::{Engmem, Error, ErrorKind, ModelChoice, Options, Reach, Result};

use crate::{hints, lsp, mcp};
use commands::{Command, Invocation};
use context::{Context, Outcome};
use grammar::Cli;
use output::Output;

/// The commands that have no meaning for personal memory.
const FOR_A_REPOSITORY: [&str; 10] = [
    "init", "check", "recheck", "suggest", "sync", "setup", "promote", "lsp", "catalog", "schedule",
];

/// The arguments that hold a memory's id.
const NAMING_A_MEMORY: [&str; 6] = ["id", "ids", "old", "one", "from", "supersedes"];

pub fn run() -> ExitCode {
    let parsed = help::grouped(Cli::command(), false)
        .try_get_matches()
        .and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches)));
    let (cli, matches) = match parsed {
        Ok(parsed) => parsed,
        Err(usage) => return help::report_usage(&usage, &Cli::command()),
    };
    if cli.help_all {
        let _ = help::grouped(Cli::command(), true).print_help();
        return ExitCode::SUCCESS;
    }
    let (json, options) = (cli.json, options(&cli, &matches));
    let outcome = match cli.invocation {
        None => options.and_then(|it| execute(summary::run, it, json, &matches)),
        Some(invocation) => invoke(invocation, options, json, &matches),
    };
    match outcome {
        Ok(Outcome::Success) => ExitCode::SUCCESS,
        Ok(Outcome::CheckFailed) => ExitCode::from(1),
        Ok(Outcome::Unreadable) => ExitCode::from(2),
        Ok(Outcome::Failed) => ExitCode::from(3),
        Err(error) => Output::new(json).fail(&hints::for_a_person(error)),
    }
}

fn invoke(
    invocation: Invocation,
    options: Result<Options>,
    json: bool,
    matches: &ArgMatches,
) -> Result<Outcome> {
    match invocation {
        Invocation::Command(command) => match &*command {
            Command::Audit(commands::audit::Args {
                input: Some(file), as_of: Some(day), ..
            }) => commands::audit::check(file, day, json),
            _ => execute(|context| command.run(context), options?, json, matches),
        },
        Invocation::Mcp => mcp::serve(options?, clock::now).map(|()| Outcome::Success),
        Invocation::Lsp { .. } => lsp::serve(options?, clock::now).map(Outcome::passed_if),
        Invocation::Ui(args) => commands::ui::run(&args, options?, json),
        Invocation::Check(args) => match args.fixing()? {
            Some(fixing) => {
                execute(|it| commands::check::fix(&args, fixing, it), options?, json, matches)
            }
            None => commands::check::run(&args, &options?, json),
        },
        Invocation::Hook(args) => {
            commands::hook::run(args, options);
            Ok(Outcome::Success)
        }
    }
}

fn options(cli: &Cli, matches: &ArgMatches) -> Result<Options> {
    let needs_a_repository = |name: &&str| cli.personal && FOR_A_REPOSITORY.contains(name);
    if let Some(name) = matches.subcommand_name().filter(needs_a_repository) {
        return Err(
            Error::invalid(format!("{name} is for a repository")).with_hint("leave --personal out")
        );
    }
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
    let working_dir = env::current_dir()
        .map_err(|cause| Error::io("open", "the working folder".as_ref(), &cause))?;
    let mut options = Options::new(working_dir);
    (options.personal, options.lists_store) = (cli.personal, true);
    options.repo_root = cli.repo_root.clone();
    options.db = cli.db.clone().or_else(|| variable("ENGMEM_DB").map(Into::into));
    options.data_dir = variable("ENGMEM_DATA_DIR").map(Into::into);
    options.model = match variable("ENGMEM_MODEL").map(|name| name.to_string_lossy().into_owned()) {
        None => ModelChoice::Default,
        Some(name) if name.eq_ignore_ascii_case("none") => ModelChoice::Off,
        Some(name) => ModelChoice::Named(name),
    };
    Ok(options)
}

/// The first memory that the command names.
fn named_memory(matches: &ArgMatches) -> Option<&String> {
    let (_, args) = matches.subcommand()?;
    NAMING_A_MEMORY.iter().find_map(|name| args.try_get_many(name).ok()??.next())
}

/// A hit of `find --everywhere` can be changed only in its own repository, so the error says which that is.
fn with_its_checkout(error: Error, id: &str, Context { engmem, now, .. }: &mut Context) -> Error {
    let mut reach = Reach::default();
    reach.everywhere = true;
    let found =
        (error.kind() == ErrorKind::NotFound).then(|| engmem.show_from_anywhere(id, &reach, *now));
    match found.and_then(|memory| memory.ok()?.home?.checkout) {
        Some(checkout) => {
            error.with_hint(format!("it is another repository's: add --repo-root {checkout}"))
        }
        None => error,
    }
}

fn execute(
    command: impl FnOnce(&mut Context) -> Result<Outcome>,
    mut options: Options,
    json: bool,
    matches: &ArgMatches,
) -> Result<Outcome> {
    let now = clock::now()?;
    options.on_progress(progress::show);
    let mut context = Context {
        engmem: Engmem::open(options.clone())?,
        out: Output::new(json),
        now,
        grammar: Cli::command,
    };
    match matches.subcommand_name() {
        // `sync` reads the log itself, and the other two must find the store as it is.
        Some("sync" | "doctor") => context.out.warn(context.engmem.cautions(now)),
        Some("restore") => {}
        _ => context.engmem.begin_request(None, now)?,
    }
    if named_memory(matches).is_some_and(|id| context.engmem.means_a_personal_memory(id)) {
        options.personal = true;
        context.engmem = Engmem::open(options)?;
    }
    context.out.warn(context.engmem.warnings());
    let outcome = command(&mut context).map_err(|error| match named_memory(matches) {
        Some(id) => with_its_checkout(error, id, &mut context),
        None => error,
    });
    let outcome =
        outcome.map_err(|error| match error.hint().filter(|_| context.engmem.is_personal()) {
            Some(hint) => error.clone().with_hint(hint.replace("`engmem ", "`engmem --personal ")),
            None => error,
        });
    context.out.warn(context.engmem.warnings());
    progress::clear();
    // The answer goes out before the bookkeeping that closing does.
    let delivered = context.out.finish();
    context.engmem.close_before_exit();
    delivered.and(outcome)
}
