//! The language server. It holds no rules.
//!
//! The main thread only reads, so an editor can always write. One thread answers, and another runs
//! `check`, which takes too long to wait for.

mod actions;
mod client;
mod compose;
mod document;
mod fixes;
mod render;
mod server;
mod views;
mod wire;
mod workspace;

use std::io;
use std::sync::mpsc;
use std::time::Duration;

use engmem::{Error, ErrorKind, Options, Result, Timestamp};
use lsp_server::Message;

use crate::thread::spawn;
use server::{Event, Server};

/// How long the end of input waits for the work in hand.
const GRACE: Duration = Duration::from_secs(10);

/// False if the editor said `exit` without `shutdown`, for which the protocol has exit code 1.
pub fn serve(options: Options, clock: fn() -> Result<Timestamp>) -> Result<bool> {
    let ((events, inbox), (alive, ended)) = (mpsc::channel(), mpsc::channel::<()>());
    let results = events.clone();
    spawn(move || {
        let _ = Server::new(options, clock, results).map(|server| server.run(&inbox));
        drop(alive);
    })?;
    let (mut input, mut is_shut_down, mut is_in_order) = (io::stdin().lock(), false, true);
    while let Some(message) = wire::read(&mut input) {
        match &message {
            Message::Request(request) => is_shut_down |= request.method == "shutdown",
            Message::Notification(notification) if notification.method == "exit" => {
                is_in_order = is_shut_down;
                break;
            }
            _ => {}
        }
        events.send(Event::Message(message)).map_err(|_| {
            Error::new(ErrorKind::Io, "the language server has failed").with_hint("start it again")
        })?;
    }
    let _ = events.send(Event::End);
    let _ = ended.recv_timeout(GRACE);
    Ok(is_in_order)
}
