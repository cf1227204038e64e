//! Mistyped commands, and options in the wrong place.

use crate::support::*;

#[test]
fn a_mistyped_command_gets_a_suggestion() {
    let mut world = World::new();
    world.set("PATH", "/nowhere");
    for (typed, meant) in [
        ("pendng", "pending"),
        ("lgo", "log"),
        ("list", "ls"),
        ("approve", "allow"),
        ("cluade", "claude"),
        ("Wait", "wait"),
    ] {
        assert_eq!(world.try_live(&[typed, "x"]).refused(&format!("did you mean `live {meant}`?")).code, 127);
    }
    for other in ["aider", "codex", "make"] {
        world.try_live(&[other]).refused(&format!("command not found: {other}\n"));
    }
    assert!(world.ls().is_empty());
}

#[test]
fn an_option_of_ours_after_the_agent_is_refused_and_leaves_no_session() {
    let world = World::new();
    for (line, advice) in [
        (
            "claude --agent-rules",
            "--agent-rules is an option of live, so it goes before `claude`: live --agent-rules claude\n",
        ),
        ("claude -c --title 'my work'", "live --title 'my work' claude\n"),
        ("codex --effort=high", "live '--effort=high' codex\n"),
        ("gemini --no-permissions hello", "live --no-permissions gemini\n"),
        ("opencode --headless", "live --headless opencode\n"),
    ] {
        assert_eq!(world.shell(&format!("live {line}")).refused(advice).code, 2);
    }
    assert!(world.ls().is_empty());
}

#[test]
fn the_agents_own_options_and_any_other_programs_are_passed_on() {
    let mut world = World::new();
    let stub = world.write_executable("stubs/claude", "#!/bin/sh\necho \"got $*\"\n");
    world.prepend_path(stub.parent().unwrap());
    for line in [
        "claude -p --model opus --effort high",
        "claude -p --append-system-prompt --plan",
        "claude -p -- --headless",
        "claude mcp add --title x",
        "-- claude -p --plan",
        "echo --agent-rules",
    ] {
        let printed = world.shell(&format!("live {line}")).ok();
        assert!(printed.contains(line.rsplit(' ').next().unwrap()), "{line}: {printed}");
    }
}
