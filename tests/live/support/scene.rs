//! Sessions with no agent in them, for tests of what reads and answers.

use std::thread::{self, JoinHandle};

use live_model::call::{Action, Call};
use live_model::event::{Content, NewEvent};
use live_session::gate::{Ask, Facts, Gate};
use live_session::keeper::Keeper;
use live_store::{Gating, NewSession, Store};
use serde_json::Value;

use super::{Running, World};

/// A running session whose keeper is the test itself.
pub struct Scene {
    pub id: String,
    pub store: Store,
    keeper: Keeper,
}

impl World {
    /// The world's first session, which a real launcher keeps until it is stopped or dropped.
    pub fn idle_session(&self) -> (Running, String) {
        (self.spawn(&["live", "--", "sleep", "600"]), self.session())
    }

    /// A command that waits at the gate of a running session.
    pub fn gated(&self, session: &str, command: &[&str]) -> Running {
        Running::start(self.command("live-gate").env("LIVE_SESSION", session).arg("--").args(command))
    }

    /// Asks, as an agent's gate would, about a call that the level `read` passes. Gives whether it was allowed.
    pub fn bookkeeping(&self, session: &str, tool: &str) -> JoinHandle<bool> {
        let (id, action) = (live_model::text::new_id(), Action::Other { subject: String::new() });
        let call =
            Call { id, tool: tool.into(), input: Value::Null, action, cwd: self.project.clone(), subagent: None };
        let (store, session) = (self.store(), session.to_owned());
        thread::spawn(move || {
            let ask = Ask::Permission(Facts { bookkeeping: true, ..Facts::default() });
            Gate::new(&store, &session).unwrap().ask(&call, ask, Vec::new()).unwrap().answer.allows()
        })
    }

    /// A session that is made directly in the log.
    pub fn scene(&self, title: &str) -> Scene {
        let store = self.store();
        let keeper = Keeper::claim(&store, None).unwrap();
        let (agent, command, cwd) = ("script".into(), vec!["script".into()], self.project.clone());
        let new =
            NewSession { title: Some(title.into()), agent, command, cwd, gating: Gating::Every, takes_prompts: false };
        keeper.begin(&store, &new).unwrap();
        Scene { id: keeper.session().into(), store, keeper }
    }
}

impl Scene {
    /// Adds events, given as their JSON.
    pub fn add(&self, events: impl IntoIterator<Item = Value>) -> &Self {
        let new = |json| NewEvent { content: serde_json::from_value::<Content>(json).unwrap(), ..NewEvent::notice("") };
        self.store.write(|tx| tx.append(&self.id, events.into_iter().map(new))).unwrap();
        self
    }

    /// Ends the session, and gives its id.
    pub fn end(self) -> String {
        self.keeper.end(&self.store, Some(0));
        self.id
    }
}
