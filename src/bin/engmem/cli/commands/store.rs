use engmem::{Error, NearMatch, NewMemory, Result, Status, Stored};

use crate::cli::args::DetailArgs;
use crate::cli::output::Output;
use crate::cli::{Context, Outcome, input};
use crate::text::preview;

/// Remember a decision, a risk or a lesson
#[derive(clap::Args)]
pub struct Args {
    /// What you learned and why it matters; - reads standard input. Leave it out to open your editor
    #[arg(allow_hyphen_values = true)]
    text: Option<String>,

    /// The code that it is about: path, path:12, path:12-20 or path#Symbol; may be repeated
    #[arg(short, long, value_name = "REF")]
    cite: Vec<String>,

    /// Do not cite the paths and `symbols` that the text mentions
    #[arg(long)]
    no_auto_cite: bool,

    /// Tags, separated by commas
    #[arg(short, long, value_name = "TAGS")]
    tags: Vec<String>,

    /// Store it as a draft, for a person to approve
    #[arg(long)]
    draft: bool,

    /// The memory that it replaces
    #[arg(long, value_name = "ID")]
    supersedes: Option<String>,

    /// Never share it with the team
    #[arg(long)]
    private: bool,

    #[command(flatten)]
    details: DetailArgs,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let store = |statement: String| {
        let mut new = NewMemory::new(statement);
        new.citations = args.cite;
        new.no_auto_cite = args.no_auto_cite;
        new.tags = args.tags;
        new.private = args.private;
        new.draft = args.draft;
        new.supersedes = args.supersedes;
        new.details = args.details.into();
        input::past_the_guard(args.private, |is_overruled| {
            new.overrule_guard = is_overruled;
            engmem.store(&new, *now)
        })
    };
    let stored = match args.text {
        Some(text) => input::statement(text).and_then(store),
        None if input::is_interactive() => input::compose("", store),
        None => Err(Error::invalid("there is no text to store")
            .with_hint("give it as an argument, or - to read standard input")),
    }?;
    out.result(&stored, |out, stored| {
        out.line(stored.memory.id.as_str());
        remark_on(out, stored);
    });
    out.warn(&stored.warnings);
    Ok(Outcome::Success)
}

fn remark_on(out: &mut Output, stored: &Stored) {
    if stored.folded {
        out.remark("That is stored already, so this is the existing memory's id.");
    } else if stored.memory.status == Status::Draft && !stored.memory.provenance.evidence.is_hard()
    {
        out.remark(format!(
            "Stored as a draft, since its evidence is {}.",
            stored.memory.provenance.evidence
        ));
    }
    if !stored.auto_cited.is_empty() {
        out.remark(format!("Cited from the text: {}", stored.auto_cited.join(", ")));
    }
    for mention in &stored.unresolved_mentions {
        out.remark(format!("Not cited: {}: {}", mention.text, mention.reason));
    }
    if !stored.near_matches.is_empty() {
        let line = |near: &NearMatch| {
            let doubt = near
                .possible_conflict
                .map(|difference| format!("  (possible conflict: a {difference} differs)"));
            format!(
                "\n{}  {}{}",
                near.short_id,
                preview(&near.statement, 72),
                doubt.unwrap_or_default()
            )
        };
        out.remark(format!(
            "Similar, and left as they are:{}",
            stored.near_matches.iter().map(line).collect::<String>()
        ));
    }
}
