//! The agents that can be started from the page, and the best of them for a local model.

use anyhow::{Context, Result};

use crate::Agent;
use crate::headless::Model;
use live_os::config::{self, Config};
use live_os::endpoints::{Api, Endpoint};
use live_os::home::Home;
use live_os::program;

/// A command that can be started with no terminal of the user's.
pub struct Startable {
    /// The command's name, as `live` takes it.
    pub name: String,
    pub label: String,
    pub agent: &'static dyn Agent,
    /// Otherwise it runs in a terminal that only the page shows.
    pub headless: bool,
    /// The models that `agents.json` gives it.
    pub models: Vec<Model>,
}

/// The installed agents that run headless, and the installed entries of `agents.json`.
pub fn installed(home: &Home) -> Result<Vec<Startable>> {
    let entries = config::agent_entries(home)?;
    let known = crate::ALL.iter().filter(|agent| agent.headless().is_some()).map(|agent| agent.profile().commands[0]);
    let unlisted = known.filter(|name| entries.iter().all(|entry| entry.name != *name));
    let named = unlisted.map(|name| (name, None)).chain(entries.iter().map(|entry| (entry.name.as_str(), Some(entry))));
    let found = named.filter_map(|(name, entry)| {
        let command = shellexpand::tilde(entry.and_then(|entry| entry.command.as_deref()).unwrap_or(name));
        program::find(command.as_ref().as_ref()).ok()?;
        let own = crate::named(name);
        let agent = own.unwrap_or_else(|| crate::for_command(command.as_ref().as_ref()));
        Some(Startable {
            name: name.into(),
            label: own.map_or(name, |agent| agent.profile().label).into(),
            agent,
            headless: agent.headless().is_some() || entry.is_some_and(|entry| entry.acp),
            models: entry.iter().flat_map(|entry| &entry.models).map(|model| Model::new(model, model)).collect(),
        })
    });
    Ok(found.collect())
}

pub fn can_use(agent: &dyn Agent, endpoint: &Endpoint) -> bool {
    agent.headless().is_some_and(|harness| harness.endpoint_apis().iter().any(|api| endpoint.apis.contains(api)))
}

/// The command that runs `MODEL@ENDPOINT` best, of those that are installed.
pub fn agent_for(home: &Home, config: &Config, named: &str) -> Result<String> {
    let (model, endpoint) = config
        .split_model(named)
        .with_context(|| format!("name an agent too: {named} is not a MODEL@ENDPOINT of `live models`"))?;
    let model = model.to_lowercase();
    // Lowest is best: an agent made for the model's family, then one made for any, then one that speaks the common API.
    let rank = |found: &Startable| {
        let harness = found.agent.headless()?;
        let foreign = !harness.model_families().iter().any(|word| model.contains(word));
        Some((foreign, !harness.model_families().is_empty(), !harness.endpoint_apis().contains(&Api::Chat)))
    };
    let able = installed(home)?.into_iter().filter(|found| can_use(found.agent, &endpoint));
    able.min_by_key(rank).map(|found| found.name).with_context(|| {
        format!("no installed agent can use the endpoint {}; see `live models --endpoints`", endpoint.name)
    })
}
