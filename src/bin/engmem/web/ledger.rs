//! What was done on the page lately: to confirm it, to offer its undoing, and to know a repeat.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use askama::Template;
use engmem::internal::Receipt;
use engmem::{Engmem, Memory};

use super::fields::Fields;

const MAX_ENTRIES: usize = 100;

/// After this long, the same request is meant anew.
const ECHO: Duration = Duration::from_secs(60);

#[derive(Clone, PartialEq)]
pub enum Undo {
    Write(Receipt),
    /// By its digest.
    Patch(String),
}

impl Undo {
    pub fn would_work(&self, engmem: &mut Engmem) -> bool {
        match self {
            Self::Write(receipt) => engmem.can_take_back(receipt),
            Self::Patch(digest) => engmem.can_undo_patch(digest),
        }
    }
}

/// The confirmation of an action.
#[derive(Clone, Default, Template)]
#[template(path = "notice.html")]
pub struct Notice {
    pub text: String,
    /// Whether there was nothing to do.
    pub is_idle: bool,
    pub undo: Option<Undo>,
    /// Whether something that came later stands in the way of that.
    pub is_final: bool,
    /// What it has taken back.
    pub undoes: Option<Undo>,
    /// The same, if it can be done again.
    pub redo: Option<Receipt>,
    /// The ids of the memories that it was about.
    pub about: Vec<String>,
    /// The versions that it left them in, by which the script tells them from another writer's.
    pub versions: Vec<String>,
    /// The ids of the claims, each with its new words if it has any.
    pub claims: Vec<(String, Option<String>)>,
    /// Where to go next, if it has taken away the page that it came from.
    pub leads_to: Option<String>,
    pub warnings: Vec<String>,
}

impl Notice {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn idle(text: impl Into<String>) -> Self {
        Self { is_idle: true, ..Self::new(text) }
    }

    pub fn of_write(text: String, memories: &[Memory], receipt: Option<Receipt>) -> Self {
        Self {
            is_idle: receipt.is_none(),
            undo: receipt.map(Undo::Write),
            about: memories.iter().map(|memory| memory.id.to_string()).collect(),
            versions: memories.iter().map(|memory| memory.seen().to_string()).collect(),
            ..Self::new(text)
        }
    }
}

struct Entry {
    request: Fields,
    at: Instant,
    notice: Notice,
}

#[derive(Default)]
pub struct Ledger {
    /// What can still be taken back, the latest first.
    entries: VecDeque<Entry>,
    /// For the page that follows an action.
    pub unshown: Option<Notice>,
}

impl Ledger {
    pub fn note(&mut self, request: &Fields, notice: Notice) {
        let is_over = |it: &Notice| [&notice.undo, &notice.undoes].contains(&&it.undo);
        self.entries.retain(|entry| !is_over(&entry.notice));
        if notice.undo.is_some() {
            let request = request.without("back");
            self.entries.truncate(MAX_ENTRIES - 1);
            self.entries.push_front(Entry { request, at: Instant::now(), notice: notice.clone() });
        }
        self.unshown = Some(notice);
    }

    /// What came of the same request a moment ago.
    pub fn echo_of(&self, request: &Fields) -> Option<Notice> {
        let request = request.without("back");
        let mut lately = self.entries.iter().take_while(|entry| entry.at.elapsed() < ECHO);
        lately.find(|entry| entry.request == request).map(|entry| entry.notice.clone())
    }

    pub fn recent(&self) -> Vec<Notice> {
        self.entries.iter().map(|entry| entry.notice.clone()).collect()
    }
}
