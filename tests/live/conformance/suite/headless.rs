//! A headless session whose launcher is a child of the test, for what is particular to one agent.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Running, ScriptedModel, World, field};

pub struct Session {
    pub launcher: Running,
    pub model: ScriptedModel,
    pub world: World,
    pub id: String,
}

impl Session {
    pub fn start(world: World, model: ScriptedModel, words: &[&str]) -> Self {
        let launcher = world.spawn(words);
        launcher.wait_for_text("agent connected");
        Self { id: field(&world.ls()[0], "id").into(), launcher, model, world }
    }

    /// Ends the session, and carries it on with another launcher.
    pub fn resume(&mut self) {
        self.world.live(&["stop", &self.id]);
        self.launcher.wait().ok();
        self.launcher = self.world.spawn(&["live", "resume", &self.id[..8]]);
        self.launcher.wait_for_text("agent connected");
    }

    pub fn log(&self) -> Vec<Value> {
        self.world.log(&self.id)
    }

    pub fn send(&self, text: &str) {
        self.world.live(&["send", &self.id, text]);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.world.project.join(name)
    }

    #[track_caller]
    pub fn finish_turn(&self, last_word: &str) {
        self.world.finish_turn(&self.id, last_word);
    }
}
