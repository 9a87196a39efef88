//! Which programs this machine has, and will still have tomorrow.

use std::env;
use std::path::Path;

/// Whether a runner such as `uvx` or `npx` has unpacked it for one use, and may clear it away.
pub fn is_in_a_runners_cache(path: &Path) -> bool {
    let folders: Vec<_> = path.iter().map(|name| name.to_string_lossy().to_lowercase()).collect();
    folders.windows(2).any(|pair| match [pair[0].as_str(), pair[1].as_str()] {
        [_, "_npx" | "dlx"] => true,
        [".cache" | "caches", "pipx"] | ["pipx", ".cache" | "cache"] => true,
        // The cache of uv can be anywhere, but its parts keep their names.
        [_, name] => ["archive-v", "environments-v", "bunx-"].iter().any(|start| {
            name.strip_prefix(start).is_some_and(|rest| rest.starts_with(char::is_numeric))
        }),
    })
}

/// A runner puts its cache on the PATH of this process only, so that does not count.
pub fn is_on_path(program: &str) -> bool {
    let folders = env::var_os("PATH").unwrap_or_default();
    let names = ["", ".exe", ".cmd"].map(|ending| format!("{program}{ending}"));
    env::split_paths(&folders)
        .filter(|folder| !is_in_a_runners_cache(folder))
        .any(|folder| names.iter().any(|name| folder.join(name).is_file()))
}

#[test]
fn a_runners_cache_is_told_from_an_installation() {
    for (folder, is_cache) in [
        (".cache/uv/archive-v0/x3Fq/bin", true),
        ("elsewhere/environments-v2/9a/1b/bin", true),
        (".npm/_npx/5f0c/node_modules/.bin", true),
        (".cache/pipx/77e1/bin", true),
        (".cache/pnpm/dlx/ab/node_modules/.bin", true),
        ("tmp/bunx-1000-engmem@latest/node_modules/.bin", true),
        (".local/share/uv/tools/engmem/bin", false),
        (".local/share/pipx/venvs/engmem/bin", false),
        ("lib/node_modules/engmem/node_modules/engmem-linux-x64/bin", false),
        ("archive-videos/bin", false),
    ] {
        assert_eq!(is_in_a_runners_cache(&Path::new("/home/a").join(folder)), is_cache, "{folder}");
    }
}
