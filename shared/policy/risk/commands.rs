//! The risks of a shell command.

use std::collections::HashSet;

use super::places::Places;
use super::{Risk, Risks, discards};
use crate::shell::{self, Step};
use live_os::paths::Folder;

/// Programs that run another, named somewhere among their arguments.
const WRAPPERS: &[&str] =
    &["sudo", "doas", "env", "xargs", "find", "time", "timeout", "nice", "nohup", "setsid", "command", "exec", "watch"];
/// How far into a wrapper's arguments the other program is looked for.
const MAX_WRAPPER_WORDS: usize = 16;
const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "fish", "eval", "source", "."];
const INTERPRETERS: &[&str] = &["python", "python3", "node", "perl", "ruby"];
/// How many scripts inside scripts (`sh -c`) are read.
const MAX_NESTED_SCRIPTS: usize = 32;
const STATE_WORDS: &[&str] = &["LIVE_HOME", "LIVE_SESSION", "live.db", ".liveshortly"];
/// The commands of `live` that change nothing and hand out nothing.
const READING_COMMANDS: &[&str] = &["ls", "info", "log", "pending", "search", "agents", "emit", "help"];

pub fn assess(source: &str, places: &Places) -> Risks {
    let mut reader = Reader { places: places.clone(), risks: Risks::new(), scripts_left: 1 + MAX_NESTED_SCRIPTS };
    let names_state = |text: &str| STATE_WORDS.iter().any(|word| text.contains(word));
    reader.risks.extend((names_state(source) || names_state(&source.to_lowercase())).then_some(Risk::LiveState));
    reader.script(source);
    reader.risks
}

struct Reader<'a> {
    places: Places<'a>,
    risks: Risks,
    scripts_left: usize,
}

impl Reader<'_> {
    fn script(&mut self, source: &str) {
        let script =
            if self.scripts_left > 0 { shell::parse(source, self.places.budget) } else { shell::Script::default() };
        self.scripts_left = self.scripts_left.saturating_sub(1);
        self.risks.extend((!script.understood).then_some(Risk::Unreadable));
        let (mut downloading, mut executing) = (HashSet::new(), HashSet::new());
        // The files whose committed content `git show REV:PATH` prints.
        let mut committed = HashSet::new();
        for step in script.steps {
            match step {
                _ if self.places.budget.is_spent() => self.risks.extend([Risk::Unreadable]),
                Step::Reads(path) => self.risks.extend(self.places.read(&path)),
                Step::Writes(path) => {
                    let restores = committed.contains(path.trim_start_matches("./"));
                    self.risks
                        .extend(self.places.write(&path).into_iter().chain(restores.then_some(Risk::DiscardsWork)));
                }
                Step::Command { words, group } => {
                    self.mentions(&words);
                    for (program, args) in programs(&words) {
                        let program = program.as_str();
                        downloading.extend(matches!(program, "curl" | "wget").then_some(group));
                        executing.extend(runs_its_input(program, args).then_some(group));
                        let objects = args.iter().filter(|_| program == "git").filter_map(|arg| arg.split_once(':'));
                        committed.extend(objects.map(|(_, path)| path.trim_start_matches("./").to_owned()));
                        self.program(program, args);
                    }
                }
            }
        }
        self.risks.extend((!downloading.is_disjoint(&executing)).then_some(Risk::RunsDownload));
    }

    /// Any word may be a path, as may the value in `--file=PATH` and `@PATH`.
    fn mentions(&mut self, words: &[String]) {
        let paths = words.iter().filter_map(|word| word.rsplit(['=', '@']).next()).filter(|path| !path.contains('\n'));
        let found: Vec<_> = paths.flat_map(|path| self.places.read(path)).collect();
        self.risks.extend(found);
    }

    fn program(&mut self, program: &str, args: &[String]) {
        let operands: Vec<&str> = args.iter().map(String::as_str).filter(|arg| !arg.starts_with('-')).collect();
        self.risks.extend(danger(program, args, &operands));
        self.risks.extend(discards::find(program, args, self.places.cwd.path()));
        let found: Vec<_> =
            written(program, args, &operands).into_iter().flat_map(|path| self.places.write(path)).collect();
        self.risks.extend(found);
        match program {
            "cd" | "pushd" => self.places.cwd = Folder::at(&self.places.cwd.resolve(operands.first().unwrap_or(&"~"))),
            "git" if operands.starts_with(&["submodule", "foreach"]) => {
                let script =
                    args.iter().skip_while(|arg| *arg != "foreach").skip(1).skip_while(|arg| arg.starts_with('-'));
                self.script(&script.cloned().collect::<Vec<_>>().join(" "));
            }
            "eval" => self.script(&args.join(" ")),
            _ if SHELLS.contains(&program) && has_flag(args, "c", "--command") => {
                self.script(operands.first().unwrap_or(&""))
            }
            _ => {}
        }
    }
}

/// The program that these words run, with its arguments. After a wrapper, each word might be one.
/// Its name is in lower case, since macOS runs `rm` for `RM`.
fn programs(words: &[String]) -> impl Iterator<Item = (String, &[String])> {
    let name = |index: usize| words[index].rsplit('/').next().unwrap_or_default().to_lowercase();
    let wraps = !words.is_empty() && WRAPPERS.contains(&name(0).as_str());
    let count = words.len().min(if wraps { MAX_WRAPPER_WORDS } else { 1 });
    (0..count).map(move |index| (name(index), &words[index + 1..]))
}

fn has_flag(args: &[String], letters: &str, long: &str) -> bool {
    args.iter().any(|arg| match arg.strip_prefix('-') {
        Some(cluster) if cluster.chars().all(|c| c.is_ascii_alphabetic()) => cluster.contains(|c| letters.contains(c)),
        _ => arg.starts_with(long),
    })
}

fn runs_its_input(program: &str, args: &[String]) -> bool {
    SHELLS.contains(&program) || (INTERPRETERS.contains(&program) && args.first().is_none_or(|arg| arg == "-"))
}

fn danger(program: &str, args: &[String], operands: &[&str]) -> Option<Risk> {
    let given = |word: &str| args.iter().any(|arg| arg == word);
    let forced = || has_flag(args, "f", "--force");
    match program {
        "sudo" | "doas" | "su" | "pkexec" => Some(Risk::Sudo),
        "rm" if has_flag(args, "rR", "--recursive") => Some(Risk::RecursiveDelete),
        "find" if given("-delete") => Some(Risk::RecursiveDelete),
        "rsync" if args.iter().any(|arg| arg.starts_with("--del")) => Some(Risk::RecursiveDelete),
        "git"
            if given("push") && (forced() || given("--mirror") || operands.iter().any(|arg| arg.starts_with('+'))) =>
        {
            Some(Risk::ForcePush)
        }
        "live" if operands.first().is_some_and(|command| !READING_COMMANDS.contains(command)) => Some(Risk::LiveState),
        "live-typer" | "live-hook" | "live-serve" | "live-hub" => Some(Risk::LiveState),
        "pkill" | "killall" if operands.iter().any(|name| name.starts_with("live")) => Some(Risk::LiveState),
        // Keys sent to a terminal could answer the popup.
        "tmux" if given("send-keys") || given("send") || given("paste-buffer") => Some(Risk::LiveState),
        _ => None,
    }
}

/// The paths that a well-known program changes.
pub fn written<'a>(program: &str, args: &'a [String], operands: &[&'a str]) -> Vec<&'a str> {
    let after_first = operands.get(1..).unwrap_or_default();
    match program {
        "rm" | "rmdir" | "mv" | "touch" | "mkdir" | "tee" | "truncate" | "shred" => operands.to_vec(),
        "chmod" | "chown" => after_first.to_vec(),
        "sed" if has_flag(args, "i", "--in-place") || args.iter().any(|arg| arg.starts_with("-i")) => {
            after_first.to_vec()
        }
        "cp" | "ln" | "install" | "rsync" => after_first.last().copied().into_iter().collect(),
        "dd" => operands.iter().filter_map(|operand| operand.strip_prefix("of=")).collect(),
        "curl" | "wget" => {
            let names_output = |flag: &str| matches!(flag, "-o" | "-O" | "--output");
            args.windows(2).filter(|pair| names_output(&pair[0])).map(|pair| pair[1].as_str()).collect()
        }
        _ => Vec::new(),
    }
}
