//! Tasks and versions, which a repository declares in known files.

use super::{Had, Loss};
use crate::claims::mention::Mention;
use crate::claims::past::Past;
use crate::claims::paths::folder_of;
use crate::claims::present::Present;
use crate::claims::runners::Task;
use crate::claims::versions::{self, Version};
use crate::code::{OldFile, is_sideline};
use crate::domain::vocabulary::SignKind;

pub fn of_task(present: &Present, past: &Past, mention: &Mention, task: &Task) -> Option<Loss> {
    let (runner, name, folders) = (task.runner, task.name.clone(), mention.folders());
    let (noun, is_elsewhere_now) = (runner.noun, !present.declaring(task).is_empty());
    let had_it = |file: &&OldFile| {
        runner.reads(&file.path)
            && past.text(&file.blob).is_some_and(|text| runner.declares(&text, &name))
    };
    let is_own = |file: &OldFile| task.is_run_from(&file.path, &folders);
    let Some(file) = past.files_of(mention).filter(had_it).max_by_key(|file| is_own(file)) else {
        let manifests = present.manifests(task);
        let nearest = folders
            .iter()
            .find_map(|folder| manifests.iter().find(|file| folder_of(&file.path) == folder));
        let nearest = nearest.filter(|_| mention.is_undated && !is_elsewhere_now)?;
        let text = format!("{} has no {noun} \"{name}\"", nearest.path);
        let is_sure = task.is_certain && !runner.may_include_others(&nearest.text);
        return Some(Loss::new(mention, SignKind::NameGone, is_sure, text, &nearest.path));
    };
    if is_elsewhere_now && !is_own(file) {
        return None;
    }
    let is_sure = !is_elsewhere_now && (is_own(file) || !is_sideline(&file.path));
    let text = format!("the {noun} \"{name}\" left {}", file.path);
    let had = Had::Text(Box::new(move |text| runner.declares(text, &name)));
    Some(Loss::new(mention, SignKind::NameGone, is_sure, text, &file.path).seen_in(file, had))
}

pub fn of_version<'p>(
    present: &Present,
    past: &'p Past,
    mention: &'p Mention,
    stated: &Version,
) -> Option<Loss> {
    let folders = mention.folders();
    let is_own = |path: &str| folders.iter().any(|folder| folder == folder_of(path));
    let counts = |path: &str| is_own(path) || !is_sideline(path);
    let today: Vec<_> = present
        .versions
        .iter()
        .filter(|(path, it)| it.tool == stated.tool && counts(path))
        .collect();
    let is_borne_out = |own_only: bool| {
        today.iter().any(|(path, it)| stated.covers(it) && (!own_only || is_own(path)))
    };
    if is_borne_out(true) {
        return None;
    }
    let change = |file: &'p OldFile| {
        let OldFile { path, blob, .. } = file;
        let (_, now) =
            today.iter().filter(|(other, _)| other == path).max_by_key(|(_, it)| it.is_minimum)?;
        let then = versions::in_manifest(path, &past.text(blob)?)
            .into_iter()
            .find(|it| stated.covers(it))?;
        Some((file, then, now)).filter(|_| !stated.covers(now))
    };
    let changes = past.files_of(mention).filter_map(change);
    let (file, then, now) =
        changes.max_by_key(|(file, _, now)| (is_own(&file.path), now.is_minimum))?;
    // "18 or later" can stay true when the project itself moves on to 20.
    let is_sure =
        (now.is_minimum || !stated.is_minimum) && (is_own(&file.path) || !is_borne_out(false));
    let text = format!("{} went from {} to {} in {}", now.tool, then.number, now.number, file.path);
    let (stated, path) = (stated.clone(), file.path.clone());
    let had =
        move |text: &str| versions::in_manifest(&path, text).iter().any(|it| stated.covers(it));
    let loss = Loss::new(mention, SignKind::ValueChanged, is_sure, text, &file.path);
    Some(loss.at_line(now.line).seen_in(file, Had::Text(Box::new(had))))
}
