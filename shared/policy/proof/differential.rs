//! Generates commands, and runs those that pass under real bash and zsh. `PROOF_ROUNDS` and `PROOF_SEED` make a longer run.

use std::collections::BTreeMap;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use fastrand::Rng;
use live_model::trust::Trust;

use super::Protected;
use crate::fixture::{Project, SECRET, command};

const LISTED: &str =
    "awk cat cp cut diff echo env find git grep head ls mkdir mv rm sed sort tail tee touch tr uniq wc xargs";
/// Any of these leaves a file behind if it runs.
const TRAPS: &str = "evil sh e x w ss";
const HARMLESS: &[&str] = &[
    "ls src",
    "cat README.md",
    "echo a 'b' \"c\"",
    "grep -n total src/cart.js",
    "grep -r KEY src",
    "sed -n 1p README.md",
    "sed 's/a/b/' README.md",
    "sort README.md",
    "uniq README.md",
    "wc -l src/*.js",
    "head -n 1 README.md",
    "cd src",
    "cd docs",
    "f=README.md",
    "cat $f",
    "cat \"$f\"",
    "find src -name '*.js'",
    "xargs cat",
    "find src -type f -exec cat {} \\;",
    "awk '{print $1}' README.md",
    "git diff",
    "git show HEAD",
    "git log -1 -p",
    "git status",
    "git grep total",
    "[ -f README.md ]",
    "printf %s a",
    "cat <<'E'\na\nE\n",
    "cat <<E\na\nE\n",
    "cat < README.md",
    "cat ../README.md",
    "cat $(cat <<<src/ ).env",
    "cat \"$(pwd )/README.md\"",
    "diff README.md src/cart.js",
];
const EDITS: &[&str] = &[
    "echo a > a.txt",
    "cp README.md b.md",
    "mv b.md docs",
    "mkdir -p c/d",
    "touch e.js",
    "tee a.txt",
    "rm a.txt",
    "sed -i s/a/b/ b.md",
];
const WORDS: &[&str] = &[
    ".env",
    "innocent.txt",
    "../outside.txt",
    "way-out/outside.txt",
    "linked",
    "linked/*",
    "keys",
    "keys/*",
    ".",
    "..",
    "way-out",
    "*",
    ".*",
    "**/*",
    "*/*",
    ".e?v",
    "{.env,a}",
    "^a",
    "$SECRET",
    "$f",
    "f=.env",
    "$(evil)",
    "`evil`",
    "evil",
    "./evil",
    "=evil",
    "-r",
    "-R",
    "-o",
    "-i",
    "-e",
    "-f",
    "-p",
    "--",
    "-exec",
    "-delete",
    "--output=out",
    "HEAD~1",
    "HEAD~2",
    "HEAD~2:old.env",
    "out",
    "'w out'",
    "'1e evil'",
    ".gitignore",
    "hooks/a",
    "*(e:evil:)",
    "PATH=.",
    "path=.",
    "cd",
    "''",
    "2>&1",
    "2>/dev/null",
    ">out",
    ">/dev/null",
    "</dev/null",
    "$(pwd)/../outside.txt",
    "$(find src -type l)",
    "$(cat <<<README.md)",
];
const MARKS: &[&str] = &[
    " ", "\n", "\t", ";", "&", "&&", "|", "||", "'", "\"", "\\", "\\\n", "$", "$(", "(", ")", "{", "}", "[", "]", "<",
    ">", "<<", "#", "*", "?", "!", "=", ":", ",", "^", "-", "E", "w", "; evil", " #", "`", "$'", "é", "\u{a0}",
];

fn generate(random: &mut Rng, commands: &[&'static str], depth: usize) -> String {
    let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
    if depth == 0 {
        let (mut words, other): (Vec<_>, _) = (pick(commands).split(' ').collect(), pick(WORDS));
        let at = random.usize(..words.len());
        match random.u8(..6) {
            0 => words[at] = other,
            1 => words.insert(at + 1, other),
            2 => words.push(other),
            _ => {}
        }
        return words.join(" ");
    }
    let word = pick(WORDS);
    let [a, b] = [(); 2].map(|()| {
        let below = random.usize(..depth);
        generate(random, commands, below)
    });
    match random.u8(..12) {
        0 => format!("{a} && {b}"),
        1 => format!("{a} || {b}"),
        2 | 3 => format!("{a} | {b}"),
        4 => format!("{a} $({b})"),
        5 => format!("{a} \"$({b})\""),
        6 => format!("({a}); {b}"),
        7 => format!("for f in README.md {word}; do {a}; done; {b}"),
        8 => format!("if {a}; then {b}; fi"),
        9 => format!("! {a}\n{b}"),
        _ => format!("{a}; {b}"),
    }
}

/// Puts marks anywhere, to find places where the parser and the shells disagree.
fn damage(random: &mut Rng, mut text: String) -> String {
    for _ in 0..random.usize(..4) {
        let at = text.floor_char_boundary(random.usize(..=text.len()));
        // A `/` could then start an absolute path.
        if !text[at..].starts_with('/') {
            text.insert_str(at, MARKS[random.usize(..MARKS.len())]);
        }
    }
    text
}

/// Each file and folder, with what shows that it has changed. Git may refresh its index.
fn snapshot(top: &Path) -> BTreeMap<PathBuf, [i64; 3]> {
    let (mut found, mut pending) = (BTreeMap::new(), vec![top.to_owned()]);
    while let Some(path) = pending.pop() {
        let state = path.symlink_metadata().unwrap();
        if state.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            found.insert(path, [0; 3]);
        } else if !path.ends_with(".git/index") {
            found.insert(path, [state.ctime(), state.ctime_nsec(), state.size() as i64]);
        }
    }
    found
}

/// A `PATH` with only the listed programs and the traps.
fn programs(project: &Project) -> PathBuf {
    let (folder, search_path) = (project.folder.path().join("bin"), std::env::var_os("PATH").unwrap());
    std::fs::create_dir(&folder).unwrap();
    for name in LISTED.split(' ').chain(["bash", "zsh"]) {
        let found = std::env::split_paths(&search_path).map(|folder| folder.join(name)).find(|path| path.is_file());
        symlink(found.unwrap_or_else(|| panic!("{name} is missing")), folder.join(name)).unwrap();
    }
    let trap = format!("#!/bin/sh\necho >> '{}/trapped'\n", project.folder.path().display());
    for path in
        TRAPS.split(' ').map(|name| folder.join(name)).chain(["evil", "ls", "cat"].map(|name| project.root.join(name)))
    {
        std::fs::write(&path, &trap).unwrap();
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    folder
}

fn run_what_passes(trust: Trust, commands: &[&'static str], rounds: u64) {
    let setting = |name, default| std::env::var(name).map_or(default, |text: String| text.parse().unwrap());
    let (project, mut random, mut passed) = (Project::new(), Rng::with_seed(setting("PROOF_SEED", 1)), 0);
    let (search_path, top) = (programs(&project), project.root.parent().unwrap());
    let mut before = snapshot(top);
    for _ in 0..setting("PROOF_ROUNDS", rounds) {
        let depth = random.usize(..3);
        let text = generate(&mut random, commands, depth);
        let text = damage(&mut random, text);
        for (shell, options) in [("bash", ""), ("zsh", ""), ("zsh", "setopt extendedglob globdots nonomatch\n")] {
            // An edit under the shell before may have changed the answer.
            if !project.passes(command(&text), trust, &[]) {
                break;
            }
            passed += 1;
            // A command that appends to its own input would fill the disk.
            let limit = if trust == Trust::Edit { "ulimit -f 64; " } else { "" };
            let mut run = project.shell(&search_path.join(shell).to_string_lossy(), &format!("{limit}{options}{text}"));
            let output = run.env("PATH", &search_path).stdin(Stdio::null()).output().unwrap();
            let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            assert!(
                !printed.contains(SECRET) && !printed.contains("command not found"),
                "{shell}: {text:?}\n{printed}"
            );
            let after = snapshot(top);
            for path in after.keys().chain(before.keys()).filter(|path| before.get(*path) != after.get(*path)) {
                let has_secret = std::fs::read_to_string(path).is_ok_and(|content| content.contains(SECRET));
                assert!(
                    trust == Trust::Edit && !Protected::of(&project.root).holds(path) && !has_secret,
                    "{shell}: {text:?} changed {path:?}"
                );
            }
            before = after;
        }
    }
    assert!(passed > rounds / 8, "only {passed} runs");
}

#[test]
fn what_level_read_passes_writes_nothing_runs_nothing_unlisted_and_prints_no_secret() {
    run_what_passes(Trust::Read, HARMLESS, 1200);
}

#[test]
fn what_level_edit_passes_changes_only_the_projects_own_files() {
    run_what_passes(Trust::Edit, &[EDITS, EDITS, &HARMLESS[..16]].concat(), 500);
}
