//! Local model servers and custom endpoints. One of their models is written `MODEL@ENDPOINT`.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::{env, http};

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
        self.url.parse().is_ok_and(|address| http::is_loopback(&address))
    }

    /// Its key. With none, a placeholder, so that an agent never sends it the user's own.
    pub fn key(&self) -> Result<String> {
        let Some(variable) = &self.key_env else { return Ok("none".into()) };
        env::text(variable).with_context(|| format!("the endpoint {} needs its key in {variable}", self.name))
    }
}

/// The endpoints of `config.json`, then the local servers that it does not redefine.
pub fn all(config: &Config) -> Vec<Endpoint> {
    let look = env::switch("LIVE_LOCAL_SERVERS").or(config.local_servers).unwrap_or(true);
    let mut endpoints = config.endpoints.clone();
    for &(name, port, apis) in LOCAL_SERVERS.iter().filter(|_| look) {
        if !endpoints.iter().any(|given| given.name == name) {
            let url = format!("http://127.0.0.1:{port}");
            endpoints.push(Endpoint { name: name.into(), url, apis: apis.into(), key_env: None, models: Vec::new() });
        }
    }
    endpoints
}

/// Splits `MODEL@ENDPOINT`. Any other name, with an `@` or not, is the agent's own.
pub fn split<'a>(config: &Config, model: &'a str) -> Option<(&'a str, Endpoint)> {
    let (model, name) = model.rsplit_once('@')?;
    Some((model, all(config).into_iter().find(|endpoint| endpoint.name == name)?))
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
