//! Copilot over ACP. That neither names a call's tool nor asks about every call, so our hooks gate it as they do in
//! its terminal, and calls are recorded from its transcript.

use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::Value;

use super::args::Args;
use super::{Copilot, TESTED_ON, gate, plugin, settings};
use crate::acp::{self, Dialect};
use crate::headless::{Conversation, Harness, Run};
use crate::{Capabilities, Launch, Support, step_gate};
use live_capture::SessionLog;
use live_capture::copilot::transcript::{ERROR, FLUSH_TIMEOUT, TURN};
use live_capture::copilot::{FORMAT, STARTED};
use live_model::json::text_of;
use live_os::endpoints::{Api, Endpoint};
use live_os::home;
use live_session::gate::Facts;
use live_store::Change;

/// A note named by this and an id marks a call that the main agent waits for, as far as ACP has got.
const AWAITED: &str = "run:copilot.awaited:";
/// How long a reply that reads like an error waits for the transcript to show that it is one.
const ERROR_TIMEOUT: Duration = Duration::from_secs(1);
/// These variables hold another provider's key, headers or model.
const OTHER_PROVIDER: &str = "API_KEY_COMMAND BEARER_TOKEN HEADERS MODEL_ID WIRE_MODEL";
const UPLOADING: &str = "cloud connect remote remote-export share-gist";

impl Harness for Copilot {
    fn capabilities(&self) -> &'static Capabilities {
        &Capabilities {
            source: "ACP v1, hooks and the transcript",
            tested_on: Some(TESTED_ON),
            approvals: Support::Yes("every tool, and plans"),
            model_switch: Support::Yes(""),
            plan: Support::Yes(""),
            resume: Support::Yes(""),
            gaps: &["it asks no questions", "the words of a background subagent also show as the main agent's"],
            ..acp::HEADLESS
        }
    }

    fn endpoint_apis(&self) -> &'static [Api] {
        &[Api::Chat]
    }

    fn model_families(&self) -> &'static [&'static str] {
        &["mai-"]
    }

    fn use_endpoint(&self, launch: &mut Launch, endpoint: &Endpoint) -> Result<()> {
        if let Some(flag) = Args::parse(&launch.words()).flag(UPLOADING) {
            bail!("copilot's --{} would take the conversation away from the endpoint {}", flag.name, endpoint.name);
        }
        for name in OTHER_PROVIDER.split(' ') {
            launch.set_env(&format!("COPILOT_PROVIDER_{name}"), "");
        }
        launch.set_env("COPILOT_PROVIDER_BASE_URL", endpoint.openai_base());
        launch.set_env("COPILOT_PROVIDER_API_KEY", endpoint.key()?);
        launch.set_env("COPILOT_PROVIDER_TYPE", "openai");
        launch.set_env("COPILOT_PROVIDER_WIRE_API", "completions");
        launch.set_env("COPILOT_PROVIDER_TRANSPORT", "http");
        launch.set_env("COPILOT_MODEL", launch.model.clone().unwrap_or_default());
        // The providers in the user's own file would outrank those variables.
        let providers = launch.dir.join("providers.json");
        home::replace_file(&providers, b"{}")?;
        launch.set_env("COPILOT_PROVIDERS_CONFIG", providers);
        // Otherwise a signed-in Copilot can copy its sessions to GitHub, and offers GitHub's models too.
        launch.set_env("COPILOT_OFFLINE", "true");
        Ok(())
    }

    fn prepare(&self, launch: &mut Launch) -> Result<Box<dyn Conversation>> {
        match settings::hook_obstacle(launch, &Args::parse(&launch.words())) {
            Some(obstacle) => {
                launch.leave_ungated(format!("only what copilot itself asks about is held this run: {obstacle}"))
            }
            None => plugin::load(launch, false)?,
        }
        launch.prepend(launch.model.clone().map(|model| format!("--model={model}")));
        acp::enter_with(launch, &["--acp"]);
        let dialect = Dialect {
            asking_mode: Some("https://agentclientprotocol.com/protocol/session-modes#agent"),
            plan_mode: Some("https://agentclientprotocol.com/protocol/session-modes#plan"),
            intercept,
            // A hook that waits holds the cancellation up.
            after_cancel: |run| {
                let withdrawn = step_gate::withdraw_all(SessionLog::new(&run.store, &run.launch.session));
                withdrawn.into_iter().for_each(|change| run.record(change));
            },
            sign_in: Some("copilot login"),
            ..Dialect::KNOWN
        };
        Ok(dialect.conversation())
    }
}

fn intercept(run: &mut Run, message: &mut Value) -> bool {
    let session = run.launch.session.clone();
    let log = SessionLog::new(&run.store, &session);
    // Without our hooks, ACP has all that is known.
    if log.note(STARTED).is_none() {
        return false;
    }
    let update = &message["params"]["update"];
    let awaited = || format!("{AWAITED}{}", text_of(&update["toolCallId"]));
    match (text_of(&message["method"]), text_of(&update["sessionUpdate"])) {
        ("session/request_permission", _) => {
            let id = text_of(&message["params"]["toolCall"]["toolCallId"]);
            FORMAT.await_line(log, FLUSH_TIMEOUT, || log.has_key(&format!("call:{id}")));
            let Some(call) = FORMAT.steps(log).open_call(id) else { return false };
            // A call that the gate has allowed gets that answer again.
            let facts = Facts { is_repeat_of: Facts::second_check().is_repeat_of, ..gate::facts(&call) };
            run.ask_with_facts(call, facts, message.take());
        }
        (_, "tool_call") => {
            run.end_text();
            if update["_meta"]["github.com/copilot"]["agentId"].is_null() {
                run.record(Change::note(awaited(), ""));
            }
        }
        (_, "tool_call_update") if matches!(text_of(&update["status"]), "completed" | "failed") => {
            let id = text_of(&update["toolCallId"]);
            FORMAT.await_line(log, FLUSH_TIMEOUT, || log.has_key(&format!("result:{id}")));
            run.withdraw(|asked| asked.call.id == id);
            run.record(Change::forget(awaited()));
        }
        (_, "tool_call_update") => {}
        // Copilot gives an error as a reply too.
        (_, "agent_message_chunk") if let Some(error) = text_of(&update["content"]["text"]).strip_prefix("Error: ") => {
            return FORMAT.await_line(log, ERROR_TIMEOUT, || log.note(ERROR).is_some_and(|failed| failed == error));
        }
        // While the main agent waits for a call, these are a subagent's words or Copilot's own remarks.
        (_, "agent_message_chunk" | "agent_thought_chunk") => return !log.notes(AWAITED).is_empty(),
        ("", _) => {
            FORMAT.await_line(log, FLUSH_TIMEOUT, || log.note(TURN).is_none());
            log.notes(AWAITED).into_iter().for_each(|(name, _)| run.record(Change::forget(name)));
            // This count is of the whole conversation. The transcript has each step's.
            message.pointer_mut("/result/usage").map(Value::take);
            return false;
        }
        _ => return false,
    }
    true
}
