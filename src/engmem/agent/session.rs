//! One conversation with an agent, in which each memory is brought up once.
//!
//! What a session has been told is kept in a small file beside the store, and not in it: a hook
//! runs on every tool call, and must wait for neither the write lock nor the disk.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

use super::Briefing;
use crate::domain::error::Result;
use crate::domain::id::digest;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Outlook;
use crate::engmem::Engmem;
use crate::engmem::read::Memory;
use crate::lock::hold_lock;
use crate::store::sibling;

/// In bytes. Clients cut a hook's text at 10,000 characters, or about 2,500 tokens.
const START_BUDGET: usize = 3000;
const FILE_BUDGET: usize = 4000;

/// Stands for the trouble of a memory that there was no time to check. It is above any real one.
const UNCHECKED: u8 = 4;

const KEPT_SECONDS: i64 = 14 * 86_400;

/// A conversation with a coding agent. It never loads the model or creates a store.
pub struct Session<'a> {
    engmem: &'a mut Engmem,
    /// None if the session has no id or its file cannot be had, and so remembers nothing.
    file: Option<File>,
    /// One a line in that file. They hold ids and digests, and no text.
    marks: HashSet<String>,
}

impl Engmem {
    /// The session that the client calls `id`. Hooks that run at once take turns.
    #[doc(hidden)]
    pub fn session(&mut self, id: Option<&str>) -> Session<'_> {
        let folder = sibling(self.path(), "-sessions");
        let open = |id: &str| -> io::Result<(File, String)> {
            let path = folder.join(digest(&[id]));
            if folder.is_symlink() || path.is_symlink() {
                return Err(io::ErrorKind::InvalidInput.into());
            }
            fs::create_dir_all(&folder)?;
            let (mut file, mut marks) =
                (hold_lock(&path).map_err(io::Error::other)?, String::new());
            // This leaves it at its end, where new marks go.
            file.read_to_string(&mut marks)?;
            Ok((file, marks))
        };
        let (file, marks) = id.filter(|_| self.has_store()).and_then(|id| open(id).ok()).unzip();
        let marks = marks.unwrap_or_default().lines().map(str::to_owned).collect();
        Session { engmem: self, file, marks }
    }
}

impl Session<'_> {
    /// Forgets what has been said, as the agent does when its context is cleared or compacted.
    pub fn reset(&mut self) {
        self.marks.clear();
        self.file.take_if(|file| file.set_len(0).and_then(|()| file.rewind()).is_err());
    }

    /// A short briefing. An editor may run two clients' hooks, of which only the first to ask gets it.
    pub fn start(&mut self, client: &str, now: Timestamp) -> Result<Briefing> {
        let mark = format!("briefed {}", digest(&[client]));
        if !self.engmem.has_store()
            || self.marks.iter().any(|other| other.starts_with("briefed ") && *other != mark)
        {
            return Ok(Briefing::default());
        }
        if self.file.is_some() {
            remove_old_sessions(&sibling(self.engmem.path(), "-sessions"), now);
        }
        self.mark([mark]);
        self.engmem.inspect(now, |inspector| inspector.overview(START_BUDGET))
    }

    /// The memories about these files that the session has not heard, or that have got worse since
    /// it did. Files outside the checkout are passed over.
    pub fn touch(
        &mut self,
        files: &[String],
        after_edit: bool,
        now: Timestamp,
    ) -> Result<Briefing> {
        let paths: Vec<String> =
            files.iter().filter_map(|file| self.engmem.checkout.relative(file).ok()).collect();
        if paths.is_empty() || !self.engmem.has_store() {
            return Ok(Briefing::default());
        }
        let about = self.engmem.inspect(now, |inspector| inspector.about_files(&paths))?;
        let state =
            |memory: &Memory, trouble: u8| format!("{} {} {trouble}", memory.id, memory.revision);
        let observations = self.engmem.observations.get_mut();
        let unchecked = about.iter().map(|each| &each.memory.id);
        let unchecked =
            Vec::from_iter(unchecked.filter(|id| observations.left_unchecked(id)).cloned());
        let present = |memory: &Memory| {
            state(memory, if unchecked.contains(&memory.id) { UNCHECKED } else { trouble(memory) })
        };
        // One that did not fit is not offered again for these files, or each touch would bring more.
        let here = digest(&paths.iter().map(String::as_str).collect::<Vec<_>>());
        let is_heard = |state: &str| {
            self.marks.contains(state) || self.marks.contains(&format!("{state} {here}"))
        };
        let has_just_broken =
            |memory: &Memory| (0..trouble(memory)).any(|less| is_heard(&state(memory, less)));
        let mut news: Vec<Memory> = about
            .into_iter()
            .map(|each| each.memory)
            .filter(|memory| match unchecked.contains(&memory.id) {
                true => (0..=UNCHECKED).all(|any| !is_heard(&state(memory, any))),
                false => !is_heard(&present(memory)),
            })
            .collect();
        news.sort_by_key(|memory| !has_just_broken(memory));
        let heading =
            match news.iter().filter(|memory| after_edit && has_just_broken(memory)).count() {
                0 => "This is what is known about that file.",
                1 if news[0].outlook == Outlook::Outdated => {
                    "The edit has just made the first of these notes outdated."
                }
                1 if !news[0].has_broken_citation() => {
                    "The edit has just made the first of these notes doubtful."
                }
                1 => "The edit has just made the first of these notes stale.",
                _ => "The edit has just made notes stale; they come first.",
            };
        let briefing = Briefing::of(heading, &news, news.len(), FILE_BUDGET);
        self.mark(news.iter().map(|memory| {
            if briefing.memories.contains(&memory.id) {
                present(memory)
            } else {
                format!("{} {here}", present(memory))
            }
        }));
        self.engmem.observations.get_mut().retrieved(briefing.shown(&news), now);
        Ok(briefing)
    }

    /// Adds the warnings of this request that the session has not heard. One that remembers nothing
    /// would hear them at every step, and so gets them only with something else, or `at_start`.
    pub fn with_warnings(&mut self, mut briefing: Briefing, at_start: bool) -> Briefing {
        if self.file.is_some() || at_start || !briefing.text.is_empty() {
            let mark = |warning: &String| format!("warned {}", digest(&[warning]));
            let mut warnings = self.engmem.warnings();
            warnings.retain(|warning| !self.marks.contains(&mark(warning)));
            self.mark(warnings.iter().map(mark));
            briefing.warn(&warnings);
        }
        briefing
    }

    fn mark(&mut self, marks: impl IntoIterator<Item = String>) {
        let new = marks.into_iter().filter(|mark| self.marks.insert(mark.clone()));
        let lines: String = new.map(|mark| mark + "\n").collect();
        // At worst, something is said twice.
        self.file.take_if(|file| file.write_all(lines.as_bytes()).is_err());
    }
}

/// How much the code speaks against it. A session hears of it again when this rises.
fn trouble(memory: &Memory) -> u8 {
    match memory.outlook {
        Outlook::Outdated => 3,
        _ if memory.has_signs_in_code() => 2,
        _ => u8::from(memory.has_broken_citation()),
    }
}

fn remove_old_sessions(folder: &Path, now: Timestamp) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let written = entry.metadata().and_then(|file| file.modified()).ok();
        let written = written.and_then(|at| at.duration_since(UNIX_EPOCH).ok());
        if written.is_some_and(|at| (at.as_secs() as i64) < now.unix_seconds() - KEPT_SECONDS) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use super::*;
    use crate::engmem::write::NewMemory;
    use crate::engmem::{ModelChoice, Options};

    #[test]
    fn a_hook_that_runs_out_of_time_says_what_it_left_unchecked_and_records_nothing() {
        let (folder, now) = (tempfile::tempdir().unwrap(), Timestamp::now());
        let open = || {
            Engmem::open(Options { model: ModelChoice::Off, ..Options::new(folder.path()) })
                .unwrap()
        };
        let heard = |mut engmem: Engmem| {
            let mut session = engmem.session(Some("one"));
            let briefing = session.touch(&["pool.py".into()], true, now).unwrap();
            session.with_warnings(briefing, false).text
        };
        fs::write(folder.path().join("pool.py"), "POOL_LIMIT = 4096\n").unwrap();
        let note = NewMemory::new("POOL_LIMIT is 4096.");
        open().store(&NewMemory { citations: vec!["pool.py:1".into()], ..note }, now).unwrap();
        fs::write(folder.path().join("pool.py"), "POOL_LIMIT = 17\n").unwrap();

        let mut late = open();
        late.finish_reads_by(Instant::now());
        let text = heard(late);
        assert!(text.contains("POOL_LIMIT is 4096") && !text.contains("supported"), "{text}");
        assert!(text.contains("1 memory was not checked against the code"), "{text}");
        assert!(
            open().sql("SELECT 1 FROM verdicts WHERE state = 'unchecked'").unwrap().rows.is_empty()
        );
        let text = heard(open());
        assert!(text.contains("outdated") && !text.contains("warning"), "{text}");
        assert!(!text.contains("The edit has just"), "{text}");
    }
}
