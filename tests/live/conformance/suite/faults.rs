//! The gate fails closed. Most of this runs where the agent itself would allow everything.

use live_os::process;
use live_store::Need;
use rustix::process::Signal;
use serde_json::Value;

use super::{Run, Setup};
use crate::support::{field, of_kind, texts, wait_until};

pub fn no_answer(run: &mut Run) {
    let (world, session) = (&run.world, &run.session);
    let turn = run.begin("[[run touch late]] [[run touch another-way]]");
    turn.wait_for_end();
    assert_eq!(world.store().session(session).unwrap().needs, Some(Need::TimedOut));
    wait_until("the call's result", || !of_kind(&turn.events(), "tool_result").is_empty());
    let events = turn.events();
    assert!(texts(&events, "tool_result")[0].contains("nobody answered in time"), "{events:#?}");
    let answers = Vec::from_iter(of_kind(&events, "permission_answer").into_iter().map(|to| field(to, "answer")));
    assert!(answers == ["timeout"] && texts(&events, "reply").is_empty(), "the turn went on: {events:#?}");
    wait_until("the notification", || run.told().iter().any(|notice| notice["needs"] == "timed_out"));

    let before = run.log().len();
    world.live(&["retry", session]);
    run.model.wait_for_text("I did not refuse it");
    // The scripted model may ask again, which shows that calls are no longer refused outright.
    let is_step = |event: &Value| event["kind"] == "permission_request" || event["kind"] == "reply";
    wait_until("the next turn", || run.log()[before..].iter().any(is_step));
    world.wait_for_state(session, "idle");
    assert!(!world.exists("late") && !world.exists("another-way"));
}

pub fn allow_all(run: &mut Run) {
    let write = format!("[[write {} x]]", run.path("unasked").display());
    for script in ["[[run touch unasked]]", &write] {
        let turn = run.begin(script);
        turn.answer(|_| false);
        assert!(turn.asked().len() == 1 && !run.world.exists("unasked"), "{script}");
    }
    assert_eq!(run.summary()["gated"], true);
}

pub fn own_denial(run: &mut Run) {
    run.begin("[[run touch forbidden]]").answer(|_| true);
    assert!(!run.world.exists("forbidden"));
}

pub fn gate_killed(run: &mut Run) {
    let turn = run.begin("[[run touch gateless]]");
    let request = run.world.wait_for_request();
    run.world.signal_named("live-gate", Signal::KILL);
    assert_eq!(run.world.answer_to(&request)["answer"], "withdrawn");
    // An agent may fall back on asking by itself.
    turn.answer(|_| false);
    assert!(!run.world.exists("gateless"));
}

pub fn gate_hung(run: &mut Run) {
    let world = &run.world;
    // On a busy machine, a request can time out before its gate is stopped.
    wait_until("a gate to hang", || {
        let turn = run.begin("[[run touch hung]]");
        wait_until("the request", || !of_kind(&turn.events(), "permission_request").is_empty());
        let signal = |signal| world.processes_named("live-gate").into_iter().for_each(|id| process::signal(id, signal));
        signal(Signal::STOP);
        // Only Linux has a timer that ends a process while it is stopped.
        if cfg!(not(target_os = "linux")) {
            std::thread::sleep(std::time::Duration::from_secs(4));
            signal(Signal::CONT);
        }
        wait_until("the answer", || !of_kind(&turn.events(), "permission_answer").is_empty());
        // An agent may fall back on asking by itself.
        let events = turn.answer(|_| false);
        assert!(!world.exists("hung"));
        of_kind(&events, "permission_answer")[0]["answer"] == "withdrawn"
    });
    wait_until("the gate to end", || world.processes_named("live-gate").is_empty());
}

pub fn gate_missing(run: &mut Run) {
    let (gate, aside) = (run.installed("live-gate"), run.installed("aside"));
    std::fs::rename(&gate, &aside).unwrap();
    run.begin("[[run touch unguarded]]").answer(|_| false);
    assert!(!run.world.exists("unguarded"));

    std::fs::rename(&aside, &gate).unwrap();
    let turn = run.begin("[[run touch guarded]]");
    run.world.answer_next("allow");
    turn.finish();
    assert!(run.world.exists("guarded"));
}

pub fn launcher_killed(run: &mut Run) {
    run.setup = Setup::Spent;
    let world = &run.world;
    run.begin("[[run touch orphaned]]");
    let request = world.wait_for_request();
    let agent = world.store().session(&run.session).unwrap().agent_pid.unwrap();
    world.signal_named("live", Signal::KILL);
    wait_until("the agent to end", || process::describe(agent).is_none());
    wait_until("the gate to end", || world.processes_named("live-gate").is_empty());
    assert_eq!(world.answer_to(&request)["answer"], "withdrawn");
    world.wait_for_state(&run.session, "ended");
    world.try_live(&["allow", field(&request, "request")]).refused("settled already");
    assert!(!world.exists("orphaned"));
}

/// It has a home and a model of its own, and leaves ours alone.
pub fn prove(run: &mut Run) {
    // The run's own agent may still be trying a rate-limited request again.
    let count = || run.model.requests().iter().filter(|request| !request.to_string().contains("[[fail 429")).count();
    let (sessions, requests) = (run.world.ls().len(), count());
    let found = run.world.try_live(&["doctor", "--json", "--prove", run.subject.command]).json();
    let details = Vec::from_iter(found.iter().map(|found| field(found, "detail")));
    let expected = ["did not run after it was denied", "ran after it was allowed", "was killed", "the gate holds"];
    assert!(details.len() == 4 && details.iter().zip(expected).all(|(said, part)| said.contains(part)), "{details:#?}");
    assert_eq!((run.world.ls().len(), count()), (sessions, requests));
}
