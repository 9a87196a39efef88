//! Which content each file of a working tree has. Only a file whose times have changed is read.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};

use super::stamp::{stamp_at, stamp_of};
use super::{Checkout, Entry};
use crate::cache::{Key, Map};
use crate::code::language::SourceFile;

/// Larger files are generated or vendored, and are read only when they are cited.
pub const MAX_SEARCHED_BYTES: usize = 2 << 20;

/// Opening a file takes as long as reading so many bytes, and keeping one path takes ten times so many.
const OPENING_BYTES: usize = 8 << 10;
const KEEPING_BYTES: usize = 32;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Content {
    pub digest: u64,
    pub bytes: usize,
}

impl Content {
    pub fn of(file: &SourceFile) -> Option<Self> {
        Some(Self { digest: u64::from_str_radix(file.digest(), 16).ok()?, bytes: file.text.len() })
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Seen {
    stamp: Option<Key>,
    content: Option<Content>,
}

pub struct Survey {
    checkout: Checkout,
    /// Sorted.
    pub paths: Vec<String>,
    /// By path.
    positions: OnceLock<Map<Key, usize>>,
    seen: Vec<OnceLock<Seen>>,
    /// By path.
    seen_before: OnceLock<Map<Key, Seen>>,
    /// What it cost to read the files that had changed, in bytes.
    news: AtomicUsize,
}

impl Survey {
    pub fn of(checkout: &Checkout) -> Self {
        let paths = checkout.list_files();
        let seen = vec![OnceLock::new(); paths.len()];
        Self {
            checkout: checkout.clone(),
            paths,
            positions: OnceLock::new(),
            seen,
            seen_before: OnceLock::new(),
            news: AtomicUsize::new(0),
        }
    }

    /// Among the paths. A read of many memories asks this thousands of times.
    pub fn position(&self, path: &str) -> Option<usize> {
        let by_path = || self.paths.iter().map(Key::quick).zip(0..).collect();
        let position = *self.positions.get_or_init(by_path).get(&Key::quick(path))?;
        (self.paths[position] == path).then_some(position)
    }

    /// Of the file at this position among the paths. None if it is no text, or too large to search.
    pub fn content(&self, position: usize) -> Option<Content> {
        let (path, checkout) = (self.paths.get(position)?, &self.checkout);
        let look = || {
            let entry = checkout.root().join(path).symlink_metadata().ok();
            let entry = entry.filter(|it| it.is_file() && it.len() <= MAX_SEARCHED_BYTES as u64);
            let Some(entry) = entry else { return Seen::default() };
            let (stamp, cost) = (stamp_of(&entry), OPENING_BYTES + entry.len() as usize);
            let before = self
                .seen_before
                .get_or_init(|| checkout.cache().get(self.key()).unwrap_or_default());
            let old = before.get(&Key::quick(path)).filter(|old| old.stamp == stamp);
            old.copied().unwrap_or_else(|| match checkout.read_vetted(path) {
                Ok(entry) => {
                    self.news.fetch_add(stamp.map_or(0, |_| cost), Ordering::Relaxed);
                    Seen { stamp, content: entry.file().and_then(|it| Content::of(it)) }
                }
                Err(_) => Seen::default(),
            })
        };
        self.seen[position].get_or_init(look).content
    }

    /// The file at this position. If it is as it was seen, its digest need not be worked out again.
    pub fn read(&self, position: usize) -> Option<Entry> {
        let path = self.paths.get(position)?;
        let entry = self.checkout.read_vetted(path).ok()?;
        let is_same = |seen: &&Seen| {
            seen.stamp.is_some() && seen.stamp == stamp_at(&self.checkout.root().join(path))
        };
        let content = self.seen[position].get().filter(is_same).and_then(|seen| seen.content);
        if let Some((file, content)) = entry.file().zip(content) {
            file.take_digest(format!("{:016x}", content.digest));
        }
        Some(entry)
    }

    fn key(&self) -> Key {
        Key::quick(("contents", self.checkout.root()))
    }
}

/// Keeps what it has learned for the next survey, unless reading a few files again costs far less.
impl Drop for Survey {
    fn drop(&mut self) {
        let is_worth_it = *self.news.get_mut() > KEEPING_BYTES * self.paths.len();
        let Some(before) = self.seen_before.get().filter(|_| is_worth_it) else { return };
        let all = self.paths.iter().map(Key::quick).zip(&self.seen).filter_map(|(path, seen)| {
            let new = seen.get().filter(|seen| seen.stamp.is_some());
            Some((path, new.or(before.get(&path))?))
        });
        self.checkout.cache().put(self.key(), &all.collect::<Map<_, _>>());
    }
}
