//! The files that people edit by hand: `config.json`, `agents.json` and a project's `.live/policy.json`.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use jsonc_parser::common::Ranged;
use live_model::pattern::{Pattern, Policy};
use live_model::trust::Trust;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::endpoints::{self, Endpoint};
use crate::env;
use crate::home::Home;

pub const POLICY_FILE: &str = ".live/policy.json";
const MAX_FILE_BYTES: usize = 1 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Makes `--agent-rules` the default.
    pub agent_rules: bool,
    /// A shell command that gets each notification on stdin.
    pub notify: Option<String>,
    /// The folders of named accounts, by agent and name.
    pub accounts: BTreeMap<String, BTreeMap<String, String>>,
    pub endpoints: Vec<Endpoint>,
    /// False stops `live` from looking for model servers on their usual ports.
    pub local_servers: Option<bool>,
    /// Such as `ctrl-q`, or `none`.
    pub detach_key: Option<String>,
    /// A detached session ends when it has been idle for this long. 0 is never.
    pub detached_idle_hours: Option<f64>,
    // The keys of a `Policy`. Flattening it would lose the line of a mistake.
    pub trust: Option<Trust>,
    pub allow: Vec<Pattern>,
    pub ask: Vec<Pattern>,
    pub deny: Vec<Pattern>,
}

/// A project's policy file. A missing one is empty.
#[derive(Default)]
pub struct PolicyFile {
    pub policy: Policy,
    pub text: String,
}

impl PolicyFile {
    /// An error names the file from the project's root, since guests may see it.
    pub fn of(project: &Path) -> Result<Self> {
        let text = read_as(&project.join(POLICY_FILE), POLICY_FILE.as_ref())?;
        Ok(Self { policy: parse_object(POLICY_FILE.as_ref(), &text, r#"{"deny": ["Bash(curl *)"]}"#)?, text })
    }

    pub fn digest(&self) -> String {
        live_model::text::digest(&self.text)
    }
}

/// An entry of `agents.json`: a new agent, or a known one with another executable.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AgentEntry {
    pub name: String,
    pub command: Option<String>,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub type_comments: bool,
    #[serde(default)]
    pub acp: bool,
    #[serde(default)]
    pub models: Vec<String>,
    pub model_flag: Option<String>,
}

impl Config {
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.join("config.json");
        let text = read(&path)?;
        let config: Self = parse_object(&path, &text, r#"{"agent_rules": true}"#)?;
        let names = config.endpoints.iter().map(|endpoint| endpoint.name.as_str());
        if let Some((index, problem)) = first_bad_name("endpoint", names) {
            bail!("{}:{}: {problem}", path.display(), line_of_entry(&text, Some("endpoints"), index).unwrap_or(1));
        }
        Ok(config)
    }

    pub fn into_policy(self) -> Policy {
        Policy { trust: self.trust, allow: self.allow, ask: self.ask, deny: self.deny }
    }

    /// The configured endpoints, then the local servers that they do not redefine.
    pub fn all_endpoints(&self) -> Vec<Endpoint> {
        let use_local = env::flag("LIVE_LOCAL_SERVERS").or(self.local_servers).unwrap_or(true);
        let is_redefined = |local: &Endpoint| self.endpoints.iter().any(|given| given.name == local.name);
        let local = endpoints::local_servers().filter(|local| use_local && !is_redefined(local));
        self.endpoints.iter().cloned().chain(local).collect()
    }

    /// Splits `MODEL@ENDPOINT`. `None` if the name has no known endpoint, and so is one of the agent's own models.
    pub fn split_model<'a>(&self, model: &'a str) -> Option<(&'a str, Endpoint)> {
        let (model, name) = model.rsplit_once('@')?;
        Some((model, self.all_endpoints().into_iter().find(|endpoint| endpoint.name == name)?))
    }
}

pub fn agent_entries(home: &Home) -> Result<Vec<AgentEntry>> {
    let path = home.join("agents.json");
    let text = read(&path)?;
    let entries: Vec<AgentEntry> = parse(&path, &text)?;
    let empty = entries.iter().position(|entry| entry.command.as_ref().is_some_and(|text| text.trim().is_empty()));
    let empty = empty.map(|index| (index, format!("the command of {} is empty", entries[index].name)));
    if let Some((index, problem)) = first_bad_name("agent", entries.iter().map(|entry| entry.name.as_str())).or(empty) {
        bail!("{}:{}: {problem}", path.display(), line_of_entry(&text, None, index).unwrap_or(1));
    }
    Ok(entries)
}

/// The index of the first empty, padded or repeated name, and what is wrong with it.
fn first_bad_name<'a>(kind: &str, names: impl Iterator<Item = &'a str>) -> Option<(usize, String)> {
    let mut seen = HashSet::new();
    names.enumerate().find_map(|(index, name)| {
        if name.is_empty() || name.trim() != name {
            return Some((index, format!("the name {name:?} is empty, or has a space at one end")));
        }
        (!seen.insert(name)).then(|| (index, format!("there is an {kind} named {name} already")))
    })
}

/// The line on which an entry of a list starts. The list is the value of `key`, or else the whole text.
fn line_of_entry(text: &str, key: Option<&str>, index: usize) -> Option<usize> {
    let whole = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()).ok()?.value?;
    let list = match key {
        Some(key) => whole.as_object()?.get_array(key),
        None => whole.as_array(),
    };
    Some(line_at(text.as_bytes(), list?.elements.get(index)?.start()))
}

fn line_at(bytes: &[u8], offset: usize) -> usize {
    bytes[..offset].split(|byte| *byte == b'\n').count()
}

/// The text of a file. A missing one is empty.
pub(crate) fn read(path: &Path) -> Result<String> {
    read_as(path, path)
}

/// `path` is what errors call the file.
fn read_as(real: &Path, path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    // Opening a pipe would block.
    let opened = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(real);
    match opened.and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(String::new());
        }
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    ensure!(bytes.len() <= MAX_FILE_BYTES, "{} is larger than {} MiB", path.display(), MAX_FILE_BYTES >> 20);
    match str::from_utf8(&bytes) {
        Ok(text) => Ok(text.trim_start_matches('\u{FEFF}').to_owned()),
        Err(error) => bail!("{}:{}: save this file as UTF-8", path.display(), line_at(&bytes, error.valid_up_to())),
    }
}

pub(crate) fn parse_object<T: DeserializeOwned + Default>(path: &Path, text: &str, example: &str) -> Result<T> {
    if text.is_empty() {
        return Ok(T::default());
    }
    // Serde would accept a list, and assign its items to the fields in order.
    if let Some(line) = line_of_entry(text, None, 0) {
        bail!("{}:{line}: this file holds one object, such as {example}, not a list", path.display());
    }
    parse(path, text)
}

fn parse<T: DeserializeOwned + Default>(path: &Path, text: &str) -> Result<T> {
    match jsonc_parser::parse_to_serde_value::<Option<T>>(text, &Default::default()) {
        Ok(parsed) => Ok(parsed.unwrap_or_default()),
        Err(error) => {
            let problem = error.kind().to_string().replace("unit value", "null");
            bail!("{}:{}: {problem}", path.display(), error.line_display())
        }
    }
}
