//! `live rules import`

use serde_json::json;

use crate::support::{World, field};

#[test]
fn each_agents_rules_are_offered_and_added_once() {
    let world = World::new();
    let claude = r#"{"permissions": {"allow": ["Bash(npm test:*)", "Odd(x)"], "deny": ["Read(./.env)"]}}"#;
    world.write(world.home.join(".claude/settings.json"), claude);
    world.write(".claude/settings.local.json", r#"{"permissions": {"allow": ["mcp__db"]}}"#);
    let codex = r#"# prefix_rule(pattern = ["no"])
prefix_rule(
    pattern = ["git", ["add", 'fetch']],  # it's (fine)
    match = ["git add a=b"],
)
prefix_rule(pattern=["rm", "-rf"], decision="forbidden")
prefix_rule(pattern=["ls", "*"])
"#;
    world.write(world.home.join(".codex/rules/default.rules"), codex);
    world.write(world.home.join(".gemini/settings.json"), r#"{"tools": {"allowed": ["run_shell_command(make)"]}}"#);
    let gemini = "[[rule]]\ntoolName = 'get'\nmcpName = 'docs'\ndecision = 'allow'\npriority = 1\n\
        [[rule]]\ntoolName = 'write_file'\nargsPattern = 'docs'\ndecision = 'allow'\npriority = 1\n";
    world.write(world.home.join(".gemini/policies/saved.toml"), gemini);
    let bash = r#""bash": {"*": "ask", "cargo test *": "allow"}"#;
    let files = r#""edit": {"docs/*": "allow", "src/*.ts": "deny"}, "read": {"*.pem": "deny"}"#;
    world.write("opencode.jsonc", format!("// mine\n{{\"permission\": {{{bash}, {files}, \"websearch\": \"ask\"}}}}"));
    let qwen = r#"{"permissions": {"allow": ["WebFetch(docs.rs)", "write_file(notes)"], "deny": ["Shell(git push)"]}}"#;
    world.write(world.home.join(".qwen/settings.json"), qwen);
    let approvals =
        json!([{"kind": "commands", "commandIdentifiers": ["go vet"]}, {"kind": "write"}, {"kind": "memory"}]);
    let other = json!({"tool_approvals": [{"kind": "commands", "commandIdentifiers": ["rm"]}]});
    let saved = json!({"locations": {world.project.to_str().unwrap(): {"tool_approvals": approvals}, "/other": other}});
    world.write(world.home.join(".copilot/permissions-config.json"), saved.to_string());
    let addresses = r#"{"allowedUrls": ["https://example.com/only"], "deniedUrls": ["https://example.org"]}"#;
    world.write(world.home.join(".copilot/settings.json"), addresses);

    let offered = world.run_with_input(&["live", "rules", "import"], "").ok();
    assert!(offered.contains("Bash(make *)") && offered.matches("left out").count() == 7, "{offered}");
    assert_eq!(world.live(&["rules"]), "");
    for _ in 0..2 {
        world.live(&["rules", "import", "--yes"]);
    }
    let rules = world.run(&["live", "rules", "--json"]).json();
    let show = |rule: &serde_json::Value| {
        format!("{}{}", field(rule, "label"), if rule["project"].is_null() { "" } else { " here" })
    };
    let mut labels = Vec::from_iter(rules.iter().map(show));
    labels.sort();
    let expected = "allow Bash(cargo test *) here, allow Bash(git add *), allow Bash(git fetch *), \
        allow Bash(go vet *) here, allow Bash(make *), allow Bash(npm test:*), allow Edit(./**) here, \
        allow Edit(./docs/*) here, allow Edit(./notes), allow WebFetch(domain:docs.rs), allow mcp__db here, \
        allow mcp__docs__get, ask WebSearch here, deny Bash(git push *), deny Bash(rm -rf *), deny Read(*.pem) here, \
        deny Read(./.env), deny WebFetch(domain:example.org)";
    assert_eq!(labels.join(", "), expected);
}

#[test]
fn no_deny_is_dropped_in_silence() {
    let world = World::new();
    let codex = "\u{FEFF}prefix_rule(pattern=['rm'], decision='forbidden')\r\n\
        if True:\r\n    prefix_rule(pattern=['mv'], decision='forbidden')\r\n";
    world.write(world.home.join(".codex/rules/default.rules"), codex);
    let gemini = "[[rule]]\ntoolName = 'upper'\ndecision = 'DENY'\npriority = 1\n\
        [[rule]]\ntoolName = 'quoted'\ndecision = 'deny'\npriority = '1'\n";
    let policy = world.write(world.home.join(".gemini/policies/saved.toml"), gemini);
    let offered = world.run_with_input(&["live", "rules", "import"], "").ok();
    assert!(offered.contains("deny   Bash(rm *)") && offered.matches("left out").count() == 3, "{offered}");
    world.write(policy, format!("```\n{gemini}```"));
    let broken = world.try_live(&["rules", "import", "gemini"]);
    assert!(broken.code != 0 && broken.stderr.contains("saved.toml: TOML parse error at line 1"), "{broken:?}");
}
