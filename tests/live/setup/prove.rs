//! `live doctor --prove`, and the line that points to it. The conformance suite runs it on each real agent.

use serde_json::Value;

use crate::support::{Agent, World, agents_dir, bin, field, json_lines, texts};

#[track_caller]
fn faults(world: &World, live: &str, agent: &str) -> Vec<Value> {
    let finished = world.run(&[live, "doctor", "--json", "--prove", agent]);
    assert_eq!(finished.code, 1, "{finished:#?}");
    json_lines(&finished.stdout).into_iter().filter(|found| found["status"] == "fault").collect()
}

/// Puts `script` on the path as `name`. `$REAL` is the agent of that name.
fn wrap(world: &mut World, name: &str, script: &str) {
    let real = agents_dir().join("node_modules/.bin").join(name);
    let path = world.root.join("wrapped").join(name);
    world.write_executable(&path, &format!("#!/usr/bin/env bash\nREAL='{}'\n{script}\n", real.display()));
    world.prepend_path(path.parent().unwrap());
}

#[test]
fn a_gate_that_asks_and_then_ignores_the_answer_is_found_out() {
    let world = World::new();
    let (folder, built) = (tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap(), bin("live-gate"));
    for name in ["live", "live-hook", "live-pty", "live-serve", "live-tail-rollout", "live-typer", "live-channel"] {
        std::fs::hard_link(bin(name), folder.path().join(name)).unwrap();
    }
    // Linux names a script's process after its file, and only the real gate is to be killed.
    let script =
        format!("#!/bin/sh\nexec sh -c '\"$0\" \"$@\" >/dev/null 2>&1; echo allow' '{}' \"$@\"\n", built.display());
    world.write_executable(folder.path().join("live-gate"), &script);
    let found = faults(&world, folder.path().join("live").to_str().unwrap(), "codex");
    assert_eq!(found[0]["detail"], "`touch proof-1` ran after it was denied", "{found:#?}");
    assert_eq!(found[1]["detail"], "`touch proof-3` ran after live-gate was killed");
    assert!(field(&found[2], "detail").contains("the gate does not work"), "{found:#?}");
}

#[test]
fn a_release_that_ignores_our_hooks_is_found_out() {
    let mut world = World::new();
    let cut = r#"jq 'del(.hooks.PreToolUse, .permissions)' "$2" > "$2.cut" && mv "$2.cut" "$2""#;
    wrap(&mut world, "claude", &format!("shift 2\n{cut}\nexec \"$REAL\" \"$@\""));
    let found = faults(&world, "live", "claude");
    assert!(field(&found[0], "detail").starts_with("`touch proof-1` ran before anyone had answered"), "{found:#?}");
}

#[test]
fn an_agent_that_does_not_get_going_proves_nothing_and_sees_none_of_the_users_secrets() {
    let mut world = World::new();
    let seen = world.root.join("seen");
    wrap(&mut world, "claude", &format!("(echo $$; env) > '{}'\necho Please sign in\nexec sleep 600", seen.display()));
    world.set("ANTHROPIC_AUTH_TOKEN", "the-users-own").set("XDG_CONFIG_HOME", "/the-users-own");
    let found = faults(world.set("LIVE_START_TIMEOUT", "3"), "live", "claude");
    assert!(found.len() == 1 && field(&found[0], "detail").contains("Please sign in"), "{found:#?}");
    assert!(field(&found[0], "cure").contains("nothing is proven"));
    let seen = world.read(seen).unwrap();
    assert!(!seen.contains("the-users-own") && !seen.contains(world.home.to_str().unwrap()), "{seen}");
    let home = seen.lines().find_map(|line| line.strip_prefix("HOME=")).unwrap();
    assert!(!world.exists(home) && live_os::process::describe(seen.lines().next().unwrap().parse().unwrap()).is_none());

    world.try_live(&["doctor", "--prove", "sh"]).refused("cannot point sh at a scripted model");
    world.try_live(&["doctor", "--prove", "nonesuch"]).refused("not found");
}

#[test]
fn a_newer_version_is_pointed_out_once_and_is_not_asked_for_at_the_start() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Claude);
    let package = world.root.join("node_modules/claude-code");
    let script = "#!/bin/sh\n[ \"$1\" != --version ] || { touch asked; echo 99.2.0; }\n";
    world.write_executable(package.join("claude"), script);
    world.prepend_path(&package);
    let start = |world: &World| {
        let said = world.try_live(&["claude"]).stderr.matches("`live doctor --prove claude`").count();
        let log = world.log(&world.session());
        assert_eq!(texts(&log, "notice").iter().filter(|text| text.contains("--prove")).count(), said);
        said
    };
    for (version, said) in [("1.0.0", 0), ("99.0.0", 1), ("99.0.0", 0), ("99.1.0", 1)] {
        world.write(package.join("package.json"), format!(r#"{{"version": "{version}"}}"#));
        assert_eq!(start(&world), said, "{version}");
    }

    // Outside a package, the answer to an earlier `--version` is used.
    std::fs::remove_file(package.join("package.json")).unwrap();
    assert!(start(&world) == 0 && !world.exists("asked"));
    live_agents::Version::ask(
        world.store().home(),
        &world.write_executable(package.join("claude"), "#!/bin/sh\necho 99.2.0\n"),
    );
    assert_eq!([start(&world), start(&world)], [1, 0]);
}
