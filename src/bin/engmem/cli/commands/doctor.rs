use engmem::{Diagnosis, Result, Soundness};
use itertools::Itertools;

use crate::cli::output::{BAD, DIM, DOUBTFUL, GOOD, Output};
use crate::cli::{Context, Outcome};
use crate::text::printable;

/// Check the store, the model, the nightly job and the clients
#[derive(clap::Args)]
pub struct Args {
    /// Derive tables and indexes again if they are wrong; the history is never touched
    #[arg(long)]
    fix: bool,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let diagnosis = engmem.doctor(args.fix, *now);
    out.result(&diagnosis, print);
    Ok(Outcome::passed_if(diagnosis.sound))
}

fn print(out: &mut Output, diagnosis: &Diagnosis) {
    for check in &diagnosis.checks {
        let style = match check.status {
            Soundness::Fault => BAD,
            Soundness::Warning => DOUBTFUL,
            _ => GOOD,
        };
        out.line(format!(
            "{}  {:12}  {}",
            out.paint(style, format!("{:7}", check.status)),
            check.name,
            check.detail.split('\n').map(printable).join(&format!("\n{:23}", ""))
        ));
        check.cure.iter().for_each(|cure| out.styled(DIM, format!("{:23}{cure}", "")));
    }
}
