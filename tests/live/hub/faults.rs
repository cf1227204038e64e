//! Hubs, PostgreSQL, links and machines' servers are killed at random, while people answer and send through the hubs.

use std::collections::HashMap;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustix::process::Signal;

use super::network::splice;
use super::*;

/// A stand-in for a load balancer. It gives each connection to the next hub.
#[derive(Default)]
struct Balancer {
    hubs: Mutex<Vec<String>>,
    open: Mutex<Vec<TcpStream>>,
}

impl Balancer {
    fn start(hubs: Vec<String>) -> (Arc<Self>, String) {
        let (balancer, listener) =
            (Arc::new(Self { hubs: hubs.into(), ..Self::default() }), TcpListener::bind("127.0.0.1:0").unwrap());
        let (serving, url) = (Arc::clone(&balancer), format!("http://{}", listener.local_addr().unwrap()));
        std::thread::spawn(move || {
            for (turn, client) in listener.incoming().flatten().enumerate() {
                let hubs = serving.hubs.lock().unwrap();
                if let Some(Ok(hub)) = hubs
                    .get(turn % hubs.len())
                    .filter(|hub| !hub.is_empty())
                    .map(|hub| TcpStream::connect(&hub["http://".len()..]))
                {
                    splice(&client, &hub);
                    serving.open.lock().unwrap().push(client);
                }
            }
        });
        (balancer, url)
    }

    fn cut(&self) {
        self.open.lock().unwrap().drain(..).for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
    }
}

/// What one machine's people were told.
#[derive(Default)]
struct Claims {
    /// Whether each request's answer was accepted as an allow, or as a denial.
    accepted: HashMap<String, &'static str>,
    messages: usize,
}

/// Records, asks, answers and sends until the storm is over. An attempt that is refused must never take effect.
fn work(machine: &World, member: &Client, session: &str, is_over: &AtomicBool) -> Claims {
    let (store, mut claims) = (machine.store(), Claims::default());
    let post = |path: &str, body: Value| member.try_send("POST", path, &[], body.to_string().as_bytes()).ok();
    let pause = || std::thread::sleep(Duration::from_millis(30));
    while !is_over.load(Ordering::Relaxed) {
        let number = claims.messages;
        let notices = (0..20).map(|line| live_model::event::NewEvent::notice(format!("{number}.{line}")));
        store.write(|tx| tx.append(session, notices)).unwrap();
        let mut gate = machine.gated(session, &["touch", &format!("ran-{number}")]);
        let request = wait_for("a request", || store.open_request_ids(session).unwrap().pop());
        for attempt in 0.. {
            assert!(attempt < 3000, "the answer never got through");
            let (given, reason) = if number % 2 == 0 { ("allow", None) } else { ("deny", Some(attempt.to_string())) };
            let reply = post(&format!("/api/requests/{request}/answer"), json!({ "answer": given, "reason": reason }));
            let recorded = store.answer_to(&request).unwrap();
            match reply {
                Some(reply) if reply.status == 200 => {
                    assert!(recorded.is_some(), "an answer was accepted before it was recorded");
                    claims.accepted.insert(request.clone(), given);
                }
                Some(reply) if reply.status < 500 => {
                    assert!(
                        reason.is_none() || recorded.as_ref().is_none_or(|found| found.reason != reason),
                        "{}",
                        reply.text()
                    )
                }
                _ => {}
            }
            if recorded.is_some() {
                break;
            }
            pause();
        }
        assert_eq!(
            (gate.wait().code == 0, machine.exists(format!("ran-{number}"))),
            (number % 2 == 0, number % 2 == 0)
        );
        let message = json!({ "id": format!("message-{number}"), "text": number.to_string() });
        wait_until("the message", || {
            post(&format!("/api/sessions/{session}/messages"), message.clone()).is_some_and(|reply| reply.status == 200)
        });
        claims.messages += 1;
    }
    claims
}

/// Follows a session as a page does, until its end. It must see each event once, in order.
fn watch(member: &Client, session: &str) -> Vec<Value> {
    let mut seen = Vec::<Value>::new();
    while seen.last().is_none_or(|last| last["kind"] != "session_end") {
        let path = format!("/api/sessions/{session}/events?after={}&wait=20", seen.len());
        let page =
            wait_for("a page", || member.try_send("GET", &path, &[], b"").ok().filter(|reply| reply.status == 200));
        seen.extend(page.ok()["events"].as_array().unwrap().iter().cloned());
    }
    seen
}

pub fn a_storm_loses_and_doubles_nothing(storage: Storage) {
    let (mut hub, mut random) = (Hub::start(storage, &[]), fastrand::Rng::with_seed(setting("FAULT_SEED", 1)));
    hub.kill();
    let (mut servers, urls): (Vec<_>, Vec<_>) =
        (0..if storage == Storage::Postgres { 2 } else { 1 }).map(|_| hub.another()).unzip();
    let (balancer, url) = Balancer::start(urls);
    let machines = [World::new(), World::new()];
    let members = machines.each_ref().map(|machine| {
        machine.live(&["hub", "join", hub.run(&["invite", "dev", "--url", &url]).ok().trim()]);
        machine.hub_client()
    });
    let scenes = machines.each_ref().map(|machine| machine.scene("storm"));
    let (sessions, is_over) = (scenes.each_ref().map(|scene| scene.id.clone()), AtomicBool::new(false));
    let (machines, members, sessions, is_over) = (&machines, &members, &sessions, &is_over);
    std::thread::scope(|scope| {
        let workers = [0, 1].map(|at| scope.spawn(move || work(&machines[at], &members[at], &sessions[at], is_over)));
        let watchers = [0, 1].map(|at| scope.spawn(move || watch(&members[at], &sessions[at])));
        // Each kind comes equally often, in a random order.
        let mut faults = Vec::from_iter((0..setting("HUB_FAULTS", 8)).map(|fault| fault % 4));
        random.shuffle(&mut faults);
        for fault in faults {
            std::thread::sleep(Duration::from_millis(random.u64(200..1500)));
            match (fault, &mut hub.postgres) {
                (0, _) => balancer.cut(),
                (1, _) => {
                    let machine = &machines[random.usize(..machines.len())];
                    machine.signal_named("live-serve", Signal::KILL);
                    wait_until("the server's death", || {
                        live_session::server::running(machine.store().home()).is_none()
                    });
                    machine.hub_status();
                }
                (2, Some(postgres)) => {
                    postgres.crash();
                    postgres.resume(&hub.world);
                }
                _ => {
                    let at = random.usize(..servers.len());
                    balancer.hubs.lock().unwrap()[at].clear();
                    servers[at].signal(Signal::KILL);
                    servers[at].wait();
                    let (server, url) = hub.another();
                    (servers[at], balancer.hubs.lock().unwrap()[at]) = (server, url);
                }
            }
        }
        is_over.store(true, Ordering::Relaxed);
        let claims = workers.map(|worker| worker.join());
        scenes.into_iter().for_each(|scene| drop(scene.end()));
        for (at, (claims, watcher)) in claims.into_iter().zip(watchers).enumerate() {
            let (claims, copy) = (claims.unwrap(), caught_up(&machines[at], &members[at], &sessions[at]));
            assert_eq!(watcher.join().unwrap(), copy);
            let numbers = Vec::from_iter((0..claims.messages).map(|number| number.to_string()));
            assert!(texts(&copy, "message") == numbers && !claims.accepted.is_empty());
            let answers = of_kind(&copy, "permission_answer");
            assert_eq!(answers.len(), claims.messages);
            assert!(answers.iter().all(|found| {
                claims.accepted.get(field(found, "request")).is_none_or(|given| found["answer"] == *given)
            }));
            let is_answer = |entry: &&Value| entry["action"] == "answer" && entry["session"] == sessions[at];
            assert_eq!(hub.run(&["audit"]).json().iter().filter(is_answer).count(), answers.len());
            println!("{} events, and {} answers and messages each", copy.len(), claims.messages);
        }
    });
}

#[test]
fn any_hub_of_one_database_serves_a_machine_that_another_holds() {
    let (mut hub, machine) = (Hub::start(Storage::Postgres, &[]), World::new());
    let first = hub.join(&machine, "dev", &["--name", "laptop"]);
    let (_server, url) = hub.another();
    let (second, scene) = (Client::new(&url, first.token.as_deref()), machine.scene("work"));
    let (mut gate, request) = ask(&machine, &second, &scene.id, &["true"]);
    answer(&second, &request, "allow").ok();
    gate.wait().ok();
    let seen = caught_up(&machine, &second, &scene.id).len();
    assert_eq!(first.get("/api/changes"), second.get("/api/changes"));
    std::thread::scope(|scope| {
        let polling =
            scope.spawn(|| list(&second, &format!("/api/sessions/{}/events?after={seen}&wait=55", scene.id), "events"));
        scene.add([json!({ "kind": "reply", "text": "woken" })]);
        assert_eq!(texts(&polling.join().unwrap(), "reply"), ["woken"]);
    });

    let (_gate, request) = ask(&machine, &second, &scene.id, &["true"]);
    hub.kill();
    answer(&second, &request, "allow").refused(409, "offline");
    wait_until_online(&second, &scene.id, false);
    hub.resume();
    wait_until_online(&second, &scene.id, true);
    assert_eq!((machine.pending().len(), hub.count("calls")), (1, 0));
}

/// A call that the database forgot as taken would be served twice, or be reported as not done.
#[test]
fn a_crash_of_postgresql_forgets_neither_that_a_call_was_taken_nor_its_audit_entry() {
    let (mut hub, machine) = (Hub::start(Storage::Postgres, &[]), World::new());
    let (member, scene) = (hub.join(&machine, "dev", &[]), machine.scene("storm"));
    caught_up(&machine, &member, &scene.id);
    let (mut other, url) = hub.another();
    for sql in ["ALTER SYSTEM SET wal_writer_delay = '10s'", "SELECT pg_reload_conf()", "CHECKPOINT"] {
        hub.postgres.as_ref().unwrap().client().batch_execute(sql).unwrap();
    }
    machine.signal_named("live-serve", Signal::STOP);
    let (client, path) = (Client::new(&url, member.token.as_deref()), format!("/api/sessions/{}/messages", scene.id));
    let sender = std::thread::spawn(move || client.try_send("POST", &path, &[], br#"{"text": "once"}"#).is_ok());
    wait_until("the call to be taken", || hub.count("calls WHERE taken = 1") == 1);
    other.signal(Signal::KILL);
    other.wait();
    hub.kill();
    let postgres = hub.postgres.as_mut().unwrap();
    postgres.crash();
    postgres.resume(&hub.world);
    assert_eq!(hub.count("calls WHERE taken = 1"), 1);
    assert!(hub.run(&["audit"]).json().iter().any(|entry| entry["action"] == "call"));
    assert!(!sender.join().unwrap());
    machine.signal_named("live-serve", Signal::CONT);
}
