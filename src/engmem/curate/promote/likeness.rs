//! Which of many passages is most like a text: by meaning with a model, and by words without one.

use std::collections::{HashMap, HashSet};

use crate::domain::error::Result;
use crate::embed::Model;
use crate::search::Query;

/// More passages than this take too long to embed, so their words narrow them down first.
const MAX_EMBEDDED: usize = 200;
const SHORTLIST: usize = 12;

/// The start of a passage says what it is about.
const READ_BYTES: usize = 500;
const STEM_CHARS: usize = 5;

pub struct Passages<'m> {
    model: Option<&'m Model>,
    texts: Vec<String>,
    stems: Vec<HashSet<String>>,
    vectors: HashMap<usize, Vec<f32>>,
}

fn stems(text: &str) -> HashSet<String> {
    let terms = Query::parse(&text[..text.floor_char_boundary(READ_BYTES * 4)])
        .map(|query| query.terms)
        .unwrap_or_default();
    terms.into_iter().map(|term| term.text.chars().take(STEM_CHARS).collect()).collect()
}

impl<'m> Passages<'m> {
    pub fn new(texts: Vec<String>, model: Option<&'m Model>) -> Self {
        Self {
            model,
            stems: texts.iter().map(|text| stems(text)).collect(),
            texts,
            vectors: HashMap::new(),
        }
    }

    /// Positions, best first, each with its nearness, or else the cosine of the sets of words.
    pub fn like(&mut self, text: &str) -> Result<Vec<(usize, f64)>> {
        let own = stems(text);
        let shared = |other: &HashSet<String>| {
            own.intersection(other).count() as f64
                / ((own.len() * other.len()).max(1) as f64).sqrt()
        };
        let mut ranked: Vec<(usize, f64)> = self.stems.iter().map(shared).enumerate().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let Some(model) = self.model else { return Ok(ranked) };
        ranked.truncate(if ranked.len() > MAX_EMBEDDED { SHORTLIST } else { MAX_EMBEDDED });
        let new: Vec<usize> = ranked
            .iter()
            .map(|(position, _)| *position)
            .filter(|position| !self.vectors.contains_key(position))
            .collect();
        let starts: Vec<&str> = new
            .iter()
            .map(|position| self.texts[*position].as_str())
            .chain([text])
            .map(|text| &text[..text.floor_char_boundary(READ_BYTES)])
            .collect();
        let mut vectors: Vec<Vec<f32>> = model
            .embed_statements(&starts)?
            .into_iter()
            .map(|passages| {
                passages.into_iter().next().map(|first| first.vector).unwrap_or_default()
            })
            .collect();
        let wanted = vectors.pop().unwrap_or_default();
        self.vectors.extend(new.into_iter().zip(vectors));
        for (position, score) in &mut ranked {
            *score = self.vectors.get(position).map_or(0.0, |vector| {
                let cosine = vector.iter().zip(&wanted).map(|(a, b)| f64::from(a * b)).sum();
                model.manifest.scale().nearness(cosine)
            });
        }
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(ranked)
    }
}
