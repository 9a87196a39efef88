//! Connecting to the first of an address's servers that will have us, within a time limit.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use postgres::config::{ChannelBinding, SslMode};
use postgres::error::SqlState;
use postgres::{Client, NoTls};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::address::{Address, Security, Server, Tls};
use super::failure::lacks_tls;
use crate::domain::error::{Error, ErrorKind, Result};

impl Address {
    /// If every server fails, the error is the last one's.
    pub(super) fn connect(self) -> Result<Client> {
        let mut failure = Error::invalid("the catalog's address names no server");
        for server in self.servers {
            let tls = self.tls.clone();
            let hint = "check the catalog's address and the network; connect_timeout=SECONDS in the address allows longer";
            match within(self.time_to_connect, hint, move || server.connect(&tls)) {
                Ok(client) => return Ok(client),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }
}

impl Server {
    fn connect(mut self, tls: &Tls) -> Result<Client> {
        let mut refusal = None;
        // Channel binding is a demand of the user's own.
        let is_bound = self.config.get_channel_binding() == ChannelBinding::Require;
        if self.security == Security::None || self.security == Security::IfDemanded && !is_bound {
            // PgBouncer asks for TLS with the second of these.
            let may_want_tls =
                [SqlState::INVALID_AUTHORIZATION_SPECIFICATION, SqlState::PROTOCOL_VIOLATION];
            match self.config.ssl_mode(SslMode::Disable).connect(NoTls) {
                Err(failure)
                    if self.security == Security::IfDemanded
                        && failure.code().is_some_and(|code| may_want_tls.contains(code)) =>
                {
                    refusal = Some(failure);
                }
                outcome => return Ok(outcome?),
            }
        }
        let connector = MakeRustlsConnect::new(tls.config(self.security)?);
        let outcome = self.config.ssl_mode(SslMode::Require).connect(connector);
        Ok(outcome.map_err(|failure| refusal.filter(|_| lacks_tls(&failure)).unwrap_or(failure))?)
    }
}

/// The client's own limit covers only the opening of a socket, and not a server that then says nothing.
pub(super) fn within<T: Send + 'static>(
    limit: Duration,
    hint: &str,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new()
        .spawn(move || drop(sender.send(work())))
        .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot start a thread: {cause}")))?;
    receiver.recv_timeout(limit).map_err(|_| {
        let message = format!("the server did not answer within {:.0} s", limit.as_secs_f64());
        Error::new(ErrorKind::Database, message).with_hint(hint)
    })?
}
