//! The files that people edit by hand: `config.json` and `agents.json`.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use jsonc_parser::common::Ranged;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::endpoints::{self, Endpoint};
use crate::env;
use crate::home::Home;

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
        // Serde would accept a list, and assign its items to the fields in order.
        if let Some(line) = line_of_entry(&text, None, 0) {
            bail!(
                "{}:{line}: this file holds one object, such as {{\"agent_rules\": true}}, not a list",
                path.display()
            );
        }
        let config: Self = parse(&path, &text)?;
        let names = config.endpoints.iter().map(|endpoint| endpoint.name.as_str());
        if let Some((index, problem)) = first_bad_name("endpoint", names) {
            bail!("{}:{}: {problem}", path.display(), line_of_entry(&text, Some("endpoints"), index).unwrap_or(1));
        }
        Ok(config)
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
fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(String::new()),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    ensure!(bytes.len() <= MAX_FILE_BYTES, "{} is larger than {} MiB", path.display(), MAX_FILE_BYTES >> 20);
    match str::from_utf8(&bytes) {
        Ok(text) => Ok(text.trim_start_matches('\u{FEFF}').to_owned()),
        Err(error) => bail!("{}:{}: save this file as UTF-8", path.display(), line_at(&bytes, error.valid_up_to())),
    }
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
