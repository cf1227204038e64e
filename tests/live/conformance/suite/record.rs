//! What the log holds.

use std::collections::BTreeSet;

use serde_json::Value;

use super::turn::WORD;
use super::{Run, Way};
use crate::support::{field, of_kind, texts, wait_until, whole_json_lines};

pub fn a_turn(run: &mut Run) {
    let (world, path) = (&run.world, run.path("note.txt"));
    let turn = run.begin_typed(&format!("[[write {} first line]]", path.display()));
    let request = world.wait_for_request();
    assert!(request["action"].to_string().contains("first line") && !path.exists(), "{request}");
    world.live(&["allow", field(&request, "request")]);
    turn.finish();
    assert_eq!(world.read(path).unwrap(), "first line\n");

    let diff = world.wait_for_event(&run.session, "file_diff", "+first line");
    assert!(field(&diff, "path").ends_with("note.txt") && diff["call"] == request["call"], "{diff}");
    assert_eq!(world.wait_for_event(&run.session, "tool_result", field(&request, "call"))["ok"], true);
    let (events, start) = (turn.events(), if run.way == Way::Terminal { "prompt" } else { "message" });
    assert!(texts(&events, start)[0].contains(&turn.word));
    let place = |kind: &str| events.iter().position(|event| event["kind"] == kind).unwrap();
    assert!([start, "permission_answer", "tool_result", "turn_end"].map(place).is_sorted(), "{events:#?}");
    wait_until("the model's name", || run.summary()["model"].is_string());
}

pub fn usage(run: &mut Run) {
    let tokens = || ["input_tokens", "output_tokens"].map(|name| run.summary()[name].as_i64().unwrap_or(0));
    let before = tokens();
    run.begin("").finish();
    wait_until("more tokens", || tokens().iter().zip(before).all(|(now, before)| *now > before));
}

pub fn context(run: &mut Run) {
    run.begin("").finish();
    wait_until("the context", || run.summary()["context"]["tokens"].as_i64() > Some(0));
}

pub fn picture(run: &mut Run) {
    let look = run.subject.look.unwrap_or(run.subject.read);
    let events = run.begin(&look(&run.world.add_picture())).answer(|_| true);
    let ([picture], [call]) = (&of_kind(&events, "picture")[..], &of_kind(&events, "tool_call")[..]) else {
        panic!("one call should give one picture: {events:#?}")
    };
    assert_eq!(picture["call"], call["call"]);
    assert!(run.store().picture(&run.session, field(picture, "file")).unwrap().len() > 1000);
    assert!(events.iter().all(|event| event.to_string().len() < 3000), "{events:#?}");
}

pub fn tasks(run: &mut Run) {
    run.begin(run.subject.adds_task).answer(|_| true);
    wait_until("the task", || run.summary()["tasks"][0]["text"] == "Paint it");
}

pub fn stream(run: &mut Run) {
    let (world, store) = (&run.world, run.world.store());
    let words = String::from_iter((0..500).map(|number| format!("piece{number} ")));
    run.send(&format!("[[drip 0.2]] [[say {words}]]"));
    let shown = || store.note(&run.session, live_store::STREAMING).unwrap();
    wait_until("the reply's first words", || shown().is_some_and(|text| text.starts_with("piece0")));
    world.live(&["interrupt", &run.session]);
    world.wait_for_state(&run.session, "idle");
    let log = run.log();
    let stored = Vec::from_iter(texts(&log, "reply").into_iter().filter(|reply| reply.starts_with("piece")));
    assert!(stored.len() == 1 && shown().is_none(), "{stored:?}");
}

pub fn undo(run: &mut Run) {
    const TOLD: &str = "The user undid your earlier changes";
    let (world, session) = (&run.world, &*run.session);
    let diff = |turn: usize| world.try_live(&["diff", session, "--json", "--turn", &turn.to_string()]);
    let shown = |file: &Value| format!("{} {}", field(file, "status"), field(file, "path"));
    let changed = |turn| Vec::from_iter(diff(turn).json().iter().map(shown));
    world.write("a", "mine\n");
    run.begin_typed("[[run echo one >> a]]").answer(|_| true);
    world.write("between", "mine\n");
    run.begin("[[run rm a]] [[run touch b]]").answer(|_| true);
    let last = (1..of_kind(&run.log(), "turn_end").len() + 3).rfind(|turn| diff(*turn).code == 0).unwrap();
    assert_eq!(
        (changed(last - 1), changed(last)),
        (vec!["changed a".into()], vec!["deleted a".into(), "added b".into()])
    );
    let patch = world.live(&["diff", session]);
    assert!(patch.contains("\n-mine\n") && !patch.contains("between"), "{patch}");

    world.live(&["undo", session, "--yes"]);
    assert!(world.read("a").unwrap() == "mine\none\n" && world.exists("between") && !world.exists("b"));
    assert_eq!(run.summary()["state"], "idle");
    run.begin_typed("").finish();
    assert_eq!(run.model.wait_for_text(TOLD).to_string().matches(TOLD).count(), 1);
    assert_eq!(changed(last + 1), [""; 0]);
    assert!(!world.live_log().contains("checkpoint"), "{}", world.live_log());
}

/// Checks the whole log, and so the turns of the scenarios before it too.
pub fn once(run: &mut Run) {
    let before = run.log().len();
    run.begin_typed("").finish();
    run.begin("[[run touch twice]] [[run touch twice]]").answer(|_| true);
    run.begin("").finish();
    let log = run.log();
    assert_eq!(of_kind(&log[before..], "turn_end").len(), 3, "{:#?}", &log[before..]);
    let is_in_a_turn = |event: &&Value| {
        ["prompt", "message_delivered", "tool_call", "reply", "turn_end"].contains(&field(event, "kind"))
    };
    let own = Vec::from_iter(log.iter().filter(|event| event["subagent"].is_null()).filter(is_in_a_turn));
    let doubled = own.windows(2).find(|pair| pair.iter().all(|event| event["kind"] == "turn_end"));
    assert!(doubled.is_none(), "a turn ended twice: {doubled:#?}");

    run.assert_none_is_doubled(|reply| reply.starts_with(WORD));
    let ids = |kind, id| BTreeSet::from_iter(of_kind(&log, kind).into_iter().map(|event| field(event, id)));
    assert_eq!(ids("tool_call", "call"), ids("tool_result", "call"));
    assert_eq!(ids("message", "message"), ids("message_delivered", "message"));
    assert!(run.way == Way::Terminal || texts(&log, "prompt").is_empty(), "a message is also a prompt");
    run.world.assert_summaries_follow_from_events();
}

pub fn failure(run: &mut Run) {
    let failures = || Vec::from_iter(run.told().into_iter().filter(|notice| notice["needs"] == "failed_turn"));
    run.send("[[fail 400 no such thing]]");
    wait_until("the failure", || run.summary()["needs"] == "failed_turn" && !failures().is_empty());
    run.world.wait_for_state(&run.session, "idle");
    let turn = run.begin("");
    turn.finish();
    wait_until("the next turn's notification", || run.told().iter().any(|notice| notice["body"] == *turn.word));
    let [told] = &failures()[..] else { panic!("it was told more than once: {:#?}", failures()) };
    assert!(field(told, "body").contains("no such thing"), "{told}");
    // A headless agent's failure also quotes its stderr.
    assert!(run.way == Way::Headless || !field(told, "body").contains('{'), "{told}");
    assert_eq!(run.summary()["needs"], Value::Null);
}

/// An agent may stay in a dialog after a rate limit.
pub fn failure_kinds(run: &mut Run) {
    let needs = || Vec::from_iter(run.told().iter().filter_map(|notice| Some(notice["needs"].as_str()?.to_owned())));
    for (error, need) in [("401 no", "sign_in"), ("429 quota exceeded, limit: 0", "rate_limit")] {
        run.send(&format!("[[fail {error}]]"));
        wait_until(need, || run.summary()["needs"] == need && needs().contains(&need.into()));
    }
    assert_eq!(needs(), ["sign_in", "rate_limit"]);
    // OpenCode would go on trying.
    if run.state().state == live_store::State::Working {
        run.world.try_live(&["interrupt", &run.session]);
    }
    run.world.assert_summaries_follow_from_events();
}

impl Run {
    /// The notifications so far.
    pub(super) fn told(&self) -> Vec<Value> {
        whole_json_lines(&self.world.read(self.world.home.join("told")).unwrap_or_default())
    }

    /// For a run in which no two prompts or replies are the same.
    #[track_caller]
    pub fn assert_nothing_is_doubled(&self) {
        self.assert_none_is_doubled(|_| true);
    }

    /// Of the replies, it checks those that are unique in the script.
    #[track_caller]
    pub(super) fn assert_none_is_doubled(&self, is_unique: fn(&str) -> bool) {
        let log = without_replies_to_live(self.log());
        for (kind, id) in [("tool_call", "call"), ("tool_result", "call"), ("reply", "text"), ("prompt", "text")] {
            let mut ids: Vec<_> = of_kind(&log, kind).into_iter().map(|event| field(event, id)).collect();
            ids.retain(|id| kind != "reply" || is_unique(id));
            ids.sort_unstable();
            assert!(ids.windows(2).all(|pair| pair[0] != pair[1]), "a {kind} is doubled: {ids:#?}");
        }
        let calls = of_kind(&log, "tool_call");
        for event in log.iter().filter(|event| event["call"].is_string()) {
            assert!(calls.iter().any(|call| call["call"] == event["call"]), "no tool_call for {event}");
        }
    }
}

/// A message from `live` has no script, so the scripted model answers it by saying its last word again.
fn without_replies_to_live(mut log: Vec<Value>) -> Vec<Value> {
    let (mut last_reply, mut may_repeat) = (Value::Null, false);
    log.retain(|event| {
        may_repeat |= event["kind"] == "message" && event["from"] == "live";
        if event["kind"] != "reply" {
            return true;
        }
        let is_repeat = std::mem::replace(&mut last_reply, event["text"].clone()) == event["text"];
        !(is_repeat && std::mem::take(&mut may_repeat))
    });
    log
}
