//! The part of a commit's message that is worth keeping.

use std::sync::LazyLock;

use regex::Regex;

use super::wording::Wording;
use crate::code::Commit;
use crate::prose::prose_lines;

/// What fits on a card, and is read before a key is pressed.
const MAX_BODY_BYTES: usize = 900;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("it is a constant")
}

static ROUTINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)^(revert:? \x22?)?((chore|docs?|tests?|style|release|bump|merge|wip|ci|feat|add|prepare|update (dep|to v?\d))\b|v?\d+\.\d+|[\w/-]+\((deps|deps-dev|tests?|docs?|ci|release)\))",
    )
});

/// A trailer, a form's tick box or heading, a reference, or what a tool has added.
static CLUTTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)^([a-z]+(-[a-z]+)+: |[a-z]+: [!-~]+$|(fix(e[sd])?|close[sd]?|resolve[sd]?|refs?|see|related( to)?|issue|bug|cc|part of|follow[ -]up to):? *([!-~]*#\d+|https?:|[a-z]+-\d+|@)|this reverts commit \w+\.?$|reverts [!-~]+#\d+$|[-*] \[[ x]\]|#+ |-{3,}|<|https?:[!-~]+$|\(cherry picked|(?u-i:[^A-Za-z])*generated with)",
    )
});

pub fn is_by_a_bot(commit: &Commit) -> bool {
    let author = commit.author.to_lowercase();
    author.split(|c: char| !c.is_alphanumeric()).any(|word| {
        matches!(word, "bot" | "dependabot" | "renovate" | "actions" | "greenkeeper" | "weblate")
    })
}

pub fn is_routine(subject: &str) -> bool {
    ROUTINE.is_match(subject)
        || subject
            .split([' ', '`'])
            .any(|word| word.starts_with("Test") || word.starts_with("test_"))
}

/// Without the number of its pull request.
pub fn subject(commit: &Commit) -> &str {
    let line = commit.message.lines().next().unwrap_or_default().trim();
    let is_number = |(_, rest): &(&str, &str)| rest.trim_end_matches(')').parse::<u32>().is_ok();
    line.rsplit_once(" (#").filter(is_number).map_or(line, |(words, _)| words)
}

/// The paragraphs that explain, each on one line, in their author's order.
pub fn explanation(commit: &Commit) -> String {
    let body = commit.message.split_once('\n').map_or("", |(_, body)| body);
    let prose = prose_lines(body).collect::<Vec<_>>().join("\n");
    let prose = prose.split("<!--").map(|part| part.rsplit("-->").next().unwrap_or(part));
    let mut paragraphs: Vec<_> =
        prose.flat_map(|text| text.split("\n\n")).filter_map(paragraph).collect();
    paragraphs.dedup();
    let explains = |text: &String| {
        let wording = Wording::of(text);
        wording.reason + wording.harm > 0.0
    };
    let Some(first) = paragraphs.iter().position(explains) else { return String::new() };
    // The paragraph after the explanation usually says what was done, so it is kept too.
    let (mut kept, mut bytes) = (Vec::new(), 0);
    for text in paragraphs.into_iter().take(first + 2) {
        bytes += text.len();
        if bytes > MAX_BODY_BYTES {
            break;
        }
        kept.push(text);
    }
    if kept.len() > first { kept.join("\n\n") } else { String::new() }
}

/// None for a list, an example, and what only leads up to one.
fn paragraph(text: &str) -> Option<String> {
    let lines: Vec<_> = text
        .lines()
        .filter(|line| !line.trim().is_empty() && !CLUTTER.is_match(line.trim()))
        .collect();
    let is_set_apart = |line: &&str| {
        line.starts_with("    ")
            || line.starts_with(['\t', '|', '>'])
            || ["* ", "- ", "1. "].iter().any(|mark| line.trim_start().starts_with(mark))
    };
    let joined =
        lines.iter().flat_map(|line| line.split_whitespace()).collect::<Vec<_>>().join(" ");
    let is_prose = !lines.iter().any(is_set_apart) && joined.len() > 20 && !joined.ends_with(':');
    is_prose.then_some(joined)
}
