//! Where the store lives, and opening it no sooner than needed.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::{fs, io};

use etcetera::BaseStrategy;

use super::options::Options;
use crate::code::Checkout;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::id::digest;
use crate::files;
use crate::lock::hold_lock;
use crate::store::{HeldVectors, Reader, Store, Writer, is_denial, network_file_system, sibling};

/// Where the store is kept outside git, relative to the checkout.
const LOOSE_STORE: &str = ".engmem/memory.db";

/// Not where a loose store lies, or a command that is run in its folder would take it for one.
const PERSONAL_STORE: &str = ".engmem/personal.db";

const BACKUPS: &str = "backups";

const LOOSE_IGNORE_RULES: &str = "# The store stays on this machine.\n/memory.db*\n/.gitignore\n";

pub struct StoreSlot {
    path: PathBuf,
    /// Its own folder in the user's data folder, where backups outlive the clone.
    data_folder: Result<PathBuf>,
    /// Whether the user named the file.
    pub is_named: bool,
    is_personal: bool,
    /// For a store that is searched from another repository.
    pub is_left_as_found: bool,
    network: OnceCell<Option<String>>,
    ignores_itself: bool,
    /// For a store that lives in memory, and is never written to disk.
    is_scratch: bool,
    store: Option<Store>,
    /// The checkout whose proposed events count.
    viewer: Option<String>,
    held: HeldVectors,
}

impl StoreSlot {
    pub fn locate(
        checkout: &Checkout,
        named: Option<&Path>,
        data_dir: Option<&Path>,
    ) -> Result<Self> {
        let data_dir = data_dir.map(|folder| checkout.working_dir().join(folder));
        let loose = checkout.root().join(LOOSE_STORE);
        let path = match (named, checkout.git()) {
            _ if checkout.is_personal() => checkout.root().join(PERSONAL_STORE),
            (Some(named), _) => checkout.working_dir().join(named),
            (None, Ok(git)) => {
                // Under the common directory, where `git clean` and branches cannot reach it.
                let path = git.common_dir.join("engmem").join("memory.db");
                // A database that came with the clone is someone else's, and is not trusted.
                let is_adoptable = || {
                    is_plain(&loose)
                        && loose.is_file()
                        && git.tolerate(git.tracks(LOOSE_STORE)) == Some(false)
                };
                if !path.exists() && is_adoptable() {
                    adopt(&loose, path, data_dir.as_deref())?
                } else {
                    path
                }
            }
            (None, Err(_)) if is_plain(&loose) => loose.clone(),
            (None, Err(_)) => {
                return Err(Error::invalid(format!("{} is behind a symlink", loose.display()))
                    .with_hint("if you mean to use it, name it with --db"));
            }
        };
        if path.is_dir() {
            return Err(Error::invalid(format!("{} is a folder", path.display()))
                .with_hint("give --db the path of a file"));
        }
        Ok(Self {
            is_named: named.is_some() && !checkout.is_personal(),
            is_personal: checkout.is_personal(),
            is_left_as_found: false,
            network: OnceCell::new(),
            ignores_itself: path == loose,
            is_scratch: false,
            data_folder: data_folder(&path, data_dir.as_deref()),
            path,
            store: None,
            viewer: None,
            held: HeldVectors::default(),
        })
    }

    /// Keeps the checkout from reading the store as a file, and has it keep its cache beside the store.
    pub fn introduce_to(&self, checkout: &mut Checkout) {
        checkout.guard_database(&self.path);
        if !self.is_a_backup() {
            checkout.start_caching();
        }
    }

    pub fn scratch(&self) -> Result<Self> {
        Ok(Self {
            path: self.path.clone(),
            data_folder: self.data_folder.clone(),
            is_named: false,
            is_personal: self.is_personal,
            is_left_as_found: false,
            network: OnceCell::new(),
            ignores_itself: false,
            is_scratch: true,
            store: Some(Store::empty()?),
            viewer: self.viewer.clone(),
            held: HeldVectors::default(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The kind of network file system that it is on, if it is on one.
    pub fn network(&self) -> Option<&str> {
        self.network.get_or_init(|| network_file_system(&self.path)).as_deref()
    }

    pub fn data_folder(&self) -> Result<PathBuf> {
        self.data_folder.clone()
    }

    pub fn backups(&self) -> Result<PathBuf> {
        Ok(self.data_folder()?.join(BACKUPS))
    }

    /// Those of every store of this user's, sorted. They need not exist.
    pub fn all_backup_folders(&self) -> Result<Vec<PathBuf>> {
        let own = self.data_folder()?;
        let entries = own.parent().into_iter().flat_map(files::entries);
        let folders = entries.map(|entry| entry.path().join(BACKUPS));
        let mut folders: Vec<PathBuf> = folders.filter(|folder| folder.is_dir()).collect();
        folders.sort();
        Ok(folders)
    }

    /// Whether the user has named one of the backups that engmem keeps, to look inside it.
    pub fn is_a_backup(&self) -> bool {
        let in_data_folder =
            |own: &PathBuf| own.parent().is_some_and(|top| self.path.starts_with(top));
        self.path.parent().is_some_and(|folder| folder.ends_with(BACKUPS))
            && self.data_folder.as_ref().is_ok_and(in_data_folder)
    }

    pub fn exists(&self) -> bool {
        // If it is not even possible to tell, opening it will say why.
        self.is_scratch
            || self.store.as_ref().is_some_and(|store| store.why_read_only().is_some())
            || self.path.try_exists().unwrap_or(true)
    }

    pub fn opened(&self) -> Option<&Store> {
        self.store.as_ref().filter(|store| store.is_on_disk() && !store.is_replaced())
    }

    /// The store, or an empty stand-in if there is none yet.
    pub fn existing(&mut self) -> Result<&mut Store> {
        // A connection to a replaced file is closed before the new one is opened.
        let store = match self
            .store
            .take()
            .filter(|store| self.is_scratch || store.is_on_disk() && !store.is_replaced())
        {
            Some(store) => store,
            _ if self.is_left_as_found => Store::open_as_found(&self.path)?,
            _ if self.is_a_backup() && self.exists() => {
                Store::open(&self.path, &Err(Error::invalid("it is a backup")))?
            }
            _ if self.exists() => self.open()?,
            _ => Store::empty()?,
        };
        let store = self.store.insert(store);
        store.view_from(self.viewer.clone());
        store.hold_vectors_in(&self.held);
        Ok(store)
    }

    pub fn read<T>(&mut self, work: impl FnOnce(&Reader) -> Result<T>) -> Result<T> {
        self.existing()?.read(work)
    }

    pub fn write<T>(&mut self, work: impl FnOnce(&Writer) -> Result<T>) -> Result<T> {
        self.existing()?.write(work)
    }

    /// A personal store is never opened as a repository's, whose log it would then take in.
    fn open(&self) -> Result<Store> {
        let store = Store::open(&self.path, &self.backups())?;
        match (store.is_personal()?, self.is_personal) {
            (true, false) => {
                Err(Error::invalid(format!("{} is personal memory", self.path.display()))
                    .with_hint("use --personal in place of --db"))
            }
            (false, true) => store.mark_personal().map(|()| store),
            _ => Ok(store),
        }
    }

    pub fn view_from(&mut self, checkout: Option<String>) {
        self.viewer = checkout;
    }

    pub fn close(&mut self) {
        self.store = None;
    }

    /// Has the next request see what others have written since.
    pub fn close_if_frozen(&mut self) {
        self.store.take_if(|store| store.is_frozen());
    }

    /// As [`Self::created`], but where that is forbidden, a store in memory that can only be read.
    pub fn created_or_in_memory(&mut self) -> Result<&mut Store> {
        match self.created().map(drop) {
            Err(why) if is_denial(&why) && !self.exists() => {
                self.store = Some(Store::in_place_of(&self.path, why)?);
            }
            outcome => outcome?,
        }
        self.existing()
    }

    /// The store, created if there is none yet.
    pub fn created(&mut self) -> Result<&mut Store> {
        if !self.exists() {
            let folder = make_folder_for(&self.path)?;
            let rules = folder.join(".gitignore");
            if self.ignores_itself && rules.symlink_metadata().is_err() {
                fs::write(&rules, LOOSE_IGNORE_RULES)
                    .map_err(|cause| Error::io("write", &rules, &cause))?;
            }
            if self.is_personal {
                keep_to_the_user(folder).map_err(|cause| Error::io("write to", folder, &cause))?;
            }
            self.close();
            self.store = Some(self.open()?);
        }
        self.existing()
    }
}

/// Out of sight of other users, and of a home folder that is a git repository.
fn keep_to_the_user(folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    fs::write(folder.join(".gitignore"), "*\n")
}

fn is_plain(loose: &Path) -> bool {
    !loose.ancestors().take(2).any(Path::is_symlink)
}

fn make_folder_for(file: &Path) -> Result<&Path> {
    let folder = file.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder).map(|()| folder).map_err(|cause| {
        Error::io("create", folder, &cause)
            .with_hint("keep the store somewhere that you may write to, with --db")
    })
}

/// Moves in a store that was made before `git init`, and returns where it is now. One that
/// another process has open stays where it is for the time being.
fn adopt(loose: &Path, path: PathBuf, data_dir: Option<&Path>) -> Result<PathBuf> {
    make_folder_for(&path)?;
    let _lock = hold_lock(&sibling(&path, ".adopting"))?;
    let backups = data_folder(&path, data_dir).map(|folder| folder.join(BACKUPS));
    Ok(if path.exists() || Store::relocate(loose, &path, &backups)? {
        path
    } else {
        loose.to_owned()
    })
}

/// The user's data folder.
pub fn data_home(data_dir: Option<&Path>) -> Result<PathBuf> {
    let standard = || Some(etcetera::choose_base_strategy().ok()?.data_dir().join("engmem"));
    data_dir.map(Path::to_owned).or_else(standard).ok_or_else(|| {
        Error::new(ErrorKind::Io, "there is no home folder to keep backups and personal memory in")
            .with_hint("set ENGMEM_DATA_DIR")
    })
}

/// The checkout that the options name.
pub fn checkout_of(options: &Options) -> Result<Checkout> {
    if !options.personal {
        return Checkout::discover(&options.working_dir, options.repo_root.as_deref());
    }
    let root = data_home(options.data_dir().as_deref())?.join("personal");
    Ok(Checkout::personal(root, options.working_dir.clone()))
}

fn data_folder(store: &Path, data_dir: Option<&Path>) -> Result<PathBuf> {
    let top = data_home(data_dir)?;
    let is_named = |name: &&std::ffi::OsStr| {
        !matches!(name.to_str(), Some("engmem" | ".engmem" | ".git" | ".."))
    };
    let name = store
        .iter()
        .rev()
        .skip(1)
        .find(is_named)
        .unwrap_or_default()
        .to_string_lossy()
        .replace(['/', '\\'], "");
    Ok(top.join(format!("{name}-{}", digest(&[&store.display().to_string()]))))
}
