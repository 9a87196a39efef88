//! The server's loop. It answers messages first, then sends diagnostics, and does the rest when idle.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use engmem::internal::{Checked, Editor};
use engmem::{Error, Options, Result, Timestamp};
use gen_lsp_types as lsp;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::actions::{self, APPLY_EDIT, Arguments, COMMANDS, Done, Task};
use super::client::{Client, Level, in_words};
use super::compose::Composition;
use super::fixes::FIX_ALL;
use super::workspace::Workspace;
use super::{views, wire};
use crate::labels;
use crate::text::preview;
use crate::thread::spawn;

/// After this long without a message, typing has paused.
const LULL: Duration = Duration::from_millis(300);

/// Other programs change files unannounced. After this long, a pause in work is used to look at them.
const MAX_AGE: Duration = Duration::from_secs(30);

pub enum Event {
    Message(Message),
    /// What `check` found in a file with this text.
    Checked(lsp::Uri, String, Box<Result<Checked>>),
    End,
}

type Check = (lsp::Uri, String, Box<dyn FnOnce() -> Result<Checked> + Send>);

#[derive(PartialEq)]
enum Phase {
    New,
    Serving,
    ShutDown,
}

pub struct Server {
    phase: Phase,
    client: Client,
    workspace: Workspace,
    checks: Sender<Check>,
    is_checking: bool,
    is_prepared: bool,
    looked_at: Instant,
    compositions: Vec<Composition>,
    last_done: Option<Done>,
}

fn parsed<T: DeserializeOwned>(params: Value) -> Result<T> {
    serde_json::from_value(params)
        .map_err(|cause| Error::invalid(format!("bad parameters: {cause}")))
}

impl Server {
    pub fn new(
        options: Options,
        clock: fn() -> Result<Timestamp>,
        events: Sender<Event>,
    ) -> Result<Self> {
        let (checks, waiting) = mpsc::channel::<Check>();
        spawn(move || {
            let results = waiting
                .into_iter()
                .map(|(uri, text, check)| Event::Checked(uri, text, Box::new(check())));
            results.for_each(|result| drop(events.send(result)));
        })?;
        Ok(Self {
            phase: Phase::New,
            client: Client::default(),
            workspace: Workspace::new(options, clock),
            checks,
            is_checking: false,
            is_prepared: true,
            looked_at: Instant::now(),
            compositions: Vec::new(),
            last_done: None,
        })
    }

    pub fn run(mut self, inbox: &Receiver<Event>) {
        let (mut waiting, mut was_busy) = (VecDeque::new(), false);
        let mut has_paused = false;
        loop {
            // Keystrokes that came meanwhile are all taken in before any is judged.
            waiting.extend(inbox.try_iter());
            match waiting.pop_front() {
                Some(Event::Message(Message::Request(request))) => {
                    let is_cancelled = waiting.iter().any(|later| cancels(later, &request));
                    wire::write(self.respond(request, is_cancelled));
                }
                Some(Event::Message(Message::Notification(notification))) => {
                    (was_busy, has_paused) = (true, false);
                    let method = notification.method.clone();
                    if let Err(error) = self.take(notification) {
                        self.client.show_once(&error.about(&method));
                    }
                }
                Some(Event::Message(Message::Response(_))) => {}
                Some(Event::Checked(uri, text, found)) => self.take_findings(&uri, &text, *found),
                Some(Event::End) => return self.take_up_compositions(),
                None if self.publish_one() || has_paused && self.workspace.refine() => {}
                None => match inbox.recv_timeout(LULL) {
                    Ok(event) => waiting.push_back(event),
                    Err(RecvTimeoutError::Timeout) => {
                        has_paused = true;
                        self.use_lull(std::mem::take(&mut was_busy));
                    }
                    Err(RecvTimeoutError::Disconnected) => return,
                },
            }
        }
    }

    fn respond(&mut self, Request { id, method, params }: Request, is_cancelled: bool) -> Response {
        let (code, message) = match (&self.phase, method.as_str()) {
            _ if is_cancelled => (ErrorCode::RequestCanceled, "it was cancelled".into()),
            (Phase::New, "initialize") => return Response::new_ok(id, self.initialize(&params)),
            (Phase::New, _) => (ErrorCode::ServerNotInitialized, "initialize comes first".into()),
            (Phase::ShutDown, _) | (_, "initialize") => {
                (ErrorCode::InvalidRequest, format!("it is too late for {method}"))
            }
            _ => match self.answer(&method, params) {
                Ok(Some(result)) => return Response::new_ok(id, result),
                Ok(None) => (ErrorCode::MethodNotFound, format!("there is no method {method}")),
                Err(error) if error.is_bad_input() => (ErrorCode::InvalidParams, in_words(&error)),
                Err(error) => (ErrorCode::RequestFailed, in_words(&error)),
            },
        };
        Response::new_err(id, code as i32, message)
    }

    fn initialize(&mut self, params: &Value) -> Value {
        (self.phase, self.client) = (Phase::Serving, Client::of(params));
        let folders = params["workspaceFolders"].as_array().into_iter().flatten();
        let uris = folders.map(|folder| &folder["uri"]).chain([&params["rootUri"]]);
        let uris = uris.filter_map(|uri| uri.as_str()?.parse::<lsp::Uri>().ok());
        self.workspace.folders = uris.filter_map(|uri| uri.to_file_path().ok()).collect();
        let kinds = json!({ "codeActionKinds": ["quickfix", FIX_ALL] });
        json!({
            "serverInfo": { "name": "engmem", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": "utf-16",
                "textDocumentSync": { "openClose": true, "change": 2, "save": true },
                "hoverProvider": true,
                "codeLensProvider": {},
                "codeActionProvider": if self.client.reads_actions { kinds } else { true.into() },
                "executeCommandProvider": { "commands": COMMANDS },
                "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
            },
        })
    }

    /// None for a method that it does not have.
    fn answer(&mut self, method: &str, params: Value) -> Result<Option<Value>> {
        self.look_again(Editor::has_news);
        let workspace = &mut self.workspace;
        Ok(Some(match method {
            "shutdown" => {
                self.take_up_compositions();
                self.phase = Phase::ShutDown;
                Value::Null
            }
            "textDocument/hover" => {
                let lsp::TextDocumentPositionParams { text_document, position } = parsed(params)?;
                let document = workspace.annotated(&text_document.uri)?;
                json!(document.map(|it| it.hover(it.line_at(position), self.client.reads_markdown)))
            }
            "textDocument/codeLens" => {
                let uri = parsed::<lsp::CodeLensParams>(params)?.text_document.uri;
                workspace.annotated(&uri)?;
                let document = workspace.documents.get(&uri);
                document.map_or(json!([]), |it| it.lenses(workspace.checkouts[it.checkout].root()))
            }
            "textDocument/codeAction" if self.client.reads_actions => {
                self.code_actions(parsed(params)?)?.into()
            }
            "textDocument/codeAction" => {
                let offers = self.code_actions(parsed(params)?)?.into_iter();
                offers.filter_map(|it| actions::as_command(it, self.client.applies_edits)).collect()
            }
            "workspace/executeCommand" => self.execute(parsed(params)?)?,
            "engmem/queue" => views::queue(workspace)?,
            "engmem/search" => {
                views::search(workspace, &parsed::<String>(params["query"].clone())?)?
            }
            "engmem/file" => {
                views::of_file(workspace, &parsed::<lsp::TextDocumentIdentifier>(params)?.uri)?
            }
            "engmem/read" => {
                let Arguments { root, ids, .. } = parsed(params)?;
                views::page(&views::named(workspace, &root, &ids)?).into()
            }
            _ => return Ok(None),
        }))
    }

    fn code_actions(&mut self, params: lsp::CodeActionParams) -> Result<Vec<Value>> {
        let (uri, range) = (params.text_document.uri, params.range);
        self.workspace.annotated(&uri)?;
        let Some(document) = self.workspace.documents.get(&uri) else { return Ok(Vec::new()) };
        let mut kinds = params.context.only.iter().flatten().map(|kind| json!(kind));
        if kinds
            .any(|kind| kind.as_str().is_some_and(|it| !it.is_empty() && FIX_ALL.starts_with(it)))
        {
            return Ok(Vec::from_iter(document.fix_all(&uri, FIX_ALL, 1)));
        }
        // Editors ask at every move of the cursor, and would show a light bulb on every line.
        let is_asked_for = params.context.trigger_kind == Some(lsp::CodeActionTriggerKind::Invoked);
        let root = self.workspace.checkouts[document.checkout].root();
        let last =
            self.last_done.as_ref().filter(|done| done.root == root && !self.client.has_views);
        Ok(actions::offers(
            &uri,
            document,
            &document.lines_of(range),
            is_asked_for || range.start != range.end,
            last,
        ))
    }

    fn execute(&mut self, params: lsp::ExecuteCommandParams) -> Result<Value> {
        let argument = params.arguments.into_iter().flatten().next();
        let arguments: Arguments = parsed(argument.unwrap_or_else(|| json!({})))?;
        let (now, workspace) = ((self.workspace.clock)()?, &mut self.workspace);
        let done = match params.command.as_str() {
            "engmem.show" => {
                let memories = views::named(workspace, &arguments.root, &arguments.ids)?;
                for memory in memories {
                    let (heading, text) =
                        (labels::in_a_line(&memory).join(" · "), preview(&memory.statement, 600));
                    self.client
                        .show(Level::Info, &format!("{} · {heading}: {text}", memory.short_id));
                }
                return Ok(Value::Null);
            }
            APPLY_EDIT => {
                self.client.ask("workspace/applyEdit", json!({ "edit": arguments.edit }));
                return Ok(Value::Null);
            }
            "engmem.undo" => {
                let editor = workspace.checkout_named(&arguments.root)?;
                actions::undo(editor, &arguments.decision.parse()?, now)?
            }
            command => {
                let task = Task::of(command, &arguments, workspace)?;
                let editor = workspace.checkout_named(&task.root)?;
                match (arguments.text, task.first_words(editor, now)?) {
                    (None, Some(words)) => return self.compose(task, words),
                    (text, _) => task.run(editor, &text.unwrap_or_default(), now)?,
                }
            }
        };
        Ok(self.confirm(done))
    }

    fn compose(&mut self, task: Task, words: String) -> Result<Value> {
        let composition = Composition::begin(task, words)?;
        let (file, uri) =
            (composition.file().display(), lsp::Uri::from_file_path(composition.file()).ok());
        if self.client.opens_documents {
            self.client.ask("window/showDocument", json!({ "uri": uri, "takeFocus": true }))
        } else {
            self.client.show(Level::Info, &format!("Write the statement in {file}, and save it."))
        }
        self.compositions.push(composition);
        Ok(json!({ "uri": uri }))
    }

    fn take_up_compositions(&mut self) {
        let saved = self.compositions.iter_mut().filter_map(|it| it.take_up(&mut self.workspace));
        for outcome in saved.collect::<Vec<_>>() {
            match outcome {
                Ok(done) => drop(self.confirm(done)),
                Err(error) => {
                    self.client.show(Level::Error, &format!("Not stored: {}", in_words(&error)))
                }
            }
        }
    }

    fn confirm(&mut self, done: Done) -> Value {
        let result = json!(done);
        if self.client.has_views {
            self.client.notify("engmem/done", result.clone());
        } else {
            let undo =
                done.decision.as_ref().map(|it| format!(" `engmem undo {it}` takes it back."));
            self.client.show(Level::Info, &format!("{}{}", done.message, undo.unwrap_or_default()));
            done.warnings.iter().for_each(|warning| self.client.show(Level::Warning, warning));
        }
        self.look_again(|editor| editor.has_news() || editor.root() == done.root);
        self.last_done = Some(done);
        result
    }

    fn take(&mut self, Notification { method, params }: Notification) -> Result<()> {
        match method.as_str() {
            _ if self.phase != Phase::Serving => {}
            "textDocument/didOpen" => {
                let item = parsed::<lsp::DidOpenTextDocumentParams>(params)?.text_document;
                self.is_prepared = false;
                self.workspace.open(item.uri, item.version, item.text)?;
            }
            "textDocument/didChange" => {
                let lsp::DidChangeTextDocumentParams { text_document, content_changes } =
                    parsed(params)?;
                let uri = &text_document.text_document_identifier.uri;
                if let Some(document) = self.workspace.documents.get_mut(uri) {
                    document.version = text_document.version;
                    for change in content_changes {
                        document.change(change);
                    }
                }
            }
            "textDocument/didSave" => {
                self.take_up_compositions();
                self.look_again(|_| true);
            }
            "textDocument/didClose" => {
                self.close(&parsed::<lsp::DidCloseTextDocumentParams>(params)?.text_document.uri);
            }
            "workspace/didChangeWorkspaceFolders" => {
                let event = parsed::<lsp::DidChangeWorkspaceFoldersParams>(params)?.event;
                let [added, removed] = [event.added, event.removed].map(|all| {
                    all.iter().filter_map(|it| it.uri.to_file_path().ok()).collect::<Vec<_>>()
                });
                self.workspace.folders.retain(|folder| !removed.contains(folder));
                self.workspace.folders.extend(added);
                self.look_again(|_| true);
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, uri: &lsp::Uri) {
        if self.workspace.close(uri) {
            self.client.notify(
                "textDocument/publishDiagnostics",
                json!({ "uri": uri, "diagnostics": [] }),
            );
        }
    }

    fn look_again(&mut self, has_changed: impl FnMut(&mut Editor) -> bool) {
        if !self.workspace.look_again(has_changed) {
            return;
        }
        (self.looked_at, self.is_prepared) = (Instant::now(), false);
        if self.client.refreshes_lenses {
            self.client.ask("workspace/codeLens/refresh", Value::Null);
        }
        if self.client.has_views {
            self.client.notify("engmem/changed", Value::Null);
        }
    }

    /// False if the editor has the diagnostics of every file.
    fn publish_one(&mut self) -> bool {
        let waiting =
            self.workspace.documents.iter_mut().find(|(_, document)| !document.is_published);
        let Some((uri, document)) = waiting.filter(|_| self.phase == Phase::Serving) else {
            return false;
        };
        let (uri, checkout) = (uri.clone(), document.checkout);
        document.is_published = true;
        if let Err(error) = self.workspace.annotated(&uri) {
            self.client.show_once(&error);
        }
        self.workspace.checkouts[checkout].warnings().iter().for_each(|it| self.client.log(it));
        let document = &self.workspace.documents[&uri];
        let params = json!({ "uri": uri, "version": document.version, "diagnostics": document.diagnostics() });
        self.client.notify("textDocument/publishDiagnostics", params);
        true
    }

    fn use_lull(&mut self, was_busy: bool) {
        self.take_up_compositions();
        if !std::mem::replace(&mut self.is_prepared, true) {
            self.workspace.checkouts.iter().for_each(Editor::prepare);
        }
        let Workspace { documents, checkouts, .. } = &mut self.workspace;
        for (uri, document) in documents {
            if !self.is_checking
                && std::mem::take(&mut document.needs_check)
                && let Some(check) = checkouts[document.checkout].check_of(&document.path)
            {
                self.is_checking =
                    self.checks.send((uri.clone(), document.text.clone(), Box::new(check))).is_ok();
            }
        }
        let is_old = was_busy && self.looked_at.elapsed() > MAX_AGE;
        self.look_again(|editor| editor.has_news() || is_old);
    }

    fn take_findings(&mut self, uri: &lsp::Uri, text: &str, found: Result<Checked>) {
        self.is_checking = false;
        match (found, self.workspace.documents.get_mut(uri)) {
            (Err(error), _) => self.client.show_once(&error),
            (Ok(found), Some(document)) => {
                found.warnings.iter().for_each(|warning| self.client.log(warning));
                document.take_claims(found.claims, text);
            }
            _ => {}
        }
    }
}

fn cancels(later: &Event, request: &Request) -> bool {
    matches!(later, Event::Message(Message::Notification(it))
        if it.method == "$/cancelRequest" && it.params["id"] == json!(request.id))
}
