//! Having the agent's module prepare a run, then running it in a terminal or headless.

use anyhow::{Context, Result};
use live_agents::headless::{Conversation, Harness};
use live_agents::startable;
use live_agents::{Agent, Launch};
use live_model::event::NewEvent;
use live_model::update::Update;
use live_os::config::Config;
use live_os::program;
use live_session::keeper::{Driver, Keeper};
use live_store::Store;

use super::starter::{Caller, Starter};
use super::{headless, origin, terminal};
use crate::popup;

pub enum Wired {
    Terminal(Box<dyn Driver>),
    /// With the prompt of the command line, if it has one.
    Headless(Box<dyn Conversation>, Option<String>),
}

impl Wired {
    pub fn new(agent: &dyn Agent, harness: Option<&dyn Harness>, launch: &mut Launch) -> Result<Self> {
        Ok(match harness {
            Some(harness) => {
                let prompt = headless::take_prompt(
                    agent,
                    &mut launch.args,
                    launch.entry.as_ref().map_or(0, |entry| entry.args.len()),
                );
                Self::Headless(harness.prepare(launch)?, prompt)
            }
            None => Self::Terminal(agent.wire(launch)?),
        })
    }

    /// The orders that a terminal's driver takes. A headless run knows its own only once it has opened.
    pub fn controls(&self) -> Option<Update> {
        let Self::Terminal(driver) = self else { return None };
        Some(Update {
            can_switch_model: Some(driver.can_switch_model()),
            can_plan: Some(driver.can_plan()),
            ..Update::default()
        })
    }

    /// Runs the agent of a session that has begun, and returns its exit status.
    pub fn run(self, launch: Launch, store: &Store, keeper: Keeper, caller: Caller) -> Result<u8> {
        match self {
            Self::Headless(conversation, prompt) => {
                headless::run(launch, store, keeper, conversation, prompt, caller.into_starter())
            }
            Self::Terminal(driver) if caller.is_away() => {
                let briefing = launch.briefing.iter().map(|text| NewEvent::notice(text).into());
                store.record(&launch.session, briefing.collect())?;
                terminal::run_detached(&launch, store, keeper, driver, caller.into_starter())
            }
            Self::Terminal(driver) => {
                popup::announce(launch.gating);
                let starter = caller.into_starter();
                match &starter {
                    // The starter opens the popups, as every attached `live` does.
                    Some(Starter { key, .. }) => key.iter().for_each(|key| {
                        program::say(format_args!("{key} detaches, and `live attach` brings the session back"));
                    }),
                    None => popup::start(&launch.home, &launch.session, popup::Host::LivePty),
                }
                origin::print_briefing(&launch);
                terminal::run(&launch, store, keeper, driver, starter)
            }
        }
    }
}

/// Points the agent at the server of a `MODEL@ENDPOINT`, and returns that name.
pub fn use_endpoint(agent: &dyn Agent, config: &Config, launch: &mut Launch) -> Result<Option<String>> {
    let named = launch.model.clone();
    let Some((model, endpoint)) = named.as_deref().and_then(|named| config.split_model(named)) else {
        return Ok(None);
    };
    let harness = agent.headless().filter(|_| startable::can_use(agent, &endpoint)).with_context(|| {
        format!("this agent speaks none of the APIs of the endpoint {}; see `live models`", endpoint.name)
    })?;
    launch.model = Some(model.into());
    harness.use_endpoint(launch, &endpoint).map(|()| named)
}
