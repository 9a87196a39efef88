//! Standard output for results, standard error for remarks, and the exit code for a failure.

use std::collections::HashSet;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use engmem::{Error, ErrorKind, Result};
use serde::Serialize;
use serde_json::json;

use super::progress;
use crate::text::printable;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

const MAX_WIDTH: usize = 100;

pub struct Output {
    pub json: bool,
    /// The columns to fill, in a terminal. Text for a pipe is not wrapped.
    pub width: Option<usize>,
    pub colour: bool,
    stdout: BufWriter<io::Stdout>,
    failure: Option<io::Error>,
    warned: HashSet<String>,
}

impl Output {
    pub fn new(json: bool) -> Self {
        let stdout = io::stdout();
        let columns = stdout
            .is_terminal()
            .then(|| terminal_size::terminal_size().map_or(80, |(width, _)| width.0.into()));
        let colour = AutoStream::choice(&stdout) != ColorChoice::Never;
        let width = columns.map(|columns: usize| columns.clamp(40, MAX_WIDTH));
        Self {
            json,
            width,
            colour,
            stdout: BufWriter::new(stdout),
            failure: None,
            warned: HashSet::new(),
        }
    }

    /// Prints `value` as JSON if that was asked for, and otherwise lets `for_people` print it.
    pub fn result<T: Serialize>(&mut self, value: &T, for_people: impl FnOnce(&mut Self, &T)) {
        progress::clear();
        if !self.json {
            return for_people(self, value);
        }
        let outcome = serde_json::to_writer_pretty(&mut *self, value).map_err(io::Error::from);
        self.note(outcome);
        self.line("");
    }

    /// Stored text in `text` must have been through [`printable`] or [`Self::paint`].
    pub fn line(&mut self, text: impl AsRef<str>) {
        let outcome = writeln!(self, "{}", text.as_ref());
        self.note(outcome);
    }

    /// For a pipe that must get a file's own bytes.
    pub fn verbatim(&mut self, text: &str) {
        let outcome = self.write_all(text.as_bytes());
        self.note(outcome);
    }

    /// Prints any text as one harmless line.
    pub fn plain(&mut self, text: impl AsRef<str>) {
        self.line(printable(text.as_ref()));
    }

    /// The same, in a style.
    pub fn styled(&mut self, style: Style, text: impl AsRef<str>) {
        self.line(self.paint(style, text));
    }

    /// Any text as one harmless line, in a style if there is colour.
    pub fn paint(&self, style: Style, text: impl AsRef<str>) -> String {
        let text = printable(text.as_ref());
        if self.colour { format!("{style}{text}{style:#}") } else { text }
    }

    pub fn remark(&mut self, text: impl AsRef<str>) {
        self.aside(Style::new(), "", text.as_ref());
    }

    pub fn hint(&mut self, text: impl AsRef<str>) {
        self.aside(BOLD, "hint: ", text.as_ref());
    }

    pub fn warn(&mut self, warnings: impl IntoIterator<Item: ToString>) {
        for warning in warnings.into_iter().map(|warning| warning.to_string()) {
            if self.warned.insert(warning.clone()) {
                self.aside(DOUBTFUL.bold(), "warning: ", &warning);
            }
        }
    }

    pub fn explain(&mut self, error: &Error) {
        self.aside(BAD.bold(), "error: ", &error.to_string());
        error.hint().into_iter().for_each(|hint| self.hint(hint));
    }

    fn aside(&mut self, style: Style, label: &str, text: &str) {
        progress::clear();
        // Keeps the two streams in order when both go to the terminal.
        let outcome = self.flush();
        self.note(outcome);
        let lines: Vec<String> = text.split('\n').map(printable).collect();
        let _ = writeln!(anstream::stderr(), "{style}{label}{style:#}{}", lines.join("\n  "));
    }

    fn note(&mut self, outcome: io::Result<()>) {
        self.failure = self.failure.take().or(outcome.err());
    }

    /// A reader that has stopped reading, like `head`, is no failure.
    pub fn finish(&mut self) -> Result<()> {
        let outcome = self.flush();
        match self.failure.take().or(outcome.err()) {
            Some(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::io("write to", "standard output".as_ref(), &cause))
            }
            _ => Ok(()),
        }
    }

    pub fn fail(mut self, error: &Error) -> ExitCode {
        self.result(&json!({ "error": error }), |_, _| {});
        self.explain(error);
        ExitCode::from(match error.kind() {
            ErrorKind::Stale => 1,
            _ if error.is_bad_input() => 2,
            _ => 3,
        })
    }
}

/// After a failure the rest is dropped, and [`Output::finish`] reports it.
impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.failure.is_none() {
            self.failure = self.stdout.write_all(bytes).err();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush()
    }
}
