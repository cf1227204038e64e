//! Long histories, and many sessions and viewers at once.

use std::sync::Mutex;
use std::time::Duration;

use live_model::event::NewEvent;
use live_session::keeper::Keeper;
use live_store::{Gating, NewSession};

use crate::latency::{payload, start};
use crate::support::{Client, World, bin};
use crate::{interleaved, percentile, report_ratio, start_session, timed};

/// A world with this many ended sessions. The newest, whose id is given, has `events` events.
fn with_history(sessions: usize, events: usize) -> (World, Client, String) {
    let world = World::new();
    let store = world.store();
    let command = vec!["make".into()];
    let new = NewSession {
        title: None,
        agent: "make".into(),
        command,
        cwd: world.project.clone(),
        gating: Gating::Off,
        takes_prompts: false,
    };
    let mut id = String::new();
    for left in (0..sessions).rev() {
        let keeper = Keeper::claim(&store, None).unwrap();
        keeper.begin(&store, &new).unwrap();
        id = keeper.session().to_owned();
        let notices =
            (0..if left == 0 { events } else { 10 }).map(|number| NewEvent::notice(format!("event {number:080}")));
        store.write(|tx| tx.append(&id, notices)).unwrap();
        keeper.end(&store, Some(0));
    }
    let owner = world.owner();
    (world, owner, id)
}

pub fn history() {
    let ((_large_world, large, long), (_small_world, small, short)) =
        (with_history(5000, 100_000), with_history(50, 100));
    let get =
        |client: &Client, path: &str| timed(|| assert_eq!(client.try_send("GET", path, &[], b"").unwrap().status, 200));
    let page = |client, id| get(client, &format!("/api/sessions/{id}/events?last=100"));
    let [long, short, many, few] = interleaved(
        300,
        [&mut || page(&large, &long), &mut || page(&small, &short), &mut || get(&large, "/api/sessions"), &mut || {
            get(&small, "/api/sessions")
        }],
    );
    report_ratio("Newest page of 100,000 events, against 100 (median)", [&long, &short], 50, 1.5);
    report_ratio("List of 5,000 sessions, against 50 (median)", [&many, &few], 50, 1.5);
}

/// Each of 50 sessions runs five hooks a second for ten seconds, watched by four viewers.
pub fn crowd() {
    const HOOKS: usize = 50;
    let world = World::new();
    let sessions: Vec<_> = (0..50).map(|_| start_session(&world)).collect();
    let (owner, delays) = (world.owner(), Mutex::new(Vec::new()));
    let watch = |session: &str| {
        let client = Client::new(&owner.url, owner.token.as_deref());
        let (mut seq, mut results) = (0, 0);
        while results < HOOKS {
            for event in
                client.get(&format!("/api/sessions/{session}/events?wait=20&after={seq}"))["events"].as_array().unwrap()
            {
                seq += 1;
                assert_eq!(event["seq"], seq);
                if event["kind"] == "tool_result" {
                    results += 1;
                    delays
                        .lock()
                        .unwrap()
                        .push(Duration::from_millis((live_model::clock::now() - event["at"].as_i64().unwrap()) as u64));
                }
            }
        }
    };
    let work = |session: &str| {
        for _ in 0..HOOKS {
            std::thread::sleep(Duration::from_millis(fastrand::u64(..400)));
            start(&world, &bin("live-hook"), &["claude"], session, &payload("PostToolUse", "ls")).wait().unwrap();
        }
    };
    std::thread::scope(|scope| {
        for (_, session) in &sessions {
            (0..4).for_each(|_| drop(scope.spawn(|| watch(session))));
            scope.spawn(|| work(session));
        }
    });
    let [median, p95] = [50, 95].map(|percent| percentile(&delays.lock().unwrap(), percent));
    let memory = crate::footprint::mebibytes(&world);
    println!("50 busy sessions, 200 viewers: event to viewer {median:?} (p95 {p95:?}), none lost, {memory:.0} MiB");
}
