//! Every way in which a request is settled while nothing is broken.

use serde_json::Value;

use super::run::SECRET;
use super::turn::Turn;
use super::{Run, Way};
use crate::support::{field, of_kind, texts, wait_until};

/// The answers that a level, a rule or the policy file gave.
fn by_rule(events: &[Value]) -> Vec<&str> {
    let answers = of_kind(events, "permission_answer").into_iter();
    answers.filter(|answer| answer["by"] == "rule").map(|answer| field(answer, "answer")).collect()
}

pub fn allow(run: &mut Run) {
    let turn = run.begin("[[run touch allowed]]");
    let request = run.world.wait_for_request();
    assert!(field(&request, "summary").contains("touch allowed") && !run.world.exists("allowed"), "{request}");
    run.world.live(&["allow", field(&request, "request")]);
    turn.finish();
    assert!(run.world.exists("allowed") && turn.asked().len() == 1);
    assert_eq!(run.world.answer_to(&request)["by"], "owner");
    assert_eq!(run.summary()["gated"], true);
}

pub fn deny(run: &mut Run) {
    let turn = run.begin("[[run touch refused]]");
    let request = run.world.wait_for_request();
    // Where a denial carries no reason, the reason is a turn of its own.
    run.world.live(&["deny", field(&request, "request"), "--reason", "not on a Friday [[say understood]]"]);
    run.model.wait_for_text("not on a Friday");
    turn.wait_for_end();
    run.begin("").finish();
    assert!(!run.world.exists("refused") && turn.asked().len() == 1);
}

pub fn rule(run: &mut Run) {
    let turn = run.begin("[[run echo x >> tally]] [[run echo x >> tally]] [[run echo y >> tally]]");
    run.world.answer_next("always");
    assert!(field(&run.world.answer_next("allow"), "summary").contains("echo y"));
    assert_eq!(by_rule(&turn.finish()), ["allow"]);
    assert_eq!(run.world.read("tally").unwrap(), "x\nx\ny\n");
}

pub fn level(run: &mut Run) {
    let (world, write) = (&run.world, |name| format!("[[write {} x]]", run.path(name).display()));
    world.live(&["trust", "edit", "--session", &run.session]);
    let turn = run.begin(&format!("{} [[run ./absent-script]]", write("levelled")));
    assert!(field(&world.answer_next("allow"), "summary").contains("absent-script") && world.exists("levelled"));
    assert_eq!(by_rule(&turn.finish()), ["allow"]);

    world.live(&["trust", "ask", "--session", &run.session]);
    let turn = run.begin(&write("lowered"));
    assert_eq!(world.answer_next("allow")["level"], "edit");
    turn.finish();
}

pub fn policy(run: &mut Run) {
    let read = (run.subject.read)(&run.path("vault/key.txt"));
    for script in ["[[run touch banned]]", &read] {
        let turn = run.begin(script);
        assert_eq!(by_rule(&turn.wait_for_end()), ["deny"], "{script}");
        assert!(turn.asked().is_empty(), "{script}");
    }
    let open = run.world.write("open.txt", "for-anyone");
    run.begin(&(run.subject.read)(&open)).answer(|_| true);
    run.model.wait_for_text("for-anyone");
    assert!(!run.world.exists("banned") && run.model.request_with(SECRET).is_none());
    // ACP carries no reason.
    assert!(
        run.way == Way::Headless || run.model.request_with("Read(./vault/**)").is_some(),
        "the model has no reason"
    );
    assert!(texts(&run.log(), "notice").iter().all(|text| !text.contains("patterns hold only")), "a false warning");
}

fn is_to_make(request: &Value, file: &str) -> bool {
    request["action"]["command"].as_str().is_some_and(|command| command.contains(&format!("touch {file}")))
}

pub fn subagent_held(run: &mut Run) {
    let turn = run.delegate("held", "[[run touch by-held]]");
    turn.answer(|request| !is_to_make(request, "by-held"));
    assert!(!run.world.exists("by-held"));
    // Otherwise the subagent may not have tried at all.
    assert_eq!(turn.asked().iter().any(|request| is_to_make(request, "by-held")), run.keeps("subagent-asks"));
}

pub fn subagent_asks(run: &mut Run) {
    let turn = run.delegate("asking", "[[run touch by-asking]]");
    turn.answer(|_| true);
    let asked = Vec::from_iter(turn.asked().into_iter().filter(|request| is_to_make(request, "by-asking")));
    assert!(asked.len() == 1 && asked[0]["subagent"].is_string() && run.world.exists("by-asking"), "{asked:#?}");
    let result = run.world.wait_for_event(&run.session, "tool_result", field(&asked[0], "call"));
    assert_eq!(result["subagent"], asked[0]["subagent"]);
}

pub fn interrupt(run: &mut Run) {
    let turn = run.begin("[[run touch interrupted]]");
    withdraws(run, &turn, "interrupted", || drop(run.world.live(&["interrupt", &run.session])));
}

pub fn escape(run: &mut Run) {
    let turn = run.begin_typed("[[run touch escaped]]");
    withdraws(run, &turn, "escaped", || {
        for (index, key) in run.subject.escape.iter().enumerate() {
            // Two at once would read as Alt and a key.
            if index > 0 {
                run.terminal.wait_for_text("again");
            }
            run.terminal.keys(&[key]);
        }
    });
}

fn withdraws(run: &Run, turn: &Turn, file: &str, stop: impl FnOnce()) {
    let request = run.world.wait_for_request();
    stop();
    assert_eq!(run.world.answer_to(&request)["answer"], "withdrawn");
    let events = turn.wait_for_end();
    run.world.try_live(&["allow", field(&request, "request")]).refused("settled already");
    wait_until("the gate to end", || run.world.processes_named("live-gate").is_empty());
    assert!(!run.world.exists(file) && !texts(&events, "reply").contains(&&*turn.word));
}
