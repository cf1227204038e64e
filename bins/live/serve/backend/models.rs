//! The models to pick from, for a new session or a running one.

use std::time::Duration;

use anyhow::Result;
use live_agents::headless::{MODELS, Model};
use live_agents::models::Source;
use live_agents::startable::{self, Startable};
use live_api::backend::ModelList;
use live_model::session::Session;
use live_os::config::Config;
use live_store::start::Choices;

use super::start::{self, AUTO, SHELL};
use crate::serve::app::App;

pub fn of_agent(app: &App, name: &str, account: Option<&str>, wait: Duration) -> Result<ModelList<Model>> {
    let config = Config::load(&app.home)?;
    match name {
        SHELL => ready(Vec::new()),
        AUTO => listed(app, wait, &[Source::Endpoints], |_| true),
        _ => {
            let found = start::agent(app, &config, name, account)?;
            if !found.headless {
                return ready(found.models);
            }
            let mut sources = vec![Source::Agent { name: name.into(), account: account.map(Into::into) }];
            let uses_endpoints = found.agent.headless().is_some_and(|harness| !harness.endpoint_apis().is_empty());
            sources.extend(uses_endpoints.then_some(Source::Endpoints));
            listed(app, wait, &sources, |model| {
                config.split_model(&model.id).is_none_or(|(_, endpoint)| startable::can_use(found.agent, &endpoint))
            })
        }
    }
}

pub fn of_session(app: &App, session: &Session, wait: Duration) -> Result<ModelList<Model>> {
    let store = app.store()?;
    if let Some(json) = store.note(&session.id, MODELS)? {
        return ready(serde_json::from_str(&json)?);
    }
    let Choices { account, headless, endpoint_model, .. } = Choices::of(&store, &session.id)?;
    drop(store);
    let startable = startable::installed(&app.home)?;
    let by_command = startable.iter().find(|found| session.command.first() == Some(&found.name));
    let switches = |found: &&Startable| {
        headless || !matches!(found.agent.profile().terminal.model_switch, live_agents::Support::No(_))
    };
    match by_command.or_else(|| startable.iter().find(|found| found.name == session.agent)).filter(switches) {
        Some(found) if found.headless && endpoint_model.is_none() => {
            listed(app, wait, &[Source::Agent { name: found.name.clone(), account }], |_| true)
        }
        found => ready(found.map(|found| found.models.clone()).unwrap_or_default()),
    }
}

fn ready(models: Vec<Model>) -> Result<ModelList<Model>> {
    Ok(ModelList { models, loading: false, error: None })
}

fn listed(app: &App, wait: Duration, sources: &[Source], usable: impl Fn(&Model) -> bool) -> Result<ModelList<Model>> {
    let (listings, loading) = app.catalog.get(&app.home, sources, wait);
    let error = listings.iter().find_map(|listing| listing.error.clone()).filter(|_| !loading);
    let models = listings.into_iter().flat_map(|listing| listing.models).filter(usable).collect();
    Ok(ModelList { models, loading, error })
}
