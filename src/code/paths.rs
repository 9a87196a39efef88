//! Paths as text: joining them, and finding one however much of its beginning is left out.

use crate::cache::Map;

/// A file with such an ending is one for users to copy, and is not the file that they make of it.
const SAMPLES: [&str; 4] = [".example", ".sample", ".template", ".dist"];

/// The positions of some paths, by the stem of each name in them.
#[derive(Default)]
pub struct PathIndex(Map<String, Vec<usize>>);

impl PathIndex {
    pub fn new<'p>(paths: impl Iterator<Item = &'p str>) -> Self {
        let mut by_stem = Map::<&str, Vec<usize>>::default();
        for (position, path) in paths.enumerate() {
            for name in path.split('/') {
                let positions = by_stem.entry(stem(name)).or_default();
                positions.extend((positions.last() != Some(&position)).then_some(position));
            }
        }
        Self(by_stem.into_iter().map(|(stem, positions)| (stem.to_owned(), positions)).collect())
    }

    /// The positions of the paths that may have `tail` at their end, or at the end of a folder.
    pub fn candidates(&self, tail: &str) -> impl Iterator<Item = usize> + use<'_> {
        self.0.get(stem(name_of(tail))).into_iter().flatten().copied()
    }
}

/// As much of a path as ends in `tail`. A file's ending may be left out, as in an import.
pub fn ending_in<'p>(path: &'p str, tail: &str) -> Option<&'p str> {
    let mut starts =
        path.match_indices(tail).filter(|(at, _)| *at == 0 || path[..*at].ends_with('/'));
    starts.find_map(|(at, _)| {
        let (whole, rest) = path.split_at(at + tail.len());
        let is_ending = rest.starts_with('.')
            && !rest.contains('/')
            && !name_of(tail).contains('.')
            && !SAMPLES.iter().any(|ending| rest.starts_with(ending));
        (rest.is_empty() || rest.starts_with('/')).then_some(whole).or(is_ending.then_some(path))
    })
}

/// A name without its endings.
pub fn stem(name: &str) -> &str {
    name.split('.').find(|part| !part.is_empty()).unwrap_or(name)
}

pub fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Whether one of some sorted paths is below a folder.
pub fn has_file_in(sorted: &[String], folder: &str) -> bool {
    let inside = format!("{folder}/");
    let next = sorted.get(sorted.partition_point(|path| *path < inside));
    next.is_some_and(|path| path.starts_with(&inside))
}

/// A folder and those above it, down to the root, which is empty.
pub fn upwards(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
}

/// Where a relative path leads from a folder. None if that is outside the repository.
pub fn joined(folder: &str, path: &str) -> Option<String> {
    let mut names: Vec<_> =
        folder.split_terminator('/').filter(|_| !path.starts_with('/')).collect();
    for name in path.split('/') {
        match name {
            ".." => drop(names.pop()?),
            "." | "" => {}
            _ => names.push(name),
        }
    }
    Some(names.join("/"))
}

/// The relative path that leads from a folder to a place.
pub fn relative(folder: &str, place: &str) -> String {
    let [from, to] = [folder, place].map(|it| it.split_terminator('/').collect::<Vec<_>>());
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let names = [&vec![".."; from.len() - shared], &to[shared..]].concat();
    if names.is_empty() { ".".to_owned() } else { names.join("/") }
}

/// Without the dots and slashes that only say where it starts.
pub fn tail_of(path: &str) -> &str {
    let mut tail = path.trim_start_matches('/');
    while let Some(rest) = tail.strip_prefix("./").or_else(|| tail.strip_prefix("../")) {
        tail = rest;
    }
    tail
}
