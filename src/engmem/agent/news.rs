//! A sentence that is false or may be, in few bytes, for an agent's context.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::card::{cut, inert_json};
use crate::domain::advice::name_of_sentence;
use crate::domain::id::digest;
use crate::domain::outlook::Sign;
use crate::engmem::check::CheckedClaim;
use crate::engmem::recheck::Question;

const SENTENCE_CHARS: usize = 240;

#[derive(Serialize, Deserialize)]
pub struct News {
    /// By which a session remembers that it was told.
    pub mark: String,
    /// Inert JSON.
    pub line: String,
}

impl News {
    fn new(
        subject: &str,
        line: Option<usize>,
        text: &str,
        signs: &[Sign],
        lead: Option<String>,
    ) -> Self {
        let place =
            line.map_or_else(|| format!("{subject:.12}"), |line| format!("{subject}:{line}"));
        let fixes = signs.iter().flat_map(|sign| &sign.fix).map(|fix| json!([fix.old, fix.new]));
        let facts = signs.iter().take(2).map(|sign| cut(&sign.text, SENTENCE_CHARS));
        let mut card = json!({ "in": place, "sentence": cut(text, SENTENCE_CHARS) });
        for (name, values) in
            [("now", facts.map(Value::from).collect_vec()), ("fixes", fixes.collect())]
        {
            if !values.is_empty() {
                card[name] = values.into();
            }
        }
        if let Some(place) = lead {
            card["changed"] = place.into();
        }
        Self {
            mark: format!("told {} {}", digest(&[subject]), name_of_sentence(text)),
            line: inert_json(&card),
        }
    }

    pub fn of_claim(claim: &CheckedClaim) -> Self {
        Self::new(&claim.path, Some(claim.line), &claim.text, &claim.signs, None)
    }

    pub fn of_question(question: &Question) -> Self {
        let lead = question.likeliest_change().filter(|_| question.signs.is_empty());
        Self::new(question.subject(), question.line, &question.text, &question.signs, lead)
    }
}
