//! The permission rules that a user has in an agent's own settings, for `live rules import`.

use std::path::PathBuf;

use live_model::pattern::{List, Pattern, Target};

/// The rules of one file.
pub struct Allowlist {
    pub file: PathBuf,
    /// It is a project's file, and not the user's own.
    pub is_of_project: bool,
    /// The ask and deny rules come too, since an allow may be safe only beside them.
    pub patterns: Vec<(List, Pattern)>,
    /// The rules that no pattern can express.
    pub skipped: Vec<String>,
    /// The allows that [`Allowlist::withhold_unbounded`] took out of `patterns`.
    pub withheld: Vec<Pattern>,
    lost_bounds: Vec<LostBound>,
}

/// An ask or a deny that was left out.
#[derive(Clone)]
struct LostBound {
    family: Option<String>,
    /// The allows of its own file are exceptions to it.
    is_default: bool,
}

impl Allowlist {
    pub fn new(file: PathBuf, is_of_project: bool) -> Self {
        let (patterns, skipped, withheld, lost_bounds) = Default::default();
        Self { file, is_of_project, patterns, skipped, withheld, lost_bounds }
    }

    /// An allow for files that names no path covers only the project, since most agents guard other folders separately.
    pub fn add(&mut self, list: List, written: &str) {
        let Ok(pattern) = written.parse::<Pattern>() else {
            return self.leave_out(list, &[written], format!("{} {written}", list.name()));
        };
        let allows_any = |path: &str| list == List::Allow && path == "//**" && !written.contains(path);
        match &pattern.target {
            Target::Read(path) if allows_any(path) => self.add(list, "Read(./**)"),
            Target::Edit(path) if allows_any(path) => self.add(list, "Edit(./**)"),
            _ => self.patterns.push((list, pattern)),
        }
    }

    /// Adds the commands that start with these words. A `*` among them would turn into a wildcard.
    pub fn add_prefix(&mut self, list: List, words: &[&str]) {
        match shlex::try_join(words.iter().copied()) {
            Ok(start) if !start.is_empty() && !start.contains('*') => self.add(list, &format!("Bash({start} *)")),
            _ => self.leave_out(list, &["Bash"], format!("{} {}", list.name(), words.join(" "))),
        }
    }

    /// Names a rule that no pattern can express. `tools` are those it may be about, as patterns name them, or `*`.
    pub fn leave_out(&mut self, list: List, tools: &[&str], rule: String) {
        self.skipped.push(rule);
        if list != List::Allow {
            self.lost_bounds.extend(tools.iter().map(|tool| LostBound { family: family(tool), is_default: false }));
        }
    }

    /// Names an ask or a deny that yields to the other rules of this file. As a pattern it would outrank them.
    pub fn leave_out_default(&mut self, tool: &str, rule: String) {
        self.skipped.push(rule);
        self.lost_bounds.push(LostBound { family: family(tool), is_default: true });
    }

    /// Takes out each allow that an ask or a deny that was left out may overlap. `files` are all those of one agent.
    pub fn withhold_unbounded(files: &mut [Self]) {
        let lost = Vec::from_iter(files.iter().map(|file| file.lost_bounds.clone()));
        for (index, file) in files.iter_mut().enumerate() {
            let is_unbounded = |(list, pattern): &mut (List, Pattern)| {
                let allowed = family(&pattern.to_string());
                let overlaps =
                    |bound: &LostBound| bound.family.is_none() || allowed.is_none() || bound.family == allowed;
                let holds_here = |from: usize, bound: &LostBound| from != index || !bound.is_default;
                let mut bounds = lost.iter().enumerate().flat_map(|(from, all)| all.iter().map(move |one| (from, one)));
                *list == List::Allow && bounds.any(|(from, bound)| holds_here(from, bound) && overlaps(bound))
            };
            file.withheld = file.patterns.extract_if(.., is_unbounded).map(|(_, pattern)| pattern).collect();
        }
    }
}

/// One name for the tools whose rules can overlap, from a pattern that may be invalid. `None` stands for any tool.
fn family(pattern: &str) -> Option<String> {
    let name = pattern.trim().split(|c: char| !c.is_ascii_alphanumeric() && !"_-*".contains(c)).next()?;
    match name.to_ascii_lowercase().as_str() {
        name if name.starts_with("mcp__") => Some("mcp".into()),
        name if name.is_empty() || name.contains('*') => None,
        "edit" | "write" | "multiedit" | "notebookedit" | "grep" | "glob" | "ls" => Some("read".into()),
        "task" => Some("agent".into()),
        name => Some(name.into()),
    }
}
