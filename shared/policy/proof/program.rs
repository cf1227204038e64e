//! Proving one simple command by its entry in the table.

use std::ops::Range;
use std::rc::Rc;

use live_model::text::is_listed;

use super::arg::{Arg, Value};
use super::arguments::Arguments;
use super::table::{self, Program};
use super::{Check, Checked, Need, Part, find, languages, search, sed, variables};
use crate::syntax::Word;

/// How many programs may start each other, as in `timeout 9 uv run pytest`.
const MAX_CHAIN: usize = 16;
const SYSTEM_FOLDERS: [&str; 2] = ["/bin/", "/usr/bin/"];
/// Builtins that change how the rest of the script is read, so no rule for one command may cover them.
const SHELL_CHANGERS: &str = "alias autoload break builtin cd chdir command continue declare disable emulate enable eval \
    exec float getopts hash integer let local mapfile noglob popd print printf pushd read readarray readonly return set \
    setopt shopt time trap typeset unalias unset unsetopt vared zmodload -";
/// These run code in the shell itself. A person may choose that for exact words.
const VARIABLE_SETTERS: &str = "source . export";
/// A script or target is a check if its name has one of these words, and any others are in [`CHECK_SUBJECTS`].
const CHECK_WORDS: &str = "all build check checks ci clippy compile cov coverage e2e eslint fmt format integration knip \
    lint prettier spec test tests tsc typecheck types unit validate verify vet";
const CHECK_SUBJECTS: &str =
    "api app backend client core fast fix frontend go js py quick race run server ts type ui web";

/// The outcome for one simple command.
pub struct Run {
    pub part: Part,
    pub output: Value,
    pub lists_files: bool,
    pub may_set_variables: bool,
    /// It changes files without replacing them whole.
    pub keeps_content: bool,
}

struct Prover<'a> {
    check: Check<'a>,
    /// The names of the programs so far, which a rule is made of.
    start: Vec<String>,
    /// What is on stdin, if that is not the shell's own.
    input: Option<Value>,
    output: Value,
    lists_files: bool,
    keeps_content: bool,
    programs_left: usize,
}

impl Run {
    pub fn of(check: Check, words: &[Word], args: &[Arg], input: Option<Value>, range: Range<usize>) -> Self {
        let settings = words.iter().take_while(|word| variables::assignment(word).is_some()).count().min(args.len());
        let name = args.get(settings).and_then(Arg::text);
        let (cwd, has_input) = (check.cwd.clone(), input.is_some());
        let mut prover = Prover {
            check,
            start: Vec::new(),
            input,
            output: Value::Unknown,
            lists_files: false,
            keeps_content: false,
            programs_left: MAX_CHAIN,
        };
        let outcome = settings_are_harmless(&args[..settings]).and_then(|()| prover.with_lists(&args[settings..]));
        let Prover { check, start, output, lists_files, keeps_content, .. } = prover;
        let is_proven = outcome.is_ok();
        // The input of an unknown program may be its script.
        let is_open_ended = !is_proven && (has_input || name.is_none_or(|name| is_listed(SHELL_CHANGERS, name)));
        let words = args
            .iter()
            .map(Arg::texts)
            .collect::<Option<Vec<_>>>()
            .filter(|_| !is_open_ended)
            .map(|words| words.concat());
        let part = Part { cwd, words, start: is_proven.then_some(start), ..check.into_part(range, outcome) };
        let may_set_variables = name.is_some_and(|name| is_listed(VARIABLE_SETTERS, name));
        let output = if is_proven { output } else { Value::Unknown };
        Self { part, output, lists_files, may_set_variables, keeps_content }
    }
}

fn settings_are_harmless(settings: &[Arg]) -> Checked {
    match settings.iter().find(|setting| !setting.text().is_some_and(variables::is_harmless_setting)) {
        Some(setting) => Err(format!(
            "setting `{}` could change what runs",
            setting.text().unwrap_or("a variable").split('=').next().unwrap_or_default()
        )),
        None => Ok(()),
    }
}

impl Prover<'_> {
    /// A list of files may turn out empty, and many programs then work on their whole folder.
    fn with_lists(&mut self, args: &[Arg]) -> Checked {
        let (cwd, input, names_before) = (self.check.cwd.clone(), self.input.clone(), self.start.len());
        let has_lists = args.iter().any(Arg::is_listed);
        if has_lists {
            self.program("", &args.iter().filter(|arg| !arg.is_listed()).cloned().collect::<Vec<_>>())?;
            (self.check.cwd, self.input) = (cwd, input);
            self.start.truncate(names_before);
        }
        self.program("", args)?;
        if has_lists {
            self.output = Value::Unknown;
        }
        Ok(())
    }

    /// `leader` is the program whose verb `args` start with, as after `git -C app`. It is empty for a new program.
    fn program(&mut self, leader: &str, args: &[Arg]) -> Checked {
        let known = leader.split_whitespace().count();
        let mut words: Vec<_> = leader.split_whitespace().chain(args.iter().map_while(Arg::text)).take(6).collect();
        if let Some(first) = words.first_mut() {
            *first = SYSTEM_FOLDERS.iter().find_map(|folder| first.strip_prefix(folder)).unwrap_or(first);
        }
        let found = table::find(&words).filter(|(name, _)| name.split(' ').count() > known && !name.starts_with('('));
        let Some((name, entry)) = found.filter(|_| self.programs_left > 0) else {
            let shown = words[..words.len().min(known + 1)].join(" ");
            return Err(if shown.is_empty() {
                "its program is not known".into()
            } else {
                format!("`{shown}` is not on live's list")
            });
        };
        self.programs_left -= 1;
        let (program, own_words) = (Program(entry.lines()), name.split(' ').skip(known));
        let args = &args[own_words.clone().count()..];
        if known == 0 && program.get("runs").is_none() {
            self.require_system_program(words[0])?;
        }
        if program.get("then") != Some("same") {
            self.start.extend(own_words.map(String::from));
        }
        self.keeps_content = program.get("keeps").is_some();
        match program.get("check") {
            Some("anything") => return Ok(()),
            Some("printf") => return languages::printf(args),
            Some("test") => return languages::test(&mut self.check, args),
            Some("find") => return self.find(args),
            Some("settings") if !args.is_empty() => return settings_are_harmless(args),
            _ => {}
        }
        let given = Arguments::parse(&program, name, args)?;
        let names_so_far = self.start.len();
        for flag in &given.flags {
            flag.value.iter().try_for_each(|value| self.argument(flag.kind, value))?;
        }
        if let Some(wanted) = program.get("needs").filter(|wanted| !given.has(wanted)) {
            return Err(format!(
                "`{name}` is on live's list only with `{}`",
                wanted.split(' ').next().unwrap_or_default()
            ));
        }
        let rest = self.operands(&program, name, &given.operands)?;
        let runs_checks = self.start[names_so_far..].iter().all(|script| is_check(script));
        if let Some(why) = program.get("runs") {
            if !self.check.is_inside(&self.check.cwd) {
                return Err("it runs outside the project".into());
            }
            self.check.need(Need::Run { kind: program.get("kind").filter(|_| runs_checks), why });
        }
        let next = rest.first().and_then(Arg::text).unwrap_or_default();
        // A launcher downloads any other name, which may be a stranger's package.
        let is_installed = |folder: &str| {
            let mut places = self.check.cwd.ancestors().filter(|place| self.check.is_inside(place));
            places.any(|place| place.join(folder).join(next).is_file())
        };
        if program.get("only").is_some_and(|only| !is_listed(only, next))
            && !program.get("installed").is_some_and(is_installed)
        {
            return Err(format!("`{name} {next}` is not on live's list"));
        }
        match program.get("then") {
            Some("verb") => self.program(name, rest),
            Some("tool") => self.tool(rest),
            Some(_) if name == "xargs" => self.xargs(&given, rest),
            Some(_) => {
                let settings = rest
                    .iter()
                    .take_while(|arg| name == "env" && arg.text().is_some_and(|text| text.contains('=')))
                    .count();
                settings_are_harmless(&rest[..settings])?;
                self.program("", &rest[settings..])?;
                // The outer program may fail first, or print more.
                self.output = Value::Unknown;
                Ok(())
            }
            None => self.special(&program, &given, args),
        }
    }

    /// The program that a launcher such as `npx` starts. It may come from a registry, where `ls` is another program.
    fn tool(&mut self, args: &[Arg]) -> Checked {
        let words: Vec<_> = args.iter().map_while(Arg::text).take(6).collect();
        match table::find(&words).is_some_and(|(_, entry)| Program(entry.lines()).get("tool").is_some()) {
            true => self.program("", args),
            false => Err("it starts a tool that is not on live's list".into()),
        }
    }

    /// A folder of the project on `PATH` could hold its own `ls`.
    fn require_system_program(&self, name: &str) -> Checked {
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let mut own =
            std::env::split_paths(&search_path).filter(|folder| folder.is_relative() || self.check.is_inside(folder));
        let may_have = |folder: &std::path::PathBuf| {
            let path = self.check.cwd.join(folder).join(name);
            path.is_file() || (self.check.follows_change && !self.check.is_protected(&path))
        };
        match own.find(may_have) {
            Some(_) => Err(format!("the project has its own `{name}` on PATH")),
            None => Ok(()),
        }
    }

    /// Checks each operand by the kinds that the entry lists, and gives those that are left for the next program.
    fn operands<'a>(&mut self, program: &Program, name: &str, mut rest: &'a [Arg]) -> Checked<&'a [Arg]> {
        if let Some(default) = program.get("default").filter(|_| !rest.iter().any(|arg| arg.text().is_some())) {
            self.check.name(default)?;
        }
        for listed in program.get("operands").unwrap_or_default().split_whitespace() {
            let (kind, count) =
                listed.strip_suffix("...").map_or((listed, rest.len().min(1)), |kind| (kind, rest.len()));
            // A glob could fill the next place too, or none.
            let is_unclear = kind == listed && matches!(rest.first(), Some(Arg::Paths(_) | Arg::Listed(_)));
            if is_unclear || (count == 0 && is_listed("script url endpoint", kind)) {
                return Err(format!("the operands of `{name}` are not as live knows them"));
            }
            rest[..count].iter().try_for_each(|operand| self.argument(kind, operand))?;
            rest = &rest[count..];
        }
        if rest.is_empty() || program.get("then").is_some() {
            Ok(rest)
        } else {
            Err(format!("`{name}` has an operand that live does not know"))
        }
    }

    fn argument(&mut self, kind: &str, arg: &Arg) -> Checked {
        // A rule for `npm run` names its script.
        if kind == "script" {
            self.start.extend_from_slice(arg.texts().unwrap_or_default());
        }
        self.check.value(kind, arg)
    }

    /// The checks that need more than a table.
    fn special(&mut self, program: &Program, given: &Arguments, args: &[Arg]) -> Checked {
        let (input, needs_before) = (self.input.take(), self.check.needs.len());
        let check = &mut self.check;
        match program.get("check") {
            None => {}
            Some("grep") => check.grep(given)?,
            Some("ripgrep") => check.ripgrep(given, input.as_ref().is_some_and(|input| *input != Value::Device))?,
            Some("sed") => {
                // A rule for printing lines must not cover editing them.
                self.start.extend(given.has("-i --in-place").then(|| "-i".into()));
                self.keeps_content = sed::prove(check, given, args)?;
            }
            Some("cat") if args.is_empty() && matches!(input, Some(Value::Text(_))) => {
                self.output = input.clone().unwrap_or(Value::Unknown)
            }
            Some("cat") => {}
            Some("pwd") => self.output = check.shell_folder(),
            Some(kind @ ("copy" | "move")) => {
                let operands: Vec<_> =
                    given.operands.iter().map(Arg::texts).collect::<Option<_>>().ok_or("a path is not known")?;
                given.operands.last().and_then(Arg::text).ok_or("its target is not one known path")?;
                check.transfer(&operands, kind == "move")?;
            }
            Some(other) => match other.strip_prefix("git ") {
                Some(purpose) => {
                    self.output = check.git(purpose, self.start.last().map_or("", String::as_str), given, args)?
                }
                None => return Err("its arguments are not as live knows them".into()),
            },
        }
        if let Some(listing) = search::listing(program, given, &self.check.cwd) {
            self.output = Value::Files(Rc::new(listing));
        }
        // A filter that only drops or reorders lines keeps a list of files a list of files.
        let keeps_lines = given.flags.iter().all(|flag| program.key_of(&flag.name, "filters").is_some());
        if let Some(Value::Files(listing)) = input.filter(|_| keeps_lines && program.get("filters").is_some()) {
            let reads_only_input = self.check.needs.len() == needs_before
                && given.operands.len() == usize::from(program.get("check").is_some());
            if reads_only_input && !listing.ends_with_nul && self.check.needs.is_empty() {
                self.output = Value::Files(listing);
            }
        }
        Ok(())
    }

    fn find(&mut self, args: &[Arg]) -> Checked {
        let found = find::parse(&mut self.check, args)?;
        let mut all_keep_content = true;
        for command in found.commands {
            let paths = found.listing.paths(&mut self.check)?;
            self.run_on(command, "{}", paths)?;
            all_keep_content &= self.keeps_content;
        }
        self.keeps_content = all_keep_content;
        self.output = if found.prints_names { Value::Files(Rc::new(found.listing)) } else { Value::Unknown };
        Ok(())
    }

    fn xargs(&mut self, given: &Arguments, command: &[Arg]) -> Checked {
        let Some(Value::Files(listing)) = self.input.take() else {
            return Err("the input of `xargs` is not a known list of files".into());
        };
        if listing.ends_with_nul != given.has("-0") {
            return Err("`xargs` would split its input in another way".into());
        }
        let paths = listing.paths(&mut self.check)?;
        match given.values("-I")?.as_slice() {
            [] => self.run_on(&[command, &[Arg::Text("{}".into())]].concat(), "{}", paths),
            ["{}"] => self.run_on(command, "{}", paths),
            _ => Err("`xargs -I` is on live's list only with `{}`".into()),
        }
    }

    /// Proves a command in which `mark` stands for any of `paths`.
    fn run_on(&mut self, command: &[Arg], mark: &str, paths: Vec<String>) -> Checked {
        let has_mark = |arg: &&Arg| arg.texts().is_none_or(|texts| texts.iter().any(|text| text.contains(mark)));
        if !matches!(command.iter().filter(has_mark).collect::<Vec<_>>().as_slice(), [Arg::Text(only)] if only == mark)
        {
            return Err("`{}` must stand once, as a word of its own".into());
        }
        let args: Vec<_> =
            command.iter().map(|arg| if has_mark(&arg) { Arg::Listed(paths.clone()) } else { arg.clone() }).collect();
        (self.lists_files, self.input) = (true, None);
        let cwd = self.check.cwd.clone();
        self.with_lists(&args)?;
        (self.check.cwd, self.output) = (cwd, Value::Unknown);
        Ok(())
    }
}

fn is_check(script: &str) -> bool {
    let mut words = script.split([':', '_', '-', '.']).filter(|word| !is_listed(CHECK_SUBJECTS, word)).peekable();
    words.peek().is_some() && words.all(|word| is_listed(CHECK_WORDS, word))
}
