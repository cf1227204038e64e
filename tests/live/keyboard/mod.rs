//! What the owner would otherwise do at the agent's keyboard, and one conversation as one session.
//!
//! Agents are slow to start, so one conversation of each goes from the plain agent to a terminal, to a headless run
//! and back, and each run goes through all that it can.

mod agents;
mod controls;
mod conversations;
mod elsewhere;

use serde_json::{Value, json};

use crate::support::*;

struct Subject {
    agent: Agent,
    /// What its terminal shows once it takes a prompt.
    ready: &'static str,
    /// Gives the project the command or skill `greet`, whose text is [`GREETING`], and turns on what is off by default.
    prepare: fn(&mut World),
    /// The calls that leave "Read" completed and "Write" pending.
    writes_tasks: &'static str,
}

const GREETING: &str = "Greet them warmly [[say greeted]]";

struct Stage {
    subject: &'static Subject,
    owner: Client,
    _daemon: Running,
    model: ScriptedModel,
    world: World,
    session: String,
}

impl Stage {
    fn new(subject: &'static Subject) -> Self {
        let mut world = World::new();
        let model = world.set_up(subject.agent);
        (subject.prepare)(&mut world);
        world.write(world.live_home.join("config.json"), r#"{"notify": "cat >> told", "trust": "edit"}"#);
        let (_daemon, owner) = world.daemon();
        Self { subject, owner, _daemon, model, world, session: String::new() }
    }

    fn path(&self, rest: &str) -> String {
        format!("/api/sessions/{}/{rest}", self.session)
    }

    fn summary(&self) -> Value {
        self.world.summary(&self.session)
    }

    fn log(&self) -> Vec<Value> {
        self.world.log(&self.session)
    }

    /// Has the model play `script` and say `word`. Its calls are allowed.
    #[track_caller]
    fn turn(&self, script: &str, word: &str) {
        self.world.live(&["send", &self.session, &format!("{script} [[say {word}]]")]);
        self.wait_for_replies(word, 1);
    }

    #[track_caller]
    fn wait_for_replies(&self, word: &str, count: usize) {
        wait_until(&format!("the reply {word:?}"), || {
            self.world.allow_pending();
            self.count("reply", word) >= count && self.summary()["state"] == "idle"
        });
    }

    fn count(&self, kind: &str, text: &str) -> usize {
        texts(&self.log(), kind).into_iter().filter(|found| *found == text).count()
    }

    #[track_caller]
    fn run(&self, command: &str) {
        self.owner.post(&self.path("commands"), json!({"text": command}));
    }

    /// Types `line` into a new terminal, and waits until the agent is ready in the only session.
    #[track_caller]
    fn in_terminal(&mut self, line: &str) -> Tmux {
        let terminal = Tmux::bare(&self.world);
        terminal.run(line);
        self.await_terminal(&terminal);
        terminal
    }

    #[track_caller]
    fn await_terminal(&mut self, terminal: &Tmux) {
        terminal.wait_for_text(self.subject.ready);
        self.adopt_only_session();
    }

    #[track_caller]
    fn adopt_only_session(&mut self) {
        self.session = self.world.session();
        assert_eq!(self.world.ls().len(), 1);
        wait_until("the project's command", || {
            self.owner.get(&self.path("commands"))["commands"].to_string().contains(r#""greet""#)
        });
    }

    fn stop(&self) {
        self.world.live(&["stop", &self.session]);
        self.world.wait_for_state(&self.session, "ended");
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- log ---\n{}", self.world.try_live(&["log", &self.session]).stdout);
        }
    }
}
