//! The whole command line: a command, and the flags that every command takes.

use std::path::PathBuf;

use clap::Parser;

use super::commands::Invocation;

/// A repository's engineering memory: decisions, risks and lessons, found by meaning and tied to
/// the code
#[derive(Parser)]
#[command(name = "engmem", bin_name = "engmem", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub invocation: Option<Invocation>,

    /// List every command
    #[arg(long)]
    pub help_all: bool,

    /// Print one JSON value
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,

    /// Use this database file [env: ENGMEM_DB]
    #[arg(long, global = true, value_name = "FILE", help_heading = "Global options")]
    pub db: Option<PathBuf>,

    /// Use this checkout, and not the one around the working folder
    #[arg(long, global = true, value_name = "FOLDER", help_heading = "Global options")]
    pub repo_root: Option<PathBuf>,

    /// Use your personal memory, which is found in every repository and never shared
    #[arg(long, global = true, conflicts_with = "db", help_heading = "Global options")]
    pub personal: bool,
}
