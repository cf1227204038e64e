//! Looking a program up in `programs/`. `docs/proof-lists.md` describes the format.

use std::sync::LazyLock;

use live_model::text::is_listed;

const TABLES: [&str; 4] = [
    include_str!("../programs/files.txt"),
    include_str!("../programs/git.txt"),
    include_str!("../programs/runners.txt"),
    include_str!("../programs/network.txt"),
];

/// The lines below one `[name | name]`.
#[derive(Clone, Copy)]
pub struct Entry(&'static str);

/// Each entry's names and lines.
fn entries() -> impl Iterator<Item = (&'static str, Entry)> {
    static ENTRIES: LazyLock<Vec<(&str, Entry)>> = LazyLock::new(|| {
        let mut entries = Vec::new();
        for table in TABLES {
            let starts: Vec<_> = memchr::memmem::find_iter(table.as_bytes(), "\n[").chain([table.len()]).collect();
            let sections = starts.windows(2).filter_map(|pair| table[pair[0] + 2..pair[1]].split_once('\n'));
            entries.extend(sections.filter_map(|(head, lines)| Some((head.strip_suffix(']')?, Entry(lines)))));
        }
        entries
    });
    ENTRIES.iter().copied()
}

/// The entry with the longest name that `words` start with, and that name.
pub fn find(words: &[&str]) -> Option<(&'static str, Entry)> {
    let starts = |name: &&str| name.split(' ').enumerate().all(|(index, word)| words.get(index) == Some(&word));
    let first = words.first()?;
    let named = entries()
        .filter(|(names, _)| names.contains(first))
        .flat_map(|(names, entry)| names.split('|').map(str::trim).filter(starts).map(move |name| (name, entry)));
    named.max_by_key(|(name, _)| name.len())
}

/// Whether some entry starts with this program.
pub fn is_known_program(program: &str) -> bool {
    entries().flat_map(|(names, _)| names.split('|')).any(|name| name.split_whitespace().next() == Some(program))
}

/// What the widest rule of this kind covers, for its label.
pub fn kind_label(kind: &str) -> Option<&'static str> {
    find(&["(kind)", kind])?.1.get("covers")
}

impl Entry {
    /// Its own lines, then those of the entry that it is `like`.
    pub fn lines(self) -> Vec<(&'static str, &'static str)> {
        let mut lines: Vec<_> = self.0.lines().filter_map(|line| line.split_once(": ")).collect();
        let bases: Vec<_> = lines.iter().filter(|(key, _)| *key == "like").map(|(_, name)| *name).collect();
        lines.extend(bases.into_iter().filter_map(|name| find(&["(base)", name])).flat_map(|(_, base)| base.lines()));
        lines
    }

    fn get(self, key: &str) -> Option<&'static str> {
        Program(self.lines()).get(key)
    }
}

/// An entry with all its lines.
pub struct Program(pub Vec<(&'static str, &'static str)>);

impl Program {
    pub fn get(&self, key: &str) -> Option<&'static str> {
        self.0.iter().find(|(known, _)| *known == key).map(|(_, value)| *value)
    }

    /// The first of `keys` whose line lists `flag`.
    pub fn key_of(&self, flag: &str, keys: &str) -> Option<&'static str> {
        self.0.iter().find(|(key, flags)| is_listed(keys, key) && is_listed(flags, flag)).map(|(key, _)| *key)
    }
}

/// Each entry's names, with the commands that must pass and those that must ask.
#[cfg(test)]
pub fn samples() -> Vec<(&'static str, [Vec<&'static str>; 2])> {
    let of = |entry: Entry, key| entry.0.lines().filter_map(|line| line.strip_prefix(key)).collect();
    let programs = entries().filter(|(names, _)| !names.starts_with('('));
    programs.map(|(names, entry)| (names, [of(entry, "pass: "), of(entry, "ask: ")])).collect()
}
