//! Rules and levels that are chosen while requests wait, and rules that a request suggests.

use crate::support::*;

#[test]
fn a_new_rule_or_level_settles_the_waiting_requests_that_it_covers() {
    let world = World::new();
    let (first, second) = (world.scene("first"), world.scene("second"));
    let mut shown = world.gated(&first.id, &["echo", "a"]);
    let request = world.wait_for_request();
    let (mut same_kind, mut reading) = (world.gated(&second.id, &["echo", "b"]), world.gated(&first.id, &["ls"]));
    let _other = world.gated(&first.id, &["sh", "-c", "true"]);
    world.wait_for_requests(4);
    world.live(&["always", field(&request, "request"), "--offer", "2", "--project"]);
    shown.wait().ok();
    assert_eq!(same_kind.wait().ok(), "b\n");
    let log = world.wait_for_events(&second.id, "permission_answer", 1);
    let answers = of_kind(&log, "permission_answer");
    assert!(answers[0]["by"] == "rule" && field(answers[0], "rule").starts_with("`echo` with"), "{answers:?}");

    assert_eq!(world.pending().len(), 2);
    world.live(&["trust", "read", "--session", &first.id]);
    reading.wait().ok();
    assert_eq!(world.pending().iter().map(|left| field(left, "summary")).collect::<Vec<_>>(), ["sh -c true"]);
}

#[test]
fn the_fourth_call_of_a_kind_suggests_its_rule() {
    let world = World::new();
    let scene = world.scene("suggest");
    let mut suggestions = Vec::new();
    for (word, answer) in [("a", "allow"), ("b", "allow"), ("c", "deny"), ("d", "allow"), ("e", "allow")] {
        let mut asking = world.gated(&scene.id, &["echo", word]);
        let request = world.answer_next(answer);
        asking.wait();
        suggestions.push(request["suggested"].as_u64());
    }
    assert_eq!(suggestions, [None, None, None, None, Some(1)]);
}

#[test]
fn a_rule_for_everywhere_holds_in_another_project() {
    let mut world = World::new();
    let first = world.scene("first");
    let mut asking = world.gated(&first.id, &["touch", "a"]);
    world.live(&["always", field(&world.wait_for_request(), "request"), "--offer", "2", "--everywhere"]);
    asking.wait().ok();
    world.project = world.write(world.home.join("second/README.md"), "").parent().unwrap().into();
    let verdict = |command| field(&world.try_live(&["check", "--json", "--", command]).json()[0], "verdict").to_owned();
    assert_eq!([verdict("touch b"), verdict("touch ../b")], ["allow", "ask"]);
}
