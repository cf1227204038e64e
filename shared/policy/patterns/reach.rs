//! The paths that a call names, and those that it may reach without naming them.

use std::path::{Path, PathBuf};

use live_model::call::{Action, Call};
use live_model::text::is_listed;
use live_os::paths::resolve;
use serde_json::Value;

use super::command::name_of;
use super::paths::{as_written, expand};
use super::runs::Runs;
use super::wildcard::{alternatives, is_glob};
use crate::budget::Budget;
use crate::risk::written;
use crate::spelling;

const MAX_PATH_BYTES: usize = 4096;
const MAX_FOLDERS: usize = 16;
/// Their arguments are never opened.
const TAKE_TEXT: &str = "echo printf true false sleep exit basename dirname which type";
const TEXT_OPTIONS: &str = "-m -am --message --title --body --grep --exclude --exclude-dir -name -iname -path";
const SEARCHERS: &str = "grep egrep fgrep rg ag ack";
const GIT_PRINTERS: &str = "grep archive show diff cat-file format-patch";
/// Their scripts name files among other text.
const INTERPRETERS: &str = "python python3 node perl ruby php awk gawk sed bun deno";
/// They read all below a folder that they are given.
const DESCEND: &str = "tar zip 7z cp mv rsync scp diff cpio pax ditto";

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Reads,
    Writes,
    /// It is given to a program or tool, which may do either.
    Mentions,
}

#[derive(Default)]
pub struct Reach {
    /// Each as written, and with its links resolved.
    pub paths: Vec<(PathBuf, Use)>,
    /// The folders of which everything may be read, or written.
    pub trees: Vec<(PathBuf, Use)>,
    /// It may use a path that cannot be told from its text.
    pub is_unclear: bool,
}

impl Reach {
    /// `reads_globs` is for a tool that takes several paths, which its action does not show.
    pub fn of_tool(call: &Call, reads_globs: bool) -> Self {
        let (mut reach, cwd) = (Self { is_unclear: spelling::doubt(call).is_some(), ..Self::default() }, &call.cwd);
        match &call.action {
            Action::Edit { files } => files.iter().for_each(|file| reach.add(cwd, &file.path, Use::Writes)),
            Action::Read { path } => reach.add(cwd, path, Use::Reads),
            Action::Search { path, prints_files, .. } => {
                reach.add(cwd, path, Use::Reads);
                reach.trees.extend(prints_files.then(|| (resolve(cwd, path), Use::Reads)));
            }
            Action::Other { .. } if reads_globs => {
                for glob in texts(&call.input).into_iter().flat_map(alternatives) {
                    reach.add_glob(cwd, &glob, Use::Reads, false);
                    // Unlike a shell's, its wildcards take hidden files too.
                    let folder = Vec::from_iter(glob.split('/').take_while(|part| !is_glob(part))).join("/");
                    reach.trees.push((resolve(cwd, &folder), Use::Reads));
                }
            }
            Action::Mcp { .. } => {
                texts(&call.input)
                    .iter()
                    .for_each(|text| reach.add(cwd, text.trim_start_matches("file://"), Use::Mentions));
            }
            Action::Fetch { url } => {
                url.strip_prefix("file://").into_iter().for_each(|path| reach.add(cwd, path, Use::Reads))
            }
            Action::Command { .. } | Action::Other { .. } => {}
        }
        reach
    }

    pub fn of_script(runs: &Runs, cwd: &Path) -> Self {
        let (mut reach, budget) = (Self::default(), Budget::start());
        let folders = reach.folders(runs, cwd);
        for cwd in &folders {
            for (path, writes) in &runs.redirects {
                reach.is_unclear |= runs.is_computed(path);
                reach.add_glob(cwd, path, if *writes { Use::Writes } else { Use::Reads }, false);
            }
            for run in runs.commands.iter().filter(|run| !run.wraps) {
                reach.command(runs, &run.words, cwd, budget);
            }
        }
        reach
    }

    /// Every folder that the script may be in. A `cd` can fail or be in a subshell, so none replaces another.
    fn folders(&mut self, runs: &Runs, cwd: &Path) -> Vec<PathBuf> {
        let mut folders = vec![resolve(cwd, ".")];
        for words in runs.commands.iter().map(|run| &run.words).filter(|words| !words.is_empty()) {
            let operand = || words[1..].iter().map(String::as_str).find(|arg| !arg.starts_with('-')).unwrap_or("~");
            let moves = words.windows(2).filter(|pair| is_listed("-C --chdir --directory", &pair[0]));
            let targets = is_listed("cd pushd", &words[0]).then(operand).into_iter();
            for target in targets.chain(moves.map(|pair| pair[1].as_str())) {
                let reached = folders.iter().map(|folder| resolve(folder, target));
                let new: Vec<_> = reached.filter(|folder| folder.is_dir() && !folders.contains(folder)).collect();
                folders.extend(new);
                self.is_unclear |= folders.len() > MAX_FOLDERS || is_glob(target);
                folders.truncate(MAX_FOLDERS);
            }
        }
        folders
    }

    fn command(&mut self, runs: &Runs, words: &[String], cwd: &Path, budget: Budget) {
        let (program, args) = (name_of(&words[0]), &words[1..]);
        if is_listed(TAKE_TEXT, &program) {
            return;
        }
        let given = |list: &str| args.iter().any(|arg| is_listed(list, arg));
        let operands: Vec<&str> = args.iter().map(String::as_str).filter(|arg| !arg.starts_with('-')).collect();
        let searches = is_listed(SEARCHERS, &program);
        let sought = operands.first().filter(|_| {
            searches && !given("-f --file --files") && !args.iter().any(|arg| arg.starts_with("-e") && arg.len() > 2)
        });
        let sought = sought.and_then(|sought| args.iter().position(|arg| arg == sought));
        let is_recursive = |arg: &String| {
            arg.starts_with('-') && (arg.contains("recurs") || (!arg.starts_with("--") && arg.contains(['r', 'R'])))
        };
        let searches_below = (searches && (!program.ends_with("grep") || args.iter().any(is_recursive)))
            || (program == "git" && given(GIT_PRINTERS) && !given("--stat --name-only --name-status"))
            || (program == "git" && given("log stash whatchanged") && given("-p -u --patch"));
        let descends = searches_below || is_listed(DESCEND, &program);
        let mut names_a_path = false;
        for (index, arg) in args.iter().enumerate() {
            if Some(index) == sought || is_listed(TEXT_OPTIONS, &words[index]) || arg.starts_with("--exclude") {
                continue;
            }
            self.is_unclear |= runs.is_computed(arg) || budget.is_spent();
            if budget.is_spent() {
                return;
            }
            names_a_path |= cwd.join(arg).exists();
            // A bare word that names no file, as in `npm run build`, is taken for a subcommand.
            for path in mentioned(&program, arg)
                .into_iter()
                .filter(|path| path.contains(['/', '.', '*', '?']) || cwd.join(path).exists())
            {
                self.add_glob(cwd, path, Use::Mentions, descends);
            }
        }
        if searches_below && !names_a_path {
            self.trees.push((cwd.into(), Use::Reads));
        }
        for path in written(&program, args, &operands) {
            self.add_glob(cwd, path, Use::Writes, is_listed("rm mv chmod chown rsync", &program));
            // A copy into a folder writes a file of the same name there.
            let sources =
                operands.iter().filter(|_| is_listed("cp mv ln install", &program) && Some(&path) == operands.last());
            for name in sources.filter(|source| **source != path).filter_map(|source| source.rsplit('/').next()) {
                self.add(cwd, &format!("{path}/{name}"), Use::Writes);
            }
        }
    }

    fn add_glob(&mut self, cwd: &Path, word: &str, how: Use, descends: bool) {
        let first = self.paths.len();
        self.add(cwd, word, how);
        if is_glob(word) && word.len() <= MAX_PATH_BYTES {
            let found = expand(cwd, word);
            self.is_unclear |= found.is_none();
            found.into_iter().flatten().for_each(|path| self.add(cwd, &path.to_string_lossy(), how));
        }
        let how = if how == Use::Writes { Use::Writes } else { Use::Reads };
        let folders = self.paths[first..].iter().filter(|(path, _)| descends && path.is_dir());
        self.trees.extend(folders.map(|(path, _)| (path.clone(), how)));
    }

    fn add(&mut self, cwd: &Path, path: &str, how: Use) {
        if path.is_empty() || path.len() > MAX_PATH_BYTES {
            return;
        }
        let (plain, real) = (as_written(cwd, path), resolve(cwd, path));
        self.paths.extend((plain != real).then_some((plain, how)).into_iter().chain([(real, how)]));
    }
}

/// A word, and the paths inside it: `--file=PATH`, `@PATH`, `REV:PATH`, `-fPATH`, or any part of a script.
fn mentioned<'a>(program: &str, word: &'a str) -> Vec<&'a str> {
    let mut found = Vec::from_iter((!word.starts_with('-')).then_some(word));
    if is_listed(INTERPRETERS, program) {
        found.extend(word.split(|c: char| c.is_whitespace() || "'\"`(),;<>=".contains(c)));
    }
    found.extend(word.rsplit_once(['=', '@', ':']).map(|(_, last)| last));
    found.extend(word.get(2..).filter(|_| word.starts_with('-') && !word.starts_with("--")));
    found.dedup();
    found
}

/// Every string in a tool's input.
pub fn texts(input: &Value) -> Vec<&str> {
    match input {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}
