//! The files that a change means to touch.

use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

use super::citation::is_within;

/// Each entry is a file, a folder, or a pattern with `*`, `**` and `{a,b}`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    /// What may change.
    pub allowed: Vec<String>,
    /// What may not, even inside what is allowed.
    pub forbidden: Vec<String>,
}

impl Scope {
    /// Whether a path, in its stored form, is in scope.
    pub(crate) fn matcher(&self) -> impl Fn(&str) -> bool {
        let [allowed, forbidden] = [&self.allowed, &self.forbidden].map(|list| any_of(list));
        move |path| allowed(path) && !forbidden(path)
    }

    /// The entries of this scope that could name a file of the other.
    pub(crate) fn shared_with(&self, other: &Self) -> Vec<String> {
        let (is_barred, other_bars) = (any_of(&self.forbidden), any_of(&other.forbidden));
        // What two entries have in common lies within the narrower one.
        let holds = |outer: &String, inner: &String| {
            let inner_stem = stem(inner);
            let reaches = match is_pattern(outer) && !is_pattern(inner) {
                true if !inner.rsplit('/').next().is_some_and(|name| name.contains('.')) => {
                    is_within(inner, stem(outer))
                }
                true => any_of(std::slice::from_ref(outer))(inner),
                // Two patterns with different endings, such as `*.md` and `*.py`, share no file.
                false => {
                    is_within(inner_stem, stem(outer))
                        && (!is_pattern(outer) || endings_agree(outer, inner))
                }
            };
            reaches && !is_barred(inner_stem) && !other_bars(inner_stem)
        };
        let is_shared = |ours: &&String| {
            other.allowed.iter().any(|theirs| holds(ours, theirs) || holds(theirs, ours))
        };
        self.allowed.iter().filter(is_shared).cloned().collect()
    }
}

/// Brackets and question marks are taken as they stand: they are common in real file names.
pub fn is_pattern(entry: &str) -> bool {
    entry.contains('*') || (entry.contains('{') && entry.contains(','))
}

fn endings_agree(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|pattern| {
        pattern
            .rsplit('*')
            .next()
            .filter(|end| end.contains('.') && !end.contains('{'))
            .unwrap_or_default()
    });
    one.ends_with(other) || other.ends_with(one)
}

/// The file or folder that holds all that an entry names.
pub fn stem(entry: &str) -> &str {
    match entry.split_once(['*', '{']).filter(|_| is_pattern(entry)) {
        Some((before, _)) => before.rsplit_once('/').map_or(".", |(folder, _)| folder),
        None => entry,
    }
}

/// Whether a pattern could name something inside a folder.
pub fn reaches_into(pattern: &str, folder: &str) -> bool {
    let ends = pattern.match_indices('/').map(|(end, _)| end);
    let is_folder = |start: &str| glob(start).is_some_and(|glob| glob.is_match(folder));
    ends.map(|end| &pattern[..end]).any(is_folder)
}

fn glob(entry: &str) -> Option<GlobMatcher> {
    let escape = |c: char| if "[]?".contains(c) { format!("[{c}]") } else { c.into() };
    let escaped: String = entry.chars().map(escape).collect();
    Some(GlobBuilder::new(&escaped).literal_separator(true).build().ok()?.compile_matcher())
}

/// Whether any entry names a path, or a folder that it is in.
pub fn any_of(entries: &[String]) -> impl Fn(&str) -> bool + use<> {
    let compile =
        |entry: &String| (entry.clone(), is_pattern(entry).then(|| glob(entry)).flatten());
    let entries: Vec<_> = entries.iter().map(compile).collect();
    move |path| {
        entries.iter().any(|(entry, glob)| match glob {
            Some(glob) => {
                std::path::Path::new(path).ancestors().any(|step| step != "" && glob.is_match(step))
            }
            None => is_within(path, entry),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An entry with `!` before it is forbidden.
    fn scope(entries: &str) -> Scope {
        let (forbidden, allowed): (Vec<_>, Vec<_>) =
            entries.split(' ').partition(|entry| entry.starts_with('!'));
        let owned = |list: Vec<&str>| {
            list.iter().map(|entry| entry.trim_start_matches('!').to_owned()).collect()
        };
        Scope { allowed: owned(allowed), forbidden: owned(forbidden) }
    }

    #[test]
    fn a_scope_covers_files_folders_and_patterns() {
        let scope = scope("src docs/*.md app/[id]/**/*.ts !src/gen");
        for path in ["src/a/b.rs", "docs/a.md", "app/[id]/x/page.ts", "app/[id]/page.ts"] {
            assert!(scope.matcher()(path), "{path}");
        }
        for path in ["src2/a.rs", "src/gen/a.rs", "docs/a/b.md", "app/i/page.ts"] {
            assert!(!scope.matcher()(path), "{path}");
        }
    }

    #[test]
    fn scopes_overlap_where_they_could_name_one_file() {
        for (one, other, overlap) in [
            ("src/a.rs", "src/a.rs", true),
            ("src", "src/a.rs", true),
            ("src/*.rs", "src/a.rs", true),
            ("**/*.rs", "src", true),
            ("src/*.rs", ".", true),
            ("src/*.rs", "src/a.md", false),
            ("src/a.rs", "src/b.rs", false),
            ("src !src/gen", "src/gen/a.rs", false),
            ("src/**", "docs/**", false),
            ("**/*.md", "src/*.py", false),
            ("src/{a,b}.py", "src/b.py", true),
        ] {
            for (a, b) in [(one, other), (other, one)] {
                assert_eq!(!scope(a).shared_with(&scope(b)).is_empty(), overlap, "{a} and {b}");
            }
        }
    }
}
