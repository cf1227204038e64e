//! A session behind a link, reached over HTTP.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use live_model::proof::Challenge;
use live_model::rule::Scope;
use live_model::slash::SlashCommand;
use live_model::text;
use live_model::trust::Trust;
use live_os::sync::locked;
use live_store::{Decision, Order, Refusal, Role};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::{Request, StatusCode};

use super::link::{Link, is_id};
use super::pinned;
use super::source::{HISTORY, Range, Source, Update};

/// How long the server holds a request for events. With [`SLACK`], a stall shows within 15 seconds.
const WAIT: Duration = Duration::from_secs(10);
const SLACK: Duration = Duration::from_secs(5);
const BODY_TIMEOUT: Duration = Duration::from_secs(120);
/// Room for a page of events that ends in the largest one, and for that one again as an open request.
const MAX_REPLY_BYTES: u64 = 512 << 20;

type Reply = (StatusCode, Vec<u8>);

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
    /// Sent in the token's place. It is dropped when a request fails, since the port may have changed hands.
    pass: Mutex<Option<String>>,
}

impl Remote {
    pub fn connect(link: Link) -> Result<Self> {
        let mut config = Agent::config_builder().http_status_as_error(false).max_redirects(0);
        config = config.timeout_resolve(Some(WAIT)).timeout_connect(Some(WAIT)).timeout_send_request(Some(WAIT));
        config = config.timeout_send_body(Some(BODY_TIMEOUT)).timeout_recv_body(Some(BODY_TIMEOUT));
        config = config.timeout_recv_response(Some(WAIT + SLACK));
        // Bypass any HTTP proxy for loopback and Wi-Fi links, which it could not reach.
        let config = if link.is_loopback || link.fingerprint.is_some() { config.proxy(None) } else { config }.build();
        let agent = match &link.fingerprint {
            Some(fingerprint) => pinned::agent(config, fingerprint)?,
            None => config.into(),
        };
        let mut server = Server { link, agent, pass: Mutex::default() };
        if let Some(code) = &server.link.code {
            server.require_proof(code)?;
            let body = json!({ "code": code, "name": "live join" });
            let signed_in: Value = server.parse(server.send("POST", "sign-in", None, Some(&body))?)?;
            server.link.token = signed_in["token"].as_str().map(Into::into);
        }
        Ok(Self { me: server.call("GET", "me", None)?, server })
    }

    fn post(&self, path: &str, body: Value) -> Result<()> {
        self.server.call::<IgnoredAny>("POST", path, Some(body)).map(drop)
    }

    /// A list of the session's, from the route and the field of this name.
    fn list<T: DeserializeOwned>(&self, name: &str, query: &str) -> Result<Vec<T>> {
        let mut reply: Value = self.server.call("GET", &self.session_path(&format!("{name}{query}")), None)?;
        Ok(serde_json::from_value(reply.get_mut(name).map(Value::take).unwrap_or_default())?)
    }

    fn session_path(&self, rest: &str) -> String {
        format!("sessions/{}/{rest}", self.server.link.session)
    }
}

fn request_path(request: &str, rest: &str) -> Result<String> {
    ensure!(is_id(request), "the request has no usable id");
    Ok(format!("requests/{request}/{rest}"))
}

impl Server {
    fn call<T: DeserializeOwned>(&self, method: &str, path: &str, body: Option<Value>) -> Result<T> {
        let attempt = || {
            let reply = self.send(method, path, Some(&self.pass()?), body.as_ref());
            if !reply.as_ref().is_ok_and(|(status, _)| status.is_success()) {
                *locked(&self.pass) = None;
            }
            reply
        };
        match attempt()? {
            // The server has restarted, and did nothing with this request.
            (StatusCode::PRECONDITION_FAILED, _) => self.parse(attempt()?),
            reply => self.parse(reply),
        }
    }

    fn pass(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Issued {
            pass: String,
        }
        if let Some(pass) = locked(&self.pass).clone() {
            return Ok(pass);
        }
        let token = self.link.token.as_deref().context("the server gave no token")?;
        self.require_proof(token)?;
        let Issued { pass } = self.parse(self.send("POST", "pass", Some(token), Some(&json!({})))?)?;
        Ok(locked(&self.pass).insert(pass).clone())
    }

    /// Call this before sending a secret.
    fn require_proof(&self, secret: &str) -> Result<()> {
        let (challenge, expected) = Challenge::new(secret)?;
        let reply = self.send("POST", "proof", None, Some(&json!(challenge)))?;
        let is_proven = reply.0 != StatusCode::NOT_FOUND && self.parse::<Value>(reply)?["proof"] == expected;
        ensure!(
            is_proven,
            "{} is not the server that made this link, or runs an older live; the link's secret was not sent",
            self.link.origin
        );
        Ok(())
    }

    fn send(&self, method: &str, path: &str, bearer: Option<&str>, body: Option<&Value>) -> Result<Reply> {
        let origin = &self.link.origin;
        let mut request = Request::builder().method(method).uri(format!("{origin}/api/{path}"));
        if let Some(bearer) = bearer {
            request = request.header("Authorization", format!("Bearer {bearer}"));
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
        reply.with_context(|| format!("cannot reach {origin}"))
    }

    fn parse<T: DeserializeOwned>(&self, (status, reply): Reply) -> Result<T> {
        let origin = &self.link.origin;
        if status.is_success() {
            return serde_json::from_slice(&reply).with_context(|| format!("{origin} does not answer as live does"));
        }
        let said = serde_json::from_slice::<Value>(&reply)
            .ok()
            .and_then(|json| Some(text::one_line(json["error"].as_str()?, 300)));
        match said {
            // Any other failure may be a proxy's or a tunnel's, and may be temporary.
            Some(reason) if status.is_client_error() && status != 429 => bail!(Refusal::Invalid(reason)),
            said => bail!("{origin} answered {}", said.unwrap_or(status.to_string())),
        }
    }
}

impl Source for Remote {
    fn name(&self) -> &str {
        &self.me.name
    }

    fn role(&self) -> Role {
        self.me.role
    }

    fn read(&self, range: Range) -> Result<Update> {
        let query = match range {
            Range::Latest => format!("events?last={HISTORY}"),
            Range::After { seq, wait } => {
                format!("events?after={seq}&wait={}", if wait { WAIT.as_secs() } else { 0 })
            }
        };
        self.server.call("GET", &self.session_path(&query), None)
    }

    fn answer(&self, request: &str, decision: Decision) -> Result<()> {
        let Decision { answer, reason, answers, offer, trust, scope } = decision;
        let body = json!({ "answer": answer, "reason": reason, "answers": answers, "offer": offer, "trust": trust, "scope": scope });
        self.post(&request_path(request, "answer")?, body)
    }

    fn extend(&self, request: &str) -> Result<()> {
        self.post(&request_path(request, "extend")?, json!({}))
    }

    fn retry(&self) -> Result<()> {
        self.post(&self.session_path("retry"), json!({}))
    }

    fn set_trust(&self, level: Trust, scope: Scope) -> Result<()> {
        self.post(&self.session_path("trust"), json!({ "trust": level, "scope": scope }))
    }

    fn send(&self, id: &str, text: &str) -> Result<()> {
        self.post(&self.session_path("messages"), json!({ "id": id, "text": text }))
    }

    fn order(&self, order: &Order) -> Result<()> {
        let (route, body) = match order {
            Order::Interrupt => ("interrupt", json!({})),
            Order::Model { name } => ("model", json!({ "name": name })),
            Order::Effort { level } => ("effort", json!({ "level": level })),
            Order::Command { text } => ("commands", json!({ "text": text })),
            Order::Plan { on } => ("plan", json!({ "on": on })),
            Order::Stop => ("stop", json!({})),
        };
        self.post(&self.session_path(route), body)
    }

    fn commands(&self) -> Result<Vec<SlashCommand>> {
        self.list("commands", "")
    }

    fn file_names(&self, query: &str) -> Result<Vec<String>> {
        self.list("files", &format!("?q={}", utf8_percent_encode(query, NON_ALPHANUMERIC)))
    }

    /// A code was traded for a device's token, which is stored nowhere and so is of no use afterwards.
    fn leave(&self) {
        if self.server.link.code.is_some() && is_id(&self.me.id) {
            let _ = self.server.call::<IgnoredAny>("DELETE", &format!("access/{}", self.me.id), None);
        }
    }
}
