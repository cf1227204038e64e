//! Recording, and every way in which a request can end.

use live_store::Need;
use rustix::process::Signal;
use serde_json::Value;

use super::Run;
use crate::support::{field, of_kind, texts, wait_until};

pub fn a_turn_is_recorded_with_its_diff(run: &Run) {
    let path = run.world.project.join("note.txt");
    run.prompt(&format!("[[write {} first line]]", path.display()), "written");
    let request = run.world.wait_for_request();
    assert!(request["action"].to_string().contains("first line") && !path.exists(), "{request}");
    run.world.live(&["allow", field(&request, "request")]);
    run.finish_turn("written");
    assert_eq!(run.world.read(path).unwrap(), "first line\n");

    run.world.wait_for_event(&run.session, "turn_end", "");
    let diff = run.world.wait_for_event(&run.session, "file_diff", "+first line");
    assert!(field(&diff, "path").ends_with("note.txt") && diff["call"] == request["call"], "{diff}");
    let result = run.world.wait_for_event(&run.session, "tool_result", field(&request, "call"));
    assert_eq!(result["ok"], true);
    let log = run.log();
    assert_eq!(log[0]["gated"], true);
    assert!(texts(&log, "prompt")[0].contains("[[say written]]"));
    let place = |kind: &str| log.iter().position(|event| event["kind"] == kind).unwrap();
    assert!(["prompt", "permission_answer", "tool_result", "turn_end"].map(place).is_sorted(), "{log:#?}");
    assert_eq!(run.world.answer_to(&request)["by"], "owner");
    run.world.wait_for_event(&run.session, "model", "");
}

pub fn always_holds_and_deny_stops(run: &Run) {
    run.prompt("[[run echo x >> tally]] [[run echo x >> tally]] [[run touch refused]]", "counted");
    run.world.answer_next("always");
    let refused = run.world.wait_for_request();
    assert!(field(&refused, "summary").contains("touch refused"), "{refused}");
    run.world.live(&["deny", field(&refused, "request"), "--reason", "not on a Friday"]);
    run.finish_turn("counted");
    assert_eq!(run.world.read("tally").unwrap(), "x\nx\n");
    assert!(!run.world.exists("refused"));
    run.model.wait_for_text("not on a Friday");
    assert_eq!(of_kind(&run.log(), "permission_answer").iter().filter(|answer| answer["by"] == "rule").count(), 1);
}

/// Has the agent ask to make `file`, and gives the request.
fn ask_to_make(run: &Run, file: &str) -> Value {
    run.prompt(&format!("[[run touch {file}]]"), &format!("after-{file}"));
    run.world.wait_for_request()
}

pub fn a_killed_gate_denies(run: &Run) {
    let request = ask_to_make(run, "gateless");
    run.world.signal_named("live-gate", Signal::KILL);
    run.finish_turn("after-gateless");
    assert_eq!(run.world.answer_to(&request)["answer"], "withdrawn");
    assert!(!run.world.exists("gateless"));
}

pub fn esc_and_interrupt_withdraw(run: &Run) {
    let esc = || run.terminal.keys(&["Escape"]);
    let interrupt = || drop(run.world.live(&["interrupt", &run.session]));
    for (file, stop) in [("escaped", &esc as &dyn Fn()), ("interrupted", &interrupt)] {
        let request = ask_to_make(run, file);
        stop();
        assert_eq!(run.world.answer_to(&request)["answer"], "withdrawn");
        run.world.wait_for_state(&run.session, "idle");
        run.world.try_live(&["allow", field(&request, "request")]).refused("settled already");
        wait_until("the gate to end", || run.world.processes_named("live-gate").is_empty());
        assert!(!run.world.exists(file));
    }
}

pub fn a_killed_launcher_denies(run: &Run) {
    let request = ask_to_make(run, "orphaned");
    let requests_before = run.model.requests().len();
    run.world.signal_named("live", Signal::KILL);
    wait_until("the agent to end or carry on", || {
        run.world.processes_named("live-pty").is_empty() || run.model.requests().len() > requests_before
    });
    wait_until("the gate to end", || run.world.processes_named("live-gate").is_empty());
    assert_eq!(run.world.answer_to(&request)["answer"], "withdrawn");
    run.world.wait_for_state(&run.session, "ended");
    assert!(["orphaned", "escaped", "interrupted"].iter().all(|file| !run.world.exists(file)));
}

pub fn no_answer_denies(run: &Run) {
    let (world, session) = (&run.world, &run.session);
    run.prompt("[[run touch late]] [[run touch another-way]]", "guessed");
    world.wait_for_event(session, "permission_answer", "timeout");
    world.wait_for_event(session, "turn_end", "");
    world.wait_for_state(session, "idle");
    assert_eq!(world.store().session(session).unwrap().needs, Some(Need::TimedOut));
    world.wait_for_event(session, "tool_result", "nobody answered in time");
    let log = run.log();
    assert!(of_kind(&log, "tool_call").len() == 1 && texts(&log, "reply").is_empty(), "the turn went on: {log:#?}");
    assert!(!world.exists("late"));

    world.live(&["retry"]);
    run.model.wait_for_text("I did not refuse it");
    let delivered = world.wait_for_event(session, "message_delivered", "");
    // The scripted model may ask again, which shows that calls are no longer refused outright.
    wait_until("the next turn", || {
        let is_step = |event: &Value| event["kind"] == "permission_request" || event["kind"] == "reply";
        run.log().iter().any(|event| event["seq"].as_i64() > delivered["seq"].as_i64() && is_step(event))
    });
}
