//! Each folder of src/ uses only those above it.

use std::fs;
use std::path::{Path, PathBuf};

/// From the top down.
const LAYERS: [&str; 14] = [
    "number",
    "expr",
    "kernel",
    "problem",
    "approx",
    "rules",
    "search",
    "network",
    "answer",
    "empirical",
    "table",
    "language",
    "certificate",
    "report",
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
fn a_folder_uses_only_those_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let rank = |name: &str| LAYERS.iter().position(|layer| *layer == name);
    // The program is a crate of its own, below all of the library.
    let in_a_layer =
        |file: &PathBuf| !file.ends_with("lib.rs") && !file.starts_with(root.join("bin"));
    for file in sources(&root).into_iter().filter(in_a_layer) {
        let folder = file.strip_prefix(&root).unwrap().iter().next().unwrap().to_str().unwrap();
        let own = rank(folder).unwrap_or_else(|| panic!("src/{folder} is no layer"));
        let text = fs::read_to_string(&file).unwrap();
        for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
            // Each use must name its layer right after `crate::`, so that it can be checked here.
            for path in line.split("crate::").skip(1) {
                let used = path.split(|c: char| !c.is_alphanumeric()).next().and_then(rank);
                assert!(used.is_some_and(|used| used <= own), "{}: {line}", file.display());
            }
        }
    }
}
