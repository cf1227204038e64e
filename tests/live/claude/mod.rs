//! The real Claude Code in a real terminal, against a scripted model.

mod approvals;
mod drop_in;
mod failures;
mod plugin;
mod recording;
mod replay;
mod steering;

use serde_json::Value;

use crate::support::{Agent, ScriptedModel, Tmux, World, field, of_kind, wait_until};

const MANUAL: &str = "live claude --permission-mode manual";

struct Claude {
    terminal: Tmux,
    model: ScriptedModel,
    session: String,
    world: World,
}

impl Claude {
    fn start(command: &str) -> Self {
        Self::start_after(command, |_| {})
    }

    fn start_after(command: &str, prepare: impl FnOnce(&mut World)) -> Self {
        let mut world = World::new();
        let model = world.set_up(Agent::Claude);
        prepare(&mut world);
        let terminal = Tmux::bare(&world);
        terminal.run(command);
        terminal.wait_for_text(Agent::Claude.ready_text());
        let session = world.session();
        world.wait_for_event(&session, "model", "");
        Self { terminal, model, session, world }
    }

    /// Submits a script. A long one goes by way of a paste, which Claude folds away.
    fn prompt(&self, script: &str) {
        let before = self.count("prompt");
        self.terminal.paste(script);
        wait_until("the prompt to be taken", || {
            self.terminal.keys(&["Enter"]);
            (0..20).any(|_| self.count("prompt") > before)
        });
    }

    fn count(&self, kind: &str) -> usize {
        of_kind(&self.world.log(&self.session), kind).len()
    }

    /// Waits until this many turns have ended, and gives the log.
    fn turns(&self, count: usize) -> Vec<Value> {
        self.world.wait_for_events(&self.session, "turn_end", count)
    }

    fn event(&self, kind: &str, text: &str) -> Value {
        self.world.wait_for_event(&self.session, kind, text)
    }
}

fn allowlist(world: &World, more: &str) {
    world.write(".claude/settings.local.json", format!(r#"{{"permissions": {{"allow": ["Bash(touch *)"]}}{more}}}"#));
}

/// The main agent's conversation as views show it, with late events moved in front of their call.
fn story(events: &[Value]) -> Vec<String> {
    let main: Vec<_> = events.iter().filter(|event| event["subagent"].is_null()).collect();
    let place = |event: &Value| {
        let call = main.iter().find(|call| call["kind"] == "tool_call" && call["call"] == event["before"]);
        (call.map_or(event, |call| call)["seq"].as_i64(), call.is_none())
    };
    let mut ordered = main.clone();
    ordered.sort_by_key(|event| place(event));
    let line = |event: &Value| match field(event, "kind") {
        kind @ ("thinking" | "reply") => Some(format!("{kind} {}", field(event, "text"))),
        "tool_call" => Some(format!("call {}", field(event, "tool"))),
        "tool_result" => Some(format!("result {}", event["ok"])),
        kind @ ("prompt" | "file_diff" | "turn_end") => Some(kind.to_owned()),
        _ => None,
    };
    ordered.into_iter().filter_map(line).collect()
}
