//! Failing, and killing, each write of a patch in turn.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::internal::{PatchState, Promotion};
use crate::{
    Engmem, Error, ErrorKind, ImportOptions, ImportSource, ModelChoice, Options, Status, Timestamp,
};

const FILES: [(&str, &str); 2] = [
    ("AGENTS.md", "# Rules\n\n- Old.\n"),
    ("LESSONS-LEARNED.md", "### LES-001: Wait\n\n**Added:** 2020-01-01\n\nText.\n"),
];

#[test]
fn wherever_it_stops_the_report_is_true_and_undo_restores_all() {
    // Two backups, two files and the store; and then a run that nothing stops.
    for (failing, is_killed) in (0..6).flat_map(|write| [(write, false), (write, true)]) {
        let (folder, now): (_, Timestamp) =
            (tempfile::tempdir().unwrap(), "2026-01-01".parse().unwrap());
        let root = folder.path().join("repo");
        fs::create_dir(&root).unwrap();
        for (path, text) in &FILES {
            fs::write(root.join(path), text).unwrap();
        }
        let mut options = Options::new(&root);
        (options.repo_root, options.model, options.data_dir) =
            (Some(root.clone()), ModelChoice::Off, Some(folder.path().join("data")));
        let mut engmem = Engmem::open(options).unwrap();
        engmem
            .import(vec![ImportSource::Path(FILES[1].0.into())], &ImportOptions::default(), now)
            .unwrap();
        let promotion = Promotion {
            lesson: "LES-001".into(),
            into: "AGENTS.md".into(),
            section: Some("Rules".into()),
            text: "Wait first.".into(),
            replace: None,
            force: false,
        };
        let planned = engmem.promote(&promotion, now).unwrap().planned;

        let mut writes = 0..;
        let mut before_write = || match writes.next().unwrap() {
            write if write == failing && is_killed => resume_unwind(Box::new(())),
            write if write == failing => Err(Error::new(ErrorKind::Io, "the disk is full")),
            _ => Ok(()),
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            engmem.apply_stepwise(&planned, &planned.id, now, &mut before_write)
        }));
        let changed = |engmem: &mut Engmem| {
            let files = FILES
                .iter()
                .filter(|(path, text)| fs::read_to_string(root.join(path)).unwrap() != *text)
                .map(|(path, _)| path.to_string());
            let lesson = engmem.show("LES-001", now).unwrap();
            files
                .chain((lesson.status != Status::Active).then(|| lesson.id.to_string()))
                .collect::<Vec<_>>()
        };
        assert_eq!(changed(&mut engmem).len(), failing.max(2) - 2);
        if let Ok(Ok(report)) = &outcome {
            assert_eq!(
                report.applied.iter().map(|edit| edit.target.clone()).collect::<Vec<_>>(),
                changed(&mut engmem)
            );
            assert_eq!(
                (report.applied.len() + report.not_applied.len(), report.error.is_some()),
                (3, failing < 5)
            );
        }
        let expected = match failing {
            0 | 1 => PatchState::Planned,
            5 => PatchState::Applied,
            _ if is_killed => PatchState::Interrupted,
            _ => PatchState::Failed,
        };
        assert_eq!(engmem.patch(Some(&planned.id)).unwrap().state, expected);
        assert_eq!(engmem.unfinished_patches().len(), usize::from((2..5).contains(&failing)));
        assert_eq!(engmem.undo_patch(&planned.id, now).is_ok(), failing >= 2);
        assert_eq!(changed(&mut engmem), [""; 0]);
    }
}
