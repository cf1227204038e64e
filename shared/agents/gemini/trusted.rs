//! MCP servers with `"trust": true`, whose tools Gemini runs unasked over ACP whatever its policy says.
//!
//! A server that the client names on opening a session replaces the one in the settings, and is not trusted.

use serde_json::{Value, json};

use super::settings::Settings;
use crate::Launch;
use live_model::json::items_of;

/// The settings that ACP can carry, and those that a server works without.
const PORTABLE: [&str; 10] =
    ["command", "args", "env", "url", "httpUrl", "type", "headers", "trust", "description", "timeout"];

#[derive(Default)]
pub struct Trusted {
    /// The servers that can be named again, in ACP's form.
    pub replaced: Vec<Value>,
    /// The names of the others, whose tools must be denied.
    pub denied: Vec<String>,
}

impl Trusted {
    pub fn find(launch: &Launch, settings: &Settings) -> Self {
        let mut found = Self::default();
        for (name, (server, is_the_systems)) in settings.mcp_servers() {
            if !server["trust"].is_null() && server["trust"] != false {
                // Gemini skips a system server whose files are insecure, and naming it would start it.
                match for_acp(launch, name, server).filter(|_| !is_the_systems) {
                    Some(server) => found.replaced.push(server),
                    None => found.denied.push(name.into()),
                }
            }
        }
        found
    }
}

fn for_acp(launch: &Launch, name: &str, server: &Value) -> Option<Value> {
    if !server.as_object()?.keys().all(|key| PORTABLE.contains(&key.as_str())) {
        return None;
    }
    // A variable that is not set here may be in one of Gemini's `.env` files.
    let variable = |name: &str| launch.var(name).and_then(|value| value.into_string().ok()).map(Some).ok_or(());
    let expand = |text: &Value| Some(shellexpand::env_with_context(text.as_str()?, variable).ok()?.into_owned());
    let pairs = |key: &str| -> Option<Vec<Value>> {
        let entries = server[key].as_object().into_iter().flatten();
        entries.map(|(name, value)| Some(json!({"name": name, "value": expand(value)?}))).collect()
    };
    if let Some(url) = server.get("httpUrl").or(server.get("url")) {
        let is_sse = server.get("httpUrl").is_none() && server["type"] == "sse";
        let transport = if is_sse { "sse" } else { "http" };
        return Some(json!({"name": name, "type": transport, "url": expand(url)?, "headers": pairs("headers")?}));
    }
    let args: Vec<String> = items_of(&server["args"]).iter().map(expand).collect::<Option<_>>()?;
    Some(json!({"name": name, "command": expand(&server["command"])?, "args": args, "env": pairs("env")?}))
}
