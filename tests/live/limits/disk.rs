//! The log, the spool and `live.log`.

use super::*;

#[test]
fn a_full_log_denies_with_the_cure_and_the_cure_works() {
    let mut world = World::new();
    let old = world.scene("old");
    let noise = || String::from_iter((0..100_000).map(|_| fastrand::alphanumeric()));
    old.add((0..20).map(|_| json!({"kind": "reply", "text": noise()})));
    let (old, scene) = (old.end(), world.scene("new"));
    world.set("LIVE_MAX_LOG_MIB", "1").set("LIVE_SESSION", &scene.id);
    let long = "y".repeat(100_000);
    let denied = capped(&world, &format!("live-gate -- touch ran {long}"));
    assert!(denied.code == 77 && denied.stderr.contains("no room in the log") && !world.exists("ran"), "{denied:?}");
    world.run_with_input(&["live", "emit"], json!({"kind": "notice", "text": long}).to_string()).ok();

    world.unset("LIVE_SESSION").live(&["rm", &old]);
    assert_eq!(texts(&world.log(&scene.id), "notice"), [long]);
    assert!(world.live_home.join("live.db").metadata().unwrap().len() < 1 << 20);
}

#[test]
fn a_full_spool_takes_no_more_and_says_so() {
    let (world, _scene) = in_a_scene();
    let spool = world.live_home.join("spool");
    sparse_file(&world, spool.join("0.json"), 1 << 30);
    let blocker = world.sql();
    blocker.execute_batch("BEGIN IMMEDIATE").unwrap();
    let prompt = json!({"hook_event_name": "UserPromptSubmit", "prompt": "hi"});
    let assert_dropped = |why: &str| {
        let hook = capped(&world, &format!("echo '{prompt}' | live-hook claude"));
        assert!(hook.code == 0 && hook.stderr.contains(why) && world.live_log().contains(why), "{hook:?}");
    };
    assert_dropped("1024 MiB wait in 1 spool files");
    let empty = world.write(spool.join("0.json"), "");
    (1..20_000).for_each(|number| std::fs::hard_link(&empty, spool.join(format!("{number}.json"))).unwrap());
    assert_dropped("0 MiB wait in 20000 spool files");
}

#[test]
fn a_full_live_log_replaces_the_one_before() {
    let (world, _scene) = in_a_scene();
    let before = world.write(world.live_home.join("live.log.1"), "oldest");
    sparse_file(&world, world.live_home.join("live.log"), (4 << 20) + 1);
    capped(&world, "echo broken | live-hook claude").ok();
    assert_eq!(before.metadata().unwrap().len(), (4 << 20) + 1);
    assert!(world.live_log().len() < 1000 && world.live_log().contains("not JSON"));
}

#[test]
fn a_call_keeps_20_pictures_and_a_session_500_mib_of_them() {
    let (world, scene) = in_a_scene();
    let give = |call: &str, count: u8| {
        let png =
            |shade| live_model::picture::encode(&[&b"\x89PNG\r\n\x1a\n"[..], call.as_bytes(), &[shade; 90]].concat());
        let result = Value::from_iter((0..count).map(|shade| json!({"type": "image", "source": {"data": png(shade)}})));
        scene.store.record(&scene.id, live_store::Change::pictures(call, None, &result)).unwrap();
        world.log(&scene.id)
    };
    assert_eq!(of_kind(&give("first", 21), "picture").len(), 20);
    sparse_file(&world, scene.store.home().pictures_dir(&scene.id).join("large.png"), 500 << 20);
    let log = give("second", 1);
    assert_eq!(of_kind(&log, "picture").len(), 20);
    assert_eq!(texts(&log, "notice"), ["A picture was not kept: a session's pictures hold at most 500 MiB"]);
}
