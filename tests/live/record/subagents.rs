//! Subagents, from their launch to their report.

use serde_json::json;

use super::*;

/// The script with which a model launches a subagent: from its task, its own script, and its report.
pub type Launch = fn(&str, &str, &str) -> String;

fn by_subagent(request: &Value) -> bool {
    request["subagent"].is_string()
}

/// Two subagents outlast the turn that launched them. It must be the session's first.
pub fn keep_the_session_working_and_alert_once(session: &Session, launch: Launch) {
    let (world, id) = (&session.world, &session.id);
    let launch =
        |task| launch(task, &format!("[[run until test -e {task}; do sleep 0.1; done]]"), &format!("{task}-report"));
    session.send(&format!("{} {} [[say launched]]", launch("first"), launch("second")));
    let asked = session.allow_until(by_subagent, |asked| (asked.len() == 2).then_some(asked));
    let listed = world.live(&["pending"]);
    for request in &asked {
        let task = field(request, "task");
        assert!(field(request, "summary").contains(task) && listed.contains(&format!("subagent {task}")), "{listed}");
    }
    world.wait_for_events(id, "turn_end", 1);
    world.allow_pending();
    for (task, at_work) in [("first", 2), ("second", 1)] {
        let summary = session.summary();
        assert!(
            summary["state"] == "working" && summary["subagents"].as_array().unwrap().len() == at_work,
            "{summary}"
        );
        world.write(task, "");
        assert_eq!(world.wait_for_event(id, "subagent_end", task)["outcome"], "done");
    }
    world.wait_for_state(id, "idle");
    wait_until("the alert", || !session.told("turn_end").is_empty());

    let log = session.log();
    let (calls, results) = (of_kind(&log, "tool_call"), of_kind(&log, "tool_result"));
    assert!(calls.len() == results.len() && results.iter().all(|result| result["ok"] == true), "{results:?}");
    assert_eq!((texts(&log, "prompt"), texts(&log, "notice")), (vec![], vec![]));
    let (shown, exported) = (world.live(&["log", id]), world.live(&["export", id]));
    let starts = of_kind(&log, "subagent_start");
    assert_eq!(starts.len(), 2);
    for start in starts {
        let own = Vec::from_iter(log.iter().filter(|event| event["subagent"] == start["subagent"]).cloned());
        let task = field(start, "task");
        assert_eq!(texts(&own, "reply"), [format!("{task}-report")]);
        assert_eq!(of_kind(&own, "permission_request").len(), 1, "a hand-back is not asked about");
        assert!(calls.iter().any(|call| call["call"] == start["call"] && call["summary"] == task), "{start}");
        assert!(shown.contains(&format!("[{task}] {task}-report")) && shown.contains(&format!("[{task}] done")));
        assert!(exported.contains(task) && !exported.contains(field(start, "subagent")), "{exported}");
    }

    session.send("[[say after]]");
    wait_until("the next turn's alert", || session.told("turn_end").contains(&"after".into()));
    assert_eq!(session.told("turn_end").len(), 2);
}

/// Gemini's subagents run inside the call that invokes them.
pub fn of_gemini_report_or_fail(session: &Session) {
    let invoke = |prompt: String| tool("invoke_agent", json!({"agent_name": "generalist", "prompt": prompt}));
    let complete = r#"[[tool complete_task {"result": {"response": "three files"} } ]]"#;
    let (counts, gives_up) = (invoke(format!("Count\n[[run touch a]] {complete}")), invoke("Give up".into()));
    session.send(&format!("{counts} {gives_up} [[say invoked]]"));
    assert_eq!(session.allow_until(by_subagent, |mut asked| asked.pop())["task"], "Count");
    session.finish_turn("invoked");
    let log = session.log();
    let ends = Vec::from_iter(of_kind(&log, "subagent_end").into_iter().map(|end| [&end["task"], &end["outcome"]]));
    assert_eq!(json!(ends), json!([["Count", "done"], ["Give up", "failed"]]));
    assert_eq!(texts(&log, "reply"), ["three files", "invoked"]);
}

#[test]
fn the_log_keeps_one_start_and_end_and_ends_a_subagent_with_its_session() {
    let world = World::new();
    let scene = world.scene("busy");
    let start = |id| json!({"kind": "subagent_start", "subagent": id, "task": format!("Task {id}")});
    let end = json!({"kind": "subagent_end", "subagent": "a", "outcome": "failed", "reason": "no quota"});
    let call =
        json!({"kind": "tool_call", "subagent": "b", "call": "c", "tool": "Bash", "summary": "make", "input": {}});
    scene.add([end.clone(), start("a"), start("a"), start("b"), end.clone(), end, call]);
    assert_eq!(world.summary(&scene.id)["subagents"], json!(["b"]));
    let id = scene.end();
    let expected = "session_start subagent_start subagent_start subagent_end tool_call subagent_end session_end";
    assert_eq!(kinds(&world.log(&id)).join(" "), expected);
    let shown = world.live(&["log", &id]);
    for line in ["[Task a] failed: no quota", "[Task b] stopped: ", "Bash make never finished"] {
        assert!(shown.contains(line), "{shown}");
    }
    world.assert_summaries_follow_from_events();
}
