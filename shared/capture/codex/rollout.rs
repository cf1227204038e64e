//! The lines of a rollout, the file in which Codex keeps a conversation, as events.
//!
//! Every event has a key and no line depends on another, so any process can read any lines twice.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::author::Author;
use super::{CHANNEL_SERVER, legacy, tools};
use live_model::call::{self, Action, Call, FileEdit};
use live_model::event::{Body, NewEvent, Outcome};
use live_model::json::{self, items_of, text_of};
use live_model::{subagent, text};
use live_store::Change;

/// Key prefixes of the events for a turn's end, an interruption and a plan.
pub const TURN_END: &str = "turn:";
pub const ABORT: &str = "abort:";
pub const PLAN: &str = "plan:";

/// The id under which a session's message goes to Codex. It comes back in the rollout, as the receipt.
pub fn client_id(session: &str, message: &str) -> String {
    format!("live:{session}:{message}")
}

pub struct Rollout<'a> {
    /// The file's name, which makes its event keys unique.
    pub name: &'a str,
    /// A user line that carries a message of this session becomes a receipt, not a prompt.
    pub session: &'a str,
    pub author: &'a Author,
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(default)]
    timestamp: String,
    /// Lines of the `legacy` history mode have none.
    ordinal: Option<u64>,
    #[serde(rename = "type")]
    kind: String,
    /// Most of a rollout repeats the conversation in the model's format, and is never parsed.
    #[serde(borrow)]
    payload: &'a RawValue,
}

impl Rollout<'_> {
    /// The changes for the line at `offset`. A line of an unknown type gives none.
    pub fn read(&self, offset: u64, line: &[u8]) -> Result<Vec<Change>> {
        let Line { timestamp, ordinal, kind, payload } = serde_json::from_slice(line)?;
        let Author { subagent, is_review, own_lines_from, .. } = self.author;
        let mut changes = match kind.as_str() {
            _ if ordinal.is_some_and(|ordinal| ordinal < *own_lines_from) => Vec::new(),
            "event_msg" => self.event(&json::parse(payload.get().as_bytes())?),
            "response_item" if ordinal.is_none() => {
                legacy::command(&json::parse(payload.get().as_bytes())?).into_iter().map(Into::into).collect()
            }
            "turn_context" => self.settings(&json::parse(payload.get().as_bytes())?),
            _ => Vec::new(),
        };
        let at = timestamp.parse().map(jiff::Timestamp::as_millisecond).ok();
        changes.retain(|change| match change {
            Change::Event(event) => !is_review || matches!(event.content.body, Body::Usage { .. }),
            Change::Ran { .. } | Change::Picture { .. } => !is_review,
            _ => !is_review && subagent.is_none(),
        });
        for change in &mut changes {
            at.into_iter().for_each(|at| change.set_time(at));
            if let Change::Event(event) = change {
                // After a truncation, another line can have the same offset.
                event.key.get_or_insert_with(|| {
                    format!("line:{}:{offset}:{}", self.name, text::short_id(&text::digest(line)))
                });
                event.content.subagent.clone_from(subagent);
            }
        }
        Ok(changes)
    }

    fn event(&self, event: &Value) -> Vec<Change> {
        let turn = event["turn_id"].as_str();
        let keyed = |prefix: &str, event| NewEvent { key: turn.map(|id| format!("{prefix}{id}")), ..event };
        let end = |prefix: &str, notice: Option<NewEvent>| -> Vec<Change> {
            let notice = notice.filter(|_| turn.is_some()).map(|notice| keyed(prefix, notice).into());
            // If these lines are read twice, `Working(true)` applies again but the keyed `turn_end` does not.
            notice
                .into_iter()
                .chain([keyed(TURN_END, NewEvent::new(Body::TurnEnd)).into(), Change::Working(false)])
                .collect()
        };
        let said = |field: &str| text_of(&event[field]).to_owned();
        if let Some(event) = self.subagent_turn(event) {
            let is_end = matches!(event.content.body, Body::SubagentEnd { .. });
            return vec![if is_end { keyed(TURN_END, event) } else { event }.into()];
        }
        match text_of(&event["type"]) {
            "item_completed" => {
                let (item, subagent) = (&event["item"], self.author.subagent.as_deref());
                let pictures = Change::pictures(text_of(&item["id"]), subagent, &item["result"]);
                [with_tripwire(item, self.item(item)), pictures].concat()
            }
            "task_started" => vec![Change::Working(true)],
            "task_complete" => {
                end("error:", event["error"]["message"].as_str().map(|why| NewEvent::failure(format!("Codex: {why}"))))
            }
            "turn_aborted" => end(ABORT, Some(NewEvent::notice("Interrupted"))),
            "thread_settings_applied" => self.settings(&event["thread_settings"]),
            "token_count" => self.usage(&event["info"]).into_iter().chain([super::progress::meter(event)]).collect(),
            // A conversation in Codex's `legacy` history mode has these in place of items.
            "user_message" => vec![self.receipt(event).unwrap_or(Body::Prompt { text: said("message") }).into()],
            "patch_apply_end" => file_change(&said("call_id"), event).into_iter().map(Into::into).collect(),
            "agent_message" => vec![Body::Reply { text: said("message") }.into()],
            "agent_reasoning" => vec![Body::Thinking { text: said("text") }.into()],
            _ => Vec::new(),
        }
    }

    /// A subagent works for as long as one of its turns lasts.
    fn subagent_turn(&self, event: &Value) -> Option<NewEvent> {
        let id = self.author.subagent.as_deref()?;
        match (text_of(&event["type"]), event["error"]["message"].as_str()) {
            ("task_started", _) => self.author.start(),
            ("task_complete", None) => Some(subagent::end(id, Outcome::Done, None)),
            ("task_complete", error) => Some(subagent::end(id, Outcome::Failed, error)),
            ("turn_aborted", _) => Some(subagent::end(id, Outcome::Stopped, None)),
            _ => None,
        }
    }

    fn settings(&self, settings: &Value) -> Vec<Change> {
        let model = settings["model"].as_str().map(|model| Body::Model { model: model.into() }.into());
        let mode = settings["collaboration_mode"]["mode"].as_str().map(|mode| Change::PermissionMode(mode.into()));
        model.into_iter().chain(mode).filter(|_| self.author.subagent.is_none()).collect()
    }

    /// Codex can repeat a count. The running total is the key, so a repeat is dropped.
    fn usage(&self, info: &Value) -> Option<Change> {
        let tokens = |usage: &Value| usage["input_tokens"].as_i64().zip(usage["output_tokens"].as_i64());
        let (input_tokens, output_tokens) = tokens(&info["last_token_usage"]).filter(|last| *last != (0, 0))?;
        let (input, output) = tokens(&info["total_token_usage"])?;
        let key = format!("usage:{}:{input}:{output}", self.name);
        Some(NewEvent::new(Body::Usage { input_tokens, output_tokens }).once(key).into())
    }

    fn receipt(&self, prompt: &Value) -> Option<Body> {
        let message = text_of(&prompt["client_id"]).strip_prefix(&client_id(self.session, ""))?;
        Some(Body::MessageDelivered { message: message.into(), shown: false })
    }

    fn item(&self, item: &Value) -> Vec<NewEvent> {
        let id = text_of(&item["id"]);
        // Some providers number their items afresh in each reply, so text is keyed by its line.
        let said = |text: String, make: fn(String) -> Body| {
            (!text.trim().is_empty()).then(|| NewEvent::new(make(text))).into_iter().collect()
        };
        match (text_of(&item["type"]), self.receipt(item)) {
            ("UserMessage", Some(receipt)) => vec![NewEvent::new(receipt)],
            ("UserMessage", None) => said(tools::text_blocks(&item["content"]), |text| Body::Prompt { text }),
            ("AgentMessage", _) => said(tools::text_blocks(&item["content"]), |text| Body::Reply { text }),
            ("Reasoning", _) => said(tools::text_blocks(&item["summary_text"]), |text| Body::Thinking { text }),
            ("Plan", _) => {
                vec![NewEvent::new(Body::Reply { text: text_of(&item["text"]).into() }).once(PLAN.to_owned() + id)]
            }
            ("ContextCompaction", _) => vec![NewEvent::notice("The conversation was compacted")],
            ("CommandExecution", _) => command(id, item),
            ("FileChange", _) => file_change(id, item),
            ("McpToolCall", _) => {
                let tool = tools::mcp_name(item);
                let output = tools::mcp_output(item);
                finished(&finished_call(id, &tool, item["arguments"].clone()), item["status"] == "completed", &output)
            }
            ("WebSearch", _) => finished(&finished_call(id, "web_search", json!({"query": item["query"]})), true, ""),
            _ => Vec::new(),
        }
    }
}

/// An item's events, plus `Change::Ran` if it is a call that ran and needed an allow.
fn with_tripwire(item: &Value, events: Vec<NewEvent>) -> Vec<Change> {
    let ran = item["status"] == "completed" || (item["status"] == "failed" && item["exit_code"].as_i64() > Some(0));
    let needs_allow = match text_of(&item["type"]) {
        "CommandExecution" => item["source"] != "user_shell",
        "FileChange" => true,
        "McpToolCall" => item["server"] != CHANNEL_SERVER,
        _ => false,
    };
    let tripwire = events.iter().filter(|_| ran && needs_allow).find_map(|event| match &event.content.body {
        Body::ToolCall { call, tool, summary, .. } => {
            Some(Change::Ran { call: call.clone(), shown: format!("{tool}: {summary}") })
        }
        _ => None,
    });
    events.into_iter().map(Into::into).chain(tripwire).collect()
}

fn finished_call(id: &str, tool: &str, input: Value) -> Call {
    tools::call(id, tool, input, Path::new(""))
}

/// A call and its result. If a hook has stored the call already, its key drops this copy.
fn finished(call: &Call, ok: bool, output: &str) -> Vec<NewEvent> {
    vec![call.event(), call::result(&call.id, ok, output)]
}

fn command(id: &str, item: &Value) -> Vec<NewEvent> {
    let argv: Vec<&str> = items_of(&item["command"]).iter().map(text_of).collect();
    let mut call = finished_call(id, tools::SHELL, json!({"command": tools::script(&argv)}));
    if item["source"] == "user_shell" {
        call.tool = "User shell".into();
    }
    let output = tools::with_exit_code(item["exit_code"].as_i64(), text_of(&item["aggregated_output"]));
    finished(&call, item["status"] == "completed", &output)
}

fn file_change(id: &str, item: &Value) -> Vec<NewEvent> {
    let changes = item["changes"].as_object().into_iter().flatten();
    let diffs: Vec<(&String, String)> = changes.map(|(path, change)| (path, diff(path, change))).collect();
    let files = diffs.iter().map(|(path, _)| FileEdit::new(*path)).collect();
    let call = finished_call(id, tools::PATCH, json!({"changes": item["changes"]}));
    let (ok, output) = (item["status"] == "completed", [text_of(&item["stdout"]), text_of(&item["stderr"])].concat());
    let mut events = finished(&Call { action: Action::Edit { files }, ..call }, ok, &output);
    events.extend(diffs.into_iter().filter(|_| ok).map(|(path, diff)| call::file_diff(id, path, diff)));
    events
}

/// The unified diff of one entry of a `FileChange`.
pub fn diff(path: &str, change: &Value) -> String {
    let (content, hunks) = (text_of(&change["content"]), text_of(&change["unified_diff"]));
    match text_of(&change["type"]) {
        "add" => text::unified_diff(path, None, content),
        "delete" => call::deletion_diff(path, content),
        _ => format!("--- {path}\n+++ {}\n{hunks}", change["move_path"].as_str().unwrap_or(path)),
    }
}
