//! A `tokenizer.json`, put together so that it loads in a millisecond.
//!
//! The loader of `tokenizers` builds its vocabulary anew in each process, which takes longer than a
//! whole `find`. That library's normalizing and splitting are used as they are, and a test holds the
//! two to the same tokens. Only the names of special tokens differ: in a user's text they are text.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::ops::Range;
use std::path::Path;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use fst::raw::Fst;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokenizers::normalizer::Range::Normalized;
use tokenizers::{
    Encoding, NormalizedString, Normalizer, NormalizerWrapper, OffsetType, PostProcessor,
    PostProcessorWrapper, PreTokenizedString, PreTokenizer, PreTokenizerWrapper, Token,
};

use super::checkpoint::unsupported;
use super::pieces::{Method, Vocabulary, entry, pair_key};
use super::prepared::{Blob, Blobs, Span, Writer, damaged};
use crate::domain::encoding::text_of;
use crate::domain::error::Result;
use crate::embed::failure;

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    added_tokens: Vec<Added>,
    normalizer: Value,
    pre_tokenizer: Value,
    post_processor: PostProcessorWrapper,
    model: Model,
}

#[derive(Deserialize)]
struct Added {
    id: u32,
    content: String,
    special: bool,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Model {
    WordPiece {
        vocab: HashMap<String, u32>,
        unk_token: String,
        continuing_subword_prefix: String,
        max_input_chars_per_word: usize,
    },
    #[serde(rename = "BPE")]
    BytePairs {
        vocab: HashMap<String, u32>,
        merges: Vec<Merge>,
        unk_token: Option<String>,
        #[serde(flatten)]
        options: HashMap<String, Value>,
    },
    Unigram {
        vocab: Vec<(String, f32)>,
        unk_id: u32,
        #[serde(flatten)]
        options: HashMap<String, Value>,
    },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Merge {
    Pair(String, String),
    Spaced(String),
}

#[derive(Serialize, Deserialize)]
pub struct TokenizerIndex {
    /// The normalizer and the pre-tokenizer, as the library's JSON.
    steps: String,
    /// Texts that are one token wherever they stand, such as runs of spaces.
    whole: Vec<(String, u32)>,
    /// What goes before and after each text.
    ends: [u32; 2],
    method: Method,
    pieces: Span,
    merges: Span,
    unknown: Option<u32>,
}

type Entries = BTreeMap<Vec<u8>, u64>;

pub fn convert(path: &Path, writer: &mut Writer) -> Result<TokenizerIndex> {
    let file: File = serde_json::from_str(&text_of(&fs::read(path).map_err(failure)?)?)
        .map_err(|cause| unsupported(format!("its tokenizer: {cause}")))?;
    let text = Encoding::from_tokens(vec![Token::new(0, String::new(), (0, 0))], 0);
    let framed = file.post_processor.process(text, None, true).map_err(failure)?;
    let &[first, _, last] = framed.get_ids() else {
        return Err(unsupported("its tokenizer does not put one token at each end of a text"));
    };
    let (method, unknown, pieces, merges) = file.model.entries()?;
    let mut add =
        |entries: Entries| writer.add([Fst::from_iter_map(entries).map_err(failure)?.into_inner()]);
    let whole = file.added_tokens.into_iter().filter(|it| !it.special && !it.content.is_empty());
    Ok(TokenizerIndex {
        steps: Value::from([file.normalizer, file.pre_tokenizer]).to_string(),
        whole: whole.map(|it| (it.content, it.id)).collect(),
        ends: [first, last],
        method,
        pieces: add(pieces)?,
        merges: add(merges)?,
        unknown,
    })
}

impl Model {
    /// Its method, its unknown token, its pieces and its merges.
    fn entries(self) -> Result<(Method, Option<u32>, Entries, Entries)> {
        if let Self::BytePairs { options, .. } | Self::Unigram { options, .. } = &self {
            let is_set = |value: &Value| !value.is_null() && value != false && value != "";
            if let Some((option, _)) = options.iter().find(|(_, value)| is_set(value)) {
                return Err(unsupported(format!("its tokenizer has {option}")));
            }
        }
        let id = |vocab: &HashMap<String, u32>, piece: &str| {
            let absent = || unsupported(format!("its tokenizer has no {piece}"));
            vocab.get(piece).copied().ok_or_else(absent)
        };
        let plain = |vocab: HashMap<String, u32>| -> Entries {
            vocab.into_iter().map(|(piece, id)| (piece.into(), entry(id, 0))).collect()
        };
        Ok(match self {
            Self::WordPiece {
                vocab,
                unk_token,
                continuing_subword_prefix: continuing,
                max_input_chars_per_word: max_chars,
            } => {
                let unknown = id(&vocab, &unk_token)?;
                (
                    Method::WordPiece { continuing, max_chars },
                    Some(unknown),
                    plain(vocab),
                    [].into(),
                )
            }
            Self::BytePairs { vocab, merges, unk_token, .. } => {
                let merge = |(merge, rank): (&Merge, u32)| {
                    let (left, right) = match merge {
                        Merge::Pair(left, right) => (left.as_str(), right.as_str()),
                        Merge::Spaced(both) => both.split_once(' ').unwrap_or((both, "")),
                    };
                    let key = pair_key(id(&vocab, left)?, id(&vocab, right)?);
                    Ok((key.into(), entry(id(&vocab, &[left, right].concat())?, rank)))
                };
                let merges = merges.iter().zip(0..).map(merge).collect::<Result<_>>()?;
                let unknown = unk_token.map(|token| id(&vocab, &token)).transpose()?;
                (Method::BytePairs, unknown, plain(vocab), merges)
            }
            Self::Unigram { vocab, unk_id, .. } => {
                let least_score = vocab.iter().fold(0.0, |least, it| it.1.min(least)).into();
                // Special tokens score 0, which no piece of text can.
                let pieces = vocab.into_iter().zip(0..).filter(|((_, score), _)| *score != 0.0);
                let pieces =
                    pieces.map(|((it, score), id)| (it.into(), entry(id, score.to_bits())));
                (Method::Unigram { least_score }, Some(unk_id), pieces.collect(), [].into())
            }
        })
    }
}

pub struct Tokenizer {
    normalizer: Option<NormalizerWrapper>,
    pre_tokenizer: Option<PreTokenizerWrapper>,
    whole: AhoCorasick,
    whole_ids: Vec<u32>,
    ends: [u32; 2],
    vocabulary: Vocabulary,
}

impl Tokenizer {
    pub fn load(index: TokenizerIndex, blobs: &Blobs) -> Result<Self> {
        let TokenizerIndex { steps, whole, ends, method, pieces, merges, unknown } = index;
        let (normalizer, pre_tokenizer) = serde_json::from_str(&steps).map_err(unsupported)?;
        let (texts, whole_ids): (Vec<_>, _) = whole.into_iter().unzip();
        let whole = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build(texts)
            .map_err(failure)?;
        let fst = |span: Span| {
            let fst = Fst::new(Blob(blobs.clone(), span)).ok();
            fst.filter(|fst| fst.verify().is_ok()).ok_or_else(damaged)
        };
        let vocabulary = Vocabulary { method, pieces: fst(pieces)?, merges: fst(merges)?, unknown };
        Ok(Self { normalizer, pre_tokenizer, whole, whole_ids, ends, vocabulary })
    }

    pub fn knows(&self, id: u32) -> bool {
        self.vocabulary.unknown != Some(id)
    }

    /// What the model reads of `text`, with the tokens at its ends: at most `window` ids.
    pub fn ids(&self, text: &str, window: usize) -> Result<Vec<u32>> {
        let own = self.encode(text)?.into_iter().map(|(id, _)| id).take(window - self.ends.len());
        Ok([self.ends[0]].into_iter().chain(own).chain([self.ends[1]]).collect())
    }

    /// Each token's id, and its bytes in `text`.
    pub fn encode(&self, text: &str) -> Result<Vec<(u32, Range<usize>)>> {
        let split = || {
            let mut words = PreTokenizedString::from(text);
            words.normalize(|text| self.normalizer.iter().try_for_each(|it| it.normalize(text)))?;
            words.split(|_, text| Ok(self.apart_from_whole_tokens(text)))?;
            self.pre_tokenizer.iter().try_for_each(|it| it.pre_tokenize(&mut words))?;
            words.tokenize(|word| {
                Ok(self.vocabulary.cut(word.get()).into_iter().map(token).collect())
            })?;
            words.into_encoding(None, 0, OffsetType::Byte)
        };
        let encoding = split().map_err(failure)?;
        let tokens = encoding.get_ids().iter().zip(encoding.get_offsets());
        Ok(tokens.map(|(id, (start, end))| (*id, *start..*end)).collect())
    }

    /// The stretches of `text`, with the token of each that is one.
    fn apart_from_whole_tokens(
        &self,
        text: NormalizedString,
    ) -> Vec<(NormalizedString, Option<Vec<Token>>)> {
        let (mut stretches, mut start) = (Vec::new(), 0);
        for found in self.whole.find_iter(text.get()) {
            let whole = token((self.whole_ids[found.pattern()], 0..found.len()));
            stretches.extend([(start..found.start(), None), (found.range(), Some(vec![whole]))]);
            start = found.end();
        }
        if stretches.is_empty() {
            return vec![(text, None)];
        }
        stretches.push((start..text.len(), None));
        let stretch = |(bytes, tokens)| Some((text.slice(Normalized(bytes))?, tokens));
        stretches.into_iter().filter_map(stretch).collect()
    }
}

fn token((id, bytes): (u32, Range<usize>)) -> Token {
    Token::new(id, String::new(), (bytes.start, bytes.end))
}
