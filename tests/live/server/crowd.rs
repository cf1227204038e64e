//! Many viewers of many busy sessions.

use serde_json::json;

use super::*;

const SESSIONS: usize = 50;
const VIEWERS: usize = 200;
const ROWS: usize = 10;

#[test]
fn two_hundred_viewers_of_fifty_busy_sessions_get_every_event_once() {
    live_os::process::raise_descriptor_limit();
    let world = World::new();
    let (owner, store) = (world.owner(), world.store());
    let scenes = Vec::from_iter((0..SESSIONS).map(|_| world.scene("busy")));
    let viewers = Vec::from_iter((0..VIEWERS).map(|number| {
        let session = &scenes[number % SESSIONS].id;
        let share = serde_json::from_value(json!({ "name": format!("viewer {number}") })).unwrap();
        let viewer = Client::new(&owner.url, Some(&store.share(session, &share, &owner.url, None).unwrap().1));
        let path = format!("/api/sessions/{session}/events");
        std::thread::spawn(move || {
            let mut seen = Vec::new();
            while seen.len() < ROWS {
                seen.extend(list(&viewer.get(&format!("{path}?after={}&wait=55", seen.len() + 1)), "events"));
            }
            texts(&seen, "output").join(" ")
        })
    }));
    for scene in &scenes {
        let watching = || list(&owner.get(&format!("/api/sessions/{}/events?last=0", scene.id)), "watching");
        wait_until("a session's viewers", || watching().len() > VIEWERS / SESSIONS);
    }
    for (row, scene) in (0..ROWS).flat_map(|row| scenes.iter().map(move |scene| (row, scene))) {
        scene.add([json!({ "kind": "output", "text": row.to_string() })]);
    }
    viewers.into_iter().for_each(|viewer| assert_eq!(viewer.join().unwrap(), "0 1 2 3 4 5 6 7 8 9"));
}
