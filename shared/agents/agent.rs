//! What each agent's module implements.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::Value;

use crate::allowlist::Allowlist;
use crate::command_line::{Grammar, Parser};
use crate::continuation::Continuation;
use crate::drop_in::DropIn;
use crate::probe::Probe;
use crate::rehearsal::{Rehearsal, Stage};
use live_capture::Imported;
use live_model::call::Call;
use live_model::conversation::Conversation;
use live_session::capabilities::Capabilities;
use live_session::gate::Facts;
use live_session::headless;
use live_session::keeper::{Driver, Unsteerable};
use live_session::launch::{Launch, Purpose};
use live_store::Gating;

pub trait Agent: Sync {
    fn profile(&self) -> &'static Profile;

    /// What these arguments ask the agent to do.
    fn purpose(&self, _args: &[String]) -> Purpose {
        Purpose::Interactive
    }

    /// How it reads its command line.
    fn grammar(&self) -> Grammar {
        Grammar::of(Parser::Getopt)
    }

    /// The index of the prompt among these arguments. A headless run takes it out, and sends it as its first turn.
    fn prompt_argument(&self, args: &[String]) -> Option<usize> {
        self.grammar().prompt(args, "")
    }

    /// The options of `live` that the agent has too, without their dashes and separated by spaces.
    fn shared_options(&self) -> &'static str {
        "model"
    }

    /// One of its tool calls as the gate would see it, for `live check`. By default its tools are those of ACP.
    fn describe(&self, _tool: &str, _input: &Value, _cwd: &Path) -> Option<(Call, Facts)> {
        None
    }

    /// The permission rules in the user's settings for it, and in those of `project`.
    fn allowlists(&self, _project: &Path) -> Result<Vec<Allowlist>> {
        Ok(Vec::new())
    }

    /// Prepares a run in the agent's own terminal, by changing `launch`. If the gate cannot be put
    /// in place, it either fails or calls [`Launch::leave_ungated`].
    fn wire(&self, launch: &mut Launch) -> Result<Box<dyn Driver>>;

    /// Settings that make the plain agent recorded and gated, for `live hooks AGENT`.
    /// Their commands carry `--drop-in` right after the agent's name.
    fn drop_in_settings(&self, _gating: Gating) -> Result<String> {
        bail!("this agent has no drop-in hooks")
    }

    /// How those settings are installed and removed.
    fn drop_in(&self) -> Option<&'static dyn DropIn> {
        None
    }

    /// For an agent whose drop-in is a plugin: the file that holds all of [`Agent::drop_in_settings`].
    /// `account` is as for [`Agent::import`].
    fn drop_in_plugin(&self, _account: Option<&Path>) -> Option<Result<PathBuf>> {
        None
    }

    /// The driver for a session that drop-in hooks started. It has no terminal.
    fn drop_in_driver(&self) -> Box<dyn Driver> {
        Box::new(Unsteerable)
    }

    /// How it runs with no terminal, if it can.
    fn headless(&self) -> Option<&'static dyn headless::Harness> {
        None
    }

    /// Whether its terminal holds an MCP server's form back while `live` asks about that.
    fn holds_forms_back(&self) -> bool {
        false
    }

    /// The variable that moves its settings, sign-in and conversations to an account's folder.
    fn account_variable(&self) -> Option<&'static str> {
        None
    }

    /// Reads a conversation that was begun without `live`, if the agent has one of this id.
    /// `account` overrides the value of [`Agent::account_variable`].
    fn import(&self, _conversation: &str, _account: Option<&Path>) -> Result<Option<Imported>> {
        Ok(None)
    }

    /// The conversations that it has saved in `cwd`, newest first. `account` is as for [`Agent::import`].
    fn conversations(&self, _cwd: &Path, _account: Option<&Path>) -> Result<Vec<Conversation>> {
        Ok(Vec::new())
    }

    /// Whether a headless run can carry on this conversation. If not, only the agent's own terminal can.
    fn resumes_headless(&self, _conversation: &str) -> bool {
        true
    }

    /// The conversation that these arguments carry on, if `live` can tell which before the agent starts.
    fn continuation(&self, _args: &[String]) -> Option<Continuation> {
        None
    }

    /// The gate that [`Agent::wire`] has put in place for `launch`, for `live doctor` to try.
    fn probe(&self, _launch: &Launch) -> Result<Option<Probe>> {
        Ok(None)
    }

    /// How the real program runs on a scripted model, for `live doctor --prove`.
    fn rehearsal(&self, _stage: &Stage) -> Option<Rehearsal> {
        None
    }

    /// The user's own files that can hold drop-in hooks, for a run in `cwd`.
    fn settings_files(&self, _cwd: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Removes what [`Agent::wire`] leaves installed, and names each thing that it removed.
    /// `account` is as for [`Agent::import`].
    fn uninstall(&self, _account: Option<&Path>) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

/// What an agent is called, and what it supports.
#[derive(Debug, Serialize)]
pub struct Profile {
    /// The name in sessions and in `live-hook AGENT`.
    pub name: &'static str,
    pub label: &'static str,
    /// The executables that are this agent. The first is the usual one.
    pub commands: &'static [&'static str],
    /// What it supports in its own terminal. Its harness says the same for headless runs.
    #[serde(flatten)]
    pub terminal: Capabilities,
}
