//! What a call needs in order to pass, worked out from allow-lists. `rules` says whether a level or rule meets each need.
//!
//! Whatever is not understood becomes [`Need::Person`]. A guess may only ever add needs.

mod arg;
mod arguments;
mod credentials;
#[cfg(test)]
mod differential;
mod expand;
mod files;
mod find;
mod flow;
mod folders;
mod git;
mod glob;
mod ignore;
mod languages;
mod listing;
mod program;
mod protected;
mod search;
mod sed;
mod table;
#[cfg(test)]
mod tests;
mod values;
mod variables;
mod web;

use std::cell::OnceCell;
use std::ops::Range;
use std::path::{Path, PathBuf};

use live_model::call::{Action, Call};

use crate::budget::Budget;
use crate::chosen::{Patterns, Restriction};
use crate::{spelling, syntax};
use protected::Protected;
pub use table::{is_known_program, kind_label};

/// How many existing files one call may change.
const MAX_CHANGED_FILES: usize = 20;
const CHANGES_MANY_FILES: &str = "it could remove or overwrite many files at once";

/// The error says what could not be proven.
type Checked<T = ()> = Result<T, String>;

/// What a proof is made against.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub project: Option<&'a Path>,
    /// `live`'s own folder.
    pub state: &'a Path,
    pub is_agents_own: &'a dyn Fn(&Path) -> bool,
    pub patterns: &'a dyn Patterns,
    pub budget: Budget,
}

/// One simple command, one redirect, or a whole call that is not a command.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// Bytes of the command.
    pub range: Range<usize>,
    pub cwd: PathBuf,
    /// The words after expansion, if they alone say what runs.
    pub words: Option<Vec<String>>,
    /// The program and its verb, such as `git status`, if the whole part is on the allow-list.
    pub start: Option<Vec<String>>,
    /// Empty for a part that touches nothing, such as `head` in a pipeline.
    pub needs: Vec<Need>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Need {
    Read(PathBuf),
    Write(PathBuf),
    ReadOutside(PathBuf),
    /// A request to this host.
    Fetch(String),
    /// A known program that no level passes. `kind` names the group that the widest rule covers.
    Run {
        kind: Option<&'static str>,
        why: &'static str,
    },
    /// It could show this file, which holds credentials.
    Credentials(PathBuf),
    Restricted(Restriction),
    Person(String),
}

impl Part {
    fn for_person(range: Range<usize>, why: impl Into<String>) -> Self {
        Self { range, needs: vec![Need::Person(why.into())], ..Self::default() }
    }
}

/// Whether every file that the parts touch has been checked.
pub fn is_complete(parts: &[Part]) -> bool {
    let is_checked = |need: &Need| !matches!(need, Need::Person(_) | Need::Credentials(_) | Need::Run { .. });
    !parts.is_empty() && parts.iter().flat_map(|part| &part.needs).all(is_checked)
}

/// Collects the needs of one part.
struct Check<'a> {
    site: Site<'a>,
    cwd: PathBuf,
    needs: Vec<Need>,
    /// An earlier part may have changed files, so what is on disk now is not what this part will find.
    follows_change: bool,
    /// The shell's `$PWD` spells its folder through a link.
    is_behind_link: bool,
    protected: OnceCell<Protected>,
    linked_credentials: OnceCell<Vec<PathBuf>>,
}

impl<'a> Check<'a> {
    fn new(site: Site<'a>, cwd: &Path) -> Self {
        let (needs, follows_change, is_behind_link, protected, linked_credentials) = Default::default();
        Self { site, cwd: cwd.to_owned(), needs, follows_change, is_behind_link, protected, linked_credentials }
    }

    /// What `pwd` prints.
    fn shell_folder(&self) -> arg::Value {
        if self.is_behind_link { arg::Value::Unknown } else { arg::Value::Text(self.cwd.to_string_lossy().into()) }
    }

    fn need(&mut self, need: Need) {
        if self.needs.last() != Some(&need) {
            self.needs.push(need);
        }
    }

    fn into_part(mut self, range: Range<usize>, outcome: Checked) -> Part {
        self.needs.extend(outcome.err().map(Need::Person));
        Part { range, cwd: self.cwd, needs: self.needs, ..Part::default() }
    }
}

/// The parts of a call. There is at least one.
pub fn prove(call: &Call, unprovable: Option<&str>, site: Site) -> Vec<Part> {
    if let Some(why) = unprovable.or_else(|| spelling::doubt(call)) {
        return vec![Part::for_person(0..0, why)];
    }
    let Some(cwd) = live_os::paths::resolve_exactly(&call.cwd).filter(|_| call.cwd.is_absolute()) else {
        return vec![Part::for_person(0..0, "its folder is not known")];
    };
    let mut check = Check::new(site, &cwd);
    let tool_path = live_os::paths::expand_home;
    let outcome = match &call.action {
        // A tool that does not expand `~` would find this folder in place of the home folder.
        _ if cwd.join("~").exists() && call.summary().contains('~') => Err("`~` could name two folders".into()),
        Action::Command { command, .. } => {
            return match syntax::parse(command, site.budget) {
                Ok(list) if list.is_empty() => vec![Part::for_person(0..command.len(), "it holds no command")],
                Ok(list) => flow::prove(&list, site, &call.cwd, cwd),
                Err(found) => vec![Part::for_person(found.range, format!("it has {}", found.what))],
            };
        }
        Action::Edit { files } if files.is_empty() => Err("it names no file".into()),
        Action::Edit { files } => {
            let written: Checked<Vec<_>> = files.iter().map(|file| check.write(&tool_path(&file.path))).collect();
            let are_few = |paths: Vec<PathBuf>| paths.iter().filter(|path| path.is_file()).count() <= MAX_CHANGED_FILES;
            written.and_then(|paths| are_few(paths).then_some(()).ok_or(CHANGES_MANY_FILES.into()))
        }
        Action::Read { path } => check.read(&tool_path(path)).map(drop),
        // A search that only names the matching files tells what they hold too, so only one for names is left.
        Action::Search { path, prints_files: false, skips_ignored: false, .. } => {
            check.read(&tool_path(path)).map(drop)
        }
        Action::Search { path, globs, skips_ignored, .. } => {
            check.search(&tool_path(path), &search::Filter::of_tool(globs, *skips_ignored))
        }
        Action::Fetch { url } => check.fetch(url),
        Action::Mcp { .. } | Action::Other { .. } => Err("live cannot tell what this tool does".into()),
    };
    vec![check.into_part(0..0, outcome)]
}
