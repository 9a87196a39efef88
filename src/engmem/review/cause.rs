//! Grouping the queue by what went wrong: one deleted file can explain dozens of memories.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;

use crate::domain::id::{MemoryId, digest};
use crate::domain::outlook::Sign;

/// A sign that several memories in the queue share.
#[derive(Clone, Debug, Serialize)]
pub struct Cause {
    /// What commands call it.
    pub key: String,
    /// As the first of them has it.
    pub sign: Sign,
    /// A memory has one cause at most.
    pub memories: Vec<MemoryId>,
}

impl Cause {
    /// Whether this sign of a memory is the one that they share.
    pub fn is(&self, sign: &Sign) -> bool {
        key_of(sign) == self.key
    }
}

/// Words that quote no code, such as "the cited code has changed", are one cause only in one file.
fn key_of(sign: &Sign) -> String {
    let file = sign.path.as_deref().filter(|_| sign.text.starts_with("the cited code"));
    digest(&[&sign.text, file.unwrap_or_default()])[..8].to_owned()
}

/// The gravest first, and then the largest. Of its gravest signs, a memory goes by the one that most
/// others have.
pub fn causes_of(memories: &[(&MemoryId, &[Sign])]) -> Vec<Cause> {
    let gravest: Vec<_> = memories
        .iter()
        .map(|(_, signs)| {
            let in_code = || signs.iter().filter(|sign| sign.is_about_code());
            let worst = in_code().map(|sign| sign.outlook).min();
            let signs = in_code().filter(|sign| Some(sign.outlook) == worst);
            signs.map(|sign| (key_of(sign), sign)).collect::<Vec<_>>()
        })
        .collect();
    let mut sizes = HashMap::<&str, usize>::new();
    gravest.iter().flatten().for_each(|(key, _)| *sizes.entry(key).or_default() += 1);
    let mut causes = HashMap::<&str, Cause>::new();
    for ((id, _), signs) in memories.iter().zip(&gravest) {
        if let Some((key, sign)) = signs.iter().max_by_key(|(key, _)| (sizes[key.as_str()], key)) {
            let new = || Cause { key: key.clone(), sign: (*sign).clone(), memories: Vec::new() };
            causes.entry(key).or_insert_with(new).memories.push((*id).clone());
        }
    }
    let mut causes: Vec<_> = causes.into_values().filter(|it| it.memories.len() > 1).collect();
    causes.sort_by_key(|it| (it.sign.outlook, Reverse(it.memories.len()), it.key.clone()));
    causes
}
