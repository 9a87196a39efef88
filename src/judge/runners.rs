//! The programs that run a project's named tasks, and the files in which those are declared.

use serde_json::Value;

use crate::code::SourceFile;
use crate::code::keys::has_name;
use crate::code::paths::{ending_in, folder_of, name_of, tail_of};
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
    /// After `task`, or as the string that `register` or `create` is given.
    Gradle,
    /// As a key of the table `alias`.
    Aliases,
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
    manifests: "Makefile makefile GNUmakefile *.mk *.make",
    layout: Layout::Rules,
};
const TASK: Runner = Runner { noun: "task", layout: Layout::Other, ..MAKE };
const GRADLE: Runner = Runner {
    program: "gradle",
    manifests: "*.gradle *.gradle.kts",
    layout: Layout::Gradle,
    ..TASK
};

#[rustfmt::skip]
static RUNNERS: [Runner; 18] = [
    NPM,
    Runner { program: "pnpm", takes_bare_task: true, ..NPM },
    Runner { program: "yarn", takes_bare_task: true, ..NPM },
    Runner { program: "bun", ..NPM },
    Runner { program: "composer", takes_bare_task: true, manifests: "composer.json", ..NPM },
    Runner { program: "deno", verbs: "task", noun: "task", manifests: "deno.json", layout: Layout::Json("tasks"), ..NPM },
    MAKE,
    Runner { program: "just", noun: "recipe", manifests: "justfile Justfile .justfile *.just", ..MAKE },
    GRADLE,
    Runner { program: "./gradlew", ..GRADLE },
    Runner { program: "cargo", noun: "alias", manifests: "*.cargo/config.toml *.cargo/config", layout: Layout::Aliases, ..TASK },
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
    /// The package or the folder whose manifest the command picks. `*` stands for any.
    pub workspace: Option<String>,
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
                word if word.trim_start_matches(':').starts_with(char::is_alphabetic)
                    && !word.contains('=') =>
                {
                    break word;
                }
                word if is_code && !word.contains(['<', '$', '{']) => {}
                _ => return None,
            }
        };
        let is_script = runner.noun == "script";
        let is_task = has_verb
            || runner.takes_bare_task && !(is_script && is_one_of(BUILT_IN, name))
            || *program == "npm" && matches!(name, "test" | "start")
            || *program == "bun" && name.contains(':');
        // Gradle's `:app:lint` is the task `lint` of a project.
        let name = if runner.layout == Layout::Gradle { name.rsplit(':').next()? } else { name };
        let is_literal = !name.contains(['*', '<', '{', '$', '/', '[']);
        (is_task && is_literal && (is_code || has_verb || name.contains([':', '-']))).then(|| {
            let task = Task {
                runner,
                name: name.to_owned(),
                workspace: workspace_in(&words[at..]),
                is_certain: is_code
                    && *program != "bun"
                    && (*program == "npm" || runner.layout == Layout::Rules),
            };
            (words.len() - rest.len() - 1, task)
        })
    };
    words.iter().enumerate().filter_map(task_after).collect()
}

fn workspace_in(words: &[&str]) -> Option<String> {
    let own = words.iter().take_while(|word| **word != "--");
    own.enumerate().find_map(|(at, word)| {
        let (option, value) =
            word.split_once('=').unwrap_or((word, words.get(at + 1).unwrap_or(&"")));
        let is_one = !value.is_empty()
            && !value.contains(['*', '<', '{', '$', '!'])
            && !value.contains("..");
        match option {
            "-r" | "--recursive" | "--workspaces" | "-f" => Some("*".to_owned()),
            _ if !is_one_of(ELSEWHERE, option) => None,
            _ if is_one => Some(tail_of(value).trim_end_matches('/').to_owned()),
            _ => Some("*".to_owned()),
        }
    })
}

impl Task {
    /// Whether the command, given in one of these folders, would read this manifest.
    pub fn is_run_from(&self, manifest: &SourceFile, folders: &[String]) -> bool {
        let folder = folder_of(&manifest.path);
        let is_named = |workspace: &str| {
            let json = serde_json::from_str::<Value>(&manifest.text).unwrap_or_default();
            let name = json["name"].as_str().unwrap_or_default().trim_start_matches('@');
            let workspace = workspace.trim_start_matches('@');
            [folder, name].iter().any(|it| ending_in(it, workspace) == Some(it))
        };
        self.runner.is_included(&manifest.path)
            || match &self.workspace {
                Some(workspace) => workspace == "*" || is_named(workspace),
                None => folders.iter().any(|own| own == folder),
            }
    }
}

impl Runner {
    pub fn reads(&self, path: &str) -> bool {
        let name = name_of(path);
        self.is_included(path) || self.manifests.split(' ').any(|it| name.eq_ignore_ascii_case(it))
    }

    /// Whether a manifest includes this file, whatever it is called.
    pub fn includes(&self, manifest: &str, path: &str) -> bool {
        let lines = manifest
            .lines()
            .filter_map(|line| line.trim_start_matches(['-', 's']).strip_prefix("include "));
        let is_it = |word: &str| match name_of(word).split_once('*') {
            Some((start, end)) => name_of(path).starts_with(start) && path.ends_with(end),
            None => name_of(word) == name_of(path),
        };
        self.can_include() && lines.flat_map(str::split_whitespace).any(is_it)
    }

    pub fn can_include(&self) -> bool {
        self.layout == Layout::Rules
    }

    pub fn has_plugins(&self) -> bool {
        self.layout == Layout::Gradle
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
                Layout::Gradle => manifest.lines().any(|line| is_gradle_task(line, task)),
                Layout::Aliases => toml::from_str::<Value>(manifest)
                    .map_or(true, |toml| toml["alias"].get(task).is_some()),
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
    /// dependency's program, a plugin, a pattern, or a variable that lists targets.
    pub fn may_provide(&self, manifest: &str, task: &str) -> bool {
        let matches = |line: &str| {
            let pattern = line.split_once(':').and_then(|(target, _)| target.split_once('%'));
            pattern.is_some_and(|(start, end)| task.starts_with(start) && task.ends_with(end))
        };
        let is_listed = |line: &str| {
            line.split_once('=').is_some_and(|(variable, values)| {
                let variable = variable.trim_end_matches([' ', ':', '+', '?']);
                let is_rule = |line: &str| {
                    line.contains(':') && line.starts_with('$') && has_name(line, variable)
                };
                values
                    .split_whitespace()
                    .any(|value| task.ends_with(value) || task.starts_with(value))
                    && manifest.lines().any(is_rule)
            })
        };
        match self.layout {
            Layout::Json(_) => self.program != "npm" && manifest.contains(&format!("\"{task}\":")),
            Layout::Gradle => has_name(manifest, task),
            _ => manifest.lines().any(|line| matches(line) || is_listed(line)),
        }
    }
}

fn is_gradle_task(line: &str, task: &str) -> bool {
    let Some((before, after)) = line.trim().split_once(task) else { return false };
    let is_given = before.ends_with(['"', '\''])
        && after.starts_with(['"', '\''])
        && ["register", "create", "task("].iter().any(|call| before.contains(call));
    is_given
        || before == "task " && has_name(line, task)
        || before == "val " && after.contains(" by tasks.")
}
