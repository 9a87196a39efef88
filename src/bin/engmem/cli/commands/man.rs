use std::io;

use clap_mangen::Man;
use engmem::{Error, Result};
use serde_json::json;

use crate::cli::{Context, Outcome};

/// Print the manual page, as in `engmem man | man -l -`
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, Context { out, grammar, .. }: &mut Context) -> Result<Outcome> {
    let page =
        page(grammar()).map_err(|cause| Error::io("write", "the manual page".as_ref(), &cause))?;
    out.result(&json!({ "page": page }), |out, _| out.line(page.trim_end()));
    Ok(Outcome::Success)
}

/// One page for all commands, each under a heading of its own.
fn page(command: clap::Command) -> io::Result<String> {
    let (command, mut top) = (command.disable_help_subcommand(true), Vec::new());
    let man = Man::new(command.clone());
    for render in [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_options_section,
    ] {
        render(&man, &mut top)?;
    }
    let mut page = String::from_utf8_lossy(&top).into_owned() + ".SH COMMANDS\n";
    command.get_subcommands().try_for_each(|each| describe(each, "engmem", &mut page))?;
    Ok(
        page + ".SH \"EXIT STATUS\"\n0: success. 1: a check failed. 2: bad input, or not found. 3: a file or the database failed.\n"
    )
}

fn describe(command: &clap::Command, parent: &str, page: &mut String) -> io::Result<()> {
    let (name, mut own) = (format!("{parent} {}", command.get_name()), Vec::new());
    let mut named =
        command.clone().bin_name(&name).disable_help_flag(true).disable_help_subcommand(true);
    // clap_mangen's own synopsis leaves out the values that options take.
    let usage = named.render_usage().to_string().replace("Usage: ", "").replace('-', "\\-");
    let man = Man::new(named);
    for render in [Man::render_description_section, Man::render_options_section] {
        render(&man, &mut own)?;
    }
    *page += &format!(".SS \"{name}\"\n\\fB{usage}\\fR\n");
    let text = String::from_utf8_lossy(&own);
    // Each part comes with a heading, and with definitions that the page has already.
    let lines = text.lines().filter(|line| !line.contains(".ds Aq"));
    page.extend(lines.flat_map(|line| [if line.starts_with(".SH") { ".PP" } else { line }, "\n"]));
    command.get_subcommands().try_for_each(|each| describe(each, &name, page))
}
