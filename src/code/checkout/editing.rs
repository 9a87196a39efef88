//! The one guarded way to change a file in a checkout.

use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use super::{Checkout, MAX_FILE_BYTES, is_git_internal};
use crate::domain::encoding::text_of;
use crate::domain::error::{Error, Result};
use crate::files::RealPath;
use crate::files::entries;

/// How the name of a folder begins in which a file is being written. Release 0.2.0 named the file itself so.
const DRAFT_PREFIX: &str = ".engmem-";

impl Checkout {
    /// Where `path`, a stored form, really is or would be. A symlink is followed only within the checkout.
    pub fn writable(&self, path: &str) -> Result<PathBuf> {
        let refuse = |why: &str| {
            Error::invalid(format!("{path} {why}"))
                .with_hint("engmem changes only regular files inside the checkout")
        };
        if !Path::new(path).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(refuse("is outside the checkout"));
        }
        let wanted = self.root().join(path);
        let present =
            wanted.ancestors().find(|step| step.symlink_metadata().is_ok()).unwrap_or(self.root());
        let mut real = present.real().map_err(|_| refuse("is behind a broken symlink"))?;
        real.extend(wanted.strip_prefix(present).into_iter().flatten());
        match real.strip_prefix(self.root()) {
            Ok(inside) if is_git_internal(inside) || self.is_database(&real) => {
                Err(refuse("is one of git's or engmem's own files"))
            }
            Ok(_) => Ok(real),
            Err(_) => Err(refuse("is behind a symlink that leads out of the checkout")),
        }
    }
}

/// A file's text to the byte, for changing part of it. None if there is no such file.
pub fn read_exactly(file: &Path) -> Result<Option<String>> {
    let refuse =
        |why: &str, hint: &str| Error::invalid(format!("{} {why}", file.display())).with_hint(hint);
    match file.metadata() {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        Ok(found) if !found.is_file() => {
            return Err(refuse("is not a regular file", "move it aside"));
        }
        Ok(found) if found.len() > MAX_FILE_BYTES => {
            return Err(refuse(
                &format!("is larger than {} MiB", MAX_FILE_BYTES >> 20),
                "split it",
            ));
        }
        _ => {}
    }
    let bytes = fs::read(file).map_err(|cause| Error::io("read", file, &cause))?;
    text_of(&bytes).map_err(|error| error.about(&file.display().to_string()))?;
    let text = String::from_utf8(bytes).map(Some);
    text.map_err(|_| refuse("is UTF-16, and engmem edits only UTF-8", "save it as UTF-8"))
}

/// Gives a file new content all at once, or not at all. It keeps its permissions.
pub fn replace_file(file: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let attempt = || -> io::Result<()> {
        let folder = file.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // If a kill leaves the draft behind, git must not offer it for a commit.
        let hideaway = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempdir_in(folder)?;
        fs::write(hideaway.path().join(".gitignore"), "*\n")?;
        let draft_path = hideaway.path().join("draft");
        let mut draft = fs::File::create_new(&draft_path)?;
        if let Ok(present) = file.metadata() {
            if present.permissions().readonly() {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            draft.set_permissions(present.permissions())?;
        }
        draft.write_all(content.as_ref())?;
        draft.sync_all()?;
        drop(draft);
        fs::rename(draft_path, file)
    };
    attempt().map_err(|cause| {
        Error::io("write", file, &cause).with_hint("check its permissions, and the disk's space")
    })
}

/// What writers that were killed have left in a folder.
pub fn drafts_in(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    entries(folder).filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX))
}

/// Removes those. Nobody may be writing in the folder.
pub fn remove_drafts(folder: &Path) -> Result<()> {
    drafts_in(folder).try_for_each(|draft| {
        let path = draft.path();
        let is_folder = draft.file_type().is_ok_and(|kind| kind.is_dir());
        let removed = if is_folder { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
        removed.map_err(|cause| Error::io("remove", &path, &cause))
    })
}

/// Removes a file, and the folders below `root` that this leaves empty.
pub fn remove_file(file: &Path, root: &Path) -> Result<()> {
    fs::remove_file(file).map_err(|cause| Error::io("remove", file, &cause))?;
    let mut folders =
        file.ancestors().skip(1).take_while(|folder| folder.starts_with(root) && *folder != root);
    let _ = folders.try_for_each(fs::remove_dir);
    Ok(())
}
