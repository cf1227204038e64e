//! OpenCode with no terminal. ACP opens the conversation and steers it. The plugin gates and records, since ACP shows
//! nothing of a subagent, and OpenCode does not ask about every call.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::tools::TOOLS;
use super::wiring::{self, Mode};
use super::{args, settings};
use crate::acp::{self, Dialect};
use crate::headless::{Asked, Conversation, Run, Verdict};
use crate::plugin::{Link, Recorder};
use crate::{Launch, interrupt};
use live_model::json::text_of;
use live_model::slash::{Invocation, SlashCommand};
use live_model::text::is_listed;
use live_store::{Change, Gating};

/// The plugin greets before OpenCode opens a session, so this is only the time for our own threads.
const GREETING_TIMEOUT: Duration = Duration::from_secs(2);
/// The updates that repeat what the plugin reports.
const REPEATED: &str = "agent_message_chunk agent_thought_chunk tool_call tool_call_update plan usage_update";

pub fn over_acp(launch: &mut Launch) -> Box<dyn Conversation> {
    acp::enter_with(launch, &["acp"]);
    let (unlisted_commands, sign_in) = (vec![SlashCommand::compact()], Some("opencode auth login"));
    Dialect { unlisted_commands, sign_in, ..Dialect::KNOWN }.conversation()
}

pub fn prepare(launch: &mut Launch) -> Result<Box<dyn Conversation>> {
    if let Some(cause) = args::without_plugins(launch) {
        ensure!(!launch.plan, "{cause}, so plan mode would not hold");
        launch.leave_ungated(format!("{cause}, so this session is not gated"));
        return Ok(over_acp(launch));
    }
    wiring::load(launch, Mode::Headless)?;
    // Otherwise the denial of its own prompt ends the turn, and the model never hears of it.
    settings::configure(launch, &["experimental", "continue_loop_on_deny"], "true")?;
    let link = Link::bind(&launch.home, &launch.session)?;
    Ok(Box::new(Plugged {
        acp: over_acp(launch),
        link,
        recorder: Recorder::new(&TOOLS),
        has_plugin: false,
        failure: None,
    }))
}

struct Plugged {
    acp: Box<dyn Conversation>,
    link: Link,
    recorder: Recorder,
    has_plugin: bool,
    /// Why the running turn has failed, as the plugin tells it.
    failure: Option<String>,
}

impl Plugged {
    fn hear(&mut self, run: &mut Run, report: &Value) {
        match text_of(&report["type"]) {
            // It may be the plan.
            "reply" if report["subagent"].is_null() => run.whole_reply(text_of(&report["text"]).trim()),
            _ => self.recorder.record(&run.store, &run.launch.session, report, Vec::new()),
        }
        if report["type"] == "end" && report["subagent"].is_null() {
            self.failure = report["error"].as_str().map(Into::into);
        }
        self.link.answer(report, &[]);
    }

    /// Has the response that ends a turn come again, behind the plugin's last reports of that turn.
    fn put_behind_reports(&self, run: &Run, mut response: Value) {
        if let Some(result) = response.get_mut("result").and_then(Value::as_object_mut) {
            result.remove("usage");
        }
        let (link, stopper) = (self.link.clone(), run.peer.stopper());
        std::thread::spawn(move || {
            let _ = link.order("flush", json!({}));
            stopper.pass_on(json!({"flushed": response}));
        });
    }
}

impl Conversation for Plugged {
    fn kind(&self) -> &'static str {
        self.acp.kind()
    }

    fn open(&mut self, run: &mut Run) -> Result<()> {
        let stopper = run.peer.stopper();
        self.link.serve(move |report| stopper.pass_on(json!({"report": report})));
        self.acp.open(run)?;
        self.has_plugin = interrupt::wait_until(GREETING_TIMEOUT, || Ok(self.link.is_connected()))?;
        if !self.has_plugin && acp::must_ask(&run.launch) {
            ensure!(!run.launch.plan, "opencode did not load live's plugin, so plan mode would not hold");
            run.launch.gating = Gating::Off;
            run.record(Change::Gating(Gating::Off));
            run.notice(
                "opencode did not load live's plugin, so this session is not gated, and its tools are turned off",
            );
        }
        Ok(())
    }

    fn receive(&mut self, run: &mut Run, mut message: Value) -> Result<()> {
        if let Some(report) = message.get("report") {
            self.hear(run, report);
            return Ok(());
        }
        if let Some(response) = message.get_mut("flushed") {
            // ACP's own error comes with a dump of the request. Only a missing sign-in is left to it.
            let is_plain = response["error"]["code"] != acp::AUTH_REQUIRED && !run.interrupted();
            if let Some(failure) = self.failure.take().filter(|_| is_plain) {
                run.report_failure(format!("The turn failed: {failure}"));
                *response = json!({"id": response["id"], "result": {"stopReason": "end_turn"}});
            }
            return self.acp.receive(run, response.take());
        }
        match message["method"].as_str().filter(|_| self.has_plugin) {
            // The plugin answers these through OpenCode's server, as it does a subagent's.
            Some("session/request_permission") => {}
            Some("session/update") if is_listed(REPEATED, text_of(&message["params"]["update"]["sessionUpdate"])) => {}
            None if self.has_plugin => self.put_behind_reports(run, message),
            _ => return self.acp.receive(run, message),
        }
        Ok(())
    }

    fn prompt(&mut self, run: &mut Run, parts: &[String]) -> Result<()> {
        self.acp.prompt(run, parts)
    }

    fn answer(&mut self, run: &mut Run, asked: Asked, verdict: Verdict) -> Result<()> {
        self.acp.answer(run, asked, verdict)
    }

    fn interrupt(&mut self, run: &mut Run) -> Result<()> {
        self.acp.interrupt(run)
    }

    fn switch_model(&mut self, run: &mut Run, name: &str) -> Result<()> {
        self.acp.switch_model(run, name)
    }

    fn set_effort(&mut self, run: &mut Run, level: &str) -> Result<()> {
        self.acp.set_effort(run, level)
    }

    fn run_command(&mut self, run: &mut Run, command: &Invocation) -> Result<bool> {
        self.acp.run_command(run, command)
    }

    fn can_plan(&self, launch: &Launch) -> bool {
        self.acp.can_plan(launch)
    }

    fn enter_plan(&mut self, run: &mut Run) -> Result<()> {
        self.acp.enter_plan(run)
    }

    fn leave_plan(&mut self, run: &mut Run) -> Result<()> {
        self.acp.leave_plan(run)
    }
}
