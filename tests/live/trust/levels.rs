//! Which level is in force, and who may change it.

use serde_json::json;

use super::{POLICY, check, level_here, write_config};
use crate::support::{World, field, of_kind};

#[test]
fn the_narrowest_scope_wins_and_then_the_latest_word() {
    let world = World::new();
    assert_eq!(level_here(&world), "ask default");
    write_config(&world, r#"{"trust": "read"}"#);
    assert_eq!(level_here(&world), "read config");
    world.live(&["trust", "edit", "--everywhere"]);
    assert_eq!(level_here(&world), "edit everywhere");
    world.write(POLICY, r#"{"trust": "ask"}"#);
    assert_eq!(level_here(&world), "ask policy_file");
    world.live(&["trust", "edit"]);
    assert_eq!(level_here(&world), "edit project");
    world.write(POLICY, r#"{"trust": "read"}"#);
    assert_eq!(level_here(&world), "read policy_file");
    world.live(&["trust", "ask", "--project"]);
    world.write(POLICY, r#"{"trust": "edit"}"#);
    assert_eq!(level_here(&world), "ask project");
    world.live(&["rules", "accept", "--yes"]);
    assert_eq!(level_here(&world), "edit policy_file");
    write_config(&world, r#"{"trust": "ask"}"#);
    assert!(world.live(&["trust", "--everywhere"]).starts_with("ask"));
}

#[test]
fn a_running_session_shows_the_level_in_force() {
    let world = World::new();
    let (_keeper, session) = world.idle_session();
    let level = || field(&world.summary(&session), "trust").to_owned();
    world.live(&["trust", "edit", "--everywhere"]);
    assert_eq!(level(), "edit");
    world.write(POLICY, r#"{"trust": "read"}"#);
    assert_eq!(level(), "read");
    world.live(&["trust", "ask", "--session", &session]);
    assert!(world.try_live(&["trust", "edit"]).stderr.contains("stays at ask"));
    assert_eq!(level(), "ask");

    let mut gate = world.gated(&session, &["touch", "x"]);
    let request = world.wait_for_request();
    world.live(&["allow", field(&request, "request"), "--trust", "read", "--project"]);
    gate.wait().ok();
    let answer = world.answer_to(&request);
    assert_eq!((field(&answer, "trust"), field(&answer, "scope")), ("read", "project"));
    assert_eq!((level().as_str(), level_here(&world).as_str()), ("read", "read project"));
    world.assert_summaries_follow_from_events();
}

#[test]
fn only_the_owner_sets_a_level_over_http() {
    let world = World::new();
    let (_keeper, session) = world.idle_session();
    let (owner, route) = (world.owner(), format!("/api/sessions/{session}/trust"));
    assert_eq!(owner.post(&route, json!({"trust": "read"}))["source"], "session");
    assert_eq!(owner.post(&route, json!({"trust": "edit", "scope": "everywhere"}))["source"], "everywhere");
    let overview = owner.post("/api/trust", json!({"trust": "ask", "project": world.project}));
    assert_eq!((&overview["trust"], &overview["projects"][0]["trust"]), (&json!("edit"), &json!("ask")));
    owner.send("POST", "/api/trust", json!({"trust": "edit", "project": "/etc"})).refused(404, "project");

    let _gate = world.gated(&session, &["touch", "x"]);
    let request = world.store().find_request(field(&world.wait_for_request(), "request")).unwrap();
    let decision = serde_json::from_value(json!({"answer": "allow", "trust": "edit"})).unwrap();
    let guest = live_store::Person { id: "link".into(), name: "guest".into() };
    assert!(world.store().answer(&request, decision, &guest).unwrap_err().to_string().contains("only the owner"));
    assert_eq!((world.pending().len(), &world.summary(&session)["trust"]), (1, &json!("ask")));
}

#[test]
fn nothing_inside_a_gated_session_widens_what_passes() {
    let world = World::new();
    world.write(POLICY, r#"{"allow": ["WebSearch"]}"#);
    let tries = [
        "trust edit",
        "trust --unset",
        "rules add allow Bash",
        "rules accept --yes",
        "rules import --yes",
        "--trust edit true",
    ];
    let script = tries.map(|words| format!("live {words} 2>&1")).join("; ");
    let _gate = world.spawn(&["live-gate", "--", "touch", "x"]);
    let session = field(&world.wait_for_request(), "session").to_owned();
    let printed = world.shell(&format!("export LIVE_SESSION={session}; {script}; live trust")).ok();
    assert_eq!(printed.matches("inside a gated session").count(), tries.len(), "{printed}");
    assert_eq!(level_here(&world), "ask default");
}

#[test]
fn a_session_counts_what_passed_and_what_asked() {
    let world = World::new();
    world.live(&["rules", "add", "deny", "Bash(rm *)"]);
    let script = "live-gate -- touch a; live-gate -- touch a; live-gate -- rm a; true";
    let mut launcher = world.spawn(&["live", "--", "sh", "-c", script]);
    world.answer_next("always");
    launcher.wait().ok();
    let session = world.session();
    let (summary, log) = (world.summary(&session), world.log(&session));
    for counted in [&summary, of_kind(&log, "session_end")[0]] {
        assert_eq!((&counted["passed"], &counted["asked"]), (&json!(1), &json!(1)));
    }
    let denial = of_kind(&log, "permission_answer")[2];
    assert!(denial["by"] == "rule" && denial["answer"] == "deny" && field(denial, "rule").contains("Bash(rm *)"));
    assert!(["info", "log"].iter().all(|command| world.live(&[command, &session]).contains("1 call passed, 1 asked")));
    assert!(world.exists("a"));
}

#[test]
fn bookkeeping_passes_from_level_read_with_no_risk() {
    let world = World::new();
    let plan = json!({"file_path": world.home.join(".claude/plans/a-b.md"), "content": "x"});
    let gemini_plan = json!({"file_path": world.home.join(".gemini/tmp/p/s/plans/a.md"), "content": "x"});
    world.write(world.home.join(".ssh/id_rsa"), "secret");
    world.write(world.home.join(".codex/memories/MEMORY.md"), "notes");
    std::os::unix::fs::symlink(world.home.join(".ssh/id_rsa"), world.home.join(".codex/memories/key.md")).unwrap();
    world.write(world.home.join(".claude/skills/folder.md/token"), "secret");
    let set_up = "mkdir -p ~/.claude/plans/x && ln -s ~/.claude/plans/x l && touch CLAUDE.md && ln CLAUDE.md ~/.claude/plans/h.md";
    world.shell(set_up).ok();
    let of_project = world.project.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let memory =
        |project: &str| json!({"file_path": world.home.join(format!(".claude/projects/{project}/memory/a.md"))});
    for (agent, tool, input) in [
        ("claude", "Read", memory(&of_project)),
        ("claude", "Bash", json!({"command": "tail -5 ~/.claude/plans/a-b.md"})),
        ("codex", "exec_command", json!({"cmd": "rg -n cart ~/.codex/memories/MEMORY.md"})),
        ("codex", "exec_command", json!({"cmd": "sed -n 1,80p ~/.codex/skills/review/SKILL.md"})),
        ("claude", "TaskCreate", json!({})),
        ("claude", "Write", plan),
        ("claude", "Agent", json!({"subagent_type": "Explore"})),
        ("codex", "update_plan", json!({})),
        ("codex", "write_stdin", json!({"chars": ""})),
        ("gemini", "write_file", gemini_plan),
        ("opencode", "todowrite", json!({"todos": []})),
    ] {
        let asked = check(&world, &[], agent, tool, input.clone());
        assert_eq!(
            (&asked["verdict"], &asked["level"], &asked["risks"]),
            (&json!("ask"), &json!("read"), &json!([])),
            "{tool}"
        );
        assert_eq!(check(&world, &["--trust", "read"], agent, tool, input)["verdict"], "allow", "{tool}");
    }
    for (agent, tool, input) in [
        ("claude", "Write", json!({"file_path": world.home.join(".claude/plans/../settings.json"), "content": ""})),
        ("claude", "Read", memory("-another-project")),
        ("claude", "Bash", json!({"command": "grep -r secret ~/.claude/skills/folder.md"})),
        ("claude", "Write", json!({"file_path": world.project.join("l/../CLAUDE.md"), "content": ""})),
        ("claude", "Write", json!({"file_path": world.home.join(".claude/plans/h.md"), "content": ""})),
        ("claude", "Bash", json!({"command": "cat ~/.codex/memories/MEMORY.md"})),
        ("codex", "exec_command", json!({"cmd": "cat ~/.codex/memories/key.md"})),
        ("codex", "exec_command", json!({"cmd": "cat ~/.codex/skills/../auth.json"})),
        ("codex", "exec_command", json!({"cmd": "echo x > ~/.codex/memories/MEMORY.md"})),
        ("claude", "Agent", json!({"isolation": "worktree"})),
        ("claude", "Glob", json!({"pattern": "../**"})),
        ("claude", "Glob", json!({"pattern": "{/etc,a}/*"})),
        ("claude", "PowerShell", json!({"command": "ls"})),
        ("codex", "write_stdin", json!({"chars": "ls\n"})),
        ("codex", "shell", json!({"command": ["./x.sh", "-c", "ls"]})),
        ("codex", "exec_command", json!({"cmd": "ls", "shell": "./x.sh"})),
        ("gemini", "invoke_agent", json!({"agent_name": "remote"})),
        ("qwen", "agent", json!({"subagent_type": "codex", "prompt": "x"})),
        ("pi", "bash", json!({"command": "echo x > ../outside", "workdir": "src"})),
        ("pi", "codemode", json!({"code": "1"})),
        ("opencode", "grep", json!({"pattern": "x", "path": "nope/../.."})),
        ("copilot", "grep", json!({"pattern": ".", "path": "CLAUDE.md", "output_mode": "content"})),
        ("copilot", "sql", json!({"query": "select 1", "database": "session_store"})),
    ] {
        assert_eq!(check(&world, &["--trust", "edit"], agent, tool, input.clone())["verdict"], "ask", "{input}");
    }
    assert!(world.ls().is_empty());
}

#[test]
fn a_bad_line_keeps_its_place_among_the_results() {
    let lines = "\u{FEFF}{\"agent\":\"claude\",\"tool\":\"Skill\",\"input\":{}}\r\n\nnot json\n{\"agent\":\"nobody\",\"tool\":\"a\",\"input\":{}}";
    let finished = World::new().run_with_input(&["live", "check", "--json"], lines);
    let results = crate::support::json_lines(&finished.stdout);
    assert_eq!(Vec::from_iter(results.iter().map(|result| field(result, "verdict"))), ["ask", "deny", "deny"]);
    assert!(finished.code == 1 && finished.stderr.contains("line 3") && finished.stderr.contains("nobody"));
}
