//! What a pin keeps of lines that nobody chose to share: enough to know them again, and no words.
//!
//! These digests are in the log, so the way they are made must not change.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::secrets;
use super::words::parts;

/// A longer line of context is cut: it is generated, and the pin travels with every clone.
pub const MAX_CONTEXT_CHARS: usize = 200;

/// Shorter lines are in many files, and longer ones are generated.
pub const SAMPLED_LINE_BYTES: std::ops::RangeInclusive<usize> = 12..=160;

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// What stood around cited lines, as sketches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Surroundings {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub above: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub below: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<Header>,
}

impl Surroundings {
    pub fn neighbours(&self) -> impl Iterator<Item = &String> {
        self.above.iter().chain(&self.below)
    }
}

/// The line that opens the block, or the section, that cited lines are in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    pub sketch: String,
    /// Sixteen bits of the line in any layout, since taking one branch for another would call changed code valid.
    pub key: String,
}

impl Header {
    pub fn new(path: &str, line: &str) -> Self {
        let squeezed = masked(path, line).replace(char::is_whitespace, "");
        Self { sketch: sketch(path, line.trim()), key: format!("{:04x}", hash(&squeezed) >> 48) }
    }
}

/// A line with its indentation and its punctuation, and two hexadecimal digits for each word.
///
/// One guess in 256 fits any word, so a sketch confirms none. A quoted value, and anything that
/// has digits or marks inside it, counts as one word however long it is.
pub fn sketch(path: &str, line: &str) -> String {
    let code = line.trim_start();
    let indentation = line.chars().take_while(|c| matches!(c, ' ' | '\t'));
    let mut sketch: String = indentation.take(MAX_CONTEXT_CHARS).collect();
    let end = code.char_indices().nth(MAX_CONTEXT_CHARS).map_or(code.len(), |(at, _)| at);
    draw(&masked(path, &code[..end]), &mut sketch);
    sketch
}

fn masked(path: &str, line: &str) -> String {
    // A line must have the same sketch before and after its secrets are masked.
    let line = if secrets::is_masked(line) {
        secrets::mask_code(line)
    } else {
        secrets::mask_file(path, line)
    };
    // A few bits in each of several digests would add up to a test of a guess at a password.
    secrets::mask_random(&secrets::without_digests(&line))
}

fn draw(mut rest: &str, sketch: &mut String) {
    let parts_values =
        |c: char| c.is_whitespace() || QUOTES.contains(&c) || "()[]{}<>,;:=".contains(c);
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let string = QUOTES.contains(&first).then(|| after.split_once(first)).flatten();
        if let Some((inside, after)) = string {
            sketch.push(first);
            if inside.is_empty() || inside.contains(char::is_whitespace) {
                draw(inside, sketch);
            } else {
                draw_word(inside, sketch);
            }
            sketch.push(first);
            rest = after;
        } else if parts_values(first) {
            sketch.extend(Some(first).filter(|c| !c.is_whitespace()));
            rest = after;
        } else {
            let value;
            (value, rest) = rest.split_at(rest.find(parts_values).unwrap_or(rest.len()));
            draw_value(value, sketch);
        }
    }
}

/// A name is drawn word by word, so that an edit of it is still like it.
fn draw_value(value: &str, sketch: &mut String) {
    let is_mark = |c: char| c.is_ascii_punctuation();
    let core = value.trim_matches(is_mark);
    let (opening, closing) = value.split_once(core).unwrap_or_default();
    // An operator is short, and a rule repeats its marks. More than that may be a password.
    let is_operator =
        |marks: &str| marks.len() <= 3 || marks.chars().all(|c| "/*-#_.+~".contains(c));
    let joins_words = |c: char| "._-/".contains(c);
    if !is_operator(opening)
        || !is_operator(closing)
        || core.contains(|c| is_mark(c) && !joins_words(c))
    {
        return draw_word(value, sketch);
    }
    *sketch += opening;
    for step in core.split_inclusive(joins_words) {
        let name = step.trim_end_matches(joins_words);
        let words = parts(name);
        // Few enough letters could be worked out from their digest.
        if (1..=name.len() / 3).contains(&words.len()) && !name.contains(char::is_numeric) {
            for word in words {
                draw_word(word, sketch);
            }
        } else if !name.is_empty() {
            draw_word(name, sketch);
        }
        *sketch += step[name.len()..].trim_matches('_');
    }
    *sketch += closing;
}

fn draw_word(word: &str, sketch: &mut String) {
    let _ =
        write!(sketch, "{:02x}", fold(word.bytes().map(|byte| byte.to_ascii_lowercase())) >> 56);
}

/// Twenty-four bits of a line of a file that is cited whole. None if it is no line to know a file by.
pub fn line_digest(line: &str) -> Option<u64> {
    let line = line.trim();
    SAMPLED_LINE_BYTES.contains(&line.len()).then(|| hash(line) >> 40)
}

/// A digest as a pin and the store spell it.
pub fn spelled(digest: u64) -> String {
    format!("{digest:06x}")
}

/// The digests that are spelled so. They come from anyone, and what is none is left out.
pub fn parsed(digests: &[String]) -> Vec<u64> {
    digests.iter().filter_map(|digest| u64::from_str_radix(digest, 16).ok()).collect()
}

/// The digests of those lines that masking leaves alone, with that of the longest first.
pub fn sample_digests(path: &str, lines: &[String]) -> Vec<String> {
    let is_plain = |line: &&String| {
        !secrets::is_masked(&secrets::mask_unchosen(&secrets::mask_file(path, line)))
    };
    let mut lines: Vec<_> = lines.iter().filter(is_plain).collect();
    lines.sort_by_key(|line| std::cmp::Reverse(line.len()));
    lines.into_iter().filter_map(|line| line_digest(line)).map(spelled).collect()
}

/// What a pin keeps of a path that git may not track.
pub fn path_digest(path: &str) -> u64 {
    hash(path)
}

fn hash(text: &str) -> u64 {
    fold(text.bytes())
}

/// FNV-1a, stirred so that its highest bits depend on every byte. A whole repository goes through it.
fn fold(bytes: impl Iterator<Item = u8>) -> u64 {
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    });
    (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn digests_are_those_that_are_in_logs_already() {
        assert_eq!(
            sketch("a.rs", "\tlet max_size = &pool.maxSize(\"utf-8\", 3); // a b"),
            "\tb053ab=&82.53ab(\"80\",e4);//824a"
        );
        assert_eq!(Header::new("a.py", "if ready:").key, "2256");
        assert_eq!(line_digest("  import itertools").map(spelled).as_deref(), Some("28bf48"));
        assert_eq!(spelled(path_digest("src/a.rs")), "57dab089b9abd53e");
    }

    #[test]
    fn a_password_that_no_rule_knows_leaves_one_byte() {
        for place in ["open(\"ann\", \"Plum-§(tree);x\")", "ann plum§", "ann: p!u#m§$tree"] {
            let sketches = (0..3000).map(|n| sketch("a", &place.replace('§', &n.to_string())));
            assert!(sketches.collect::<HashSet<String>>().len() <= 256, "{place}");
        }
        assert_eq!(sketch("a", "x !@#$%^&*").len(), 4);
    }

    #[test]
    fn a_line_gives_the_same_sketch_in_any_layout_and_after_masking() {
        assert_eq!(sketch("a", "f( a,b )"), sketch("a", "f(a, b)"));
        for (path, line) in [(".env", "A=b".into()), ("a", format!("password={}", "Plum77"))] {
            assert_eq!(sketch(path, &line), sketch(path, &secrets::mask_file(path, &line)));
        }
    }
}
