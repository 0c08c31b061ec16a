//! Imports run downward through the floors, and form no cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// From the ground up. A module may import from its own floor and from those below.
const FLOORS: [&[&str]; 9] = [
    &["base"],
    &["media"],
    &["sys"],
    &["frame"],
    &["live", "process", "source"],
    &["decode"],
    &["analysis", "api", "output"],
    &["player"],
    &["bench", "cli", "lib", "main", "ui"],
];

/// Crates whose types stay inside these modules, and so out of the public API.
const WRAPPED: [(&str, &[&str]); 4] = [
    ("ffmpeg_next", &["sys"]),
    ("cudarc", &["sys", "analysis"]),
    ("glium", &["sys", "player", "ui", "bench"]),
    ("clap", &["cli"]),
];

/// A file of `src`, without its comments and its unit tests.
struct File {
    /// The path of its module, such as `sys`, `cuda`, `memory`.
    module: Vec<String>,
    code: String,
}

impl File {
    fn new(module: Vec<String>, text: &str) -> Self {
        let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let lines = before_tests.lines().filter(|line| !line.trim_start().starts_with("//"));
        Self { module, code: lines.collect::<Vec<_>>().join("\n") }
    }

    /// What it names from the crate's root, by `crate::` or by enough of `super::`. A group gives an empty name.
    fn imports(&self) -> impl Iterator<Item = String> {
        let roots = ["crate::".to_owned(), "super::".repeat(self.module.len())];
        let paths = roots.into_iter().flat_map(|root| self.code.split(&root).skip(1).collect::<Vec<_>>());
        let names = paths.map(|path| path.chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect());
        names.filter(|name| *name != self.module[0])
    }
}

fn files_in(folder: &Path, parent: &[String]) -> Vec<File> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let module = parent.iter().cloned().chain((name != "mod").then(|| name.clone())).collect::<Vec<_>>();
        match &*name {
            "tests" => Vec::new(),
            _ if path.is_dir() => files_in(&path, &module),
            _ => vec![File::new(module, &fs::read_to_string(&path).unwrap())],
        }
    });
    files.collect()
}

fn sources() -> Vec<File> {
    files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[])
}

fn floor_of(module: &str) -> Option<usize> {
    FLOORS.iter().position(|floor| floor.contains(&module))
}

fn upward_imports(files: &[File]) -> Vec<String> {
    let of_file = |file: &File| {
        let own = floor_of(&file.module[0]).unwrap_or_else(|| panic!("give {} a floor", file.module[0]));
        let upward = file.imports().filter(|import| floor_of(import).is_none_or(|floor| floor > own));
        upward.map(|import| format!("{} imports crate::{import}", file.module.join("::"))).collect::<Vec<_>>()
    };
    files.iter().flat_map(of_file).collect()
}

/// What is left after taking away, again and again, every module that imports none of the others.
fn tangled_modules(files: &[File]) -> Vec<String> {
    let mut imports = BTreeMap::<String, BTreeSet<String>>::new();
    files.iter().for_each(|file| imports.entry(file.module[0].clone()).or_default().extend(file.imports()));
    while let Some((free, _)) = imports.iter().find(|(_, used)| used.iter().all(|used| !imports.contains_key(used))) {
        imports.remove(&free.clone());
    }
    imports.into_keys().collect()
}

#[test]
fn imports_run_downward() {
    assert_eq!(upward_imports(&sources()), [""; 0]);
}

#[test]
fn imports_form_no_cycle() {
    assert_eq!(tangled_modules(&sources()), [""; 0]);
}

#[test]
fn wrapped_crates_stay_in_their_modules() {
    for file in sources() {
        for (name, homes) in WRAPPED {
            let is_at_home = homes.contains(&&*file.module[0]);
            assert!(is_at_home || !file.code.contains(&format!("{name}::")), "{} uses {name}", file.module.join("::"));
        }
    }
}

#[test]
fn unix_only_calls_stay_in_sys() {
    for file in sources().iter().filter(|file| !["sys", "main"].contains(&&*file.module[0])) {
        let is_portable = ["os::unix", "os::fd", "libc::"].iter().all(|name| !file.code.contains(name));
        assert!(is_portable, "{}", file.module.join("::"));
    }
}

#[test]
fn a_wrong_import_is_noticed() {
    let file = |module: &str, text| File::new(vec![module.to_owned()], text);
    let files = [file("media", "use super::base::Error;"), file("base", "use crate::media::Time; crate::cli::run();")];
    assert_eq!(upward_imports(&files), ["base imports crate::media", "base imports crate::cli"]);
    assert_eq!(tangled_modules(&files), ["base", "media"]);
}
