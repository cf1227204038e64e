//! Pi, through an extension of ours: in its own terminal, and headless in its RPC mode.

mod args;
mod conversations;
mod headless;
mod rehearsal;
mod tools;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Map, json};

use super::headless::{Conversation, Harness, Model, Peer};
use super::{AFTER_BRIEFING, Agent, Capabilities, Launch, Profile, Purpose, Support};
use crate::continuation::Continuation;
use crate::plugin::{HasPlugin, PluginDriver, Source, Tools, agent_methods};
use crate::{Rehearsal, Stage};
use live_capture::Imported;
use live_model::conversation::Conversation as Saved;
use live_os::endpoints::{Api, Endpoint};
use live_session::keeper::Driver;
use tools::TOOLS;

const NAME: &str = "pi";
const TESTED_ON: Option<&str> = Some("1.11.0");
const SOURCE: Source = Source {
    agent: NAME,
    modules: &[
        include_str!("../../../plugins/pi/subagents.js"),
        include_str!("../../../plugins/pi/record.js"),
        include_str!("../../../plugins/pi/steering.js"),
        include_str!("../../../plugins/pi/extension.js"),
    ],
};
/// Gives the extension an endpoint to register, as JSON.
const PROVIDER: &str = "LIVE_PI_PROVIDER";
const WITHOUT_PLUGIN: &str = "nothing is recorded or gated; its terminal may be showing a dialog";
const EXTENSION_GAP: &str = "what an extension's own code does is not gated, beyond the call of its tool";

pub struct Pi;

/// Has Pi load the extension, and passes the launcher's options on. Pi exits if an extension fails to load.
fn configure(launch: &mut Launch, headless: bool) -> Result<()> {
    let extension = SOURCE.install(launch, headless, Map::new())?;
    let options = [("--model", launch.model.take()), ("--session", launch.resume.clone())];
    launch.prepend(options.into_iter().flat_map(|(flag, value)| value.map(|value| [flag.into(), value])).flatten());
    launch.prepend(["--extension".into(), extension.into_os_string()]);
    Ok(())
}

impl Agent for Pi {
    agent_methods!();

    fn profile(&self) -> &'static Profile {
        &Profile {
            name: NAME,
            label: "Pi",
            commands: &["pi"],
            terminal: Capabilities {
                tested_on: TESTED_ON,
                source: "an extension",
                approvals: Support::Yes("every tool call"),
                messages: Support::Yes("idle or busy"),
                interrupt: Support::Yes(""),
                model_switch: Support::Yes("for the session only"),
                plan: Support::No("it has none; run it headless"),
                resume: Support::Yes(""),
                handoff: Support::Yes(""),
                gaps: &["`!command` and `@file` typed in its terminal are not gated", EXTENSION_GAP],
            },
        }
    }

    fn purpose(&self, args: &[String]) -> Purpose {
        args::purpose(args)
    }

    fn grammar(&self) -> crate::Grammar {
        args::GRAMMAR
    }

    fn prompt_argument(&self, args: &[String]) -> Option<usize> {
        args::parse(args).operands.first().copied()
    }

    fn wire(&self, launch: &mut Launch) -> Result<Box<dyn Driver>> {
        ensure!(!launch.plan, "pi has no plan mode in its terminal; `live --headless --plan pi` emulates one");
        if launch.briefing.is_some() && args::parse(&launch.words()).operands.is_empty() {
            launch.prepend([AFTER_BRIEFING]);
        }
        configure(launch, false)?;
        let mut driver = PluginDriver::new(&Pi, &TOOLS, WITHOUT_PLUGIN).launched(launch)?;
        driver.can_switch_model = true;
        Ok(Box::new(driver))
    }

    fn drop_in_plugin(&self, account: Option<&Path>) -> Option<Result<PathBuf>> {
        Some(tools::agent_dir(account).map(|folder| folder.join("extensions/live.js")))
    }

    fn drop_in_driver(&self) -> Box<dyn Driver> {
        Box::new(PluginDriver::new(&Pi, &TOOLS, WITHOUT_PLUGIN))
    }

    fn headless(&self) -> Option<&'static dyn Harness> {
        Some(&Pi)
    }

    fn account_variable(&self) -> Option<&'static str> {
        Some(tools::AGENT_DIR)
    }

    fn import(&self, conversation: &str, account: Option<&Path>) -> Result<Option<Imported>> {
        conversations::import(conversation, account)
    }

    fn conversations(&self, cwd: &Path, account: Option<&Path>) -> Result<Vec<Saved>> {
        conversations::list(cwd, account)
    }

    fn continuation(&self, args: &[String]) -> Option<Continuation> {
        args::continuation(args)
    }

    fn rehearsal(&self, stage: &Stage) -> Option<Rehearsal> {
        Some(rehearsal::on(stage))
    }
}

impl HasPlugin for Pi {
    const SOURCE: Source = SOURCE;
    const TOOLS: Tools = TOOLS;
}

impl Harness for Pi {
    fn capabilities(&self) -> &'static Capabilities {
        &Capabilities {
            tested_on: TESTED_ON,
            source: "its RPC mode and an extension",
            approvals: Support::Yes("every tool call, and extensions' dialogs"),
            messages: Support::Yes("idle or busy"),
            interrupt: Support::Yes(""),
            model_switch: Support::Yes(""),
            plan: Support::Partly("emulated"),
            resume: Support::Yes(""),
            handoff: Support::Yes(""),
            gaps: &[EXTENSION_GAP],
        }
    }

    fn speaks_acp(&self) -> bool {
        false
    }

    fn endpoint_apis(&self) -> &'static [Api] {
        &[Api::Chat]
    }

    fn prepare(&self, launch: &mut Launch) -> Result<Box<dyn Conversation>> {
        launch.prepend(["--mode", "rpc"]);
        configure(launch, true)?;
        Ok(Box::new(headless::Rpc::new(launch)?))
    }

    fn models(&self, launch: &mut Launch) -> Result<Vec<Model>> {
        launch.prepend(["--mode", "rpc", "--no-session"]);
        headless::models(&mut Peer::spawn(launch)?)
    }

    fn use_endpoint(&self, launch: &mut Launch, endpoint: &Endpoint) -> Result<()> {
        let (name, model) = (format!("live-{}", endpoint.name), launch.model.take().unwrap_or_default());
        // Pi would run a key that starts with `!`, so it gets the name of a variable.
        launch.set_env("LIVE_PI_API_KEY", endpoint.key()?);
        let provider = json!({
            "name": name,
            "baseUrl": endpoint.openai_base(),
            "apiKey": "$LIVE_PI_API_KEY",
            "api": "openai-completions",
            // The sizes are those that Pi assumes for a model in `models.json`.
            "models": [{
                "id": model, "name": model, "reasoning": false, "input": ["text"], "contextWindow": 128_000, "maxTokens": 16_384,
                "cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0},
            }],
        });
        launch.set_env(PROVIDER, provider.to_string());
        launch.model = Some(format!("{name}/{model}"));
        Ok(())
    }
}
