//! Imports run one way: no module needs a sibling that needs it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::{Captures, Regex};

/// The parts of a path from the crate's root.
type Name = Vec<String>;

/// Each module, with the full names that it imports from its own crate.
fn imports(root: &Path) -> BTreeMap<Name, Vec<Name>> {
    let statement = Regex::new(r"(?m)^(?:pub\S* )?use ([^;]+);").unwrap();
    let group = Regex::new(r"([\w:]+)::\{([^{}]*)\}").unwrap();
    let mut modules = BTreeMap::new();
    for entry in ignore::Walk::new(root).flatten() {
        let file = entry.path().strip_prefix(root).unwrap();
        let is_test = file.iter().any(|part| part == "tests");
        if file.extension().is_none_or(|it| it != "rs") || file.starts_with("bin") || is_test {
            continue;
        }
        let mut module: Name =
            file.with_extension("").iter().map(|part| part.display().to_string()).collect();
        module.pop_if(|last| ["mod", "lib", "main"].contains(&last.as_str()));
        let (text, mut names) = (fs::read_to_string(entry.path()).unwrap(), Vec::new());
        for found in statement.captures_iter(&text) {
            let mut list = found[1].to_owned();
            while group.is_match(&list) {
                let spread = |group: &Captures| {
                    let items = group[2].split(',').map(str::trim).filter(|it| !it.is_empty());
                    items.map(|item| format!("{}::{item},", &group[1])).collect::<String>()
                };
                list = group.replace_all(&list, spread).into_owned();
            }
            for path in list.split(',').filter_map(|item| item.split_whitespace().next()) {
                let mut name = module.clone();
                for part in path.split("::") {
                    match part {
                        "crate" => name.clear(),
                        "super" => drop(name.pop()),
                        _ => name.push(part.to_owned()),
                    }
                }
                names.push(name);
            }
        }
        modules.insert(module, names);
    }
    modules
}

/// The module that defines a name, behind any that only pass it on.
fn home<'m>(name: &'m [String], modules: &'m BTreeMap<Name, Vec<Name>>) -> &'m [String] {
    let depth = (0..=name.len()).rfind(|&depth| modules.contains_key(&name[..depth])).unwrap();
    let passed_on = modules[&name[..depth]]
        .iter()
        .find(|import| import.last() == name.get(depth) && import[..] != *name);
    passed_on.map_or(&name[..depth], |import| home(import, modules))
}

#[test]
fn there_is_no_import_circle() {
    for root in ["src", "src/bin/engmem"] {
        let modules = imports(&Path::new(env!("CARGO_MANIFEST_DIR")).join(root));
        let mut needs = BTreeSet::new();
        for (module, names) in modules.iter().filter(|(name, _)| !name.ends_with(&["tests".into()]))
        {
            for other in names.iter().map(|name| home(name, &modules)) {
                // A folder and the files in it are one module.
                let parting = module.iter().zip(other).position(|(ours, theirs)| ours != theirs);
                needs.extend(parting.map(|at| (module[..=at].join("/"), other[..=at].join("/"))));
            }
        }
        assert!(needs.len() > 20, "the imports of {root} were not understood");
        for _ in 0..modules.len() {
            let (needing, needed): (BTreeSet<_>, BTreeSet<_>) = needs.iter().cloned().unzip();
            needs.retain(|(from, to)| needed.contains(from) && needing.contains(to));
        }
        assert_eq!(needs, BTreeSet::new(), "these are in a circle");
    }
}
