//! A script, target or task that a command runs is no longer declared.

use crate::code::paths::joined;
use crate::code::{Question, Snapshot, SourceFile, is_sideline};
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::vocabulary::SignKind;
use crate::judge::Judge;
use crate::judge::assertion::Assertion;
use crate::judge::ground::{Source, line_ground};
use crate::judge::home::lines_with;
use crate::judge::mention::Mention;
use crate::judge::presence::Scope;
use crate::judge::runners::Task;
use crate::judge::sign::{Rule, outdated_if};

const RULE: Rule = Rule("task-gone");

pub fn home(snapshot: Snapshot, assertion: &Assertion, task: &Task) -> Option<GroundLine> {
    let folders = assertion.folders();
    let is_own = |file: &SourceFile| task.is_run_from(file, &folders);
    let mut manifests = snapshot.evidence().holding(&Mention::name(&task.name).clue());
    manifests.retain(|file| task.runner.reads(&file.path));
    let mut files: Vec<_> = manifests.iter().filter_map(|file| snapshot.file(&file.path)).collect();
    files.sort_by_cached_key(|file| (!is_own(file), is_sideline(&file.path), file.path.clone()));
    let file = files.into_iter().find(|file| task.runner.declares(&file.text, &task.name))?;
    let lines = lines_with(&file, &task.name);
    let begins = |line: &&usize| {
        file.line(**line).trim_start_matches([' ', '\t', '"']).starts_with(&task.name)
    };
    let line = *lines.iter().find(begins).or(lines.first())?;
    let is_loose = !is_own(&file) && is_sideline(&file.path);
    Some(GroundLine { is_loose, ..line_ground(&Source::new(snapshot, file)?, line, None) })
}

/// The nearest manifest.
pub fn presumed_home(judge: &Judge, assertion: &Assertion, task: &Task) -> Option<GroundLine> {
    let file =
        own_manifests(assertion, task).iter().find_map(|path| judge.tracker.tree.file(path))?;
    let is_loose =
        !task.is_certain || task.workspace.is_some() || task.runner.may_include_others(&file.text);
    Some(GroundLine { path: file.path.clone(), line: 1, is_loose, ..GroundLine::default() })
}

fn own_manifests(assertion: &Assertion, task: &Task) -> Vec<String> {
    let in_folder = |folder: &String| -> Vec<_> {
        task.runner.manifests.split(' ').filter_map(|name| joined(folder, name)).collect()
    };
    assertion.folders().iter().flat_map(in_folder).filter(|path| !path.contains('*')).collect()
}

pub fn check(
    judge: &Judge,
    assertion: &Assertion,
    task: &Task,
    home: &GroundLine,
) -> Result<Option<Sign>, String> {
    let (tracker, runner, name) = (&judge.tracker, task.runner, &task.name);
    judge.own_file(&home.path)?;
    let folders = assertion.folders();
    let holders = tracker.ask(Question::Holding(Mention::name(name).clue())).paths();
    let read = |path: String| tracker.tree.file(&path);
    let own: Vec<_> = own_manifests(assertion, task)
        .into_iter()
        .chain([home.path.clone()])
        .filter_map(read)
        .collect();
    let is_included = |path: &str| own.iter().any(|manifest| runner.includes(&manifest.text, path));
    let others = holders.filter(|path| runner.reads(path) || is_included(path)).filter_map(read);
    let mut offering: Vec<_> = others.chain(own.iter().cloned()).collect();
    offering
        .retain(|file| runner.declares(&file.text, name) || runner.may_provide(&file.text, name));
    let as_file = tracker.ask(Question::EndingIn(name.replace(':', "/"))).paths();
    let old = home.commit.as_ref().map(|commit| tracker.tree.look_at(commit, &home.path));
    let old = old.and_then(|entry| entry.file().cloned());
    let old = old.unwrap_or_else(|| SourceFile::new(&home.path, String::new()).into());
    let was_own = home.commit.is_some() && task.is_run_from(&old, &folders);
    let is_run = |file: &SourceFile| task.is_run_from(file, &folders) || is_included(&file.path);
    if offering.iter().any(|file| !was_own || is_run(file))
        || as_file.into_iter().any(|path| path.contains("tasks/"))
    {
        return Ok(None);
    }
    let text = match home.commit {
        Some(_) => format!("the {} \"{name}\" left {}", runner.noun, home.path),
        None => format!("{} has no {} \"{name}\"", home.path, runner.noun),
    };
    // Without a workspace in the command, its reader may well go to the other package first. A plugin
    // in the repository can declare what a build script did.
    let is_in_plugin =
        || runner.has_plugins() && judge.is_anywhere(&Mention::name(name), Scope::NARROWEST);
    let is_sure = (offering.is_empty() || task.workspace.is_some()) && !is_in_plugin();
    Ok(Some(
        RULE.sign(SignKind::NameGone, outdated_if(is_sure), text).at(&home.path, None).was(name),
    ))
}
