//! The parts of a memory that several commands print.

use engmem::internal::Cause;
use engmem::{Citation, CitationState, Home, Memory, Outlook, SignKind};

use super::Context;
use super::note::Note;
use super::output::{BAD, BOLD, DIM, DOUBTFUL, GOOD, Output};
use crate::labels;
use crate::text::{lines, preview, printable};

const MAX_DIFF_LINES: usize = 60;

/// The one word for how far to trust a memory or a claim, padded to `width`.
pub fn outlook(out: &Output, outlook: Outlook, width: usize) -> String {
    let style = match outlook {
        Outlook::Outdated => BAD,
        Outlook::Doubtful => DOUBTFUL,
        Outlook::Unaffected => GOOD,
        _ => DIM,
    };
    out.paint(style, format!("{outlook:width$}"))
}

/// Prints a memory's first `limit` signs. A contradiction is left to [`opponents`], which quotes the other side.
pub fn signs(out: &mut Output, memory: &Memory, limit: usize) {
    for sign in memory.signs.iter().filter(|sign| sign.kind != SignKind::Contradicted).take(limit) {
        note(out, &Note::for_sign(sign, &memory.statement));
    }
}

pub fn note(out: &mut Output, note: &Note) {
    let mark = if note.is_certain { out.paint(BAD, "✗") } else { out.paint(DOUBTFUL, "?") };
    out.line(format!("  {mark} {}", printable(&note.to_string())));
    if let Some(sentence) = &note.sentence {
        out.line(format!("    {}", out.paint(DIM, sentence)));
    }
    if let Some(fix) = &note.fix {
        out.line(format!("    {}", out.paint(GOOD, labels::fix(fix))));
    }
    diff(out, note.diff.as_deref());
}

/// Prints the lines that some fixes would change, wrapped, since a paragraph may be one line.
pub fn correction(out: &mut Output, diff: Option<String>) {
    for line in diff.iter().flat_map(|diff| diff.lines().skip(2)) {
        if let Some((sign @ ("-" | "+"), text)) = line.split_at_checked(1) {
            changed(out, sign, text);
        }
    }
}

fn changed(out: &mut Output, sign: &str, text: &str) {
    for line in lines(text, out.width.map(|width| width.saturating_sub(8))) {
        let line = out.paint(if sign == "-" { BAD } else { GOOD }, format!("{sign} {line}"));
        out.line(format!("    {} {line}", out.paint(DIM, "│")));
    }
}

pub fn cause(out: &mut Output, cause @ Cause { key, sign, .. }: &Cause) {
    let style = if sign.outlook == Outlook::Outdated { BAD } else { DOUBTFUL };
    let key = out.paint(BOLD, key);
    let count = labels::members(cause);
    let text = out.paint(style, labels::sign(sign, ""));
    out.line(format!("Cause {key}, {count}: {text}{}", out.paint(DIM, labels::culprit(sign))));
}

/// The line that opens a memory: its id, what it is, and how far to trust it.
pub fn heading(out: &Output, memory: &Memory) -> String {
    let mut parts = vec![outlook(out, memory.outlook, 0), memory.kind.to_string()];
    parts.extend(labels::standing(memory).into_iter().map(|word| out.paint(DOUBTFUL, word)));
    parts.extend(labels::traits(memory).into_iter().map(String::from));
    parts.extend(memory.home.as_ref().map(|home| out.paint(BOLD, printable(&home.repository))));
    format!("{}  {}", out.paint(BOLD, &memory.short_id), parts.join(" · "))
}

/// Stored text behind a margin, so that none of its lines can pass for one of engmem's.
pub fn quote(out: &mut Output, indent: usize, text: &str) {
    let margin = out.paint(DIM, "│");
    for line in lines(text, out.width.map(|width| width - indent - 2)) {
        out.line(format!("{:indent$}{margin} {line}", "").trim_end());
    }
}

/// Prints where a citation's code is now, without its diff.
pub fn citation(out: &mut Output, citation: &Citation) {
    if citation.valid {
        let how = match citation.state {
            CitationState::Intact => String::new(),
            _ if citation.place() == citation.pinned_place => "  reformatted".into(),
            _ => format!("  moved from {}", citation.pinned_place),
        };
        let place = printable(&citation.place());
        out.line(format!("  {} {place}{}", out.paint(GOOD, "✓"), out.paint(DIM, how)));
    } else {
        note(out, &Note { diff: None, ..Note::for_citation(citation) });
    }
    citation.url.iter().for_each(|url| out.line(format!("    {}", out.paint(DIM, url))));
}

/// A status from the catalog is not today's, so it says whose it is.
fn last_check(out: &mut Output, memory: &Memory) {
    if let Some(Home { checked_at: Some(at), checked_commit: Some(commit), .. }) = &memory.home {
        let words = format!("  from the catalog, as checked on {} at commit {commit:.7}", at.day());
        out.styled(DIM, printable(&words));
    }
}

pub fn citations(out: &mut Output, memory: &Memory) {
    signs(out, memory, usize::MAX);
    memory.citations.iter().for_each(|each| citation(out, each));
    opponents(out, memory, &[]);
    last_check(out, memory);
}

/// Prints the memories that contradict this one or have replaced it.
fn opponents(out: &mut Output, memory: &Memory, beside: &[Memory]) {
    for (words, others) in
        [("contradicted by", &memory.contradicted_by), ("superseded by", &memory.superseded_by)]
    {
        for other in others.iter().filter(|other| beside.iter().all(|shown| shown.id != other.id)) {
            out.line(format!("  {} {}:", out.paint(BAD, format!("! {words}")), other.short_id));
            quote(out, 4, &preview(&other.statement, 300));
        }
    }
}

/// What approving it would do to other words.
pub fn pending(out: &mut Output, memory: &Memory) {
    let mark =
        |out: &Output, words: String| format!("  {}", out.paint(DOUBTFUL, printable(&words)));
    for (words, others) in [
        ("approving it replaces", &memory.replaces),
        ("it waits to be replaced by the draft", &memory.corrections),
    ] {
        for other in others {
            out.line(mark(out, format!("→ {words} {}:", other.short_id)));
            quote(out, 4, &other.statement);
        }
    }
    if let Some(proposal) = &memory.agent_proposal {
        out.line(mark(out, format!("→ {}", labels::proposal(proposal))));
        proposal.note.iter().for_each(|note| quote(out, 4, note));
        for passage in &proposal.passages {
            changed(out, "-", &passage.old);
            changed(out, "+", &passage.new);
        }
    }
    if let Some(words) = labels::overtaken(memory) {
        out.line(format!("  {}", out.paint(BAD, format!("! {words}"))));
    }
}

pub fn rival_edits(out: &mut Output, memory: &Memory) {
    for rival in &memory.rival_edits {
        let (field, by, day) = (&rival.field, &rival.by, rival.at.day());
        out.styled(
            BAD,
            format!("  ! rival edit {:.12} of the {field}, by {by} on {day}:", rival.event),
        );
        quote(out, 4, &labels::rival_value(rival));
    }
}

/// One memory as an object, and several as an array.
pub fn one_or_all(out: &mut Output, memories: &[Memory], print: fn(&mut Output, &Memory)) {
    match memories {
        [memory] => out.result(memory, print),
        _ => out.result(&memories, |out, memories| {
            memories.iter().for_each(|memory| print(out, memory))
        }),
    }
}

pub fn new_status(out: &mut Output, memory: &Memory) {
    out.line(format!(
        "{}  {}: {}",
        memory.short_id,
        labels::status_word(memory.status),
        preview(&memory.statement, 60)
    ));
}

/// Prints a citation's diff, if there is one, without its file names.
pub fn diff(out: &mut Output, diff: Option<&str>) {
    diff_lines(out, diff.unwrap_or_default(), MAX_DIFF_LINES);
}

pub fn diff_lines(out: &mut Output, diff: &str, limit: usize) {
    let margin = out.paint(DIM, "│");
    let lines: Vec<&str> = diff.lines().skip(2).collect();
    for line in lines.iter().take(limit) {
        let style = match line.as_bytes().first() {
            Some(b'+') => GOOD,
            Some(b'-') => BAD,
            _ => DIM,
        };
        out.line(format!("    {margin} {}", out.paint(style, line)));
    }
    if lines.len() > limit {
        out.styled(DIM, format!("    … {} more lines; --json has them all", lines.len() - limit));
    }
}

pub fn memory(out: &mut Output, memory: &Memory) {
    out.line(heading(out, memory));
    quote(out, 2, &memory.statement);
    citations(out, memory);
}

/// Prints a memory in full. The memories that are shown `beside` it are not quoted again.
pub fn memory_with_diffs(out: &mut Output, memory: &Memory, beside: &[Memory]) {
    out.line(heading(out, memory));
    quote(out, 2, &memory.statement);
    signs(out, memory, usize::MAX);
    for each in &memory.citations {
        citation(out, each);
        diff(out, each.diff.as_deref());
    }
    opponents(out, memory, beside);
    pending(out, memory);
    last_check(out, memory);
}

/// One line for each memory, and one for its gravest sign.
pub fn table(out: &mut Output, memories: &[Memory]) {
    let standing = |memory: &Memory| match &labels::standing(memory)[..] {
        [] => memory.kind.to_string(),
        words => format!("{} ({})", memory.kind, words.join(", ")),
    };
    let widest = |width: &dyn Fn(&Memory) -> usize| memories.iter().map(width).max().unwrap_or(0);
    let id_width = widest(&|memory| memory.short_id.len());
    let outlook_width = widest(&|memory| memory.outlook.as_str().len());
    let kind_width = widest(&|memory| standing(memory).len());
    let room = out.width.map_or(120, |width| {
        width.saturating_sub(id_width + outlook_width + kind_width + 6).max(20)
    });
    for memory in memories {
        out.line(format!(
            "{}  {}  {:kind_width$}  {}",
            out.paint(BOLD, format!("{:id_width$}", memory.short_id)),
            outlook(out, memory.outlook, outlook_width),
            standing(memory),
            preview(&memory.statement, room),
        ));
        signs(out, memory, 1);
    }
}

/// Says why an answer is empty, so that a store in the wrong place does not pass for no match.
pub fn explain_emptiness(context: &mut Context, otherwise: &str) {
    if context.engmem.path().exists() {
        return context.out.remark(otherwise);
    }
    context.out.remark(format!("There is no store yet at {}.", context.engmem.path().display()));
    context.out.hint("`engmem store` or `engmem import` creates it");
}
