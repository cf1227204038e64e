//! A session behind a link, reached over HTTP.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use live::store::{Decision, Refusal, Role};
use live::text;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::Request;

use super::link::{Link, is_id};
use super::pinned;
use super::source::{HISTORY, Source, Stretch, Update};

/// How long the server holds a request for events. With [`SLACK`], a stall shows within 15 seconds.
const WAIT: Duration = Duration::from_secs(10);
const SLACK: Duration = Duration::from_secs(5);
const BODY_PATIENCE: Duration = Duration::from_secs(120);
/// Room for a page of events that ends in the largest one, and for that one again as an open request.
const MAX_REPLY_BYTES: u64 = 512 << 20;

#[derive(Deserialize)]
struct Me {
    id: String,
    name: String,
    role: Role,
}

pub struct Remote {
    server: Server,
    me: Me,
}

struct Server {
    link: Link,
    agent: Agent,
}

impl Remote {
    pub fn connect(link: Link) -> Result<Self> {
        let mut config = Agent::config_builder().http_status_as_error(false).max_redirects(0);
        config = config.timeout_resolve(Some(WAIT)).timeout_connect(Some(WAIT)).timeout_send_request(Some(WAIT));
        config = config.timeout_send_body(Some(BODY_PATIENCE)).timeout_recv_body(Some(BODY_PATIENCE));
        config = config.timeout_recv_response(Some(WAIT + SLACK));
        // A proxy can reach neither this machine nor its Wi-Fi.
        let config = if link.is_loopback || link.fingerprint.is_some() { config.proxy(None) } else { config }.build();
        let agent = match &link.fingerprint {
            Some(fingerprint) => pinned::agent(config, fingerprint)?,
            None => config.into(),
        };
        let mut server = Server { link, agent };
        if let Some(code) = &server.link.code {
            let signed_in: Value =
                server.call("POST", "sign-in", Some(json!({ "code": code, "name": "live join" })))?;
            server.link.token = signed_in["token"].as_str().map(Into::into);
        }
        Ok(Self { me: server.call("GET", "me", None)?, server })
    }

    fn post(&self, path: &str, body: Value) -> Result<()> {
        self.server.call::<IgnoredAny>("POST", path, Some(body)).map(drop)
    }

    fn session_path(&self, rest: &str) -> String {
        format!("sessions/{}/{rest}", self.server.link.session)
    }
}

impl Server {
    fn call<T: DeserializeOwned>(&self, method: &str, path: &str, body: Option<Value>) -> Result<T> {
        let origin = &self.link.origin;
        let mut request = Request::builder().method(method).uri(format!("{origin}/api/{path}"));
        if let Some(token) = &self.link.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let sent = match body {
            Some(body) => self.agent.run(request.header("Content-Type", "application/json").body(body.to_string())?),
            None => self.agent.run(request.body(())?),
        };
        let reply = sent.and_then(|mut response| {
            Ok((response.status(), response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec()?))
        });
        if let Err(ureq::Error::BodyExceedsLimit(_)) = reply {
            bail!("{origin} sent a reply of more than {} MiB", MAX_REPLY_BYTES >> 20);
        }
        let (status, reply) = reply.with_context(|| format!("cannot reach {origin}"))?;
        if status.is_success() {
            return serde_json::from_slice(&reply).with_context(|| format!("{origin} does not answer as live does"));
        }
        let said = serde_json::from_slice::<Value>(&reply)
            .ok()
            .and_then(|json| Some(text::one_line(json["error"].as_str()?, 300)));
        match said {
            // Any other failure may be a proxy's or a tunnel's, and may pass.
            Some(reason) if status.is_client_error() && status != 429 => bail!(Refusal::Invalid(reason)),
            said => bail!("{origin} answered {}", said.unwrap_or(status.to_string())),
        }
    }
}

impl Source for Remote {
    fn name(&self) -> &str {
        &self.me.name
    }

    fn has_a_say(&self) -> bool {
        self.me.role != Role::Viewer
    }

    fn read(&self, stretch: Stretch) -> Result<Update> {
        let query = match stretch {
            Stretch::Latest => format!("events?last={HISTORY}"),
            Stretch::After { seq, wait } => {
                format!("events?after={seq}&wait={}", if wait { WAIT.as_secs() } else { 0 })
            }
        };
        self.server.call("GET", &self.session_path(&query), None)
    }

    fn answer(&self, request: &str, decision: Decision) -> Result<()> {
        ensure!(is_id(request), "the request has no usable id");
        let body = json!({ "answer": decision.answer, "reason": decision.reason, "answers": decision.answers });
        self.post(&format!("requests/{request}/answer"), body)
    }

    fn send(&self, id: &str, text: &str) -> Result<()> {
        self.post(&self.session_path("messages"), json!({ "id": id, "text": text }))
    }

    fn interrupt(&self) -> Result<()> {
        self.post(&self.session_path("interrupt"), json!({}))
    }

    /// A code was traded for a device's token, which is stored nowhere and so is of no use afterwards.
    fn leave(&self) {
        if self.server.link.code.is_some() && is_id(&self.me.id) {
            let _ = self.server.call::<IgnoredAny>("DELETE", &format!("access/{}", self.me.id), None);
        }
    }
}
