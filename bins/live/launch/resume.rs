//! A conversation that a launch carries on, in the session that has recorded it if there is one.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use live_agents::{Agent, conversations};
use live_model::text;
use live_os::{lock, program};
use live_store::start::Choices;
use live_store::{CONVERSATION, Change, Order, Page, Session, State, Store, TRANSCRIPT};

#[derive(Clone)]
pub struct Resume {
    /// The entry to reopen. A conversation begun in the plain agent has none.
    pub session: Option<String>,
    pub conversation: String,
    pub cwd: PathBuf,
    /// The turns that the log does not have yet.
    pub imported: Vec<Change>,
}

impl Resume {
    /// Reopens a session. A run in a terminal takes over one that is headless and idle.
    pub fn of_session(store: &Store, session: &Session, conversation: String, headless: bool) -> Result<Self> {
        let (id, before) = (text::short_id(&session.id), Choices::of(store, &session.id)?);
        match session.state {
            State::Ended => {}
            State::Idle if before.headless && !headless && store.queued_messages(&session.id)?.is_empty() => {
                program::say(format_args!("taking session {id} over from its headless agent"));
                store.order(&session.id, &Order::Stop)?;
                lock::wait_for_release(&store.home().keeper_lock(&session.id));
            }
            _ if session.detached && !session.headless => {
                bail!("session {id} is still running; use `live attach {id}`")
            }
            _ => bail!("session {id} is still running; end it with `live stop {id}`, or use `live join {id}`"),
        }
        // The plain agent may have added turns since. A file that cannot be read is the agent's to report.
        let saved = live_agents::named(&session.agent)
            .and_then(|agent| import(store, agent, &conversation, before.account.as_deref()).ok()?);
        let mut follows_later = false;
        let is_later = |change: &Change| {
            let Change::Event(event) = change else { return follows_later && change.is_outcome_of_call() };
            follows_later = session.ended_at.is_some_and(|end| event.at > end);
            follows_later
        };
        let imported = saved.into_iter().flat_map(|saved| saved.imported).filter(is_later).collect();
        Ok(Self { session: Some(session.id.clone()), conversation, cwd: session.cwd.as_str().into(), imported })
    }

    pub(super) fn check_headless(&self, agent: &dyn Agent) -> Result<()> {
        let (label, id) = (agent.profile().label, &self.conversation);
        ensure!(
            agent.resumes_headless(id),
            "{label} carries on this conversation only in its own terminal; run `live resume {id}` in one"
        );
        Ok(())
    }

    pub(super) fn changes(self) -> Vec<Change> {
        // The last run's place in the transcript is behind whatever a headless run has added, and recorded itself.
        let opening = [Change::forget(TRANSCRIPT), Change::note(CONVERSATION, self.conversation)];
        opening.into_iter().chain(self.imported).chain([Change::imported(), Change::Working(false)]).collect()
    }
}

/// A conversation from the agent's own files, for a new session.
pub fn import(store: &Store, agent: &dyn Agent, id: &str, account: Option<&str>) -> Result<Option<Resume>> {
    let found = agent.import(id, conversations::account_folder(store.home(), agent, account)?.as_deref())?;
    Ok(found.map(|found| Resume { session: None, conversation: id.into(), cwd: found.cwd, imported: found.changes }))
}

/// Says how to carry on a session that has just ended, if it had a turn.
pub fn say_how(store: &Store, session: &Session) {
    let last_turn = || store.events_of_kind(&session.id, Page::Before { seq: i64::MAX, count: 1 }, Some("turn_end"));
    if session.resumable && last_turn().is_ok_and(|found| !found.is_empty()) {
        program::say(format_args!("to carry on this conversation, run `live resume {}`", text::short_id(&session.id)));
    }
}
