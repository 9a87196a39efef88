use engmem::{Options, Result};
use serde_json::json;

use crate::cli::output::Output;
use crate::cli::{Outcome, clock};
use crate::web::Server;

/// Review and search the memory in your browser
#[derive(clap::Args)]
pub struct Args {
    /// Listen on this port, and not on any free one
    #[arg(long, value_name = "N")]
    port: Option<u16>,

    /// Only print the address
    #[arg(long)]
    no_open: bool,
}

pub fn run(args: &Args, options: Options, json: bool) -> Result<Outcome> {
    let server = Server::bind(options, args.port.unwrap_or(0), clock::now)?;
    let (mut out, url) = (Output::new(json), server.address());
    out.result(&json!({ "url": url }), |out, _| out.line(&url));
    out.remark("Whoever has this address can act as you. Ctrl-C stops the server.");
    out.finish()?;
    if !args.no_open && open::that_detached(&url).is_err() {
        out.hint("no browser could be started; open the address yourself");
    }
    server.run().map(|()| Outcome::Success)
}
