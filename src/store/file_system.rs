//! Telling a network file system, on which SQLite's write-ahead log corrupts the file without a word.

use crate::files::RealPath;
use std::fs;
use std::path::{Component, Path, Prefix};

const NETWORKED: [&str; 14] = [
    "nfs",
    "nfs4",
    "cifs",
    "smb3",
    "smbfs",
    "afs",
    "9p",
    "ceph",
    "lustre",
    "gpfs",
    "vboxsf",
    "fuse.sshfs",
    "fuse.glusterfs",
    "fuse.rclone",
];

/// Its kind, if `path` is or would be on one. Only Linux and Windows say.
pub fn network_file_system(path: &Path) -> Option<String> {
    let real = path.ancestors().find_map(|step| step.real().ok())?;
    match real.components().next()? {
        Component::Prefix(prefix) => {
            matches!(prefix.kind(), Prefix::UNC(..) | Prefix::VerbatimUNC(..)).then(|| "smb".into())
        }
        _ => among_mounts(&String::from_utf8_lossy(&fs::read("/proc/self/mounts").ok()?), &real)
            .map(str::to_owned),
    }
}

fn among_mounts<'a>(mounts: &'a str, path: &Path) -> Option<&'a str> {
    let around = mounts.lines().filter_map(|line| {
        let mut fields = line.split(' ').skip(1);
        let (point, kind) = (fields.next()?.replace("\\040", " "), fields.next()?);
        path.starts_with(&point).then_some((point.len(), kind))
    });
    // Of several mounts at one point, the last hides the others.
    around
        .max_by_key(|(depth, _)| *depth)
        .map(|(_, kind)| kind)
        .filter(|kind| NETWORKED.contains(kind))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_mount_decides() {
        let mounts = "/dev/a / ext4 rw\nauto /my\\040home autofs rw\nserver:/ /my\\040home nfs4 rw\n/dev/b /my\\040home/local xfs rw\n";
        for (path, kind) in [
            ("/my home/a.db", Some("nfs4")),
            ("/my home/local/a.db", None),
            ("/my homework/a.db", None),
        ] {
            assert_eq!(among_mounts(mounts, Path::new(path)), kind);
        }
    }
}
