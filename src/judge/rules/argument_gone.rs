//! A program of the repository no longer takes a subcommand or a flag that a command gives it.

use crate::code::{Entry, Question, Snapshot, SourceFile};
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

pub fn home(
    judge: &Judge,
    snapshot: Snapshot,
    assertion: &Assertion,
    argument: &Argument,
) -> Option<GroundLine> {
    let Argument { program, parents, name } = argument;
    let home = if argument.is_for_script() {
        declarations_in(&program::script(snapshot, assertion, program)?, name).into_iter().next()?
    } else if parents.is_empty() && argument.is_flag() || !program::is_own(judge, program) {
        // Without a subcommand, a flag is a name like any other.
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
        (own.and_then(|script| has_left_script(&script, argument)), home.path.clone())
    } else {
        (has_left_program(judge, argument, home, own.as_deref()), argument.owner())
    };
    let noun = if argument.is_flag() { "flag" } else { "subcommand" };
    Ok(is_sure.map(|is_sure| {
        let text = format!("the {noun} {} left {owner}", argument.name);
        RULE.sign(SignKind::NameGone, outdated_if(is_sure), text)
            .at(&home.path, None)
            .was(&argument.name)
    }))
}

/// None if it is still there, and otherwise whether that is sure.
fn has_left_script(script: &SourceFile, argument: &Argument) -> Option<bool> {
    // A script that has no flags or branches left has probably handed them to another file.
    let marks = if argument.is_flag() {
        ["\"--", "'--", "  --"]
    } else {
        ["case ", "add_parser", "command"]
    };
    let has_others = marks.iter().any(|mark| script.text.contains(mark));
    (!is_in(script, &Mention::name(&argument.name))).then_some(has_others)
}

/// The same for a program of many files, of which `own` had the declaration.
fn has_left_program(
    judge: &Judge,
    argument: &Argument,
    home: &GroundLine,
    own: Option<&SourceFile>,
) -> Option<bool> {
    let (tree, name) = (&judge.tracker.tree, argument.name.as_str());
    let holders = judge.tracker.ask(Question::Holding(program::clue(name))).paths().collect();
    let all = declarations(name, holders, |path| tree.file(path))?;
    if all.iter().any(|it| argument.is_taken_by(it))
        || argument.parents.is_empty() && program::has_own_file(judge, name)
    {
        return None;
    }
    // A flag may have moved to options that several subcommands share.
    let is_new = |it: &Declaration| {
        let old = home.commit.as_ref().map(|commit| tree.look_at(commit, &it.file.path));
        let old = old.as_ref().and_then(Entry::file);
        it.file.path == home.path || old.is_none_or(|old| declarations_in(old, name).is_empty())
    };
    let is_spelled = own.is_some_and(|file| file.text.contains(&format!("\"{name}\"")));
    Some(!(is_spelled || argument.is_flag() && all.iter().any(is_new)))
}
