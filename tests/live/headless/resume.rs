//! Moving one conversation between the real agent's terminal and a headless run. Codex and Gemini do so in tests of their own.

use super::connect;
use crate::support::{Agent, ScriptedModel, Tmux, World, field, texts};

fn turn(world: &World, session: &str, word: &str) {
    world.live(&["send", session, &format!("turn {word} [[say {word}]]")]);
    world.finish_turn(session, word);
}

/// Takes an idle headless session over in a terminal, and then goes back.
fn there_and_back(world: &World, model: &ScriptedModel, agent: Agent, session: &str) {
    let terminal = Tmux::bare(world);
    terminal.run(&format!("live resume {}", &session[..8]));
    terminal.wait_for_text("turn two");
    terminal.wait_for_text(agent.ready_text());
    turn(world, session, "three");
    world.try_live(&["resume", session]).refused("is still running");
    world.live(&["stop", session]);
    world.wait_for_state(session, "ended");

    let _headless = connect(world, &["resume", session]);
    turn(world, session, "four");
    let context = model.wait_for_text("turn four").to_string();
    assert!(context.contains("turn two") && context.contains("turn three") && world.ls().len() == 1);
}

#[test]
fn a_plain_claude_conversation_is_picked_up_and_moved_with_each_turn_once() {
    let mut world = World::new();
    let model = world.set_up(Agent::Claude);
    world.try_live(&["resume", "00000000-0000-4000-8000-000000000000"]).refused("no session or conversation matches");
    let script = "[[run echo plain]] [[say one]]";
    let plain = world.run(&["claude", "-p", "--output-format=json", script]).json();
    let (_headless, session) = connect(&world, &["resume", field(&plain[0], "session_id")]);
    turn(&world, &session, "two");
    there_and_back(&world, &model, Agent::Claude, &session);
    let log = world.log(&session);
    assert_eq!((texts(&log, "prompt"), texts(&log, "tool_result")), (vec![script], vec!["plain"]));
    assert_eq!(texts(&log, "reply"), ["one", "two", "three", "four"]);
}
