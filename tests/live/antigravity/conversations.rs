//! Conversations that the stand-in began without `live`.

use serde_json::{Value, json};

use crate::conformance::subjects::{AGY_BEFORE_ACP, AGY_STAND_IN};
use crate::support::{Tmux, World, field, of_kind, texts, wait_until, whole_json_lines};

/// Has plain agy take a turn, and gives the conversation's id.
fn plain_turn(world: &World, args: &[&str], script: &str) -> String {
    world.run(&[&["agy", "--dangerously-skip-permissions"], args, &["-p", script]].concat()).ok();
    let last = world.read(world.home.join(".gemini/antigravity-cli/cache/last_conversations.json")).unwrap();
    field(&serde_json::from_str(&last).unwrap(), world.project.to_str().unwrap()).into()
}

fn turn(world: &World, session: &str, word: &str) {
    world.live(&["send", session, &format!("[[say {word}]]")]);
    world.finish_turn(session, word);
}

fn stop(world: &World, session: &str) {
    world.live(&["stop", session]);
    world.wait_for_state(session, "ended");
}

#[test]
fn earlier_turns_are_copied_once_and_announced_to_nobody() {
    let mut world = World::new();
    let _model = (AGY_STAND_IN.set_up)(&mut world);
    world.write(world.live_home.join("config.json"), r#"{"notify": "cat >> told"}"#);
    let (_daemon, owner) = world.daemon();
    let listed = || owner.get(&format!("/api/conversations?agent=agy&folder={}", world.project.display()));
    let other = plain_turn(&world, &[], "[[say elsewhere]]");
    let script = "[[run echo alone]] [[run false]] [[say one]]";
    let first = plain_turn(&world, &[], script);
    let found = listed()["conversations"].take();
    assert_eq!((&found[0]["id"], &found[0]["title"], &found[1]), (&json!(first), &json!(script), &Value::Null));

    let picked = json!({"agent": "agy", "folder": world.project, "conversation": first});
    let session = field(&owner.post("/api/conversations/resume", picked)["session"], "id").to_owned();
    turn(&world, &session, "two");
    let told = || whole_json_lines(&world.read(world.home.join("told")).unwrap_or_default());
    wait_until("the notification", || told().iter().any(|notice| notice["body"] == "two"));
    assert_eq!(told().len(), 1, "{:#?}", told());
    let log = world.log(&session);
    let results = of_kind(&log, "tool_result");
    assert_eq!((texts(&log, "prompt"), field(of_kind(&log, "tool_call")[0], "summary")), (vec![script], "echo alone"));
    assert!(field(results[0], "text").contains("alone") && results[0]["ok"] == true && results[1]["ok"] == false);
    stop(&world, &session);

    // The transcript has whole seconds.
    let ended_at = world.summary(&session)["ended_at"].as_i64().unwrap();
    wait_until("the next second", || live_model::clock::now() / 1000 > ended_at / 1000);
    plain_turn(&world, &["--continue"], "[[say three]]");
    let terminal = Tmux::bare(&world);
    terminal.run("live agy --continue");
    terminal.wait_for_text(AGY_STAND_IN.ready);
    turn(&world, &session, "four");
    for (conversation, word) in [(&other, "five"), (&first, "six")] {
        terminal.submit(&format!("/resume {conversation}"));
        terminal.submit(&format!("[[say {word}]]"));
        world.finish_turn(&session, word);
    }
    let log = world.log(&session);
    assert_eq!(texts(&log, "reply"), ["one", "two", "three", "four", "elsewhere", "five", "six"]);
    assert_eq!((of_kind(&log, "turn_end").len(), of_kind(&log, "tool_call").len(), world.ls().len()), (7, 2, 1));
    assert_eq!(texts(&log, "notice").iter().filter(|text| text.starts_with("Switched")).count(), 2);
    assert!(!told().iter().any(|notice| notice["body"] == "three" || notice["body"] == "elsewhere"));
    assert_eq!(listed()["conversations"][1]["id"], other);
    world.assert_summaries_follow_from_events();
}

#[test]
fn a_terminal_and_stream_json_each_begin_with_the_earlier_turns() {
    let mut world = World::new();
    let _model = (AGY_BEFORE_ACP.set_up)(&mut world);
    let terminal = Tmux::bare(&world);
    for (index, line) in ["live agy --continue", "live resume --headless ID"].into_iter().enumerate() {
        let conversation = plain_turn(&world, &[], "[[say before]]");
        terminal.run(&line.replace("ID", &conversation));
        wait_until("the session", || world.ls().len() > index);
        let session = field(&world.ls()[0], "id").to_owned();
        turn(&world, &session, "after");
        stop(&world, &session);
        assert_eq!(texts(&world.log(&session), "reply"), ["before", "after"], "{line}");
    }
}
