//! A backlog in the spool.

use live_model::event::NewEvent;
use live_store::Change;

use crate::support::*;

/// Spools `count` notices, each in a file of its own, and returns their texts.
fn backlog(scene: &Scene, count: usize, padding: usize) -> Vec<String> {
    let texts = Vec::from_iter((0..count).map(|number| number.to_string() + &" ".repeat(padding)));
    for text in &texts {
        live_store::spool(scene.store.home(), &scene.id, &[NewEvent::notice(text).into()]).unwrap();
    }
    texts
}

#[test]
fn a_backlog_that_does_not_fit_the_log_fails_no_answer() {
    let mut world = World::new();
    world.set("LIVE_MAX_LOG_MIB", "2");
    let (asking, other) = (world.scene("asking"), world.scene("other"));
    let mut gate = world.gated(&asking.id, &["true"]);
    let request = world.wait_for_request();
    backlog(&asking, 1, 3 << 20);
    backlog(&other, 1, 3 << 20);
    world.live(&["allow", field(&request, "request")]);
    gate.wait().ok();
}

#[test]
fn a_batch_ends_at_64_files_or_with_the_file_that_takes_it_past_256_kib() {
    let world = World::new();
    for (padding, expected) in [(0, 64), (100 << 10, 3)] {
        let scene = world.scene("behind");
        backlog(&scene, expected + 1, padding);
        scene.store.add_spooled_batch(&scene.id).unwrap();
        assert_eq!(scene.store.session(&scene.id).unwrap().last_seq - 1, expected as i64);
    }
}

#[test]
fn a_backlog_is_imported_in_batches_and_in_order() {
    let world = World::new();
    let (behind, other) = (world.scene("behind"), world.scene("other"));
    let mut expected = backlog(&behind, 250, 0);
    let record = |scene: &Scene| scene.store.record(&scene.id, vec![NewEvent::notice("new").into()]).unwrap();
    let stored = |scene: &Scene| scene.store.session(&scene.id).unwrap().last_seq - 1;
    record(&other);
    assert_eq!((stored(&other), stored(&behind)), (1, 0));
    record(&behind);
    assert!((1..100).contains(&stored(&behind)));

    // A session whose keeper is gone ends only after its backlog, which holds its exit code.
    live_store::spool(behind.store.home(), &behind.id, &[Change::Ended { exit_code: Some(3) }]).unwrap();
    let id = behind.id.clone();
    drop(behind);
    other.store.reap().unwrap();
    expected.push("new".into());
    let log = world.log(&id);
    assert_eq!(texts(&log, "notice"), expected);
    assert_eq!(log.last().unwrap()["exit_code"], 3);
}
