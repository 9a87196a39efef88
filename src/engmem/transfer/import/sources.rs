//! Reading what was named for import, and giving each note its id.

use std::collections::{BTreeMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{ImportOptions, ImportReport, ImportSource, LeftOut};
use crate::code::{Checkout, NoteFile, NoteFiles};
use crate::domain::content::check_field;
use crate::domain::error::{Error, Result};
use crate::domain::event::Link;
use crate::domain::id::MemoryId;
use crate::domain::vocabulary::Format;
use crate::files::RealPath;
use crate::formats::markdown::Place;
use crate::formats::markup::is_document;
use crate::formats::{Identity, Incoming, Note, Parsed, Row, json, markdown};
use crate::parallel;

const MAX_JSON_BYTES: u64 = 1 << 30;
const MAX_WARNINGS_A_FILE: usize = 5;

/// A file that notes came from.
pub struct Origin {
    /// Its path, or what stands for that.
    pub source: String,
    pub format: Format,
    /// Whether git may have its history.
    pub is_in_checkout: bool,
    /// False for a stream.
    pub is_file: bool,
    /// Whether `source` is a name of its own, from which ids can be made.
    is_named: bool,
}

/// One note, or one exported memory.
pub struct Item {
    pub origin: Arc<Origin>,
    pub line: usize,
    pub id: MemoryId,
    /// Of what its own text says.
    pub digest: String,
    pub incoming: Incoming,
    /// Each with whether the team may see its target.
    pub links: Vec<(Link, bool)>,
    /// Whether its memory came from a file of another name.
    pub was_renamed: bool,
}

#[derive(Default)]
pub struct Gathered {
    pub items: Vec<Item>,
    pub report: ImportReport,
    /// The named paths, as sources.
    pub tops: Vec<String>,
    /// Those of them that are in the checkout.
    pub tops_in_checkout: Vec<String>,
    /// Every file that was considered.
    pub looked_at: HashSet<String>,
}

impl Item {
    pub fn note(&self) -> Option<&Note> {
        match &self.incoming {
            Incoming::Note(note) => Some(note),
            Incoming::Exported(_) => None,
        }
    }

    /// The source and the key that a note's id is made from, unless it brings its id.
    pub fn seed(&self) -> Option<(&str, &str)> {
        self.origin.seed_of(self.note()?)
    }
}

impl Origin {
    fn seed_of<'a>(&'a self, note: &'a Note) -> Option<(&'a str, &'a str)> {
        let source = if self.is_named { &self.source } else { &note.content.statement };
        match &note.identity {
            Identity::File => Some((source, "")),
            Identity::Key(key) => Some((source, key)),
            Identity::Memory { .. } => None,
        }
    }
}

/// Claude's own folder for the user, wherever they have moved it.
pub fn claude_folder() -> Option<PathBuf> {
    let moved = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty());
    let folder =
        moved.map(PathBuf::from).or_else(|| Some(etcetera::home_dir().ok()?.join(".claude")))?;
    Some(folder.real().unwrap_or(folder))
}

/// Why a file in a folder was not read.
fn why_unwanted(source: &str, format: Option<Format>) -> String {
    let name = source.rsplit('/').next().unwrap_or(source);
    match (format, name.rsplit_once('.').map(|(_, ending)| ending.to_lowercase()).as_deref()) {
        (Some(format), _) => format!("it is not in the format {format}"),
        (_, Some("json" | "jsonl" | "ndjson" | "txt")) => {
            "it is read only when it is named by itself".to_owned()
        }
        _ => "it is not in a format that notes are read from".to_owned(),
    }
}

impl Gathered {
    pub fn from(
        sources: Vec<ImportSource>,
        checkout: &Checkout,
        options: &ImportOptions,
    ) -> Result<Self> {
        let mut gathered = Self::default();
        for source in sources {
            match source {
                ImportSource::Stream { reader, name } => {
                    gathered.add_stream(reader, name, options)?
                }
                ImportSource::Path(path) => {
                    // A pipe such as /dev/fd/63 is another source each time, whatever its name.
                    let full = checkout.working_dir().join(&path);
                    if full.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) {
                        let mut pipe = std::fs::File::open(&full)
                            .map_err(|cause| Error::io("read", &path, &cause))?;
                        gathered.add_stream(&mut pipe, None, options)?;
                    } else {
                        gathered.add_path(checkout, &path, options)?;
                    }
                }
            }
        }
        Ok(gathered)
    }

    fn add_stream(
        &mut self,
        reader: &mut dyn Read,
        name: Option<String>,
        options: &ImportOptions,
    ) -> Result<()> {
        check_field("the source", name.as_deref().unwrap_or_default())?;
        let (source, mut bytes) = (name.as_deref().unwrap_or("standard input"), Vec::new());
        reader
            .take(MAX_JSON_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(|cause| Error::io("read", source.as_ref(), &cause))?;
        if bytes.len() as u64 > MAX_JSON_BYTES {
            return Err(Error::invalid(format!("{source} is larger than 1 GiB"))
                .with_hint("split it, and import the parts"));
        }
        let parsed = match options.format.filter(|format| !json::is_its_format(*format)) {
            None => json::parse(&bytes, source, options.format),
            format => markdown::parse(Ok(bytes), Place::alone(source), format),
        };
        let (source, format, is_named) = (source.to_owned(), parsed.format, name.is_some());
        let origin = Origin { source, format, is_in_checkout: false, is_file: false, is_named };
        self.add(origin, parsed, (options.private, false));
        Ok(())
    }

    pub fn add_path(
        &mut self,
        checkout: &Checkout,
        path: &Path,
        options: &ImportOptions,
    ) -> Result<()> {
        let is_wanted = |source: &str| match options.format {
            Some(Format::CodeTour) => source.ends_with(".tour"),
            Some(format) if json::is_its_format(format) => {
                source.ends_with(".jsonl") || source.ends_with(".ndjson")
            }
            format => is_document(source) || format.is_none() && json::holds_notes(source),
        };
        let found = checkout.note_files(path, &is_wanted)?;
        if found.files.is_empty() {
            self.report.warnings.push(format!("{} holds no notes", found.top));
        }
        let unwanted =
            found.unwanted.iter().map(|source| (source, why_unwanted(source, options.format)));
        let ignored = found.ignored.iter().map(|source| (source, "git ignores it".to_owned()));
        let passed_over = unwanted.chain(ignored).collect::<BTreeMap<_, _>>().into_iter();
        self.report
            .left_out
            .extend(passed_over.map(|(source, reason)| LeftOut { source: source.clone(), reason }));
        let folder_of =
            |source: &str| source.rsplit_once('/').map_or(".", |(folder, _)| folder).to_owned();
        let has_index = |folder: &String| checkout.root().join(folder).join("MEMORY.md").is_file();
        let claude_folders: HashSet<String> = found
            .files
            .iter()
            .map(|file| folder_of(&file.source))
            .collect::<HashSet<_>>()
            .into_iter()
            .filter(has_index)
            .collect();
        let top = if found.is_folder { found.top.clone() } else { folder_of(&found.top) };
        let read = |file: &NoteFile, format| {
            // A MEMORY.md at the top of a repository does not make the README one of its topics.
            let folder = folder_of(&file.source);
            let has_claude_index =
                claude_folders.contains(&folder) && (folder != "." || file.source == "MEMORY.md");
            parse(file, Place { source: &file.source, top: &top, has_claude_index }, format)
        };
        let mut parsed = parallel::map(&found.files, |file| read(file, options.format));
        // A folder of any name may be one of records, and then its odd files are not plain notes.
        if parsed.iter().filter(|it| it.format == Format::Adr).count() * 2 > parsed.len() {
            for (file, parsed) in found.files.iter().zip(&mut parsed) {
                let place = Place { source: &file.source, top: &top, has_claude_index: false };
                if parsed.format == Format::Markdown && markdown::goes_with_records(place) {
                    *parsed = read(file, Some(Format::Adr));
                }
            }
        }
        let NoteFiles { top, files, is_in_checkout, .. } = found;
        let mut has_concealed = false;
        // A repository may itself lie in that folder, or have it for its own.
        let users_own = claude_folder().filter(|own| {
            !checkout.root().starts_with(own) && *own != checkout.root().join(".claude")
        });
        for (file, parsed) in files.into_iter().zip(parsed) {
            if self.looked_at.insert(file.source.clone()) {
                let is_personal = users_own
                    .as_ref()
                    .is_some_and(|own| checkout.root().join(&file.source).starts_with(own));
                // An export says itself whom each memory is for, and has git ignore some of its files.
                let is_export = |row: &Row| matches!(row.incoming, Ok(Incoming::Exported(_)));
                let is_concealed = file.is_concealed && !parsed.rows.iter().any(is_export);
                has_concealed |= is_concealed;
                let (source, format) = (file.source, parsed.format);
                let origin =
                    Origin { source, format, is_in_checkout, is_file: true, is_named: true };
                self.add(origin, parsed, (options.private, is_concealed || is_personal));
            }
        }
        if has_concealed && !options.private {
            self.report.warnings.push(format!("git ignores or filters notes in {top}, so their memories are private; `engmem share` changes that"));
        }
        self.tops_in_checkout.extend(is_in_checkout.then(|| top.clone()));
        self.tops.push(top);
        Ok(())
    }

    fn add(&mut self, origin: Origin, parsed: Parsed, (private, is_personal): (bool, bool)) {
        let (origin, report, mut warnings) = (Arc::new(origin), &mut self.report, parsed.warnings);
        match parsed.left_out {
            Some(what) => report
                .left_out
                .push(LeftOut { source: origin.source.clone(), reason: format!("it is {what}") }),
            None if parsed.rows.iter().any(|row| row.incoming.is_ok()) => {
                *report.formats.entry(origin.format).or_default() += 1
            }
            None => {}
        }
        for row in parsed.rows {
            let mut incoming = match row.incoming {
                Ok(incoming) => incoming,
                Err(error) => {
                    report.skip(&origin.source, row.line, &error);
                    continue;
                }
            };
            let (id, digest) = match &mut incoming {
                Incoming::Exported(history) if private && history.is_shared() => {
                    let why =
                        "it is an export of a shared memory, which cannot come in as a private one";
                    report.skip(
                        &origin.source,
                        row.line,
                        &Error::invalid(why).with_hint("import it without --private"),
                    );
                    continue;
                }
                Incoming::Exported(history) => (history.memory().clone(), String::new()),
                Incoming::Note(note) => {
                    let digest = note.digest();
                    note.content.private |= private || is_personal || note.is_personal;
                    let id = match (&note.identity, origin.seed_of(note).unwrap_or_default()) {
                        (Identity::Memory { id, .. }, _) => id.clone(),
                        (_, (source, key)) if note.content.private => {
                            MemoryId::imported_privately(source, key)
                        }
                        (_, (source, key)) => MemoryId::imported(source, key),
                    };
                    warnings.extend(
                        note.warnings
                            .drain(..)
                            .map(|warning| format!("line {}: {warning}", row.line)),
                    );
                    (id, digest)
                }
            };
            self.items.push(Item {
                origin: origin.clone(),
                line: row.line,
                id,
                digest,
                incoming,
                links: Vec::new(),
                was_renamed: false,
            });
        }
        let more = warnings
            .len()
            .checked_sub(MAX_WARNINGS_A_FILE)
            .filter(|more| *more > 0)
            .map(|more| format!("and {more} more like these"));
        report.warnings.extend(
            warnings
                .into_iter()
                .take(MAX_WARNINGS_A_FILE)
                .chain(more)
                .map(|warning| format!("{}: {warning}", origin.source)),
        );
    }
}

fn parse(file: &NoteFile, place: Place, format: Option<Format>) -> Parsed {
    let is_prose = is_document(&file.source) || file.source.ends_with(".txt");
    if format.map_or(is_prose, |format| !json::is_its_format(format)) {
        return markdown::parse(file.read(markdown::MAX_FILE_BYTES), place, format);
    }
    match file.read(MAX_JSON_BYTES) {
        Ok(bytes) => json::parse(&bytes, &file.source, format),
        Err(error) => Parsed::unreadable(Format::JsonLines, error),
    }
}
