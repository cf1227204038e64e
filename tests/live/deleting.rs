//! `live rm`

use serde_json::json;

use crate::support::*;

/// Three characters, so that the search index holds it in one piece. Each has a first byte of its own,
/// since the index stores no more of a word than sets it apart from the one before.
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
        let mut row = |text: &str, most| json!({"kind": "output", "text": text.repeat(random.usize(1..most))});
        earlier.add([row("kept ", 60)]);
        doomed.add((0..if turn == 300 { 2500 } else { 1 }).map(|_| row(&format!("{MARK} "), 100)));
        later.add([row("kept ", 60)]);
    }
    world.write(world.live_home.join("attachments").join(&doomed.id).join("notes.txt"), MARK);
    world.try_live(&["rm", &doomed.id]).refused("is still running");
    let doomed = doomed.end();
    assert_eq!(world.try_live(&["search", MARK, "--json"]).json().len(), 1);
    world.try_live(&["rm", &doomed, &later.id]).refused("is still running");
    let kept = [world.log(&earlier.id), world.log(&later.id)];
    let size = || std::fs::metadata(world.live_home.join("live.db")).unwrap().len();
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

#[test]
fn a_small_session_leaves_no_word_in_a_large_index() {
    let world = World::new();
    let (large, small) = (world.scene("large"), world.scene("small"));
    large.add((0..40).map(|_| json!({"kind": "output", "text": "filler ".repeat(3000)})));
    small.add([json!({"kind": "reply", "text": MARK})]);
    let (_, small) = (large.end(), small.end());
    assert!(world.live(&["search", MARK]).starts_with(&small[..8]));
    world.live(&["rm", &small]);
    assert_eq!(count(&state_on_disk(&world), "ꙮ𝔷"), 0);
}
