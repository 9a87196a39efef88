//! The editor: what it can do, and telling it things.

use std::collections::HashSet;

use engmem::Error;
use lsp_server::{Notification, Request};
use serde_json::{Value, json};

use super::wire;
use crate::text::printable;

#[derive(Clone, Copy)]
pub enum Level {
    Error = 1,
    Warning = 2,
    Info = 3,
}

#[derive(Default)]
pub struct Client {
    pub reads_markdown: bool,
    pub opens_documents: bool,
    /// Whether a code action may be more than a command.
    pub reads_actions: bool,
    pub applies_edits: bool,
    pub refreshes_lenses: bool,
    /// It is engmem's own extension, which confirms decisions and shows the queue.
    pub has_views: bool,
    requests: i32,
    told: HashSet<String>,
}

impl Client {
    pub fn of(initialize: &Value) -> Self {
        let can = &initialize["capabilities"];
        let formats = can["textDocument"]["hover"]["contentFormat"].as_array();
        Self {
            reads_markdown: formats.is_some_and(|formats| formats.contains(&json!("markdown"))),
            opens_documents: can["window"]["showDocument"]["support"] == true,
            reads_actions: can["textDocument"]["codeAction"]["codeActionLiteralSupport"]
                .is_object(),
            applies_edits: can["workspace"]["applyEdit"] == true,
            refreshes_lenses: can["workspace"]["codeLens"]["refreshSupport"] == true,
            has_views: initialize["initializationOptions"]["views"] == true,
            ..Self::default()
        }
    }

    pub fn notify(&self, method: &str, params: Value) {
        wire::write(Notification { method: method.into(), params });
    }

    /// Nothing waits for the answer.
    pub fn ask(&mut self, method: &str, params: Value) {
        self.requests = self.requests.wrapping_add(1);
        wire::write(Request { id: self.requests.into(), method: method.into(), params });
    }

    pub fn show(&self, level: Level, text: &str) {
        self.notify("window/showMessage", json!({ "type": level as u8, "message": inert(text) }));
    }

    /// For a failure that every keystroke would repeat.
    pub fn show_once(&mut self, error: &Error) {
        let text = format!("engmem: {}", in_words(error));
        if self.told.insert(text.clone()) {
            self.show(Level::Error, &text);
        }
    }

    pub fn log(&mut self, text: &str) {
        if self.told.insert(text.to_owned()) {
            let params = json!({ "type": Level::Warning as u8, "message": inert(text) });
            self.notify("window/logMessage", params);
        }
    }
}

/// One line in which no editor finds a link: VS Code runs `[this](command:…)` in a plain message.
pub fn inert(text: &str) -> String {
    printable(text).replace("](", "] (")
}

pub fn in_words(error: &Error) -> String {
    let error = crate::hints::for_a_person(error.clone());
    inert(&error.hint().map_or_else(|| error.to_string(), |hint| format!("{error}; {hint}")))
}
