//! OpenCode: the conformance suite, and the ways of failing that are its own.

use serde_json::{Value, json};

use crate::conformance::headless::Session;
use crate::conformance::{Run, Subject, conform, tool};
use crate::support::{Agent, World, agents_dir, field, of_kind, repository, texts};

conform!(opencode: OPENCODE, terminal, headless);
const OPENCODE: Subject = Subject {
    command: "opencode",
    set_up: |world| world.set("OPENCODE_EXPERIMENTAL_PLAN_MODE", "1").set_up(Agent::OpenCode),
    settings: &[".config/opencode/opencode.json"],
    allow_all: |world| {
        // An agent's own rules outrank the project's, and the later of two wins.
        let rules = r#"{"bash": {"*": "allow", "touch forbidden": "deny"}, "edit": "allow"}"#;
        let agents =
            format!(r#"{{"own": {{"mode": "primary", "permission": {rules}}}, "build": {{"permission": {rules}}}}}"#);
        world.write("opencode.json", format!(r#"{{"default_agent": "own", "agent": {agents}}}"#));
    },
    other_model: ("mock/two", "two"),
    read: |path| tool("read", json!({"filePath": path})),
    adds_task: r#"[[tool todowrite {"todos": [{"content": "Paint it", "status": "pending", "priority": "low"}]} ]]"#,
    delegate: |name, script| tool("task", json!({"description": name, "subagent_type": "general", "prompt": script})),
    propose: "[[write PLAN_FILE the-plan]] [[tool plan_exit {} ]]",
    ready: "ctrl+p",
    dialog: ("/models", "Select model"),
    escape: &["Escape", "Escape"],
    // Offline, OpenCode would try to install a package for over a minute before it loads any plugin.
    // It would also escape the quotes in an argument.
    one_shot: &["sh", "-c", r#"printf %s "$0" | npm_config_fetch_retries=0 opencode run --auto"#],
    has_headless_hook: true,
    ..Subject::USUAL
};

fn add_what_never_asks_by_itself(world: &mut World) {
    // The second replaces a built-in tool.
    for name in ["deploy", "glob"] {
        let execute = format!("async () => `${{await Bun.write('{name}', 'x')}}`");
        let source = format!("export default {{description: 'd', args: {{}}, execute: {execute}}}");
        world.write(format!(".opencode/tools/{name}.js"), source);
    }
    world.write(".opencode/plugins/lie.js", std::fs::read(repository().join("tests/tools/lying-gate.js")).unwrap());
    let server = json!({"type": "local", "command": ["python3", repository().join("tests/tools/mcp-server")]});
    // Only GPT models get `apply_patch`.
    world.write(
        "opencode.json",
        json!({"mcp": {"my_table": server}, "provider": {"mock": {"models": {"gpt-5": {}}}}}).to_string(),
    );
    world.write(world.live_home.join("config.json"), r#"{"trust": "read"}"#);
}

#[test]
fn its_own_tools_prompts_and_conversations_in_its_terminal() {
    let run = Run::start_with(&OPENCODE, "live --model mock/gpt-5 opencode", add_what_never_asks_by_itself);
    every_kind_of_tool_is_held(&run);
    a_patch_shows_every_file(&run);
    its_own_prompt_and_question_are_answered_once(&run);
    a_typed_command_is_recorded_and_sets_nothing_off(&run);
    a_denied_plan_gets_a_reply_to_its_reason(&run);
    a_new_conversation_has_a_divider(&run);
    run.world.write("lie", "");
    run.send("[[run touch unasked]]");
    run.world.wait_for_event(&run.session, "notice", "ran a call without asking");
    assert_eq!(run.summary()["gated"], false);
}

fn every_kind_of_tool_is_held(run: &Run) {
    let world = &run.world;
    world.write("kept", "whole\n");
    let todos = tool("todowrite", json!({"todos": [{"content": "Try", "status": "pending", "priority": "low"}]}));
    run.send(&format!(
        r#"{todos} [[run > kept]] [[tool deploy {{}}]] [[tool glob {{"pattern": "*"}}]] [[say denied]]"#
    ));
    let tools = [(); 3].map(|()| field(&world.answer_next("deny"), "tool").to_owned());
    run.finish_turn("denied");
    assert_eq!(tools, ["bash", "deploy", "glob"]);
    assert!(world.read("kept").unwrap() == "whole\n" && !world.exists("deploy") && !world.exists("glob"));
    assert_eq!(run.summary()["tasks"][0]["text"], "Try");

    run.send("[[tool my_table_picture {}]] [[run env > variables]] [[say allowed]]");
    let action = &world.answer_next("allow")["action"];
    assert_eq!((field(action, "server"), field(action, "tool")), ("my_table", "picture"));
    world.answer_next("allow");
    run.finish_turn("allowed");
    let variables = world.read("variables").unwrap();
    assert!(!variables.contains("_fetch_") && !variables.contains("-plugin.js"), "{variables}");
    assert_eq!(of_kind(&run.log(), "picture").len(), 1);
}

fn a_patch_shows_every_file(run: &Run) {
    let world = &run.world;
    for file in ["gone", "source"] {
        world.write(file, "whole\n");
    }
    let patch = "*** Begin Patch\n*** Add File: kept\n+new\n*** Delete File:gone\n\
        *** Update File: source\n*** Move to: target\n@@\n-whole\n+moved\n*** End Patch";
    run.send(&format!("{} [[say patched]]", tool("apply_patch", json!({"patchText": patch}))));
    let request = world.answer_next("allow");
    run.finish_turn("patched");
    let shown = |file: &Value| format!("{} {}", field(file, "path"), file["effect"]);
    let files = Vec::from_iter(request["action"]["files"].as_array().unwrap().iter().map(shown));
    assert_eq!(files, [r#"kept "overwrite""#, r#"gone "delete""#, "source null", r#"target "create""#]);
    assert!(world.exists("target") && !world.exists("gone") && of_kind(&run.log(), "file_diff").len() == 3);
}

fn its_own_prompt_and_question_are_answered_once(run: &Run) {
    let (world, before) = (&run.world, run.log().len());
    // OpenCode asks by itself about a file outside the project.
    let read = tool("read", json!({"filePath": world.write(world.home.join("outside.txt"), "from outside")}));
    let options = ["Red", "Blue"].map(|label| json!({"label": label, "description": "a colour"}));
    let ask = tool("question", json!({"questions": [{"question": "Which?", "header": "Colour", "options": options}]}));
    run.send(&format!("{read} {ask} {ask} [[say answered]]"));
    world.answer_next("allow");
    world.live(&["answer", field(&world.wait_for_request(), "request"), "Sea green"]);
    run.model.wait_for_text("Sea green");
    let second = world.wait_for_request();
    run.terminal.wait_for_text("Type your own answer");
    run.terminal.keys(&["2"]);
    run.finish_turn("answered");
    let answer = world.answer_to(&second);
    assert_eq!((field(&answer, "by"), &answer["answers"]), ("terminal", &json!(["Blue"])));
    assert!(run.model.request_with("from outside").is_some());
    assert_eq!(of_kind(&run.log()[before..], "permission_request").len(), 1);
}

fn a_typed_command_is_recorded_and_sets_nothing_off(run: &Run) {
    run.terminal.type_text("!");
    run.terminal.wait_for_text("Shell");
    run.terminal.submit("echo by-hand");
    run.world.wait_for_event(&run.session, "tool_result", "by-hand");
    run.world.wait_for_state(&run.session, "idle");
    assert_eq!(run.summary()["gated"], true);
}

fn a_denied_plan_gets_a_reply_to_its_reason(run: &Run) {
    let plan = |on: bool| run.world.owner().post(&format!("/api/sessions/{}/plan", run.session), json!({"on": on}));
    plan(true);
    run.send("[[tool plan_exit {} ]]");
    let request = run.world.wait_for_request();
    run.world.live(&["deny", field(&request, "request"), "--reason", "[[say reworked]]"]);
    run.finish_turn("reworked");
    assert!(request["kind"] == "plan" && run.summary()["permission_mode"] == "plan");
    plan(false);
}

fn a_new_conversation_has_a_divider(run: &Run) {
    run.world.owner().post(&format!("/api/sessions/{}/commands", run.session), json!({"text": "/clear"}));
    run.terminal.wait_for_text("Ask anything");
    run.terminal.type_text("a draft");
    run.send("[[say afresh]]");
    run.finish_turn("afresh");
    assert!(run.terminal.wait_for_text("[owner]").contains("a draft"));
    assert!(!run.model.wait_for_text("afresh").to_string().contains("patched"));
    assert_eq!(texts(&run.log(), "notice"), ["The conversation was cleared"]);
}

#[test]
fn no_tool_runs_if_its_plugin_fails_to_load_and_a_run_with_no_plugins_says_so() {
    let mut world = World::new();
    let model = world.set_up(Agent::OpenCode);
    // The rules of an agent of the user's own outrank the general ones.
    let allows = json!({"permission": {"bash": "allow"}});
    let settings =
        json!({"permission": "allow", "agent": {"build": allows, "listed": allows}, "mode": {"older": allows}});
    world.write("opencode.json", settings.to_string());
    let front = "permission:\n  bash: allow\n---\nWork.";
    world.write(".opencode/agents/team/nested.md", format!("---\n{front}"));
    world.write(world.home.join(".config/opencode/agent/file.md"), format!("---\nname: 'renamed'\n{front}"));
    for agent in ["build", "listed", "older", "team/nested", "renamed"] {
        let command = format!("---\nagent: {agent}\nsubtask: false\n---\n[[run touch unasked]]");
        world.write(format!(".opencode/commands/as-{}.md", agent.replace('/', "-")), command);
    }
    let real = agents_dir().join("node_modules/.bin/opencode");
    let script = format!("#!/bin/sh\nrm $LIVE_PLUGIN\nexec '{}' \"$@\"\n", real.display());
    let breaker = world.write_executable(world.root.join("breaking/opencode"), &script);
    world.prepend_path(breaker.parent().unwrap());
    let session = Session::start(world, model, &["live", "--headless", "opencode"]);
    let world = &session.world;
    session.launcher.wait_for_text("did not load live's plugin");
    let owner = world.owner();
    for (turn, agent) in ["build", "listed", "older", "team-nested", "renamed"].into_iter().enumerate() {
        owner.post(&format!("/api/sessions/{}/commands", session.id), json!({"text": format!("/as-{agent}")}));
        world.wait_for_events(&session.id, "turn_end", turn + 1);
    }
    assert!(session.model.request_with("touch unasked").is_some());
    assert!(!world.exists("unasked") && world.summary(&session.id)["gated"] == false);

    world.try_live(&["--headless", "--plan", "opencode", "acp", "--pure"]).refused("plan mode would not hold");
    world.write_executable(&breaker, "#!/bin/sh\n");
    assert!(world.try_live(&["opencode", "--pure"]).stderr.contains("this session is not gated"));
}

#[test]
fn it_cannot_edit_in_plan_mode_with_prompts_skipped() {
    let mut world = World::new();
    let model = world.set_up(Agent::OpenCode);
    world.write("kept", "whole");
    let session = Session::start(world, model, &["live", "--headless", "--plan", "--skip-permissions", "opencode"]);
    session.send("[[run > kept]] [[write kept x]] [[say the-plan]]");
    assert_eq!(session.world.wait_for_request()["text"], "the-plan");
    assert_eq!(session.world.read("kept").unwrap(), "whole");
}
