//! All that reads the log.

use live_model::event::{Content, NewEvent};

use super::*;

#[test]
fn any_query_is_searched_or_refused_as_invalid() {
    let world = World::new();
    let scene = world.scene("search");
    scene.add([json!({"kind": "reply", "text": "the \"quick\" fox* NEAR(a b) 日本語"})]);
    let session = scene.store.session(&scene.id).unwrap();
    for mut random in rounds() {
        let query = garble(&mut random, "\"quick\" fox* NEAR(a 日本語");
        match scene.store.search(&query) {
            Ok(search) => _ = search.find(&session).unwrap(),
            Err(error) => assert!(error.is::<live_store::Refusal>(), "{query:?}: {error:#}"),
        }
    }
}

fn events() -> Vec<Value> {
    let stored = json_lines(&std::fs::read_to_string(repository().join("tests/fixtures/format-1/log.jsonl")).unwrap());
    let more = [
        json!({"kind": "plan", "request": "r", "call": "c", "text": "# Plan\n\n| a |\n|---|\n| [b](https://c) <i>d</i> |"}),
        json!({"kind": "output", "text": "a red 日本 token=abc123def", "spans": [{"start": 2, "end": 5, "sgr": "1;31"}]}),
    ];
    stored.into_iter().filter(|event| event["kind"] != "session_end").chain(more).collect()
}

#[test]
fn any_event_is_shown_exported_and_summed_up_with_no_escape_let_through() {
    let world = World::new();
    let scene = world.scene("views");
    for mut event in mutants(&events()) {
        // Only `live` makes these ids.
        if let Some(request) = event.get_mut("request") {
            *request = live_model::text::new_id().into();
        }
        let Ok(content) = serde_json::from_value::<Content>(event) else { continue };
        // The log refuses some, such as a second message with the same id.
        let _ = scene.store.write(|tx| tx.append(&scene.id, [NewEvent { content, ..NewEvent::notice("") }]));
    }
    let session = scene.end();
    for command in ["log --full", "info", "handoff", "export", "export --format html"] {
        let shown = world.shell(&format!("live {command} {session}")).ok();
        assert!(!shown.is_empty() && !shown.contains(['\x1b', '\0', '\u{202e}']), "{command}");
    }
    assert_eq!(world.try_live(&["export", "--json", &session]).json().len(), world.log(&session).len());
    // On a terminal, lines are wrapped too.
    world.run(&["live-pty", "--detached", "--no-rows", "--", "live", "log", &session]).ok();
}

#[test]
fn each_emitted_line_is_stored_or_refused_by_its_number() {
    let mut world = World::new();
    let scene = world.scene("emit");
    let lines = as_lines(&[mutants(&events()), vec![json!({"kind": "notice", "text": "last"})]].concat());
    let emitted = world.set("LIVE_SESSION", &scene.id).run_with_input(&["live", "emit"], lines);
    assert!(emitted.stderr.lines().all(|line| line.starts_with("live: line ")), "{}", emitted.stderr);
    assert_eq!(texts(&world.log(&scene.id), "notice").last(), Some(&"last"));
}
