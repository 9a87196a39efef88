//! A name has left the file that its sentence names, or the cited lines, though it lives on elsewhere.

use std::sync::Arc;

use crate::code::keys::{has_name, last_part};
use crate::code::paths::{ending_in, tail_of};
use crate::code::{Question, SourceFile, is_sideline};
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::judge::Judge;
use crate::judge::ground::{Source, line_ground};
use crate::judge::home::{defining_line, definitions};
use crate::judge::mention::{Kind, Mention};
use crate::judge::old_line::OldLine;
use crate::judge::presence::is_in;
use crate::judge::search::MAX_LINE_BYTES;
use crate::judge::sign::Rule;

pub const RULE: Rule = Rule("name-left");

/// So many files are read for a name's new definition.
const FILES_READ: usize = 30;

fn is_code(mention: &Mention) -> bool {
    mention.kind == Kind::Name && !mention.is_proper
        || mention.kind == Kind::Word && mention.is_quoted
}

/// Whether today's version of a file lacks a name, in every spelling.
pub fn has_left(judge: &Judge, path: &str, mention: &Mention) -> bool {
    let own = Mention::name(last_part(&mention.text));
    judge.tracker.tree.file(path).is_some_and(|file| !is_in(&file, &own))
}

/// The line on which one of the files that a sentence names defines a name.
pub fn home(named: &Arc<Source>, mention: &Mention) -> Option<GroundLine> {
    let file = &named.file;
    let line = is_code(mention)
        .then(|| defining_line(file, &mention.text, last_part(&mention.text), false))??;
    (file.line(line).len() <= MAX_LINE_BYTES).then(|| line_ground(named, line, None))
}

/// For a home in a file that the sentence names.
pub fn check_home(judge: &Judge, OldLine { ground, assertion, .. }: &OldLine) -> Option<Sign> {
    let path = ground.path.as_str();
    let names_file = |it: &Mention| matches!(&it.kind, Kind::Path { reference, .. } if ending_in(path, tail_of(&reference.path)) == Some(path));
    assertion.mentions.iter().find(|it| !ground.is_loose && names_file(it))?;
    let mention = assertion.each(assertion.stated_by(ground)).find(|it| is_code(it))?;
    let name = has_left(judge, path, mention).then_some(&mention.text)?;
    let holders =
        judge.tracker.ask(Question::Holding(Mention::name(last_part(name)).clue())).paths();
    let files = holders.filter(|it| is_sideline(it) == is_sideline(path)).take(FILES_READ);
    let defines_it = |file: &Arc<SourceFile>| !definitions(file, name).is_empty();
    let others: Vec<_> =
        files.filter_map(|it| judge.tracker.tree.file(&it)).filter(defines_it).collect();
    let sign = |text| RULE.sign(SignKind::NameGone, Outlook::Outdated, text);
    let sign = match &others[..] {
        [new] => sign(format!("{name} moved from {path} to {}", new.path)).now(&new.path),
        _ => sign(format!("{name} left {path}")),
    };
    Some(sign.at(path, None).about(name).was(path).against(assertion, Some(mention)))
}

/// For a cited line that has lost what the sentence quotes, as has the definition that it was in.
/// `line` is the one that has taken its place.
pub fn check_cited(old: &OldLine, file: &SourceFile, line: Option<usize>) -> Option<Sign> {
    let OldLine { ground, assertion, .. } = old;
    ground.citation.as_ref()?;
    let symbol = match line {
        Some(line) => file.symbol_around(&(line..line + 1)),
        None => Some(file.symbols().iter().find(|it| Some(&it.name) == ground.symbol.as_ref())?),
    };
    let lines = symbol.map_or(0..file.line_count(), |symbol| symbol.lines.clone());
    let has_gone = |it: &&Mention| {
        it.is_quoted
            && is_code(it)
            && has_name(&ground.text, &it.text)
            && !lines.clone().any(|line| it.is_in(file.code_on(line)))
    };
    let mention = assertion.each(old.had).find(has_gone)?;
    let place = symbol.map_or(&file.path, |symbol| &symbol.name);
    let sign =
        RULE.sign(SignKind::NameGone, Outlook::Outdated, format!("{} left {place}", mention.text));
    Some(sign.at(&file.path, line).was(&mention.text).against(assertion, Some(mention)))
}
