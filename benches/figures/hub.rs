//! What a hub adds to the way between a gate and a person, and how it bears many machines. Each figure is for both stores.

use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use live_link::protocol::{BEAT, Up};
use serde_json::json;

use crate::footprint::number_after;
use crate::latency::{SETTLE, finish, payload, start};
use crate::support::{Client, Hub, Simulated, Storage, World, bin, field, wait_for};
use crate::{interleaved, percentile, report_ratio, start_session, timed};

const STORES: [Storage; 2] = [Storage::Sqlite, Storage::Postgres];
const ROUNDS: usize = 300;

const MEMBERS: usize = 50;
const MACHINES: usize = 1000;
const BUSY: usize = 100;
const VIEWERS_EACH: usize = 2;
const SECONDS: u64 = 20;

/// A real machine with a running session, and a client of its own server or of its hub.
struct Watched<'a> {
    world: &'a World,
    client: Client,
    session: String,
}

impl Watched<'_> {
    fn hook(&self) -> Duration {
        std::thread::sleep(SETTLE);
        timed(|| {
            finish(start(self.world, &bin("live-hook"), &["claude"], &self.session, &payload("PostToolUse", "ls")))
        })
    }

    fn hook_to_viewer(&self) -> Duration {
        let seq = self.world.store().session(&self.session).unwrap().last_seq;
        let path = format!("/api/sessions/{}/events?wait=20&after={seq}", self.session);
        std::thread::scope(|scope| {
            let viewer = scope.spawn(|| (self.client.get(&path), Instant::now()));
            std::thread::sleep(SETTLE);
            let started = Instant::now();
            finish(start(self.world, &bin("live-hook"), &["claude"], &self.session, &payload("PostToolUse", "ls")));
            let (page, at) = viewer.join().unwrap();
            assert_eq!(page["events"][0]["kind"], "tool_call", "{}", page["events"]);
            at - started
        })
    }

    fn answer_to_gate(&self) -> Duration {
        let gate = start(self.world, &bin("live-gate"), &["claude"], &self.session, &payload("PreToolUse", "make"));
        let request = wait_for("a request", || self.client.get("/api/pending")["requests"].get(0).cloned());
        let path = format!("/api/requests/{}/answer", field(&request, "request"));
        std::thread::sleep(SETTLE);
        std::thread::scope(|scope| {
            timed(|| {
                scope.spawn(|| self.client.post(&path, json!({ "answer": "allow" })));
                finish(gate);
            })
        })
    }
}

pub fn latency() {
    for storage in STORES {
        let (hub, worlds) = (Hub::start(storage, &[]), [World::new(), World::new()]);
        let mut clients = vec![hub.join(&worlds[1], "dev", &[]), worlds[0].owner()];
        let [(alone, _first), (joined, _second)] = worlds.each_ref().map(|world| {
            let (launcher, session) = start_session(world);
            // Its change to idle is an event too, and must not fall into a measurement.
            world.wait_for_state(&session, "idle");
            (Watched { world, client: clients.pop().unwrap(), session }, launcher)
        });
        let [hook, own_hook, viewer, own_viewer, answer, own_answer] = interleaved(
            ROUNDS,
            [
                &mut || joined.hook(),
                &mut || alone.hook(),
                &mut || joined.hook_to_viewer(),
                &mut || alone.hook_to_viewer(),
                &mut || joined.answer_to_gate(),
                &mut || alone.answer_to_gate(),
            ],
        );
        report_ratio(&format!("{storage:?}: hook to viewer, through a hub (p95)"), [&viewer, &own_viewer], 95, 3.0);
        report_ratio(&format!("{storage:?}: answer to gate, through a hub (p95)"), [&answer, &own_answer], 95, 3.0);
        report_ratio(&format!("{storage:?}: a hook on a joined machine (median)"), [&hook, &own_hook], 50, 1.1);
    }
}

/// Links a simulated machine that has a session's history to send first, as a real one has.
fn link(member: &Client) -> (Simulated, Client) {
    let joined = Simulated::join(field(&member.post("/api/hub/links", json!({})), "link"));
    let machine = Simulated::link(&joined);
    assert_eq!(
        machine.mirror(Simulated::session(&live_model::text::new_id(), 1..=50, &"x".repeat(1000))).unwrap(),
        None
    );
    (machine, joined)
}

/// Each machine sends 1 KB events at random times, `rate` a second. Gives the time that each took to reach each viewer.
fn delays(busy: &[(Simulated, Client)], rate: u64) -> Vec<Duration> {
    let (epoch, delays, count) = (Instant::now(), Mutex::new(Vec::new()), (SECONDS * rate) as i64);
    let watch = |member: &Client, id: &str| {
        let (client, mut seq) = (Client::new(&member.url, member.token.as_deref()), 0);
        while seq < count {
            let page = client.get(&format!("/api/sessions/{id}/events?wait=20&after={seq}"));
            for event in page["events"].as_array().unwrap() {
                seq += 1;
                assert_eq!(event["seq"], seq);
                let sent = Duration::from_micros(field(event, "text").trim().parse().unwrap());
                delays.lock().unwrap().push(epoch.elapsed() - sent);
            }
        }
    };
    let work = |machine: &Simulated, id: &str| {
        for seq in 1..=count {
            std::thread::sleep(Duration::from_micros(fastrand::u64(..2_000_000 / rate)));
            let text = format!("{:1000}", epoch.elapsed().as_micros());
            assert_eq!(machine.mirror(Simulated::session(id, [seq], &text)).unwrap(), None);
        }
    };
    let ids = Vec::from_iter(busy.iter().map(|_| live_model::text::new_id()));
    std::thread::scope(|scope| {
        for ((machine, member), id) in busy.iter().zip(&ids) {
            machine.mirror(Simulated::session(id, [], "")).unwrap();
            (0..VIEWERS_EACH).for_each(|_| drop(scope.spawn(|| watch(member, id))));
            scope.spawn(|| work(machine, id));
        }
    });
    delays.into_inner().unwrap()
}

/// The CPU time of the hub and its database so far.
fn cpu(hub: &Hub) -> Duration {
    let ticks = |id: i32| {
        let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
        stat.rsplit(')').next().unwrap().split(' ').skip(12).take(2).flat_map(str::parse::<u64>).sum::<u64>()
    };
    // PostgreSQL's processes overwrite their environment, so they are found through their parent.
    let server = hub.postgres.as_ref().map(|postgres| postgres.id());
    let children =
        server.map(|id| std::fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap()).unwrap_or_default();
    Duration::from_millis(
        10 * children.split(' ').flat_map(str::parse).chain([hub.server.id()]).map(ticks).sum::<u64>(),
    )
}

pub fn crowd() {
    live_os::process::raise_descriptor_limit();
    for storage in STORES {
        let hub = Hub::start(storage, &[]);
        let members =
            Vec::from_iter((0..MEMBERS).map(|number| Simulated::join(&hub.invite(&format!("member {number}")))));
        let memory = || number_after(format!("/proc/{}/status", hub.server.id()), "RssAnon:");
        let alone = delays(&[link(&members[0])], 10);

        let (idle, (stop, stopped)) = (Mutex::new(Vec::<Simulated>::new()), mpsc::channel::<()>());
        std::thread::scope(|scope| {
            let (idle, _stop) = (&idle, stop);
            scope.spawn(move || {
                for turn in
                    (0..).take_while(|_| stopped.recv_timeout(BEAT / MACHINES as u32) == Err(RecvTimeoutError::Timeout))
                {
                    let beat = |machine: &Simulated| {
                        machine.socket.send(&Up::Beat { now: live_model::clock::now() }, &[]).unwrap()
                    };
                    idle.lock().unwrap().get(turn % MACHINES).map(beat);
                }
            });
            // The first links also pay for threads, connections and caches.
            let mut before = 0.0;
            for number in 0..MACHINES - BUSY {
                before = if number == BUSY { memory() } else { before };
                let machine = link(&members[number % MEMBERS]).0;
                idle.lock().unwrap().push(machine);
            }
            let each = (memory() - before) / (MACHINES - 2 * BUSY) as f64;
            let verdict = if each <= 20.0 { "met" } else { "MISSED" };
            println!("{storage:?}: memory for an idle link {each:.1} KiB, target 20 KiB: {verdict}");

            let busy = Vec::from_iter((0..BUSY).map(|number| link(&members[number % MEMBERS])));
            for rate in [1, 5] {
                let before = cpu(&hub);
                let crowded = delays(&busy, rate);
                let each = (cpu(&hub) - before) / (BUSY as u64 * SECONDS * rate) as u32;
                report_ratio(
                    &format!("{storage:?}: 1,000 linked, 100 at {rate} event/s (p95)"),
                    [&crowded, &alone],
                    95,
                    2.0,
                );
                let (median, mebibytes) = (percentile(&crowded, 50), memory() / 1024.0);
                println!(
                    "  none lost; median {median:.2?}; {each:.2?} of CPU for an event and its two viewers; {mebibytes:.0} MiB"
                );
            }
        });
    }
}
