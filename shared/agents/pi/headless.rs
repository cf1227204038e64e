//! Pi with no terminal. Its RPC mode takes prompts and commands, and the extension gates and records as in a terminal.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::tools::TOOLS;
use crate::headless::{Asked, Conversation, Model, Peer, Planning, Run, Verdict};
use crate::plugin::{Link, Recorder};
use crate::{Launch, acp, interrupt};
use live_model::call::{self, Action, Call};
use live_model::event::{Choice, Question};
use live_model::json::{items_of, text_of};
use live_model::slash::Invocation;
use live_model::text;
use live_store::{CONVERSATION, Change};

/// The extension greets before Pi takes a command, so this is only the time for our own threads.
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
const EFFORTS: [&str; 7] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];
const YES: &str = "Yes";

pub struct Rpc {
    link: Link,
    recorder: Recorder,
}

impl Rpc {
    pub fn new(launch: &Launch) -> Result<Self> {
        Ok(Self { link: Link::bind(&launch.home, &launch.session)?, recorder: Recorder::new(&TOOLS) })
    }

    fn hear(&mut self, run: &mut Run, report: &Value) {
        let is_main = report["subagent"].is_null();
        match text_of(&report["type"]) {
            // It may be the plan.
            "reply" if is_main => run.whole_reply(text_of(&report["text"]).trim()),
            _ => self.recorder.record(&run.store, &run.launch.session, report, Vec::new()),
        }
        match text_of(&report["type"]) {
            "conversation" => run.record(Change::note(CONVERSATION, text_of(&report["id"]))),
            "cleared" => run.record_cleared(),
            "working" => run.begin_turn(),
            "end" if is_main => {
                if report["outcome"] == "failed" && !run.interrupted() {
                    run.report_failure(format!("The turn failed: {}", text_of(&report["error"])));
                }
                run.end_turn();
            }
            _ => {}
        }
        self.link.answer(report, &[]);
    }
}

/// Sends a command, and waits for its `data`. It must not be one that waits for a report to be recorded.
fn call(peer: &mut Peer, mut command: Value) -> Result<Value> {
    let (id, name) = (text::new_id(), text_of(&command["type"]).to_owned());
    command["id"] = id.as_str().into();
    peer.send(&command)?;
    let mut response = peer.wait_for(&name, |message| message["type"] == "response" && message["id"] == *id)?;
    ensure!(response["success"] == true, "pi refused {name}: {}", text_of(&response["error"]));
    Ok(response["data"].take())
}

pub fn models(peer: &mut Peer) -> Result<Vec<Model>> {
    let model = |listed: &Value| {
        let id = format!("{}/{}", text_of(&listed["provider"]), text_of(&listed["id"]));
        let efforts = EFFORTS.into_iter().filter(|_| listed["reasoning"] == true).map(Into::into).collect();
        Model { efforts, ..Model::new(id, text_of(&listed["name"])) }
    };
    Ok(items_of(&call(peer, json!({"type": "get_available_models"}))?["models"]).iter().map(model).collect())
}

/// If a turn runs, Pi adds the text after its next step. Otherwise it begins one.
fn submit(run: &mut Run, text: &str) -> Result<()> {
    run.peer.send(&json!({"type": "prompt", "message": text, "streamingBehavior": "steer"}))
}

/// Puts the dialog of another extension to the owner, as a question.
fn ask(run: &mut Run, request: Value) {
    let labels = match text_of(&request["method"]) {
        "select" => Vec::from_iter(items_of(&request["options"]).iter().map(text_of)),
        "confirm" => vec![YES, "No"],
        "input" | "editor" => Vec::new(),
        "notify" => return run.notice(text_of(&request["message"])),
        _ => return,
    };
    let options = labels.into_iter().map(|label| Choice { label: label.into(), description: String::new() }).collect();
    let question =
        ["title", "message", "prefill"].iter().filter_map(|name| request[name].as_str()).collect::<Vec<_>>().join("\n");
    let call = Call {
        id: text::new_id(),
        tool: "Question".into(),
        input: json!({}),
        action: Action::Other { subject: question.clone() },
        cwd: run.launch.cwd.clone(),
        subagent: None,
    };
    run.ask_questions(call, vec![Question { question, options, ..Question::default() }], request);
}

impl Conversation for Rpc {
    fn open(&mut self, run: &mut Run) -> Result<()> {
        let stopper = run.peer.stopper();
        self.link.serve(move |report| stopper.pass_on(json!({"report": report})));
        call(&mut run.peer, json!({"type": "get_state"}))?;
        let has_greeted = interrupt::wait_until(GREETING_TIMEOUT, || Ok(self.link.is_connected()))?;
        ensure!(has_greeted, "pi did not load live's extension, so nothing would be recorded or gated");
        if run.launch.plan {
            run.set_planning(Planning::Emulated);
        }
        run.launch.effort.clone().map_or(Ok(()), |level| self.set_effort(run, &level))
    }

    fn receive(&mut self, run: &mut Run, message: Value) -> Result<()> {
        match text_of(&message["type"]) {
            "" => message.get("report").into_iter().for_each(|report| self.hear(run, report)),
            "extension_ui_request" => ask(run, message),
            "extension_error" => run.notice(format!("An extension failed: {}", text_of(&message["error"]))),
            // A prompt that Pi refuses, or that an extension takes, begins no turn of Pi's.
            "response" if message["command"] == "prompt" && message["data"]["disposition"] == "handled" => {
                run.end_turn()
            }
            "response" if message["success"] == false && run.in_turn() => {
                run.report_failure(format!("pi refused: {}", text_of(&message["error"])));
                run.end_turn();
            }
            _ => {}
        }
        Ok(())
    }

    fn prompt(&mut self, run: &mut Run, parts: &[String]) -> Result<()> {
        submit(run, &parts.join("\n\n"))
    }

    fn steers(&self) -> bool {
        true
    }

    fn steer(&mut self, run: &mut Run, text: &str) -> Result<bool> {
        submit(run, text).map(|()| true)
    }

    fn answer(&mut self, run: &mut Run, asked: Asked, verdict: Verdict) -> Result<()> {
        let given = if let Verdict::Allowed { answers, .. } = &verdict { answers.first() } else { None };
        let mut response = json!({"type": "extension_ui_response", "id": asked.request["id"]});
        match given {
            Some(given) if asked.request["method"] == "confirm" => response["confirmed"] = (given == YES).into(),
            Some(given) => response["value"] = given.as_str().into(),
            None => response["cancelled"] = true.into(),
        }
        run.record(call::result(&asked.call.id, given.is_some(), given.map_or("No answer was given", String::as_str)));
        run.peer.send(&response)
    }

    fn interrupt(&mut self, run: &mut Run) -> Result<()> {
        run.peer.send(&json!({"type": "abort"}))
    }

    fn switch_model(&mut self, run: &mut Run, name: &str) -> Result<()> {
        self.link.order("model", json!({"name": name}))?;
        // The order's caller looks at the session before the extension's own report is heard.
        let model = &call(&mut run.peer, json!({"type": "get_state"}))?["model"];
        let model = format!("{}/{}", text_of(&model["provider"]), text_of(&model["id"]));
        run.record(live_model::event::Body::Model { model });
        Ok(())
    }

    fn set_effort(&mut self, run: &mut Run, level: &str) -> Result<()> {
        let offered = call(&mut run.peer, json!({"type": "get_available_thinking_levels"}))?;
        let levels = Vec::from_iter(items_of(&offered["levels"]).iter().map(text_of));
        // Pi would take the nearest level in silence.
        levels
            .iter()
            .find(|known| **known == level)
            .with_context(|| format!("this model's efforts are {}", levels.join(", ")))?;
        call(&mut run.peer, json!({"type": "set_thinking_level", "level": level})).map(drop)
    }

    fn run_command(&mut self, run: &mut Run, command: &Invocation) -> Result<bool> {
        match command.name.as_str() {
            "clear" => call(&mut run.peer, json!({"type": "new_session"})).map(|_| false),
            "compact" => {
                run.peer.send(&json!({"type": "compact", "customInstructions": command.arguments})).map(|()| true)
            }
            _ => submit(run, &command.line()).map(|()| true),
        }
    }

    fn can_plan(&self, launch: &Launch) -> bool {
        acp::must_ask(launch)
    }

    fn enter_plan(&mut self, run: &mut Run) -> Result<()> {
        run.set_planning(Planning::Emulated);
        Ok(())
    }
}
