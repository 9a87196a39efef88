//! Telling from a file's times whether it is as it was.

use std::fs::Metadata;
use std::io::ErrorKind::NotFound;
use std::path::{Component, Path};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::cache::Key;

/// A file that changed this recently could change again without its time doing so. Kernels move
/// the clock of files every few milliseconds, and some file systems keep only even seconds.
const FINE_TICK: Duration = Duration::from_millis(40);
const COARSE_TICK: Duration = Duration::from_millis(2100);

/// Equal stamps mean equal content. None if the entry changed too recently for that to hold. Take
/// it before reading the content.
pub fn stamp_of(entry: &Metadata) -> Option<Key> {
    let (identity, changed_at) = identity_and_change(entry)?;
    let tick = if changed_at.subsec_nanos() == 0 { COARSE_TICK } else { FINE_TICK };
    let age = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.checked_sub(changed_at)?;
    (age >= tick).then(|| Key::quick((identity, changed_at, entry.modified().ok(), entry.len())))
}

/// The same, where having no file is a state too.
pub fn stamp_at(path: &Path) -> Option<Key> {
    match path.metadata() {
        Ok(entry) => stamp_of(&entry),
        Err(cause) => (cause.kind() == NotFound).then(|| Key::quick(())),
    }
}

/// Those of the paths whose files have changed since then, followed by those that may have gone
/// since: their folders have changed.
pub fn changed_since(root: &Path, mut paths: Vec<String>, since: SystemTime) -> Vec<String> {
    let since = since.duration_since(UNIX_EPOCH).unwrap_or_default();
    paths.sort();
    paths.dedup();
    let (mut changed, mut gone) = (Vec::new(), Vec::new());
    for path in paths {
        // A cited path may have come from anyone.
        if !Path::new(&path).components().all(|part| matches!(part, Component::Normal(_))) {
            continue;
        }
        let file = root.join(&path);
        let nearest = file
            .ancestors()
            .enumerate()
            .find_map(|(up, it)| Some((up, it.symlink_metadata().ok()?)));
        match nearest.filter(|(_, it)| identity_and_change(it).is_some_and(|(_, at)| at >= since)) {
            Some((0, entry)) if entry.is_file() => changed.push(path),
            Some((1.., _)) => gone.push(path),
            _ => {}
        }
    }
    [changed, gone].concat()
}

/// The time is one that no program can set back.
#[cfg(unix)]
fn identity_and_change(entry: &Metadata) -> Option<(u64, Duration)> {
    use std::os::unix::fs::MetadataExt;
    let (seconds, nanos) = (entry.ctime().try_into().ok()?, entry.ctime_nsec().try_into().ok()?);
    Some((entry.ino(), Duration::new(seconds, nanos)))
}

#[cfg(not(unix))]
fn identity_and_change(entry: &Metadata) -> Option<(u64, Duration)> {
    let since_epoch = |time: SystemTime| time.duration_since(UNIX_EPOCH).ok();
    let created = entry.created().ok().and_then(since_epoch).unwrap_or_default();
    Some((created.as_nanos() as u64, created.max(since_epoch(entry.modified().ok()?)?)))
}
