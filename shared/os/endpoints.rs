//! Local model servers and custom endpoints. One of their models is written `MODEL@ENDPOINT`.

use std::net::IpAddr;

use anyhow::{Context, Result};
use http::Uri;
use serde::{Deserialize, Serialize};

use crate::env;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Api {
    /// OpenAI's Chat Completions.
    Chat,
    /// OpenAI's Responses.
    Responses,
    Anthropic,
    Gemini,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    pub name: String,
    url: String,
    #[serde(default = "chat_only")]
    pub apis: Vec<Api>,
    /// The variable that holds its key.
    key_env: Option<String>,
    /// Its models, for a server that does not list them.
    #[serde(default)]
    pub models: Vec<String>,
}

fn chat_only() -> Vec<Api> {
    vec![Api::Chat]
}

/// The usual port of each local server. llama.cpp and MLX share theirs.
const LOCAL_SERVERS: &[(&str, u16, &[Api])] = &[
    ("ollama", 11434, &[Api::Chat, Api::Responses, Api::Anthropic]),
    ("lmstudio", 1234, &[Api::Chat, Api::Responses, Api::Anthropic]),
    ("llamacpp", 8080, &[Api::Chat]),
    ("mlx", 8080, &[Api::Chat]),
    ("vllm", 8000, &[Api::Chat, Api::Responses]),
];

impl Endpoint {
    /// The server's address without `/v1`, as Anthropic's and Google's clients want it.
    pub fn root(&self) -> &str {
        self.url.trim_end_matches('/').trim_end_matches("/v1")
    }

    /// The base of its OpenAI API: the address as given if it has a path, and otherwise `/v1`.
    pub fn openai_base(&self) -> String {
        let url = self.url.trim_end_matches('/');
        if url.matches('/').count() > 2 { url.into() } else { format!("{url}/v1") }
    }

    pub fn is_local(&self) -> bool {
        self.url.parse().is_ok_and(|address| is_loopback(&address))
    }

    /// Its API key, or else a placeholder, so that an agent never falls back to sending the user's own key.
    pub fn key(&self) -> Result<String> {
        let Some(variable) = &self.key_env else { return Ok("none".into()) };
        env::text(variable).with_context(|| format!("the endpoint {} needs its key in {variable}", self.name))
    }
}

/// The local servers on their usual ports.
pub(crate) fn local_servers() -> impl Iterator<Item = Endpoint> {
    LOCAL_SERVERS.iter().map(|&(name, port, apis)| Endpoint {
        name: name.into(),
        url: format!("http://127.0.0.1:{port}"),
        apis: apis.into(),
        key_env: None,
        models: Vec::new(),
    })
}

/// Whether a URL points at this machine. Such a request must bypass any HTTP proxy.
pub fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_loopback_host_is_local() {
        let is_local = |host: &str| {
            let given = serde_json::json!({"name": "it", "url": format!("http://{host}/v1")});
            serde_json::from_value::<Endpoint>(given).unwrap().is_local()
        };
        assert!(["localhost:1", "127.0.0.2", "[::1]:1"].into_iter().all(is_local));
        assert!(!["localhost.example.com", "127.example.com", "localhost@example.com"].into_iter().any(is_local));
    }
}
