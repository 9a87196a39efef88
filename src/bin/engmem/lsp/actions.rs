//! Code actions, and the commands that carry them out.

use std::ops::Range;
use std::path::PathBuf;

use engmem::internal::{Answer, Choice, Editor, Receipt, Seen};
use engmem::{Engmem, Error, ErrorKind, NewMemory, Result, Status, Timestamp};
use gen_lsp_types::Uri;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::client::inert;
use super::document::Document;
use super::workspace::Workspace;
use crate::labels;
use crate::text::title;

const MAX_MEMORIES_WITH_ACTIONS: usize = 4;

/// For an editor whose code actions cannot hold an edit.
pub const APPLY_EDIT: &str = "engmem.applyEdit";

pub const COMMANDS: [&str; 9] = [
    APPLY_EDIT,
    "engmem.remember",
    "engmem.fix",
    "engmem.stillTrue",
    "engmem.correct",
    "engmem.archive",
    "engmem.decide",
    "engmem.undo",
    "engmem.show",
];

/// The one argument of a command. Each command uses some of it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Arguments {
    /// The open file in which the action was taken.
    uri: Option<Uri>,
    /// Or else the checkout, for an action in a view.
    pub root: PathBuf,
    /// The first and the last, from 1.
    lines: Option<[usize; 2]>,
    pub ids: Vec<String>,
    revision: String,
    seen: Vec<String>,
    choice: String,
    pub decision: String,
    pub edit: Value,
    /// The statement, if the editor has asked for it already.
    pub text: Option<String>,
}

/// A change that has all it needs but, perhaps, its words.
pub struct Task {
    pub root: PathBuf,
    /// The open file's path, and its text when the action was taken.
    typed: Option<(String, String)>,
    work: Work,
}

enum Work {
    Remember {
        place: String,
    },
    /// On the words that were shown, and the code that is in the editor.
    OnRevision {
        choice: Choice,
        id: String,
        revision: String,
    },
    OnSeen {
        choice: Choice,
        seen: Vec<Seen>,
    },
}

/// What came of a change.
#[derive(Clone, Serialize)]
pub struct Done {
    pub root: PathBuf,
    pub message: String,
    pub warnings: Vec<String>,
    /// What takes it back.
    pub decision: Option<Receipt>,
}

/// `last` is the latest change in the file's checkout.
pub fn offers(
    uri: &Uri,
    document: &Document,
    lines: &Range<usize>,
    may_remember: bool,
    last: Option<&Done>,
) -> Vec<Value> {
    let action = |text: String, command: &str, argument: Value| {
        let title = format!("engmem: {}", inert(&text));
        let command = json!({ "title": title, "command": command, "arguments": [argument] });
        json!({ "title": title, "kind": "quickfix", "command": command })
    };
    let mut actions = document.quick_fixes(uri, lines);
    for annotation in document.annotations_on(lines).into_iter().take(MAX_MEMORIES_WITH_ACTIONS) {
        let memory = &annotation.memory;
        let argument = json!({ "uri": uri, "ids": [memory.id], "revision": memory.revision });
        let fixes = memory.fixes().into_iter().map(labels::change).collect::<Vec<_>>().join(", ");
        for (choice, command, verb) in [
            (Choice::Fix, "engmem.fix", &*format!("Fix {fixes} in")),
            (Choice::StillTrue, "engmem.stillTrue", "Still true:"),
            (Choice::Edit, "engmem.correct", "Correct"),
            (Choice::Archive, "engmem.archive", "Archive"),
        ] {
            let text = format!("{verb} “{}”", title(&memory.statement, 50));
            let is_moot = choice == Choice::StillTrue
                && memory.status == Status::Draft
                && memory.signs.is_empty();
            actions.extend(
                (memory.takes(choice) && !is_moot).then(|| action(text, command, argument.clone())),
            );
        }
    }
    if let Some(Done { root, message, decision: Some(decision), .. }) =
        last.filter(|_| may_remember)
    {
        let argument = json!({ "root": root, "decision": decision });
        actions.push(action(format!("Undo: {message}"), "engmem.undo", argument));
    }
    if may_remember {
        let argument = json!({ "uri": uri, "lines": document.clamped(lines).map(|line| line + 1) });
        actions.push(action(
            "Remember something about these lines".into(),
            "engmem.remember",
            argument,
        ));
    }
    actions
}

/// A code action as the bare command that was the protocol's first form for it.
pub fn as_command(mut action: Value, applies_edits: bool) -> Option<Value> {
    if action["edit"].is_null() {
        return Some(action["command"].take());
    }
    let arguments = json!([{ "edit": action["edit"] }]);
    applies_edits
        .then(|| json!({ "title": action["title"], "command": APPLY_EDIT, "arguments": arguments }))
}

impl Task {
    pub fn of(command: &str, arguments: &Arguments, workspace: &Workspace) -> Result<Self> {
        let lacks = |what: &str| Error::invalid(format!("{command} needs {what}"));
        let document = arguments
            .uri
            .as_ref()
            .map(|uri| workspace.documents.get(uri).ok_or_else(|| lacks("a file that is open")));
        let document = document.transpose()?;
        let on_revision = |choice| {
            let id = arguments.ids.first().ok_or_else(|| lacks("a memory's id"))?.clone();
            Ok::<_, Error>(Work::OnRevision { choice, id, revision: arguments.revision.clone() })
        };
        let work = match (command, document.zip(arguments.lines)) {
            ("engmem.remember", Some((document, [first, last]))) => {
                Work::Remember { place: format!("{}:{first}-{last}", document.path) }
            }
            ("engmem.remember", None) => return Err(lacks("a file and its lines")),
            ("engmem.fix", _) => on_revision(Choice::Fix)?,
            ("engmem.stillTrue", _) => on_revision(Choice::StillTrue)?,
            ("engmem.correct", _) => on_revision(Choice::Edit)?,
            ("engmem.archive", _) => on_revision(Choice::Archive)?,
            ("engmem.decide", _) => Work::OnSeen {
                choice: arguments.choice.parse()?,
                seen: arguments.seen.iter().map(|seen| seen.parse()).collect::<Result<_>>()?,
            },
            _ => return Err(Error::invalid(format!("there is no command {command}"))),
        };
        let root = document.map_or(&*arguments.root, |it| workspace.checkouts[it.checkout].root());
        let typed = document.map(|document| (document.path.clone(), document.text.clone()));
        Ok(Self { root: root.to_owned(), typed, work })
    }

    /// The words to start from. None if it needs no words.
    pub fn first_words(&self, editor: &mut Editor, now: Timestamp) -> Result<Option<String>> {
        let id = match &self.work {
            Work::Remember { .. } => return Ok(Some(String::new())),
            Work::OnRevision { choice: Choice::Edit, id, .. } => Some(id.as_str()),
            Work::OnSeen { choice: Choice::Edit | Choice::Supersede, seen } => {
                seen.first().map(Seen::id)
            }
            _ => None,
        };
        let memory = id.map(|id| self.ask(editor, now, |it| it.show(id, now))).transpose()?;
        Ok(memory.map(|memory| memory.correction().unwrap_or(memory.statement)))
    }

    fn ask<T>(
        &self,
        editor: &mut Editor,
        now: Timestamp,
        work: impl FnOnce(&mut Engmem) -> Result<T>,
    ) -> Result<T> {
        match &self.typed {
            Some((path, typed)) => editor.request_as_typed((path, typed), now, work),
            None => editor.request(now, work),
        }
    }

    pub fn run(&self, editor: &mut Editor, text: &str, now: Timestamp) -> Result<Done> {
        let (message, warnings, decision) =
            self.ask(editor, now, |engmem| self.work.run(engmem, text, now))?;
        let warnings = warnings.iter().map(|warning| inert(warning)).collect();
        Ok(Done { root: self.root.clone(), message: inert(&message), warnings, decision })
    }
}

impl Work {
    fn run(
        &self,
        engmem: &mut Engmem,
        text: &str,
        now: Timestamp,
    ) -> Result<(String, Vec<String>, Option<Receipt>)> {
        let (choice, seen) = match self {
            Self::Remember { place } => {
                let mut new = NewMemory::new(text);
                new.citations = vec![place.clone()];
                let (stored, receipt) = engmem.undoably(|engmem| engmem.store(&new, now))?;
                return Ok((labels::stored(&stored), labels::remarks_on(&stored), receipt));
            }
            Self::OnRevision { choice, id, revision } => {
                let memory = engmem.show(id, now)?;
                if memory.revision != *revision {
                    let message = format!("{} has been reworded meanwhile", memory.short_id);
                    return Err(
                        Error::new(ErrorKind::Stale, message).with_hint("read it again first")
                    );
                }
                (*choice, vec![memory.seen()])
            }
            Self::OnSeen { choice, seen } => (*choice, seen.clone()),
        };
        let mut answer = Answer::new(choice);
        answer.text = text.to_owned();
        answer.note = choice.is_ruling().then(|| "decided in the editor".to_owned());
        let decided = engmem.decide(&seen, &answer, now)?;
        Ok((labels::outcome(choice, &decided), decided.warnings, decided.undo))
    }
}

pub fn undo(editor: &mut Editor, decision: &Receipt, now: Timestamp) -> Result<Done> {
    let undone = editor.request(now, |engmem| engmem.take_back(decision, now))?;
    let (root, message) = (editor.root().to_owned(), inert(&labels::undone(&undone)));
    Ok(Done { root, message, warnings: undone.warnings, decision: None })
}
