//! Keeps each crate's modules in layers that point one way. `docs/architecture.md` shows them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::harness::checkout;

/// Each crate's top-level modules, lowest first. A module may use only those before it.
const LAYERS: [(&str, &str); 3] = [
    ("src", "base github opencode agent source event report protocol registry delegation"),
    ("broker/src", "system github opencode job journal fetch route hub requests daemon"),
    (
        "cli/src",
        "exit help programs caller jj git ui job_log client receipt completion source commands usage",
    ),
];

#[test]
fn every_module_uses_only_the_layers_below_it() {
    for (root, layers) in LAYERS {
        let (root, layers) = (checkout().join(root), layers.split(' ').collect::<Vec<_>>());
        for file in product_files(&root) {
            let top = file.strip_prefix(&root).unwrap().iter().next().unwrap();
            let module = Path::new(top).file_stem().unwrap().to_str().unwrap();
            if ["lib", "main"].contains(&module) {
                continue;
            }
            let place = layers.iter().position(|layer| *layer == module);
            let place = place.unwrap_or_else(|| panic!("give {module} its place in LAYERS"));
            let used = modules_named_in(&fs::read_to_string(&file).unwrap());
            let above: Vec<_> =
                layers[place + 1..].iter().filter(|it| used.contains(**it)).collect();
            assert!(above.is_empty(), "{} uses {above:?}, above it", file.display());
        }
    }
}

#[test]
fn a_module_is_found_in_any_form_of_path_but_not_in_a_comment_or_a_test() {
    let code = "use crate::a::B;\nuse crate::{c, d::{E, f}};\nlet _ = crate::g::h();\n\
                // crate::i\n#[cfg(test)]\nmod tests {\n use crate::j;\n}";
    assert_eq!(Vec::from_iter(modules_named_in(code)), ["a", "c", "d", "g"]);
}

fn product_files(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let entries = entries.filter(|path| path.file_stem().unwrap() != "tests");
    let files =
        entries.flat_map(|path| if path.is_dir() { product_files(&path) } else { vec![path] });
    files.filter(|file| file.extension().is_some_and(|kind| kind == "rs")).collect()
}

/// The first segment of each path from `crate`.
fn modules_named_in(code: &str) -> BTreeSet<String> {
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code = Regex::new(r"//.*").unwrap().replace_all(code, "");
    let paths = Regex::new(r"\bcrate::(?:(\w+)|\{([^;]*)\};)").unwrap();
    let further_segments = Regex::new(r"::(\{[^}]*\}|\w+)").unwrap();
    let mut names = BTreeSet::new();
    for path in paths.captures_iter(&code) {
        let group = further_segments.replace_all(path.get(1).or(path.get(2)).unwrap().as_str(), "");
        names.extend(group.split(',').map(|name| name.trim().to_owned()));
    }
    names
}
