//! The folder that keeps model files, shared by all of a user's repositories.
//!
//! A file gets its final name only once its SHA-256 is right, so loading checks no more than its
//! size. It is hashed again only if it fails to load, or to prepare it for the built-in engine.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use etcetera::BaseStrategy;
use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::builtin::{self, Builtin, prepared};
use super::environment::variable;
use super::hub::Hub;
use super::manifest::ModelFile;
use super::onnx_runtime::Fastembed;
use super::{Engine, EngineName, Manifest, Model, Workload, failure, one_thread, onnx_runtime};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::id::digest;
use crate::domain::progress::{Reporter, Task};
use crate::files;
use crate::lock::hold_lock;

/// A failure that took this long is remembered, so that not every command waits for it.
const SLOW_FAILURE: Duration = Duration::from_secs(1);
const RETRY_AFTER: Duration = Duration::from_secs(600);

#[derive(Clone)]
#[doc(hidden)]
pub struct ModelCache {
    root: Option<PathBuf>,
    hub: Hub,
    /// Whether loading may get the files that are absent or damaged.
    may_fetch: bool,
}

#[doc(hidden)]
impl ModelCache {
    pub fn from_env() -> Self {
        let standard = || Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("engmem"));
        Self {
            root: variable("ENGMEM_CACHE_DIR").map(PathBuf::from).or_else(standard),
            hub: Hub::from_env(),
            may_fetch: true,
        }
    }

    pub fn fetching(self, may_fetch: bool) -> Self {
        Self { may_fetch, ..self }
    }

    pub fn folder(&self, manifest: &Manifest) -> Option<PathBuf> {
        let name = format!("{}@{:.12}", manifest.name, manifest.weights.sha256);
        Some(self.root.as_ref()?.join("models").join(name))
    }

    pub fn has(&self, manifest: &Manifest) -> bool {
        self.folder(manifest).is_some_and(|folder| manifest.files().all(|it| has_size(&folder, it)))
    }

    /// By their SHA-256. None if one is not there.
    pub fn are_files_sound(&self, manifest: &Manifest) -> Option<bool> {
        let folder = self.folder(manifest)?;
        let prepared = File::open(prepared_path(&folder, manifest));
        manifest
            .files()
            .all(|file| local_path(&folder, file).exists())
            .then(|| are_sound(&folder, manifest) && prepared.iter().all(prepared::is_sound))
    }

    /// Loads the model, fetching whatever is absent or damaged.
    pub fn load(
        &self,
        manifest: &Manifest,
        workload: Workload,
        reporter: &Reporter,
    ) -> Result<Model> {
        let folder = self.folder_for(manifest)?;
        if manifest.engine == EngineName::Fastembed {
            // Without it, the download would be for nothing.
            onnx_runtime::environment()?;
        }
        let thread = Arc::new(one_thread()?);
        let load = || -> Result<Box<dyn Engine>> {
            Ok(match manifest.engine {
                EngineName::Builtin => {
                    let load =
                        |file: File| Builtin::load(manifest, &file, workload, thread.clone());
                    let ready = File::open(prepared_path(&folder, manifest)).ok();
                    let engine = ready.and_then(|file| load(file).ok());
                    Box::new(engine.map_or_else(|| load(prepare(&folder, manifest)?), Ok)?)
                }
                EngineName::Fastembed => {
                    let path = |file| local_path(&folder, file);
                    let (weights, tokenizer) = (path(&manifest.weights), path(&manifest.tokenizer));
                    Box::new(Fastembed::load(manifest, &weights, &tokenizer)?)
                }
            })
        };
        let engine = match self.has(manifest).then(load) {
            Some(Ok(engine)) => engine,
            _ if !self.may_fetch => {
                return Err(Error::not_found("the model is not here, or is damaged")
                    .with_hint("`engmem model fetch` gets it"));
            }
            _ => self.fetch(manifest, None, workload, reporter).and_then(|()| load())?,
        };
        Ok(Model { manifest: manifest.clone(), engine, thread })
    }

    fn folder_for(&self, manifest: &Manifest) -> Result<PathBuf> {
        self.folder(manifest).ok_or_else(|| {
            Error::new(ErrorKind::Io, "there is no home folder to keep the model in")
                .with_hint("set ENGMEM_CACHE_DIR")
        })
    }

    /// Checks each file, and gets those that are absent or damaged: `from` a folder, or from the hub.
    pub fn fetch(
        &self,
        manifest: &Manifest,
        from: Option<&Path>,
        workload: Workload,
        reporter: &Reporter,
    ) -> Result<()> {
        let folder = &self.folder_for(manifest)?;
        let hint = "set ENGMEM_CACHE_DIR to a folder that you may write to";
        // Whoever loses the race waits here, and then finds the files in place.
        let lock = fs::create_dir_all(folder)
            .map_err(|cause| Error::io("write to", folder, &cause))
            .and_then(|()| hold_lock(&folder.join("lock")))
            .map_err(|error| error.with_hint(hint))?;
        let (mut done, total) = (0, manifest.bytes());
        for file in manifest.files() {
            let path = local_path(folder, file);
            let is_sound = is_sound(&path, file);
            let copied = || {
                self.hub
                    .local_copy(manifest, file)
                    .is_some_and(|copy| install(copy, &path, file, |_| {}).is_ok())
            };
            if let Some(from) = from.filter(|_| !is_sound) {
                let source = Some(from.join(&file.path))
                    .filter(|nested| nested.exists())
                    .unwrap_or_else(|| local_path(from, file));
                File::open(&source)
                    .and_then(|source| install(source, &path, file, |_| {}))
                    .map_err(|cause| {
                        Error::invalid(format!("cannot take {}: {cause}", source.display()))
                            .with_hint(format!(
                                "for {}, the folder must hold {}, as the manifest pins them",
                                manifest.name,
                                manifest.files().map(|file| &file.path).join(" and ")
                            ))
                    })?;
            } else if !is_sound && !copied() {
                let progress = |bytes| reporter.report(Task::Download, done + bytes, total);
                self.download(manifest, file, folder, workload, progress)?;
            }
            done += file.bytes;
        }
        drop(lock);
        // So that a folder which is read-only from now on is complete.
        if manifest.engine == EngineName::Builtin {
            prepare(folder, manifest)?;
        }
        Ok(())
    }

    fn download(
        &self,
        manifest: &Manifest,
        file: &ModelFile,
        folder: &Path,
        workload: Workload,
        progress: impl Fn(u64),
    ) -> Result<()> {
        let fail = |cause: &str| {
            Error::new(
                ErrorKind::Io,
                format!("the model {} could not be downloaded: {cause}", manifest.name),
            )
            .with_hint("`engmem model fetch` tries again or takes the files --from a folder, and ENGMEM_MODEL=none stops the trying")
        };
        if manifest.repository.is_empty() {
            return Err(fail("its manifest names no repository"));
        }
        if self.hub.offline {
            return Err(fail("HF_HUB_OFFLINE is set"));
        }
        let marker = folder.join(format!("unreachable-{}", digest(&[&self.hub.endpoint])));
        let failed_ago = files::modified(&marker).and_then(|at| at.elapsed().ok());
        if workload == Workload::Brief && failed_ago.is_some_and(|ago| ago < RETRY_AFTER) {
            return Err(fail(&format!("{} did not answer a few minutes ago", self.hub.endpoint)));
        }
        let started = Instant::now();
        let outcome = self
            .hub
            .download(manifest, file)
            .and_then(|body| install(body, &local_path(folder, file), file, progress));
        // The marker only saves time, so failing to keep it up is no error.
        let _ = match outcome {
            Err(_) if started.elapsed() >= SLOW_FAILURE => fs::write(&marker, "\n"),
            _ => fs::remove_file(&marker),
        };
        outcome.map_err(|cause| fail(&format!("{}: {cause}", self.hub.endpoint)))
    }
}

fn prepared_path(folder: &Path, manifest: &Manifest) -> PathBuf {
    let sources = manifest.files().map(|file| file.sha256.as_str());
    folder.join(format!("prepared-{}-{:.12}", prepared::VERSION, digest(&sources.collect_vec())))
}

/// The built-in engine's file, which is made unless a sound one is there. If the folder cannot
/// take it, it lasts as long as the process.
fn prepare(folder: &Path, manifest: &Manifest) -> Result<File> {
    let (path, lock) = (prepared_path(folder, manifest), hold_lock(&folder.join("lock")));
    if let Some(ready) = File::open(&path).ok().filter(prepared::is_sound) {
        return Ok(ready);
    }
    if !are_sound(folder, manifest) {
        return Err(failure("its files are damaged"));
    }
    let convert = |target: File| {
        let local = |file| local_path(folder, file);
        let (weights, tokenizer) = (local(&manifest.weights), local(&manifest.tokenizer));
        let config = manifest.config.as_ref().map(local);
        builtin::prepare(&weights, &tokenizer, config.as_deref(), &target).map(|()| target)
    };
    let partial = path.with_extension("partial");
    let create =
        || File::options().read(true).write(true).create(true).truncate(true).open(&partial);
    let Some(target) = lock.as_ref().ok().and_then(|_| create().ok()) else {
        return convert(tempfile::tempfile().map_err(failure)?);
    };
    let keep = |file: File| {
        let kept = file.sync_all().and_then(|()| fs::rename(&partial, &path));
        kept.map(|()| file).map_err(|cause| Error::io("write", &path, &cause))
    };
    convert(target).and_then(keep).inspect_err(|_| drop(fs::remove_file(&partial)))
}

fn are_sound(folder: &Path, manifest: &Manifest) -> bool {
    manifest.files().all(|file| is_sound(&local_path(folder, file), file))
}

fn local_path(folder: &Path, file: &ModelFile) -> PathBuf {
    folder.join(file.path.rsplit('/').next().unwrap_or(&file.path))
}

fn is_sound(path: &Path, file: &ModelFile) -> bool {
    File::open(path).and_then(|present| copy_checked(present, io::sink(), file, |_| {})).is_ok()
}

fn has_size(folder: &Path, file: &ModelFile) -> bool {
    local_path(folder, file).metadata().is_ok_and(|present| present.len() == file.bytes)
}

/// The caller holds the lock, so one name will do for the partial file, and a killed download
/// leaves nothing that the next does not overwrite.
fn install(
    source: impl Read,
    path: &Path,
    file: &ModelFile,
    progress: impl Fn(u64),
) -> io::Result<()> {
    let partial = path.with_extension("partial");
    let write = || {
        let mut target = File::create(&partial)?;
        copy_checked(source, &mut target, file, progress)?;
        target.sync_all()
    };
    write()
        .and_then(|()| fs::rename(&partial, path))
        .inspect_err(|_| drop(fs::remove_file(&partial)))
}

fn copy_checked(
    source: impl Read,
    mut target: impl Write,
    file: &ModelFile,
    progress: impl Fn(u64),
) -> io::Result<()> {
    let (mut source, mut hasher) = (source.take(file.bytes + 1), Sha256::new());
    let (mut buffer, mut copied) = (vec![0; 1 << 16], 0);
    while let count @ 1.. = source.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
        target.write_all(&buffer[..count])?;
        copied += count as u64;
        progress(copied);
    }
    if copied != file.bytes || hex::encode(hasher.finalize()) != file.sha256 {
        let size =
            if copied == file.bytes { String::new() } else { format!("{} bytes and ", file.bytes) };
        return Err(io::Error::other(format!(
            "{} does not have the expected {size}SHA-256",
            file.path
        )));
    }
    Ok(())
}
