//! How many made-up secrets are missed, and how many lines of public source are changed. See `docs/reference/security.md`.

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use super::text;

/// One shape a line. `§` is the secret, and `⏎` a line break.
pub const TUNED: &str = include_str!("shapes/tuned.txt");
/// Written after the rules, to measure them. Rules that are fitted to these need a new set.
const HELD_OUT: &str = include_str!("shapes/held-out.txt");
const SOURCE_ENDINGS: &[&str] = &["rs", "py", "js", "ts", "c", "h", "sh", "md", "toml", "json", "yml", "yaml"];
const FILES_PER_FOLDER: usize = 500;
const MAX_FILE_BYTES: u64 = 64 * 1024;
const DRAWS: usize = 5;
/// A secret counts as missed if this many of its characters in a row are left.
const TELLING_CHARS: usize = 6;
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

type Maker = fn(&mut Rng) -> String;
/// Those that a person would choose come first. They have nothing but their place to give them away.
pub const KINDS: [(&str, Maker); 6] = [
    ("a word", |rng| word(rng).into()),
    ("a word with digits", |rng| format!("{}{}{}", word(rng), rng.u16(10..3000), ["", "!"][rng.usize(..2)])),
    ("16 with symbols", |rng| drawn(rng, LETTERS, 1) + &drawn(rng, &format!("{LETTERS}!@#%^*"), 15)),
    ("20 letters and digits", |rng| drawn(rng, LETTERS, 20)),
    ("32 hexadecimal", |rng| drawn(rng, "0123456789abcdef", 32)),
    ("44 of base64", |rng| drawn(rng, &format!("{LETTERS}+/"), 43) + "="),
];

fn word(rng: &mut Rng) -> &'static str {
    rng.choice(["swordfish", "Sunflower", "marmalade", "bluewhale", "Trombone", "opensesame"]).unwrap()
}

fn drawn(rng: &mut Rng, alphabet: &str, length: usize) -> String {
    (0..length).map(|_| char::from(alphabet.as_bytes()[rng.usize(..alphabet.len())])).collect()
}

pub fn planted(shape: &str, secret: &str) -> String {
    shape.replace('§', secret).replace('⏎', "\n")
}

pub fn shows(masked: &str, secret: &str) -> bool {
    (TELLING_CHARS..=secret.len()).any(|end| masked.contains(&secret[end - TELLING_CHARS..end]))
}

fn source_files(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, about) = (entry.path(), entry.metadata().unwrap());
        let is_source = path.extension().is_some_and(|ending| SOURCE_ENDINGS.iter().any(|known| ending == *known));
        if about.is_dir() {
            source_files(&path, found);
        } else if about.is_file() && is_source && about.len() <= MAX_FILE_BYTES {
            found.push(path);
        }
    }
}

fn percent(part: usize, whole: usize) -> String {
    format!("{part} of {whole} ({:.2}%)", 100.0 * part as f64 / whole as f64)
}

/// Prints how many lines change in a sample of a folder's files, and gives all that were read.
fn changed_lines(folder: &Path, rng: &mut Rng, is_verbose: bool) -> Vec<String> {
    let mut files = Vec::new();
    source_files(folder, &mut files);
    files.sort();
    rng.shuffle(&mut files);
    let (mut lines, mut changed) = (Vec::new(), 0);
    for source in files.iter().filter_map(|path| fs::read_to_string(path).ok()).take(FILES_PER_FOLDER) {
        for (line, masked) in source.lines().zip(text(&source).lines()).filter(|(line, _)| !line.trim().is_empty()) {
            changed += usize::from(line != masked);
            if is_verbose && line != masked {
                println!("changed\t{:.200}\t{:.200}", line.trim(), masked.trim());
            }
            lines.push(line.to_owned());
        }
    }
    println!("{}: lines changed: {}", folder.display(), percent(changed, lines.len()));
    lines
}

#[test]
#[ignore = "a measurement, which needs folders of source in MASK_CORPUS"]
fn measure() {
    let (mut rng, is_verbose) = (Rng::with_seed(1), std::env::var_os("MASK_VERBOSE").is_some());
    let folders = std::env::var_os("MASK_CORPUS").expect("set MASK_CORPUS to folders of source, as in PATH");
    let lines = Vec::from_iter(std::env::split_paths(&folders).flat_map(|at| changed_lines(&at, &mut rng, is_verbose)));
    assert!(lines.len() > 6, "those folders hold no source");
    for (set, shapes) in [("tuned", TUNED), ("held out", HELD_OUT), ("no name", "the old one was § until May")] {
        let draws = DRAWS.max(200 / shapes.lines().count());
        for (kind, make) in KINDS {
            let mut missed = 0;
            for shape in shapes.lines().flat_map(|shape| std::iter::repeat_n(shape, draws)) {
                let (secret, around) = (make(&mut rng), &lines[rng.usize(..lines.len() - 6)..][..6]);
                let source = [around[..3].join("\n"), planted(shape, &secret), around[3..].join("\n")].join("\n");
                let is_missed = shows(&text(&source), &secret);
                missed += usize::from(is_missed);
                if is_verbose && is_missed {
                    println!("missed\t{set}\t{shape}\t{secret}");
                }
            }
            println!("{set}, {kind}: missed: {}", percent(missed, shapes.lines().count() * draws));
        }
    }
}

#[test]
#[ignore = "a measurement"]
fn measure_growth() {
    let units = [
        "token=",
        "a_key=(",
        "\"password\">",
        "pass:\\\"",
        "-u a -p ",
        "name:a,value:",
        "aZ9",
        "sk-…",
        "://a:",
        "pw|",
        "a\n",
    ];
    for unit in units {
        let seconds = [50_000, 400_000].map(|bytes| {
            let (hostile, started) = (unit.repeat(bytes / unit.len()), std::time::Instant::now());
            text(&hostile);
            started.elapsed().as_secs_f64()
        });
        println!("{unit:?}: 8 times the text takes {:.1} times as long ({:.2} s)", seconds[1] / seconds[0], seconds[1]);
    }
}
