//! The entry of a drawn tree, whose path is that of the entries above it.

use super::path;
use super::site::{self, Site};
use crate::code::Entry;
use crate::code::paths::{folder_of, name_of, relative};
use crate::domain::citation::is_within;
use crate::domain::fix::Fix;
use crate::domain::splice::{Splice, disjoint};
use crate::domain::vocabulary::Applicability;
use crate::prose::{Document, Form, Sentence, entry};

/// None if the words stand in no tree, and `Some(None)` if they have no fix of their own.
pub fn fix(site: &Site) -> Option<Option<Fix>> {
    let Form::TreeEntry { path } = &site.assertion.sentence.form else { return None };
    Some(of_entry(site, path))
}

fn drawn_path(sentence: &Sentence) -> Option<&str> {
    if let Form::TreeEntry { path } = &sentence.form { Some(path) } else { None }
}

fn of_entry(site: &Site, drawn: &str) -> Option<Fix> {
    let (tree, old) = (&site.judge.tracker.tree, site.ground.path.as_str());
    let written = site.assertion.sentence.text.as_str();
    let name = written.trim_end_matches('/');
    let parent = old.strip_suffix(name)?.trim_end_matches('/');
    let is_top = drawn == name;
    // The fix of a folder above is its fix too.
    if !is_top && !parent.is_empty() && matches!(tree.look(parent), Entry::Absent) {
        return None;
    }
    let start = site.mention.bytes.start;
    let removal = || site::fix(false, written, "", entry::pruned(site.source(), start));
    let Some(heir) = path::heir(site) else { return Some(removal()) };
    let entries = Document::parse(site.source()).sentences();
    let mut fix = if is_top {
        path::moved(site, site.mention, old, &heir)?
    } else {
        let new = relative(parent, &heir.new);
        let is_drawn = |name: &str| {
            let path = format!(
                "{}{name}",
                drawn.strip_suffix(written.trim_end_matches('/')).unwrap_or_default()
            );
            entries.iter().any(|it| drawn_path(it) == Some(&path))
        };
        if new.starts_with("..") || is_drawn(&new) {
            return Some(removal());
        }
        // A person may rather draw the new folder.
        let is_deeper = new.matches('/').count() > name.matches('/').count();
        let slash = if matches!(tree.look(&heir.new), Entry::Folder)
            && (name != written || name.contains('.'))
        {
            "/"
        } else {
            ""
        };
        let new = new + slash;
        let edit = Splice::new(site.mention.bytes.clone(), &new);
        site::fix(heir.is_certain && !is_deeper, written, &new, [edit])
    };
    // Under the folder's new name, nothing would show that its lost entries were ever there.
    let branch = entry::branch(site.source(), start);
    for below in
        entries.iter().filter(|it| it.bytes.start > start && branch.contains(&it.bytes.start))
    {
        let Some(rest) = drawn_path(below).and_then(|it| it.strip_prefix(drawn)) else { continue };
        let (was, expected) = (format!("{old}{rest}"), format!("{}{rest}", heir.new));
        let commit = site.ground.commit.as_ref()?;
        let is_lost = matches!(tree.look(&expected), Entry::Absent)
            && !rest.contains(['*', '<', '{'])
            && name_of(rest).contains(char::is_alphanumeric);
        if !is_lost {
            continue;
        }
        let now = site.judge.tracker.name_now(commit, &was);
        let own = below.text.trim_end_matches('/');
        let folder =
            expected.strip_suffix(own).map_or(folder_of(&expected), |it| it.trim_end_matches('/'));
        let edits = match now.filter(|now| is_within(now, folder)) {
            Some(now) => vec![Splice::new(
                below.bytes.start..below.bytes.start + own.len(),
                relative(folder, &now),
            )],
            None => {
                fix.applicability = Applicability::Unsafe;
                entry::pruned(site.source(), below.bytes.start)
            }
        };
        fix.edits = disjoint(fix.edits.into_iter().chain(edits));
    }
    Some(fix)
}
