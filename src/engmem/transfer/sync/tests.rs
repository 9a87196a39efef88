//! Three clones that work apart and merge in any order.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::formats::log;
use crate::{Engmem, MemoryEdit, ModelChoice, NewMemory, Options, Timestamp, Vouching};

struct Clone {
    folder: tempfile::TempDir,
    engmem: Engmem,
    /// The files that its history has had. Git does not bring back one that was deleted.
    had: BTreeSet<PathBuf>,
    /// By memory, the wording that it has set since it last pushed, and then the notes on that.
    unsent: BTreeMap<String, Vec<String>>,
}

fn files(root: &Path) -> BTreeMap<PathBuf, String> {
    let list = |folder: PathBuf| {
        fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path())
    };
    let files = list(root.join(log::FOLDER)).flat_map(list);
    files
        .map(|file| {
            (file.strip_prefix(root).unwrap().to_owned(), fs::read_to_string(&file).unwrap())
        })
        .collect()
}

impl Clone {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut options = Options::new(folder.path());
        (options.repo_root, options.model) = (Some(folder.path().into()), ModelChoice::Off);
        let engmem = Engmem::open(options).unwrap();
        Self { engmem, folder, had: BTreeSet::new(), unsent: BTreeMap::new() }
    }

    fn push(&mut self, now: Timestamp) -> BTreeMap<PathBuf, String> {
        assert!(self.engmem.sync(false, now).unwrap().damaged.is_empty());
        let files = files(self.folder.path());
        self.had.extend(files.keys().cloned());
        self.unsent.clear();
        files
    }

    /// With `carelessly`, deleted files do come back, as from an old branch.
    fn merge(&mut self, theirs: BTreeMap<PathBuf, String>, carelessly: bool, now: Timestamp) {
        let ours = files(self.folder.path());
        for (path, text) in theirs {
            assert!(ours.get(&path).is_none_or(|own| *own == text), "{path:?} would conflict");
            if self.had.insert(path.clone()) || carelessly {
                let file = self.folder.path().join(path);
                fs::create_dir_all(file.parent().unwrap())
                    .and_then(|()| fs::write(file, text))
                    .unwrap();
            }
        }
        assert_eq!(self.engmem.take_in(now), [""; 0]);
    }

    fn column(&mut self, query: &str) -> Vec<String> {
        let rows = serde_json::json!(self.engmem.sql(query).unwrap().rows);
        rows.as_array()
            .unwrap()
            .iter()
            .map(|row| row[0].as_str().map_or_else(|| Value::to_string(row), str::to_owned))
            .collect()
    }
}

#[test]
fn clones_end_in_one_state_with_nothing_lost_and_nothing_brought_back() {
    for seed in 0..12 {
        let (mut random, mut clones) =
            (fastrand::Rng::with_seed(seed), [(); 3].map(|()| Clone::new()));
        let (mut stored, mut forgotten, mut accepted) =
            (BTreeSet::new(), BTreeSet::new(), Vec::new());
        let mut replaced = BTreeSet::new();
        for step in 0..60 {
            // Clocks disagree, and run backwards too.
            let now =
                Timestamp::from_unix_ms(1_800_000_000_000 + step * 1000 + random.i64(0..9000))
                    .unwrap();
            let (own, other) = (random.usize(..3), random.usize(..3));
            let known = clones[own].column(
                "SELECT id FROM all_memories WHERE statement NOT LIKE 'local%' ORDER BY created_at",
            );
            let (one, another, words) =
                (random.choice(&known), random.choice(&known), format!("words {step}."));
            let Clone { engmem, unsent, .. } = &mut clones[own];
            match (random.u8(..11), one.zip(another)) {
                (0, _) => {
                    let new = NewMemory {
                        draft: random.bool(),
                        ..NewMemory::new(format!("local {words}"))
                    };
                    engmem.store(&NewMemory { private: !new.draft, ..new }, now).unwrap();
                }
                (1 | 2, _) | (_, None) => {
                    let id = engmem.store(&NewMemory::new(&words), now).unwrap().memory.id;
                    stored.insert(id.to_string());
                    unsent.insert(id.to_string(), vec![words.clone()]);
                    accepted.push((id.to_string(), words));
                }
                (3 | 4, Some((id, _))) => {
                    engmem
                        .edit(
                            id,
                            &MemoryEdit { statement: Some(words.clone()), ..MemoryEdit::default() },
                            now,
                        )
                        .unwrap();
                    replaced
                        .extend(unsent.insert(id.clone(), vec![words.clone()]).unwrap_or_default());
                    accepted.push((id.clone(), words));
                }
                (5, Some((id, _))) => {
                    let vouching = Vouching { note: Some(words.clone()), ..Vouching::default() };
                    if engmem.validate(&[id], &vouching, now).is_ok() {
                        let statement = engmem.show(id, now).unwrap().statement;
                        let notes = unsent.get_mut(id).filter(|it| it[0] == statement);
                        if let Some(notes) = notes {
                            notes.push(words.clone());
                        }
                        accepted.push((id.clone(), words));
                    }
                }
                (6, Some((old, new))) => accepted.extend(
                    engmem
                        .supersede(old, new, None, Some(&words), now)
                        .map(|_| (old.clone(), words)),
                ),
                (7, Some((id, _))) => {
                    forgotten.extend(engmem.forget(&[id], now).map(|_| id.clone()))
                }
                _ => {
                    let theirs = clones[other].push(now);
                    clones[own].merge(theirs, random.bool(), now);
                }
            }
        }
        let now = Timestamp::from_unix_ms(1_900_000_000_000).unwrap();
        for (from, to) in [(0, 1), (1, 2), (2, 0), (2, 1)] {
            let theirs = clones[from].push(now);
            clones[to].merge(theirs, false, now);
        }
        let states = clones.each_mut().map(|clone| {
            let log = clone.push(now);
            let text: String = log.values().cloned().collect();
            assert!(!text.contains("local"), "seed {seed}");
            for (id, words) in &accepted {
                let is_gone = forgotten.contains(id) || replaced.contains(words);
                assert_eq!(text.contains(words), !is_gone, "seed {seed}: {words}");
            }
            let ids = clone.column("SELECT id FROM all_memories WHERE statement NOT LIKE 'local%' ORDER BY id");
            assert_eq!(ids, Vec::from_iter(&stored - &forgotten), "seed {seed}");
            let state = "SELECT json_array(id, statement, status, valid_from, valid_until, vouched_at) FROM all_memories WHERE statement NOT LIKE 'local%'
                         UNION SELECT json_array(memory_id, type, target_id) FROM memory_links
                         UNION SELECT json_array(kind, memory_id, other_id) FROM memory_conflicts ORDER BY 1";
            (clone.column(state), log)
        });
        assert!(states[0] == states[1] && states[1] == states[2], "seed {seed}");
    }
}
