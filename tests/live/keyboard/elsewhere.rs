//! The same from `live join`, and what needs no agent.

use super::*;

#[test]
fn join_completes_and_runs_commands_and_shows_the_meter() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Claude);
    world
        .set("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1")
        .write(".claude/commands/greet.md", format!("---\ndescription: Greets\n---\n{GREETING}"));
    world.write("src/parser.rs", "");
    let launcher = world.spawn(&["live", "--trust", "read", "--headless", "claude"]);
    launcher.wait_for_text("agent connected");
    let (session, terminal) = (world.session(), Tmux::bare(&world));
    terminal.run(&format!("live join {session}"));
    terminal.wait_for_text("[idle");
    terminal.type_text("/gree\t");
    terminal.wait_for_text("❯ /greet");
    terminal.keys(&["Enter"]);
    world.finish_turn(&session, "greeted");
    terminal.type_text("@pars\t");
    terminal.wait_for_text("❯ @src/parser.rs");
    terminal.run(r#" [[tool TaskCreate {"subject": "Read", "description": "x"} ]] [[say listed]]"#);
    terminal.wait_for_text("tasks: 0 of 1 done");
    world.finish_turn(&session, "listed");
    for (line, shown) in [
        ("/gret", "there is no command /gret"),
        ("/plan", "plan mode is on"),
        ("/info", "Context  0% used"),
        ("/plan", "plan mode is off"),
        ("/model haiku", "claude-haiku"),
        ("/commands", "/compact"),
    ] {
        terminal.run(line);
        terminal.wait_for_text(shown);
    }

    let guest = Client::new(&world.owner().url, Some(field(&world.share(&session, "commenter"), "token")));
    assert!(world.summary(&session)["cost"].is_object());
    assert!(!guest.get(&format!("/api/sessions/{session}/events")).to_string().contains("USD"));
}

#[test]
fn bad_orders_and_folders_are_refused_and_file_names_are_ranked() {
    let world = World::new();
    let (_daemon, owner) = world.daemon();
    let (_launcher, session) = world.idle_session();
    let path = |rest: &str| format!("/api/sessions/{session}/{rest}");
    owner.send("POST", &path("commands"), json!({"text": "compact"})).refused(400, "starts with a slash");
    owner.send("POST", &path("commands"), json!({"text": "/compact"})).refused(400, "takes no commands");
    owner.send("POST", &path("plan"), json!({"on": true})).refused(400, "cannot switch plan mode");
    owner.send("GET", "/api/conversations?agent=claude&folder=/", Value::Null).refused(403, "is not a folder within");
    let unknown = json!({"agent": "claude", "folder": world.project, "conversation": "--help"});
    owner.send("POST", "/api/conversations/resume", unknown).refused(404, "no such conversation");

    world.shell("git init -q . && echo built > .gitignore").ok();
    for file in ["built/main.o", "docs/domain.md", "src/main.rs"] {
        world.write(file, "");
    }
    assert_eq!(owner.get(&path("files?q=main"))["files"], json!(["src/main.rs", "docs/domain.md"]));
    assert_eq!(owner.get(&path("files?q=../"))["files"], json!([]));
}
