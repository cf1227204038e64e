//! Trust levels, policy files and `live check`.

mod agents;
mod files;
mod import;
mod levels;

use serde_json::{Value, json};

use crate::support::{World, field};

const POLICY: &str = ".live/policy.json";

/// The result of `live check` for one call in the project.
fn check(world: &World, flags: &[&str], agent: &str, tool: &str, input: Value) -> Value {
    let line = json!({"agent": agent, "tool": tool, "input": input, "cwd": world.project}).to_string();
    world.run_with_input(&[&["live", "check", "--json"], flags].concat(), line).json().remove(0)
}

fn verdict(world: &World, command: &str) -> String {
    field(&world.run(&["live", "check", "--json", "--", command]).json()[0], "verdict").into()
}

fn level_here(world: &World) -> String {
    let levels = world.run(&["live", "trust", "--json"]).json().remove(0);
    format!("{} {}", field(&levels, "trust"), field(&levels, "source"))
}

fn write_config(world: &World, text: &str) {
    world.write(world.store().home().join("config.json"), text);
}
