//! Finding a path, however much of its beginning a document has left out.

use crate::cache::Map;
use crate::domain::citation::is_within;

/// A file with such an ending is one for users to copy, and is not the file that they make of it.
const SAMPLES: [&str; 4] = [".example", ".sample", ".template", ".dist"];

/// Paths, by each name in them.
pub struct PathIndex<'p> {
    paths: Vec<&'p str>,
    by_name: Map<&'p str, Vec<usize>>,
}

impl<'p> PathIndex<'p> {
    pub fn of(paths: impl IntoIterator<Item = &'p str>) -> Self {
        let (paths, mut by_name) = (Vec::from_iter(paths), Map::<&str, Vec<usize>>::default());
        for (position, path) in paths.iter().enumerate() {
            path.split('/').for_each(|name| by_name.entry(stem(name)).or_default().push(position));
        }
        Self { paths, by_name }
    }

    /// Each file whose path has `tail` at its end or at the end of a folder, by its position, with
    /// that much of its path. A file's ending may be left out, as in an import.
    pub fn ending_in<'a>(&'a self, tail: &'a str) -> impl Iterator<Item = (usize, &'p str)> + 'a {
        let last = tail.rsplit('/').next().unwrap_or(tail);
        let found = move |&position: &usize| {
            let path = self.paths[position];
            let mut starts = path.match_indices(tail).map(|(at, _)| at);
            starts.find_map(|at| {
                let (end, rest) = (at + tail.len(), &path[at + tail.len()..]);
                let whole = match rest.chars().next() {
                    None | Some('/') => &path[..end],
                    Some('.')
                        if !rest.contains('/')
                            && !last.contains('.')
                            && !SAMPLES.iter().any(|ending| rest.starts_with(ending)) =>
                    {
                        path
                    }
                    _ => return None,
                };
                (at == 0 || path[..at].ends_with('/')).then_some((position, whole))
            })
        };
        self.by_name.get(stem(last)).into_iter().flatten().filter_map(found)
    }

    /// As `ending_in`, for a path from the root.
    pub fn at<'a>(&'a self, path: &'a str) -> impl Iterator<Item = (usize, &'p str)> + 'a {
        self.ending_in(path).filter(move |(_, whole)| {
            is_within(whole, path)
                || whole.strip_prefix(path).is_some_and(|rest| !rest.contains('/'))
        })
    }
}

fn stem(name: &str) -> &str {
    name.split('.').find(|part| !part.is_empty()).unwrap_or(name)
}

pub fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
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

/// Without the dots and slashes that only say where it starts.
pub fn tail_of(path: &str) -> &str {
    let mut tail = path.trim_start_matches('/');
    while let Some(rest) = tail.strip_prefix("./").or_else(|| tail.strip_prefix("../")) {
        tail = rest;
    }
    tail
}
