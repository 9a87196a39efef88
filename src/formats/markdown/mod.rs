//! Markdown notes: telling which kind a file is, with one module to read each.

mod adr;
mod claude;
mod cursor;
mod document;
pub mod exported;
pub mod front_matter;
mod lessons;
mod outline;
mod plain;
mod serena;
mod visible;

use super::markup::is_document;
pub use super::markup::is_markdown;
use super::{Incoming, Parsed, Row};
use crate::domain::error::Result;
use crate::domain::vocabulary::Format;
pub use adr::{goes_with_records, number as adr_number};
pub use cursor::FOLDER as CURSOR_FOLDER;
pub use document::{Document, Heading, points_to_note};
pub use lessons::{ARCHIVE, MERGED, is_its_name as is_lessons_file};
pub use outline::Outline;
pub use serena::FOLDER as SERENA_FOLDER;
pub use visible::linked_notes;

/// No note is this long, though a file of lessons may come near.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// Where a file stands among those that are being read.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub source: &'a str,
    /// The folder that was named, or else the file's own.
    pub top: &'a str,
    /// Whether a `MEMORY.md` lies beside it.
    pub has_claude_index: bool,
}

impl<'a> Place<'a> {
    /// Of a file that is read by itself.
    pub fn alone(source: &'a str) -> Self {
        Self { source, top: "", has_claude_index: false }
    }
    fn file_name(&self) -> &str {
        self.source.rsplit('/').next().unwrap_or_default()
    }

    fn stem(&self) -> &str {
        self.file_name().rsplit_once('.').map_or(self.file_name(), |(stem, _)| stem)
    }

    /// Its path below the folder of notes, without the ending.
    pub fn name(&self) -> String {
        let below =
            self.source.rsplit_once(serena::FOLDER).and_then(|(_, rest)| rest.strip_prefix('/'));
        let below = below
            .or_else(|| self.source.strip_prefix(self.top)?.strip_prefix('/'))
            .unwrap_or(self.source);
        below
            .rsplit_once('.')
            .filter(|_| is_document(below))
            .map_or(below, |(name, _)| name)
            .to_owned()
    }

    fn is_under(&self, folder: &str) -> bool {
        format!("/{}", self.source.to_lowercase()).contains(&format!("/{folder}/"))
    }
}

/// The file itself, or its folder, if its path alone suggests notes.
pub fn suggests_notes(path: &str) -> Option<&str> {
    let place = Place::alone(path);
    let folder = path.rsplit_once('/').map(|(folder, _)| folder);
    match () {
        () if place.is_under(SERENA_FOLDER) => {
            path.find(SERENA_FOLDER).map(|start| &path[..start + SERENA_FOLDER.len()])
        }
        () if lessons::is_its_name(place) => Some(path),
        () if place.file_name() == "MEMORY.md" => folder.or(Some(path)),
        () => adr::suggested_folder(place),
    }
}

pub fn parse(bytes: Result<Vec<u8>>, place: Place, format: Option<Format>) -> Parsed {
    let document = match bytes.and_then(|bytes| Document::of_note(place.source, &bytes)) {
        Ok(document) => document,
        Err(error) => return Parsed::unreadable(format.unwrap_or(Format::Markdown), error),
    };
    if let Some(rows) = exported::read(&document) {
        return Parsed::new(Format::Markdown, rows);
    }
    let format = format.unwrap_or_else(|| match () {
        () if place.is_under(serena::FOLDER) => Format::Serena,
        () if claude::is_its_file(place) => Format::Claude,
        () if cursor::is_its_file(place) => Format::Cursor,
        () if lessons::is_its_file(&document, place) => Format::Lessons,
        () if adr::is_its_file(&document, place) => Format::Adr,
        () if serena::is_its_file(&document) => Format::Serena,
        () => Format::Markdown,
    });
    let read = match format {
        Format::Serena => serena::read,
        Format::Claude => claude::read,
        Format::Cursor => cursor::read,
        Format::Adr => adr::read,
        Format::Lessons => lessons::read,
        _ => plain::read,
    };
    // These keep one flat folder, so a note goes by its file's name wherever the import began.
    let own_folder = place.source.rsplit_once('/').map(|(folder, _)| folder);
    let is_flat = matches!(format, Format::Claude | Format::Adr | Format::Lessons);
    let place = Place { top: own_folder.filter(|_| is_flat).unwrap_or(place.top), ..place };
    let mut parsed = match read(&document, place) {
        Ok(rows) => Parsed::new(format, rows),
        Err(why) => Parsed { left_out: Some(why), ..Parsed::new(format, Vec::new()) },
    };
    for row in parsed.rows.iter_mut().filter(|_| claude::is_personal(&document, place)) {
        if let Ok(Incoming::Note(note)) = &mut row.incoming {
            note.is_personal = true;
        }
    }
    // Cursor itself writes globs that YAML does not allow.
    parsed.warnings.extend((document.was_repaired && format != Format::Cursor).then(|| {
        "its front matter is not valid YAML; a value with a colon in it was read as text".to_owned()
    }));
    parsed
}

/// The rows of a file, or what it is if it holds no memory.
type Reading = std::result::Result<Vec<Row>, &'static str>;

const INDEX: &str = "an index";
const TEMPLATE: &str = "a template";
const EMPTY: &str = "empty";
