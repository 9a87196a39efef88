//! Searching the whole repository, within a budget and once for all citations.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use memchr::memmem::Finder;

use super::tree::Tree;
use crate::code::language::{Syntax, hash, squeezed_hash, words_of};
use crate::domain::sketch::line_digest;
use crate::parallel;

/// What is read of one family of files, nearest to the first citation first.
const MAX_FILES: usize = 20_000;
const MAX_BYTES: usize = 128 << 20;

/// Larger files are generated or vendored, and are read only when they are cited.
const MAX_FILE_BYTES: usize = 2 << 20;

/// A whole line in common says more than a word.
const LINE_WEIGHT: f32 = 2.0;

/// The files of each family of languages, read when first searched.
#[derive(Default)]
pub struct Corpus(Mutex<HashMap<String, Arc<Family>>>);

pub struct Family {
    files: Vec<(String, String)>,
    signatures: OnceLock<Vec<Signature>>,
    line_digests: OnceLock<Vec<Vec<u64>>>,
    /// Whether the budget left files unread.
    pub is_partial: bool,
}

impl Corpus {
    /// The files that code from `path` could be in.
    pub fn like(&self, tree: &Tree, path: &str) -> Arc<Family> {
        let (family, mut families) =
            (Syntax::family_of(path), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        families
            .entry(family.to_owned())
            .or_insert_with(|| Arc::new(Family::read(tree, family, path)))
            .clone()
    }
}

impl Family {
    fn read(tree: &Tree, family: &str, near: &str) -> Self {
        let mut paths: Vec<&String> =
            tree.listing().iter().filter(|path| Syntax::family_of(path) == family).collect();
        paths.sort_by_cached_key(|path| {
            std::cmp::Reverse(path.bytes().zip(near.bytes()).take_while(|(a, b)| a == b).count())
        });
        let (mut files, mut bytes, mut read) = (Vec::new(), 0, 0);
        for batch in paths.chunks(2000) {
            if read >= MAX_FILES || bytes >= MAX_BYTES {
                break;
            }
            let texts = parallel::map(batch, |path| {
                tree.read_listed(path).filter(|text| text.len() <= MAX_FILE_BYTES)
            });
            bytes += texts.iter().flatten().map(String::len).sum::<usize>();
            read += batch.len();
            files.extend(
                batch.iter().zip(texts).filter_map(|(path, text)| Some(((*path).clone(), text?))),
            );
        }
        Self {
            files,
            signatures: OnceLock::new(),
            line_digests: OnceLock::new(),
            is_partial: read < paths.len(),
        }
    }

    /// The paths and texts of the files that hold `needle` to the letter.
    pub fn holding<'a>(&'a self, needle: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let finder = Finder::new(needle);
        let files = self.files.iter().map(|(path, text)| (path.as_str(), text.as_str()));
        files.filter(move |(_, text)| finder.find(text.as_bytes()).is_some())
    }

    fn signatures(&self) -> &[Signature] {
        self.signatures.get_or_init(|| parallel::map(&self.files, |(_, text)| Signature::of(text)))
    }

    /// Each file's path, and the sorted digests of its lines.
    pub fn line_digests(&self) -> impl Iterator<Item = (&str, &[u64])> {
        let of_file = |(_, text): &(String, String)| {
            let mut digests = Vec::from_iter(text.lines().filter_map(line_digest));
            digests.sort_unstable();
            digests
        };
        let digests = self.line_digests.get_or_init(|| parallel::map(&self.files, of_file));
        self.files.iter().zip(digests).map(|((path, _), digests)| (path.as_str(), &digests[..]))
    }

    /// The files with the most of these lines and their words, rare ones counting most. Each comes
    /// with its share of them, from 0 to 1.
    pub fn resembling<'a>(&self, lines: impl IntoIterator<Item = &'a String>) -> Vec<(&str, f32)> {
        let signatures = self.signatures();
        let (mut scores, mut total, mut seen) =
            (vec![0.0; signatures.len()], f32::EPSILON, HashSet::new());
        for line in lines {
            let words = words_of(line).map(|word| (hash(word), 1.0));
            for (feature, weight) in
                words.chain([(squeezed_hash(line), LINE_WEIGHT)]).filter(|(it, _)| seen.insert(*it))
            {
                let holders: Vec<usize> = (0..signatures.len())
                    .filter(|&file| signatures[file].may_hold(feature))
                    .collect();
                let rarity = ((signatures.len() + 1) as f32 / holders.len().max(1) as f32).ln();
                total += weight * rarity;
                holders.into_iter().for_each(|file| scores[file] += weight * rarity);
            }
        }
        let mut ranked: Vec<(&str, f32)> = self
            .files
            .iter()
            .zip(scores)
            .map(|((path, _), score)| (path.as_str(), score / total))
            .collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
        ranked
    }
}

/// A Bloom filter of a file's words and lines, with about a bit for each of its bytes.
struct Signature(Vec<u64>);

impl Signature {
    fn of(text: &str) -> Self {
        let mut signature = Self(vec![0; (text.len() / 32).max(16).next_power_of_two()]);
        for feature in words_of(text).map(hash).chain(text.lines().map(squeezed_hash)) {
            let (word, bits) = signature.place(feature);
            signature.0[word] |= bits;
        }
        signature
    }

    fn place(&self, feature: u64) -> (usize, u64) {
        (
            (feature >> 18) as usize & (self.0.len() - 1),
            1 << (feature & 63) | 1 << (feature >> 6 & 63) | 1 << (feature >> 12 & 63),
        )
    }

    fn may_hold(&self, feature: u64) -> bool {
        let (word, bits) = self.place(feature);
        self.0[word] & bits == bits
    }
}
