//! Telling from a folder's times whether it has changed, and which of its files have.

use std::fs::Metadata;
use std::time::Duration;

/// A folder that changed this recently could change again without its time doing so.
const SETTLING: Duration = Duration::from_secs(2);

/// A folder as it was when all of its files were last found in order.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Stamp {
    identity: u64,
    changed_at: i128,
    /// Whether it has been seen otherwise since, so that it must be read again whatever its times.
    is_overtaken: bool,
}

impl Stamp {
    /// The time is one that a copy or a move cannot set back.
    #[cfg(unix)]
    pub fn of(entry: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        let changed_at = i128::from(entry.ctime()) * 1_000_000_000 + i128::from(entry.ctime_nsec());
        Self { identity: entry.ino(), changed_at, is_overtaken: false }
    }

    #[cfg(not(unix))]
    pub fn of(entry: &Metadata) -> Self {
        let nanos = |time: std::io::Result<std::time::SystemTime>| {
            let age = time.ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
            age.map_or(0, |age| age.as_nanos() as i128)
        };
        let (created, modified) = (nanos(entry.created()), nanos(entry.modified()));
        Self { identity: created as u64, changed_at: created.max(modified), is_overtaken: false }
    }

    /// One that cannot be read matches no folder.
    pub fn parse(text: &str) -> Self {
        let (identity, changed_at, is_overtaken) = serde_json::from_str(text).unwrap_or_default();
        Self { identity, changed_at, is_overtaken }
    }

    pub fn text(self) -> String {
        format!("[{},{},{}]", self.identity, self.changed_at, self.is_overtaken)
    }

    /// The stamp to keep after reading `folder`. A damaged file is mended in place, which its
    /// folder's times do not show, so a folder that is not `in_order` keeps this one.
    pub fn after_reading(self, folder: &Metadata, in_order: bool) -> Self {
        let is_settled =
            folder.modified().is_ok_and(|at| at.elapsed().is_ok_and(|age| age >= SETTLING));
        if in_order && is_settled { Self::of(folder) } else { Self { is_overtaken: true, ..self } }
    }

    /// Whether `file` was in `folder`, as it is now, when this stamp was taken.
    pub fn covers(self, folder: &Metadata, file: &Metadata) -> bool {
        Self::of(folder).identity == self.identity && Self::of(file).changed_at <= self.changed_at
    }
}
