//! Matching Gemini's hooks, which carry no ids, to its calls.

use crate::conformance::Run;
use crate::conformance::subjects::GEMINI;
use crate::support::of_kind;

#[test]
fn identical_calls_keep_their_own_ids_and_a_cancelled_call_takes_no_message() {
    let run = Run::start(&GEMINI, |_| {});
    run.prompt("[[run echo same]] [[and]] [[run echo same]]", "twice");
    run.world.answer_next("allow");
    run.world.answer_next("allow");
    run.finish_turn("twice");
    let log = run.log();
    assert_eq!(Vec::from_iter(of_kind(&log, "tool_result").iter().map(|result| &result["ok"])), [true, true]);
    assert_eq!((of_kind(&log, "tool_call").len(), of_kind(&log, "notice").len()), (2, 0), "{log:#?}");

    run.prompt("[[run touch started; sleep 600]]", "never");
    run.world.answer_next("allow");
    run.world.wait_for_file("started");
    run.world.live(&["send", &run.session, "[[say heard]]"]);
    run.world.live(&["interrupt", &run.session]);
    run.finish_turn("heard");
    let log = run.log();
    assert_eq!((of_kind(&log, "tool_call").len(), of_kind(&log, "message_delivered").len()), (3, 1), "{log:#?}");
    assert_eq!(of_kind(&log, "tool_result")[2]["ok"], false);
    run.assert_nothing_is_doubled();
}
