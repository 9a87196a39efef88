//! The new name of a definition, a setting, a script, a subcommand or a flag.

use itertools::Itertools;

use super::site::{self, Site};
use crate::code::SourceFile;
use crate::code::keys::{is_in_name, last_part, parts};
use crate::domain::fix::Fix;
use crate::domain::splice::Splice;
use crate::domain::vocabulary::SignKind;
use crate::judge::mention::{Kind, Mention};
use crate::judge::program::subcommand_lines;
use crate::judge::rename::{Naming, Rename};
use crate::judge::rules::argument_gone;
use crate::judge::rules::name_gone::is_alike;

pub fn fix(site: &Site) -> Option<Fix> {
    let stated = site.sign.old.as_deref()?;
    let task = if let Kind::Task(task) = &site.mention.kind { Some(task) } else { None };
    let old = if task.is_some() || site.ground.text.contains(stated) {
        stated
    } else {
        last_part(stated)
    };
    let is_dashed = site.mention.is_reference() || old.contains('-');
    let goes_on = |c: char| {
        is_in_name(c)
            || is_dashed && c == '-'
            || task.is_some() && c == ':'
            || old.contains('.') && c == '.'
    };
    let is_declared =
        task.is_some() || site.sign.rule == argument_gone::RULE.0 && !old.starts_with('-');
    let declares = |file: &SourceFile, name: &str| match task {
        Some(task) => task.runner.declares(&file.text, name),
        None => !subcommand_lines(file, name).is_empty(),
    };
    let naming = Naming { goes_on: &goes_on, declares: is_declared.then_some(&declares) };
    let by_its_line = || {
        let new = site
            .sign
            .new
            .clone()
            .filter(|new| site.sign.kind == SignKind::Renamed && is_alike(old, new))?;
        Some(Rename { new, is_certain: false })
    };
    let found = match by_history(site, old, &naming) {
        Some(certain) if certain.is_certain => Some(certain),
        guess => by_its_line().or(guess),
    };
    let Some(Rename { new, is_certain }) = found else {
        return site.without_entry(stated).filter(|_| site.sign.kind == SignKind::NameGone);
    };
    let is_code = |it: &Mention| match it.kind {
        Kind::Name => true,
        Kind::Word => it.bytes == site.mention.bytes || site.assertion.code_around(it).is_some(),
        _ => it.kind == site.mention.kind,
    };
    let mut edits = Vec::new();
    // The same word in a path is a file's name.
    for mention in site.all_mentions().into_iter().filter(is_code) {
        let bytes = mention.bytes;
        let is_in_path = site.source()[..bytes.start].ends_with('/')
            || mention.text.contains('/') && !old.contains('/');
        let places = naming.places(&site.source()[bytes.clone()], old);
        let whole =
            places.iter().map(|at| Splice::new(*at..at + old.len(), &new).after(bytes.start));
        let escaped = || site.replace(&bytes, old, &new).filter(|_| mention.text == old);
        edits.extend(whole.chain(escaped()).filter(|_| !is_in_path || bytes == site.mention.bytes));
    }
    // npm runs only a few scripts by their bare names.
    for edit in edits
        .iter_mut()
        .filter(|it| task.is_some() && site.source()[..it.bytes.start].ends_with("npm "))
    {
        if !site.source()[..edit.bytes.start].ends_with("pnpm ") {
            edit.text.insert_str(0, "run ");
        }
    }
    // `ShowRaw` and `ShowPatch` may both have gone into `Show`, which also says less by itself.
    let is_cut_short = parts(&new).count() == 1 && parts(old).any(|part| part == new);
    Some(site::fix(is_certain && !site.ground.is_loose && !is_cut_short, old, &new, edits))
}

fn by_history(site: &Site, old: &str, naming: &Naming) -> Option<Rename> {
    if !naming.places(&site.ground.text, old).is_empty() {
        return site.judge.name_now(site.ground, old, naming);
    }
    // Code spells `--dry-run` as `dry_run`, and `APP_LOG_LEVEL` as `log_level`.
    let words =
        |name: &str| name.split('-').flat_map(parts).map(str::to_lowercase).collect::<Vec<_>>();
    let own = words(old);
    let goes_on = |c: char| is_in_name(c) || c == '-';
    let spelling = site.ground.text.split(|c| !goes_on(c)).find(|it| {
        let words = words(it);
        !words.is_empty()
            && own.ends_with(&words)
            && own.len() - words.len() <= usize::from(old.contains('_'))
    })?;
    let found = site.judge.name_now(
        site.ground,
        spelling,
        &Naming { goes_on: &goes_on, declares: None },
    )?;
    let mut all = own[..own.len() - words(spelling).len()].iter().cloned().chain(words(&found.new));
    let dashes = &old[..old.len() - old.trim_start_matches('-').len()];
    let new = match () {
        () if !old.contains(char::is_lowercase) => all.join("_").to_uppercase(),
        () if old.contains(char::is_uppercase) => return None,
        () if old.contains('_') => all.join("_"),
        () => format!("{dashes}{}", all.join("-")),
    };
    Some(Rename { new, ..found })
}
