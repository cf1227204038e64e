//! The app server's messages that terminal and headless sessions both use.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::Launch;
use crate::headless::{Peer, RpcError};
use live_capture::codex::tools;
use live_model::call::Call;
use live_model::form::Form;
use live_model::json::{items_of, text_of};

pub const QUESTIONS: &str = "item/tool/requestUserInput";
pub const COMMAND: &str = "item/commandExecution/requestApproval";
pub const ELICITATION: &str = "mcpServer/elicitation/request";

/// The parameters of `initialize`. The server leaves out the notifications in `unwanted`.
pub fn hello(unwanted: &[&str]) -> Value {
    json!({
        "clientInfo": {"name": "live", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {"experimentalApi": true, "optOutNotificationMethods": unwanted},
    })
}

pub fn shake_hands(peer: &mut Peer) -> Result<()> {
    peer.call("initialize", hello(&[]))?;
    peer.notify("initialized", json!({}))
}

/// Starts an app server beside the launch's own command.
pub fn spawn(launch: &mut Launch, flags: &[String], server_flags: &[&str]) -> Result<Peer> {
    let words = flags.iter().map(String::as_str).chain(["app-server"]).chain(server_flags.iter().copied());
    let own = std::mem::replace(&mut launch.args, words.map(Into::into).collect());
    let peer = Peer::spawn(launch);
    launch.args = own;
    peer
}

/// The parameters of `turn/start`. Text that arrives this way is never a `/command`, `!command` or `@file`.
pub fn turn(thread: &str, parts: &[String], client_id: Option<String>) -> Value {
    let input: Vec<Value> = parts.iter().map(|text| json!({"type": "text", "text": text})).collect();
    json!({"threadId": thread, "input": input, "clientUserMessageId": client_id})
}

/// The parameters of `thread/inject_items`, which gives the model a text without starting a turn.
pub fn briefing(thread: &str, text: &str) -> Value {
    let item = json!({"type": "message", "role": "developer", "content": [{"type": "input_text", "text": text}]});
    json!({"threadId": thread, "items": [item]})
}

pub fn mode(plan: bool, model: &Value, effort: &Value) -> Value {
    json!({"mode": if plan { "plan" } else { "default" }, "settings": {"model": model, "reasoning_effort": effort}})
}

/// Whether the server refused only because of the turn that is running, or that has just ended.
pub fn is_turn_conflict(error: &anyhow::Error) -> bool {
    let about_turn = |message: &str| ["steer", "active turn", "activeturn"].iter().any(|word| message.contains(word));
    error.downcast_ref::<RpcError>().is_some_and(|refusal| about_turn(&refusal.message.to_lowercase()))
}

/// Asks for a turn to end. With no `turn` it is whichever is running. A turn that has ended is no error.
pub fn interrupt(mut call: impl FnMut(&str, Value) -> Result<Value>, thread: &Value, turn: &str) -> Result<()> {
    match call("turn/interrupt", json!({"threadId": thread, "turnId": turn})) {
        Err(error) if !is_turn_conflict(&error) => Err(error),
        _ => Ok(()),
    }
}

pub fn is_subagent(thread: &Value) -> bool {
    !thread["parentThreadId"].is_null() || !thread["source"]["subAgent"].is_null()
}

pub fn thread_id(thread: &Value) -> Result<String> {
    thread["id"].as_str().map(Into::into).context("Codex named no conversation")
}

pub fn question_call(params: &Value, cwd: &Path) -> Call {
    tools::call(text_of(&params["itemId"]), tools::QUESTION, json!({"questions": params["questions"]}), cwd)
}

/// The form in a request of the server. Codex's own approvals come as elicitations too, and are none.
pub fn form(request: &Value) -> Option<Form> {
    let params = &request["params"];
    let is_form = request["method"] == ELICITATION && params["_meta"]["codex_approval_kind"].is_null();
    // Only Codex's own terminal can have a device verify the user.
    (is_form && params["message"].is_string()).then(|| Form::read(text_of(&params["serverName"]), params))
}

/// The response to a [`QUESTIONS`] request. With no answers, `refusal` goes in the place of each.
pub fn answers(params: &Value, answers: &[String], refusal: &str) -> Value {
    let texts = answers.iter().map(String::as_str).chain(std::iter::repeat(refusal));
    let pairs = items_of(&params["questions"]).iter().zip(texts);
    let answers = pairs.map(|(question, text)| (text_of(&question["id"]).to_owned(), json!({"answers": [text]})));
    json!({"answers": Value::Object(answers.collect())})
}
