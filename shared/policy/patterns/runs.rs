//! Everything that a script may run, with wrappers taken off and inner scripts read.

use std::collections::HashSet;

use live_model::text::is_listed;

use super::command::{CommandPattern, name_of};
use super::wildcard::is_glob;
use crate::budget::Budget;
use crate::shell::{self, Step};

const MAX_SCRIPTS: usize = 32;
const MAX_WRAPPERS: usize = 16;
const SHELLS: &str = "sh bash zsh dash ksh ash fish csh tcsh";
/// Stands for the arguments that `xargs` and `find` add.
const ADDED: &str = "{}";

/// A program that runs another: its words, the options that take a value, and how many operands come first.
const WRAPPERS: &[(&str, &str, usize)] = &[
    ("sudo", "-u -g -h -p -C -D -R -T -U --user --group --chdir", 0),
    ("doas", "-u -C", 0),
    ("env", "-u -C -P --unset --chdir", 0),
    ("xargs", "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs", 0),
    ("parallel", "-j -n -N -I --jobs", 0),
    ("timeout", "-k -s --kill-after --signal", 1),
    ("gtimeout", "-k -s --kill-after --signal", 1),
    ("time", "-f -o --format --output", 0),
    ("nice", "-n --adjustment", 0),
    ("ionice", "-c -n", 0),
    ("stdbuf", "-i -o -e", 0),
    ("watch", "-n --interval", 0),
    ("strace", "-e -o -p -s -u", 0),
    ("exec", "-a", 0),
    ("flock", "-w -E", 1),
    ("chroot", "", 1),
    ("taskset", "", 1),
    ("chrt", "", 1),
    ("ssh", "-b -c -D -E -F -i -J -L -l -o -p -R", 1),
    ("npx", "-p --package", 0),
    ("npm exec", "-p --package", 0),
    ("uv run", "-p --python --with --project --directory", 0),
    ("direnv exec", "", 1),
    ("pnpm exec", "", 0),
    ("pnpm dlx", "", 0),
    ("yarn exec", "", 0),
    ("poetry run", "", 0),
    ("pipenv run", "", 0),
    ("python -m", "", 0),
    ("python3 -m", "", 0),
    ("bundle exec", "", 0),
    ("mise exec", "", 0),
];
/// The same, with no such options or operands.
const PLAIN_WRAPPERS: &str = "command builtin nohup setsid busybox caffeinate unbuffer noglob nocorrect coproc pkexec rtk corepack bunx uvx ! { then do";

#[derive(Default)]
pub struct Runs {
    /// Each wrapper is here too, before the command that it runs.
    pub commands: Vec<Run>,
    /// The files of redirects, and whether each is written.
    pub redirects: Vec<(String, bool)>,
    pub sources: Vec<String>,
    /// Some of what it runs cannot be told from its text.
    pub is_unclear: bool,
    computed: HashSet<String>,
}

pub struct Run {
    pub words: Vec<String>,
    /// False if it rests on a guess about a wrapper's options.
    pub is_certain: bool,
    /// It only runs the next command, so its words are that one's.
    pub wraps: bool,
}

impl Runs {
    pub fn of(source: &str) -> Self {
        let mut runs = Self { computed: [ADDED.into()].into(), ..Self::default() };
        runs.script(source, Budget::start());
        runs
    }

    /// For one simple command whose words are known.
    pub fn of_words(words: &[String]) -> Self {
        let mut runs = Self::default();
        runs.command(words.into(), MAX_WRAPPERS, Budget::start());
        runs
    }

    pub fn surely_match(&self, pattern: &CommandPattern) -> bool {
        self.commands.iter().any(|run| run.is_certain && pattern.restricts(&run.words))
    }

    /// Whether the word's value is known only once the script runs.
    pub fn is_computed(&self, word: &str) -> bool {
        self.computed.contains(word)
    }

    fn script(&mut self, source: &str, budget: Budget) {
        if self.sources.len() == MAX_SCRIPTS {
            self.is_unclear = true;
            return;
        }
        let script = shell::parse(source, budget);
        self.sources.push(source.into());
        self.is_unclear |= !script.understood || script.hides_words;
        self.computed.extend(script.computed);
        for step in script.steps {
            match step {
                Step::Command { words, .. } => self.command(words, MAX_WRAPPERS, budget),
                Step::Reads(path) => self.redirects.push((path, false)),
                Step::Writes(path) => self.redirects.push((path, true)),
            }
        }
    }

    fn command(&mut self, words: Vec<String>, depth: usize, budget: Budget) {
        let Some((first, args)) = words.split_first() else { return };
        let program = name_of(first);
        self.is_unclear |= depth == 0 || self.is_computed(first) || (is_glob(first) && !first.starts_with('['));
        let wrapped = wrapped(&program, args).filter(|_| depth > 0);
        self.commands.push(Run { words: words.clone(), is_certain: true, wraps: wrapped.is_some() });
        for script in self.scripts(&program, args, wrapped) {
            self.is_unclear |= self.is_computed(&script);
            self.script(&script, budget);
        }
        // Git keeps each of its commands as a program too.
        if let Some(verb) = program.strip_prefix("git-").filter(|_| depth > 0) {
            self.command([&["git".into(), verb.into()], args].concat(), depth - 1, budget);
        }
        if is_listed("find fd", &program) && depth > 0 {
            let starts = |arg: &String| is_listed("-exec -execdir -ok -okdir -x -X --exec --exec-batch", arg);
            for action in args.split(starts).skip(1) {
                let inner = action.iter().take_while(|arg| !matches!(arg.as_str(), ";" | "+"));
                self.command(inner.cloned().collect(), depth - 1, budget);
            }
        }
        let Some(inner) = wrapped else { return };
        let added = is_listed("xargs parallel", &program).then(|| ADDED.to_owned()).filter(|_| !inner.is_empty());
        self.command(inner.iter().cloned().chain(added).collect(), depth - 1, budget);
        // An option that the table lacks may have taken the first word as its value.
        if args[..args.len() - inner.len()].last().is_some_and(|last| last.starts_with('-') && last != "--") {
            let words = inner.iter().skip(1).skip_while(|word| word.starts_with('-')).cloned().collect();
            self.commands.push(Run { words, is_certain: false, wraps: true });
        }
    }

    /// The arguments that a program takes as shell scripts.
    fn scripts(&mut self, program: &str, args: &[String], wrapped: Option<&[String]>) -> Vec<String> {
        let after = |is_flag: &dyn Fn(&str) -> bool| {
            let rest = args.iter().skip_while(|arg| !is_flag(arg)).skip(1);
            Vec::from_iter(rest.skip_while(|arg| arg.starts_with('-')).take(1).cloned())
        };
        let gives_command =
            |arg: &str| arg == "--command" || (arg.starts_with('-') && !arg.starts_with("--") && arg.contains('c'));
        match program {
            _ if is_listed(SHELLS, program) || is_listed("source .", program) => {
                let rest = Vec::from_iter(args.iter().skip_while(|arg| !gives_command(arg)));
                let is_option = |arg: &str| arg.starts_with(['-', '+']);
                // `-o` takes the next word.
                let takes_value = |arg: &str| is_option(arg) && !arg.starts_with("--") && arg.contains(['o', 'O']);
                let is_script = |pair: &&[&String]| !is_option(pair[1]) && !takes_value(pair[0]);
                let script = Vec::from_iter(rest.windows(2).find(is_script).map(|pair| pair[1].clone()));
                let names_file = |arg: &String| !arg.starts_with(['-', '<']) && !arg.starts_with("/dev/");
                let is_query = args.iter().any(|arg| is_listed("--version --help", arg));
                // It runs what it reads from a pipe or a here-document.
                let reads_input = !args.iter().any(names_file) || args.iter().any(|arg| arg == "-s");
                self.is_unclear |= script.is_empty() && reads_input && !is_query;
                script
            }
            "su" | "runuser" | "script" | "flock" | "npx" => after(&|arg| arg == "-c" || arg == "--command"),
            "env" => {
                let value = |arg: &String| match arg.strip_prefix("--") {
                    Some(long) => long.starts_with('s').then(|| long.split_once('=').unwrap_or_default().1.to_owned()),
                    None => Some(arg.strip_prefix('-')?.split_once('S')?.1.to_owned()),
                };
                // `-S` splits its value, and adds the words that follow.
                let found = args.iter().enumerate().find_map(|(at, arg)| Some((value(arg)?, &args[at + 1..])));
                Vec::from_iter(found.map(|(value, rest)| format!("{value} {}", rest.join(" ")).replace("\\_", " ")))
            }
            "eval" => {
                self.is_unclear |= args.iter().any(|arg| self.is_computed(arg));
                vec![args.join(" ")]
            }
            "trap" => args.first().cloned().into_iter().collect(),
            "alias" => args.iter().filter_map(|arg| Some(arg.split_once('=')?.1.into())).collect(),
            "watch" | "ssh" | "parallel" => wrapped.map(|inner| inner.join(" ")).into_iter().collect(),
            "git" => {
                self.is_unclear |=
                    args.iter().any(|arg| arg.to_lowercase().trim_start_matches("--config-env=").starts_with("alias."));
                let rest = |word: &str| args.iter().position(|arg| arg == word).map(|at| args[at + 1..].join(" "));
                let each = rest("foreach").or(rest("bisect").and(rest("run")));
                each.into_iter()
                    .chain(rest("rebase").map_or(Vec::new(), |_| after(&|arg| is_listed("-x --exec", arg))))
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

/// The command that a wrapper runs.
fn wrapped<'a>(program: &str, args: &'a [String]) -> Option<&'a [String]> {
    let listed = WRAPPERS.iter().find_map(|(words, options, operands)| match words.split_once(' ') {
        Some((name, word)) if name == program && args.first()? == word => Some((&args[1..], *options, *operands)),
        _ => (*words == program).then_some((args, *options, *operands)),
    });
    let (mut rest, options, mut operands) = listed.or(is_listed(PLAIN_WRAPPERS, program).then_some((args, "", 0)))?;
    while let [first, others @ ..] = rest {
        rest = match first {
            // It only looks the program up.
            _ if program == "command" && is_listed("-v -V", first) => &[],
            _ if is_listed(options, first) => others.get(1..).unwrap_or_default(),
            _ if first.starts_with('-') || first.contains('=') => others,
            _ if operands == 0 => break,
            _ => {
                operands -= 1;
                others
            }
        };
    }
    Some(rest)
}
