//! GitHub Copilot CLI: a plugin of the run's own, whose hooks gate it and whose extension steers it.

mod allowlist;
mod args;
mod conversations;
mod dialogs;
mod driver;
mod gate;
mod headless;
mod link;
mod plugin;
mod prompts;
mod rehearsal;
mod settings;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::headless::Harness;
use super::{Agent, Capabilities, Launch, PROBE_COMMAND, Probe, Profile, Purpose, Support, plain};
use crate::continuation::Continuation;
use crate::drop_in::DropIn;
use args::Args;
use driver::CopilotDriver;
use live_capture::Imported;
use live_capture::copilot::{HOME, NAME, folder, tools};
use live_model::call::Call;
use live_model::conversation::Conversation;
use live_session::gate::Facts;
use live_session::keeper::Driver;
use live_store::Gating;

const TESTED_ON: &str = "1.0.102";

pub struct Copilot;

impl Agent for Copilot {
    fn profile(&self) -> &'static Profile {
        &Profile {
            name: NAME,
            label: "Copilot CLI",
            commands: &["copilot"],
            terminal: Capabilities {
                tested_on: Some(TESTED_ON),
                source: "hooks, an extension and the transcript",
                approvals: Support::Yes("every tool"),
                messages: Support::Yes("at once, idle or busy"),
                interrupt: Support::Yes(""),
                model_switch: Support::Yes(""),
                plan: Support::Yes(""),
                resume: Support::Yes(""),
                handoff: Support::Yes(""),
                gaps: &[
                    "`!command` and `@file` at the keyboard reach no hook",
                    "in a repository that sets `disableAllHooks`, only the terminal is recorded",
                ],
            },
        }
    }

    fn purpose(&self, args: &[String]) -> Purpose {
        Args::parse(args).purpose()
    }

    fn grammar(&self) -> crate::Grammar {
        args::GRAMMAR
    }

    fn shared_options(&self) -> &'static str {
        "model plan worktree"
    }

    fn describe(&self, tool: &str, input: &Value, cwd: &Path) -> Option<(Call, Facts)> {
        let call = tools::call(tool, input, cwd);
        let facts = gate::facts(&call);
        Some((call, facts))
    }

    fn allowlists(&self, project: &Path) -> Result<Vec<crate::Allowlist>> {
        allowlist::read(project)
    }

    fn wire(&self, launch: &mut Launch) -> Result<Box<dyn Driver>> {
        let args = Args::parse(&launch.words());
        let chosen = [("--model", launch.model.take()), ("--resume", launch.resume.take())];
        launch.prepend(chosen.into_iter().filter_map(|(flag, value)| Some(format!("{flag}={}", value?))));
        if std::mem::take(&mut launch.plan) && !args.has("plan") {
            ensure!(!args.has("mode autopilot"), "--plan cannot be combined with copilot's --mode or --autopilot");
            launch.prepend(["--plan"]);
        }
        if let Some(obstacle) = settings::hook_obstacle(launch, &args) {
            launch.leave_ungated(format!("copilot's own prompts approve tools this run: {obstacle}"));
            launch.notices.push(format!("only the terminal is recorded: {obstacle}"));
            return plain::Plain.wire(launch);
        }
        let is_interactive = launch.purpose == Purpose::Interactive;
        if crate::leave_briefing_to_hook(launch)? && is_interactive && !args.has("interactive") {
            launch.prepend(["--interactive", super::AFTER_BRIEFING]);
        }
        plugin::load(launch, true)?;
        let link = is_interactive.then(|| plugin::add_extension(launch, &args)).transpose()?;
        let has_denials = settings::has_denials(&args, &settings::user_dir_of(launch)?, &launch.cwd);
        Ok(Box::new(CopilotDriver::launched(link, has_denials)))
    }

    fn drop_in_settings(&self, gating: Gating) -> Result<String> {
        Ok(serde_json::to_string_pretty(&plugin::drop_in(gating)?)?)
    }

    fn drop_in(&self) -> Option<&'static dyn DropIn> {
        Some(&Copilot)
    }

    fn drop_in_driver(&self) -> Box<dyn Driver> {
        Box::new(CopilotDriver::default())
    }

    fn headless(&self) -> Option<&'static dyn Harness> {
        Some(&Copilot)
    }

    fn account_variable(&self) -> Option<&'static str> {
        Some(HOME)
    }

    fn import(&self, conversation: &str, account: Option<&Path>) -> Result<Option<Imported>> {
        Ok(conversations::import(&folder(account)?, conversation))
    }

    fn conversations(&self, cwd: &Path, account: Option<&Path>) -> Result<Vec<Conversation>> {
        Ok(conversations::list(&folder(account)?, cwd))
    }

    fn continuation(&self, args: &[String]) -> Option<Continuation> {
        Args::parse(args).continuation()
    }

    fn probe(&self, launch: &Launch) -> Result<Option<Probe>> {
        Ok(Some(Probe {
            command: plugin::wired_gate(launch)?,
            payload: json!({"cwd": launch.cwd, "toolName": tools::SHELL, "toolArgs": {"command": PROBE_COMMAND}}),
            lets_run: |output| {
                let reply = serde_json::from_slice::<Value>(&output.stdout).unwrap_or_default();
                output.status.success() && reply["permissionDecision"] != "deny"
            },
        }))
    }

    fn rehearsal(&self, stage: &crate::Stage) -> Option<crate::Rehearsal> {
        Some(rehearsal::on(stage))
    }

    fn settings_files(&self, _cwd: &Path) -> Vec<PathBuf> {
        Vec::from_iter(self.file(None))
    }
}
