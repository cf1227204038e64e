//! The record tells the truth: subagents, forms, pictures, states and gaps. Each real agent is started once for each
//! way that it runs.

mod agents;
mod results;
mod states;
mod subagents;

use serde_json::Value;

use crate::alerts::{keep_notifications, told};
use crate::conformance::Subject;
use crate::support::*;

/// A real agent that has `tests/tools/mcp-server` as its server `table`, and a picture in `a.png`.
struct Session {
    id: String,
    terminal: Tmux,
    _model: ScriptedModel,
    world: World,
}

impl Session {
    fn start(subject: &Subject, line: &str, add_server: impl FnOnce(&World, &str)) -> Self {
        let mut world = World::new();
        let model = (subject.set_up)(&mut world);
        keep_notifications(world.set("LIVE_TMUX", "0").set("CLAUDE_CODE_MAX_RETRIES", "0"));
        let server = repository().join("tests/tools/mcp-server").display().to_string();
        add_server(&world, &server);
        world.add_picture();
        let terminal = Tmux::bare(&world);
        terminal.run(line);
        terminal.wait_for_text(if line.contains("--headless") { "agent connected" } else { subject.ready });
        Self { id: world.session(), terminal, _model: model, world }
    }

    fn send(&self, script: &str) {
        self.world.live(&["send", &self.id, script]);
    }

    fn log(&self) -> Vec<Value> {
        self.world.log(&self.id)
    }

    fn summary(&self) -> Value {
        self.world.summary(&self.id)
    }

    /// Allows every call, except those for which `spared` holds, until `done` gives something.
    #[track_caller]
    fn allow_until<T>(&self, spared: fn(&Value) -> bool, mut done: impl FnMut(Vec<Value>) -> Option<T>) -> T {
        wait_for("the agent to get there", || {
            let (kept, others): (Vec<_>, Vec<_>) = self.world.pending().into_iter().partition(spared);
            others.iter().for_each(|request| drop(self.world.live(&["allow", field(request, "request")])));
            done(kept)
        })
    }

    /// Allows every call until the turn has ended with this word.
    #[track_caller]
    fn finish_turn(&self, last_word: &str) {
        self.allow_until(|_| false, |_| texts(&self.log(), "reply").contains(&last_word).then_some(()));
        self.world.wait_for_state(&self.id, "idle");
    }

    /// The text of each notification of this kind.
    fn told(&self, kind: &str) -> Vec<String> {
        of_kind(&told(&self.world), kind).into_iter().map(|notice| field(notice, "body").to_owned()).collect()
    }
}

/// A directive that calls a tool. Directives in its input are escaped, so that only a subagent's model reads them.
fn tool(name: &str, input: Value) -> String {
    format!("[[tool {name} {} ]]", input.to_string().replace("[[", r"\u005b[").replace("]]", r"]\u005d"))
}
