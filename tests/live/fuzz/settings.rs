//! Our settings, and the agents' own.

use live_os::config::{self, Config};

use super::*;

#[test]
fn a_settings_file_is_read_or_refused_by_its_name() {
    let world = World::new();
    let store = world.store();
    let config = [
        json!({"notify": "cat", "accounts": {"claude": {"work": "~/w"}}, "endpoints": [{"name": "lab", "url": "http://127.0.0.1:9/v1", "models": ["m"]}]}),
    ];
    let agents = [json!([{"name": "a", "command": "cat", "args": ["-"], "acp": true}, {"name": "b"}])];
    for mut random in rounds() {
        for (name, samples) in [("config.json", &config), ("agents.json", &agents)] {
            let text = format!("// mine\n{:#}", mutant(&mut random, samples));
            world.write(world.live_home.join(name), if random.bool() { garble(&mut random, &text) } else { text });
        }
        let faults = [Config::load(store.home()).err(), config::agent_entries(store.home()).err()];
        assert!(faults.into_iter().flatten().all(|fault| format!("{fault:#}").contains(".json")));
    }
}

#[test]
fn an_agent_starts_or_is_refused_whatever_its_settings_hold() {
    let mut world = World::new();
    for agent in ["claude", "gemini"] {
        let stand_in = world.write_executable(world.root.join("stand-ins").join(agent), "#!/bin/sh\necho 9.0.0");
        world.prepend_path(stand_in.parent().unwrap());
    }
    let samples = [json!({
        "hooks": {"PreToolUse": [{"hooks": [{"command": "true"}]}]}, "permissions": {"deny": ["Read(/a)"]}, "env": {"A": "b"},
        "tools": {"allowed": ["run_shell_command(git)"], "exclude": ["web_fetch"]}, "mcpServers": {"a": {"trust": true}},
    })];
    let policy = "[[rule]]\ntoolName = 'x'\ndecision = 'allow'\npriority = 5\nmodes = ['default']\n";
    // Each round starts two sessions.
    for mut random in rounds().step_by(200) {
        let settings = mutant(&mut random, &samples).to_string();
        world.write(world.home.join(".gemini/settings.json"), &settings);
        world.write(world.home.join(".gemini/policies/own.toml"), garble(&mut random, policy));
        world.write("own.json", &settings);
        for run in [world.try_live(&["claude", "--settings", "own.json"]), world.try_live(&["gemini"])] {
            assert!(run.stdout.contains("9.0.0") || run.stderr.starts_with("live: "), "{settings}: {run:?}");
            assert!(!run.stderr.contains("panicked"), "{settings}: {run:?}");
        }
    }
}
