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
    assert!(offered.contains("Bash(make *)") && offered.matches("left out").count() == 8, "{offered}");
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
        allow Edit(./notes), allow WebFetch(domain:docs.rs), allow mcp__db here, \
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

/// What `live rules import AGENT` prints and adds for these files. A path with `~/` is in the home folder.
fn import(agent: &str, files: &[(&str, &str)]) -> (World, String, String) {
    let world = World::new();
    for (path, text) in files {
        world.write(path.strip_prefix("~/").map_or(world.project.join(path), |path| world.home.join(path)), text);
    }
    let shown = world.live(&["rules", "import", agent, "--yes"]);
    let rules = world.run(&["live", "rules", "--json"]).json();
    let mut labels = Vec::from_iter(rules.iter().map(|rule| field(rule, "label").to_string()));
    labels.sort();
    (world, shown, labels.join(", "))
}

const OPENCODE: &str = "~/.config/opencode/opencode.json";
const QWEN: &str = "~/.qwen/settings.json";
const GEMINI: &str = "~/.gemini/settings.json";

#[test]
fn an_allow_is_left_out_with_the_deny_that_limits_it() {
    let check = |agent, files: &[(&str, &str)], withheld: &str, kept: &str| {
        let (_, shown, added) = import(agent, files);
        assert!(shown.contains(&format!("may limit it is too: allow {withheld}\n")), "{files:?}: {shown}");
        assert_eq!(added, kept, "{files:?}");
    };
    for (rules, withheld, kept) in [
        (r#"{"bash": {"*": "allow", "make deploy?": "deny"}, "skill": "allow"}"#, "Bash", "allow Skill"),
        (r#"{"read": "allow", "external_directory": "deny"}"#, "Read(./**)", ""),
        (r#"{"read": "allow", "external_directory": {"*": "deny", "/tmp/*": "allow"}}"#, "Read(./**)", ""),
        (r#"{"bash": "allow", "*": "ask"}"#, "Bash", ""),
        (r#"{"*": "ask", "bash": "allow", "webfetch": "allow", "web*": "deny"}"#, "WebFetch", "allow Bash"),
        (r#"{"bash": "allow"}, "agent": {"build": {"permission": {"bash": {"rm *": "deny"}}}}"#, "Bash", ""),
    ] {
        check("opencode", &[(OPENCODE, &format!(r#"{{"permission": {rules}}}"#))], withheld, kept);
    }
    let project = ("opencode.json", r#"{"permission": {"bash": {"*": "deny", "ls *": "allow"}}}"#);
    check("opencode", &[(OPENCODE, r#"{"permission": {"bash": "allow"}}"#), project], "Bash", "allow Bash(ls *)");

    let claude = r#"{"permissions": {"allow": ["Edit(src/**)", "Bash(ls)"], "deny": ["Read($HOME/a)"]}}"#;
    check("claude", &[("~/.claude/settings.json", claude)], "Edit(src/**)", "allow Bash(ls)");
    let codex = "prefix_rule(pattern=['git'])\nprefix_rule(pattern=PUSH, decision='forbidden')\n";
    check("codex", &[("~/.codex/rules/default.rules", codex)], "Bash(git *)", "");
    let policy = "[[rule]]\ntoolName = 'run_shell_command'\ncommandRegex = 'push'\ndecision = 'deny'\npriority = 9\n";
    let gemini =
        [(GEMINI, r#"{"tools": {"allowed": ["run_shell_command(git)"]}}"#), (".gemini/policies/a.toml", policy)];
    check("gemini", &gemini, "Bash(git *)", "");
    let copilot = r#"{"allowedUrls": ["example.com"], "deniedUrls": ["https://example.com/admin"]}"#;
    check("copilot", &[("~/.copilot/settings.json", copilot)], "WebFetch(domain:example.com)", "");
    check("qwen", &[(QWEN, r#"{"permissions": {"allow": ["Bash(npm *)"], "deny": ["Monitor"]}}"#)], "Bash(npm *)", "");
}

#[test]
fn an_allow_for_files_that_names_no_path_covers_only_the_project() {
    for (agent, file, rules) in [
        ("opencode", OPENCODE, r#"{"permission": {"edit": "allow", "read": "allow"}}"#),
        ("qwen", QWEN, r#"{"permissions": {"allow": ["write_file", "Read"]}}"#),
        ("gemini", GEMINI, r#"{"tools": {"allowed": ["replace", "read_file"]}}"#),
        ("claude", "~/.claude/settings.json", r#"{"permissions": {"allow": ["Write", "Read(*)"]}}"#),
    ] {
        assert_eq!(import(agent, &[(file, rules)]).2, "allow Edit(./**), allow Read(./**)", "{agent}");
    }
}

#[test]
fn denies_are_found_in_every_file_and_under_every_name() {
    let qwen = r#"{"permissions": {"allow": ["Bash(npm *)"], "ask": ["ReadFolder(keys)", "CronCreate", "OcrImage"],
        "deny": ["ListFiles", "FindFiles", "SearchFiles", "NotebookEditTool", "TaskTool(Explore)"]},
        "tools": {"exclude": ["run_shell_command(npm publish)"]}}"#;
    let expected = "allow Bash(npm *), ask Read(./keys), ask cron_create, ask omni_ocr_image, deny Agent(Explore), \
        deny Bash(npm publish *), deny glob, deny grep_search, deny list_directory, deny notebook_edit";
    assert_eq!(import("qwen", &[(QWEN, qwen)]).2, expected);
    let gemini = r#"{"tools": {"exclude": ["LSTool", "WriteFileTool", "search_file_content"]}}"#;
    assert_eq!(import("gemini", &[(GEMINI, gemini)]).2, "deny Edit, deny grep_search, deny list_directory");
    let opencode = r#"{"tools": {"write": false}, "permission": {"bash": {"ls *": "allow", "*": "deny"}}}"#;
    let added = import("opencode", &[("~/.config/opencode/config.json", opencode)]).2;
    assert_eq!(added, "allow Bash(ls *), deny Bash, deny Edit");

    let own = ("~/.copilot/config.json", r#"{"deniedUrls": ["example.com"]}"#);
    let repository = (".github/copilot/settings.json", r#"{"deniedUrls": ["example.org"]}"#);
    let (world, _, added) = import("copilot", &[own, repository]);
    assert_eq!(added, "deny WebFetch(domain:example.com), deny WebFetch(domain:example.org)");
    world.write(repository.0, r#"{"deniedUrls": ["#);
    let broken = world.try_live(&["rules", "import", "copilot"]);
    assert!(broken.code != 0 && broken.stderr.contains("copilot/settings.json: "), "{broken:?}");
}
