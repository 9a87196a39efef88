//! A program of the repository no longer takes a subcommand or a flag that a command gives it.

use std::sync::Arc;

use crate::code::{Entry, Question, Snapshot, SourceFile, is_program, is_sideline};
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::vocabulary::SignKind;
use crate::judge::Judge;
use crate::judge::argument::Argument;
use crate::judge::assertion::Assertion;
use crate::judge::ground::{Source, line_ground};
use crate::judge::mention::Mention;
use crate::judge::presence::is_in;
use crate::judge::program::{self, declarations, declarations_in};
use crate::judge::search::MAX_LINE_BYTES;
use crate::judge::sign::{Rule, outdated_if};

pub const RULE: Rule = Rule("argument-gone");

/// Without a subcommand, a flag is a name like any other.
pub fn is_judged(judge: &Judge, argument: &Argument) -> bool {
    !(argument.parents.is_empty() && argument.is_flag())
        && program::is_own(judge, &argument.program)
}

pub fn home(
    judge: &Judge,
    snapshot: Snapshot,
    assertion: &Assertion,
    argument: &Argument,
) -> Option<GroundLine> {
    let Argument { program, name, .. } = argument;
    let home = if argument.is_for_script() {
        declarations_in(&program::script(snapshot, assertion, program)?, name).into_iter().next()?
    } else if !is_judged(judge, argument) {
        return None;
    } else {
        let holders = snapshot.evidence().holding(&program::clue(name));
        let paths = holders.iter().map(|file| file.path.clone()).collect();
        let mut all = declarations(name, paths, |path| snapshot.file(path))?;
        all.retain(|it| it.serves(argument));
        all.into_iter().min_by_key(|it| (!it.is_under(program), it.file.path.clone()))?
    };
    let is_short = home.file.line(home.line).len() <= MAX_LINE_BYTES;
    Some(line_ground(&Source::new(snapshot, home.file).filter(|_| is_short)?, home.line, None))
}

pub fn check(
    judge: &Judge,
    argument: &Argument,
    home: &GroundLine,
) -> Result<Option<Sign>, String> {
    let own = judge.own_file(&home.path)?;
    let (is_sure, owner) = if argument.is_for_script() {
        // A script that has gone is the concern of the rule for paths.
        let has_left = own.as_deref().filter(|it| !is_in(it, &Mention::name(&argument.name)));
        (has_left.map(|_| !has_moved(judge, argument, home, true)), home.path.clone())
    } else {
        // Where its file is still there, only a declaration shows that it has moved.
        let is_sure = || {
            !own.as_ref().is_some_and(|file| has_literal(file, &argument.name))
                && !has_moved(judge, argument, home, own.is_none())
        };
        ((!is_taken(judge, argument)).then(is_sure), argument.owner())
    };
    let noun = if argument.is_flag() { "flag" } else { "subcommand" };
    Ok(is_sure.map(|is_sure| {
        let text = format!("the {noun} {} left {owner}", argument.name);
        RULE.sign(SignKind::NameGone, outdated_if(is_sure), text)
            .at(&home.path, None)
            .was(&argument.name)
    }))
}

/// Whether a program of many files may still take an argument.
pub fn is_taken(judge: &Judge, argument: &Argument) -> bool {
    let Argument { parents, name, .. } = argument;
    judge.tracker.remembered(&("is taken", parents.last(), name), || {
        let holders = judge.tracker.ask(Question::Holding(program::clue(name))).paths().collect();
        let Some(all) = declarations(name, holders, |path| judge.tracker.tree.file(path)) else {
            return true;
        };
        all.iter().any(|it| it.serves(argument))
            || match parents.last() {
                Some(_) if all.is_empty() || argument.is_flag() => false,
                Some(parent) => program::is_hooked_in(judge, parent, name),
                None => program::has_own_file(judge, name),
            }
    })
}

fn has_literal(file: &SourceFile, name: &str) -> bool {
    ['"', '\''].iter().any(|quote| file.text.contains(&format!("{quote}{name}{quote}")))
}

/// Whether another file has come to have it: a module, a set of shared options, or a new parser
/// that declares it in a way that is not known here.
fn has_moved(judge: &Judge, argument: &Argument, home: &GroundLine, in_any_string: bool) -> bool {
    let (tracker, name) = (&judge.tracker, argument.name.as_str());
    let has_it = |file: &Arc<SourceFile>| {
        in_any_string && has_literal(file, name) || !declarations_in(file, name).is_empty()
    };
    let is_new = |path: &String| {
        let old = home.commit.as_ref().map(|commit| tracker.tree.look_at(commit, path));
        *path == home.path || !old.as_ref().and_then(Entry::file).is_some_and(has_it)
    };
    let holders = tracker.ask(Question::Holding(program::clue(name))).paths();
    let mut programs = holders.filter(|path| is_program(path) && !is_sideline(path));
    programs.any(|path| tracker.tree.file(&path).is_some_and(|file| has_it(&file)) && is_new(&path))
}
