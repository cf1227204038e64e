//! Health, metrics, retention, migrations and stopping.

use rustix::process::Signal;

use super::*;

pub fn it_reports_expires_and_stops_cleanly(storage: Storage) {
    let mut hub = Hub::start(storage, &["--retention", "1d"]);
    let admin = Simulated::join(hub.run(&["invite", "admin", "--admin"]).ok().trim());
    let (nobody, machine) = (admin.with_token(None), Simulated::link(&admin));
    for (id, age) in [("expired", 25), ("recent", 23)] {
        let mut ended = Simulated::session(id, 1..4, id);
        ended.session.ended_at = Some(live_model::clock::now() - age * 3_600_000);
        machine.mirror(ended).unwrap();
    }
    assert_eq!(nobody.get("/healthz")["ok"], true);
    assert!(nobody.send("GET", "/", Value::Null).text().contains("Claude Code"));
    nobody.send("GET", "/metrics", Value::Null).refused(401, "LIVE_HUB_METRICS_TOKEN");
    wait_until("the counts", || {
        let metrics = admin.send("GET", "/metrics", Value::Null).text();
        metrics.contains("\nlive_hub_links 1\n") && metrics.contains("\nlive_hub_events_total 6\n")
    });
    let foreign = admin.try_send("GET", "/api/me", &[("Origin", "https://other.example")], b"");
    foreign.unwrap().refused(403, "other sites");

    let waiting = admin.clone();
    let polling =
        std::thread::spawn(move || waiting.send("GET", "/api/sessions/recent/events?after=3&wait=55", Value::Null));
    wait_until("the poll", || hub.count("watchers") == 1);
    hub.server.signal(Signal::TERM);
    hub.server.wait().ok();
    polling.join().unwrap().refused(503, "stopping");
    assert_eq!(hub.run(&["machines", "--json"]).json()[0]["online"], false);

    hub.resume();
    wait_until("the retention", || hub.events_holding("expired") == 0);
    assert_eq!(session_ids(&Client::new(&hub.url, admin.token.as_deref())), ["recent"]);
    let newer = "INSERT INTO migrations VALUES (99)";
    match &mut hub.postgres {
        Some(postgres) => {
            postgres.crash();
            Client::new(&hub.url, None).send("GET", "/healthz", Value::Null).refused(503, "cannot reach its database");
            postgres.resume(&hub.world);
            wait_until("the database", || {
                nobody.try_send("GET", "/healthz", &[], b"").is_ok_and(|reply| reply.status == 200)
            });
            postgres.client().batch_execute(newer).unwrap();
        }
        None => {
            hub.run(&["serve", "--listen", "127.0.0.1:0"]).refused("another hub serves this folder");
            hub.sqlite().execute_batch(newer).unwrap();
        }
    }
    hub.run(&["members"]).refused("a newer live-hub");
    hub.run(&["members", "--dir", "elsewhere"]).refused("holds no hub");
}
