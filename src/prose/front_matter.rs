//! Finding the YAML at the top of a document.

use std::ops::Range;

use crate::domain::error::{Error, Result};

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
