use engmem::Result;
use engmem::internal::Briefing;

use crate::cli::{Context, Outcome, render};
use crate::text::counted;

/// Print the best memories that fit a budget, for an agent's context
#[derive(clap::Args)]
pub struct Args {
    /// The code: a path, a pattern with *, path:12-20 or path#Symbol; with none, what matters most in the repository
    #[arg(value_name = "REF")]
    places: Vec<String>,

    /// The most bytes to print; a token is about four
    #[arg(long, value_name = "N", default_value_t = Briefing::DEFAULT_BUDGET)]
    budget: usize,
}

pub fn run(args: Args, context: &mut Context) -> Result<Outcome> {
    let briefing = context.engmem.context(&args.places, args.budget, context.now)?;
    context
        .out
        .result(&briefing, |out, briefing| briefing.text.lines().for_each(|line| out.line(line)));
    match (briefing.memories.len(), briefing.left_out) {
        (0, 0) => render::explain_emptiness(context, "No memory is about that."),
        (0, left_out) => context.out.remark(format!(
            "{} left out: none fits in {} bytes.",
            counted(left_out, "memory"),
            args.budget
        )),
        _ => {}
    }
    Ok(Outcome::Success)
}
