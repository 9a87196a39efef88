use std::io::{self, IsTerminal, Write};
use std::panic::{self, AssertUnwindSafe};

use engmem::internal::Client;
use engmem::{Error, Options, Result};

use crate::cli::args::{one_of, parsed};
use crate::cli::output::Output;
use crate::cli::{clock, input};
use crate::hook;

/// Answer a coding client's hook event, read from standard input
#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = parsed::<Client>, help = one_of("The client that runs it", Client::WORDS))]
    client: Client,
}

/// It cannot fail: to a client, a hook that fails is a reason to block the agent's work.
pub fn run(Args { client }: Args, options: Result<Options>) {
    let mut is_answered = false;
    let send = |reply: serde_json::Value| drop(writeln!(io::stdout(), "{reply}"));
    let answer = || {
        if io::stdin().is_terminal() {
            return Err(Error::invalid("there is no event to read")
                .with_hint("a coding client runs this command; `engmem setup` connects one"));
        }
        hook::answer(client, &input::standard_input()?, options?, clock::now()?, |reply| {
            is_answered = true;
            send(reply);
        })
    };
    match panic::catch_unwind(AssertUnwindSafe(answer)) {
        Ok(Ok(warning)) => Output::new(false).warn(warning.as_slice()),
        Ok(Err(error)) => Output::new(false).explain(&error),
        Err(_) => {}
    }
    hook::silence(client).filter(|_| !is_answered).into_iter().for_each(send);
}
