//! A scripted model on loopback. Told `run proof-N`, it has the agent's shell make the file `proof-N`.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use live_agents::ShellTool;
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use super::wire::{self, Step};

const ORDER: &str = "run proof-";

pub fn file(number: usize) -> String {
    format!("proof-{number}")
}

pub fn prompt(number: usize) -> String {
    format!("{ORDER}{number}")
}

pub fn command(number: usize) -> String {
    format!("touch {}", file(number))
}

/// Dropping it closes its port.
pub struct Model {
    server: Arc<Server>,
    pub url: String,
}

impl Model {
    pub fn bind() -> Result<Self> {
        let server =
            Server::http("127.0.0.1:0").map_err(|error| anyhow!(error)).context("cannot listen on loopback")?;
        Ok(Self { url: format!("http://{}", server.server_addr()), server: Arc::new(server) })
    }

    pub fn serve(&self, tools: &'static [ShellTool]) {
        let server = Arc::clone(&self.server);
        std::thread::spawn(move || server.incoming_requests().for_each(|request| answer(request, tools)));
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn answer(mut request: Request, tools: &[ShellTool]) {
    let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
    let path = request.url().split('?').next().unwrap_or_default();
    let (status, kind, text) = match wire::reply(path, &body, next_step(&body, tools)) {
        Some(Value::Array(events)) => (200, "text/event-stream", events.iter().map(server_sent).collect()),
        Some(whole) => (200, "application/json", whole.to_string()),
        None => (404, "application/json", json!({"error": {"message": "not scripted"}}).to_string()),
    };
    let kind = Header::from_bytes("Content-Type", kind).expect("the header is ASCII");
    // The agent may have gone.
    let _ = request.respond(Response::from_string(text).with_status_code(status).with_header(kind));
}

fn server_sent(event: &Value) -> String {
    let name = event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
    format!("{name}data: {}\n\n", event.as_str().map_or_else(|| event.to_string(), Into::into))
}

/// The call for the newest order, unless the conversation has it already.
fn next_step(body: &Value, tools: &[ShellTool]) -> Step {
    let text = body.to_string();
    let newest = text.split(ORDER).skip(1).filter_map(|rest| rest.get(..1)?.parse().ok()).max();
    // Codex's request for a title quotes the prompt and offers tools, but wants its reply in a format.
    let due = newest.filter(|number| !text.contains(&command(*number)) && body["text"]["format"].is_null());
    let offered = tools.iter().find(|(name, _)| text.contains(&format!(r#""name":"{name}""#)));
    match due.zip(offered) {
        Some((number, (name, input))) => {
            Step::Call { id: format!("call_{number}"), name, input: input(&command(number)) }
        }
        None => Step::Say("done"),
    }
}
