//! Claude Code with no terminal, over stream-json.
//!
//! The gate is the same `PreToolUse` hook and plugin as in a terminal. Everything else comes over the stream,
//! where `can_use_tool` stands in for Claude's own prompt.

use anyhow::Result;

use super::args::Args;
use super::control::{check_effort, initialize, models};
use super::stream::Stream;
use super::{Claude, endpoint, plugin, settings, wiring};
use crate::headless::{Conversation, Harness, Model, Peer};
use crate::{Capabilities, Launch, Support};
use live_os::endpoints::{Api, Endpoint};
use live_store::Gating;

const FLAGS: &str = "--print --input-format=stream-json --output-format=stream-json --verbose \
    --include-partial-messages --permission-prompt-tool=stdio";

impl Harness for Claude {
    fn capabilities(&self) -> &'static Capabilities {
        &Capabilities {
            source: "stream-json",
            tested_on: Some("2.1.358"),
            approvals: Support::Yes("every tool call, questions and plans"),
            messages: Support::Yes("as the next turn"),
            interrupt: Support::Yes(""),
            model_switch: Support::Yes("effort too"),
            plan: Support::Yes(""),
            resume: Support::Yes(""),
            handoff: Support::Yes(""),
            gaps: &["usage leaves out subagents"],
        }
    }

    fn speaks_acp(&self) -> bool {
        false
    }

    fn endpoint_apis(&self) -> &'static [Api] {
        &[Api::Anthropic]
    }

    fn model_families(&self) -> &'static [&'static str] {
        &["claude", "glm", "kimi"]
    }

    fn prepare(&self, launch: &mut Launch) -> Result<Box<dyn Conversation>> {
        let chose_mode = Args::parse(&launch.words()).value("permission-mode").is_some();
        if launch.skip_permissions && !launch.plan {
            launch.prepend(["--dangerously-skip-permissions"]);
        } else if launch.gating == Gating::Every && !launch.plan && !chose_mode {
            launch.prepend(["--permission-mode=manual"]);
        }
        if let Some(level) = launch.effort.clone() {
            check_effort(&level)?;
            launch.prepend([format!("--effort={level}")]);
        }
        // In the first turn it stays in the conversation, and so outlasts a resume.
        let briefing = launch.briefing.take();
        wiring::configure(launch, |event, sees_every_call| settings::GATE_EVENTS.contains(&event) && sees_every_call)?;
        plugin::install(launch, None)?;
        launch.briefing = briefing;
        launch.prepend(FLAGS.split_whitespace());
        Ok(Box::new(Stream::default()))
    }

    fn models(&self, launch: &mut Launch) -> Result<Vec<Model>> {
        // Drop-in hooks would make a session of this run.
        launch
            .prepend(FLAGS.split_whitespace().chain([r#"--settings={"disableAllHooks":true}"#, "--strict-mcp-config"]));
        initialize(&mut Peer::spawn(launch)?).map(|offered| models(&offered))
    }

    fn use_endpoint(&self, launch: &mut Launch, endpoint: &Endpoint) -> Result<()> {
        endpoint::point_at(launch, endpoint)
    }
}
