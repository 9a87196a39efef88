//! Connecting coding agents to this repository's memory, or to that of every repository; and `check` to git.

use crate::domain::error::{Error, Result};
use crate::domain::vocabulary::Client;
use crate::engmem::Engmem;
use crate::integrations::checks::{Trigger, TriggerState};
use crate::integrations::setup::{self, Setup, Site};

/// What to do to which clients' settings.
#[derive(Clone, Debug, Default)]
pub struct SetupRequest {
    /// With none, those that are in use, or for a removal those that are connected.
    pub clients: Vec<Client>,
    /// Change the user's own settings, and not the checkout's.
    pub for_user: bool,
    /// Take the entries out.
    pub remove: bool,
    /// Only say what would change.
    pub dry_run: bool,
}

impl Engmem {
    /// What stands in the place of a hook or a workflow. With `install`, a free place is then filled.
    #[doc(hidden)]
    pub fn set_up_check(&self, trigger: Trigger, install: bool) -> Result<TriggerState> {
        trigger.set_up(&self.checkout, install)
    }

    /// Adds the MCP server, the hooks and, in a checkout, a few lines of guidance to each client's
    /// files. Everything else in those files stays, and doing it again changes nothing.
    #[doc(hidden)]
    pub fn set_up(&self, request: &SetupRequest) -> Result<Setup> {
        let site = if request.for_user { Site::home()? } else { Site::Checkout(&self.checkout) };
        let mut clients = match &request.clients {
            named if !named.is_empty() => named.clone(),
            _ if request.remove => setup::connected(&site),
            _ => setup::in_use(&site),
        };
        clients.sort();
        clients.dedup();
        if clients.is_empty() && !request.remove {
            return Err(Error::invalid("there is no sign of a coding client here")
                .with_hint(format!("name one: {}", Client::WORDS.join(", "))));
        }
        Ok(setup::run(&site, &clients, !request.remove, request.dry_run))
    }
}
