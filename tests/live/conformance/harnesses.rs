//! The headless harnesses that the suite runs on. Qwen Code's is in `tests/extra`.

use serde_json::json;

use super::headless::{Harness, Session, conform};
use crate::support::Agent;

#[test]
fn claude() {
    conform(&Harness {
        command: "claude",
        set_up: |world| {
            let model = world.set_up(Agent::Claude);
            let rules = json!({"allow": ["Bash(touch *)"], "deny": ["Bash(touch forbidden)"]});
            world.merge_json(world.home.join(".claude/settings.json"), json!({"permissions": rules}));
            model
        },
        is_real: true,
        other_model: ("haiku", "haiku"),
        plan: |_| "[[tell the-plan]] [[tool ExitPlanMode {} ]]".into(),
        settings: &[".claude/settings.json"],
    });
}

#[test]
fn codex() {
    conform(&Harness {
        command: "codex",
        set_up: |world| {
            let rules = r#"prefix_rule(pattern = ["touch"], decision = "allow")
prefix_rule(pattern = ["touch", "forbidden"], decision = "forbidden")"#;
            world.write(world.home.join(".codex/rules/default.rules"), rules);
            world.set_up(Agent::Codex)
        },
        is_real: true,
        other_model: ("gpt-5.5", "gpt-5.5"),
        plan: |_| "[[say <proposed_plan>\nthe-plan\n</proposed_plan>]]".into(),
        settings: &[".codex/config.toml"],
    });
}

#[test]
fn gemini() {
    conform(&Harness {
        command: "gemini",
        set_up: |world| {
            let model = world.set_up(Agent::Gemini);
            let rule = |prefix, decision, priority| {
                format!(
                    "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = '{prefix}'\ndecision = '{decision}'\npriority = {priority}\n"
                )
            };
            world.write(
                world.home.join(".gemini/policies/own.toml"),
                rule("touch", "allow", 10) + &rule("touch forbidden", "deny", 20),
            );
            model
        },
        is_real: true,
        other_model: ("gemini-2.5-pro", "gemini-2.5-pro"),
        plan: |session: &Session| {
            let exit = r#"[[tool exit_plan_mode {"plan_filename": "plan.md"}]]"#;
            format!("[[write {} x]] [[write plan.md the-plan]] {exit}", session.path("too-early").display())
        },
        settings: &[".gemini/settings.json"],
    });
}

#[test]
fn opencode() {
    conform(&Harness {
        command: "opencode",
        set_up: |world| {
            // An agent's own rules outrank the project's, and the later of two wins.
            let rules = r#"{"bash": {"touch *": "allow", "touch forbidden": "deny"}, "edit": "allow"}"#;
            let own = format!(
                r#"{{"default_agent": "own", "agent": {{"own": {{"mode": "primary", "permission": {rules}}}}}}}"#
            );
            world.write("opencode.json", own);
            world.set_up(Agent::OpenCode)
        },
        is_real: true,
        other_model: ("mock/two", "two"),
        plan: |session| format!("[[run touch too-early]] [[write {} x]]", session.path("too-early").display()),
        settings: &[".config/opencode/opencode.json"],
    });
}
