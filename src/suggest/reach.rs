//! The other code that a comment speaks of. Whoever reads a line sees its comment, so a comment is
//! worth a memory only for those who work somewhere else.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use itertools::Itertools;

use super::candidate::SuggestedCitation;
use crate::code::keys::is_in_name;
use crate::code::{Class, SourceFile, Tree};
use crate::domain::words;
use crate::parallel;

pub const MAX_FILE_BYTES: u64 = 512 << 10;

/// A name that more files have is part of the project's vocabulary, and points nowhere.
const MAX_HOLDERS: usize = 8;

/// The one other file that each word of `text` names, if there is just one.
pub fn files_in<'t>(tree: &'t Tree, own: &str, text: &str) -> Vec<&'t str> {
    let words = text.split(|c| !is_in_name(c) && !"./-".contains(c));
    let file = |word: &str| {
        let tail = word.trim_end_matches('.').trim_start_matches(['.', '/']);
        let is_it = |path: &&str| {
            path.strip_suffix(tail).is_some_and(|it| it.is_empty() || it.ends_with(['/', '.']))
        };
        let namesakes = tail.contains('.').then(|| tree.namesakes(word.trim_end_matches('.')))?;
        namesakes.into_iter().filter(is_it).exactly_one().ok().filter(|path| *path != own)
    };
    words.filter_map(file).unique().collect()
}

/// The names from code in `text` that the code of its own file does not use.
pub fn foreign_names(file: &SourceFile, text: &str) -> Vec<String> {
    let is_used = |name: &str| {
        let mut code = file.tokens(&(0..file.line_count())).iter();
        code.any(|token| token.class != Class::Comment && file.spelling(token).contains(name))
    };
    let has_parts =
        |name: &&str| name.trim_matches('_').contains('_') || !words::parts(name).is_empty();
    let names = text.split(|c| !is_in_name(c)).filter(has_parts).unique();
    // A product's name, such as GitHub, has capitals too.
    let is_code = |name: &&str| {
        name.contains('_')
            || name.starts_with(char::is_lowercase)
            || text.contains(&format!("`{name}"))
    };
    names.filter(is_code).filter(|name| !is_used(name)).map(str::to_owned).collect()
}

/// For each of the names that `paths` define just once, the first line of that definition.
pub fn definitions<'n>(
    tree: &Tree,
    paths: &[&String],
    names: BTreeSet<&'n str>,
) -> HashMap<&'n str, SuggestedCitation> {
    let names = names.into_iter().collect_vec();
    let finder = AhoCorasick::new(&names).ok().filter(|_| !names.is_empty());
    let Some(finder) = finder else { return HashMap::new() };
    let held = parallel::map(paths, |path| {
        let bytes = tree.checkout.bytes_of_listed(path, MAX_FILE_BYTES).unwrap_or_default();
        let found = finder.find_overlapping_iter(&bytes).map(|it| names[it.pattern()]);
        found.unique().map(|name| (name, *path)).collect_vec()
    });
    let mut holders = held.concat().into_iter().into_group_map().into_iter().collect_vec();
    holders.retain(|(_, paths)| paths.len() <= MAX_HOLDERS);
    let definition = |(name, paths): &(&'n str, Vec<&String>)| {
        let in_file = |file: Arc<SourceFile>| {
            let first = file.definitions(name).first()?.lines.start;
            Some(SuggestedCitation::of(&file.path, Some(first..first + 1)))
        };
        let files = paths.iter().filter_map(|path| tree.file(path));
        Some((*name, files.filter_map(in_file).exactly_one().ok()?))
    };
    parallel::map(&holders, definition).into_iter().flatten().collect()
}
