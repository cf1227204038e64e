//! Messages to a command that `live` does not know, and `live-typer`.

use live_terminal::InputMode;

use super::*;

#[track_caller]
fn assert_held_back(world: &World, session: &str, cause: &str) {
    world.wait_for_hold(session, cause);
    assert!(!kinds(&world.log(session)).contains(&"message_delivered"));
}

#[test]
fn by_default_a_message_is_a_yellow_line_that_the_command_never_sees() {
    let world = World::new();
    world.write_executable("echo-lines", ECHO_LINES);
    let terminal = Tmux::bare(&world);
    terminal.run("live ./echo-lines");
    terminal.wait_for_text("ready");
    terminal.type_text("half");
    terminal.wait_for_text("half");
    let session = world.session();
    world.live(&["send", &session, "look \x1b[2J here"]);
    terminal.wait_for_text("ready\n[live] owner: look <U+001B>[2J here\nhalf");
    assert!(terminal.styled_screen().contains("\x1b[33m[live]"));
    terminal.run(" done");
    terminal.wait_for_text("got <half done>");
    world.live(&["interrupt", &session]);
    world.wait_for_state(&session, "ended");
    assert_eq!(world.ls()[0]["exit_code"], 130);
    assert_eq!(outputs(&world, &session), ["ready", "half done", "got <half done>", "^C"]);
}

#[test]
fn a_typed_message_waits_out_a_password_a_dialog_and_a_draft() {
    let world = World::new();
    let script = format!(
        "#!/bin/bash\nread -rsp '> ' secret; read -rp 'Deploy [y/N] ' answer; echo \"<$secret> <$answer> <$*>\"\n{ECHO_LINES}"
    );
    let chat = world.write_executable("chat", &script);
    let entry = serde_json::json!([{"name": "chat", "command": chat, "type_comments": true, "model_flag": "-m"}]);
    world.write(world.live_home.join("agents.json"), entry.to_string());
    let terminal = Tmux::bare(&world);
    terminal.run("live --model big chat last");
    let session = world.session();
    wait_for_screen(&world, &session, "the password prompt", |screen| screen.reading == InputMode::Secret);
    world.live(&["send", &session, "!rm @file\x03\x15\nsecond line"]);
    world.live(&["send", &session, "next"]);
    assert_held_back(&world, &session, "password");
    terminal.run("secret");
    terminal.wait_for_text("[y/N]");
    assert_held_back(&world, &session, "dialog");
    terminal.type_text("n\rdraft");
    terminal.wait_for_text("<secret> <n> <-m big last>");
    assert_held_back(&world, &session, "draft");
    terminal.keys(&["Enter"]);
    terminal.wait_for_text("got <[owner] next>");
    let screen = terminal.screen();
    let got: Vec<_> = screen.lines().filter(|line| line.starts_with("got")).collect();
    assert_eq!(got, ["got <draft>", "got <[owner] !rm \\@file second line>", "got <[owner] next>"]);
    assert_eq!(world.ls()[0]["model"], "big");
    world.try_live(&["--model", "big", "true"]).refused("model_flag");
}

#[test]
fn a_message_is_never_typed_at_a_shell() {
    let world = World::new();
    let terminal = Tmux::bare(&world);
    terminal.run("PS1='in$?> ' LIVE_TYPE_COMMENTS=1 live bash --norc");
    terminal.wait_for_text("in0>");
    let session = world.session();
    world.live(&["send", &session, "hi; touch made"]);
    terminal.wait_for_text("[live] owner: hi; touch made");
    world.run_with_input(&["live-typer", "--session", &session], "hi; touch made\n").refused("shell");
    world.run_with_input(&["live-typer", "--session", &session, "--verbatim"], "touch mine\n").ok();
    world.wait_for_file("mine");
    assert!(!world.exists("made"));
}

#[test]
fn live_typer_types_stdin_and_messages_into_a_tmux_pane() {
    let world = World::new();
    world.write_executable("echo-lines", ECHO_LINES);
    let terminal = Tmux::inside(&world);
    terminal.run("./echo-lines");
    terminal.wait_for_text("ready");
    let typer = ["live-typer", "--tmux", "%0", "--tmux-socket", terminal.user_socket.to_str().unwrap()];
    world.run_with_input(&[&typer[..], &["--from", "ci"]].concat(), "Enter #{pane_id};\n\n\x04two").ok();
    terminal.wait_for_text("got <[ci] Enter #{pane_id};>\n[ci] two\ngot <[ci] two>");

    let (_launcher, session) = world.idle_session();
    let mut follower = world.spawn(&[&typer[..], &["--messages", "--session", &session]].concat());
    let lock = Home::at(&world.live_home).unwrap().typer_lock(&session);
    wait_until("the typer to take over", || live_os::lock::is_held(&lock));
    terminal.type_text("draft");
    terminal.wait_for_text("draft");
    world.live(&["send", &session, "hello"]);
    assert_held_back(&world, &session, "draft");
    terminal.keys(&["Enter"]);
    terminal.wait_for_text("got <draft>\n[owner] hello\ngot <[owner] hello>");
    world.wait_for_events(&session, "message_delivered", 1);
    world.live(&["stop", &session]);
    follower.wait().ok();
    world.run(&["live-typer", "--tmux", "%9", "--tmux-socket", typer[4]]).refused("pane");
}
