//! The commits that edited each of some files, under all of its names, from one walk through history.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;

use gix_hash::ObjectId;
use itertools::Itertools;

use super::error::{GitError, GitResult};
use super::log::Commit;
use super::objects::Objects;
use super::trees::{Difference, Node};
use crate::cache::Map;
use crate::code::language::{Purpose, Syntax, hash};
use crate::code::paths::folder_of;

/// No more of a version is read.
pub const MAX_VERSION_BYTES: u64 = 8 << 20;

/// As git does, a rename is told by pieces of lines, of which the two files must share half.
const PIECE_BYTES: usize = 64;

/// A smaller file that is still there is too like any other to have been renamed.
const MIN_REWRITTEN_BYTES: usize = 400;

/// A commit's change to one file.
pub struct Edit {
    /// None at the edge of a shallow clone, which seems to write everything.
    pub commit: Option<Arc<Commit>>,
    /// How many commits the walk had passed, which orders those of one second.
    pub depth: usize,
    pub old: Option<ObjectId>,
    pub new: ObjectId,
}

#[derive(Default)]
pub struct Edits {
    /// Each before those of its commit's parents.
    pub all: Vec<Edit>,
    /// Whether the file has committed lines that no edit shows.
    pub is_cut_off: bool,
    /// Whether that is because the clone lacks an old version.
    pub is_incomplete: bool,
    pub former_names: Vec<String>,
}

/// By their paths in one commit, the positions of the files that are followed there.
type Followed = BTreeMap<String, Vec<usize>>;

struct Walk<'a> {
    objects: &'a Objects,
    edits: Vec<Edits>,
    /// By the commit that the walk has yet to reach.
    waiting: HashMap<String, Followed>,
    shallow_edge: String,
    depth: usize,
}

impl Objects {
    /// For each of these paths of the commit `head`. None if `is_late` comes to say so.
    pub fn edits_of(
        &self,
        head: &str,
        paths: &[&String],
        is_late: &dyn Fn() -> bool,
    ) -> GitResult<Option<Vec<Edits>>> {
        let followed = paths.iter().zip(0..).map(|(path, at)| ((*path).clone(), vec![at]));
        let mut walk = Walk {
            objects: self,
            edits: paths.iter().map(|_| Edits::default()).collect(),
            waiting: HashMap::from([(head.to_owned(), followed.collect())]),
            shallow_edge: self.git.shallow_edge(),
            depth: 0,
        };
        let mut outcome = Ok(());
        self.git.log(["--topo-order", head]).stream(|commit| {
            if let Some(followed) = walk.waiting.remove(&commit.id).filter(|_| !is_late()) {
                outcome = outcome.clone().and_then(|()| walk.visit(commit, followed));
            }
        })?;
        // Git has just listed that commit, so it is this reader that cannot find it.
        if let Err(GitError::NoSuchCommit(commit)) = &outcome {
            return Err(GitError::Damaged(format!("the commit {commit:.10} cannot be read")));
        }
        outcome.map(|()| (!is_late()).then_some(walk.edits))
    }
}

impl Walk<'_> {
    fn visit(&mut self, commit: Commit, mut followed: Followed) -> GitResult<()> {
        self.depth += 1;
        let parent = commit.parents.first().cloned();
        let is_wanted = |path: &str| {
            let mut later = followed.range::<str, _>((Bound::Included(path), Bound::Unbounded));
            later
                .next()
                .is_some_and(|(own, _)| own == path || path.ends_with('/') && own.starts_with(path))
        };
        let differences = self.objects.differences(parent.as_deref(), &commit.id, &is_wanted)?;
        if commit.parents.len() > 1 {
            self.visit_merge(&commit, &differences, &mut followed)?;
        } else {
            self.visit_plain(commit, &differences, &mut followed)?;
        }
        if let Some(parent) = parent {
            self.pass_on(parent, followed);
        }
        Ok(())
    }

    /// A file goes on in the parent that has it as the merge does, and in all if none has.
    fn visit_merge(
        &mut self,
        merge: &Commit,
        differences: &[Difference],
        followed: &mut Followed,
    ) -> GitResult<()> {
        let others = &merge.parents[1..];
        for Difference { path, old, new } in differences {
            let Some(files) = followed.remove(path) else { continue };
            let look = |it: &String| self.objects.node_below(self.objects.top_of(it)?, path);
            let nodes = others.iter().map(look).collect::<GitResult<Vec<_>>>()?;
            let same = nodes.iter().position(|node| node == new);
            if same.is_none() {
                let is_born_here = old.is_none() && nodes.iter().all(Option::is_none);
                for file in &files {
                    self.edits[*file].is_cut_off |= is_born_here;
                }
                followed.insert(path.clone(), files.clone());
            }
            for parent in same.map_or(others, |at| &others[at..=at]) {
                self.pass_on(parent.clone(), Followed::from([(path.clone(), files.clone())]));
            }
        }
        Ok(())
    }

    fn visit_plain(
        &mut self,
        commit: Commit,
        differences: &[Difference],
        followed: &mut Followed,
    ) -> GitResult<()> {
        let is_added = |it: &&Difference| content(it.old).is_none() && content(it.new).is_some();
        let added: Vec<_> = differences.iter().filter(is_added).collect();
        let sources = match commit.parents.first() {
            Some(parent) if !added.is_empty() => self.sources_of(&added, parent, &commit.id),
            _ => Ok(HashMap::new()),
        };
        // Without the old versions, a file that was renamed looks like a new one.
        let may_miss_a_source = matches!(sources, Err(GitError::Incomplete));
        let sources = if may_miss_a_source { HashMap::new() } else { sources? };
        let commit = (!self.shallow_edge.contains(&commit.id)).then(|| Arc::new(commit));
        let mut former_names = Vec::new();
        // A file that is deleted and restored keeps its age, and a symlink has no lines.
        for (difference, new) in differences.iter().filter_map(|it| Some((it, content(it.new)?))) {
            let source = sources.get(&difference.path);
            let old = source.map(|(_, blob)| *blob).or(content(difference.old));
            let is_here = self.objects.has(new)?
                && old.map_or(Ok(!may_miss_a_source), |it| self.objects.has(it))?;
            for &file in followed.get(&difference.path).into_iter().flatten() {
                let edits = &mut self.edits[file];
                edits.former_names.extend(source.map(|(path, _)| path.clone()));
                edits.is_incomplete |= !is_here;
                edits.is_cut_off |= !is_here;
                if old != Some(new) && !edits.is_incomplete {
                    edits.all.push(Edit { commit: commit.clone(), depth: self.depth, old, new });
                }
            }
            // What an earlier file of the same name said is not this one's history.
            if let Some((old_path, _)) = source {
                former_names.extend(followed.remove(&difference.path).map(|it| (old_path, it)));
            }
        }
        for (old_path, files) in former_names {
            followed.entry(old_path.clone()).or_default().extend(files);
        }
        Ok(())
    }

    fn pass_on(&mut self, commit: String, mut followed: Followed) {
        let known = self.waiting.entry(commit).or_default();
        if known.len() < followed.len() {
            std::mem::swap(known, &mut followed);
        }
        for (path, files) in followed {
            let all = known.entry(path).or_default();
            all.extend(files);
            all.sort_unstable();
            all.dedup();
        }
    }

    /// By the path of each added file that was renamed, the path and the content that it had.
    fn sources_of(
        &self,
        added: &[&Difference],
        parent: &str,
        commit: &str,
    ) -> GitResult<HashMap<String, (String, ObjectId)>> {
        let mut lost = Vec::new();
        for Difference { path, old, new } in
            self.objects.differences(Some(parent), commit, &|_| true)?
        {
            let Some(old) = content(old) else { continue };
            let is_like = |it: &&Difference| {
                let ending = Path::new(&path).extension();
                let is_document = ending.is_none()
                    || ending == Path::new(&it.path).extension()
                    || Syntax::of(&path).purpose == Purpose::Prose;
                is_document && (content(new).is_none() || folder_of(&path) == folder_of(&it.path))
            };
            // The old name may live on as a stub that points to the new one.
            if added.iter().any(is_like)
                && content(new).map_or(Ok(true), |new| self.is_rewritten(old, new))?
            {
                lost.push((path, old));
            }
        }
        let by_content = lost.iter().map(|(_, blob)| *blob).zip(0..).into_group_map();
        let mut index = None;
        let mut sources = HashMap::new();
        for file in added.iter().filter(|_| !lost.is_empty()) {
            let Some(blob) = content(file.new) else { continue };
            let likest = match by_content.get(&blob) {
                Some(copies) => copies.clone(),
                None => {
                    if index.is_none() {
                        index = Some(self.pieces_of(lost.iter().map(|(_, blob)| *blob))?);
                    }
                    let bytes = self.read(blob)?;
                    index.iter().flat_map(|index| index.likest(&bytes)).collect()
                }
            };
            let shared_end = |at: &usize| {
                let ends = lost[*at].0.bytes().rev().zip(file.path.bytes().rev());
                ends.take_while(|(a, b)| a == b).count()
            };
            let best = likest.into_iter().max_by_key(shared_end);
            sources.extend(best.map(|at| (file.path.clone(), lost[at].clone())));
        }
        Ok(sources)
    }

    fn is_rewritten(&self, old: ObjectId, new: ObjectId) -> GitResult<bool> {
        let index = self.pieces_of([old])?;
        Ok(index.sizes[0] >= MIN_REWRITTEN_BYTES
            && 2 * index.shared(&self.read(new)?)[0] < index.sizes[0])
    }

    fn read(&self, blob: ObjectId) -> GitResult<Vec<u8>> {
        self.objects.content(blob, MAX_VERSION_BYTES)?.ok_or(GitError::Incomplete)
    }

    fn pieces_of(&self, blobs: impl IntoIterator<Item = ObjectId>) -> GitResult<Pieces> {
        let mut index = Pieces::default();
        for (file, blob) in blobs.into_iter().enumerate() {
            let own = pieces(&self.read(blob)?);
            index.sizes.push(own.values().sum());
            for (piece, bytes) in own {
                index.holders.entry(piece).or_default().push((file, bytes));
            }
        }
        Ok(index)
    }
}

fn content(node: Option<Node>) -> Option<ObjectId> {
    node?.regular()
}

/// Some files, by the pieces of their lines.
#[derive(Default)]
struct Pieces {
    sizes: Vec<usize>,
    /// Each file that has a piece, with how many of its bytes are in such pieces.
    holders: Map<u64, Vec<(usize, usize)>>,
}

impl Pieces {
    /// How many bytes each file has in common with a text.
    fn shared(&self, text: &[u8]) -> Vec<usize> {
        let mut shared = vec![0; self.sizes.len()];
        for (piece, own) in pieces(text) {
            for (file, bytes) in self.holders.get(&piece).into_iter().flatten() {
                shared[*file] += own.min(*bytes);
            }
        }
        shared
    }

    fn likest(&self, text: &[u8]) -> Vec<usize> {
        let size: usize = pieces(text).values().sum();
        let shares = self.shared(text).into_iter().zip(&self.sizes);
        let shares = shares.map(|(shared, own)| 100 * shared / size.max(*own).max(1));
        let best = shares.enumerate().filter(|(_, it)| *it >= 50).max_set_by_key(|(_, it)| *it);
        best.into_iter().map(|(file, _)| file).collect()
    }
}

fn pieces(text: &[u8]) -> Map<u64, usize> {
    let mut pieces = Map::default();
    let lines = text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end);
    for piece in lines.flat_map(|line| line.chunks(PIECE_BYTES)) {
        *pieces.entry(hash(piece)).or_default() += piece.len();
    }
    pieces
}
