//! `.live/policy.json`, and the same keys in `config.json`.

use serde_json::json;

use super::{POLICY, check, level_here, verdict, write_config};
use crate::support::{World, field};

fn fetch(world: &World, url: &str) -> String {
    field(&check(world, &[], "claude", "WebFetch", json!({"url": url})), "verdict").into()
}

#[test]
fn a_file_tightens_at_once_and_loosens_only_for_accepted_content() {
    let world = World::new();
    let text = r#"{"trust": "edit", "allow": ["WebFetch(domain:*.com)"], "ask": ["WebFetch(domain:b.com)"], "deny": ["Bash(curl *)"]}"#;
    world.write(POLICY, text);
    assert_eq!(
        [verdict(&world, "curl x"), fetch(&world, "https://a.com"), level_here(&world)],
        ["deny", "ask", "ask default"]
    );
    let (_keeper, session) = world.idle_session();
    assert!(world.live(&["rules"]).contains("(not accepted)"));
    assert_eq!(world.run_with_input(&["live", "rules", "accept"], "").code, 1);
    assert!(world.run_with_input(&["live", "rules", "accept"], "y\n").ok().contains("domain:*.com"));
    assert_eq!([fetch(&world, "https://a.com"), fetch(&world, "https://b.com")], ["allow", "ask"]);
    assert_eq!(world.summary(&session)["trust"], "edit");

    world.write(POLICY, text.replace("curl", "wget"));
    assert_eq!(
        [verdict(&world, "curl x"), verdict(&world, "wget x"), fetch(&world, "https://a.com")],
        ["deny", "deny", "ask"]
    );
    assert_eq!(world.summary(&session)["trust"], "ask");
    std::fs::remove_file(world.project.join(POLICY)).unwrap();
    assert_eq!([verdict(&world, "curl x"), verdict(&world, "wget x")], ["deny", "deny"]);
    world.live(&["rules", "accept", "--yes"]);
    assert_eq!(verdict(&world, "curl x"), "ask");
}

#[test]
fn a_mistake_is_reported_with_its_line_and_passes_nothing() {
    let world = World::new();
    world.live(&["rules", "add", "allow", "WebFetch", "--everywhere"]);
    for mistake in [
        r#""denny": []"#,
        r#""deny": ["curl"]"#,
        r#""deny": "Bash""#,
        r#""trust": "all""#,
        r#""ask": [], "ask": []"#,
        "]",
    ] {
        let text = format!("{{\n  // Ours.\n  {mistake}\n}}");
        for (name, path) in [("policy.json", POLICY.into()), ("config.json", world.store().home().join("config.json"))]
        {
            let path = world.write(path, &text);
            let result = check(&world, &["--trust", "edit"], "gemini", "read_file", json!({"file_path": "a"}));
            assert!(
                result["verdict"] == "ask" && field(&result, "why").contains(&format!("{name}:3: ")),
                "{mistake}: {result}"
            );
            assert_eq!(fetch(&world, "https://a.com"), "ask");
            world.try_live(&["rules", "accept", "--yes"]).refused(&format!("{name}:3: "));
            std::fs::remove_file(path).unwrap();
        }
    }
    world.write(POLICY, "\u{FEFF}{\r\n  /* Ours. */ \"deny\": [\"Bash(curl:*)\",],\r\n}\r\n");
    assert_eq!([verdict(&world, "curl x"), fetch(&world, "https://a.com")], ["deny", "allow"]);
}

#[test]
fn a_pattern_holds_for_every_agent() {
    let world = World::new();
    world.write("secrets/key", "");
    write_config(
        &world,
        r#"{"deny": ["Bash(curl *)", "Read(./secrets/**)", "WebFetch(domain:a.com)", "mcp__my_db", "WebSearch", "Agent(x)"]}"#,
    );
    let patch = "*** Begin Patch\n*** Add File: secrets/new\n+x\n*** End Patch";
    for (agent, tool, input) in [
        ("claude", "Bash", json!({"command": "curl x"})),
        ("claude", "Grep", json!({"pattern": "x", "path": "secrets"})),
        ("claude", "Glob", json!({"pattern": "secrets/*"})),
        ("claude", "mcp__my_db__query", json!({})),
        ("claude", "mcp__files__read", json!({"path": "secrets/key"})),
        ("claude", "Task", json!({"subagent_type": "x"})),
        ("codex", "exec_command", json!({"cmd": "cat ./key", "workdir": "secrets"})),
        ("codex", "shell", json!({"command": ["bash", "-lc", "curl x"]})),
        ("codex", "apply_patch", json!({"input": patch})),
        ("gemini", "read_file", json!({"file_path": "secrets/key"})),
        ("gemini", "read_many_files", json!({"include": ["a", "sec*/*"]})),
        ("gemini", "web_fetch", json!({"prompt": "compare https://b.com and https://a.com"})),
        ("gemini", "google_web_search", json!({"query": "x"})),
        ("gemini", "mcp_my_db_query", json!({})),
        ("agy", "run_command", json!({"CommandLine": "curl x"})),
        ("agy", "call_mcp_tool", json!({"ServerName": "my_db", "ToolName": "query"})),
        ("opencode", "read", json!({"filePath": "secrets/key"})),
        ("qwen", "run_shell_command", json!({"command": "curl x"})),
    ] {
        let result = check(&world, &["--trust", "edit"], agent, tool, input);
        assert!(
            result["verdict"] == "deny" && field(&result, "why").contains("config.json"),
            "{agent} {tool}: {result}"
        );
    }
    assert_eq!(check(&world, &[], "gemini", "read_file", json!({"file_path": "a"}))["verdict"], "allow");
}

#[test]
fn an_added_rule_holds_in_its_scope_until_it_is_removed() {
    let world = World::new();
    world.try_live(&["rules", "add", "deny", "curl"]).refused("Bash(");
    world.live(&["rules", "add", "deny", "Bash(curl *)"]);
    assert_eq!(verdict(&world, "curl x"), "deny");
    assert!(world.shell("cd / && live check -- curl x").ok().starts_with("ask"));
    world.live(&["rules", "rm", field(&world.run(&["live", "rules", "--json"]).json()[0], "id")]);
    assert_eq!(verdict(&world, "curl x"), "ask");
}

#[test]
fn a_rule_for_everywhere_follows_the_project() {
    let world = World::new();
    let mut gate = world.spawn(&["live-gate", "--", "sh", "-c", "true"]);
    world.live(&["always", field(&world.wait_for_request(), "request"), "--everywhere"]);
    gate.wait().ok();
    assert!(world.shell("mkdir ~/other && cd ~/other && live check -- sh -c true").ok().starts_with("allow"));
}

#[test]
fn a_deny_holds_where_the_parser_joins_two_commands() {
    let world = World::new();
    write_config(
        &world,
        r#"{"trust": "edit", "allow": ["Bash(git *)"], "deny": ["Bash(git push *)", "Bash(touch *)"]}"#,
    );
    for command in ["echo == Tests ==\ngit push origin HEAD", "echo ==\ntouch z", "echo =~ a\ntouch z", "t=touch; $t z"]
    {
        let checked = check(&world, &[], "claude", "Bash", json!({ "command": command }));
        assert_ne!(checked["verdict"], "allow", "{command}");
    }
    assert_eq!(check(&world, &[], "claude", "Bash", json!({"command": "echo ==\ntouch z"}))["verdict"], "deny");
}
