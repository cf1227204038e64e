//! The handshake, and starting or loading a session.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};

use super::settings::Settings;
use super::state::Acp;
use crate::Launch;
use crate::headless::{Peer, RpcError};
use live_os::env;

const VERSION: i64 = 1;
pub const AUTH_REQUIRED: i64 = -32000;
/// How long a program that may not speak ACP at all gets to answer `initialize`.
const UNKNOWN_AGENT_TIMEOUT: Duration = Duration::from_secs(15);

impl Acp {
    /// Returns the agent's capabilities.
    fn initialize(&self, peer: &mut Peer) -> Result<Value> {
        let usual = peer.timeout;
        if !self.dialect.known && env::start_timeout()?.is_none() {
            peer.timeout = UNKNOWN_AGENT_TIMEOUT;
        }
        let client = json!({"name": "live", "version": env!("CARGO_PKG_VERSION")});
        let mut greet = || -> Result<Value> {
            let params = json!({"protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": client});
            let id = peer.request("initialize", params)?;
            let reply = peer.wait_for("initialize", |message| message["id"] == id)?;
            ensure!(reply.get("method").is_none(), "{} sent a request where an answer was due", peer.name());
            let mut result = RpcError::check(reply).context("initialize failed")?;
            let version = &result["protocolVersion"];
            ensure!(*version == VERSION, "the agent has protocol version {version}, and live has {VERSION}");
            Ok(result["agentCapabilities"].take())
        };
        let greeted = greet();
        peer.timeout = usual;
        greeted.map_err(|error| anyhow!("{error:#} (does {} speak ACP with these arguments?)", peer.name()))
    }

    pub(super) fn open_session(&mut self, peer: &mut Peer, launch: &Launch) -> Result<()> {
        let capabilities = self.initialize(peer)?;
        self.enter_session(peer, launch, launch.resume.as_deref(), &capabilities)
    }

    /// Starts a session, or loads the one in `resume`.
    pub(super) fn enter_session(
        &mut self,
        peer: &mut Peer,
        launch: &Launch,
        resume: Option<&str>,
        capabilities: &Value,
    ) -> Result<()> {
        let mut params = json!({"cwd": launch.cwd.to_string_lossy(), "mcpServers": self.dialect.mcp_servers});
        let method = match resume {
            None => "session/new",
            Some(id) => {
                params["sessionId"] = id.into();
                let resumes = capabilities["sessionCapabilities"]["resume"].is_object();
                ensure!(resumes || capabilities["loadSession"] == true, "{} cannot resume a session", peer.name());
                if resumes { "session/resume" } else { "session/load" }
            }
        };
        let id = peer.request(method, params)?;
        // A loaded session is first replayed, and the log has its turns already.
        let response = peer.wait_past(
            method,
            |message| message["id"] == id && message.get("method").is_none(),
            |message| {
                message["method"] == "session/update"
                    && message["params"]["update"]["sessionUpdate"] != "available_commands_update"
            },
        )?;
        let opened = RpcError::check(response).map_err(|error| self.explain(peer, "cannot open a session", &error))?;
        let session = resume.or(opened["sessionId"].as_str());
        self.settings = Settings::of(session.context("the agent gave its session no id")?);
        self.settings.learn(&opened);
        self.dialect.provider.map_or(Ok(()), |provider| self.settings.keep_provider(peer, provider))
    }

    pub(super) fn explain(&self, peer: &Peer, failed: &str, error: &anyhow::Error) -> anyhow::Error {
        if wants_sign_in(error) {
            let how = self.dialect.sign_in.map(|how| format!(" (run `{how}` to sign in)")).unwrap_or_default();
            return peer.fault(&format!("is not signed in{how}: {error}"));
        }
        peer.fault(&format!("{failed}: {error}"))
    }
}

pub fn wants_sign_in(error: &anyhow::Error) -> bool {
    error.downcast_ref::<RpcError>().is_some_and(|refusal| refusal.code == AUTH_REQUIRED)
}
