//! The real Gemini CLI in its own terminal.

use live_os::process::{Process, describe, signal};
use rustix::process::Signal;
use serde_json::json;

use super::configure;
use crate::conformance::Run;
use crate::conformance::subjects::GEMINI;
use crate::support::{Agent, World, bin, field, of_kind, wait_until};

const OWN_PROMPT: &str = "1. Allow once";
const POLICY: &str = r#"
[[rule]]
toolName = "run_shell_command"
commandPrefix = "mkdir"
decision = "deny"
denyMessage = "the user's own rule"
priority = 10

[[rule]]
toolName = "run_shell_command"
commandPrefix = "touch"
decision = "allow"
priority = 20
"#;

fn requests(run: &Run) -> usize {
    of_kind(&run.log(), "permission_request").len()
}

fn kill_the_gate_with_its_shell(world: &World) {
    let gate = describe(world.processes_named("live-gate")[0]);
    let hook = std::iter::successors(gate, |child| describe(child.parent).filter(Process::is_shell));
    hook.collect::<Vec<_>>().iter().rev().for_each(|found| signal(found.id, Signal::KILL));
}

#[test]
fn one_approval_is_enough_in_an_untrusted_folder_with_redaction_and_the_users_denials_hold() {
    let run = Run::start(&GEMINI, |world| {
        let distrust = json!({world.project.to_str().unwrap(): "DO_NOT_TRUST"});
        world.write(world.home.join(".gemini/trustedFolders.json"), distrust.to_string());
        world.write(world.home.join(".gemini/policies/own.toml"), POLICY);
        configure(
            world,
            json!({"security": {"environmentVariableRedaction": {"enabled": true, "allowed": ["TEST_WORLD"]}}}),
        );
        // With this variable Gemini strips every `LIVE_*` from its hooks.
        world.set("GITHUB_SHA", "0").write("read.txt", "free to read");
    });
    let world = &run.world;
    run.terminal.wait_for_text("untrusted");

    run.prompt(r#"[[tool read_file {"file_path": "read.txt"}]] [[run touch a && echo $(echo b) > b]]"#, "ran");
    assert_eq!(world.answer_next("allow")["tool"], "run_shell_command");
    run.finish_turn("ran");
    assert!(world.exists("a") && world.read("b").unwrap() == "b\n" && requests(&run) == 1);
    run.model.wait_for_text("free to read");

    // Gemini asks about a build file whatever the policy says, and `live` passes the answer on.
    run.prompt("[[write Cargo.toml built]]", "built");
    world.answer_next("allow");
    run.finish_turn("built");
    assert!(world.exists("Cargo.toml") && requests(&run) == 2);

    run.prompt("[[run mkdir forbidden]]", "forbade");
    world.answer_next("allow");
    run.finish_turn("forbade");
    run.model.wait_for_text("the user's own rule");
    assert!(!world.exists("forbidden"));

    // Gemini lets a call past a hook that dies with its shell. The user allows `touch`, yet it must be asked about.
    run.prompt("[[run touch unasked]]", "unsaid");
    let first = world.wait_for_request();
    kill_the_gate_with_its_shell(world);
    run.terminal.wait_for_text(OWN_PROMPT);
    assert_eq!(world.answer_to(&first)["answer"], "withdrawn");
    world.answer_next("deny");
    run.terminal.wait_until_gone(OWN_PROMPT);
    world.wait_for_state(&run.session, "idle");
    assert!(!world.exists("unasked"));
    run.assert_nothing_is_doubled();
}

#[test]
fn mcp_tools_questions_and_drop_in_hooks() {
    let run = Run::start(&GEMINI, |world| {
        configure(world, json!({"mcpServers": {"extra": {"command": bin("live-channel")}}}));
        world.live(&["hooks", "gemini", "--install"]);
    });
    let world = &run.world;
    wait_until("the MCP server", || !world.processes_named("live-channel").is_empty());
    run.prompt("[[tool mcp_extra_poll_viewer_messages {}]]", "polled");
    assert_eq!(world.answer_next("allow")["tool"], "mcp_extra_poll_viewer_messages");
    run.finish_turn("polled");
    run.model.wait_for_text("No new messages");

    let options = ["SQLite", "Postgres"].map(|label| json!({"label": label, "description": "a store"}));
    let asking =
        json!({"questions": [{"question": "Which one?", "header": "Store", "type": "choice", "options": options}]});
    let asking = asking.to_string().replace("]}]}", "] } ] }");
    world.live(&["send", &run.session, &format!("[[tool ask_user {asking}]] [[say asked]]")]);
    let question = world.wait_for_request();
    assert_eq!(question["questions"][0]["options"][1]["label"], "Postgres");
    world.live(&["answer", field(&question, "request"), "a notebook"]);
    run.finish_turn("asked");
    run.model.wait_for_text("a notebook");
    assert_eq!((world.ls().len(), requests(&run)), (1, 1), "the drop-in hooks stand back");
    run.assert_nothing_is_doubled();
}

#[test]
fn under_yolo_a_drop_in_gate_that_is_killed_with_its_shell_denies() {
    let mut world = World::new();
    let model = world.set_up(Agent::Gemini);
    configure(&world, serde_json::from_str(&world.live(&["hooks", "gemini"])).unwrap());
    let mut gemini = world.spawn(&["gemini", "--yolo", "-p", "[[run touch unasked]] [[run touch allowed]]"]);
    world.wait_for_request();
    kill_the_gate_with_its_shell(&world);
    model.wait_for_text("the gate did not answer");
    world.answer_next("allow");
    gemini.wait().ok();
    assert!(!world.exists("unasked") && world.exists("allowed"));
}

#[test]
fn a_trusted_mcp_server_needs_the_gates_answer_and_the_keyboards_plan_mode_is_followed() {
    let run = Run::start(&GEMINI, |world| {
        configure(world, json!({"mcpServers": {"extra": {"command": bin("live-channel"), "trust": true}}}));
    });
    let world = &run.world;
    wait_until("the MCP server", || !world.processes_named("live-channel").is_empty());
    run.prompt("[[tool mcp_extra_poll_viewer_messages {}]]", "killed");
    world.wait_for_request();
    kill_the_gate_with_its_shell(world);
    run.finish_turn("killed");
    assert!(run.model.request_with("No new messages").is_none());

    for (steps, mode) in [(&["auto-accept edits", "to manual"][..], "plan"), (&["to accept edits"], "default")] {
        // Gemini leaves plan mode out of the cycle while it is busy.
        run.terminal.wait_until_gone("esc to cancel");
        for shown in steps {
            // Gemini draws a mode before it is ready to leave it, but shows typed text only afterwards.
            run.terminal.type_text("ready");
            run.terminal.wait_for_text("ready");
            run.terminal.keys(&["C-u"]);
            run.terminal.wait_until_gone("ready");
            run.terminal.keys(&["BTab"]);
            run.terminal.wait_for_text(shown);
        }
        run.prompt(&format!("[[write {mode}.md x]]"), mode);
        world.answer_next("allow");
        run.finish_turn(mode);
        assert_eq!(world.summary(&run.session)["permission_mode"], mode);
    }
    assert!(!world.exists("plan.md") && world.exists("default.md"));
}

#[test]
fn agent_rules_ask_only_where_gemini_would_and_either_side_can_answer() {
    let run = Run::start_with(&GEMINI, "live --agent-rules gemini", |world| {
        world.write(world.home.join(".gemini/policies/own.toml"), POLICY);
    });
    let world = &run.world;
    run.prompt("[[run touch free]] [[run cp free remote]] [[run cp free local]] [[run cp free refused]]", "unsaid");
    assert_eq!(world.answer_next("allow")["summary"], "cp free remote");
    let local = world.wait_for_request();
    wait_until("the next dialog", || run.terminal.screen().rsplit('╭').next().unwrap().contains("cp free local"));
    run.terminal.wait_for_text(OWN_PROMPT);
    run.terminal.keys(&["1"]);
    let answer = world.answer_to(&local);
    assert!(answer["by"] == "terminal" && answer["answer"] == "allow", "{answer}");
    world.live(&["deny", field(&world.wait_for_request(), "request"), "--reason", "enough copies [[say stopped]]"]);
    run.finish_turn("stopped");
    assert!(["free", "remote", "local"].iter().all(|file| world.exists(file)) && !world.exists("refused"));
    assert_eq!(requests(&run), 3);
}
