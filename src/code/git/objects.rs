//! Git's objects, read in this process: a check may want a hundred thousand of them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use gix_hash::{Kind, ObjectId};
use gix_object::{Exists, Find, FindHeader};
use gix_odb::{HandleArc, Store, store::init::Options};
use gix_pack::cache::lru::MemoryCappedHashmap;

use super::error::{GitError, GitResult};
use super::{Git, as_id};
use crate::recent::Recent;

/// The bounds on the trees that are kept, and on each thread's bases for deltas.
const MAX_TREE_BYTES: usize = 8 << 20;
const MAX_BASE_BYTES: usize = 4 << 20;

/// After so many reads the packs are opened again, since all that is read of them stays mapped.
const MAX_READS: usize = 2000;

/// What a tree or a commit costs to keep, without its bytes.
const OVERHEAD_BYTES: usize = 128;

/// One look at the objects. It keeps the packs open, so make a new one for each request.
pub struct Objects {
    pub(super) git: Git,
    place: OnceLock<GitResult<(PathBuf, Kind)>>,
    packs: Mutex<Option<Packs>>,
    /// Of a tree its entries, and of a commit its tree's id.
    kept: Recent<ObjectId, Arc<[u8]>>,
}

struct Packs {
    store: Arc<Store>,
    /// Those that no thread is using.
    handles: Vec<HandleArc>,
    reads: usize,
}

impl Objects {
    pub fn new(git: &Git) -> Self {
        Self {
            git: git.clone(),
            place: OnceLock::new(),
            packs: Mutex::default(),
            kept: Recent::new(MAX_TREE_BYTES, |bytes| OVERHEAD_BYTES + bytes.len()),
        }
    }

    pub fn has_commit(&self, commit: &str) -> GitResult<bool> {
        self.has(id_of(commit)?)
    }

    pub(super) fn has(&self, id: ObjectId) -> GitResult<bool> {
        self.with_handle(id, |handle| Ok(handle.exists(&id)))
    }

    /// A file's content, or `limit` zeros in place of more bytes than that. None if the clone lacks it.
    pub fn blob(&self, id: &str, limit: u64) -> GitResult<Option<Vec<u8>>> {
        self.content(id_of(id)?, limit)
    }

    pub(super) fn content(&self, id: ObjectId, limit: u64) -> GitResult<Option<Vec<u8>>> {
        self.with_handle(id, |handle| {
            let mut bytes = Vec::new();
            Ok(match handle.try_header(&id).map_err(damaged)? {
                Some(header) if header.size > limit => Some(vec![0; limit as usize]),
                Some(_) if handle.try_find(&id, &mut bytes).map_err(damaged)?.is_some() => {
                    Some(bytes)
                }
                _ => None,
            })
        })
    }

    /// The id of a commit's top folder.
    pub(super) fn top_of(&self, commit: &str) -> GitResult<ObjectId> {
        let top = self.unpack(id_of(commit)?, |object| {
            Some(object.try_into_commit_iter()?.tree_id().ok()?.as_slice().into())
        })?;
        let top = top.and_then(|bytes| ObjectId::try_from(&*bytes).ok());
        top.ok_or_else(|| GitError::NoSuchCommit(commit.to_owned()))
    }

    /// A folder's entries, as git keeps them.
    pub(super) fn tree(&self, id: ObjectId) -> GitResult<Arc<[u8]>> {
        let tree = self.unpack(id, |object| object.kind.is_tree().then(|| object.data.into()))?;
        tree.ok_or_else(|| self.git.lacks(format!("{:.10}", id.to_string())))
    }

    fn unpack(
        &self,
        id: ObjectId,
        read: impl FnOnce(gix_object::Data) -> Option<Arc<[u8]>>,
    ) -> GitResult<Option<Arc<[u8]>>> {
        if let Some(kept) = self.kept.get(&id) {
            return Ok(Some(kept));
        }
        let mut buffer = Vec::new();
        let find = |handle: &HandleArc| {
            Ok(handle.try_find(&id, &mut buffer).map_err(damaged)?.and_then(read))
        };
        Ok(self.with_handle(id, find)?.map(|bytes| self.kept.get_or_insert(id, bytes)))
    }

    /// An id of another hash than the repository's names nothing here.
    fn with_handle<T: Default>(
        &self,
        wanted: ObjectId,
        read: impl FnOnce(&HandleArc) -> GitResult<T>,
    ) -> GitResult<T> {
        let (folder, hash) =
            self.place.get_or_init(|| self.locate()).as_ref().map_err(GitError::clone)?;
        if *hash != wanted.kind() {
            return Ok(T::default());
        }
        let lock = || self.packs.lock().unwrap_or_else(PoisonError::into_inner);
        let mut slot = lock();
        let open = slot.take().filter(|packs| packs.reads < MAX_READS);
        let packs = slot.insert(open.map_or_else(|| Packs::open(folder, *hash), Ok)?);
        packs.reads += 1;
        let (store, spare) = (packs.store.clone(), packs.handles.pop());
        drop(slot);
        let handle = spare.unwrap_or_else(|| {
            let bases = || Box::new(MemoryCappedHashmap::new(MAX_BASE_BYTES)) as _;
            store.to_cache_arc().with_pack_cache(bases)
        });
        let answer = read(&handle);
        if let Some(packs) = lock().as_mut().filter(|packs| Arc::ptr_eq(&packs.store, &store)) {
            packs.handles.push(handle);
        }
        answer
    }

    fn locate(&self) -> GitResult<(PathBuf, Kind)> {
        let ask = self.git.program("rev-parse");
        let said = ask.args(["--show-object-format", "--git-path", "objects"]).text()?;
        let (hash, folder) = said.trim_end().split_once('\n').unwrap_or_default();
        Ok((self.git.root.join(folder), if hash == "sha256" { Kind::Sha256 } else { Kind::Sha1 }))
    }
}

impl Packs {
    fn open(folder: &Path, hash: Kind) -> GitResult<Self> {
        let options = Options { current_dir: Some(folder.to_owned()), ..Options::default() };
        let store = Store::at_opts(folder.to_owned(), hash, &mut std::iter::empty(), options);
        let store = Arc::new(store.map_err(damaged)?);
        // While one thread loads a pack's index, another could miss an object that is in it.
        store.to_handle_arc().packed_object_count().map_err(damaged)?;
        Ok(Self { store, handles: Vec::new(), reads: 0 })
    }
}

impl Git {
    /// Returns the error for an object that should be here and is not.
    pub fn lacks(&self, object: String) -> GitError {
        if self.is_partial() { GitError::Incomplete } else { GitError::Lacks(object) }
    }

    /// The id of a file's content as it is staged. None if it is not.
    pub fn staged_blob(&self, path: &str) -> GitResult<Option<String>> {
        let entries = self.program("ls-files").args(["-z", "--stage", "--", path]).fields()?;
        let own = entries.iter().filter_map(|it| it.strip_suffix(path)?.strip_suffix(" 0\t"));
        Ok(own.filter_map(|details| details.split(' ').nth(1)).map(String::from).next())
    }
}

pub(super) fn id_of(text: &str) -> GitResult<ObjectId> {
    ObjectId::from_hex(as_id(text)?.as_bytes()).map_err(|_| GitError::NoSuchCommit(text.into()))
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> GitError {
    GitError::Damaged(cause.to_string())
}
