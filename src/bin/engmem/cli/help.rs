//! The top-level help, with the everyday commands or with all, and usage errors.

use std::ffi::OsString;
use std::fmt::Write;
use std::process::ExitCode;

use clap::builder::StyledStr;
use clap::error::{ContextKind, ErrorKind};
use engmem::Error;

use super::output::Output;

type Group = (&'static str, &'static [&'static str]);

const EVERYDAY: &[Group] = &[
    ("Start here", &["init", "setup"]),
    ("Keep what is written true", &["check", "health", "review", "ui", "recheck"]),
    ("Remember", &["store", "find", "show", "validate", "sync"]),
];

const OTHERS: &[Group] = &[
    ("Setting up", &["import", "suggest", "schedule"]),
    ("Browsing", &["list", "for-path", "tags", "history", "graph", "list-citations"]),
    (
        "Changing a memory",
        &[
            "edit",
            "add-citation",
            "remove-citation",
            "link",
            "unlink",
            "supersede",
            "contradict",
            "archive",
            "unarchive",
            "share",
            "forget",
        ],
    ),
    ("Deciding", &["due", "settle", "approve", "reject", "conflicts", "resolve"]),
    ("Cleaning up notes", &["audit", "patch", "undo", "promote"]),
    ("Agents and editors", &["mcp", "hook", "lsp", "context", "trajectories"]),
    ("Beyond one repository", &["repos", "catalog"]),
    ("The store", &["sql", "export", "stats", "path", "model"]),
    ("Upkeep", &["doctor", "backup", "restore", "recompute", "rebuild", "completions", "man"]),
    ("For the scripts of older tools", &["verify", "verify-all", "update-confidence"]),
];

/// What other tools call a command, and its name here. clap's own guess goes only by spelling.
const SYNONYMS: &[(&str, &[&str])] = &[
    ("find", &["search", "query", "recall"]),
    ("store", &["add", "new", "remember", "save"]),
    ("forget", &["delete", "remove", "rm"]),
    ("health", &["status"]),
];

const EXAMPLES: &str = "\
Examples:
  engmem check --fix
  engmem store \"Tokens are refreshed 5 minutes early to avoid 401s\" --cite src/auth.rs:14-18
  engmem find \"why do we renew credentials before they expire\"

With no command, engmem says whether everything is still true.
`engmem --help-all` lists every command, and `engmem COMMAND --help` explains one.";

/// clap has no headings for subcommands, so the list is laid out here.
pub fn grouped(command: clap::Command, with_all: bool) -> clap::Command {
    let groups: Vec<_> = EVERYDAY.iter().chain(OTHERS.iter().filter(|_| with_all)).collect();
    let width =
        groups.iter().flat_map(|(_, names)| *names).map(|name| name.len()).max().unwrap_or(0);
    let (heading, literal) =
        (*command.get_styles().get_header(), *command.get_styles().get_literal());
    let mut template = StyledStr::new();
    let _ = write!(template, "{{about}}\n\n{{usage-heading}} {{usage}}\n");
    for (group, names) in groups {
        let _ = write!(template, "\n{heading}{group}:{heading:#}\n");
        for subcommand in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let about = subcommand.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(
                template,
                "  {literal}{:<width$}{literal:#}  {about}",
                subcommand.get_name()
            );
        }
    }
    let _ = write!(template, "\n{heading}Options:{heading:#}\n{{options}}\n\n{EXAMPLES}\n");
    command.help_template(template)
}

pub fn report_usage(usage: &clap::Error, command: &clap::Command) -> ExitCode {
    if !usage.use_stderr() || usage.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        let _ = usage.print();
        return ExitCode::from(if usage.use_stderr() && !is_for_a_hook(command) { 2 } else { 0 });
    }
    // clap quotes what it refuses, which may be a secret. The library's error masks it.
    let text = usage.to_string();
    let (cause, advice) = text
        .split_once("\n\nUsage:")
        .or_else(|| text.split_once("\n\nFor more"))
        .unwrap_or((&text, ""));
    let synopsis = advice.lines().next().filter(|line| line.contains("engmem"));
    let hint = synopsis.map_or_else(
        || "see --help".to_owned(),
        |synopsis| format!("usage:{synopsis}; see --help"),
    );
    let error = wrong_name(usage, command).unwrap_or_else(|| {
        Error::invalid(cause.trim_start_matches("error: ").trim_end().replace("\n\n", "\n"))
            .with_hint(hint)
    });
    if is_for_a_hook(command) {
        Output::new(false).explain(&error);
        return ExitCode::SUCCESS;
    }
    Output::new(std::env::args_os().any(|argument| argument == "--json")).fail(&error)
}

fn wrong_name(usage: &clap::Error, command: &clap::Command) -> Option<Error> {
    let typed = usage.get(ContextKind::InvalidSubcommand)?.to_string();
    let (name, _) = SYNONYMS.iter().find(|(_, synonyms)| synonyms.contains(&typed.as_str()))?;
    let error = Error::invalid(format!("there is no command `{typed}`"))
        .with_hint(format!("you may mean `engmem {name}`"));
    named_command(command).is_none().then_some(error)
}

/// Told from the bare words, which clap has just refused.
fn named_command(command: &clap::Command) -> Option<OsString> {
    std::env::args_os().skip(1).find(|argument| command.find_subcommand(argument).is_some())
}

/// Exit 2 from a hook blocks the agent's edit, as would happen if the hook's settings were written
/// by another version.
fn is_for_a_hook(command: &clap::Command) -> bool {
    named_command(command).is_some_and(|name| name == "hook")
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::grammar::Cli;

    #[test]
    fn every_command_is_in_exactly_one_group() {
        let command = grouped(Cli::command(), true);
        command.clone().debug_assert();
        let mut grouped: Vec<&str> =
            EVERYDAY.iter().chain(OTHERS).flat_map(|(_, names)| names.iter().copied()).collect();
        let mut all: Vec<&str> = command.get_subcommands().map(clap::Command::get_name).collect();
        grouped.sort_unstable();
        all.sort_unstable();
        assert_eq!(grouped, all);
    }
}
