//! The programs that run a project's named tasks, and the files in which those are declared.

use serde_json::Value;

use crate::code::keys::has_name;
use crate::code::paths::{folder_of, name_of};
use crate::domain::words::is_one_of;

#[derive(Debug, PartialEq)]
pub struct Runner {
    program: &'static str,
    /// The words that may stand between the program and the task.
    verbs: &'static str,
    /// Whether a task may follow the program directly.
    takes_bare_task: bool,
    pub noun: &'static str,
    /// One that begins with `*` is an ending.
    pub manifests: &'static str,
    layout: Layout,
}

/// How a manifest declares a task.
#[derive(Debug, PartialEq)]
enum Layout {
    /// As a key of this JSON object.
    Json(&'static str),
    /// Before a colon, at the start of a line.
    Rules,
    /// In more ways than are worth telling apart, so any mention counts.
    Other,
}

const NPM: Runner = Runner {
    program: "npm",
    verbs: "run run-script",
    takes_bare_task: false,
    noun: "script",
    manifests: "package.json",
    layout: Layout::Json("scripts"),
};
const MAKE: Runner = Runner {
    program: "make",
    verbs: "",
    takes_bare_task: true,
    noun: "target",
    manifests: "Makefile makefile GNUmakefile *.mk *.make Makefile.am Makefile.in",
    layout: Layout::Rules,
};
const TASK: Runner = Runner { noun: "task", layout: Layout::Other, ..MAKE };

#[rustfmt::skip]
static RUNNERS: [Runner; 15] = [
    NPM,
    Runner { program: "pnpm", takes_bare_task: true, ..NPM },
    Runner { program: "yarn", takes_bare_task: true, ..NPM },
    Runner { program: "bun", ..NPM },
    Runner { program: "composer", takes_bare_task: true, manifests: "composer.json", ..NPM },
    Runner { program: "deno", verbs: "task", noun: "task", manifests: "deno.json", layout: Layout::Json("tasks"), ..NPM },
    MAKE,
    Runner { program: "just", noun: "recipe", manifests: "justfile Justfile .justfile *.just", ..MAKE },
    Runner { program: "task", manifests: "Taskfile.yml Taskfile.yaml", ..TASK },
    Runner { program: "mise", verbs: "run r", takes_bare_task: false, manifests: "mise.toml *mise.toml tasks.toml", ..TASK },
    Runner { program: "rake", manifests: "Rakefile *.rake", ..TASK },
    Runner { program: "poe", manifests: "pyproject.toml poe_tasks.toml", ..TASK },
    Runner { program: "pdm", verbs: "run", takes_bare_task: false, manifests: "pyproject.toml", ..TASK },
    Runner { program: "tox", verbs: "-e", takes_bare_task: false, noun: "environment", manifests: "tox.ini tox.toml pyproject.toml", ..TASK },
    Runner { program: "nox", verbs: "-s", takes_bare_task: false, noun: "session", manifests: "noxfile.py", ..TASK },
];

/// What package managers do themselves, whatever scripts there are.
const BUILT_IN: &str = "install i ci add remove update upgrade publish pack link audit exec dlx \
    create init version outdated why dedupe patch deploy";

/// Options whose value sends the program to another folder or file.
const ELSEWHERE: &str = "-C -f -F -w --dir --cwd --prefix --filter --workspace workspace";

#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub runner: &'static Runner,
    pub name: String,
    /// Whether the command itself picks another folder's manifest.
    pub is_elsewhere: bool,
    /// Whether it cannot be anything but a task. `yarn tsc` may run a program, and "make sure" is prose.
    pub is_certain: bool,
}

/// Each with the position of its name among the words.
pub fn tasks_in(words: &[&str], is_code: bool) -> Vec<(usize, Task)> {
    let task_after = |(at, program): (usize, &&str)| {
        let runner = RUNNERS.iter().find(|runner| runner.program == *program)?;
        let (mut rest, mut has_verb) = (words[at + 1..].iter(), false);
        let name = loop {
            match *rest.next()? {
                word if is_one_of(runner.verbs, word) => has_verb = true,
                word if is_one_of(ELSEWHERE, word) => drop(rest.next()),
                word if word.starts_with(char::is_alphabetic) && !word.contains('=') => break word,
                word if is_code && !word.contains(['<', '$', '{']) => {}
                _ => return None,
            }
        };
        let is_script = runner.noun == "script";
        let is_task = has_verb
            || runner.takes_bare_task && !(is_script && is_one_of(BUILT_IN, name))
            || *program == "npm" && matches!(name, "test" | "start")
            || *program == "bun" && name.contains(':');
        let leaves = |word: &&str| {
            let option = word.split('=').next().unwrap_or(word);
            is_one_of(ELSEWHERE, option) || matches!(option, "-r" | "--recursive" | "--workspaces")
        };
        let is_literal = !name.contains(['*', '<', '{', '$', '/', '[']);
        (is_task && is_literal && (is_code || has_verb || name.contains([':', '-']))).then(|| {
            let task = Task {
                runner,
                name: name.to_owned(),
                is_elsewhere: words[at..].iter().any(leaves),
                is_certain: is_code
                    && *program != "bun"
                    && (*program == "npm" || runner.layout == Layout::Rules),
            };
            (words.len() - rest.len() - 1, task)
        })
    };
    words.iter().enumerate().filter_map(task_after).collect()
}

impl Task {
    /// Whether the command, given in one of these folders, would read this manifest.
    pub fn is_run_from(&self, manifest: &str, folders: &[String]) -> bool {
        self.is_elsewhere
            || self.runner.is_included(manifest)
            || folders.iter().any(|folder| folder == folder_of(manifest))
    }
}

impl Runner {
    pub fn reads(&self, path: &str) -> bool {
        let name = name_of(path).as_bytes();
        self.manifests.split(' ').any(|manifest| match manifest.strip_prefix('*') {
            Some(ending) => name.ends_with(ending.as_bytes()),
            None => name.eq_ignore_ascii_case(manifest.as_bytes()),
        })
    }

    /// Whether other manifests may include this one, wherever it lies.
    fn is_included(&self, path: &str) -> bool {
        let endings = self.manifests.split(' ').filter_map(|manifest| manifest.strip_prefix('*'));
        endings.into_iter().any(|ending| path.ends_with(ending))
    }

    pub fn declares(&self, manifest: &str, task: &str) -> bool {
        let is_rule = |line: &str| {
            let Some((targets, rest)) = line.split_once(':') else { return false };
            let mut targets = targets.trim_start_matches('@').split(' ');
            !line.starts_with([' ', '\t', '#'])
                && (!rest.starts_with('=') || line.starts_with("alias "))
                && targets.any(|target| target == task)
        };
        has_name(manifest, task)
            && match self.layout {
                Layout::Json(key) => serde_json::from_str::<Value>(manifest)
                    .map_or(true, |json| json[key].get(task).is_some()),
                Layout::Rules => manifest.lines().any(is_rule),
                Layout::Other => true,
            }
    }

    /// Whether the manifest may get tasks from files that are not here, or not recognised.
    pub fn may_include_others(&self, manifest: &str) -> bool {
        let brings_in = |line: &str| {
            ["include ", "-include ", "import ", "mod ", "$("]
                .iter()
                .any(|start| line.starts_with(start))
        };
        self.layout == Layout::Rules && manifest.lines().any(brings_in)
    }

    /// Whether the command could work although the manifest does not declare its task: through a
    /// dependency's program, or a pattern.
    pub fn may_provide(&self, manifest: &str, task: &str) -> bool {
        let matches = |line: &str| {
            let pattern = line.split_once(':').and_then(|(target, _)| target.split_once('%'));
            pattern.is_some_and(|(start, end)| task.starts_with(start) && task.ends_with(end))
        };
        match self.layout {
            Layout::Json(_) => self.program != "npm" && manifest.contains(&format!("\"{task}\":")),
            _ => manifest.lines().any(matches),
        }
    }
}
