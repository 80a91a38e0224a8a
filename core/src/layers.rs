//! Holds the engine to its layout, by reading the imports in its source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

/// From the lowest up. `docs/architecture.md` says what belongs in each.
const LAYERS: [&str; 10] = [
    "base",
    "values",
    "settings",
    "evidence",
    "comparison",
    "analysis",
    "searching",
    "rendering",
    "inspection",
    "deciding",
];

type Module = Vec<String>;

/// The source of every module below `folder`.
fn sources(folder: &Path, parent: &Module) -> BTreeMap<Module, String> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let mut module = parent.clone();
        if name != "mod" {
            module.push(name.to_owned());
        }
        if path.is_dir() {
            found.append(&mut sources(&path, &module));
        } else {
            found.insert(module, fs::read_to_string(&path).unwrap());
        }
    }
    found
}

/// The paths that `text` names through `crate::` or `super::`, from the crate's root.
fn imports(module: &Module, text: &str) -> Vec<Module> {
    let path = Regex::new(r"\b(crate::|(?:super::)+)((?:\w+::)*)(\w+|\{[^;]*\})").unwrap();
    let mut found = Vec::new();
    for parts in path.captures_iter(text) {
        let levels_up = parts[1].matches("super").count();
        let start = if levels_up == 0 { &[][..] } else { &module[..module.len() - levels_up] };
        for last in parts[3].trim_matches(['{', '}']).split(',') {
            let rest = parts[2].split("::").chain(last.split("::")).map(str::trim).filter(|name| !name.is_empty());
            found.push(start.iter().cloned().chain(rest.map(str::to_owned)).collect());
        }
    }
    found
}

/// Which module imports from which of its siblings. A folder counts with everything in it.
fn sibling_imports(sources: &BTreeMap<Module, String>) -> BTreeSet<(Module, Module)> {
    let mut edges = BTreeSet::new();
    for (module, text) in sources {
        for target in imports(module, text) {
            let shared = module.iter().zip(&target).take_while(|(ours, theirs)| ours == theirs).count();
            if let (Some(from), Some(to)) = (module.get(..=shared), target.get(..=shared))
                && sources.contains_key(to)
            {
                edges.insert((from.to_vec(), to.to_vec()));
            }
        }
    }
    edges
}

/// The imports that lie on a cycle or between two.
fn cycles(mut edges: BTreeSet<(Module, Module)>) -> Vec<String> {
    loop {
        let (importers, imported): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
        let before = edges.len();
        edges.retain(|(from, to)| imported.contains(from) && importers.contains(to));
        if edges.len() == before {
            return edges.iter().map(|(from, to)| format!("{} -> {}", from.join("::"), to.join("::"))).collect();
        }
    }
}

fn engine() -> BTreeMap<Module, String> {
    let mut sources = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &Vec::new());
    sources.retain(|module, _| !matches!(module[0].as_str(), "lib" | "layers"));
    sources
}

#[test]
fn a_layer_imports_only_from_those_below_it() {
    let height = |module: &Module| LAYERS.iter().position(|layer| *layer == module[0]);
    for (module, text) in engine() {
        assert!(height(&module).is_some(), "{module:?} is in no layer");
        for target in imports(&module, &text) {
            // A name that `lib.rs` exports has no layer, and would hide where it comes from.
            assert!(height(&target).is_some() && height(&target) <= height(&module), "{module:?} imports {target:?}");
        }
    }
}

#[test]
fn no_modules_import_each_other() {
    assert_eq!(cycles(sibling_imports(&engine())), Vec::<String>::new());
}

#[test]
fn a_cycle_through_a_folder_is_found() {
    let module = |path: &str| path.split("::").map(str::to_owned).collect::<Module>();
    let sources = BTreeMap::from([
        (module("base::first"), String::new()),
        (module("base::first::inner"), "use crate::base::{second, third};".to_owned()),
        (module("base::second"), "fn call() { super::first::inner::call() }".to_owned()),
        (module("base::third"), String::new()),
    ]);
    assert_eq!(cycles(sibling_imports(&sources)), ["base::first -> base::second", "base::second -> base::first"]);
}
