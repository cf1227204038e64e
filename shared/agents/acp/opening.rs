//! The handshake, and starting or loading a session.

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};

use super::settings::Settings;
use super::state::Acp;
use crate::Launch;
use crate::headless::{Peer, RpcError, Run};
use live_os::env;
use live_store::{Change, Gating};

const VERSION: i64 = 1;
const AUTH_REQUIRED: i64 = -32000;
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
        self.has_plugin = self.enter_session(peer, launch, launch.resume.as_deref(), &capabilities)?;
        Ok(())
    }

    /// Starts a session, or loads the one in `resume`. Returns whether our plugin has reported meanwhile.
    pub(super) fn enter_session(
        &mut self,
        peer: &mut Peer,
        launch: &Launch,
        resume: Option<&str>,
        capabilities: &Value,
    ) -> Result<bool> {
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
        let plugin_loaded = Cell::new(false);
        // A loaded session is first replayed, and the log has its turns already.
        let response = peer.wait_past(
            method,
            |message| {
                plugin_loaded.set(
                    plugin_loaded.get() || self.dialect.plugin_loaded.is_some_and(|loaded| message["method"] == loaded),
                );
                message["id"] == id && message.get("method").is_none()
            },
            |message| {
                message["method"] == "session/update"
                    && message["params"]["update"]["sessionUpdate"] != "available_commands_update"
            },
        )?;
        let opened = RpcError::check(response).map_err(|error| self.explain(peer, "cannot open a session", &error))?;
        let session = resume.or(opened["sessionId"].as_str());
        self.settings = Settings::of(session.context("the agent gave its session no id")?);
        self.settings.learn(&opened);
        self.dialect.provider.map_or(Ok(()), |provider| self.settings.keep_provider(peer, provider))?;
        Ok(plugin_loaded.get())
    }

    /// Without its plugin, an agent runs some calls unasked.
    pub(super) fn check_plugin(&self, run: &mut Run) -> Result<()> {
        if self.dialect.plugin_loaded.is_none() || self.has_plugin {
            return Ok(());
        }
        let cause = format!("{} did not load live's plugin, as happens with --pure", run.peer.name());
        ensure!(!run.launch.plan, "{cause}, so plan mode would not hold");
        run.launch.gating = Gating::Off;
        run.record(Change::Gating(Gating::Off));
        run.notice(format!("{cause}, so some calls run unasked: this session is not gated"));
        Ok(())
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
