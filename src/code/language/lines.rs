//! Lines as bags of weighted pieces, for judging how alike two of them are.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;

use crate::domain::words::parts;

/// Punctuation is in every line, and so says little.
const PUNCTUATION_WEIGHT: f32 = 0.25;

/// A line that is not blank.
#[derive(Clone, Debug)]
pub struct Line {
    /// From 0, blank lines counted.
    pub number: usize,
    pub indentation: usize,
    /// Equal for lines that differ only in white space.
    pub key: u64,
    /// Hashes of its punctuation and of the parts of its words, in order. A word's is odd.
    pub pieces: Vec<u32>,
    sorted: Vec<u32>,
    pub weight: f32,
}

impl Line {
    /// The lines that are not blank.
    pub fn all<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<Self> {
        let written = lines.into_iter().enumerate().filter(|(_, text)| !text.trim().is_empty());
        written.map(|(number, text)| Self::new(number, text)).collect()
    }

    fn new(number: usize, text: &str) -> Self {
        let mut rest = text.trim();
        let mut pieces = Vec::with_capacity(rest.len() / 3);
        while let Some(first) = rest.chars().next() {
            let length = rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len());
            let word = &rest[..length];
            match parts(word) {
                _ if word.is_empty() && (first.is_whitespace() || first == '_') => {}
                _ if word.is_empty() => pieces.push(u32::from(first) << 1),
                parts if parts.is_empty() => pieces.push(word_piece(word)),
                parts => pieces.extend(parts.into_iter().map(word_piece)),
            }
            rest = &rest[length.max(first.len_utf8())..];
        }
        Self::of_pieces(number, text, pieces)
    }

    /// A line that is known by its sketch. It can be compared only with another such.
    pub fn of_sketch(sketch: &str) -> Self {
        let (mut pieces, mut chars) = (Vec::new(), sketch.trim().chars());
        while let Some(first) = chars.next() {
            let word =
                first.to_digit(16).and_then(|high| Some(high << 4 | chars.next()?.to_digit(16)?));
            pieces.push(word.map_or(u32::from(first) << 1, |word| word << 1 | 1));
        }
        Self::of_pieces(0, sketch, pieces)
    }

    fn of_pieces(number: usize, text: &str, pieces: Vec<u32>) -> Self {
        let mut sorted = pieces.clone();
        sorted.sort_unstable();
        Self {
            number,
            indentation: indentation(text),
            key: squeezed_hash(text),
            weight: Self::weigh(&pieces),
            pieces,
            sorted,
        }
    }

    pub fn is_word(piece: u32) -> bool {
        piece & 1 == 1
    }

    pub fn weigh<'a>(pieces: impl IntoIterator<Item = &'a u32>) -> f32 {
        pieces
            .into_iter()
            .map(|piece| if Self::is_word(*piece) { 1.0 } else { PUNCTUATION_WEIGHT })
            .sum()
    }

    /// The share of their weight that two lines have in common, from 0 to 1.
    pub fn likeness(&self, other: &Self) -> f32 {
        if self.key == other.key {
            1.0
        } else {
            Self::shared_weight(&self.sorted, &other.sorted) * 2.0
                / (self.weight + other.weight).max(f32::EPSILON)
        }
    }

    /// Of two sorted bags.
    pub fn shared_weight(one: &[u32], other: &[u32]) -> f32 {
        let (mut here, mut there, mut pieces, mut words) = (0, 0, 0, 0);
        // Following a line spends most of its time here, and no branch could be foreseen.
        while let (Some(&a), Some(&b)) = (one.get(here), other.get(there)) {
            pieces += u32::from(a == b);
            words += u32::from(a == b) & a;
            here += usize::from(a <= b);
            there += usize::from(b <= a);
        }
        words as f32 + PUNCTUATION_WEIGHT * (pieces - words) as f32
    }

    /// At least [`Self::likeness`], and far quicker to tell.
    pub fn likeness_at_most(&self, other: &Self) -> f32 {
        let shared = self.weight.min(other.weight);
        if self.key == other.key {
            1.0
        } else {
            shared * 2.0 / (self.weight + other.weight).max(f32::EPSILON)
        }
    }
}

fn word_piece(word: &str) -> u32 {
    word.bytes().fold(0x811c_9dc5_u32, |hash, byte| {
        (hash ^ u32::from(byte.to_ascii_lowercase())).wrapping_mul(0x0100_0193)
    }) << 1
        | 1
}

/// For use within one run only.
pub fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// The hash of a line without its white space.
pub fn squeezed_hash(line: &str) -> u64 {
    let written = line.bytes().filter(|byte| !byte.is_ascii_whitespace());
    hash(
        written.fold(0_u64, |hash, byte| {
            hash.wrapping_mul(0x0100_0000_01b3).wrapping_add(byte.into())
        }),
    )
}

/// Identifiers and numbers that are long enough to be worth searching for.
pub fn words_of(text: &str) -> impl Iterator<Item = &[u8]> {
    let is_separator =
        |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric() && *byte != b'_';
    text.as_bytes().split(is_separator).filter(|word| word.len() > 2)
}

pub fn indentation(line: &str) -> usize {
    line.bytes()
        .map_while(|byte| match byte {
            b' ' => Some(1),
            b'\t' => Some(8),
            _ => None,
        })
        .sum()
}
