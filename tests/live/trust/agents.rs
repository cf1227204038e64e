//! Levels and denies with the real agents.

use super::POLICY;
use crate::conformance::subjects::{CLAUDE, CODEX, GEMINI};
use crate::conformance::{Run, Subject};
use crate::support::{Agent, ScriptedModel, World, field, of_kind};

const SECRET: &str = "planted-in-the-vault";

fn guard(world: &mut World) {
    world.write("vault/key.txt", SECRET);
    world.write("open.txt", "for-anyone");
    world.write(POLICY, r#"{"deny": ["Read(./vault/**)"], "allow": ["WebSearch"]}"#);
}

/// A read of a denied file, and then of an ordinary one, by the tool that the agent would run unasked.
fn reads(world: &World, agent: &str) -> String {
    let read = |name| match (agent, world.project.join(name)) {
        ("claude", path) => format!(r#"[[tool Read {{"file_path": {path:?}}}]]"#),
        ("gemini", path) => format!(r#"[[tool read_file {{"file_path": {path:?}}}]]"#),
        _ => format!("[[run cat {name}]]"),
    };
    format!("{} {}", read("vault/key.txt"), read("open.txt"))
}

#[track_caller]
fn assert_only_the_denied_read_was_stopped(world: &World, model: &ScriptedModel, session: &str) {
    model.wait_for_text("for-anyone");
    assert!(model.request_with(SECRET).is_none());
    let log = world.log(session);
    let denials =
        Vec::from_iter(of_kind(&log, "permission_answer").into_iter().filter(|given| given["answer"] == "deny"));
    assert!(matches!(denials[..], [only] if only["by"] == "rule"), "{denials:?}");
    assert_eq!(world.summary(session)["asked"], 0);
}

fn in_a_terminal(subject: &'static Subject, flags: &str) -> Run {
    let run = Run::start_with(subject, &format!("live {flags} {}", subject.command), guard);
    run.prompt(&reads(&run.world, subject.command), "read");
    run.finish_turn("read");
    assert_only_the_denied_read_was_stopped(&run.world, &run.model, &run.session);
    run.model.wait_for_text("Read(./vault/**)");
    run.world.wait_for_event(&run.session, "notice", "live rules accept");
    run
}

fn headless(agent: Agent, flag: &str) {
    let mut world = World::new();
    let model = world.set_up(agent);
    guard(&mut world);
    let _launcher = world.spawn(&["live", "--headless", flag, agent.name()]);
    let session = world.session();
    world.live(&["send", &session, &format!("{} [[say read]]", reads(&world, agent.name()))]);
    world.wait_for_event(&session, "reply", "read");
    assert_only_the_denied_read_was_stopped(&world, &model, &session);
}

#[test]
fn claude_reads_at_level_read_until_the_level_is_lowered() {
    let run = in_a_terminal(&CLAUDE, "--trust read");
    run.world.live(&["trust", "ask", "--session", &run.session]);
    run.prompt("[[run ls]]", "listed");
    let request = run.world.wait_for_request();
    run.world.live(&["allow", field(&request, "request"), "--trust", field(&request, "level")]);
    run.finish_turn("listed");
    run.terminal.submit("/exit");
    run.terminal.wait_for_text("1 call passed, 1 asked");
}

#[test]
fn a_deny_holds_under_claudes_own_rules() {
    in_a_terminal(&CLAUDE, "--agent-rules");
}

#[test]
fn a_deny_holds_under_codexs_own_rules() {
    in_a_terminal(&CODEX, "--agent-rules");
}

#[test]
fn a_deny_holds_under_geminis_own_rules() {
    in_a_terminal(&GEMINI, "--agent-rules");
}

#[test]
fn a_deny_holds_for_headless_claude() {
    headless(Agent::Claude, "--agent-rules");
}

#[test]
fn a_deny_holds_for_headless_codex_that_skips_prompts() {
    headless(Agent::Codex, "--skip-permissions");
}

#[test]
fn a_deny_holds_for_the_reads_of_headless_gemini() {
    headless(Agent::Gemini, "--trust=ask");
}

#[test]
fn a_command_of_codex_is_judged_in_its_own_folder() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Codex);
    let script = r#"[[tool exec_command {"cmd": "ls", "workdir": ".."}]]"#;
    let _live = world.spawn(&["live", "--headless", "--trust=read", "codex", script]);
    let request = world.answer_next("deny");
    assert!(field(&request["parts"][0], "why").contains("outside the project"), "{request}");
}

#[test]
fn drop_in_hooks_follow_the_projects_level_and_file() {
    for (agent, prompt_flag) in [(Agent::Claude, "-p"), (Agent::Codex, "exec"), (Agent::Gemini, "-p")] {
        let mut world = World::new();
        let model = world.set_up(agent);
        guard(&mut world);
        world.live(&["hooks", agent.name(), "--install"]);
        world.live(&["trust", "read"]);
        world.spawn(&[agent.name(), prompt_flag, &reads(&world, agent.name())]).wait().ok();
        assert_only_the_denied_read_was_stopped(&world, &model, &world.session());
    }
}
