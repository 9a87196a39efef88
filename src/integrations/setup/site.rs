//! Where settings go: into a checkout, for its team, or into the home folder, for every repository.

use std::env;
use std::path::{Path, PathBuf};

use crate::code::{Checkout, read_exactly};
use crate::domain::error::{Error, Result};
use crate::files::RealPath;

pub enum Site<'a> {
    Checkout(&'a Checkout),
    Home(PathBuf),
}

impl Site<'_> {
    pub fn home() -> Result<Self> {
        etcetera::home_dir().map(Self::Home).map_err(|_| {
            Error::not_found("there is no home folder").with_hint("set HOME, or leave out --user")
        })
    }

    pub fn root(&self) -> &Path {
        match self {
            Self::Checkout(checkout) => checkout.root(),
            Self::Home(home) => home,
        }
    }

    /// The path of a client's file: the first in a checkout, and the second in a home folder,
    /// where `variable` can name another place for `folder`.
    pub fn pick(&self, in_checkout: &str, [variable, folder, name]: [&str; 3]) -> PathBuf {
        let moved = || env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
        match self {
            Self::Checkout(_) => in_checkout.into(),
            Self::Home(_) => moved().unwrap_or_else(|| folder.into()).join(name),
        }
    }

    /// Where a file really is or would be. A checkout's symlinks may be anyone's, and so are
    /// followed only within it.
    pub fn file(&self, path: &Path) -> Result<PathBuf> {
        match self {
            Self::Checkout(checkout) => checkout.writable(&path.to_string_lossy()),
            Self::Home(home) => {
                let file = home.join(path);
                Ok(file.real().unwrap_or(file))
            }
        }
    }

    /// None if it is absent or cannot be read.
    pub fn text(&self, path: impl AsRef<Path>) -> Option<String> {
        self.file(path.as_ref()).and_then(|file| read_exactly(&file)).ok().flatten()
    }

    pub fn shown(&self, file: &Path) -> String {
        match self {
            Self::Checkout(checkout) => checkout.within(file).unwrap_or_default(),
            Self::Home(_) => file.display().to_string(),
        }
    }
}
