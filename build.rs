use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    // The macro that embeds the migrations does not notice a new file.
    println!("cargo:rerun-if-changed=migrations");
    // What one build has cached must not serve another, whatever its version number says.
    let mut hasher = DefaultHasher::new();
    for source in ["src", "Cargo.toml", "Cargo.lock"].map(Path::new) {
        if source.exists() {
            println!("cargo:rerun-if-changed={}", source.display());
            hash_files(source, &mut hasher)?;
        }
    }
    println!("cargo:rustc-env=ENGMEM_BUILD={:016x}", hasher.finish());
    Ok(())
}

fn hash_files(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        return fs::read(path).map(|bytes| bytes.hash(hasher));
    }
    let entries = fs::read_dir(path)?.map(|entry| entry.map(|entry| entry.path()));
    let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| hash_files(entry, hasher))
}
