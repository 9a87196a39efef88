//! The thread that owns the store and the model, and takes calls one at a time.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use engmem::{Engmem, Options, Result, Timestamp};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::arguments::Arguments;
use super::tools;
use crate::{hints, thread};

/// After this long without a call, the store is closed.
const LULL: Duration = Duration::from_millis(250);

/// How long the end of input waits for work in hand. What is cut short was never acknowledged.
const GRACE: Duration = Duration::from_secs(1);

pub struct Call {
    pub tool: String,
    pub arguments: Arguments,
    pub client: String,
    pub reply_to: oneshot::Sender<Value>,
}

/// Its channel closes when the thread ends.
pub struct Worker(Receiver<()>);

impl Worker {
    pub fn start(
        options: Options,
        clock: fn() -> Result<Timestamp>,
    ) -> Result<(Self, Sender<Call>)> {
        let ((calls, inbox), (alive, ended)) = (mpsc::channel(), mpsc::channel());
        thread::spawn(move || {
            work(&inbox, &options, clock);
            drop(alive);
        })?;
        Ok((Self(ended), calls))
    }

    pub fn finish(self) {
        let _ = self.0.recv_timeout(GRACE);
    }
}

fn work(inbox: &Receiver<Call>, options: &Options, clock: fn() -> Result<Timestamp>) {
    let mut opened: Option<Engmem> = None;
    while let Some(mut call) = next_call(inbox, opened.as_mut()) {
        let mut answer = || {
            let engmem = match &mut opened {
                Some(engmem) => engmem,
                unopened => unopened.insert(Engmem::open(options.clone())?),
            };
            tools::call(engmem, &call.tool, &mut call.arguments, &call.client, clock()?)
        };
        let reply = answer().unwrap_or_else(|error| json!({ "error": hints::for_an_agent(error) }));
        let _ = call.reply_to.send(reply);
        opened.iter_mut().for_each(Engmem::record_reads);
    }
}

/// Waits for a call. Meanwhile it computes any missing vectors, and then closes the store.
fn next_call(inbox: &Receiver<Call>, engmem: Option<&mut Engmem>) -> Option<Call> {
    if let Some(engmem) = engmem {
        let mut patience = LULL;
        loop {
            match inbox.recv_timeout(patience) {
                // Its failure is one that the next search reports.
                Err(RecvTimeoutError::Timeout) if engmem.catch_up().unwrap_or(false) => {
                    patience = Duration::ZERO
                }
                Err(RecvTimeoutError::Timeout) => break engmem.rest(),
                call => return call.ok(),
            }
        }
    }
    inbox.recv().ok()
}
