//! Qwen Code: hooks from a settings file of the run's own, or ACP when headless.

mod allowlist;
mod args;
mod conversations;
mod dialogs;
mod driver;
mod facts;
mod gate;
mod headless;
mod hooks;
mod rehearsal;
mod screen;
mod settings;
mod subagents;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::headless::Harness;
use super::{Agent, Capabilities, Launch, PROBE_COMMAND, Probe, Profile, Purpose, Support, plain};
use crate::command_files::Commands;
use crate::continuation::Continuation;
use crate::drop_in::DropIn;
use args::Args;
use driver::QwenDriver;
use live_capture::Imported;
use live_capture::qwen::{IN_SHELL, NAME, tools};
use live_model::call::Call;
use live_model::conversation::Conversation;
use live_os::home;
use live_session::gate::Facts;
use live_session::keeper::Driver;
use live_store::Gating;

const BUILT_IN_COMMANDS: &[(&str, &str)] = &[("init", "Study the project and write a QWEN.md")];

pub struct Qwen;

impl Agent for Qwen {
    fn profile(&self) -> &'static Profile {
        &Profile {
            name: NAME,
            label: "Qwen Code",
            commands: &["qwen"],
            terminal: Capabilities {
                tested_on: Some("0.24.4"),
                source: "hooks and the transcript",
                approvals: Support::Yes("every tool"),
                messages: Support::Yes("at once when idle, or after a tool call"),
                interrupt: Support::Yes("subagents too"),
                model_switch: Support::Yes("once it is idle"),
                plan: Support::Yes(""),
                resume: Support::Yes(""),
                handoff: Support::Yes(""),
                gaps: &[
                    "`!command` and `@file` at the keyboard reach no hook",
                    "with `--bare`, `--safe-mode`, `--sandbox` or `disableAllHooks`, only the terminal is recorded",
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
        "model worktree"
    }

    fn describe(&self, tool: &str, input: &Value, cwd: &Path) -> Option<(Call, Facts)> {
        let call = tools::call(tool, input, cwd);
        let facts = facts::of(&call);
        Some((call, facts))
    }

    fn allowlists(&self, project: &Path) -> Result<Vec<crate::Allowlist>> {
        allowlist::read(project)
    }

    fn wire(&self, launch: &mut Launch) -> Result<Box<dyn Driver>> {
        let args = Args::parse(&launch.words());
        let chosen = [("--model", launch.model.take()), ("--resume", launch.resume.take())];
        launch.prepend(chosen.into_iter().filter_map(|(flag, value)| Some(format!("{flag}={}", value?))));
        if std::mem::take(&mut launch.plan) {
            ensure!(!args.has("yolo approvalmode"), "--plan cannot be combined with qwen's --yolo or --approval-mode");
            launch.prepend(["--approval-mode=plan"]);
        }
        if let Some(obstacle) = settings::hook_obstacle(launch, &args)? {
            launch.leave_ungated(format!("qwen's own prompts approve tools this run: {obstacle}"));
            launch.notices.push(format!("only the terminal is recorded: {obstacle}"));
            return plain::Plain.wire(launch);
        }
        let is_interactive = launch.purpose == Purpose::Interactive;
        let mut added = json!({"hooks": hooks::for_run(launch)?});
        if launch.gating == Gating::Every && is_interactive {
            // Qwen then asks by itself if its hooks go missing, and its Auto mode spends no tokens on judging calls.
            added["permissions"] = json!({"ask": settings::ASK});
        }
        settings::add(launch, &added)?;
        // Another Qwen may have started this run, whose hooks must not take it for that one's child.
        launch.set_env(IN_SHELL, "");
        if crate::leave_briefing_to_hook(launch)? && is_interactive && !args.has("promptinteractive") {
            launch.prepend(["--prompt-interactive", super::AFTER_BRIEFING]);
        }
        // Qwen reads only one such file.
        if !is_interactive || args.has("inputfile") {
            return Ok(self.drop_in_driver());
        }
        let input = launch.dir.join("input.jsonl");
        home::replace_file(&input, b"")?;
        launch.prepend([format!("--input-file={}", input.display())]);
        let folders = vec![launch.cwd.join(".qwen"), settings::user_dir_of(launch)?];
        Ok(Box::new(QwenDriver::with_terminal(
            input,
            Commands { built_in: BUILT_IN_COMMANDS, folders, reads_markdown: true },
        )))
    }

    fn drop_in_settings(&self, gating: Gating) -> Result<String> {
        Ok(serde_json::to_string_pretty(&hooks::drop_in(gating)?)?)
    }

    fn drop_in(&self) -> Option<&'static dyn DropIn> {
        Some(&Qwen)
    }

    fn drop_in_driver(&self) -> Box<dyn Driver> {
        Box::new(QwenDriver::default())
    }

    fn headless(&self) -> Option<&'static dyn Harness> {
        Some(&Qwen)
    }

    fn import(&self, conversation: &str, account: Option<&Path>) -> Result<Option<Imported>> {
        conversations::import(conversation, account)
    }

    fn conversations(&self, cwd: &Path, account: Option<&Path>) -> Result<Vec<Conversation>> {
        conversations::list(cwd, account)
    }

    fn continuation(&self, args: &[String]) -> Option<Continuation> {
        Args::parse(args).continuation()
    }

    fn account_variable(&self) -> Option<&'static str> {
        Some(settings::HOME)
    }

    fn probe(&self, launch: &Launch) -> Result<Option<Probe>> {
        Ok(Some(Probe {
            command: settings::wired_gate(launch)?,
            payload: json!({
                "hook_event_name": "PreToolUse",
                "cwd": launch.cwd,
                "tool_name": tools::SHELL,
                "tool_input": {"command": PROBE_COMMAND},
            }),
            lets_run: |output| serde_json::from_slice::<Value>(&output.stdout).unwrap_or_default()["continue"] != false,
        }))
    }

    fn rehearsal(&self, stage: &crate::Stage) -> Option<crate::Rehearsal> {
        Some(rehearsal::on(stage))
    }

    fn settings_files(&self, cwd: &Path) -> Vec<PathBuf> {
        let folders = settings::user_dir(None).into_iter().chain([cwd.join(".qwen")]);
        folders.map(|folder| folder.join("settings.json")).collect()
    }
}
