//! BERT's tokenizer, put together so that it loads in a few milliseconds.
//!
//! The loader of `tokenizers` takes 30 ms for the default model, which is half as long as a whole
//! `find`, most of it on a vocabulary in both directions. That library's normalizer and splitting are
//! used as they are, and a test holds the two to the same tokens.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::hash::BuildHasher;
use std::ops::Range;
use std::path::Path;

use foldhash::quality::FixedState;
use serde::Deserialize;
use serde::de::{MapAccess, Visitor};
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::{Normalizer, OffsetType, PreTokenizedString, PreTokenizer, Token};

use super::failure;
use crate::domain::error::Result;

pub struct WordPieces {
    normalizer: BertNormalizer,
    model: Model,
    pub unknown: u32,
    /// What goes before and after each text.
    pub ends: [u32; 2],
}

#[derive(Deserialize)]
struct File {
    normalizer: BertNormalizer,
    model: Model,
}

#[derive(Deserialize)]
struct Model {
    unk_token: String,
    continuing_subword_prefix: String,
    max_input_chars_per_word: usize,
    vocab: Vocabulary,
}

/// Ids by a 64-bit hash of each piece, which spares 30,000 allocations.
struct Vocabulary(HashMap<u64, u32, FixedState>);

impl Vocabulary {
    fn key(piece: &str) -> u64 {
        FixedState::default().hash_one(piece)
    }

    fn id(&self, piece: &str) -> Option<u32> {
        self.0.get(&Self::key(piece)).copied()
    }
}

impl<'de> Deserialize<'de> for Vocabulary {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(HashMap::with_capacity_and_hasher(
            1 << 15,
            FixedState::default(),
        )))
    }
}

impl<'de> Visitor<'de> for Vocabulary {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("word pieces and their ids")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        #[derive(Deserialize)]
        struct Piece<'a>(#[serde(borrow)] Cow<'a, str>);
        while let Some((Piece(piece), id)) = entries.next_entry()? {
            self.0.insert(Self::key(&piece), id);
        }
        Ok(self)
    }
}

impl WordPieces {
    pub fn load(path: &Path) -> Result<Self> {
        let not_bert = |cause: &dyn fmt::Display| {
            failure(format!("its tokenizer is not BERT's: {cause}"))
                .with_hint("give it engine = \"fastembed\" in its manifest")
        };
        let text = std::fs::read_to_string(path).map_err(failure)?;
        let File { normalizer, model } =
            serde_json::from_str(&text).map_err(|cause| not_bert(&cause))?;
        let id = |piece: &str| {
            model.vocab.id(piece).ok_or_else(|| not_bert(&format!("it has no {piece}")))
        };
        Ok(Self {
            unknown: id(&model.unk_token)?,
            ends: [id("[CLS]")?, id("[SEP]")?],
            normalizer,
            model,
        })
    }

    /// Each token's id, and its bytes in `text`.
    pub fn encode(&self, text: &str) -> Result<Vec<(u32, Range<usize>)>> {
        let mut words = PreTokenizedString::from(text);
        words.normalize(|text| self.normalizer.normalize(text)).map_err(failure)?;
        BertPreTokenizer.pre_tokenize(&mut words).map_err(failure)?;
        let unknown = |word: &str| vec![Token::new(self.unknown, String::new(), (0, word.len()))];
        words
            .tokenize(|word| Ok(self.pieces(word.get()).unwrap_or_else(|| unknown(word.get()))))
            .map_err(failure)?;
        let encoding = words.into_encoding(None, 0, OffsetType::Byte).map_err(failure)?;
        Ok(encoding
            .get_ids()
            .iter()
            .zip(encoding.get_offsets())
            .map(|(&id, &(start, end))| (id, start..end))
            .collect())
    }

    /// The longest known piece, again and again. None if some part of the word has none.
    fn pieces(&self, word: &str) -> Option<Vec<Token>> {
        if word.chars().nth(self.model.max_input_chars_per_word).is_some() {
            return None;
        }
        let (mut pieces, mut start) = (Vec::new(), 0);
        while start < word.len() {
            let prefix = if start == 0 { "" } else { &self.model.continuing_subword_prefix };
            let mut piece = [prefix, &word[start..]].concat();
            let id = loop {
                match self.model.vocab.id(&piece) {
                    _ if piece.len() == prefix.len() => return None,
                    Some(id) => break id,
                    None => piece.pop(),
                };
            };
            let end = start + piece.len() - prefix.len();
            pieces.push(Token::new(id, String::new(), (start, end)));
            start = end;
        }
        Some(pieces)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_library() {
        let letters = [
            "[UNK]", "[CLS]", "[SEP]", "a", "b", "ab", "e", "##a", "##b", "##ba", "##e", ".", "迁",
            "\"",
        ];
        let vocab: serde_json::Map<_, _> =
            (0..).zip(letters).map(|(id, piece)| (piece.into(), id.into())).collect();
        let file = serde_json::json!({
            "normalizer": { "type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "strip_accents": null, "lowercase": true },
            "pre_tokenizer": { "type": "BertPreTokenizer" },
            "model": { "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 6, "vocab": vocab },
        });
        let path = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&path, file.to_string()).unwrap();
        let (ours, theirs) = (
            WordPieces::load(path.path()).unwrap(),
            tokenizers::Tokenizer::from_file(&path).unwrap(),
        );
        let (mut random, alphabet) = (
            fastrand::Rng::with_seed(1),
            "aaabbbBÉéx .\"迁移\n\0\u{301}#".chars().collect::<Vec<_>>(),
        );
        for _ in 0..2000 {
            let text: String =
                (0..random.usize(..24)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            let wanted = theirs.encode(&*text, false).unwrap();
            let wanted = wanted
                .get_ids()
                .iter()
                .zip(wanted.get_offsets())
                .map(|(&id, &(start, end))| (id, start..end));
            assert_eq!(ours.encode(&text).unwrap(), wanted.collect::<Vec<_>>(), "{text:?}");
        }
    }
}
