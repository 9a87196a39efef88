//! Which edit of a note wrote each line, and from which earlier line it was made.

use std::collections::HashSet;
use std::sync::OnceLock;

use foldhash::fast::FixedState;
use memchr::memmem::Finder;

use crate::cache::Map;
use crate::code::language::hash;
use crate::domain::words::{Word, grams, words};

/// So many lines, which share the rarest words with a line, are compared with it.
const MAX_CANDIDATES: usize = 32;

/// A line is rewrapped from three lines that together have this share of its words.
const REWRAPPED: f32 = 0.7;

/// The lines that one commit added to a note and removed from it. A blank line parts two hunks.
#[derive(Default)]
pub struct Patch {
    pub added: String,
    pub removed: String,
}

/// An index of a note's patches by line. A patch is known by its position, the newest being 0.
pub struct LineIndex {
    /// By trimmed text.
    lines: Map<String, LineHistory>,
    /// For each patch, the lines that it removed and did not put back.
    replaced: Vec<OnceLock<SimilarLines>>,
    committed: OnceLock<SimilarLines>,
}

#[derive(Default)]
struct LineHistory {
    /// How often the committed note has the line.
    count: usize,
    /// The patches that added the line to a note that lacked it, oldest first.
    writers: Vec<usize>,
}

/// The earliest version of a line that has certain words.
pub struct Origin {
    /// The patch that wrote that version.
    pub patch: usize,
    /// Whether that patch replaced a yet earlier version, which no known patch wrote.
    pub goes_further: bool,
}

impl LineIndex {
    pub fn new(patches: &[Patch]) -> Self {
        let mut lines = Map::<String, LineHistory>::default();
        for (position, patch) in patches.iter().enumerate().rev() {
            let mut counts = Map::<&str, (usize, usize)>::default();
            for line in trimmed(&patch.added) {
                counts.entry(line).or_default().0 += 1;
            }
            for line in trimmed(&patch.removed) {
                counts.entry(line).or_default().1 += 1;
            }
            for (line, (added, removed)) in counts {
                let history = lines.entry(line.to_owned()).or_default();
                if history.count == 0 && added > 0 {
                    history.writers.push(position);
                }
                history.count = history.count.saturating_sub(removed) + added;
            }
        }
        let replaced = patches.iter().map(|_| OnceLock::new()).collect();
        Self { lines, replaced, committed: OnceLock::new() }
    }

    /// Returns the patch since which the committed note has had this line.
    pub fn writer(&self, line: &str) -> Option<usize> {
        self.lines.get(line).filter(|history| history.count > 0)?.writers.last().copied()
    }

    /// Returns the committed line that has the words and from which `line` may have been made.
    pub fn committed_like(&self, patches: &[Patch], line: &str, words: &str) -> Option<&str> {
        let committed = self.committed.get_or_init(|| {
            let added = patches.iter().enumerate().flat_map(|(position, patch)| {
                trimmed(&patch.added).filter(move |line| self.writer(line) == Some(position))
            });
            SimilarLines::new(added)
        });
        committed.most_like(line, words)
    }

    /// Follows a committed line back for as long as its earlier versions have the words.
    pub fn origin<'a>(&'a self, patches: &[Patch], line: &'a str, words: &str) -> Option<Origin> {
        let mut line = line;
        let mut patch = self.writer(line)?;
        // Most lines replaced none that had their words.
        let may_go_on = |patch: usize| patches[patch].removed.contains(words);
        while let Some(earlier) = may_go_on(patch)
            .then(|| self.replaced_by(patches, patch).most_like(line, words))
            .flatten()
        {
            let writers = self.lines.get(earlier).map_or(&[][..], |history| &history.writers);
            let older = &writers[..writers.partition_point(|&writer| writer > patch)];
            let Some(&writer) = older.last() else {
                return Some(Origin { patch, goes_further: true });
            };
            line = earlier;
            patch = writer;
        }
        Some(Origin { patch, goes_further: false })
    }

    fn replaced_by(&self, patches: &[Patch], position: usize) -> &SimilarLines {
        self.replaced[position].get_or_init(|| {
            let patch = &patches[position];
            let put_back: HashSet<&str> = trimmed(&patch.added).collect();
            let removed = trimmed(&patch.removed);
            SimilarLines::new(removed.map(|line| if put_back.contains(line) { "" } else { line }))
        })
    }
}

fn trimmed(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim)
}

/// The hashes of a line's words.
type Words = HashSet<u64, FixedState>;

/// Lines in their order, with an index by word.
struct SimilarLines {
    lines: Vec<String>,
    /// Those of each line.
    words: Vec<Words>,
    by_word: Map<u64, Vec<usize>>,
}

impl SimilarLines {
    fn new<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        let lines: Vec<String> = lines.map(String::from).collect();
        let mut by_word = Map::<u64, Vec<usize>>::default();
        let words: Vec<Words> = lines.iter().map(|line| vocabulary(line)).collect();
        for (position, own) in words.iter().enumerate() {
            for word in own {
                by_word.entry(*word).or_default().push(position);
            }
        }
        Self { lines, words, by_word }
    }

    /// Returns the line that has `words` and is most like `line`, if one is like it at all.
    fn most_like(&self, line: &str, words: &str) -> Option<&str> {
        let wanted = vocabulary(line);
        let finder = Finder::new(words);
        let has_words =
            |at: &usize| words.is_empty() || occurrences(&self.lines[*at], words, &finder) > 0;
        let candidates = self.sharing(&vocabulary(words)).chain(self.sharing(&wanted));
        let scored =
            candidates.filter(has_words).filter_map(|at| Some((self.likeness(at, &wanted)?, at)));
        let (_, best) = scored.max_by(|one, other| one.0.total_cmp(&other.0))?;
        Some(&self.lines[best])
    }

    /// Returns the positions of the lines that have the rarest of these words.
    fn sharing(&self, words: &Words) -> impl Iterator<Item = usize> + use<'_> {
        let mut lists: Vec<_> = words.iter().filter_map(|word| self.by_word.get(word)).collect();
        lists.sort_by_key(|list| (list.len(), list.iter().take(MAX_CANDIDATES).sum::<usize>()));
        lists.into_iter().flatten().copied().take(MAX_CANDIDATES)
    }

    /// Returns the share of words that the line at a position has in common with `wanted`. None
    /// unless editing that line, or rewrapping it with its neighbours, could have given those words.
    fn likeness(&self, position: usize, wanted: &Words) -> Option<f32> {
        let own = &self.words[position];
        let shared = wanted.iter().filter(|word| own.contains(*word)).count();
        let is_edited = 2 * shared >= own.len().min(wanted.len())
            && (shared > 1 || own.len().max(wanted.len()) <= 3);
        let is_rewrapped = || {
            let around =
                &self.words[position.saturating_sub(1)..self.words.len().min(position + 2)];
            let kept = wanted.iter().filter(|word| around.iter().any(|it| it.contains(*word)));
            kept.count() as f32 >= REWRAPPED * wanted.len() as f32
        };
        (is_edited || is_rewrapped())
            .then(|| 2.0 * shared as f32 / (own.len() + wanted.len()) as f32)
    }
}

fn vocabulary(text: &str) -> Words {
    let mut all = Words::default();
    for word in words(text) {
        match word {
            Word::Spaced(word) => drop(all.insert(hash(word))),
            Word::Unspaced(run) => all.extend(grams(run, 2).into_iter().map(hash)),
        }
    }
    all
}

/// Counts whole occurrences: not `a.py:1` in `a.py:12`, or in `old/a.py:1`.
pub fn occurrences(text: &str, words: &str, finder: &Finder) -> usize {
    if text.len() < words.len() {
        return 0;
    }
    let goes_on = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let stands_alone = |at: &usize| {
        let (before, after) = (&text[..*at], &text[at + words.len()..]);
        let is_joined = before.ends_with(|c| goes_on(c) || c == '/') && !before.ends_with("\\n");
        !(is_joined && words.starts_with(goes_on)
            || after.starts_with(goes_on) && words.ends_with(goes_on))
    };
    finder.find_iter(text.as_bytes()).filter(stands_alone).count()
}
