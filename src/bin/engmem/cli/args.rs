//! The groups of flags that several commands share.

use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;
use engmem::internal::Collection;
use engmem::{
    Corroboration, Details, Engmem, Error, Evidence, Filter, Kind, Outlook, Severity, Status,
    Timestamp,
};

use super::clock;
use super::output::Output;

/// Parses a value as the library does, with the library's next step in the message.
pub fn parsed<T: FromStr<Err = Error>>(text: &str) -> Result<T, String> {
    text.parse().map_err(with_next_step)
}

/// A date, which may be relative to the clock.
pub fn date(text: &str) -> Result<Timestamp, String> {
    clock::now().and_then(|now| Timestamp::parse_at(text, now)).map_err(with_next_step)
}

fn with_next_step(error: Error) -> String {
    format!("{error}; {}", error.hint().unwrap_or_default())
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

    /// Leave its citations out of its status, as for a note about history
    #[arg(long, overrides_with = "no_exempt")]
    exempt: bool,

    /// Undo --exempt
    #[arg(long)]
    no_exempt: bool,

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
    #[arg(long, value_name = "DATE", value_parser = date, help_heading = "Provenance")]
    observed_at: Option<Timestamp>,

    /// When it began to hold: 2026-03-01, an RFC 3339 time, or "30 days ago"
    #[arg(long, value_name = "DATE", value_parser = date, help_heading = "Validity")]
    valid_from: Option<Timestamp>,

    /// When it stops holding
    #[arg(long, value_name = "DATE", value_parser = date, help_heading = "Validity")]
    valid_until: Option<Timestamp>,

    /// Undo --valid-until
    #[arg(long, conflicts_with = "valid_until", help_heading = "Validity")]
    no_valid_until: bool,

    /// It becomes doubtful unless it is validated every --max-age-days
    #[arg(long, requires = "max_age_days", help_heading = "Validity")]
    volatile: bool,

    /// How long a volatile claim may go without a validation
    #[arg(long, value_name = "N", help_heading = "Validity")]
    max_age_days: Option<u32>,

    /// Undo --volatile
    #[arg(long, conflicts_with = "max_age_days", help_heading = "Validity")]
    no_volatile: bool,
}

impl From<DetailArgs> for Details {
    fn from(args: DetailArgs) -> Self {
        let mut details = Self::default();
        details.kind = args.kind;
        details.severity = args.severity;
        details.exempt = (args.exempt || args.no_exempt).then_some(args.exempt);
        details.evidence = args.evidence;
        details.origin = args.origin;
        details.source = args.source;
        details.scope = args.scope;
        details.observed_at = args.observed_at;
        details.valid_from = args.valid_from;
        details.valid_until =
            (args.valid_until.is_some() || args.no_valid_until).then_some(args.valid_until);
        details.max_age_days = (args.volatile || args.max_age_days.is_some() || args.no_volatile)
            .then_some(args.max_age_days);
        details
    }
}

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub struct FilterArgs {
    /// Only memories with this tag; with several, all of them
    #[arg(short, long = "tag", value_name = "TAG")]
    tags: Vec<String>,

    /// Only memories of this kind; with several, any of them
    #[arg(short, long = "kind", value_name = "KIND")]
    kinds: Vec<String>,

    /// Only memories about this file, folder, pattern or path:12; with several, any of them
    #[arg(short, long = "path", value_name = "PATH")]
    paths: Vec<String>,

    #[arg(
        short,
        long = "status",
        value_name = "STATUS",
        help = one_of("Only memories with this status", &[Corroboration::WORDS, Status::WORDS].concat())
    )]
    statuses: Vec<String>,

    #[arg(long = "outlook", value_name = "OUTLOOK", help = one_of("Only memories with this outlook", Outlook::WORDS))]
    outlooks: Vec<String>,

    /// What held then, in the words that it had
    #[arg(long, value_name = "DATE")]
    as_of: Option<String>,

    /// What this store knew then
    #[arg(long, value_name = "DATE")]
    known_at: Option<String>,
}

impl FilterArgs {
    pub fn filter(self, now: Timestamp) -> engmem::Result<Filter> {
        let given = |field| {
            Ok(match field {
                "tag" => self.tags.clone(),
                "kind" => self.kinds.clone(),
                "path" => self.paths.clone(),
                "status" => self.statuses.clone(),
                "outlook" => self.outlooks.clone(),
                "as_of" => Vec::from_iter(self.as_of.clone()),
                "known_at" => Vec::from_iter(self.known_at.clone()),
                _ => Vec::new(),
            })
        };
        Filter::from_fields(given, now)
    }
}

/// A place in the code, as one reference or as separate flags.
#[derive(Args)]
pub struct PlaceArgs {
    /// The code: path, path:12, path:12-20 or path#Symbol
    #[arg(value_name = "REF", required_unless_present = "file", conflicts_with_all = ["file", "line"])]
    reference: Option<String>,

    /// The file, in place of REF
    #[arg(long, value_name = "PATH")]
    file: Option<String>,

    /// Its line, from 1, or lines as 12-20
    #[arg(long, value_name = "N", requires = "file", value_parser = line_numbers, allow_negative_numbers = true)]
    line: Option<String>,
}

fn line_numbers(text: &str) -> Result<String, &'static str> {
    let are_numbers = text.splitn(2, '-').all(|number| number.parse::<u64>().is_ok());
    if are_numbers {
        Ok(text.to_owned())
    } else {
        Err("give a line such as 12, or lines such as 12-20")
    }
}

impl PlaceArgs {
    pub fn reference(self) -> String {
        let lines = self.line.map(|lines| format!(":{lines}")).unwrap_or_default();
        self.reference.or(self.file).unwrap_or_default() + &lines
    }
}

/// The memories that are to take a step in their life.
#[derive(Args)]
pub struct StepArgs {
    /// The memories
    #[arg(required = true, value_name = "ID")]
    pub ids: Vec<String>,

    /// Why
    #[arg(long, value_name = "TEXT")]
    pub note: Option<String>,
}

#[derive(Args)]
pub struct SharedOnlyArgs {
    /// Leave out private memories, drafts and whatever else is not for the team
    #[arg(long)]
    pub shared_only: bool,
}

#[derive(Args)]
pub struct DirArgs {
    /// Read the Markdown notes in this folder in place, and not the store
    #[arg(long, value_name = "FOLDER")]
    dir: Option<PathBuf>,
}

impl DirArgs {
    /// Says so if notes are read in place although no folder was named.
    pub fn open<'a>(
        &self,
        engmem: &'a mut Engmem,
        id: Option<&str>,
        out: &mut Output,
    ) -> engmem::Result<Collection<'a>> {
        let mut collection = engmem.collection(self.dir.as_deref(), id)?;
        if let Some(folder) = collection.in_place().filter(|_| self.dir.is_none() && id.is_none()) {
            out.remark(format!("There is no store, so this is about the notes in {folder}."));
        }
        if id.is_none()
            && let Some(folder) = collection.passed_over()?
        {
            out.warn(&[format!("the notes in {folder} were not checked, since there is a store; add --dir {folder}, or import them")]);
        }
        Ok(collection)
    }
}
