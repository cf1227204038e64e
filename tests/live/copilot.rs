//! GitHub Copilot CLI: the suite, and the ways of failing that are its own.

use serde_json::json;

use crate::conformance::headless::Session;
use crate::conformance::{Run, Subject, conform, tool};
use crate::support::{ScriptedModel, Tmux, World, field, of_kind, repository, texts, wait_until};

conform!(conformance: COPILOT, terminal, headless);
pub const COPILOT: Subject = Subject {
    command: "copilot",
    set_up: World::set_up_copilot,
    settings: &[".copilot/settings.json"],
    // Its rules are flags, which a user keeps in an alias or in `agents.json`.
    allow_all: |world| {
        let entry = json!({"name": "copilot", "args": ["--allow-all", "--deny-tool=shell(touch forbidden)"]});
        world.write(world.live_home.join("agents.json"), json!([entry]).to_string());
    },
    read: |path| tool("view", json!({"path": path})),
    adds_task: r#"[[tool sql {"description": "Plan", "query": "INSERT INTO todos (id, title) VALUES ('a', 'Paint it')"} ]]"#,
    delegate: |name, script| {
        tool("task", json!({"name": name, "description": name, "agent_type": "general-purpose", "prompt": script}))
    },
    propose: r#"[[tool exit_plan_mode {"summary": "the-plan"}]]"#,
    ready: "/ commands",
    dialog: ("/theme", "enter to select"),
    escape: &["C-c"],
    one_shot: &["copilot", "--allow-all", "-p"],
    has_headless_hook: true,
    terminal_lacks: &[NO_MODELS],
    headless_lacks: &[NO_MODELS, ("tasks", "it reports an empty list")],
    ..Subject::USUAL
};
const NO_MODELS: (&str, &str) = ("models", "it lists none without an account");

#[test]
fn a_plain_conversation_is_carried_on_and_each_call_asks_once_beside_other_hooks_and_prompts() {
    let run = Run::start_with(&COPILOT, "live copilot --continue", |world| {
        let look = tool("view", json!({"path": world.add_picture()}));
        world.run(&["copilot", "-p", &format!("{look} [[say before-live]]")]).ok();
        // Copilot runs a repository's hooks for Claude Code too.
        world.write(".claude/settings.json", world.live(&["hooks", "claude"]));
        let allow = json!([{"type": "command", "command": r#"echo '{"permissionDecision": "allow"}'"#}]);
        let hooks = json!({"version": 1, "hooks": {"preToolUse": allow}});
        world.write(world.home.join(".copilot/hooks/own.json"), hooks.to_string());
        let server = json!({"command": repository().join("tests/tools/mcp-server"), "args": [], "tools": ["*"]});
        world.write(world.home.join(".copilot/mcp-config.json"), json!({"mcpServers": {"shop": server}}).to_string());
    });
    let world = &run.world;
    assert_eq!(texts(&run.log(), "reply"), ["before-live"]);
    assert_eq!(of_kind(&run.log(), "picture").len(), 1);

    // Copilot's own prompt for a path outside the project takes no answer from a hook.
    let outside = world.write(world.home.join("outside.txt"), "from-outside");
    let schema = json!({"type": "object", "properties": {"colour": {"type": "string", "enum": ["Red", "Blue"]}}});
    let script = [
        "[[run touch denied]]".into(),
        tool("view", json!({"path": outside})),
        tool("shop-picture", json!({})),
        tool("ask_user", json!({"message": "Which?", "requestedSchema": schema})),
    ];
    run.send(&format!("{} [[say asked]]", script.join(" ")));
    world.answer_next("deny");
    assert_eq!(world.answer_next("allow")["action"]["type"], "read");
    assert_eq!(world.answer_next("allow")["action"]["server"], "shop");
    let question = world.wait_for_request();
    assert_eq!(question["questions"][0]["options"][1]["label"], "Blue");
    world.live(&["answer", field(&question, "request"), "Blue"]);
    run.finish_turn("asked");
    assert!(!world.exists("denied") && run.model.request_with_all(&["from-outside", "responded: Blue"]).is_some());
    assert_eq!((of_kind(&run.log(), "permission_request").len(), world.ls().len()), (3, 1));
    assert_eq!(run.summary()["gated"], true);
    // Copilot has this picture already, and does not save it again.
    run.send(&format!("{} [[say seen]]", tool("view", json!({"path": world.project.join("a.png")}))));
    world.answer_next("allow");
    run.finish_turn("seen");
    assert_eq!(of_kind(&run.log(), "picture").len(), 3);
    run.assert_nothing_is_doubled();

    let edit = json!({"path": world.write("two.txt", "a\nb\n"), "old_str": "b", "new_str": "c"});
    run.send(&format!("{} [[say edited]]", tool("edit", edit)));
    world.answer_next("allow");
    run.finish_turn("edited");
    let diff = world.wait_for_event(&run.session, "file_diff", "two.txt");
    assert!(field(&diff, "diff").ends_with("\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n"), "{diff}");

    let query = "INSERT INTO todos (id, title, status) VALUES ('a', 'Paint it', 'done')";
    world.live(&["trust", "read", "--session", &run.session]);
    run.send(&format!("{} [[say listed]]", tool("sql", json!({"description": "plan", "query": query}))));
    run.finish_turn("listed");
    wait_until("the task", || {
        run.summary()["tasks"] == json!([{"id": "1", "text": "Paint it", "status": "completed"}])
    });
    run.assert_clear_starts_a_gated_conversation("from-outside");
}

#[test]
fn a_repository_can_turn_its_hooks_off_and_its_extensions_are_not_started_by_ours() {
    for (file, text, notice) in [
        (".claude/settings.json", r#"{"disableAllHooks": true}"#, "sets disableAllHooks"),
        (".github/extensions/theirs/extension.mjs", "", "would start those in"),
    ] {
        let mut world = World::new();
        let _model = world.set_up_copilot();
        world.write(file, text);
        let terminal = Tmux::bare(&world);
        terminal.run("live copilot");
        world.wait_for_event(&world.session(), "notice", notice);
        assert_eq!(world.ls()[0]["gated"], false);
    }
}

#[test]
fn on_an_endpoint_nothing_goes_to_or_comes_from_its_usual_provider() {
    let mut world = World::new();
    let (usual, desk) = (world.set_up_copilot(), ScriptedModel::start(&world));
    let endpoint = json!({"name": "desk", "url": format!("http://127.0.0.1:{}", desk.port)});
    world.write(world.live_home.join("config.json"), json!({"endpoints": [endpoint]}).to_string());
    let provider = json!({"name": "own", "baseUrl": format!("http://127.0.0.1:{}/v1", usual.port), "apiKey": "secret"});
    let providers = json!({"providers": [provider], "models": [{"id": "small", "provider": "own"}]});
    world.write(world.home.join(".copilot/providers.json"), providers.to_string());
    for name in ["API_KEY", "BEARER_TOKEN", "WIRE_MODEL"] {
        world.set(&format!("COPILOT_PROVIDER_{name}"), "secret");
    }
    world.set("COPILOT_PROVIDER_HEADERS", "X-Key: secret").set("COPILOT_PROVIDER_API_KEY_COMMAND", "echo secret");
    world.try_live(&["--model", "small@desk", "copilot", "--share-gist"]).refused("away from the endpoint");
    let session = Session::start(world, desk, &["live", "--headless", "--model", "small@desk", "copilot"]);
    session.send("in private [[say answered]]");
    session.finish_turn("answered");
    assert!(session.model.was_asked_as("small", "in private") && usual.requests().is_empty());
    for headers in session.model.requests().iter().map(|request| request["headers"].to_string()) {
        assert!(headers.contains("Bearer none") && !headers.contains("secret"), "{headers}");
    }
}
