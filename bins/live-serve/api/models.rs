//! The models to pick from, for a new session or a running one.

use anyhow::Result;
use live_agents::headless::{MODELS, Model};
use live_agents::models::Source;
use live_agents::startable::{self, Startable};
use live_os::config::Config;
use live_store::start::Choices;
use serde_json::json;

use super::start::{self, AUTO, SHELL};
use crate::call::Call;
use crate::reply::Reply;

pub fn of_agent(call: &mut Call) -> Result<Reply> {
    let (name, account) = (call.query::<String>("agent")?.unwrap_or_default(), call.query::<String>("account")?);
    let config = Config::load(&call.app.home)?;
    match name.as_str() {
        SHELL => ready(Vec::new()),
        AUTO => listed(call, &[Source::Endpoints], |_| true),
        _ => {
            let found = start::agent(call, &config, &name, account.as_deref())?;
            if !found.headless {
                return ready(found.models);
            }
            let mut sources = vec![Source::Agent { name, account }];
            let uses_endpoints = found.agent.headless().is_some_and(|harness| !harness.profile().endpoints.is_empty());
            sources.extend(uses_endpoints.then_some(Source::Endpoints));
            listed(call, &sources, |model| {
                config.split_model(&model.id).is_none_or(|(_, endpoint)| startable::can_use(found.agent, &endpoint))
            })
        }
    }
}

pub fn of_session(call: &mut Call) -> Result<Reply> {
    let (store, session) = (call.store()?, call.session()?);
    if let Some(json) = store.note(&session.id, MODELS)? {
        return ready(serde_json::from_str(&json)?);
    }
    let Choices { account, headless, endpoint_model, .. } = Choices::of(&store, &session.id)?;
    drop(store);
    let startable = startable::installed(&call.app.home)?;
    let by_command = startable.iter().find(|found| session.command.first() == Some(&found.name));
    let switches =
        |found: &&Startable| headless || !matches!(found.agent.profile().model_switch, live_agents::Support::No(_));
    match by_command.or_else(|| startable.iter().find(|found| found.name == session.agent)).filter(switches) {
        Some(found) if found.headless && endpoint_model.is_none() => {
            listed(call, &[Source::Agent { name: found.name.clone(), account }], |_| true)
        }
        found => ready(found.map(|found| found.models.clone()).unwrap_or_default()),
    }
}

fn ready(models: Vec<Model>) -> Result<Reply> {
    Reply::json(json!({"models": models, "loading": false, "error": null}))
}

fn listed(call: &Call, sources: &[Source], usable: impl Fn(&Model) -> bool) -> Result<Reply> {
    let (listings, loading) = call.app.catalog.get(&call.app.home, sources, call.wait()?);
    let models: Vec<_> = listings.iter().flat_map(|listing| &listing.models).filter(|model| usable(model)).collect();
    let error = listings.iter().find_map(|listing| listing.error.as_ref()).filter(|_| !loading);
    Reply::json(json!({"models": models, "loading": loading, "error": error}))
}
