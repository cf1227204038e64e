//! Extending a request, the reminder, and what follows a time-out.

use serde_json::json;

use super::*;
use crate::conformance::subjects::{CLAUDE, CODEX};
use crate::conformance::{Run, Subject};

fn now() -> i64 {
    live_model::clock::now()
}

#[test]
fn the_owner_is_reminded_and_an_extension_moves_the_denial() {
    let mut world = World::new();
    keep_notifications(world.set("LIVE_APPROVAL_TIMEOUT", "4"));
    let owner = world.owner();
    let mut gate = world.spawn(&["live-gate", "--", "touch", "made"]);
    let request = world.wait_for_request();
    let (id, first) = (field(&request, "request"), request["expires_at"].as_i64().unwrap());
    let path = format!("/api/requests/{id}/extend");
    let until = owner.post(&path, json!({ "seconds": 2 }))["expires_at"].as_i64().unwrap();
    assert!(until == first + 2000 && world.pending()[0]["expires_at"] == until);
    assert_eq!(owner.get(&format!("/api/pending?known={id}"))["requests"][0]["expires_at"], until);
    owner.send("POST", &path, json!({ "seconds": 0 })).refused(400, "more than 0");

    assert_eq!(gate.wait().code, 77);
    assert!(world.answer_to(&request)["at"].as_i64().unwrap() >= until - 1 && !world.exists("made"));
    let told = wait_until_told(&world, 3);
    assert_eq!(causes(&told), ["permission_request", "reminder", "timed_out"]);
    assert!(field(&told[1], "title").starts_with("Times out in ") && told[1]["expires_at"] == until, "{told:?}");
    world.try_live(&["extend", id]).refused("no longer open");
}

#[test]
fn an_extension_ends_before_the_agents_hook_would() {
    let world = World::new();
    let _session = world.spawn(&["live", "sleep", "600"]);
    let session = world.session();
    let hook = |world: &World, agent: &str, flag: &str| {
        let call = json!({ "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": { "command": "make" },
            "tool_use_id": format!("{agent}{flag}"), "cwd": world.project });
        world.write("call", call.to_string());
        let gate = world.spawn(&["sh", "-c", &format!("LIVE_SESSION={session} live-gate {agent} {flag} < call")]);
        (world.wait_for_request(), gate)
    };
    // Release 0.2.0 gave these hooks the time of one request and a minute.
    for agent in ["codex", "claude"] {
        let (request, _gate) = hook(&world, agent, "");
        assert!(request["max_expires_at"].is_null());
        world.try_live(&["extend"]).refused("its hook would give up first");
        world.answer_next("deny");
    }
    let (request, _gate) = hook(&world, "codex", "--long-timeout");
    world.live(&["extend", "--for", "30d"]);
    let longest = world.pending()[0]["expires_at"].as_i64().unwrap();
    assert_eq!(request["max_expires_at"], longest);
    world.try_live(&["extend"]).refused("a week at most");
    for agent in ["claude", "codex", "gemini", "agy"] {
        let printed = world.live(&["hooks", agent]).replace(['"', ' '], "").replace('=', ":");
        let number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<i64>().ok();
        let limit = printed.split("timeout:").skip(1).filter_map(number).max().unwrap();
        assert!(limit * if agent == "gemini" { 1 } else { 1000 } > longest - now(), "{agent}: {limit}");
    }
    world.try_live(&["extend", "--for", "soon"]).refused("30m");
}

fn an_extended_call_runs_when_it_is_allowed_late(subject: &'static Subject) {
    let run = Run::start(subject, |world| _ = world.set("LIVE_APPROVAL_TIMEOUT", "4"));
    run.prompt("[[run touch late]]", "made");
    let request = run.world.wait_for_request();
    run.world.live(&["extend"]);
    wait_until("the first deadline", || now() > request["expires_at"].as_i64().unwrap() + 500);
    run.world.answer_next("allow");
    run.finish_turn("made");
    assert!(run.world.exists("late"));
}

#[test]
fn claude_waits_for_an_extended_call() {
    an_extended_call_runs_when_it_is_allowed_late(&CLAUDE);
}

#[test]
fn codex_waits_for_an_extended_call() {
    an_extended_call_runs_when_it_is_allowed_late(&CODEX);
}

#[test]
fn calls_that_time_out_together_are_all_reported_in_one_notification() {
    let run = Run::start(&CLAUDE, |world| keep_notifications(world.set("LIVE_APPROVAL_TIMEOUT", "2.5")));
    let (world, session) = (&run.world, &run.session);
    let read =
        |name: &str| format!("[[tool Read {}]]", json!({ "file_path": world.write(world.root.join(name), "x") }));
    world.live(&["send", session, &format!("{} [[and]] {} [[say guessed]]", read("first"), read("second"))]);
    let log = world.wait_for_events(session, "turn_end", 1);
    let answers = Vec::from_iter(of_kind(&log, "permission_answer").into_iter().map(|answer| &answer["answer"]));
    assert_eq!(answers, ["timeout", "timeout"]);
    let notice = wait_for("the time-out", || told(world).into_iter().find(|notice| notice["needs"] == "timed_out"));
    assert!(
        notice["count"] == 2 && ["first", "second"].iter().all(|name| field(&notice, "body").contains(name)),
        "{notice}"
    );
    assert!(world.live(&["ls"]).contains("timed out"));
    assert!(world.try_live(&["wait", session]).stderr.contains("timed out with no answer; `live retry"));

    let owner = world.owner();
    assert_eq!(owner.get("/api/pending")["needs"][0]["id"], **session);
    owner.post(&format!("/api/sessions/{session}/retry"), Value::Null);
    let message = world.wait_for_event(session, "message", "I did not refuse it");
    assert!(["first", "second"].iter().all(|name| field(&message, "text").contains(name)));
    wait_for_need(world, session, Value::Null);
    world.try_live(&["retry", session]).refused("nothing to try again");
    world.wait_for_events(session, "turn_end", 2);
}

/// Drop-in hooks cannot interrupt. Claude and Gemini stop at the hook's word, and Codex is denied all that follows.
#[test]
fn a_plain_agent_with_drop_in_hooks_gets_no_further_after_a_time_out() {
    let script = "[[run touch late]] [[run touch another-way]] [[say guessed]]";
    let plain: [(_, _, &[&str]); 3] = [
        (Agent::Claude, ".claude/settings.json", &["claude", "-p", script]),
        (Agent::Codex, ".codex/config.toml", &["codex", "exec", "--skip-git-repo-check", "-m", "gpt-5.5", script]),
        (Agent::Gemini, ".gemini/settings.json", &["gemini", "--yolo", "-p", script]),
    ];
    for (agent, settings, command) in plain {
        let mut world = World::new();
        let _model = world.set_up(agent);
        let (settings, hooks) = (world.home.join(settings), world.live(&["hooks", agent.name()]));
        match serde_json::from_str(&hooks) {
            Ok(hooks) => world.merge_json(settings, hooks),
            Err(_) => _ = world.write(&settings, world.read(&settings).unwrap() + &hooks),
        }
        world.set("LIVE_APPROVAL_TIMEOUT", "0.1").run(command);
        let log = world.log(&world.session());
        assert_eq!(of_kind(&log, "permission_request").len(), 1, "{log:#?}");
        assert!(!world.exists("late") && !world.exists("another-way"));
        let refused = texts(&log, "tool_result").iter().any(|text| text.contains("this turn is over"));
        assert!(if agent == Agent::Codex { refused } else { texts(&log, "reply").is_empty() }, "{log:#?}");
    }
}
