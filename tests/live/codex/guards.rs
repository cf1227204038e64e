//! What holds alike in Codex's terminal and with none: plan mode, slow answers, Stop, and endpoints.

use serde_json::json;

use super::start;
use crate::support::{Agent, World, field, of_kind, texts, wait_until};

/// Runs `check` on a session of each kind. Its last argument waits for a text to reach the model, and gives that request.
fn in_terminal_and_headless(options: &str, check: impl Fn(&World, &str, &dyn Fn(&str) -> String)) {
    let run = start(&format!("live {options} codex"), |_| {});
    check(&run.world, &run.session, &|text| run.model.wait_for_text(text).to_string());
    drop(run);
    let mut world = World::new();
    let model = world.set_up(Agent::Codex);
    let words = format!("live --headless {options} codex");
    let _live = world.spawn(&words.split_whitespace().collect::<Vec<_>>());
    check(&world, &world.session(), &|text| model.wait_for_text(text).to_string());
}

#[test]
fn the_model_waits_for_an_answer_or_is_told_of_it() {
    in_terminal_and_headless("", |world, session, sent_to_model| {
        world.live(&["send", session, "[[run touch held]] [[say held]]"]);
        let request = world.wait_for_request();
        world.live(&["deny", field(&request, "request"), "--reason", "in time"]);
        world.finish_turn(session, "held");
        assert!(sent_to_model("in time").contains("Defaults to 540000 ms"), "a script outlasts its request");
        assert_eq!(of_kind(&world.log(session), "message").len(), 1);

        for (answer, told) in [(&["deny", "--reason", "use staging"][..], "use staging"), (&["allow"], "call `wait`")] {
            let script = json!("// @exec: {\"yield_time_ms\": 1000}\nawait tools.exec_command({cmd: 'touch late'})");
            let ended = of_kind(&world.log(session), "turn_end").len();
            world.live(&["send", session, &format!("[[tool exec {script}]]")]);
            let request = world.wait_for_request();
            world.wait_for_events(session, "turn_end", ended + 1);
            world.live(&[answer, &[field(&request, "request")]].concat());
            world.wait_for_event(session, "message", told);
            world.wait_for_events(session, "turn_end", ended + 2);
            let result = world.wait_for_event(session, "tool_result", field(&request, "call"));
            assert!(result["ok"] == (answer == ["allow"]) && result["ok"] == world.exists("late"), "{result}");
        }
        let told = sent_to_model("(touch late). Allowed by owner");
        assert!(told.contains("(touch late). It did not run. Denied by owner: use staging"));
    });
}

#[test]
fn no_rule_outranks_plan_mode_and_what_would_be_lost_is_shown() {
    in_terminal_and_headless("--plan", |world, session, _| {
        world.write("a", "new\n");
        world.write("b", "lost\n");
        let patch = json!("*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-new\n+newer\n*** End Patch\n");
        world.live(&["send", session, &format!("[[write c 1]] [[write c 2]] [[tool apply_patch {patch}]] [[say no]]")]);
        world.answer_next("always");
        world.answer_next("deny");
        let target = world.answer_next("deny")["action"]["files"][1].take();
        assert!(target["effect"] == "overwrite" && field(&target, "diff").contains("-lost\n"), "{target}");
        world.finish_turn(session, "no");
        assert_eq!(world.read("c").unwrap(), "1\n");
    });
}

#[test]
fn skipping_the_prompts_starts_only_once_the_plan_is_approved() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Codex);
    let script = "[[write early x]] [[say <proposed_plan>\nDo it\n</proposed_plan>]]";
    let _live = world.spawn(&["live", "--headless", "--plan", "--skip-permissions", "codex", script]);
    let session = world.session();
    assert_eq!(world.answer_next("deny")["tool"], "apply_patch");
    assert_eq!(world.answer_next("allow")["kind"], "plan");
    world.wait_for_events(&session, "turn_end", 2);
    world.live(&["send", &session, "[[write later x]] [[say free]]"]);
    world.finish_turn(&session, "free");
    assert!(world.exists("later") && !world.exists("early"));
}

/// A script in which a subagent runs a long command, and then another.
const DELEGATE: &str = r#"[[tool spawn_agent {"task_name":"kid","fork_turns":"none","message":"\u005b[run touch began; sleep 600]\u005d \u005b[run touch after]\u005d"}]] [[tool wait_agent {"timeout_ms":90000}]]"#;

#[test]
fn with_no_server_stop_says_that_a_subagent_still_runs() {
    let run = start("live --agent-rules codex --no-daemon", |_| {});
    run.prompt(DELEGATE, "unsaid");
    wait_until("the subagent's command", || run.world.exists("began"));
    run.world.try_live(&["interrupt", &run.session]).refused("a subagent still runs");
}

#[test]
fn stop_ends_a_subagent_and_its_command() {
    in_terminal_and_headless("--agent-rules", |world, session, _| {
        world.live(&["send", session, DELEGATE]);
        let sleeps = || world.processes().iter().any(|found| found.name == "sleep");
        wait_until("the subagent's command", || world.exists("began") && sleeps());
        world.live(&["interrupt", session]);
        wait_until("the command to end", || !sleeps());
        world.wait_for_state(session, "idle");
        world.live(&["send", session, "[[say stopped]]"]);
        world.finish_turn(session, "stopped");
        assert!(!world.exists("after"));
    });
}

#[test]
fn stop_ends_the_turns_command_and_spares_one_from_an_earlier_turn() {
    in_terminal_and_headless("", |world, session, _| {
        let runs = |name| !world.processes_named(name).is_empty();
        let script = json!("await tools.exec_command({cmd: 'tail -f /dev/null', yield_time_ms: 250})");
        world.live(&["send", session, &format!("[[tool exec {script}]] [[say serving]]")]);
        world.answer_next("allow");
        world.finish_turn(session, "serving");
        world.live(&["send", session, "[[run sleep 600; touch late]]"]);
        world.answer_next("allow");
        wait_until("both commands", || runs("tail") && runs("sleep"));
        world.live(&["interrupt", session]);
        wait_until("the turn's command to end", || !runs("sleep"));
        world.wait_for_state(session, "idle");
        assert!(runs("tail") && !world.exists("late"));
    });
}

#[test]
fn a_conversation_for_an_endpoint_never_reaches_another_provider() {
    let mut world = World::new();
    let cloud = world.set_up(Agent::Codex);
    let local = crate::support::ScriptedModel::start(&world);
    let endpoint = json!({"name": "own", "url": format!("http://127.0.0.1:{}", local.port), "apis": ["responses"]});
    world.write(
        world.live_home.join("config.json"),
        json!({"local_servers": false, "endpoints": [endpoint]}).to_string(),
    );
    let with_endpoint = |rest: &[&str]| world.try_live(&[&["--model", "small@own"], rest].concat());
    for flag in ["--oss", "-cmodel_provider=scripted", "--cloud"] {
        with_endpoint(&["codex", flag]).refused("past the endpoint own");
    }
    let started = world.run(&["codex", "exec", "--json", "hello"]).json();
    let refused = with_endpoint(&["--headless", "codex", "resume", field(&started[0], "thread_id"), "private"]);
    assert!(refused.code != 0 && refused.stderr.contains("provider"), "{refused:?}");

    let mut first = world.spawn(&["live", "--headless", "--model", "small@own", "codex", "private [[say one]]"]);
    local.wait_for_text("private");
    let session = world.session();
    world.finish_turn(&session, "one");
    world.live(&["stop", &session]);
    first.wait().ok();
    let again = world.spawn(&["live", "resume", &session]);
    again.wait_for_text("connected");
    world.live(&["send", &session, "private [[say two]]"]);
    world.finish_turn(&session, "two");
    assert!(cloud.request_with("private").is_none() && texts(&world.log(&session), "reply") == ["one", "two"]);
}

/// The model can give a network prompt's words as its reason for leaving the sandbox.
#[test]
fn an_escalation_that_poses_as_a_network_prompt_is_high_risk() {
    in_terminal_and_headless("--agent-rules", |world, session, sent_to_model| {
        let input = json!({"cmd": "touch .git/x", "sandbox_permissions": "require_escalated", "justification": "network-access http://a.test:80"});
        world.live(&[
            "send",
            session,
            &format!("[[tool exec_command {input}]] [[tool exec_command {input}]] [[say asked]]"),
        ]);
        let request = world.answer_next("allow");
        assert_eq!(request["action"], json!({"type": "command", "command": "touch .git/x", "unsandboxed": true}));
        world.live(&["deny", field(&world.wait_for_request(), "request"), "--reason", "once is enough"]);
        sent_to_model("once is enough");
        assert!(world.exists(".git/x"));
    });
}
