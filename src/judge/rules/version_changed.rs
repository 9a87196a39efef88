//! A manifest no longer has the version of a tool or a library that a sentence gives.

use crate::code::paths::folder_of;
use crate::code::{Question, Snapshot, SourceFile, is_sideline};
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::vocabulary::SignKind;
use crate::judge::assertion::Assertion;
use crate::judge::ground::{Source, line_ground};
use crate::judge::sign::{Rule, outdated_if};
use crate::judge::versions::{MANIFESTS, RELEASE, Version, in_manifest, is_manifest};
use crate::judge::{Judge, program};
use crate::prose::Form;

const RULE: Rule = Rule("version-changed");

/// Each version that a manifest has today, with the manifest's path.
pub fn declared(judge: &Judge) -> Vec<(String, Version)> {
    let tracker = &judge.tracker;
    let paths =
        MANIFESTS.split(' ').flat_map(|name| tracker.ask(Question::EndingIn(name.into())).paths());
    let mut all = Vec::new();
    for file in paths.filter_map(|path| tracker.tree.file(&path)) {
        all.extend(in_manifest(&file).into_iter().map(|it| (file.path.clone(), it)));
    }
    all
}

/// Whether any manifest has a version of its tool today.
pub fn is_declared(judge: &Judge, stated: &Version) -> bool {
    judge.versions.get_or_init(|| declared(judge)).iter().any(|(_, it)| it.tool == stated.tool)
}

pub fn declared_in(file: &SourceFile, stated: &Version) -> Option<Version> {
    let is_it =
        |version: &Version| stated.covers(version) || !stated.is_minimum && version.admits(stated);
    in_manifest(file).into_iter().find(is_it)
}

fn is_own(assertion: &Assertion, manifest: &str) -> bool {
    assertion.folders().iter().any(|folder| folder == folder_of(manifest))
}

/// The line that gives a version in a manifest that its sentence cites or names.
pub fn home_in(manifest: &Source, stated: &Version) -> Option<GroundLine> {
    let version =
        is_manifest(&manifest.file.path).then(|| declared_in(&manifest.file, stated))??;
    (version.tool != RELEASE).then(|| line_ground(manifest, version.line, None))
}

pub fn home(
    judge: &Judge,
    snapshot: Snapshot,
    assertion: &Assertion,
    stated: &Version,
) -> Option<GroundLine> {
    // Any other release of the project's own is named for what it brought.
    if (stated.tool == RELEASE || program::is_own(judge, &stated.tool))
        && !(assertion.is_about_the_latest() && assertion.says(&["version", "release"]))
    {
        return None;
    }
    let today = judge.versions.get_or_init(|| declared(judge)).iter();
    let mut today: Vec<_> = today.filter(|(_, version)| version.tool == stated.tool).collect();
    today.retain(|(path, _)| {
        is_own(assertion, path) || !is_sideline(path) && !folder_of(path).starts_with('.')
    });
    today.sort_by_key(|(path, version)| (!is_own(assertion, path), !version.is_minimum));
    today.dedup_by_key(|(path, _)| path);
    let mut files = today.iter().filter_map(|(path, _)| snapshot.file(path));
    let (version, file) = files.find_map(|file| Some((declared_in(&file, stated)?, file)))?;
    let is_loose = matches!(assertion.sentence.form, Form::Command { .. });
    Some(GroundLine { is_loose, ..line_ground(&Source::new(snapshot, file)?, version.line, None) })
}

pub fn check(
    judge: &Judge,
    assertion: &Assertion,
    stated: &Version,
    home: &GroundLine,
) -> Result<Option<Sign>, String> {
    let Some(file) = judge.own_file(&home.path)?.filter(|it| declared_in(it, stated).is_none())
    else {
        return Ok(None);
    };
    let versions = in_manifest(file.masked()).into_iter();
    let Some(now) = versions.filter(|it| it.tool == stated.tool).max_by_key(|it| it.is_minimum)
    else {
        return Ok(None);
    };
    let mut others = declared(judge);
    // No other manifest speaks for one that was cited.
    others.retain(|(_, version)| home.citation.is_none() && stated.covers(version));
    if others.iter().any(|(path, _)| is_own(assertion, path)) {
        return Ok(None);
    }
    // "18 or later" can stay true when the project itself moves on to 20.
    let is_sure = (now.is_minimum || !stated.is_minimum)
        && !now.admits(stated)
        && (is_own(assertion, &file.path) || others.iter().all(|(path, _)| is_sideline(path)));
    let old = in_manifest(&SourceFile::new(&home.path, home.text.clone())).into_iter();
    let old = old.into_iter().find(|version| stated.covers(version)).unwrap_or(stated.clone());
    // A range with alternatives begins with the first of them.
    let is_first = |it: &Version| it.tool == now.tool && it.line == now.line;
    let first = in_manifest(file.masked()).into_iter().find(is_first);
    let now = first.filter(|_| file.line(now.line).contains("||")).unwrap_or(now);
    let text = format!("{} is now {}, not {}", now.tool, now.number, old.number);
    let sign =
        RULE.sign(SignKind::ValueChanged, outdated_if(is_sure), text).at(&file.path, now.line);
    Ok(Some(sign.about(&now.tool).was(&old.number).now(&now.number)))
}
