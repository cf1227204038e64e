//! Packed events read exactly as they did in rows of their own.

use live_model::event::{Body, Content, Event, NewEvent};
use live_store::{Change, Page, Store};
use serde_json::{Value, json};

use crate::support::*;

fn some_event(random: &mut fastrand::Rng, number: usize) -> NewEvent {
    let texts = ["", "{\"kind\":\"reply\"}", "+5", "=", "two\nlines", "\r\0\u{1b}é🙂", "\"alert\":true", "plain"];
    let text = random.choice(texts).unwrap().repeat(random.usize(..100));
    let json = match random.u8(..12) {
        0 => json!({"kind": "output", "text": text, "spans": [{"start": 0, "end": 1, "sgr": "1"}]}),
        1 => json!({"kind": "output", "text": text, "subagent": "helper"}),
        2 => json!({"kind": "tool_call", "call": number.to_string(), "tool": "t", "summary": "", "input": [text]}),
        3 => json!({"kind": "notice", "text": text, "alert": random.bool()}),
        4 => json!({"kind": "turn_end"}),
        _ => json!({"kind": "output", "text": text}),
    };
    NewEvent { at: random.i64(..) >> random.u32(..64), key: None, content: serde_json::from_value(json).unwrap() }
}

fn all(store: &Store, session: &str) -> Vec<Event> {
    let mut events = Vec::new();
    let read = store.each_event(session, 0, |event| {
        events.push(event);
        Ok(())
    });
    read.map(|_| events).unwrap()
}

/// What each way of reading gives, at many places in the log.
fn readings(store: &Store, session: &str) -> Vec<Value> {
    let last = store.session(session).unwrap().last_seq;
    let mut readings = Vec::new();
    for seq in (0..last).step_by(397).chain([-1, 1, 2, last - 1, last, last + 1, i64::MAX]) {
        for page in [Page::Before { seq, count: 3 }, Page::Before { seq, count: 0 }, Page::After(seq)] {
            readings.push(json!(store.events_of_kind(session, page, Some("tool_call")).unwrap()));
        }
        let before = store.events(session, Page::Before { seq, count: 150 }).unwrap();
        let end = seq.clamp(1, last + 1);
        assert!(before.iter().map(|event| event.seq).eq((end - 150).max(1)..end), "before {seq}");
        let marks = store.marks(session, seq).unwrap().into_iter().map(|mark| (mark.seq, mark.at, mark.call));
        readings.push(json!([before, store.news(session, seq).unwrap(), Vec::from_iter(marks)]));
    }
    readings
}

#[test]
fn any_events_read_the_same_before_and_after_they_are_packed() {
    let (world, mut random) = (World::new(), fastrand::Rng::with_seed(1));
    let (_before, scene, _after) = (world.scene("before").end(), world.scene("packed"), world.scene("after").end());
    let mut written = Vec::from_iter((0..1500).map(|number| some_event(&mut random, number)));
    // A flood of lines is packed as it is written.
    let lines = written.iter().filter(|event| matches!(event.content.body, Body::Output { .. }));
    written.splice(700..700, Vec::from_iter(lines.cloned()));
    scene.store.record(&scene.id, written.iter().cloned().map(Change::Event).collect()).unwrap();
    let rows = world.count("events");
    assert!(rows < 1600, "{rows}");
    let written: Vec<(i64, Content)> = written.into_iter().map(|event| (event.at, event.content)).collect();
    let is_whole =
        || all(&scene.store, &scene.id).into_iter().skip(1).map(|found| (found.at, found.content)).eq(written.clone());
    assert!(is_whole());
    let before = readings(&scene.store, &scene.id);

    scene.store.compact().unwrap();
    assert!(world.count("events") < rows / 4);
    assert!(is_whole() && readings(&scene.store, &scene.id) == before);
    world.assert_summaries_follow_from_events();
}

#[test]
fn a_flood_of_lines_takes_less_room_than_its_text_and_keeps_its_updates() {
    let world = World::new();
    let printed = world.live(&["--", "seq", "-f", "line %g of what a long build prints", "30000"]);
    let log = world.log(&world.session());
    assert!(texts(&log, "output").into_iter().eq(printed.lines()));
    world.assert_summaries_follow_from_events();
    world.sql().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    assert!(world.live_home.join("live.db").metadata().unwrap().len() < printed.len() as u64);
}

#[test]
fn the_server_packs_a_running_session_and_its_open_request_is_still_answered() {
    let world = World::new();
    let (_launcher, session) = world.idle_session();
    let mut gate = world.gated(&session, &["touch", "made"]);
    let request = world.wait_for_request();
    let notices = (0..400).map(|number| NewEvent::notice(format!("{number:0300}")).into());
    world.store().record(&session, notices.collect()).unwrap();
    wait_until("the packing", || world.count("events WHERE content LIKE '%permission_request%'") == 0);
    assert_eq!(world.pending(), std::slice::from_ref(&request));
    world.live(&["allow", field(&request, "request")]);
    gate.wait().ok();
    assert!(world.exists("made"));
}

#[test]
fn a_step_that_fails_loses_nothing_and_a_damaged_pack_is_named() {
    let world = World::new();
    let scene = world.scene("long");
    scene.add((0..1000).map(|number| json!({"kind": "reply", "text": format!("{number:01000}")})));
    let before = all(&scene.store, &scene.id);
    let refuse = "CREATE TRIGGER full BEFORE INSERT ON events WHEN NEW.id % 4294967296 > 700
        BEGIN SELECT RAISE(ABORT, 'full'); END";
    world.sql().execute_batch(refuse).unwrap();
    assert!(scene.store.compact().is_err() && world.count("events WHERE pack NOT NULL") > 0);
    assert!(all(&scene.store, &scene.id) == before);
    world.sql().execute_batch("DROP TRIGGER full").unwrap();
    std::thread::scope(|scope| (0..2).for_each(|_| drop(scope.spawn(|| world.store().compact().unwrap()))));
    assert!(all(&scene.store, &scene.id) == before && world.count("events") < 100);

    world.sql().execute_batch("UPDATE events SET pack = substr(pack, 1, 50) WHERE pack NOT NULL").unwrap();
    let id = scene.end();
    world.try_live(&["log", &id]).refused("a pack of events in the log is damaged");
    world.live(&["rm", &id]);
}
