//! Headless agents that flood. Each is a shell script that stands in for an ACP agent.

use super::*;

/// Shakes hands, and defines `say TEXT`.
const OPENING: &str = r#"
    read -r _; echo '{"id": 1, "result": {"protocolVersion": 1}}'
    read -r _; echo '{"id": 2, "result": {"sessionId": "one"}}'
    say() {
        printf '{"method": "session/update", "params": {"sessionId": "one", "update": {%s, "content": {"text": "%s"}}}}\n' \
            '"sessionUpdate": "agent_message_chunk"' "$1"
    }"#;
const ENDING: &str = r#"echo '{"id": 3, "result": {"stopReason": "end_turn"}}'; cat > heard"#;

fn world_with(script: &str) -> World {
    let mut world = World::new();
    stand_in(world.set("LIVE_ACP", "1").set("LIVE_START_TIMEOUT", "90"), "flood", script);
    world
}

/// Starts a session in whose first turn the agent runs `turn`.
fn first_turn(turn: &str) -> (World, Running, String) {
    let world = world_with(&format!("{OPENING}\nread -r _\n{turn}\n{ENDING}"));
    // As few descriptors as macOS starts with.
    let launcher = spawn_capped(&world, "sh -c 'ulimit -Sn 256; exec live flood'");
    launcher.wait_for_text("agent connected");
    let session = world.session();
    world.live(&["send", &session, "go"]);
    (world, launcher, session)
}

#[test]
fn an_error_holds_only_the_end_of_stderr() {
    let world = world_with(&format!("{GIGABYTE} >&2; seq 1000 >&2; exit 3"));
    let ended = capped(&world, "live flood");
    assert!(ended.code != 0 && ended.stderr.contains("1000") && ended.stderr.len() < 3000, "{ended:?}");
}

#[test]
fn an_agent_that_talks_for_ever_and_never_answers_is_ended() {
    // Blanks make a long line that is quick to read.
    for (flood, most) in [("yes {}", "100000 messages"), (r#"while printf '{}%4000000s\n'; do :; done"#, "128 MiB")] {
        let ended = capped(&world_with(flood), "live flood");
        assert!(ended.stderr.contains(most) && ended.stderr.contains("without answering initialize"), "{ended:?}");
    }
}

#[test]
fn a_message_that_cannot_be_read_is_named_and_the_next_is_read() {
    let deep = r#"printf '{"deep": '; printf '[%.0s' {1..200}; echo"#;
    let (world, _launcher, session) = first_turn(&format!("{GIGABYTE}; echo; {deep}; say 'cut \\ud83d'"));
    let log = world.wait_for_events(&session, "turn_end", 1);
    let notices = Vec::from_iter(texts(&log, "notice").into_iter().filter(|text| text.contains("skipped")));
    assert!(notices[0].contains("longer than 64 MiB") && notices[1].contains("recursion limit"), "{notices:?}");
    assert_eq!(texts(&log, "reply"), ["cut \u{fffd}"]);
}

#[test]
fn a_very_long_reply_is_stored_in_parts() {
    let (world, _launcher, session) = first_turn("text=$(printf %0100000d); for _ in {1..100}; do say $text; done");
    let store = world.store();
    wait_until("the turn's end", || {
        !store.events_of_kind(&session, live_store::Page::After(0), Some("turn_end")).unwrap().is_empty()
    });
    let parts = Vec::from_iter(texts(&world.log(&session), "reply").into_iter().map(str::len));
    assert_eq!(parts, [8_400_000, 1_600_000]);
}

#[test]
fn requests_past_the_open_ones_are_denied() {
    let call = json!({"toolCallId": "%s", "kind": "execute", "title": "make"});
    let options = json!([{"optionId": "no", "kind": "reject_once"}]);
    let ask =
        json!({"id": "%s", "method": "session/request_permission", "params": {"toolCall": call, "options": options}});
    let (world, _launcher, _) =
        first_turn(&format!("for id in {{1..130}}; do printf '{ask}\\n' $id $id; done; cat > heard"));
    let answers =
        wait_for("two answers", || Some(whole_json_lines(&world.read("heard")?)).filter(|heard| heard.len() >= 2));
    assert_eq!((&answers[0]["id"], &answers[1]["id"]), (&json!("129"), &json!("130")));
    assert!(answers.iter().all(|answer| answer["result"]["outcome"]["optionId"] == "no"));
    assert_eq!(world.wait_for_requests(128).len(), 128);
}
