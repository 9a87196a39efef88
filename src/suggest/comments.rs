//! Comments that warn the next person about other code.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::bytes::Regex;

use super::candidate::{Basis, SuggestedCitation, Suggestion, is_the_product, key_of};
use super::reach::{MAX_FILE_BYTES, definitions, files_in, foreign_names};
use super::wording::Wording;
use crate::code::paths::name_of;
use crate::code::{Class, Purpose, SourceFile, Tree, is_handwritten};
use crate::domain::vocabulary::Kind;
use crate::parallel;

const LENGTHS: Range<usize> = 45..600;
const WORTH_A_LOOK: f64 = 2.0;

/// What a comment gains for speaking of other code, as each that is offered does.
const REACHING: f64 = 0.5;

/// A rule such as "keep this in sync" needs no reason.
const FIRM_RULE: f64 = 2.0;

/// What a comment loses for documenting its code's use, and for each so many bytes, since a long
/// one has cues by chance.
const DOCUMENTING: f64 = 1.0;
const BYTES_A_POINT: f64 = 400.0;

/// So many of the best have the code that they name looked up, which takes a parser.
const FINALISTS: usize = 80;

/// The lines of code that are cited with a comment, at most.
const CODE_LINES: usize = 4;

/// A file without such a line is not worth splitting into tokens.
static MAY_WARN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?im-u)^[ \t]*(//|#|/?\*|--|;).*(warning|important|caution|danger|beware|careful|attention|security|gotcha|do not|don't|never|must|in sync|you (change|add|modify|update|remove)|also update|order |intentional|deliberate|purpose|by design|work ?around|critical|crucial|can't|cannot|to be|before|after|because|otherwise|avoid|prevent)").expect("it is a constant")
});

pub struct Comment {
    pub lines: Range<usize>,
    text: String,
    /// Those that may be defined in another file.
    names: Vec<String>,
    score: f64,
}

pub fn find(tree: &Tree) -> Vec<Suggestion> {
    let paths: Vec<_> = tree.listing().iter().filter(|path| is_the_product(path)).collect();
    let in_file = |path: &&String| {
        let bytes = tree.checkout.bytes_of_listed(path, MAX_FILE_BYTES)?;
        MAY_WARN.is_match(&bytes).then_some(())?;
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
        let head = text[..text.floor_char_boundary(1000)].to_lowercase();
        let is_generated = head.contains("generated") && head.contains("edit");
        (is_handwritten(&text) && !is_generated).then(|| warnings_in(&SourceFile::new(path, text)))
    };
    let found = paths.iter().zip(parallel::map(&paths, in_file));
    let mut found: Vec<_> = found
        .flat_map(|(path, comments)| comments.into_iter().flatten().map(move |it| (*path, it)))
        .collect();
    found.retain(|(path, comment)| {
        let may_reach =
            !comment.names.is_empty() || !files_in(tree, path, &comment.text).is_empty();
        may_reach && !tree.filters.apply_to(path)
    });
    found.sort_by(|(_, a), (_, b)| b.score.total_cmp(&a.score));
    found.truncate(FINALISTS);
    let names = found.iter().flat_map(|(_, comment)| &comment.names).map(String::as_str);
    let defined = definitions(tree, &paths, names.collect());
    let offer = |(path, comment): &(&String, Comment)| {
        let named = comment.names.iter().filter_map(|name| defined.get(name.as_str()).cloned());
        let files = files_in(tree, path, &comment.text).into_iter();
        let others = named.chain(files.map(|file| SuggestedCitation::of(file, None)));
        let others = others.filter(|it| it.path != **path && !tree.filters.apply_to(&it.path));
        let others = others.unique_by(|it| it.path.clone()).collect_vec();
        (!others.is_empty()).then(|| suggestion(tree, path, comment, others))?
    };
    parallel::map(&found, offer).into_iter().flatten().collect()
}

pub fn warnings_in(file: &SourceFile) -> Vec<Comment> {
    let mut is_comment = vec![None; file.line_count()];
    for token in file.tokens(&(0..file.line_count())) {
        if let Some(line) = is_comment.get_mut(token.line) {
            *line = Some(line.unwrap_or(true) && token.class == Class::Comment);
        }
    }
    // A docstring has no mark on each line.
    let is_marked =
        |line: usize| file.line(line).trim_start().starts_with(['/', '#', '*', '-', ';']);
    // Rust keeps its tests at the end of the file.
    let tests = (0..file.line_count())
        .find(|line| ["mod tests {", "mod test {"].contains(&file.line(*line)));
    let lines: Vec<_> = (0..tests.unwrap_or(file.line_count()))
        .filter(|line| is_comment[*line] == Some(true) && is_marked(*line))
        .collect();
    let comments = lines.chunk_by(|a, b| a + 1 == *b).filter_map(|run| {
        let lines = *run.first()?..run.last()? + 1;
        let text = prose(file.lines(lines.clone())).filter(|text| LENGTHS.contains(&text.len()))?;
        let wording = Wording::of(&text);
        let kinds =
            [wording.rule, wording.reason, wording.harm].iter().filter(|it| **it > 0.0).count();
        let lost = text.len() as f64 / BYTES_A_POINT
            + if documents(file, &lines, &text) { DOCUMENTING } else { 0.0 };
        let score = wording.worth() + REACHING - lost;
        let is_binding = wording.rule >= FIRM_RULE || wording.rule > 0.0 && kinds > 1;
        (is_binding && score >= WORTH_A_LOOK).then(|| Comment {
            lines,
            names: foreign_names(file, &text),
            text,
            score,
        })
    });
    comments.collect()
}

/// Whether it is a doc comment, by its marks or because it stands above a public name, as in Go.
fn documents(file: &SourceFile, lines: &Range<usize>, text: &str) -> bool {
    let below = file.lines(lines.end..file.line_count()).next().unwrap_or_default();
    let first_word = text.split(' ').next().unwrap_or_default();
    ["///", "/**", "//!"].iter().any(|mark| file.line(lines.start).trim_start().starts_with(mark))
        || first_word.len() > 2
            && below.split(|c: char| !c.is_alphanumeric()).any(|word| word == first_word)
        || below.contains("`json:")
}

/// On one line, without the comment's marks. None if some of it is code or a list.
fn prose<'l>(lines: impl Iterator<Item = &'l str>) -> Option<String> {
    let mut words = Vec::new();
    for line in lines {
        let line = line
            .trim()
            .trim_end_matches("*/")
            .trim_start_matches(['/', '#', '*', '!', ';'])
            .trim_start_matches("--");
        let bare = line.trim().trim_matches(['-', '=', '*', '#', '─']);
        if bare.ends_with(['{', '}']) || bare.ends_with(");") || bare.starts_with("```") {
            return None;
        }
        words.extend(line.split_whitespace().filter(|_| !bare.is_empty()));
    }
    Some(words.join(" ")).filter(|text| !text.ends_with(':'))
}

fn suggestion(
    tree: &Tree,
    path: &str,
    comment: &Comment,
    others: Vec<SuggestedCitation>,
) -> Option<Suggestion> {
    let (file, Comment { lines, text, score, .. }) = (tree.file(path)?, comment);
    let below = file.lines(lines.end..(lines.end + CODE_LINES).min(file.line_count()));
    let code = lines.end..lines.end + below.take_while(|line| !line.trim().is_empty()).count();
    let name = name_of(path);
    let symbol = file
        .symbol_around(&(code.start..code.start + 1))
        .filter(|_| !code.is_empty() && file.syntax().purpose == Purpose::Code);
    let place = symbol.map_or(path.to_owned(), |symbol| format!("`{}` in {name}", symbol.name));
    Some(Suggestion {
        key: key_of(&["comment", text]),
        statement: format!("{place}: {text}"),
        kind: Kind::RiskNote,
        basis: Basis::Comment,
        source: format!("the comment at {path}:{}", lines.start + 1),
        observed_at: None,
        citations: [vec![SuggestedCitation::of(path, Some(lines.start..code.end))], others]
            .concat(),
        score: *score,
    })
}
