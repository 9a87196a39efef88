//! Finding the YAML at the top of a document, and the patterns in it that scope a rule.

use std::ops::Range;

use super::sentence::{Form, Sentence};
use crate::domain::error::{Error, Result};

/// The keys under which coding clients take the files that a rule is for.
const SCOPE_KEYS: [&str; 3] = ["paths", "globs", "applyTo"];

/// Where the YAML is, and where the body begins. None if there is no front matter.
pub fn locate(text: &str) -> Result<Option<(Range<usize>, usize)>> {
    let mut end = 0;
    let lines = text.split_inclusive('\n').map(|line| {
        end += line.len();
        (line.trim_start_matches('\u{feff}').trim_end(), end - line.len(), end)
    });
    let mut lines = lines.skip_while(|(line, ..)| line.is_empty()).peekable();
    let Some(("---", _, start)) = lines.next() else { return Ok(None) };
    let is_key = |line: &str| {
        line.split_once(':').is_some_and(|(key, _)| {
            !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-\"' \t".contains(c))
        })
    };
    let (mut has_key, mut has_text) = (false, false);
    for (line, from, to) in lines {
        if matches!(line, "---" | "...") {
            // Otherwise these are two rules, with prose between them.
            return Ok((has_key || !has_text).then_some((start..from, to)));
        }
        has_key |= is_key(line)
            && (!has_text
                || !line.contains(' ')
                || !line.split(':').next().unwrap_or_default().contains(' '));
        has_text |= !line.is_empty() && !line.starts_with('#');
    }
    if text[start..].lines().next().is_some_and(is_key) {
        Err(Error::invalid("its front matter has no closing ---").with_hint("add that line"))
    } else {
        Ok(None)
    }
}

/// A sentence for each pattern. Cursor writes `globs: *.ts`, which is no YAML, so lines are read.
pub(super) fn scopes(text: &str) -> Vec<Sentence> {
    let Ok(Some((yaml, _))) = locate(text) else { return Vec::new() };
    let mut scopes = Vec::new();
    let mut is_in_scope = false;
    for line in text[yaml].lines() {
        let mut values = line.trim_start_matches([' ', '-']);
        if let Some((key, rest)) = line.split_once(':').filter(|_| !line.starts_with([' ', '-'])) {
            is_in_scope = SCOPE_KEYS.contains(&key);
            values = rest;
        }
        let mut depth = 0;
        let is_gap = |c: char| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            c.is_whitespace() || c == ',' && depth == 0
        };
        let patterns = values.split(is_gap).take_while(|it| is_in_scope && !it.starts_with('#'));
        for pattern in patterns.map(|it| it.trim_matches(['[', ']']).trim_matches(['"', '\''])) {
            let start = pattern.as_ptr().addr() - text.as_ptr().addr();
            let mut sentence = Sentence::default();
            sentence.form = Form::Scope;
            sentence.push(pattern, start..start + pattern.len());
            scopes.extend((!pattern.starts_with('!')).then_some(sentence));
        }
    }
    scopes
}
