//! What is kept of a file's content to find it by.

use crate::cache::{Cache, Key};
use crate::code::checkout::survey::MAX_SEARCHED_BYTES;
use crate::code::language::is_handwritten;
use crate::code::language::keys::each_term;
use crate::code::language::{Purpose, Syntax, hash, squeezed_hash, words_of};
use crate::code::question::Mark;
use crate::domain::sketch::line_digest;

/// More JSON, YAML or TOML than this is data that a program wrote, and has any statement's words.
const MAX_SETTINGS_BYTES: usize = 64 << 10;

/// A file of no more lines than this has each of their digests a second time, with this bit set.
const FEW_LINES: usize = 64;
pub const IN_SHORT_FILE: Mark = 1 << 31;

/// One way of reducing a file to marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lens {
    /// Its words and lines to the letter, by which cited lines are found.
    Words,
    /// The digests of its lines, by which a whole file is found.
    Lines,
    /// Its stems, names and numbers, by which a statement's terms are found.
    Terms,
}

impl Lens {
    /// A larger file has no marks.
    pub(super) fn max_bytes(self, path: &str) -> usize {
        if self == Self::Terms && Syntax::of(path).purpose == Purpose::Settings {
            MAX_SETTINGS_BYTES
        } else {
            MAX_SEARCHED_BYTES
        }
    }
}

/// A larger file is not found by its terms.
pub fn max_searched_bytes(path: &str) -> usize {
    Lens::Terms.max_bytes(path)
}

pub fn word_marks(text: &str) -> impl Iterator<Item = Mark> {
    words_of(text).map(|word| hash(word) as Mark)
}

pub fn line_mark(line: &str) -> Mark {
    squeezed_hash(line) as Mark
}

/// Sorted, and each once.
#[derive(Default)]
pub struct Marks(pub Vec<Mark>);

impl Marks {
    pub fn of(text: &str, lens: Lens) -> Self {
        let mut marks = Vec::new();
        match lens {
            Lens::Words => marks.extend(word_marks(text).chain(text.lines().map(line_mark))),
            Lens::Lines => {
                marks.extend(text.lines().filter_map(line_digest).map(|digest| digest as Mark));
                if marks.len() <= FEW_LINES {
                    marks.extend(marks.clone().iter().map(|mark| mark | IN_SHORT_FILE));
                }
            }
            Lens::Terms if is_handwritten(text) => each_term(text, |key| marks.push(key as Mark)),
            Lens::Terms => {}
        }
        marks.sort_unstable();
        marks.dedup();
        marks.shrink_to_fit();
        Self(marks)
    }

    pub fn has(&self, mark: Mark) -> bool {
        self.0.binary_search(&mark).is_ok()
    }

    pub fn kept(cache: &Cache, key: Key) -> Option<Self> {
        let bytes = cache.bytes(key)?;
        Some(Self(bytes.as_chunks().0.iter().copied().map(Mark::from_le_bytes).collect()))
    }

    pub fn keep(&self, cache: &Cache, key: Key) {
        cache.put_bytes(key, self.0.iter().flat_map(|mark| mark.to_le_bytes()).collect());
    }
}
