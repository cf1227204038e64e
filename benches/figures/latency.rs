//! What one hook, gate call or answer costs, against starting `/bin/true` in the same way.

use std::io::Write;
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{World, bin};
use crate::{interleaved, report_ratio, start_session, timed};

const ROUNDS: usize = 400;
/// Lets the processes that one measurement woke go back to sleep before the next.
pub const SETTLE: Duration = Duration::from_millis(10);

pub fn start(world: &World, program: &Path, args: &[&str], session: &str, input: &str) -> Child {
    let mut command = world.quick_command(program);
    command.args(args).env("LIVE_SESSION", session).stdin(Stdio::piped()).stdout(Stdio::null());
    command.stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child
}

pub fn finish(mut child: Child) {
    assert!(child.wait().unwrap().success());
}

pub fn payload(event: &str, command: &str) -> String {
    let (input, response) = (json!({ "command": command }), json!({ "stdout": "x".repeat(1000) }));
    let id = live_model::text::new_id();
    json!({"hook_event_name": event, "tool_name": "Bash", "tool_input": input, "tool_response": response, "tool_use_id": id}).to_string()
}

pub fn measure() {
    let world = World::new();
    world.shell("git init -q && echo total > README.md && git add README.md").ok();
    let (_launcher, session) = start_session(&world);
    // Its change to idle is an event too, and must not fall into a measurement.
    world.wait_for_state(&session, "idle");
    let (_second_launcher, trusting) = start_session(&world);
    world.live(&["trust", "read", "--session", &trusting]);
    let (store, owner) = (world.store(), world.owner());
    let run = |program: &Path, args: &[&str], payload: String| {
        std::thread::sleep(SETTLE);
        timed(|| finish(start(&world, program, args, &session, &payload)))
    };
    // Given an argument, it would load the locale.
    let mut baseline = || run(Path::new("/bin/true"), &[], payload("PostToolUse", "ls"));
    let mut hook = || run(&bin("live-hook"), &["claude"], payload("PostToolUse", "ls"));
    let mut ruled = || run(&bin("live-gate"), &["claude"], payload("PreToolUse", "git status"));
    let proven = "git status --short && grep -n total README.md 2>&1 | head -20";
    let mut levelled = || {
        std::thread::sleep(SETTLE);
        timed(|| finish(start(&world, &bin("live-gate"), &["claude"], &trusting, &payload("PreToolUse", proven))))
    };
    let answer = |command: &str, answer: &str| {
        let gate = start(&world, &bin("live-gate"), &["claude"], &session, &payload("PreToolUse", command));
        let request = crate::support::wait_for("a request", || store.open_request_ids(&session).unwrap().pop());
        std::thread::sleep(SETTLE);
        let started = Instant::now();
        let answering = start(&world, &bin("live"), &[answer, &request], "", "");
        finish(gate);
        let elapsed = started.elapsed();
        finish(answering);
        elapsed
    };
    let mut to_viewer = || {
        let path =
            format!("/api/sessions/{session}/events?wait=20&after={}", store.session(&session).unwrap().last_seq);
        let (arrived, arrival) = channel();
        std::thread::scope(|scope| {
            scope.spawn(|| arrived.send((owner.get(&path), Instant::now())));
            std::thread::sleep(SETTLE);
            let started = Instant::now();
            finish(start(&world, &bin("live-hook"), &["claude"], &session, &payload("PostToolUse", "ls")));
            let (page, at) = arrival.recv().unwrap();
            assert_eq!(page["events"][0]["kind"], "tool_call", "{}", page["events"]);
            at - started
        })
    };
    answer("git status", "always");
    let [baseline, hook, ruled, levelled, allow, viewer] = interleaved(
        ROUNDS,
        [&mut baseline, &mut hook, &mut ruled, &mut levelled, &mut || answer("make", "allow"), &mut to_viewer],
    );
    report_ratio("A recording hook (median)", [&hook, &baseline], 50, 2.5);
    report_ratio("A gate call that a rule allows (median)", [&ruled, &baseline], 50, 4.0);
    report_ratio("A gate call that a level passes (median)", [&levelled, &baseline], 50, 4.0);
    report_ratio("From `live allow` to the gate's exit (p95)", [&allow, &baseline], 95, 12.0);
    report_ratio("From a hook to a viewer (p95)", [&viewer, &baseline], 95, 12.0);
}
