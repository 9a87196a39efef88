//! The top-level arguments, and the groups of flags that several commands share.

use std::path::PathBuf;
use std::str::FromStr;

use clap::{Args, Parser};
use engmem::{Details, Error, Evidence, Filter, Kind, Severity, Timestamp};

use super::commands::Command;

/// A repository's engineering memory: decisions, risks and lessons, found by meaning and tied to
/// the code
#[derive(Parser)]
#[command(name = "engmem", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,

    /// Print one JSON value
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,

    /// Use this database file [env: ENGMEM_DB]
    #[arg(long, global = true, value_name = "FILE", help_heading = "Global options")]
    pub db: Option<PathBuf>,

    /// Use this checkout, and not the one around the working folder
    #[arg(long, global = true, value_name = "FOLDER", help_heading = "Global options")]
    pub repo_root: Option<PathBuf>,
}

/// Parses a value as the library does, with the library's next step in the message.
pub fn parsed<T: FromStr<Err = Error>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: Error| format!("{error}; {}", error.hint().unwrap_or_default()))
}

/// A flag's help, ending with the words that it takes.
pub fn one_of(help: &str, words: &[&str]) -> String {
    format!("{help}: {}", words.join(", "))
}

#[derive(Args)]
pub struct DetailArgs {
    #[arg(short, long, value_parser = parsed::<Kind>, help = one_of("What sort of memory it is", Kind::WORDS))]
    kind: Option<Kind>,

    #[arg(long, value_name = "LEVEL", value_parser = parsed::<Severity>, help = one_of("How much it matters", Severity::WORDS))]
    severity: Option<Severity>,

    #[arg(
        long,
        value_name = "CLASS",
        value_parser = parsed::<Evidence>,
        help = one_of("How it is known; the last four make it a draft", Evidence::WORDS),
        help_heading = "Provenance"
    )]
    evidence: Option<Evidence>,

    /// How it got here, such as a meeting or a review
    #[arg(long, value_name = "TEXT", help_heading = "Provenance")]
    origin: Option<String>,

    /// Who or what says so, such as a person, a ticket or a URL
    #[arg(long, value_name = "TEXT", help_heading = "Provenance")]
    source: Option<String>,

    /// What it applies to, if not the whole repository
    #[arg(long, value_name = "TEXT", help_heading = "Provenance")]
    scope: Option<String>,

    /// When it was seen to be true
    #[arg(long, value_name = "DATE", value_parser = parsed::<Timestamp>, help_heading = "Provenance")]
    observed_at: Option<Timestamp>,
}

impl From<DetailArgs> for Details {
    fn from(args: DetailArgs) -> Self {
        let mut details = Self::default();
        details.kind = args.kind;
        details.severity = args.severity;
        details.evidence = args.evidence;
        details.origin = args.origin;
        details.source = args.source;
        details.scope = args.scope;
        details.observed_at = args.observed_at;
        details
    }
}

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub struct FilterArgs {
    /// Only memories with this tag; with several, all of them
    #[arg(short, long = "tag", alias = "tags", value_name = "TAG")]
    tags: Vec<String>,

    /// Only memories of this kind; with several, any of them
    #[arg(short, long = "kind", value_name = "KIND", value_delimiter = ',', value_parser = parsed::<Kind>)]
    kinds: Vec<Kind>,

    /// Only memories that cite this file or folder; with several, any of them
    #[arg(short, long = "path", value_name = "PATH")]
    paths: Vec<String>,
}

impl From<FilterArgs> for Filter {
    fn from(args: FilterArgs) -> Self {
        let mut filter = Self::default();
        filter.tags = args.tags;
        filter.kinds = args.kinds;
        filter.paths = args.paths;
        filter
    }
}
