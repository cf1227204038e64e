//! Checks of the source tree's layout.

mod docs;
mod imports;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use imports::Crate;

fn entries(folder: &str) -> Vec<PathBuf> {
    let found = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    found.filter(|path| !path.file_name().unwrap().to_string_lossy().starts_with('.')).collect()
}

/// Every library and executable. Cargo runs a test in the package's folder.
fn crates() -> Vec<Crate> {
    let libraries = entries("shared").into_iter().map(|folder| folder.join("lib.rs"));
    let executables = entries("bins").into_iter().map(|path| if path.is_dir() { path.join("main.rs") } else { path });
    libraries.chain(executables).filter(|root| root.is_file()).map(|root| Crate::parse(&root)).collect()
}

/// The shortest circle through each file that is on one, such as `a.rs -> b.rs -> a.rs`.
fn circles(imports: &BTreeMap<&Path, BTreeSet<&Path>>) -> BTreeSet<String> {
    let shortest_from = |start: &Path| {
        let (mut queue, mut seen) = (VecDeque::from([vec![start.to_owned()]]), BTreeSet::new());
        while let Some(walk) = queue.pop_front() {
            for &next in imports.get(&*walk[walk.len() - 1]).into_iter().flatten() {
                if next == start {
                    return Some(walk);
                } else if seen.insert(next) {
                    queue.push_back([&walk[..], &[next.to_owned()]].concat());
                }
            }
        }
        None
    };
    let describe = |mut circle: Vec<PathBuf>| {
        let first = (0..circle.len()).min_by_key(|at| &circle[*at]).unwrap();
        circle.rotate_left(first);
        Vec::from_iter(circle.iter().chain(&circle[..1]).map(|file| file.display().to_string())).join(" -> ")
    };
    imports.keys().filter_map(|file| shortest_from(file)).map(describe).collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let found = Vec::from_iter(crates().iter().flat_map(|parsed| circles(&parsed.imports())));
    assert!(found.is_empty(), "move what these files share into a file of its own:\n{}", found.join("\n"));
}

#[test]
fn shared_holds_only_crates() {
    let loose = Vec::from_iter(entries("shared").into_iter().filter(|path| !path.join("Cargo.toml").is_file()));
    assert!(loose.is_empty(), "move these into a crate: {loose:?}");
}

/// Every executable is in one package, so Cargo cannot keep the async runtime out of the others.
#[test]
fn only_the_front_and_the_hub_use_the_async_runtime() {
    let is_async =
        |name: &str| name.starts_with("tokio") || name.starts_with("hyper_") || ["hyper", "postgres"].contains(&name);
    let users = crates().into_iter().filter(|parsed| parsed.external_crates().any(is_async));
    let expected = ["bins/live-front/main.rs", "bins/live-hub/main.rs"].map(PathBuf::from);
    assert_eq!(BTreeSet::from_iter(users.map(|parsed| parsed.root().to_owned())), expected.into());
}

#[test]
fn circles_are_found_through_re_exports_and_macros_but_not_in_tests_or_a_parents_items() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("parent")).unwrap();
    for (file, source) in [
        ("main.rs", "mod a; mod b; mod c; mod parent; use b::B as Renamed; struct Args; fn main() { c::run() }"),
        ("a.rs", "use crate::Renamed; pub fn f() {}"),
        ("b.rs", "pub struct B; fn g() { assert!(super::a::f()) } #[cfg(test)] mod tests { use crate::Args; }"),
        ("c.rs", "use crate::{Args, parent}; pub fn run() {}"),
        ("parent/mod.rs", "mod child; struct Shared; fn f() { child::g() }"),
        ("parent/child.rs", "use super::Shared; pub fn g() {}"),
    ] {
        std::fs::write(folder.path().join(file), source).unwrap();
    }
    let found = circles(&Crate::parse(&folder.path().join("main.rs")).imports());
    let found = Vec::from_iter(found.iter().map(|circle| circle.replace(&format!("{}/", folder.path().display()), "")));
    assert_eq!(found, ["a.rs -> b.rs -> a.rs", "c.rs -> main.rs -> c.rs"]);
}
