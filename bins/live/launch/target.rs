//! The program to run, after applying `agents.json`, `PATH` and `--account`.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use live_agents::{Agent, Launch, Purpose};
use live_os::config::{self, AgentEntry, Config};
use live_os::home::{self, Home};
use live_os::{accounts, env, program};
use live_store::Gating;

pub struct Target {
    pub agent: &'static dyn Agent,
    /// A known agent goes by its own name, and any other command by its file's.
    pub name: String,
    pub args: Vec<OsString>,
    pub entry: Option<AgentEntry>,
    pub program: PathBuf,
    /// The variable that puts the agent in an account's folder.
    account: Option<(OsString, OsString)>,
}

impl Target {
    pub fn find(home: &Home, command: &[OsString]) -> Result<Self> {
        let (typed, args) = command.split_first().context("no command given")?;
        let entry = config::agent_entries(home)?.into_iter().find(|entry| *typed == *entry.name);
        let mut agent = live_agents::for_command(Path::new(typed));
        let expand = |text: &String| OsString::from(&*shellexpand::tilde(text));
        let executable = match (entry.as_ref().and_then(|entry| entry.command.as_ref()), agent.profile().commands) {
            (Some(command), _) => expand(command),
            // Another name for a known agent may belong to another program, such as its editor.
            (None, [usual, others @ ..])
                if others.iter().any(|other| typed == other) && program::find(usual.as_ref()).is_ok() =>
            {
                usual.into()
            }
            (None, _) => typed.clone(),
        };
        if agent.profile().commands.is_empty() {
            agent = live_agents::for_command(Path::new(&executable));
        }
        let name = match agent.profile().commands {
            [] => Path::new(typed).file_name().unwrap_or_default().to_string_lossy().into(),
            _ => agent.profile().name.into(),
        };
        let args = entry.iter().flat_map(|entry| &entry.args).map(expand).chain(args.iter().cloned()).collect();
        let program = std::path::absolute(program::find(&executable)?)?;
        Ok(Self { agent, name, args, entry, program, account: None })
    }

    /// Returns the agent an account's folder, which is made on first use.
    pub fn use_account(&mut self, home: &Home, config: &Config, name: Option<&str>) -> Result<()> {
        let Some(name) = name else { return Ok(()) };
        let variable = self.agent.account_variable().context("live knows no way to give this command an account")?;
        let folder = accounts::folder(home, config, &self.name, name)?;
        if !folder.exists() {
            home::private_dir(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
            program::say(format_args!("new {} account {name}, in {}", self.agent.profile().label, folder.display()));
        }
        self.account = Some((variable.into(), folder.into()));
        Ok(())
    }

    /// Execs the program, with no session. It returns only if that fails.
    pub fn pass_through(self) -> anyhow::Error {
        let error = Command::new(&self.program).args(self.args).envs(self.account).env_remove(env::SESSION).exec();
        anyhow::Error::new(error).context(format!("cannot run {}", self.program.display()))
    }

    /// An ungated run with none of the launcher's options. `session` is empty for a run that has none.
    pub fn into_launch(self, home: &Home, session: &str, dir: PathBuf, cwd: PathBuf) -> Launch {
        let own = [(env::SESSION.into(), session.into()), (env::HOME.into(), home.path().into())];
        Launch {
            home: home.clone(),
            session: session.into(),
            dir,
            cwd,
            program: self.program,
            args: self.args,
            env: own.into_iter().chain(self.account).collect(),
            entry: self.entry,
            purpose: Purpose::Interactive,
            gating: Gating::Off,
            has_restrictions: false,
            record_rows: false,
            plan: false,
            model: None,
            effort: None,
            skip_permissions: false,
            resume: None,
            briefing: None,
            notices: Vec::new(),
        }
    }
}
