//! The commands of version control that throw work away.

use std::path::Path;

use super::Risk;
use live_model::text::is_listed;
use live_os::paths;

/// The options before the verb whose value is the next word.
const WITH_VALUE: &str = "-C -c -R --git-dir --work-tree --namespace --config-env --cwd --repository";

pub fn find(program: &str, args: &[String], cwd: &Path) -> Option<Risk> {
    if program == "patch" {
        let args = Args(args);
        return (args.has("R", "reverse") && !args.has("", "dry-run")).then_some(Risk::DiscardsWork);
    }
    if !is_listed("git hg jj svn", program) {
        return None;
    }
    let (mut args, mut cwd) = (args, cwd.to_owned());
    let (verb, rest) = loop {
        match args {
            [option, value, rest @ ..] if is_listed(WITH_VALUE, option) => {
                if option == "-C" {
                    cwd = paths::resolve(&cwd, value);
                }
                args = rest;
            }
            [option, rest @ ..] if option.starts_with('-') => args = rest,
            _ => break args.split_first()?,
        }
    };
    let rest = Args(rest);
    match (program, verb.as_str()) {
        ("git", verb) => git(verb, &rest, &cwd),
        ("hg", "update" | "up" | "checkout" | "co") => rest.has("C", "clean").then_some(Risk::DiscardsWork),
        (_, "revert" | "restore" | "purge") => Some(Risk::DiscardsWork),
        (_, "strip" | "abandon") => Some(Risk::DiscardsCommits),
        _ => None,
    }
}

fn git(verb: &str, args: &Args, cwd: &Path) -> Option<Risk> {
    let forced = args.has("f", "force");
    let does = |actions: &str| args.operands().next().is_some_and(|action| is_listed(actions, action));
    let uncommitted = match verb {
        "clean" => return (!args.has("n", "dry-run")).then_some(Risk::RecursiveDelete),
        "checkout" => args.has("fp", "force patch ours theirs pathspec-from-file") || checks_out_files(args, cwd),
        "restore" => !args.has("S", "staged") || args.has("W", "worktree"),
        "switch" => args.has("f", "force discard-changes"),
        "reset" => args.has("", "hard merge"),
        "stash" => does("drop clear"),
        "rm" | "mv" | "checkout-index" => forced,
        "worktree" | "submodule" => forced && does("remove deinit update"),
        "read-tree" => args.has("u", ""),
        "apply" => args.has("R", "reverse") && !args.has("", "check cached"),
        "merge" | "rebase" | "cherry-pick" | "revert" | "am" => args.has("", "abort skip"),
        _ => false,
    };
    let committed = match verb {
        "branch" => forced || args.has("DMC", ""),
        "checkout" => args.has("B", ""),
        "reset" => args.has("", "keep"),
        "switch" => args.has("C", "force-create"),
        "push" => args.has("d", "delete prune") || args.operands().any(|refspec| refspec.starts_with(':')),
        "reflog" => does("expire delete drop"),
        "gc" => args.has("", "prune"),
        "prune" => !args.has("n", "dry-run"),
        "update-ref" | "filter-branch" | "filter-repo" => true,
        _ => false,
    };
    uncommitted.then_some(Risk::DiscardsWork).or(committed.then_some(Risk::DiscardsCommits))
}

/// `git checkout` switches to a branch, but overwrites a file. A word that could be either counts as a file.
fn checks_out_files(args: &Args, cwd: &Path) -> bool {
    if args.has("bB", "orphan") {
        return false;
    }
    let could_be_files = |word: &str| {
        word.contains(['*', '?', '[', '$', '`', ':', ','])
            || word == "{}"
            || paths::resolve(cwd, word).symlink_metadata().is_ok()
            || word.starts_with('.')
    };
    match args.operands().collect::<Vec<_>>().as_slice() {
        // The files can come from `xargs`.
        [] => !args.has("", "detach help"),
        [only] => could_be_files(only) || args.0.iter().any(|arg| arg == "--"),
        _ => true,
    }
}

struct Args<'a>(&'a [String]);

impl Args<'_> {
    /// Whether one of these flags is given. Git takes any start of a long one, as in `--har`.
    fn has(&self, letters: &str, long: &str) -> bool {
        let flags = self.0.iter().take_while(|arg| *arg != "--").filter_map(|arg| arg.strip_prefix('-'));
        flags.map(|flag| flag.split_once('=').map_or(flag, |(name, _)| name)).any(|flag| match flag.strip_prefix('-') {
            Some(start) => long.split_whitespace().any(|name| name.starts_with(start)),
            None => flag.contains(|letter| letters.contains(letter)),
        })
    }

    fn operands(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str).filter(|arg| !arg.starts_with('-') || *arg == "-")
    }
}
