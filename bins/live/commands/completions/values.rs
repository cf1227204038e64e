//! The sessions, requests and agents that completions offer. A log that cannot be read offers none.

use live_agents::Agent;
use live_model::text;
use live_os::program;
use live_store::{Session, State};

use crate::{render, standing, which};

/// A word, and its description.
pub type Candidate = (String, String);

/// More would scroll off the screen. Typing part of an id or title reaches the others.
const MAX_SESSIONS: usize = 20;
const MAX_TITLE_CHARS: usize = 50;
/// The commands that act on a running session only, and on an ended one only.
const NEED_RUNNING: &str = "send interrupt stop model effort attach retry trust";
const NEED_ENDED: &str = "rm";

/// The sessions whose id starts with `typed`, or else whose title holds it. Those that run, and those here, come first.
pub fn sessions(command: &str, typed: &str) -> Vec<Candidate> {
    let mut all = standing::glance(|store| store.all_sessions()).unwrap_or_default();
    all.retain(|session| {
        !text::is_listed(if session.state == State::Ended { NEED_RUNNING } else { NEED_ENDED }, command)
    });
    let has_id = |session: &Session| session.id.starts_with(typed);
    let (by_id, words) = (all.iter().any(has_id), typed.to_lowercase());
    all.retain(|session| if by_id { has_id(session) } else { session.title.to_lowercase().contains(&words) });
    let is_here = which::in_this_project();
    all.sort_by_key(|session| (session.state == State::Ended, !is_here(session)));
    let candidate = |session: &Session| {
        let short = text::short_id(&session.id);
        let id = if by_id && typed.len() > short.len() { &session.id } else { short };
        (id.to_owned(), format!("{} ({})", describe(&session.title), standing::label(session).1))
    };
    all.iter().take(MAX_SESSIONS).map(candidate).collect()
}

pub fn requests() -> Vec<Candidate> {
    let open = standing::glance(|store| {
        let with_session = |event: live_model::event::Event| Ok((store.session(&event.session)?, event.content.body));
        store.open_requests()?.into_iter().map(with_session).collect::<anyhow::Result<Vec<_>>>()
    });
    let candidate = |(session, body): (Session, live_model::event::Body)| {
        Some((text::short_id(body.request()?.0).to_owned(), describe(&render::headline(&session, &body))))
    };
    open.unwrap_or_default().into_iter().filter_map(candidate).collect()
}

pub fn agents(wanted: impl Fn(&dyn Agent) -> bool) -> Vec<Candidate> {
    let profiles = live_agents::ALL.iter().filter(|agent| wanted(**agent)).map(|agent| agent.profile());
    profiles.filter_map(|profile| Some((profile.commands.first()?.to_string(), profile.label.into()))).collect()
}

pub fn is_installed(agent: &dyn Agent) -> bool {
    agent.profile().commands.first().is_some_and(|command| program::find(command.as_ref()).is_ok())
}

fn describe(title: &str) -> String {
    text::visible(&text::one_line(title, MAX_TITLE_CHARS))
}
