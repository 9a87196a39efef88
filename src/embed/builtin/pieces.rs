//! Cutting a word into the pieces of a vocabulary, in the three ways that encoders use.

use std::ops::Range;

use fst::raw::{Fst, Output};
use serde::{Deserialize, Serialize};

use super::prepared::Blob;

/// Merging takes the square of a word's length, so a longer one is merged in parts.
const MAX_MERGED_CHARS: usize = 512;

/// How much less likely than the rarest piece SentencePiece takes an unknown character to be.
const UNKNOWN_PENALTY: f64 = 10.0;

/// An id, and its bytes in the word.
pub type Piece = (u32, Range<usize>);

#[derive(Serialize, Deserialize)]
pub enum Method {
    /// The longest known piece, again and again.
    WordPiece { continuing: String, max_chars: usize },
    /// Neighbours are merged, in the order in which the merges were learned.
    BytePairs,
    /// The likeliest pieces.
    Unigram { least_score: f64 },
}

/// An id in the low half. The high half has a unigram's score, or a merge's rank.
pub fn entry(id: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(id)
}

pub fn pair_key(left: u32, right: u32) -> [u8; 8] {
    entry(right, left).to_be_bytes()
}

pub struct Vocabulary {
    pub method: Method,
    /// Entries by their piece.
    pub pieces: Fst<Blob>,
    /// Entries by the pair of ids that they merge.
    pub merges: Fst<Blob>,
    pub unknown: Option<u32>,
}

impl Vocabulary {
    pub fn cut(&self, word: &str) -> Vec<Piece> {
        match &self.method {
            Method::WordPiece { continuing, max_chars } => Some(word)
                .filter(|word| word.chars().nth(*max_chars).is_none())
                .and_then(|word| self.longest_pieces(word, continuing))
                .unwrap_or_else(|| self.unknown.iter().map(|id| (*id, 0..word.len())).collect()),
            Method::BytePairs => {
                let piece = |(start, char): (usize, char)| {
                    let bytes = start..start + char.len_utf8();
                    let id = self.pieces.get(&word[bytes.clone()]).map(|it| it.value() as u32);
                    Some((id.or(self.unknown)?, bytes))
                };
                let chars: Vec<_> = word.char_indices().filter_map(piece).collect();
                chars.chunks(MAX_MERGED_CHARS).flat_map(|part| self.merged(part.into())).collect()
            }
            Method::Unigram { least_score } => self.likeliest(word, least_score - UNKNOWN_PENALTY),
        }
    }

    /// The length and entry of each piece that is `prefix` and a start of `text`, shortest first.
    fn starts_of(&self, prefix: &str, text: &str) -> Vec<(usize, u64)> {
        let (mut node, mut output, mut found) = (self.pieces.root(), Output::zero(), Vec::new());
        for (length, byte) in (1_usize..).zip(prefix.bytes().chain(text.bytes())) {
            let Some(step) = node.find_input(byte).map(|it| node.transition(it)) else { break };
            (node, output) = (self.pieces.node(step.addr), output.cat(step.out));
            if node.is_final() && length > prefix.len() {
                found.push((length - prefix.len(), output.cat(node.final_output()).value()));
            }
        }
        found
    }

    /// None if some part of the word has no piece.
    fn longest_pieces(&self, word: &str, continuing: &str) -> Option<Vec<Piece>> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        while start < word.len() {
            let prefix = if start == 0 { "" } else { continuing };
            let (length, entry) = self.starts_of(prefix, &word[start..]).pop()?;
            pieces.push((entry as u32, start..start + length));
            start += length;
        }
        Some(pieces)
    }

    fn merged(&self, mut pieces: Vec<Piece>) -> Vec<Piece> {
        let merge = |pair: &[Piece]| Some(self.merges.get(pair_key(pair[0].0, pair[1].0))?.value());
        let mut merges: Vec<_> = pieces.windows(2).map(merge).collect();
        while let Some((entry, at)) =
            merges.iter().zip(0..).filter_map(|(it, at)| Some(((*it)?, at))).min()
        {
            let (_, right) = pieces.remove(at + 1);
            pieces[at] = (entry as u32, pieces[at].1.start..right.end);
            merges.remove(at);
            for pair in at.saturating_sub(1)..merges.len().min(at + 1) {
                merges[pair] = merge(&pieces[pair..]);
            }
        }
        pieces
    }

    fn likeliest(&self, word: &str, unknown_score: f64) -> Vec<Piece> {
        // For each end, the best score of the word up to there, and the last piece on that way.
        let mut best: Vec<Option<(f64, Piece)>> = vec![None; word.len() + 1];
        for (start, char) in word.char_indices() {
            let before = best[start].as_ref().map_or(0.0, |(score, _)| *score);
            let scored = |(length, entry): (usize, u64)| {
                (length, entry as u32, f32::from_bits((entry >> 32) as u32).into())
            };
            let mut next: Vec<(usize, u32, f64)> =
                self.starts_of("", &word[start..]).into_iter().map(scored).collect();
            if next.first().is_none_or(|(length, ..)| *length != char.len_utf8()) {
                next.extend(self.unknown.map(|id| (char.len_utf8(), id, unknown_score)));
            }
            for (length, id, score) in next {
                let end = &mut best[start + length];
                if end.as_ref().is_none_or(|(known, _)| before + score > *known) {
                    *end = Some((before + score, (id, start..start + length)));
                }
            }
        }
        let (mut pieces, mut end) = (Vec::<Piece>::new(), word.len());
        while let Some((_, (id, bytes))) = best[end].take() {
            end = bytes.start;
            match pieces.last_mut() {
                Some((next, run)) if *next == id && Some(id) == self.unknown => run.start = end,
                _ => pieces.push((id, bytes)),
            }
        }
        pieces.reverse();
        pieces
    }
}
