//! Carrying on Cursor's chats. `replay-agent` stands in for Cursor, and the files are written as public reports describe them.

use serde_json::{Value, json};

use super::acp::{answers, awaits, ends_turn, greeting, opening, says};
use super::{connect, heard, play, replaying, wait_until_heard};
use crate::support::{Tmux, World, field, of_kind, texts, wait_until, whole_json_lines};

/// Saves a chat of one turn in `store`. Its prompt is its id.
fn save_chat(world: &World, store: &str, id: &str, updated_at: i64) {
    let meta = json!({"schemaVersion": 1, "hasConversation": true, "updatedAtMs": updated_at, "cwd": world.project});
    world.write(world.home.join(format!(".cursor/{store}/{id}/meta.json")), meta.to_string());
    let prompt =
        format!("<timestamp>Sunday, Aug 2, 2026, 3:51 AM (UTC-7)</timestamp>\n<user_query>\n{id}\n</user_query>");
    let says = |role: &str, block: Value| json!({"role": role, "message": {"content": [block]}});
    let lines = [
        says("user", json!({"type": "text", "text": prompt})),
        says("assistant", json!({"type": "tool_use", "name": "Shell", "input": {"command": "echo alone"}})),
        says("assistant", json!({"type": "text", "text": "earlier\n\n[REDACTED]"})),
        json!({"type": "turn_ended", "status": "success"}),
    ];
    let transcript = world.home.join(format!(".cursor/projects/shop/agent-transcripts/{id}/{id}.jsonl"));
    world.write(transcript, lines.map(|line| format!("{line}\n")).concat());
}

fn last_arguments(world: &World) -> Value {
    heard(world).into_iter().rfind(|heard| heard["args"].is_array()).unwrap()["args"].take()
}

#[test]
fn a_terminal_chat_is_copied_once_and_carried_on_only_in_the_terminal() {
    let world = replaying("cursor-agent", &[json!({"exit": 0})]);
    save_chat(&world, "chats/0af3", "older", 1);
    save_chat(&world, "chats/0af3", "newer", 2);
    save_chat(&world, "acp-sessions", "headless", 3);
    for args in [&["--continue"][..], &["resume"], &["--resume", "newer"]] {
        world.live(&[&["cursor-agent"], args].concat());
        assert_eq!((last_arguments(&world), world.ls().len()), (json!(["--resume=newer"]), 1));
    }
    let log = world.log(&world.session());
    assert_eq!((texts(&log, "prompt"), texts(&log, "reply")), (vec!["newer"], vec!["earlier"]));
    assert_eq!(
        of_kind(&log, "tool_call").iter().map(|call| field(call, "summary")).collect::<Vec<_>>(),
        ["echo alone"]
    );
    assert_eq!(of_kind(&log, "turn_end")[0]["at"], 1_785_667_860_000_i64);

    world.try_live(&["resume", "--headless", "older"]).refused("only in its own terminal");
    let terminal = Tmux::bare(&world);
    terminal.run("live resume older");
    wait_until("the terminal run", || last_arguments(&world) == json!(["--resume=older"]));
}

#[test]
fn a_headless_chat_is_picked_up_from_the_page_with_no_stale_alert() {
    let loading = vec![awaits("session/load"), says("earlier"), answers("session/load", json!({}))];
    let steps = [greeting(), loading, vec![awaits("session/prompt"), says("later")], ends_turn()];
    let world = replaying("cursor-agent", &steps.concat());
    world.write(world.live_home.join("config.json"), r#"{"notify": "cat >> told"}"#);
    save_chat(&world, "chats/0af3", "terminal", 2);
    save_chat(&world, "acp-sessions", "one", 1);
    let (_daemon, owner) = world.daemon();
    let listed = owner.get(&format!("/api/conversations?agent=cursor-agent&folder={}", world.project.display()));
    assert_eq!((field(&listed["conversations"][0], "title"), &listed["conversations"][1]), ("one", &Value::Null));
    let picked = json!({"agent": "cursor-agent", "folder": world.project, "conversation": "one"});
    let session = field(&owner.post("/api/conversations/resume", picked)["session"], "id").to_owned();
    world.live(&["send", &session, "go on"]);
    let told = || whole_json_lines(&world.read(world.home.join("told")).unwrap_or_default());
    wait_until("the notification", || told().iter().any(|notice| notice["body"] == "later"));
    assert_eq!((texts(&world.log(&session), "reply"), told().len()), (vec!["earlier", "later"], 1));
}

#[test]
fn cursors_own_resume_carries_on_the_session_of_that_chat() {
    let world = replaying("cursor-agent", &opening(json!({})));
    let (mut headless, session) = connect(&world, &["--headless", "cursor-agent", "hello"]);
    wait_until_heard(&world, "hello");
    world.live(&["stop", &session]);
    headless.wait().ok();
    play(&world, &[]);
    world.try_live(&["cursor-agent", "--resume", "one"]);
    assert_eq!((last_arguments(&world), world.ls().len()), (json!(["--resume=one"]), 1));
    world.try_live(&["cursor-agent", "--resume", "another"]);
    assert_eq!(world.ls().len(), 2);
}
