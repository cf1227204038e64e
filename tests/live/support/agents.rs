//! Real agents with no account: their homes are set up to talk to a scripted model on loopback.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use super::{Running, World, agents_dir, finish, repository, wait_for};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    OpenCode,
}

impl Agent {
    /// Its command, and its script in `tests/tools/homes`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
        }
    }

    /// What its terminal shows once it takes a prompt.
    pub fn ready_text(self) -> &'static str {
        match self {
            Self::Claude => "❯",
            Self::Codex => "›",
            Self::Gemini => "Type your message",
            Self::OpenCode => "Ask anything",
        }
    }
}

/// A stand-in for a model's API, on a free port. `tests/tools/scripted-model` lists its directives.
pub struct ScriptedModel {
    pub port: u16,
    log: Mutex<RequestLog>,
    _server: Running,
}

/// A long session's requests take megabytes, so each is parsed only once.
struct RequestLog {
    file: BufReader<File>,
    unfinished_line: Vec<u8>,
    /// Each with the JSON of its body.
    requests: Vec<(Value, String)>,
}

impl ScriptedModel {
    pub fn start(world: &World) -> Self {
        Self::start_tool(world, "scripted-model")
    }

    /// The stand-in for Ollama's server. It also points the world's `ollama` at it.
    pub fn start_ollama(world: &mut World) -> Self {
        let model = Self::start_tool(world, "scripted-ollama");
        world.set("OLLAMA_HOST", format!("127.0.0.1:{}", model.port));
        model
    }

    fn start_tool(world: &World, tool: &str) -> Self {
        // `make test-latest` reads the offered tools from the requests.
        let folder = std::env::var_os("MODEL_LOGS").map_or_else(|| world.root.clone(), Into::into);
        let (file, log) = tempfile::Builder::new().prefix(tool).tempfile_in(folder).unwrap().keep().unwrap();
        // In our own environment, which a version manager's `python3` needs.
        let mut command = Command::new("python3");
        let server = Running::start(command.arg(repository().join("tests/tools").join(tool)).arg("0").arg(&log));
        let port = wait_for("the scripted model's port", || server.stdout().strip_suffix('\n')?.parse().ok());
        let log = RequestLog { file: BufReader::new(file), unfinished_line: Vec::new(), requests: Vec::new() };
        Self { port, log: Mutex::new(log), _server: server }
    }

    fn read_log(&self) -> MutexGuard<'_, RequestLog> {
        let mut log = self.log.lock().unwrap_or_else(PoisonError::into_inner);
        let RequestLog { file, unfinished_line: line, requests } = &mut *log;
        while file.read_until(b'\n', line).unwrap() > 0 && line.ends_with(b"\n") {
            let request: Value = serde_json::from_slice(&std::mem::take(line)).unwrap();
            let body = request["body"].to_string();
            requests.push((request, body));
        }
        log
    }

    /// The requests so far, each with its `path` and `body`.
    pub fn requests(&self) -> Vec<Value> {
        self.read_log().requests.iter().map(|(request, _)| request.clone()).collect()
    }

    /// Whether a request that holds `text` asked for the model `name`.
    pub fn was_asked_as(&self, name: &str, text: &str) -> bool {
        let named = |request: &Value| format!("{} {}", request["path"], request["body"]["model"]).contains(name);
        self.read_log().requests.iter().any(|(request, body)| named(request) && body.contains(text))
    }

    /// The body of the newest request whose JSON holds `text`.
    pub fn request_with(&self, text: &str) -> Option<Value> {
        self.request_with_all(&[text])
    }

    pub fn request_with_all(&self, texts: &[&str]) -> Option<Value> {
        let log = self.read_log();
        let found = log.requests.iter().rfind(|(_, body)| texts.iter().all(|text| body.contains(text)));
        found.map(|(request, _)| request["body"].clone())
    }

    /// Waits until `text` has reached the model, and gives the request's body.
    #[track_caller]
    pub fn wait_for_text(&self, text: &str) -> Value {
        wait_for(&format!("{text:?} to reach the model"), || self.request_with(text))
    }
}

impl World {
    /// Makes `agent` start in the project with no dialog. It has a model for as long as the result is kept.
    #[must_use]
    pub fn set_up(&mut self, agent: Agent) -> ScriptedModel {
        let model = ScriptedModel::start(self);
        self.set_up_with(agent, &model);
        model
    }

    /// The same, for a second agent that shares a model.
    pub fn set_up_with(&mut self, agent: Agent, model: &ScriptedModel) {
        let installed = agents_dir().join("node_modules/.bin").join(agent.name());
        assert!(installed.exists(), "{} is missing: run `make test`", installed.display());
        self.set_up_home(agent.name(), model);
    }

    #[must_use]
    pub fn set_up_copilot(&mut self) -> ScriptedModel {
        let (model, installed) = (ScriptedModel::start(self), agents_dir().join("copilot"));
        assert!(installed.is_dir(), "{} is missing: run `make test`", installed.display());
        self.write(self.home.join(".copilot/config.json"), json!({"trustedFolders": [self.project]}).to_string());
        self.write(self.home.join(".copilot/settings.json"), json!({"banner": "never"}).to_string());
        self.prepend_path(&installed.join("node_modules/.bin"))
            .set("COPILOT_PKG_CACHE_HOME", installed.join("unpacked"));
        self.set("COPILOT_PROVIDER_BASE_URL", format!("http://127.0.0.1:{}/v1", model.port));
        self.set("COPILOT_MODEL", "one").set("COPILOT_OFFLINE", "true").set("COPILOT_AUTO_UPDATE", "false");
        model
    }

    #[must_use]
    pub fn set_up_qwen(&mut self) -> ScriptedModel {
        let model = ScriptedModel::start(self);
        let url = format!("http://127.0.0.1:{}/v1", model.port);
        let sees = json!({"modalities": {"image": true}});
        let provider = |id| json!({"id": id, "baseUrl": url, "envKey": "OPENAI_API_KEY", "generationConfig": sees});
        let settings = json!({
            "$version": 4,
            "security": {"auth": {"selectedType": "openai"}},
            "model": {"name": "one"},
            "modelProviders": {"openai": [provider("one"), provider("two")]},
            // Otherwise Qwen writes this itself.
            "ui": {"autoModeAcknowledged": true},
            "privacy": {"usageStatisticsEnabled": false},
            "general": {"enableAutoUpdate": false},
            "tools": {"todoWrite": {"enabled": true}},
            "memory": {"enableManagedAutoMemory": false},
        });
        self.write(self.home.join(".qwen/settings.json"), settings.to_string());
        self.with_extra_programs().set("OPENAI_API_KEY", "test");
        model
    }

    #[must_use]
    pub fn set_up_pi(&mut self) -> ScriptedModel {
        let model = ScriptedModel::start(self);
        self.with_extra_programs().prepend_path(&agents_dir().join("pi/node_modules/.bin")).set_up_home("pi", &model);
        model
    }

    /// Puts `a.png` in the project, and gives its path.
    pub fn add_picture(&self) -> PathBuf {
        self.shell(&format!("'{}' png > a.png", repository().join("tests/tools/mcp-server").display())).ok();
        self.project.join("a.png")
    }

    /// Runs the script of this name in `tests/tools/homes`, and takes over the variables that it sets.
    pub fn set_up_home(&mut self, name: &str, model: &ScriptedModel) {
        let mut command = self.command("bash");
        command.args(["-c", r#". "$0" "$@" && env -u _ -u PWD -u OLDPWD -u SHLVL"#]);
        command.arg(repository().join("tests/tools/homes").join(name));
        let exported = finish(command.arg(model.port.to_string()).arg(&self.project), "").ok();
        for (name, value) in exported.lines().filter_map(|line| line.split_once('=')) {
            self.set(name, value);
        }
    }
}
