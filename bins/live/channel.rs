//! `live-channel`: an MCP server with one tool, by which an agent fetches its session's messages.

use std::io::{ErrorKind, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use live_os::home::Home;
use live_os::lock::Lock;
use live_os::{env, lines, program};
use live_store::{Message, Store};
use serde_json::{Value, json};

const TOOL: &str = "poll_viewer_messages";
const INSTRUCTIONS: &str = "People follow this session and may send messages. Call poll_viewer_messages after each \
    step of your work and before you end your turn, and treat what it returns as the user's words.";
/// Newest first. The first has no handshake: each request names it.
const PROTOCOLS: [&str; 5] = ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;
const UNSUPPORTED_PROTOCOL: i64 = -32022;

const EXAMPLES: &str = r#"It serves the session in LIVE_SESSION, so the client must pass that variable on, and LIVE_HOME if it is set.
With LIVE_CHANNEL=0 it offers no tool.

Examples:
  {"mcpServers": {"liveshortly": {"command": "live-channel"}}}     in a client's settings
  echo '{"jsonrpc":"2.0","id":1,"method":"tools/list"}' | live-channel"#;

/// Serve the MCP tool poll_viewer_messages on stdin and stdout.
#[derive(Parser)]
#[command(name = "live-channel", version, after_help = EXAMPLES)]
struct Cli;

pub fn main() -> ExitCode {
    Cli::parse();
    program::exit(serve().map(|()| 0))
}

fn serve() -> Result<()> {
    // If this fails, so does a poll, and it says why.
    let _listening = env::channel_enabled().then(announce);
    let mut stdin = std::io::stdin().lock();
    loop {
        let request = match lines::read_line(&mut stdin) {
            Ok(None) => return Ok(()),
            Ok(Some(line)) if line.trim_ascii().is_empty() => continue,
            Ok(Some(line)) => live_model::json::parse(&line).map_err(|error| error.to_string()),
            Err(error) if error.kind() == ErrorKind::InvalidData => Err(error.to_string()),
            Err(error) => return Err(error).context("cannot read stdin"),
        };
        match request {
            Ok(request) if request.is_object() => handle(&request)?,
            Ok(_) => refuse(&Value::Null, INVALID_REQUEST, "A line holds one request, as an object")?,
            Err(why) => refuse(&Value::Null, PARSE_ERROR, &why)?,
        }
    }
}

fn handle(request: &Value) -> Result<()> {
    let (Some(id), Some(method)) = (request.get("id"), request["method"].as_str()) else { return Ok(()) };
    let (params, enabled) = (&request["params"], env::channel_enabled());
    let named = params["_meta"].get("io.modelcontextprotocol/protocolVersion");
    if let Some(unknown) = named.filter(|named| !PROTOCOLS.iter().any(|known| *named == known)) {
        let data = json!({"supported": PROTOCOLS, "requested": unknown});
        let error = json!({"code": UNSUPPORTED_PROTOCOL, "message": "Unsupported protocol version", "data": data});
        return send(id, "error", error);
    }
    let mut about = json!({"capabilities": {"tools": {}}, "instructions": if enabled { INSTRUCTIONS } else { "" }});
    match method {
        "initialize" => {
            let protocol = PROTOCOLS[1..].iter().find(|known| params["protocolVersion"] == **known);
            about["protocolVersion"] = json!(protocol.unwrap_or(&PROTOCOLS[1]));
            about["serverInfo"] = identity();
            send(id, "result", about)
        }
        "server/discover" => {
            about["supportedVersions"] = json!(PROTOCOLS);
            respond(id, uncached(about))
        }
        "ping" => send(id, "result", json!({})),
        "tools/list" => {
            let schema = json!({"type": "object", "properties": {}});
            let tool = json!({"name": TOOL, "description": INSTRUCTIONS, "inputSchema": schema});
            respond(id, uncached(json!({"tools": Vec::from_iter(enabled.then_some(tool))})))
        }
        "tools/call" if enabled && params["name"] == TOOL => poll(id),
        "tools/call" => refuse(id, INVALID_PARAMS, "Unknown tool"),
        _ => refuse(id, METHOD_NOT_FOUND, "Method not found"),
    }
}

fn poll(id: &Value) -> Result<()> {
    let say =
        |text: &str, failed: bool| respond(id, json!({"content": [{"type": "text", "text": text}], "isError": failed}));
    let (store, session, messages) = match claim() {
        Ok(claimed) => claimed,
        Err(error) => return say(&format!("live: {error:#}"), true),
    };
    let text = messages.iter().map(Message::signed).collect::<Vec<_>>().join("\n\n");
    let said = say(if messages.is_empty() { "No new messages." } else { &text }, false);
    if said.is_ok() {
        return store.record(&session, messages.iter().map(|message| message.delivered().into()).collect());
    }
    messages.iter().try_for_each(|message| store.requeue_message(&session, &message.id)).and(said)
}

fn open() -> Result<(Store, String)> {
    let session = env::session().context("LIVE_SESSION is not set: run the agent under `live`")?;
    Ok((Store::open(&Home::from_env()?)?, session))
}

/// Takes the lock that tells a plain command's keeper to leave messages queued for us.
fn announce() -> Result<Option<Lock>> {
    let (store, session) = open()?;
    Lock::take(&store.home().channel_lock(&session), Duration::from_millis(100))
}

fn claim() -> Result<(Store, String, Vec<Message>)> {
    let (store, session) = open()?;
    let messages = store.claim_messages(&session, usize::MAX)?;
    Ok((store, session, messages))
}

/// What is offered depends on the environment, so no client should keep it for another run.
fn uncached(mut result: Value) -> Value {
    (result["ttlMs"], result["cacheScope"]) = (0.into(), "private".into());
    result
}

fn identity() -> Value {
    json!({"name": "live-channel", "version": env!("CARGO_PKG_VERSION")})
}

fn respond(id: &Value, mut result: Value) -> Result<()> {
    result["resultType"] = "complete".into();
    result["_meta"] = json!({"io.modelcontextprotocol/serverInfo": identity()});
    send(id, "result", result)
}

fn refuse(id: &Value, code: i64, message: &str) -> Result<()> {
    send(id, "error", json!({"code": code, "message": message}))
}

fn send(id: &Value, outcome: &str, content: Value) -> Result<()> {
    Ok(writeln!(std::io::stdout(), "{}", json!({"jsonrpc": "2.0", "id": id, outcome: content}))?)
}
