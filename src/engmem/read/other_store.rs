//! Another store on this machine during one search. If it fails, it is left out with a warning.

use super::memory::{Home, Memory};
use crate::domain::error::{Error, Result};
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;
use crate::engmem::embeddings::in_words;
use crate::engmem::user::Repo;

const PERSONAL: &str = "personal memory";

pub struct OtherStore {
    /// None once it has failed.
    engmem: Option<Engmem>,
    /// None for the personal store.
    pub home: Option<Home>,
    /// What points a command at it.
    flags: String,
    has_taken_in: bool,
    warnings: Vec<String>,
}

impl OtherStore {
    pub fn new(opened: Result<Engmem>, repo: Option<&Repo>) -> Self {
        let (home, flags) = (repo.map(home_of), repo.map_or("--personal".into(), Repo::flags));
        let mut store =
            Self { engmem: None, home, flags, has_taken_in: false, warnings: Vec::new() };
        store.engmem = opened.map_err(|error| store.give_up(&error)).ok();
        store
    }

    fn give_up(&mut self, error: &Error) {
        self.engmem = None;
        self.warnings.push(format!("it was not searched: {}", in_words(error)));
    }

    /// Has it catch up with its checkout's branch and log, once, and leaves it open.
    pub fn take_in(&mut self, now: Timestamp) {
        let is_due = !std::mem::replace(&mut self.has_taken_in, true);
        let Some(engmem) = self.engmem.as_mut().filter(|_| is_due) else { return };
        match engmem.store.existing() {
            Ok(_) => self.warnings.extend_from_slice(engmem.take_in(now)),
            Err(error) => self.give_up(&error),
        }
    }

    /// The store is closed afterwards. Keeping 50 open took twice the memory, and was no faster.
    pub fn step<T: Default>(
        &mut self,
        work: impl FnOnce(&mut Engmem, &mut Vec<String>) -> Result<T>,
    ) -> T {
        let Some(engmem) = &mut self.engmem else { return T::default() };
        let outcome = work(engmem, &mut self.warnings);
        engmem.rest();
        outcome.map_err(|error| self.give_up(&error)).unwrap_or_default()
    }

    /// Returns its warnings.
    pub fn finish(&mut self, retrieved: &[&Memory], now: Timestamp) -> Vec<String> {
        let is_own = |it: &&Memory| it.home == self.home && it.personal == self.home.is_none();
        let own: Vec<_> = retrieved.iter().copied().filter(is_own).collect();
        self.step(|engmem, warnings| {
            warnings.extend(engmem.checkout.git_warning());
            if !own.is_empty() {
                engmem.observations.get_mut().retrieved(own, now);
                engmem.store.existing()?;
            }
            Ok(())
        });
        self.engmem = None;
        // A next step such as `engmem restore` must not be taken on the store that the user is in.
        let aimed = |it: &String| {
            if it.contains("`engmem repos") {
                it.clone()
            } else {
                it.replace("`engmem ", &format!("`engmem {} ", self.flags))
            }
        };
        let name = self.home.as_ref().map_or(PERSONAL, |home| &home.repository);
        self.warnings.iter().map(|warning| format!("{name}: {}", aimed(warning))).collect()
    }
}

pub fn home_of(repo: &Repo) -> Home {
    Home::on_this_machine(&repo.name, &repo.checkout)
}
