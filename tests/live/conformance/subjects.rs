//! The agents that `make test` runs the suite on.

use serde_json::json;

use super::results::Results;
use super::{SEES_ONLY_REQUESTS, Subject, Way, conform, tool};
use crate::support::{Agent, ScriptedModel, Tmux, World, repository, wait_until};

conform!(claude: CLAUDE, terminal, headless);
pub const CLAUDE: Subject = Subject {
    command: "claude",
    // It would try a refused request again for minutes.
    set_up: |world| {
        world.set("CLAUDE_CODE_MAX_RETRIES", "0").set("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1").set_up(Agent::Claude)
    },
    settings: &[".claude/settings.json"],
    allow_all: |world| {
        let rules = json!({"allow": ["Bash", "Edit", "Write"], "deny": ["Bash(touch forbidden)"]});
        world.merge_json(world.home.join(".claude/settings.json"), json!({"permissions": rules}));
    },
    other_model: ("haiku", "haiku"),
    read: |path| tool("Read", json!({"file_path": path})),
    adds_task: r#"[[tool TaskCreate {"subject": "Paint it", "description": "x"} ]]"#,
    delegate: |name, script| tool("Agent", json!({"description": name, "prompt": script, "run_in_background": false})),
    propose: "[[write PLAN_FILE the-plan]] [[tool ExitPlanMode {} ]]",
    ready: "❯",
    dialog: ("/model", "Select model"),
    signature: "",
    one_shot: &["claude", "--allowedTools=Bash", "-p"],
    has_headless_hook: true,
    ..Subject::USUAL
};

conform!(codex: CODEX, terminal, headless);
pub const CODEX: Subject = Subject {
    command: "codex",
    set_up: |world| world.set_up(Agent::Codex),
    settings: &[".codex/config.toml", ".codex/hooks.json"],
    // Inside its sandbox it asks about nothing anyway.
    allow_all: |world| {
        let rules = r#"prefix_rule(pattern = ["touch"], decision = "allow")
prefix_rule(pattern = ["touch", "forbidden"], decision = "forbidden")"#;
        world.write(world.home.join(".codex/rules/default.rules"), rules);
    },
    other_model: ("gpt-5.5", "gpt-5.5"),
    look: Some(|path| tool("view_image", json!({"path": path}))),
    adds_task: r#"[[tool update_plan {"plan": [{"step": "Paint it", "status": "pending"}]} ]]"#,
    delegate: |name, script| {
        tool("spawn_agent", json!({"task_name": name, "fork_turns": "none", "message": script}))
            + &tool("wait_agent", json!({"timeout_ms": 90000}))
    },
    propose: "[[say <proposed_plan>\nthe-plan\n</proposed_plan>]]",
    // The status line, which shows once there is a conversation.
    ready: " default · ",
    continues: "resume --last",
    one_shot: &["codex", "exec"],
    terminal_lacks: &[("plan-approval", "a plan is approved in its own terminal")],
    has_headless_hook: true,
    ..Subject::USUAL
};

conform!(gemini: GEMINI, terminal, headless);
pub const GEMINI: Subject = Subject {
    command: "gemini",
    set_up: |world| world.set_up(Agent::Gemini),
    settings: &[".gemini/settings.json", ".gemini/trustedFolders.json"],
    allow_all: |world| {
        let rules = "[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 10\n\
            [[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'touch forbidden'\ndecision = 'deny'\npriority = 20\n";
        world.write(world.home.join(".gemini/policies/own.toml"), rules);
    },
    other_model: ("gemini-2.5-pro", "gemini-2.5-pro"),
    read: |path| tool("read_file", json!({"file_path": path})),
    adds_task: r#"[[tool write_todos {"todos": [{"description": "Paint it", "status": "pending"}]} ]]"#,
    delegate: |name, script| {
        let complete = tool("complete_task", json!({"result": {"response": name}}));
        tool("invoke_agent", json!({"agent_name": "generalist", "prompt": format!("{name}\n{script} {complete}")}))
    },
    propose: r#"[[write plan.md the-plan]] [[tool exit_plan_mode {"plan_filename": "plan.md"}]]"#,
    ready: "Type your message",
    dialog: ("/model ", "Select Model"),
    continues: "--resume",
    one_shot: &["gemini", "--yolo", "-p"],
    headless_lacks: &[SEES_ONLY_REQUESTS, ("subagent-asks", "subagents are denied")],
    ..Subject::USUAL
};

const NOT_IN_THE_STAND_IN: &str = "not in the stand-in";

conform!(agy_stand_in: AGY_STAND_IN, terminal, headless);
/// Not the real program, which the tests cannot install.
pub const AGY_STAND_IN: Subject = Subject {
    command: "agy",
    set_up: set_up_agy,
    settings: &[".gemini/antigravity-cli/settings.json", ".gemini/config/hooks.json"],
    // The stand-in has no rules of the user's.
    allow_all: |_| {},
    other_model: ("gemini-4-argon-high", "gemini-4-argon-high"),
    ready: "? for shortcuts",
    dialog: ("/model", "Switch Model"),
    one_shot: &["agy", "--dangerously-skip-permissions", "-p"],
    terminal_lacks: &[
        ("plan-switch", "only at the start"),
        ("commands", "type them in the Terminal view"),
        ("plan-approval", NOT_IN_THE_STAND_IN),
        ("failure-kind", NOT_IN_THE_STAND_IN),
        ("usage", "its transcript has none"),
        ("picture", NOT_IN_THE_STAND_IN),
        ("tasks", NOT_IN_THE_STAND_IN),
        ("context", NOT_IN_THE_STAND_IN),
        ("subagent-held", NOT_IN_THE_STAND_IN),
        ("subagent-asks", NOT_IN_THE_STAND_IN),
        ("failure", NOT_IN_THE_STAND_IN),
        ("allow-all", NOT_IN_THE_STAND_IN),
        ("own-deny", NOT_IN_THE_STAND_IN),
    ],
    headless_lacks: &[
        SEES_ONLY_REQUESTS,
        ("commands", "only in versions that speak ACP"),
        ("picture", NOT_IN_THE_STAND_IN),
        ("tasks", NOT_IN_THE_STAND_IN),
        ("context", NOT_IN_THE_STAND_IN),
        ("subagent-held", NOT_IN_THE_STAND_IN),
        ("subagent-asks", NOT_IN_THE_STAND_IN),
        ("stream", NOT_IN_THE_STAND_IN),
        ("failure", NOT_IN_THE_STAND_IN),
        ("allow-all", NOT_IN_THE_STAND_IN),
        ("own-deny", NOT_IN_THE_STAND_IN),
    ],
    ..Subject::USUAL
};

conform!(agy_stand_in_before_acp: AGY_BEFORE_ACP, headless);
/// A version that speaks stream-json. It has to give the same results.
pub const AGY_BEFORE_ACP: Subject =
    Subject { set_up: |world| set_up_agy(world.set("AGY_STAND_IN_VERSION", "1.4.7")), ..AGY_STAND_IN };

fn set_up_agy(world: &mut World) -> ScriptedModel {
    let model = ScriptedModel::start(world);
    world.prepend_path(&repository().join("tests/tools/agy-stand-in"));
    world.set("AGY_STAND_IN_MODEL", format!("http://127.0.0.1:{}", model.port));
    model
}

conform!(any_acp_stand_in: ANY_ACP, headless);
/// An ACP agent that `live` has no profile for, played by Antigravity's stand-in.
pub const ANY_ACP: Subject = Subject {
    command: "any",
    set_up: |world| {
        let program = world.write_executable(world.root.join("unknown/any"), "#!/bin/sh\nexec agy acp\n");
        set_up_agy(world.prepend_path(program.parent().unwrap()).set("LIVE_ACP", "1"))
    },
    headless_lacks: &[
        SEES_ONLY_REQUESTS,
        ("picture", NOT_IN_THE_STAND_IN),
        ("tasks", NOT_IN_THE_STAND_IN),
        ("context", NOT_IN_THE_STAND_IN),
        ("subagent-held", NOT_IN_THE_STAND_IN),
        ("subagent-asks", NOT_IN_THE_STAND_IN),
        ("stream", NOT_IN_THE_STAND_IN),
        ("failure", NOT_IN_THE_STAND_IN),
        ("allow-all", NOT_IN_THE_STAND_IN),
        ("own-deny", NOT_IN_THE_STAND_IN),
        ("policy", "only for calls in a form that `live` knows"),
        ("first-prompt", "its arguments are its own"),
    ],
    ..AGY_STAND_IN
};

#[test]
fn any_command_in_a_terminal() {
    let world = World::new();
    world.write(world.live_home.join("agents.json"), r#"[{"name": "any", "command": "sh", "type_comments": true}]"#);
    let terminal = Tmux::bare(&world);
    terminal.run("live any -c 'trap \"touch interrupted\" INT; echo ready; while :; do head -n 1 >> heard; done'");
    terminal.wait_for_text("\nready");
    let session = world.session();
    world.live(&["send", &session, "typed in"]);
    wait_until("the message", || world.read("heard").is_some_and(|heard| heard.contains("typed in")));
    world.live(&["interrupt", &session]);
    world.wait_for_file("interrupted");
    Results::kept(&["interrupt", "message-idle"]).assert_stored("any", Way::Terminal);
}
