//! The control requests of Claude's stream-json mode.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use crate::headless::{Model, Peer};
use live_model::json::{items_of, text_of};
use live_model::text;

const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];

pub fn check_effort(level: &str) -> Result<()> {
    ensure!(EFFORTS.contains(&level), "claude takes the efforts {}", EFFORTS.join(", "));
    Ok(())
}

fn request(peer: &mut Peer, request: Value) -> Result<String> {
    let id = text::new_id();
    peer.send(&json!({"type": "control_request", "request_id": id, "request": request})).map(|()| id)
}

pub fn control(peer: &mut Peer, asked: Value) -> Result<Value> {
    let what = text_of(&asked["subtype"]).to_owned();
    let id = request(peer, asked)?;
    let mut reply = peer.wait_for(&what, |message| message["response"]["request_id"] == *id)?["response"].take();
    ensure!(reply["subtype"] == "success", "claude refused: {}", text_of(&reply["error"]));
    Ok(reply["response"].take())
}

/// Fails if Claude has silently dropped the gate's hook. An older Claude cannot report its hooks.
pub fn require_gate(peer: &mut Peer) -> Result<()> {
    let id = request(peer, json!({"subtype": "get_hooks_listing"}))?;
    let reply = peer.wait_for("get_hooks_listing", |message| message["response"]["request_id"] == *id)?;
    let listing = &reply["response"]["response"];
    let is_gate = |hook: &Value| hook["event"] == "PreToolUse" && hook["source"] == "flagSettings";
    if listing["hooks"].as_array().is_none_or(|hooks| hooks.iter().any(is_gate)) {
        return Ok(());
    }
    if listing["policy"].as_object().is_some_and(|policy| policy.values().any(|set| *set == true)) {
        bail!("claude's managed settings keep live's gate out; run it with `live --agent-rules`");
    }
    let fault = |error: &Value| format!(": `{}`: {}", text_of(&error["path"]), text_of(&error["message"]));
    let why = items_of(&listing["errors"]).last().map(fault).unwrap_or_default();
    bail!("claude ignores its --settings, which hold live's gate{why}")
}

pub fn respond(peer: &mut Peer, request: &Value, response: Value) -> Result<()> {
    let response = json!({"subtype": "success", "request_id": request["request_id"], "response": response});
    peer.send(&json!({"type": "control_response", "response": response}))
}

/// Claude answers with its models, commands and mode.
pub fn initialize(peer: &mut Peer) -> Result<Value> {
    control(peer, json!({"subtype": "initialize"}))
}

pub fn set_mode(peer: &mut Peer, mode: &str) -> Result<()> {
    control(peer, json!({"subtype": "set_permission_mode", "mode": mode})).map(drop)
}

pub fn models(offered: &Value) -> Vec<Model> {
    let models = items_of(&offered["models"]).iter().map(|model| Model {
        resolved: model["resolvedModel"].as_str().map(Into::into),
        efforts: serde_json::from_value(model["supportedEffortLevels"].clone()).unwrap_or_default(),
        ..Model::new(text_of(&model["value"]), text_of(&model["displayName"]))
    });
    models.collect()
}
