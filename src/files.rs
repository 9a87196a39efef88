//! What a folder holds, where a path really leads, and when a file was written.

use std::fs::{self, DirEntry};
use std::io;
use std::path::{Component, Path, PathBuf, Prefix};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::domain::time::Timestamp;

/// Where a path really leads.
pub trait RealPath {
    /// The absolute path without symlinks, and on Windows without the `\\?\` that git, editors and
    /// people do not understand. Unlike `dunce`, it drops that from a long path too, which would
    /// otherwise seem to lie outside its checkout; the standard library puts it back where needed.
    fn real(&self) -> io::Result<PathBuf>;
}

impl RealPath for Path {
    #[allow(clippy::disallowed_methods, reason = "this is the one place")]
    fn real(&self) -> io::Result<PathBuf> {
        let real = self.canonicalize()?;
        let Some(Component::Prefix(prefix)) = real.components().next() else { return Ok(real) };
        Ok(match (prefix.kind(), real.to_str()) {
            (Prefix::VerbatimDisk(_), Some(text)) => text.replacen(r"\\?\", "", 1).into(),
            (Prefix::VerbatimUNC(..), Some(text)) => text.replacen(r"\\?\UNC", r"\", 1).into(),
            _ => real,
        })
    }
}

/// A path below `root` with each name in the case that its folder lists. A Mac and Windows find a
/// file in any case, and a teammate's Linux only in that one.
pub fn as_listed(root: &Path, path: &str) -> String {
    // Only such a file system has the path in both cases, so the others are spared the listings.
    let ignores_case = [path.to_lowercase(), path.to_uppercase()]
        .iter()
        .all(|spelling| root.join(spelling).symlink_metadata().is_ok());
    if ignores_case { respelled(root, path) } else { path.to_owned() }
}

fn respelled(root: &Path, path: &str) -> String {
    let mut names = Vec::<String>::new();
    for typed in path.split('/') {
        let listed =
            entries(&root.join(names.join("/"))).filter_map(|it| it.file_name().into_string().ok());
        let alike = listed.filter(|name| name.to_lowercase() == typed.to_lowercase());
        names.push(alike.max_by_key(|name| name == typed).unwrap_or_else(|| typed.to_owned()));
    }
    names.join("/")
}

/// Nothing, of a folder that cannot be read.
pub fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Sorted. A folder that is not there has none.
pub fn with_extension(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut files: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|it| it == extension));
    files.sort();
    Ok(files)
}

pub fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|file| file.modified()).ok()
}

pub fn modified_at(file: &Path) -> Option<Timestamp> {
    Timestamp::from_unix_ms(modified(file)?.duration_since(UNIX_EPOCH).ok()?.as_millis() as i64)
}

#[test]
fn a_path_takes_the_case_of_the_names_on_disk() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("Src")).unwrap();
    fs::write(root.path().join("Src/Ärger.rs"), "").unwrap();
    assert_eq!(respelled(root.path(), "src/äRGER.RS"), "Src/Ärger.rs");
    assert_eq!(respelled(root.path(), "SRC/New.rs"), "Src/New.rs");
}
