//! Replaying what a real agent sent, and comparing the events with a golden file.

use serde_json::Value;

use crate::support::{Finished, Running, World, assert_golden_text, json_lines, wait_until};

/// The folder in which the captures were made.
const CAPTURED_PROJECT: &str = "/home/user/project";

/// Compares events with a golden file, without the fields that differ from run to run.
#[track_caller]
pub fn assert_golden(name: &str, events: &[Value], varying: &[&str]) {
    let line = |event: &Value| {
        let mut event = event.clone();
        event.as_object_mut().unwrap().retain(|name, _| name != "update" && !varying.contains(&name.as_str()));
        format!("{event}\n")
    };
    // Timing decides which event carries an update.
    let news = events.iter().filter(|event| event["kind"] != "session_update");
    assert_golden_text(name, &String::from_iter(news.map(line)));
}

/// A session that an agent's hooks write to, with no agent in it.
pub struct Replay {
    pub session: String,
    agent: &'static str,
    _launcher: Running,
    pub world: World,
}

impl Replay {
    pub fn start(agent: &'static str) -> Self {
        let world = World::new();
        let (launcher, session) = world.idle_session();
        Self { session, agent, _launcher: launcher, world }
    }

    /// Runs `live-hook` or `live-gate` on a payload as if it came from this project, and allows what it asks about.
    pub fn hook(&self, program: &str, payload: &str) -> Finished {
        let Self { world, session, agent, .. } = self;
        let payload = payload.replace(CAPTURED_PROJECT, world.project.to_str().unwrap());
        let payload = std::fs::File::open(world.write("payload", payload)).unwrap();
        let mut running = Running::start(world.command(program).arg(agent).env("LIVE_SESSION", session).stdin(payload));
        wait_until("the hook to end", || {
            world.allow_pending();
            !running.is_running()
        });
        running.wait()
    }

    pub fn log(&self) -> Vec<Value> {
        let log = self.world.live(&["log", &self.session, "--json"]);
        json_lines(&log.replace(self.world.project.to_str().unwrap(), CAPTURED_PROJECT))
    }
}
