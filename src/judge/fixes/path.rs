//! A path that leads to where a file or a folder is now, from wherever the old one started.

use itertools::Itertools;

use super::link;
use super::site::Site;
use crate::code::paths::{ending_in, folder_of, joined, name_of, relative, tail_of};
use crate::code::{Entry, Question};
use crate::domain::citation::is_within;
use crate::domain::fix::Fix;
use crate::domain::reference::Part;
use crate::domain::words::is_one_of;
use crate::judge::mention::{Kind, Mention};
use crate::judge::presence::is_in;
use crate::judge::rename::Rename;
use crate::judge::rules::{heading_gone, name_gone};
use crate::prose::Form;

/// An import names the folder of such a file.
const FOLDER_FILES: &str = "__init__ index mod";

const PATTERNS: [&str; 7] =
    ["template", "example", "sample", "archive", "deprecated", "legacy", "disabled"];

pub fn fix(site: &Site) -> Option<Fix> {
    match heir(site) {
        Some(heir) => moved(site, site.mention, &site.ground.path, &heir),
        None => site.without_entry(&site.mention.text),
    }
}

/// Has a sentence name the file that has a definition now. What else it says of the old one may hold.
pub fn after_name(site: &Site) -> Option<Fix> {
    let (old, new) = (&site.ground.path, site.sign.new.clone()?);
    let names_it = |it: &&Mention| matches!(&it.kind, Kind::Path { reference, .. } if ending_in(old, tail_of(&reference.path)) == Some(old));
    let path = site.assertion.mentions.iter().find(names_it)?;
    moved(site, path, old, &Rename { new, is_certain: false })
}

/// Where it has moved. Failing that, the folder that it was split into, or a new file of its name or its lines.
pub fn heir(site: &Site) -> Option<Rename> {
    let (tracker, old) = (&site.judge.tracker, site.ground.path.as_str());
    if let Some(new) = site.sign.new.clone() {
        // A file that has become a pattern or a record may still be wanted in its old place.
        let is_pattern = |path: &str| PATTERNS.iter().any(|it| path.to_lowercase().contains(it));
        let is_certain = site.ground.commit.is_some()
            && (is_pattern(old) || !is_pattern(&new))
            && tracker.ask(Question::Ignored(old.into())).found.is_empty()
            && site.judge.is_only_heir(site.ground, &new) == Some(true);
        return Some(Rename { new, is_certain });
    }
    let commit = site.ground.commit.as_ref()?;
    let is_new = |place: &String| tracker.tree.history.lacks(commit, place);
    let stem = without_ending(old);
    let is_folder = |place: &str| matches!(tracker.tree.look(place), Entry::Folder);
    let folder = is_folder(stem).then(|| stem.to_owned());
    let namesake = || {
        let only = tracker.ask(Question::Namesakes(old.into())).paths().exactly_one().ok()?;
        let shared =
            folder_of(old).split('/').any(|part| folder_of(&only).split('/').any(|it| it == part));
        (shared || folder_of(old).is_empty()).then_some(only)
    };
    let new =
        folder.or_else(namesake).filter(is_new).or_else(|| site.judge.likely_heir(site.ground))?;
    // A file stays a file, if its folder has one that stands for it.
    let mut heads =
        FOLDER_FILES.split(' ').map(|name| format!("{new}/{name}{}", &old[stem.len()..]));
    let head = heads.find(|head| tracker.tree.file(head).is_some());
    Some(Rename { new: head.unwrap_or(new), is_certain: false })
}

fn without_ending(path: &str) -> &str {
    let ending = name_of(path).rfind('.').filter(|at| *at > 0).map(|at| name_of(path).len() - at);
    &path[..path.len() - ending.unwrap_or(0)]
}

pub fn moved(site: &Site, mention: &Mention, old: &str, heir: &Rename) -> Option<Fix> {
    let (tracker, new) = (&site.judge.tracker, heir.new.as_str());
    let module = name_gone::as_module(&mention.text).filter(|it| ending_in(old, it).is_some());
    let (typed, is_link, part) = match (&module, &mention.kind) {
        (Some(module), _) => (module.as_str(), false, &Part::Whole),
        (_, Kind::Path { reference, is_link }) => {
            (reference.path.as_str(), *is_link, &reference.part)
        }
        _ => (mention.text.as_str(), false, &Part::Whole),
    };
    let mut retyped = retyped(site, typed, is_link, old, new)?;
    if is_link {
        retyped = retyped.replace(' ', "%20");
    } else if !matches!(mention.kind, Kind::Path { .. })
        && module.is_none()
        && retyped.contains('/')
        && !typed.contains('/')
    {
        return None;
    }
    // "4.x" may be a folder's name by chance.
    let is_surely_a_path =
        is_link || typed.contains('/') || without_ending(typed).contains(char::is_alphabetic);
    let is_own_document = site.assertion.document.as_ref().is_some_and(|it| it == new);
    let mut is_safe =
        heir.is_certain && is_surely_a_path && !is_own_document && !has_lost_a_name(site, old, new);
    // An agent's `/command` goes by its file's name, in ways that only its client knows.
    if typed.rfind('/') == Some(0) && !old.ends_with(typed) && !is_link {
        (retyped, is_safe) = (format!("/{}", name_of(&retyped)), false);
    }
    let command = site.command_before(mention);
    // A shell looks for a bare name on its PATH.
    if command == Some("") && typed.contains('/') && !retyped.contains('/') {
        retyped.insert_str(0, "./");
    }
    // Git is often given a file as an old commit had it, and what a command writes to is the reader's own.
    is_safe &= !command.is_some_and(|it| it.starts_with("git ") || it.trim_end().ends_with('>'));
    // What has left a part of the repository no longer belongs in that part's document.
    let start =
        site.assertion.folders().into_iter().find(|it| joined(it, typed).as_deref() == Some(old));
    is_safe &= is_link
        || start.is_none_or(|start| {
            !is_within(&site.assertion.folder, &start) || start.is_empty() || is_within(new, &start)
        });
    let mut lines = None;
    match part {
        Part::Lines(span) => {
            let now = tracker.lines_now(site.ground.commit.as_ref()?, old, *span);
            lines = now.filter(|(path, _)| path == new).map(|(_, now)| (*span, now));
            let then = tracker.tree.look_at(site.ground.commit.as_ref()?, old);
            let is_same = then
                .file()
                .zip(tracker.tree.file(new))
                .is_some_and(|(old, new)| old.lines(span.indices()).eq(new.lines(span.indices())));
            is_safe &= lines.is_some() || is_same;
        }
        // Once the path is mended, nothing shows that the link ever led to a heading.
        Part::Symbol(anchor) if is_link => {
            is_safe &= tracker.tree.file(new).is_some_and(|it| heading_gone::is_in(&it, anchor));
        }
        _ => {}
    }
    let mut edits = Vec::new();
    let mut words = None;
    for target in link::targets(site, mention) {
        let edit = site.replace(&target, typed, &retyped)?;
        words = Some((&site.source()[edit.bytes.clone()], edit.text.clone()));
        edits.push(edit);
        if let Some(label) = link::label(site, &target) {
            let text = site.source()[label.clone()].split([':', '#']).next()?;
            let is_path = text.contains(['.', '/'])
                && ending_in(old, tail_of(text).trim_end_matches('/')) == Some(old);
            let new_text = match is_path {
                _ if text == typed && (typed.starts_with('.') || !retyped.starts_with("..")) => {
                    Some(retyped.clone())
                }
                true if text == name_of(old) => Some(name_of(new).to_owned()),
                true => self::retyped(site, text, false, old, new),
                false => None,
            };
            edits.extend(new_text.and_then(|it| site.replace(&label, text, &it)));
        }
        edits.extend(
            lines.iter().flat_map(|(old, new)| link::renumbered(site, &target, *old, *new)),
        );
    }
    let (old, new) = words?;
    Some(super::site::fix(is_safe, old, &new, edits))
}

/// Whether the sentence names something that the old file had, and the new one has not.
fn has_lost_a_name(site: &Site, old: &str, new: &str) -> bool {
    let tree = &site.judge.tracker.tree;
    let then = site.ground.commit.as_ref().map(|commit| tree.look_at(commit, old));
    let Some((old, new)) = then.as_ref().and_then(Entry::file).zip(tree.file(new)) else {
        return false;
    };
    let mut names = site.assertion.mentions.iter().filter(|it| it.kind == Kind::Name);
    names.any(|name| is_in(old, name) && !is_in(&new, name))
}

/// The way to `new` in the form in which `typed` gave the way to `old`.
fn retyped(site: &Site, typed: &str, is_link: bool, old: &str, new: &str) -> Option<String> {
    let (tracker, assertion) = (&site.judge.tracker, site.assertion);
    let tail = joined("", tail_of(typed))?;
    let is_folder = matches!(tracker.tree.look(new), Entry::Folder);
    let is_import = !old.ends_with(&tail);
    let (old, new) = match new.rsplit_once('/') {
        _ if !is_import => (old, new),
        Some((folder, name)) if is_one_of(FOLDER_FILES, without_ending(name)) => {
            (without_ending(old), folder)
        }
        _ => (without_ending(old), without_ending(new)),
    };
    let exact =
        assertion.folders().into_iter().find(|it| joined(it, typed).as_deref() == Some(old));
    let is_relative = is_link
        || typed.starts_with("./")
        || typed.starts_with("../")
        || matches!(assertion.sentence.form, Form::Command { folder: Some(_) });
    let start = match exact.clone().filter(|_| !typed.starts_with('/')) {
        Some(_) if is_link => assertion.folder.clone(),
        Some(start) => start,
        None => old.strip_suffix(&tail)?.trim_end_matches('/').to_owned(),
    };
    let is_alone = || tracker.ask(Question::EndingIn(name_of(new).into())).paths().count() == 1;
    let path = if start.is_empty() || is_within(new, &start) || is_relative && exact.is_some() {
        relative(&start, new)
    } else if is_import {
        return None;
    } else if typed.starts_with("../") {
        relative(&assertion.folder, new)
    } else if !tail.contains('/')
        && exact.is_none()
        && folder_of(old) == folder_of(new)
        && is_alone()
    {
        name_of(new).to_owned()
    } else {
        new.to_owned()
    };
    let lead = ["./", "/"].into_iter().find(|it| typed.starts_with(it) && !path.starts_with(".."));
    let was_file = !is_import && without_ending(old) != old;
    let slash = if is_folder && (typed.ends_with('/') || was_file) { "/" } else { "" };
    Some(format!("{}{path}{slash}", lead.unwrap_or_default()))
}
