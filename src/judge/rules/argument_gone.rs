//! A program of the repository no longer takes a subcommand or a flag that a command gives it.

use crate::code::{Entry, Question, Snapshot};
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::vocabulary::SignKind;
use crate::judge::Judge;
use crate::judge::assertion::Assertion;
use crate::judge::ground::{Source, line_ground};
use crate::judge::mention::Mention;
use crate::judge::presence::is_in;
use crate::judge::program::{self, Argument, Declaration, declarations, declarations_in};
use crate::judge::search::MAX_LINE_BYTES;
use crate::judge::sign::{Rule, outdated_if};

const RULE: Rule = Rule("argument-gone");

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
        all.retain(|it| argument.is_taken_by(it));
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
        (has_left.map(|_| !has_moved(judge, argument, home)), home.path.clone())
    } else {
        let is_spelled = own.is_some_and(|it| it.text.contains(&format!("\"{}\"", argument.name)));
        let is_sure = || !(is_spelled || argument.is_flag() && has_moved(judge, argument, home));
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

/// Today's declarations of an argument's name. None if they are too many to read.
fn declared(judge: &Judge, name: &str) -> Option<Vec<Declaration>> {
    let holders = judge.tracker.ask(Question::Holding(program::clue(name))).paths().collect();
    declarations(name, holders, |path| judge.tracker.tree.file(path))
}

/// Whether a program of many files may still take an argument.
pub fn is_taken(judge: &Judge, argument: &Argument) -> bool {
    let Argument { parents, name, .. } = argument;
    judge.tracker.remembered(&("is taken", parents.last(), name), || {
        let Some(all) = declared(judge, name) else { return true };
        all.iter().any(|it| argument.is_taken_by(it))
            || match parents.last() {
                Some(_) if all.is_empty() || argument.is_flag() => false,
                Some(parent) => program::is_hooked_in(judge, parent, name),
                None => program::has_own_file(judge, name),
            }
    })
}

/// Whether another file has come to declare it, as a module or a set of shared options does.
fn has_moved(judge: &Judge, argument: &Argument, home: &GroundLine) -> bool {
    let is_new = |it: &Declaration| {
        let old = home.commit.as_ref().map(|id| judge.tracker.tree.look_at(id, &it.file.path));
        let old = old.as_ref().and_then(Entry::file);
        it.file.path == home.path
            || old.is_none_or(|old| declarations_in(old, &argument.name).is_empty())
    };
    declared(judge, &argument.name).is_none_or(|all| all.iter().any(is_new))
}
