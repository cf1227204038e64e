//! `live check`

use std::collections::HashMap;
use std::io::{BufRead, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use live_model::call::{self, Action, Call};
use live_model::trust::{Source, Trust};
use live_model::{json, text};
use live_os::lines::MAX_LINE_BYTES;
use live_os::program;
use live_session::gate::{Facts, Grounds, Ruling};
use live_store::{Session, Store};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::output;
use crate::render::{DIM, GREEN, RED, YELLOW, paint};

/// Say what the gate would do with a call, and run nothing
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  live check -- git status
  live check --trust edit -- 'npm test 2>&1 | tail -20'      one argument is a whole command line
  echo '{"agent":"claude","tool":"Read","input":{"file_path":".env"}}' | live check --json"#)]
pub struct Args {
    /// Suppose this level: ask, read or edit
    #[arg(long, value_name = "LEVEL")]
    trust: Option<Trust>,
    /// Use this session's level, rules and mode
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Print one JSON object for each call
    #[arg(long)]
    json: bool,
    /// The command. With none, calls are read from stdin: a JSON object a line, with agent, tool, input and cwd
    #[arg(value_name = "CMD", trailing_var_arg = true)]
    command: Vec<String>,
}

#[derive(Deserialize)]
struct Line {
    agent: String,
    tool: String,
    input: Value,
    cwd: Option<PathBuf>,
}

struct Checker<'a> {
    args: &'a Args,
    store: Store,
    session: Option<Session>,
    by_folder: HashMap<PathBuf, Grounds>,
}

pub fn run(args: Args) -> Result<u8> {
    let store = super::open()?;
    let session = args.session.as_deref().map(|id| store.find_session(id)).transpose()?;
    let here = match &session {
        Some(session) => session.cwd.clone().into(),
        None => std::env::current_dir().context("cannot read the current folder")?,
    };
    let mut checker = Checker { args: &args, store, session, by_folder: HashMap::new() };
    let command = match &args.command[..] {
        [] => return checker.check_lines(&here),
        [line] => line.clone(),
        words => shlex::try_join(words.iter().map(String::as_str))?,
    };
    let (input, action) = (json!({ "command": command }), Action::Command { command, unsandboxed: false });
    let call =
        Call { id: String::new(), tool: call::SCRIPT_TOOL.into(), input, action, cwd: here.clone(), subagent: None };
    checker.check(&here, &call, Facts::default()).map(|()| 0)
}

impl Checker<'_> {
    /// A bad line gets a denial, as it would from the gate, so that results and lines stay paired.
    fn check_lines(&mut self, here: &Path) -> Result<u8> {
        let (mut stdin, mut status) = (std::io::stdin().lock(), 0);
        ensure!(
            !stdin.is_terminal(),
            "give a command, as in `live check -- git status`, or pipe calls in as JSON lines"
        );
        for number in 1.. {
            let mut bytes = Vec::new();
            match stdin.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? {
                0 => break,
                length if length > MAX_LINE_BYTES => bail!("line {number} is longer than {} MiB", MAX_LINE_BYTES >> 20),
                _ => {}
            }
            let line = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes).trim_ascii();
            match (!line.is_empty()).then(|| describe(line, here).with_context(|| format!("line {number}"))) {
                Some(Ok((cwd, call, facts))) => self.check(&cwd, &call, facts)?,
                Some(Err(error)) => {
                    program::print_error(&error);
                    status = 1;
                    if self.args.json {
                        output::json(&json!({ "verdict": "deny", "why": format!("{error:#}"), "error": true }))?;
                    }
                }
                None => {}
            }
        }
        Ok(status)
    }

    fn check(&mut self, folder: &Path, call: &Call, facts: Facts) -> Result<()> {
        if !self.by_folder.contains_key(folder) {
            let (store, trust) = (&self.store, self.args.trust);
            let grounds = match self.session.clone() {
                Some(session) => Grounds::supposing(store, session.clone(), trust.or(store.own_level(&session.id)?))?,
                None => Grounds::of_folder(store, folder, trust)?,
            };
            let is_known = self.by_folder.values().any(|other| other.levels.problem == grounds.levels.problem);
            grounds.levels.problem.iter().filter(|_| !is_known).for_each(program::say);
            self.by_folder.insert(folder.into(), grounds);
        }
        let grounds = &self.by_folder[folder];
        let (ruling, unasked) = (grounds.decide(call, facts), Box::default());
        let (verdict, style, question) = match &ruling {
            Ruling::Allow(_) => ("allow", GREEN, &unasked),
            Ruling::Ask(question) => ("ask", YELLOW, question),
            Ruling::Deny(_) => ("deny", RED, &unasked),
        };
        let offers = Vec::from_iter(question.offers.iter().map(|offer| offer.label.as_str()));
        if self.args.json {
            return output::json(&json!({
                "verdict": verdict, "why": ruling.why(), "trust": grounds.levels.trust, "level": question.level,
                "risks": question.risks, "parts": question.parts, "offers": offers,
            }));
        }
        let mut details =
            Vec::from_iter(self.args.command.is_empty().then(|| format!("{}: {}", call.tool, call.summary())));
        details.extend(question.risks.iter().map(|risk| format!("High risk: {risk}")));
        details.extend(question.parts.iter().map(|part| part.why.clone()).filter(|why| why != ruling.why()));
        let is_mendable = grounds.levels.source != Source::Mistake;
        details.extend(question.level.filter(|_| is_mendable).map(|level| format!("level {level} would pass it")));
        details.extend(offers.iter().map(|label| format!("Always could allow: {label}")));
        output::styled(&format!("{}  {}\n", paint(style, &format!("{verdict:5}")), text::visible(ruling.why())))?;
        details
            .iter()
            .try_for_each(|detail| output::styled(&format!("       {}\n", paint(DIM, &text::one_line(detail, 300)))))
    }
}

/// The folder that the call's session would be in, with the call.
fn describe(line: &[u8], here: &Path) -> Result<(PathBuf, Call, Facts)> {
    let value = json::parse(line).context("it is not JSON")?;
    ensure!(value.is_object(), "it is not a JSON object");
    let Line { agent, tool, input, cwd } = serde_json::from_value(value)?;
    let cwd = cwd.map_or(here.into(), |cwd| here.join(cwd));
    let (call, facts) = live_agents::describe(&agent, &tool, &input, &cwd)?;
    Ok((cwd, call, facts))
}
