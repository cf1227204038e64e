//! `live extend` and `live retry`.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use live_model::event::{Body, Event};
use live_model::need::EXTENSION;
use live_model::text::short_id;
use live_os::{env, program};
use live_session::gate::guard;
use live_store::{Person, Store};

use crate::{render, which};

/// Give a waiting tool call more time before it is denied
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  live extend\n  live extend 5be0 --for 2h")]
pub struct Extend {
    /// The request, or a unique prefix of its id. By default, the one that times out first
    request: Option<String>,
    /// How much longer, such as 90s, 30m or 2h [default: 30m]
    #[arg(long = "for", value_name = "TIME", value_parser = duration)]
    time: Option<Duration>,
}

/// Tell the agent to try again after a time-out or a failed turn
#[derive(clap::Args)]
#[command(after_help = "Example:\n  live retry 9c41")]
pub struct Retry {
    /// The session, or a unique prefix of its id. By default, this project's
    id: Option<String>,
}

pub fn extend(Extend { request, time }: Extend) -> Result<()> {
    let store = super::open_to_show()?;
    guard::require_outside_gated_session(&store, "`live extend`")?;
    let request = request.map_or_else(|| first_to_time_out(&store), |id| store.find_request(&id))?;
    let until = store.extend(&request, time.unwrap_or(EXTENSION), &Person::owner(env::owner_name()))?;
    let id = request.content.body.request().map_or("", |(id, _)| short_id(id));
    program::say(format_args!("request {id} now waits until {}", render::local_time(until, "%a %H:%M")));
    Ok(())
}

pub fn retry(Retry { id }: Retry) -> Result<()> {
    let store = super::open_to_show()?;
    guard::require_outside_gated_session(&store, "`live retry`")?;
    let session = which::among(&store, id.as_deref(), "timed-out or failed", |session| {
        session.needs.is_some_and(|need| need.can_retry())
    })?;
    store.retry(&session.id, &Person::owner(env::owner_name()))?;
    program::say(format_args!("told {} to try again", session.agent));
    Ok(())
}

fn first_to_time_out(store: &Store) -> Result<Event> {
    let calls = store.open_requests()?.into_iter().filter_map(|event| match &event.content.body {
        Body::PermissionRequest(asked) => Some((asked.expires_at, event)),
        _ => None,
    });
    Ok(calls.min_by_key(|(expires_at, _)| *expires_at).context("no tool call is waiting")?.1)
}

fn duration(time: &str) -> Result<Duration> {
    let time = Duration::from_secs(live_os::env::parse_seconds(time)?);
    ensure!(!time.is_zero(), "give it as 90s, 30m or 2h");
    Ok(time)
}
