//! Which of a document's words say how things are now. Each cue has its case in `tests/judge/stance.md`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::document::{Block, BlockKind, Document};
use super::sentence::{Form, Sentence, Stance};
use super::silence::silencers;
use crate::domain::words::is_one_of;

/// The titles of sections that tell what was, or what may be.
const OTHER_TIME: &str = r"(?x-u) change\ ?log | release\ notes | what's\ new | breaking\ changes | \bnews$
    | ^\W*(?:(?:version|release|revision|change|document)\ )?history$
    | (?:recent|latest)\ (?:changes|updates) | ^\[?v?\d+\.\d+\.\d+
    | (?:migrat(?:ing|ion)|upgrad(?:e|ing))\ (?:from|to|guide|notes)
    | \b(?:deprecated|removed|retired|roadmap)\b";

/// The titles of sections that report on a piece of work, propose one, or show what not to do.
const REPORT: &str = r"(?x-u) \b(?:evidence|results|findings|audit)$ | \baudit\ - | ^\W*measure(?:d|ments?)\b
    | \bfiles\ (?:modified|changed|created) | \b(?:historical|superseded|incident)\b
    | \b(?:session|pr)[\ -]\#?\d | \b20\d\d-\d\d-\d\d\W*$
    | \b(?:proposed|next\ steps|opportunities|future)\b | ^\W*(?:(?:wrong|bad)\b|before:) | \baudit\ history$ | \banti-?patterns?$";

/// Patterns in which the group `it` is the stretch that has the stance. CLAUSE is the rest of one,
/// REMOVED is a verb of removal, and NAME is code, or a word that looks like it.
const CUES: [(Stance, &str); 13] = [
    (
        Stance::Example,
        r"(?<it>\b(?:e\.g\.|for (?:example|instance)|examples?(?: \w+)?:|suppose\b|imagine\b)[^)|;]*)",
    ),
    (Stance::Example, r"(?<it>\bsuch as[^)|;]*?)(?: (?:is|are) |[)|;]|$)"),
    (
        Stance::History,
        r"(?<it>CLAUSE\b(?:was|were|ha[sd] been|have been|got|will be) (?:since |later |now )?(?:REMOVED|moved|migrated)\b)",
    ),
    (
        Stance::History,
        r"(?<it>CLAUSE(?:\b(?:is|are) (?:now )?gone|\bno longer (?:exists?|used)|\b(?:is|are) (?:all |both |now )?(?:absent from|REMOVED(?:[.,;:]|$))|\(since (?:moved|migrated|REMOVED)\b|[(:;-] *(?:\w+ )?REMOVED(?: by [a-z]*[ #-]*\d| in\b|[).]|$)))",
    ),
    (
        Stance::History,
        r"(?:\b(?:we|i|they|it|has|have|had)|\d) (?:REMOVED|moved|migrated) (?<it>CLAUSE?)(?: (?:to|with|by|into|for) |[,;)|]|$)",
    ),
    (
        Stance::History,
        r"(?<it>^\W*(?:REMOVED(?: [a-z]+){0,3}|[^:]*\b(?:was|were) REMOVED(?: too)?):.*)",
    ),
    (Stance::History, r"(?:^\W*|\bthe |\bnow-)REMOVED (?:the )?(?<it>NAME)"),
    (Stance::History, r"(?<it>(?:\b(?:we|i|they|it|this|there)|NAME) used to CLAUSE)"),
    (Stance::History, r"(?<it>\b(?:former|formerly|previously|originally|no longer)\bCLAUSE)"),
    (Stance::History, r"\b(?:(?:REMOVED|moved|migrated) from|was|were|replaces) (?<it>NAME|\d\S*)"),
    (
        Stance::Hedged,
        r"(?:(?:\(|, |s )like |\b(?:not|no|avoid|instead of|rather than|(?:never|not|\w+n' *t|avoid) (?:us|call|run|import|add|creat)(?:e|n?ing)?)(?: an?| the)? |\bcreate (?:an?|a new|your own) |\b(?:old|legacy|deprecated|previous|abandoned) (?:[a-z]+ ){0,2})(?<it>NAME(?:(?:,|,? n?or|,? and| /) NAME)*)",
    ),
    (
        Stance::Hedged,
        r"(?<it>.*(?:^\W*(?:evidence\b|anti-?pattern:)|\b(?:session|pr)[ -]#?\d|(?:\b(?:issue|commit) #?\d|\b20\d\d-\d\d-\d\d).*\b(?:\w{3,}ed|was|were|had)\b).*)",
    ),
    (Stance::Hedged, r"(?<it>.*\bif (?:it exists|present|one exists).*)"),
];

/// The words of a short label by which an example is not how it is done today.
const OLD_LABELS: &str = "before old bad wrong incorrect legacy deprecated previously";
const LABEL_WORDS: usize = 3;

const IRREGULAR_PAST: &str = "broke built found kept made ran taught wrote";

const DETERMINERS: &str = "a all an the this";

/// After one of these, a past tense is a participle or a condition. What "we" did still stands.
const NO_REPORT: &str = "after are be been can do does get gets has have i if is may must once \
    should that unless until we what when where which who will you";

/// A subject is at most so long.
const SUBJECT_WORDS: usize = 4;

static TITLES: LazyLock<[(Stance, Regex); 2]> = LazyLock::new(|| {
    [(Stance::History, OTHER_TIME), (Stance::Hedged, REPORT)]
        .map(|(stance, it)| (stance, Regex::new(it).expect("it is a constant")))
});

static PATTERNS: LazyLock<Vec<(Stance, Regex)>> = LazyLock::new(|| {
    let compile = |(stance, cue): &(Stance, &str)| {
        let cue = cue
            .replace("CLAUSE", r"(?:[^;:()|]|\([^()]*\))*")
            .replace("REMOVED", "(?:removed|deleted|dropped|retired|renamed|replaced)")
            .replace("NAME", r"[\w.-]*[_/.][\w./-]*\w");
        (*stance, Regex::new(&format!("(?-u){cue}")).expect("it is a constant"))
    };
    CUES.iter().map(compile).collect()
});

pub fn assign(document: &Document, sentences: &mut [Sentence]) {
    for sentence in sentences.iter_mut() {
        if matches!(sentence.form, Form::Prose | Form::Remark) {
            sentence.stances.extend(cues_in(sentence));
        }
    }
    let lists = [introduced_lists(document, sentences), old_examples(document, sentences)].concat();
    let silenced =
        silencers(document, sentences).into_iter().map(|it| (it.covers, Stance::Silenced));
    for (bytes, stance) in sections(document).into_iter().chain(lists).chain(silenced) {
        let first = sentences.partition_point(|sentence| sentence.bytes.start < bytes.start);
        for sentence in sentences[first..].iter_mut().take_while(|it| it.bytes.start < bytes.end) {
            sentence.stances.push((0..usize::MAX, stance));
        }
    }
}

/// The lists and tables that go on from a sentence that ends as a report or an example.
fn introduced_lists(document: &Document, sentences: &[Sentence]) -> Vec<(Range<usize>, Stance)> {
    let is_introduced = |list: &&Block| {
        let before = sentences.partition_point(|it| it.bytes.start < list.bytes.start);
        sentences[..before].last().is_some_and(|lead| {
            let text = lead.text.trim_end();
            // A list inside another belongs to its item, with or without a colon.
            (text.ends_with(':') || list.depth > 0)
                && lead.stance_at(text.len().saturating_sub(1)) != Stance::Asserted
        })
    };
    let is_list = |it: &&Block| matches!(it.kind, BlockKind::List | BlockKind::Table { .. });
    let lists = document.blocks.iter().filter(is_list).filter(is_introduced);
    lists.map(|list| (list.bytes.clone(), Stance::Hedged)).collect()
}

/// The blocks of code that come under a label such as "Before:".
fn old_examples(document: &Document, sentences: &[Sentence]) -> Vec<(Range<usize>, Stance)> {
    let is_old = |code: &&Block| {
        let before = sentences.partition_point(|it| it.bytes.start < code.bytes.start);
        let label = sentences[..before].last().filter(|lead| lead.form == Form::Prose);
        let words = label.into_iter().flat_map(|it| it.text.split(|c: char| !c.is_alphabetic()));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        words.len() <= LABEL_WORDS
            && words.iter().any(|word| is_one_of(OLD_LABELS, &word.to_lowercase()))
            && words.get(1).is_none_or(|word| !word.ends_with("ing") && *word != "you")
    };
    let code = document.blocks.iter().filter(|block| matches!(block.kind, BlockKind::Code { .. }));
    code.filter(is_old).map(|code| (code.bytes.clone(), Stance::Hedged)).collect()
}

fn cues_in(sentence: &Sentence) -> Vec<(Range<usize>, Stance)> {
    // A dash ends a clause. Code becomes underscores, so that it is a name and never a cue.
    let written = sentence.text.replace('—', ";  ").replace('’', "'  ").into_bytes();
    let mut text = written.to_ascii_lowercase();
    for (at, pair) in written.windows(2).enumerate() {
        if pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase() {
            text[at] = b'_';
        }
    }
    for code in &sentence.code {
        text[code.clone()].fill(b'_');
    }
    let mut found = Vec::new();
    for (stance, pattern) in PATTERNS.iter().filter(|(_, pattern)| pattern.is_match(&text)) {
        let stretches = pattern.captures_iter(&text).filter_map(|cue| cue.name("it"));
        found.extend(stretches.map(|stretch| (stretch.range(), *stance)));
    }
    let text = String::from_utf8_lossy(&text);
    let after_label = text.split_once(": ").filter(|(label, _)| !label.trim().contains(' '));
    if is_in_past_tense(after_label.map_or(&text, |(_, rest)| rest)) {
        found.push((0..usize::MAX, Stance::Hedged));
    }
    found
}

/// Whether a sentence's first verb is in the past tense, as far as its first few words tell.
fn is_in_past_tense(text: &str) -> bool {
    let words = text.split_whitespace().map(|it| it.trim_start_matches(['(', '"', '-']));
    let words: Vec<_> = words.take(SUBJECT_WORDS + 2).collect();
    let is_name = |word: &str| word.trim_end_matches('.').contains(['_', '/', '.']);
    let mut follows_subject = true;
    for (&word, &next) in words.iter().zip(words.iter().skip(1)) {
        let is_past = word.len() > 4 && word.ends_with("ed") && !word.ends_with("eed")
            || is_one_of(IRREGULAR_PAST, word);
        // Before a name it may be an adjective, as in "Run the bundled `setup.sh`".
        let has_object = is_one_of(DETERMINERS, next)
            || follows_subject && (is_name(next) || next.starts_with(char::is_numeric));
        // "It was replaced by" and "it was moved to" go on to the present.
        let is_state = is_one_of("was were had", word) && !next.ends_with("ed");
        if is_state || is_past && has_object {
            return true;
        } else if is_one_of(NO_REPORT, word) || word.ends_with([',', ':', ';', '|']) {
            return false;
        }
        follows_subject = is_name(word);
    }
    false
}

/// The sections whose titles give them a stance.
fn sections(document: &Document) -> Vec<(Range<usize>, Stance)> {
    let headings = document.headings();
    let section = |at: usize| headings[at].line.start..headings[at].content.end;
    let mut found = Vec::new();
    // An imported note has its title on a first line of its own, which is no heading.
    let first_line = document.text.split_once("\n\n").map(|(line, _)| line);
    let own_title =
        first_line.filter(|line| !line.contains(['\n', '#']) && !line.ends_with(['.', ':']));
    let titled =
        headings.iter().enumerate().map(|(at, heading)| (heading.title.as_str(), section(at)));
    for (title, bytes) in titled.chain(own_title.map(|title| (title, 0..document.text.len()))) {
        let title = title.to_lowercase();
        for (stance, titles) in TITLES.iter() {
            if titles.is_match(title.as_bytes()) {
                found.push((bytes.clone(), *stance));
            }
        }
    }
    found
}
