//! A client of the HTTP API.

use serde_json::Value;
use ureq::http::Request;

use super::{DEADLINE, Running, World, field};

#[derive(Clone)]
pub struct Client {
    pub url: String,
    pub token: Option<String>,
    pub agent: ureq::Agent,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub bytes: Vec<u8>,
}

impl World {
    /// A client with the owner's token. It starts the server if need be.
    #[track_caller]
    pub fn owner(&self) -> Client {
        let printed = self.try_live(&["token", "--json"]).json().remove(0);
        Client::new(field(&printed, "url"), Some(field(&printed, "token")))
    }

    /// Starts `live daemon` for the project, and gives it with the owner's client.
    #[track_caller]
    pub fn daemon(&self) -> (Running, Client) {
        let daemon = self.spawn(&["live", "daemon", "--dir", "."]);
        daemon.wait_for_text("serving");
        (daemon, self.owner())
    }

    /// What `live share --json` prints for a guest of this session, who is named `guest`.
    #[track_caller]
    pub fn share(&self, session: &str, role: &str) -> Value {
        self.try_live(&["share", session, "--role", role, "--name", "guest", "--json"]).json().remove(0)
    }
}

impl Client {
    pub fn new(url: &str, token: Option<&str>) -> Self {
        Self { url: url.into(), token: token.map(Into::into), agent: Self::config().build().into() }
    }

    pub fn config() -> ureq::config::ConfigBuilder<ureq::typestate::AgentScope> {
        ureq::Agent::config_builder().proxy(None).http_status_as_error(false).timeout_global(Some(DEADLINE))
    }

    /// The same server, with another token or none.
    pub fn with_token(&self, token: Option<&str>) -> Self {
        Self { token: token.map(Into::into), ..self.clone() }
    }

    pub fn try_send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> anyhow::Result<Response> {
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let mut response = match method {
            "GET" | "HEAD" | "DELETE" => self.agent.run(request.body(())?)?,
            _ => self.agent.run(request.body(body)?)?,
        };
        let bytes = response.body_mut().with_config().limit(u64::MAX).read_to_vec()?;
        Ok(Response { status: response.status().as_u16(), headers: response.headers().clone(), bytes })
    }

    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: Value) -> Response {
        self.try_send(method, path, &[], body.to_string().as_bytes()).unwrap()
    }

    /// A request that must succeed, and its JSON.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.send("GET", path, Value::Null).ok()
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        self.send("POST", path, body).ok()
    }
}

impl Response {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into()
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text());
        serde_json::from_slice(&self.bytes).unwrap()
    }

    /// Asserts this status, with an error that holds `cause`.
    #[track_caller]
    pub fn refused(self, status: u16, cause: &str) {
        assert!(self.status == status && self.text().contains(cause), "{} {}", self.status, self.text());
    }
}
