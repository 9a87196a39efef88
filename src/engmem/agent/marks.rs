//! What a session has been told, and what has happened in it.
//!
//! It is kept in a small file beside the store, and not in it: a hook runs on every tool call, and
//! must wait for neither the write lock nor the disk. Marks hold ids and digests, and no text.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use itertools::Itertools;
use serde_json::Value;

use crate::domain::id::{digest, is_lower_hex};
use crate::domain::time::Timestamp;
use crate::files;
use crate::lock::hold_lock;
use crate::store::sibling;

const KEPT_SECONDS: i64 = 14 * 86_400;

/// A call that has not come after this long was probably turned down.
const CALL_SECONDS: i64 = 30;

/// The default remembers nothing, which is what a session without an id gets.
#[derive(Default)]
pub struct Marks {
    /// Locked, so that hooks that run at once take turns.
    file: Option<File>,
    /// One a line in that file.
    marks: HashSet<String>,
    /// A file whose time says when the session last looked for edits. It is read from the same
    /// clock as the times of the edited files.
    clock: Option<PathBuf>,
    /// The name of the file.
    name: String,
}

impl Marks {
    pub fn open(store: &Path, session: &str) -> io::Result<Self> {
        Self::named(store, digest(&[session]))
    }

    /// Those of the session that has just announced a call with these arguments, if only one has.
    pub fn of_call(store: &Path, arguments: &Value, now: Timestamp) -> Option<Self> {
        let announcements = announcements(store, arguments);
        let lines = fs::read_to_string(&announcements).ok()?;
        fs::remove_file(announcements).ok()?;
        let recent = |line: &str| {
            let (name, at) = line.split_once(' ')?;
            let age = now.unix_seconds().saturating_sub(at.parse().ok()?);
            (age <= CALL_SECONDS && is_lower_hex(name)).then(|| name.to_owned())
        };
        Self::named(store, lines.lines().filter_map(recent).all_equal_value().ok()?).ok()
    }

    /// A client tells its hooks which session makes a call, and does not tell the server.
    pub fn announce_call(&self, store: &Path, arguments: &Value, now: Timestamp) {
        let path = announcements(store, arguments);
        if self.remembers() && !path.is_symlink() {
            let line = format!("{} {}\n", self.name, now.unix_seconds());
            let append =
                |mut file: File| file.seek(SeekFrom::End(0)).and(file.write_all(line.as_bytes()));
            // At worst, something is said twice.
            let _ = hold_lock(&path).map(append);
        }
    }

    fn named(store: &Path, name: String) -> io::Result<Self> {
        let folder = sibling(store, "-sessions");
        let path = folder.join(&name);
        let clock = path.with_extension("looked");
        if [&folder, &path, &clock].iter().any(|path| path.is_symlink()) {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        fs::create_dir_all(&folder)?;
        let (mut file, mut lines) = (hold_lock(&path).map_err(io::Error::other)?, String::new());
        // This leaves it at its end, where new marks go.
        file.read_to_string(&mut lines)?;
        if !clock.exists() {
            fs::write(&clock, "\n")?;
        }
        let marks = lines.lines().map(str::to_owned).collect();
        Ok(Self { file: Some(file), marks, clock: Some(clock), name })
    }

    pub fn remembers(&self) -> bool {
        self.file.is_some()
    }

    pub fn has(&self, mark: &str) -> bool {
        self.marks.contains(mark)
    }

    /// The rest of each mark that begins so, sorted.
    pub fn after(&self, start: &str) -> Vec<&str> {
        let mut rests: Vec<_> = self.marks.iter().filter_map(|it| it.strip_prefix(start)).collect();
        rests.sort_unstable();
        rests
    }

    pub fn add(&mut self, marks: impl IntoIterator<Item = String>) {
        let new = marks.into_iter().filter(|mark| self.marks.insert(mark.clone()));
        let lines: String = new.map(|mark| mark + "\n").collect();
        // At worst, something is said twice.
        self.file.take_if(|file| file.write_all(lines.as_bytes()).is_err());
    }

    pub fn retain(&mut self, is_kept: impl Fn(&str) -> bool) {
        let kept: Vec<_> = self.marks.drain().filter(|mark| is_kept(mark)).collect();
        self.file.take_if(|file| file.set_len(0).and_then(|()| file.rewind()).is_err());
        self.add(kept);
    }

    /// The time by the files' own clock.
    pub fn now(&self) -> Option<SystemTime> {
        self.look();
        files::modified(self.clock.as_ref()?)
    }

    /// Notes that the session is looking for edits now, and says when it last did.
    pub fn look(&self) -> Option<SystemTime> {
        let clock = self.clock.as_ref()?;
        let last = files::modified(clock);
        fs::write(clock, "\n").ok().and(last)
    }
}

fn announcements(store: &Path, arguments: &Value) -> PathBuf {
    let mut arguments = arguments.clone();
    arguments.sort_all_objects();
    sibling(store, "-sessions").join(digest(&[&arguments.to_string()])).with_extension("call")
}

pub fn remove_old_sessions(store: &Path, now: Timestamp) {
    for entry in files::entries(&sibling(store, "-sessions")) {
        let written = files::modified_at(&entry.path());
        if written.is_some_and(|at| at.unix_seconds() < now.unix_seconds() - KEPT_SECONDS) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
