//! `live rm`

use serde_json::json;

use crate::support::*;

/// Compression keeps the first use of a text as it is, so this shows in a pack too.
const MARK: &str = "𐐨ꙮ𝔷";

/// The bytes of every file in the state folder.
fn state_on_disk(world: &World) -> Vec<u8> {
    // Through another process: closing the file here would drop this one's locks on it.
    world.shell("find \"$LIVE_HOME\" -type f -exec cat {} + > state").ok();
    std::fs::read(world.project.join("state")).unwrap()
}

fn count(bytes: &[u8], text: &str) -> usize {
    String::from_utf8_lossy(bytes).matches(text).count()
}

#[test]
fn deleted_text_is_gone_from_every_file_and_the_space_is_given_back() {
    let world = World::new();
    let mut random = fastrand::Rng::with_seed(2);
    // Written in turns, so that the three share pages.
    let (earlier, doomed, later) = (world.scene("kept"), world.scene(MARK), world.scene("kept"));
    for turn in 0..600 {
        let mut row = |text: &str, most| {
            let words = (0..random.usize(1..most)).map(|_| format!("{text}{} ", random.u32(..)));
            json!({"kind": "output", "text": String::from_iter(words)})
        };
        earlier.add([row("kept ", 20)]);
        doomed.add((0..if turn == 300 { 2500 } else { 1 }).map(|_| row(&format!("{MARK} "), 40)));
        later.add([row("kept ", 20)]);
    }
    world.write(world.live_home.join("attachments").join(&doomed.id).join("notes.txt"), MARK);
    world.try_live(&["rm", &doomed.id]).refused("is still running");
    let doomed = doomed.end();
    world.store().compact().unwrap();
    assert!(count(&state_on_disk(&world), "ꙮ𝔷") > 2);
    assert_eq!(world.try_live(&["search", MARK, "--json"]).json().len(), 1);
    world.try_live(&["rm", &doomed, &later.id]).refused("is still running");
    let kept = [world.log(&earlier.id), world.log(&later.id)];
    let size = || std::fs::metadata(world.live_home.join("live.db")).unwrap().len();
    world.sql().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    let before = size();

    world.live(&["rm", &doomed[..8]]);
    assert_eq!(count(&state_on_disk(&world), "ꙮ𝔷"), 0);
    assert!(size() < before / 2, "{before} bytes became {}", size());
    assert_eq!([world.log(&earlier.id), world.log(&later.id)], kept);
    assert_eq!(world.try_live(&["search", "kept kept", "--json"]).json().len(), 2);
    assert_eq!(world.live(&["search", MARK]), "");
}

#[test]
fn older_than_deletes_only_sessions_that_ended_before_then() {
    let world = World::new();
    let (old, _recent, _running) = (world.scene("old").end(), world.scene("recent").end(), world.scene("running"));
    let days = |count: i64| live_model::clock::now() - count * 86_400_000;
    world.sql().execute("UPDATE sessions SET started_at = ?1, updated_at = ?1", [days(40)]).unwrap();
    world.sql().execute("UPDATE sessions SET ended_at = ?1 WHERE id = ?2", (days(31), &old)).unwrap();
    for (age, cause) in [("30", "a number and a unit"), ("1d ago", "a number and a unit"), ("6m", "mo for months")] {
        world.try_live(&["rm", "--older-than", age]).refused(cause);
    }
    assert!(world.try_live(&["rm", "--older-than", "2mo"]).stderr.contains("deleted 0 sessions"));
    world.live(&["rm", "--older-than", "30d"]);
    assert!(world.ls().iter().map(|session| field(session, "title")).eq(["running", "recent"]));
}

/// SQLite moves rows between pages as neighbours come, are packed and go. No copy may stay behind.
#[test]
fn no_session_leaves_a_word_in_the_pages_of_its_neighbours() {
    let world = World::new();
    let (store, mut random) = (world.store(), fastrand::Rng::with_seed(setting("FAULT_SEED", 3)));
    let mark = |index: usize| format!("{MARK}{index:02}");
    let scenes = Vec::from_iter((0..24).map(|index| world.scene(&mark(index))));
    for round in 0..1500 {
        let index = random.usize(..scenes.len());
        let text = format!("{} {}", mark(index), "x".repeat(random.usize(..900)));
        let event = live_model::event::NewEvent::notice(text).once(format!("{}:{}", random.u32(..), mark(index)));
        store.record(&scenes[index].id, vec![event.into()]).unwrap();
        if round % 500 == 0 {
            store.compact().unwrap();
        }
    }
    let mut ended = Vec::from_iter(scenes.into_iter().map(Scene::end).enumerate());
    random.shuffle(&mut ended);
    for (index, id) in ended {
        store.delete_sessions(&[id], &mut |_, _, _| {}).unwrap();
        assert_eq!(count(&state_on_disk(&world), &mark(index)), 0, "session {index}");
    }
    for table in ["events", "event_keys", "notes", "deletions"] {
        assert_eq!(world.count(table), 0, "{table}");
    }
}
