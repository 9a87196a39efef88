//! Connecting coding agents to this repository's memory.

use crate::domain::vocabulary::Client;
use crate::engmem::Engmem;
use crate::integrations::setup;
use crate::integrations::setup::Setup;

impl Engmem {
    /// The clients that this checkout, the user's home folder or the `PATH` shows signs of.
    #[doc(hidden)]
    pub fn clients_in_use(&self) -> Vec<Client> {
        setup::in_use(&self.checkout)
    }

    /// The clients that this checkout has an entry of engmem's for.
    #[doc(hidden)]
    pub fn clients_connected(&self) -> Vec<Client> {
        setup::connected(&self.checkout)
    }

    /// Adds the MCP server, the hooks and a few lines of guidance to each client's files in the
    /// checkout. Everything else in those files stays, and doing it again changes nothing.
    #[doc(hidden)]
    pub fn connect(&self, clients: &[Client], dry_run: bool) -> Setup {
        setup::run(&self.checkout, clients, true, dry_run)
    }

    /// Takes out what [`Self::connect`] put in.
    #[doc(hidden)]
    pub fn disconnect(&self, clients: &[Client], dry_run: bool) -> Setup {
        setup::run(&self.checkout, clients, false, dry_run)
    }
}
