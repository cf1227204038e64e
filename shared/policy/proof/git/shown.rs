//! Which files' content a git command prints. Git itself is asked, once its settings are known to be passive.

use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use live_model::credentials::names_credentials;
use live_os::process;

use super::Repository;
use crate::proof::arg::Arg;
use crate::proof::arguments::Arguments;
use crate::proof::credentials::holds_credentials;
use crate::proof::search::Filter;
use crate::proof::{Check, Checked, Need};

const TIMEOUT: Duration = Duration::from_secs(2);
const MAX_LISTED_BYTES: usize = 8 << 20;
/// `-G` and `-S` print no content, but can be asked for it letter by letter.
const PATCH_FLAGS: &str =
    "-p -u --patch -U --unified --word-diff --color-words -W --function-context --check --binary -G -S";
const SUMMARY_FLAGS: &str =
    "--stat --shortstat --numstat --name-only --name-status --summary --raw --quiet -s --no-patch";
/// With these git prints an error and no content, and so will the real command.
const NOTHING_TO_SHOW: [&str; 7] = [
    "unknown revision",
    "bad revision",
    "bad object",
    "any commits yet",
    "no merge base",
    "Invalid symmetric difference",
    "Invalid revision range",
];

pub fn check(check: &mut Check, repository: &Repository, verb: &str, given: &Arguments, args: &[Arg]) -> Checked {
    let operands: Vec<_> = given.operands.iter().flat_map(|operand| operand.texts().unwrap_or_default()).collect();
    if verb == "grep" {
        return grep(check, repository, given);
    }
    if verb == "blame" {
        // It shows what a file held before, so today's content proves nothing.
        let named = operands.iter().filter(|path| is_credential_name(path)).map(|path| check.cwd.join(path));
        check.needs.extend(named.map(Need::Credentials).collect::<Vec<_>>());
        return Ok(());
    }
    let revisions = &operands[..given
        .before_dashes
        .filter(|_| given.operands.iter().all(|operand| operand.text().is_some()))
        .unwrap_or(operands.len())];
    let prints_patch = given.has(PATCH_FLAGS) || (verb != "log" && !given.has(SUMMARY_FLAGS));
    if verb != "show" && !prints_patch {
        return Ok(());
    }
    // `HEAD^` is a glob to zsh, and a revision to git.
    let is_either =
        |operand: &Arg| matches!(operand, Arg::Paths(paths) if paths.iter().any(|path| !check.cwd.join(path).exists()));
    if given.operands[..given.before_dashes.unwrap_or(given.operands.len())].iter().any(is_either) {
        return Err("an operand may be a glob or a revision".into());
    }
    let names_files = named_files(check, repository, revisions)?;
    let cwd = check.cwd.clone();
    let is_file = |path: &&String| {
        given.before_dashes.is_none() && !path.contains("..") && !path.starts_with('/') && cwd.join(path).exists()
    };
    // Git refuses a name that is both a file and a revision, until an earlier part removes the file.
    let follows_change = check.follows_change;
    require_commits(check, revisions.iter().filter(|name| follows_change || !is_file(name)).copied())?;
    if !prints_patch || (names_files == revisions.len() && names_files > 0 && verb == "show") {
        return Ok(());
    }
    if names_files > 0 || given.has("-s --no-patch") {
        return Err("live cannot tell which files this would print".into());
    }
    // An earlier `git add` could stage any file that is not ignored.
    if check.follows_change {
        check.search(&repository.root.to_string_lossy(), &Filter::of_tool(&["!.git".into()], true))?;
    }
    // The working tree is compared with the index alone, so the index has every name that can show.
    if verb == "diff" && !given.has("--cached --staged") && revisions.iter().all(is_file) {
        let tracks_secrets = tracks_secrets(check, repository)?;
        // An earlier part may change a file that does not differ yet.
        if tracks_secrets && check.follows_change {
            show_listed(check, repository, &["ls-files", "-z", "--full-name", ":/"])?;
        }
        if !tracks_secrets && (revisions.is_empty() || !check.follows_change) {
            return Ok(());
        }
    }
    // Globs stand for all that they could match, which only adds names unless commits are counted.
    if given.has("-NUM -n --max-count --skip") && given.operands.iter().any(|operand| operand.text().is_none()) {
        return Err("live cannot tell which commits this would print".into());
    }
    let words: Vec<_> = args.iter().flat_map(|arg| arg.texts().unwrap_or_default()).map(String::as_str).collect();
    let (options, paths) = words.split_at(words.iter().position(|word| *word == "--").unwrap_or(words.len()));
    let is_dropped = |word: &&str| {
        ["--graph", "--check", "--name-only", "--quiet", "--exit-code", "--oneline"].contains(word)
            || word.starts_with("--format")
            || word.starts_with("--pretty")
            || word.starts_with("--relative")
    };
    let graph_order = ["--topo-order", "--parents"].into_iter().filter(|_| given.has("--graph"));
    // This form gives both names of a renamed file.
    let fixed = [verb, "--name-status", "-z", "--no-ext-diff", "--no-textconv", "--format="];
    let probe: Vec<_> = fixed
        .into_iter()
        .chain(graph_order)
        .chain(options.iter().copied().filter(|word| !is_dropped(word)))
        .chain(paths.iter().copied())
        .collect();
    show_listed(check, repository, &probe)
}

/// Checks each `REVISION:PATH`, and counts them.
fn named_files(check: &mut Check, repository: &Repository, revisions: &[&String]) -> Checked<usize> {
    let is_pathspec = |text: &str| [":!", ":^", ":("].iter().any(|start| text.starts_with(start));
    let named: Vec<_> = revisions.iter().filter(|text| text.contains(':') && !is_pathspec(text)).collect();
    for text in &named {
        if text.starts_with(":/") || text.contains('{') || text.contains("..") {
            return Err("live cannot tell whether a revision names a commit or a file".into());
        }
        // A colon can also stand after a stage number.
        for (at, _) in text.match_indices(':') {
            let path = &text[at + 1..];
            let base = if path.starts_with("./") || path.starts_with("../") { &check.cwd } else { &repository.root };
            let real = base.join(path.trim_start_matches('/'));
            // The committed content may differ from what proves the file public today.
            if is_credential_name(path) {
                check.need(Need::Credentials(real.clone()));
            }
            check.show(&live_os::paths::resolve(&real, "."));
        }
    }
    Ok(named.len())
}

/// Goes by the name alone.
fn is_credential_name(path: &str) -> bool {
    holds_credentials(&Path::new("/nowhere").join(path))
}

/// An id or a tag could stand for the content of any file, with no name to check.
fn require_commits<'a>(check: &Check, revisions: impl Iterator<Item = &'a String>) -> Checked {
    let starts = revisions
        .flat_map(|text| text.split(".."))
        .filter_map(|side| side.trim_start_matches(['.', '^']).split(['^', '~', ':']).next());
    let ids: String = starts.filter(|name| !["", "HEAD"].contains(name)).flat_map(|name| [name, "^{}\n"]).collect();
    if ids.is_empty() {
        return Ok(());
    }
    let types = run(&check.cwd, &["cat-file", "--batch-check=%(objecttype)"], &ids)?;
    let is_commit = |line: &str| line == "commit" || line.ends_with(" missing");
    let are_commits = types.status.success() && String::from_utf8_lossy(&types.stdout).lines().all(is_commit);
    are_commits.then_some(()).ok_or_else(|| "a revision names a file's content, which could be credentials".into())
}

fn grep(check: &mut Check, repository: &Repository, given: &Arguments) -> Checked {
    let paths = given.operands_after_program("-e")?;
    if given.operands.iter().filter_map(Arg::texts).flatten().any(|word| word == "(" || word == ")") {
        return Err("`git grep` takes a parenthesis for part of its pattern".into());
    }
    let first_path = usize::from(!given.has("-e"));
    let unmarked = given.before_dashes.map_or(paths.len(), |count| count.saturating_sub(first_path));
    let is_file = |path: &&str| {
        given.before_dashes.is_none() && !check.follows_change && !path.contains(':') && check.cwd.join(path).exists()
    };
    // After `--` and the pattern, git still reads revisions.
    if given.before_dashes.is_some_and(|count| count < first_path)
        || !paths[..unmarked.min(paths.len())].iter().all(is_file)
    {
        return Err("`git grep` is on live's list only for the working tree".into());
    }
    if check.follows_change {
        check.search(".", &Filter::of_tool(&["!.git".into()], true))?;
    }
    // The setting `submodule.recurse` takes it into these.
    for root in repository.submodules()? {
        check.search(&root.to_string_lossy(), &Filter::of_tool(&["!.git".into()], false))?;
    }
    if !tracks_secrets(check, repository)? {
        return Ok(());
    }
    show_listed(check, repository, &[&["ls-files", "-z", "--full-name", "--"], paths.as_slice()].concat())
}

fn tracks_secrets(check: &Check, repository: &Repository) -> Checked<bool> {
    Ok(check.site.patterns.guards_paths()
        || !check.linked_credentials().is_empty()
        || repository.tracked()?.iter().any(|path| names_credentials(path)))
}

/// Runs git to list files, and checks each as if its content were printed.
fn show_listed(check: &mut Check, repository: &Repository, args: &[&str]) -> Checked {
    let output = run(&check.cwd, args, "")?;
    let error = String::from_utf8_lossy(&output.stderr);
    let shows_nothing = !check.follows_change && NOTHING_TO_SHOW.iter().any(|words| error.contains(words));
    if !output.status.success() && !shows_nothing {
        return Err("live cannot tell which files this would print".into());
    }
    if output.stdout.len() > MAX_LISTED_BYTES {
        return Err("it would print too many files to check".into());
    }
    let listed = String::from_utf8_lossy(&output.stdout);
    for path in listed.split(['\0', '\n']).filter(|path| !path.is_empty()) {
        let real = repository.root.join(path);
        // A patch also shows what the file held before, so today's content proves nothing.
        if args[0] != "ls-files" && is_credential_name(path) {
            check.need(Need::Credentials(real.clone()));
        }
        check.show(&real);
    }
    Ok(())
}

pub fn run(folder: &Path, args: &[&str], input: &str) -> Checked<Output> {
    let mut git = Command::new("git");
    git.args(["-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit"]);
    git.args(args).current_dir(folder).env("LC_ALL", "C").env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_LAZY_FETCH", "1");
    process::output_with_timeout(&mut git, input.as_bytes(), TIMEOUT)
        .map_err(|_| "git did not say in time which files this would print".into())
}
