//! The stores that this user has used on this machine.
//!
//! Each has a small file of its own in the data folder, so that processes need no lock between them. A
//! copy lies beside the store, and moves with it.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::code::{Checkout, replace_file};
use crate::domain::error::{Error, Result};
use crate::domain::id::digest;
use crate::engmem::Engmem;
use crate::engmem::location::data_home;
use crate::engmem::options::{ModelChoice, Options};
use crate::files;
use crate::files::RealPath;
use crate::store::sibling;

const BESIDE: &str = ".listed";

/// A store, and the checkout that its memories are checked against.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repo {
    /// The name of the checkout's folder, after its parent's if another has that name too.
    pub name: String,
    /// The top of the checkout.
    pub checkout: PathBuf,
    /// The database file.
    pub store: PathBuf,
    /// Whether the user wants it left out of searches.
    #[serde(default)]
    pub dropped: bool,
}

/// A listed store as it is now.
#[derive(Clone, Debug, Serialize)]
pub struct RepoStatus {
    /// Which one.
    #[serde(flatten)]
    pub repo: Repo,
    /// How many memories it has, if it was opened.
    pub memories: Option<usize>,
    /// Why it cannot be searched.
    pub error: Option<Error>,
}

fn folder_name(checkout: &Path) -> String {
    checkout.file_name().unwrap_or(checkout.as_os_str()).to_string_lossy().into_owned()
}

impl Repo {
    fn read(file: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(file).ok()?).ok()
    }

    fn is_gone(&self) -> bool {
        !self.store.exists() || !self.checkout.is_dir()
    }

    fn file_in(&self, folder: &Path) -> PathBuf {
        folder.join(digest(&[&self.store.to_string_lossy()]) + ".json")
    }

    fn write(&self, folder: &Path) -> Result<()> {
        let text = serde_json::to_string(self).map_err(|it| Error::invalid(it.to_string()))?;
        // A store that can only be read goes without its copy.
        let _ = replace_file(&sibling(&self.store, BESIDE), &text);
        replace_file(&self.file_in(folder), text)
    }

    /// Whether `name` is the end of its checkout's path, or of the name of its remote.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        let remote = || Checkout::discover(&self.checkout, None).ok()?.remote();
        // Asking git takes time, and a bare word that is not the folder's name is rarely the remote's.
        !name.is_empty() && self.checkout.ends_with(name)
            || name.contains('/') && remote().is_some_and(|remote| remote.ends_with(name))
    }

    /// What points a command at it.
    pub(crate) fn flags(&self) -> String {
        let quoted = |path: &Path| {
            let path = path.to_string_lossy();
            shlex::try_quote(&path).map_or_else(|_| path.to_string(), String::from)
        };
        let db = (!self.store.starts_with(&self.checkout))
            .then(|| format!(" --db {}", quoted(&self.store)));
        format!("--repo-root {}{}", quoted(&self.checkout), db.unwrap_or_default())
    }
}

impl Engmem {
    fn list_folder(&self) -> Result<PathBuf> {
        Ok(data_home(self.options.data_dir().as_deref())?.join("repos"))
    }

    /// A linked worktree comes and goes, so the repository is known by its main one.
    fn main_checkout(&self) -> PathBuf {
        let common = self.checkout.git().ok().map(|git| &git.common_dir);
        let main = common.filter(|it| it.ends_with(".git")).and_then(|it| it.parent());
        main.unwrap_or(self.repo_root()).to_owned()
    }

    pub(crate) fn as_repo(&self) -> Repo {
        let store = self.path().real().unwrap_or_else(|_| self.path().to_owned());
        let checkout = self.main_checkout();
        Repo { name: folder_name(&checkout), checkout, store, dropped: false }
    }

    /// Puts this store on the list, unless it is there. A store works as well without.
    pub(crate) fn note_use(&self) {
        let is_ordinary = !self.is_personal() && !self.store.is_a_backup();
        if self.options.lists_store
            && is_ordinary
            && self.store.opened().is_some()
            && let Ok(folder) = self.list_folder()
        {
            let own = self.as_repo();
            if Repo::read(&own.file_in(&folder)).is_some_and(|listed| !listed.is_gone()) {
                return;
            }
            // It is new, or has moved with its checkout, or into git's folder after `git init`.
            let before = Repo::read(&sibling(&own.store, BESIDE));
            let mut gone = self.listed_repos().unwrap_or_default();
            gone.retain(|it| {
                (it.checkout == own.checkout || before.iter().any(|old| old.store == it.store))
                    && it.is_gone()
            });
            for old in &gone {
                drop(fs::remove_file(old.file_in(&folder)));
            }
            let _ = Repo { dropped: gone.iter().chain(&before).any(|it| it.dropped), ..own }
                .write(&folder);
        }
    }

    fn listed_repos(&self) -> Result<Vec<Repo>> {
        let folder = self.list_folder()?;
        let whole = files::with_extension(&folder, "json")
            .map_err(|cause| Error::io("list", &folder, &cause))?;
        let mut repos: Vec<_> = whole.iter().filter_map(|file| Repo::read(file)).collect();
        let names: Vec<_> = repos.iter().map(|repo| folder_name(&repo.checkout)).collect();
        for (repo, name) in repos.iter_mut().zip(&names) {
            let is_shared = names.iter().filter(|other| *other == name).count() > 1;
            let parent = repo.checkout.parent().filter(|_| is_shared).map(folder_name);
            repo.name = parent.map_or(name.clone(), |parent| format!("{parent}/{name}"));
        }
        repos.sort_by(|a, b| (&a.name, &a.store).cmp(&(&b.name, &b.store)));
        Ok(repos)
    }

    /// This one, and those that a search of everywhere adds to it.
    pub(crate) fn own_and_other_repos(&self) -> Result<(Repo, Vec<Repo>)> {
        self.note_use();
        let (mut repos, own) = (self.listed_repos()?, self.as_repo());
        let listed = repos.extract_if(.., |repo| repo.store == own.store).last();
        repos.retain(|repo| !repo.dropped);
        Ok((listed.unwrap_or(own), repos))
    }

    /// Without a model. Its store is neither created nor upgraded, and no lock on it is waited for.
    pub(crate) fn open_repo(&self, repo: &Repo) -> Result<Self> {
        if repo.is_gone() {
            let message = format!("the store of {} is gone", repo.checkout.display());
            return Err(Error::not_found(message)
                .with_hint("`engmem repos drop --gone` takes it off the list"));
        }
        let mut options = Options::new(&repo.checkout);
        (options.repo_root, options.db) = (Some(repo.checkout.clone()), Some(repo.store.clone()));
        (options.data_dir, options.model) = (self.options.data_dir(), ModelChoice::Off);
        let mut other = Self::open(options)?;
        other.store.is_left_as_found = true;
        Ok(other)
    }

    /// Every listed store, by name.
    #[doc(hidden)]
    pub fn repos(&self) -> Result<Vec<RepoStatus>> {
        self.note_use();
        let count =
            |repo: &Repo| self.open_repo(repo)?.store.read(|reader| reader.count_memories());
        let status = |repo: Repo| {
            let counted = (!repo.dropped).then(|| count(&repo)).transpose();
            RepoStatus { repo, memories: counted.clone().ok().flatten(), error: counted.err() }
        };
        Ok(self.listed_repos()?.into_iter().map(status).collect())
    }

    /// Leaves a store out of searches, even if it is used again. It is named by its name, its
    /// checkout or its file; with no name, all that are gone are meant. No store is touched.
    #[doc(hidden)]
    pub fn drop_repos(&self, name: Option<&str>) -> Result<Vec<Repo>> {
        self.note_use();
        let (folder, mut repos) = (self.list_folder()?, self.listed_repos()?);
        match name {
            Some(name) => repos = vec![self.repo_named(name, repos)?],
            None => repos.retain(Repo::is_gone),
        }
        for repo in &mut repos {
            repo.dropped = true;
            let file = repo.file_in(&folder);
            if repo.is_gone() {
                fs::remove_file(&file).map_err(|it| Error::io("remove", &file, &it))?
            } else {
                repo.write(&folder)?
            }
        }
        Ok(repos)
    }

    /// Has a store that was dropped searched again.
    #[doc(hidden)]
    pub fn restore_repo(&self, name: &str) -> Result<Repo> {
        let repo = Repo { dropped: false, ..self.repo_named(name, self.listed_repos()?)? };
        repo.write(&self.list_folder()?).map(|()| repo)
    }

    fn repo_named(&self, name: &str, mut repos: Vec<Repo>) -> Result<Repo> {
        let path = self.checkout.working_dir().join(name);
        let path = path.real().unwrap_or(path);
        repos.retain(|repo| repo.is_called(name) || repo.checkout == path || repo.store == path);
        if repos.len() > 1 {
            let files: Vec<_> = repos.iter().map(|repo| repo.store.display().to_string()).collect();
            return Err(Error::ambiguous(format!("several stores are called {name}"))
                .with_hint(format!("name one of them: {}", files.join(", "))));
        }
        repos.pop().ok_or_else(|| {
            Error::not_found(format!("no store is called {name}"))
                .with_hint("`engmem repos` lists them")
        })
    }
}
