//! Which programs this machine has and will still have tomorrow, and how to start one.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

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

/// On Windows, npm and VS Code install a script, beside a file without an ending that only `sh` can run.
fn on_path(program: &str) -> Vec<PathBuf> {
    let endings: &[&str] = if cfg!(windows) { &[".exe", ".cmd", ".bat"] } else { &[""] };
    let folders = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&folders)
        .filter(|folder| folder.is_absolute())
        .flat_map(|folder| endings.iter().map(move |it| folder.join(format!("{program}{it}"))))
        .filter(|file| file.is_file())
        .collect()
}

/// A runner puts its cache on the PATH of this process only, so that does not count.
pub fn is_on_path(program: &str) -> bool {
    on_path(program).iter().any(|file| !is_in_a_runners_cache(file))
}

/// A command that runs a program of the user's choice. Left to itself, Windows finds only an `.exe`.
pub fn command_for(program: &str) -> Command {
    let script = cfg!(windows).then(|| on_path(program).into_iter().next()).flatten();
    Command::new(script.unwrap_or_else(|| program.into()))
}

/// The words of a command as a shell splits them, or None if there are none or a quote is left open.
pub fn words_of_command(command: &str) -> Option<Vec<String>> {
    if Path::new(command).is_absolute() && Path::new(command).is_file() {
        return Some(vec![command.to_owned()]);
    }
    // Where a backslash parts folders, it escapes nothing.
    let text = if cfg!(windows) { command.replace('\\', r"\\") } else { command.to_owned() };
    shlex::split(&text).filter(|words| !words.is_empty())
}

#[test]
fn a_command_is_split_into_words_and_its_paths_stay_whole() {
    let program = Path::new("Program Files").join("code").display().to_string();
    assert_eq!(words_of_command(&format!("\"{program}\" --wait")).unwrap(), [&program, "--wait"]);
    let file = tempfile::Builder::new().prefix("my editor").tempfile().unwrap();
    let whole = file.path().to_str().unwrap();
    assert_eq!(words_of_command(whole).unwrap(), [whole]);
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
