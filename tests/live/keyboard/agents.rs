//! Each real agent's way through.

use super::*;

const TASKS: [&str; 3] = ["1 of 2 done", "[x] Read", "[ ] Write"];
const SWITCHED: &str = "Switched to another conversation";

fn write_skill(world: &World, folder: &str) {
    world
        .write(format!("{folder}/greet/SKILL.md"), format!("---\nname: greet\ndescription: Greets\n---\n{GREETING}\n"));
}

const CLAUDE: Subject = Subject {
    agent: Agent::Claude,
    ready: "❯",
    prepare: |world| {
        write_skill(world, ".claude/skills");
        // Only a subscription has quotas.
        world.unset("ANTHROPIC_API_KEY").set("CLAUDE_CODE_OAUTH_TOKEN", "scripted");
        world.set("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1");
    },
    writes_tasks: r#"[[tool TaskCreate {"subject": "Read", "description": "x"} ]]
        [[tool TaskCreate {"subject": "Write", "description": "x"} ]]
        [[tool TaskUpdate {"taskId": "1", "status": "completed"} ]]"#,
};

#[test]
fn claude() {
    let meter = [&["0% used, 100 of", "5-hour: 75% left, resets", "USD"][..], &TASKS].concat();
    let mut stage = Stage::new(&CLAUDE);
    let id = stage.begin_plain(&["claude", "-p"], "[[say plain]]");
    stage.pick_up(&id);
    stage.turn("", "first");
    stage.only_the_new_turn_was_announced("first");
    stage.the_projects_command_runs_but_never_from_a_message();
    stage.plan_mode_is_entered_and_left(None);
    stage.the_meter_and_tasks_show("measured", &meter);

    let terminal = stage.in_terminal("live claude --continue");
    wait_until("the mode", || stage.summary()["permission_mode"] != Value::Null);
    stage.the_projects_command_runs_but_never_from_a_message();
    terminal.type_text("a draft");
    stage.plan_mode_is_entered_and_left(Some((&terminal, "plan mode on")));
    stage.run("/context");
    stage.world.wait_for_event(&stage.session, "reply", "Context Usage");
    terminal.wait_for_text("a draft");
    terminal.keys(&["C-u"]);
    stage.world.try_live(&["claude", "--continue"]).refused("is still running");
    stage.quit(&terminal);

    let script = stage.looks_and_plans("Read", "file_path") + " [[say behind its back]]";
    stage.world.run(&["claude", "-p", "--resume", &id, &script]).ok();
    stage.pick_up(&id);
    stage.the_earlier_picture_and_task_show();
    stage.turn("", "headless again");
    terminal.run("clear; live claude --resume");
    terminal.wait_for_text("Resume which?");
    terminal.run("1");
    terminal.wait_for_text("headless again");
    stage.await_terminal(&terminal);
    stage.turn("", "terminal again");
    stage.assert_each_reply_shows_once(&["plain", "first", "behind its back", "headless again", "terminal again"]);
    stage.the_conversation_is_compacted();
    stage.the_conversation_is_cleared();
    stage.the_meter_and_tasks_show("measured again", &meter);
    stage.stop();

    stage.pick_up(field(&stage.conversations()[0], "id"));
    stage.the_conversation_is_compacted();
    stage.the_conversation_is_cleared();
}

const CODEX: Subject = Subject {
    agent: Agent::Codex,
    ready: " default · ",
    prepare: |world| write_skill(world, ".agents/skills"),
    writes_tasks: r#"[[tool update_plan {"plan": [{"step": "Read", "status": "completed"}, {"step": "Write", "status": "pending"}]} ]]"#,
};

#[test]
fn codex() {
    let meter = [&["0% used, 110 of", "5-hour: 75% left, resets"][..], &TASKS].concat();
    let mut stage = Stage::new(&CODEX);
    let plain = ["codex", "exec", "--skip-git-repo-check"];
    let (other, id) = (stage.begin_plain(&plain, "[[say elsewhere]]"), stage.begin_plain(&plain, "[[say plain]]"));
    stage.pick_up(&id);
    stage.turn("", "first");
    stage.only_the_new_turn_was_announced("first");
    stage.the_projects_command_runs_but_never_from_a_message();
    stage.plan_mode_is_entered_and_left(None);
    stage.the_meter_and_tasks_show("measured", &meter);
    stage.the_conversation_is_compacted();

    let terminal = stage.in_terminal("live codex resume --last");
    stage.the_projects_command_runs_but_never_from_a_message();
    stage.plan_mode_is_entered_and_left(Some((&terminal, "Plan mode")));
    stage.the_conversation_is_compacted();
    stage.run("/review the wording");
    stage.model.wait_for_text("the wording");
    stage.world.wait_for_state(&stage.session, "idle");
    terminal.type_text("a draft");
    terminal.wait_for_text("a draft");
    stage.owner.send("POST", &stage.path("commands"), json!({"text": "/clear"})).refused(400, "has a draft");
    terminal.keys(&["C-u"]);
    stage.the_conversation_is_cleared();
    stage.the_meter_and_tasks_show("measured again", &meter);

    terminal.submit(&format!("/resume {other}"));
    let divider = stage.world.wait_for_event(&stage.session, "notice", SWITCHED);
    assert!(divider["seq"].as_i64() < stage.world.wait_for_event(&stage.session, "reply", "elsewhere")["seq"].as_i64());
    stage.quit(&terminal);
    stage.assert_each_reply_shows_once(&["plain", "first", "measured", "elsewhere"]);

    // The session has left this conversation, and goes back to it.
    stage.pick_up(&id);
    stage.turn("", "back again");
    assert!(stage.model.wait_for_text("back again").to_string().contains("say plain"));
    assert_eq!(stage.count("notice", SWITCHED), 2);
}

#[test]
fn codex_is_cleared_headless() {
    let mut stage = Stage::new(&CODEX);
    stage.owner.post("/api/sessions", json!({"agent": "codex", "folder": stage.world.project}));
    stage.adopt_only_session();
    stage.the_conversation_is_cleared();
    stage.run("/review");
    stage.world.wait_for_events(&stage.session, "turn_end", 3);
}

const GEMINI: Subject = Subject {
    agent: Agent::Gemini,
    ready: "Type your message",
    prepare: |world| drop(world.write(".gemini/commands/greet.toml", format!("prompt = '{{{{args}}}} {GREETING}'"))),
    writes_tasks: r#"[[tool write_todos {"todos": [{"description": "Read", "status": "completed"}, {"description": "Write", "status": "pending"}]} ]]"#,
};

#[test]
fn gemini() {
    let mut stage = Stage::new(&GEMINI);
    let script = stage.looks_and_plans("read_file", "file_path") + " [[say plain]]";
    let id = stage.begin_plain(&["gemini", "--yolo", "-p"], &script);
    let terminal = stage.in_terminal("live gemini --resume");
    stage.the_earlier_picture_and_task_show();
    stage.turn("", "first");
    stage.only_the_new_turn_was_announced("first");
    stage.the_projects_command_runs_but_never_from_a_message();
    stage.plan_mode_is_entered_and_left(Some((&terminal, "to manual")));
    stage.the_meter_and_tasks_show("measured", &[&["110 tokens"][..], &TASKS].concat());
    stage.quit(&terminal);

    // Over ACP it has no custom commands.
    let picked = json!({"agent": "gemini", "folder": stage.world.project, "conversation": id});
    assert_eq!(stage.owner.post("/api/conversations/resume", picked)["session"]["id"], stage.session);
    stage.turn(&GEMINI.writes_tasks.replace("Write", "Later"), "headless");
    assert_eq!(stage.summary()["tasks"][1]["text"], "Later");
    stage.plan_mode_is_entered_and_left(None);
    stage.the_conversation_is_cleared();
    stage.stop();

    let terminal = stage.in_terminal(&format!("live gemini --resume {id}"));
    stage.turn("", "terminal again");
    stage.assert_each_reply_shows_once(&["plain", "measured", "headless", "terminal again"]);
    assert!(stage.model.request_with_all(&["say measured", "say headless"]).is_some());
    assert!(stage.model.request_with_all(&["say headless", "say terminal again"]).is_some());
    stage.run("/compact");
    terminal.wait_for_text("ompress");
    stage.run("/clear");
    wait_until("the divider", || stage.count("notice", "The conversation was cleared") == 2);
}

const OPENCODE: Subject = Subject {
    agent: Agent::OpenCode,
    ready: "",
    prepare: |world| drop(world.write(".opencode/command/greet.md", format!("$ARGUMENTS {GREETING}"))),
    writes_tasks: r#"[[tool todowrite {"todos": [{"content": "Read", "status": "completed", "priority": "low"}, {"content": "Write", "status": "pending", "priority": "low"}]} ]]"#,
};

#[test]
fn opencode() {
    let mut stage = Stage::new(&OPENCODE);
    let script = stage.looks_and_plans("read", "filePath") + " [[say plain]]";
    // It would escape the quotes in an argument.
    let id = stage.begin_plain(&["sh", "-c", r#"printf %s "$0" | opencode run"#], &script);
    stage.pick_up(&id);
    stage.the_earlier_picture_and_task_show();
    stage.the_projects_command_runs_but_never_from_a_message();
    stage.plan_mode_is_entered_and_left(None);
    stage.the_meter_and_tasks_show("measured", &[&["of 100000 tokens"][..], &TASKS].concat());
    let turns = of_kind(&stage.log(), "turn_end").len();
    stage.run("/compact");
    stage.world.wait_for_events(&stage.session, "turn_end", turns + 1);
    stage.the_conversation_is_cleared();
    stage.assert_each_reply_shows_once(&["plain", "greeted"]);
}
