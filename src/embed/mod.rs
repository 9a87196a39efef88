//! Text to vectors: a model's manifest, its files, and the engine that runs it.

mod builtin;
mod cache;
mod environment;
mod hub;
mod manifest;
pub mod onnx_runtime;
mod reading;
mod scale;
mod slot;
mod windows;

use std::ops::Range;
use std::sync::Arc;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::passage::Passage;
use crate::parallel;
pub use cache::ModelCache;
pub use manifest::{EngineName, Manifest};
pub use reading::Reading;
pub use scale::{FLOOR, Scale, WEAK};
pub use slot::ModelSlot;

const MAX_UNKNOWN_SHARE: f64 = 0.3;

/// The part of a statement's first vector that comes from its opening sentence, which is often a title.
const TITLE_SHARE: f32 = 0.25;

struct Token {
    bytes: Range<usize>,
    /// Whether the vocabulary has it.
    is_known: bool,
}

/// Something that can run an embedding model.
trait Engine: Send + Sync {
    /// All of the text's tokens, however many there are.
    fn tokens(&self, text: &str) -> Result<Vec<Token>>;

    /// One pooled vector for each text. A text's vector does not depend on the others.
    fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>>;
}

/// What a model is being loaded for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workload {
    /// A text or two, with someone waiting: load quickly, and do not retry a hub that just hung.
    Brief,
    /// Many texts: load more slowly to run faster.
    Sustained,
}

#[doc(hidden)]
pub struct Model {
    pub manifest: Manifest,
    engine: Box<dyn Engine>,
    /// Queries are read here. A thread that is woken gets the idle core, while a new one tends to
    /// wait for the busy one.
    thread: Arc<ThreadPool>,
}

/// A text's vector, with the model that made it.
#[derive(Clone)]
pub struct Meaning {
    pub model: Arc<Model>,
    pub vector: Vec<f32>,
}

impl Meaning {
    pub fn scale(&self) -> Scale {
        self.model.manifest.scale()
    }
}

#[doc(hidden)]
impl Model {
    /// Whether a vector of `text` would mean anything. To an English model, all Chinese looks alike.
    pub fn can_read(&self, text: &str) -> Result<bool> {
        let tokens = self.engine.tokens(text)?;
        let is_few =
            |part: usize, all: usize| (part as f64) < MAX_UNKNOWN_SHARE * all.max(1) as f64;
        let unknown = tokens.iter().filter(|token| !token.is_known).count();
        let letters = || text.chars().filter(|c| c.is_alphabetic());
        let foreign = letters().filter(|letter| self.manifest.latin_only && !is_latin(*letter));
        Ok(is_few(unknown, tokens.len()) && is_few(foreign.count(), letters().count()))
    }

    pub fn embed_query(&self, query: &str) -> Result<Vec<f32>> {
        let vectors = self.engine.embed(&[format!("{}{query}", self.manifest.query_prefix)])?;
        self.normalized(vectors.into_iter().next().unwrap_or_default())
    }

    /// The passages of each statement: at least one, and together covering all of it.
    pub fn embed_statements(&self, statements: &[&str]) -> Result<Vec<Vec<Passage>>> {
        let prefix = &self.manifest.passage_prefix;
        let room = self.manifest.window_tokens.saturating_sub(self.engine.tokens(prefix)?.len());
        let cuts = parallel::map(statements, |statement| {
            // Some tokenizers count the space before a word as part of it.
            let trimmed = |Token { bytes, .. }| {
                let own = statement
                    .get(bytes.clone())
                    .map_or(bytes.len(), |it: &str| it.trim_start().len());
                bytes.end - own..bytes.end
            };
            let tokens: Vec<_> = self.engine.tokens(statement)?.into_iter().map(trimmed).collect();
            Ok((windows::title(statement, &tokens), windows::split(statement, &tokens, room)))
        });
        let cuts: Vec<_> = cuts.into_iter().collect::<Result<_>>()?;
        let texts = statements.iter().zip(&cuts).flat_map(|(statement, (title, windows))| {
            windows
                .iter()
                .chain(title)
                .map(|range| format!("{prefix}{}", &statement[range.clone()]))
        });
        let mut vectors = self.engine.embed(&texts.collect::<Vec<_>>())?.into_iter();
        let mut next = || self.normalized(vectors.next().unwrap_or_default());
        let passages = |(title, windows): (Option<Range<usize>>, Vec<Range<usize>>)| {
            let mut passages: Vec<Passage> = windows
                .into_iter()
                .map(|range| Ok(Passage { range, vector: next()? }))
                .collect::<Result<_>>()?;
            if let (Some(_), Some(first)) = (title, passages.first_mut()) {
                let mixed = first
                    .vector
                    .iter()
                    .zip(next()?)
                    .map(|(own, title)| own + TITLE_SHARE * (title - own));
                first.vector = self.normalized(mixed.collect())?;
            }
            Ok(passages)
        };
        cuts.into_iter().map(passages).collect()
    }

    /// Fills a whole window, which shows a manifest that does not fit its weights.
    pub fn try_out(&self) -> Result<()> {
        self.embed_statements(&[&"a ".repeat(self.manifest.window_tokens * 2)])
            .map(drop)
            .map_err(|error| error.with_hint("check width and window_tokens in its manifest"))
    }

    /// A zero vector or a NaN would rank above true neighbours.
    fn normalized(&self, mut vector: Vec<f32>) -> Result<Vec<f32>> {
        let length = vector.iter().map(|component| component * component).sum::<f32>().sqrt();
        if vector.len() != self.manifest.width {
            return Err(failure(format!(
                "its vectors are {} wide, and its manifest says {}",
                vector.len(),
                self.manifest.width
            )));
        }
        if !length.is_normal() {
            return Err(failure("it gave an unusable vector"));
        }
        for component in &mut vector {
            *component /= length;
        }
        Ok(vector)
    }
}

/// The kernels spread over the pool that they run in, which costs more than it saves for one text.
fn one_thread() -> Result<ThreadPool> {
    ThreadPoolBuilder::new().num_threads(1).panic_handler(drop).build().map_err(failure)
}

fn is_latin(letter: char) -> bool {
    matches!(letter, 'A'..='\u{2af}' | '\u{1e00}'..='\u{1eff}')
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("the embedding model failed: {cause}"))
}
