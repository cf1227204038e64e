//! The log's size, and searching, deleting and upgrading, against reading the log once.

use std::io::Write;
use std::time::Duration;

use live_model::search::searchable;

use super::cost;
use super::history::{History, Packing, RARE_WORD, file_bytes};
use crate::latency::{finish, payload, start};
use crate::support::{World, bin, repository};
use crate::{percentile, report_ratio, timed};

/// What is searched for: a word in one event, in none, in most sessions, too short for the filters, and two words that
/// most packs hold but hardly any one event.
const QUERIES: [&str; 5] = [RARE_WORD, "ECONNRESET", "error", "ßq", "cargo Mutex took"];

pub fn measure() {
    let mut history = History::large(Packing::Never);
    let oldest = as_format(1, &history.world);
    println!("Upgrading from format 1 takes {:.2?}", cost::of(&oldest, &["live", "status"], None, None).time);
    drop(oldest);
    history.world = as_format(3, &history.world);
    let (world, megabytes) = (&history.world, |bytes: u64| bytes / 1_000_000);
    let live = |args: &[&str]| {
        let cost = cost::of(world, &[&["live"], args].concat(), None, None);
        assert_eq!(cost.failure, None);
        cost.time
    };
    let (sessions, text, file) =
        (history.sessions.len(), megabytes(history.text_bytes as u64), megabytes(file_bytes(world)));
    println!("{} events in {sessions} sessions, with {text} MB of text, take {file} MB in format 3", history.events);
    println!("Upgrading it takes {:.2?}", live(&["status"]));
    let unpacked = live(&["search", QUERIES[1]]);
    beside_a_gate(world, "Packing it", || world.store().compact().unwrap());
    report_size("Its size after that", file_bytes(world), history.text_bytes);

    let mut json = Counter(0);
    let reading = [timed(|| read_all(world, &mut json))];
    let copying = cost::of(world, &["cat"], None, Some(&world.live_home.join("live.db"))).time;
    println!(
        "Reading it once, as {} MB of JSON: {:.2?}. `cat` of its file: {copying:.2?}",
        megabytes(json.0 as u64),
        reading[0]
    );
    report_ratio("A first search, before it was packed", [&[unpacked], &reading], 50, 1.5);
    for query in QUERIES {
        let times = [(); 3].map(|()| live(&["search", query]));
        report_ratio(&format!("A later search, for {query:?} (median)"), [&times, &reading], 50, 0.1);
    }
    let deleting = Vec::from_iter(history.spare_sessions().take(5).map(|id| live(&["rm", &id])));
    report_ratio("Deleting a small session (median)", [&deleting, &reading], 50, 0.2);
    beside_a_gate(world, "Deleting all sessions", || _ = live(&["rm", "--older-than", "0s"]));

    for (what, history) in [
        ("The size of 100,000 events of agents", History::new(500, 100_000, |_| true, Packing::AtEachEnd)),
        ("The size of 100,000 mixed terminal rows", History::new(500, 100_000, |_| false, Packing::AtEachEnd)),
    ] {
        // The server gives back the room that the longest sessions took before they were packed.
        history.world.store().compact().unwrap();
        report_size(what, file_bytes(&history.world), history.text_bytes);
    }
    flood();
}

fn report_size(what: &str, file_bytes: u64, text_bytes: usize) {
    let (ours, text) = (file_bytes as f64 / 1e6, text_bytes as f64 / 1e6);
    let verdict = if ours <= 1.5 * text { "met" } else { "MISSED" };
    println!("{what:<52} {:>5.2}x  ({ours:.1} MB against {text:.1} MB of text)  target 1.5x: {verdict}", ours / text);
}

struct Counter(usize);

impl Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// What `live log --json` does for each session, without the cost of starting it 5,000 times or of its output.
fn read_all(world: &World, out: &mut Counter) {
    let store = world.store();
    for session in store.all_sessions().unwrap() {
        store.each_event(&session.id, 0, |event| Ok(serde_json::to_writer(&mut *out, &event)?)).unwrap();
    }
}

/// A copy of a log that has no packs. Random pages, a third as large as its events, stand in for the old search index.
fn as_format(format: u8, world: &World) -> World {
    const REQUEST: &str = "id, session, call, event, answer_event";
    let old = World::new();
    old.write(
        old.live_home.join("live.db"),
        std::fs::read(repository().join(format!("tests/fixtures/format-{format}/live.db"))).unwrap(),
    );
    let sql = old.sql();
    sql.execute("ATTACH ?1 AS new", [world.live_home.join("live.db").to_str()]).unwrap();
    let columns =
        "number, id, title, agent, command, cwd, project, started_at, updated_at, ended_at, exit_code, last_seq,
        input_tokens, output_tokens";
    let (column, value) = if format == 1 { ("gating", r#"'"off"'"#) } else { ("attributes", "attributes") };
    let copy = format!(
        "PRAGMA main.journal_mode = OFF; DELETE FROM main.sessions; DELETE FROM main.events;
         INSERT INTO main.sessions ({columns}, {column}) SELECT {columns}, {value} FROM new.sessions;
         INSERT INTO main.events SELECT id, at, content FROM new.events;
         INSERT INTO main.event_keys SELECT * FROM new.event_keys;
         INSERT INTO main.requests ({REQUEST}) SELECT {REQUEST} FROM new.requests;
         INSERT INTO main.notes SELECT * FROM new.notes;
         INSERT INTO search_index_data SELECT id, randomblob(4000) FROM new.events WHERE id % 40 = 0;
         DETACH new; PRAGMA main.journal_mode = WAL"
    );
    sql.execute_batch(&copy).unwrap();
    old
}

/// Runs long work while gated calls go on, and reports how long they took.
fn beside_a_gate(world: &World, what: &str, work: impl FnOnce() + Send) {
    let scene = world.scene("gated");
    world.live(&["trust", "read", "--session", &scene.id]);
    let mut calls = Vec::new();
    let took = std::thread::scope(|scope| {
        let working = scope.spawn(|| timed(work));
        while calls.is_empty() || !working.is_finished() {
            let call = payload("PreToolUse", "ls");
            calls.push(timed(|| finish(start(world, &bin("live-gate"), &["claude"], &scene.id, &call))));
            std::thread::sleep(Duration::from_millis(50));
        }
        working.join().unwrap()
    });
    assert_eq!(world.store().session(&scene.id).unwrap().passed, calls.len() as i64, "every call must pass");
    scene.end();
    let [median, longest] = [50, 100].map(|percent| percentile(&calls, percent));
    println!("{what} takes {took:.2?}. Meanwhile a gated call takes {median:.2?}, and at most {longest:.2?}");
}

/// The lines of the `throughput` group, through the real recorder.
fn flood() {
    let world = World::new();
    crate::terminal::write_big_log(&world);
    let (mut pty, mut child) = crate::terminal::on_terminal(&world, &["live", "--", "cat", "big.log"]);
    let _ = std::io::copy(&mut pty, &mut std::io::sink());
    assert!(child.wait().unwrap().success());
    let mut text_bytes = 0;
    let counted = world.store().each_event(&world.session(), 0, |event| {
        text_bytes += searchable(event.content.body).len();
        Ok(())
    });
    counted.unwrap();
    report_size("The size of a 30 MB log that a command printed", file_bytes(&world), text_bytes);
}
