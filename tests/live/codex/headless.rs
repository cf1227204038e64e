//! The real Codex over its app server.

use rustix::process::Signal;
use serde_json::json;

use super::{LACKS_ON_FAILURE, QUESTION, escalate, wrap_codex};
use crate::support::{Agent, Tmux, World, field, of_kind, texts, wait_until};

fn say(world: &World, session: &str, script: &str, last_word: &str) {
    world.live(&["send", session, &format!("{script} [[say {last_word}]]")]);
}

#[test]
fn questions_plans_diffs_steering_and_effort() {
    let mut world = World::new();
    let model = world.set_up(Agent::Codex);
    world.set("LIVE_CODEX_APPSERVER", "1").write("old.txt", "one\ntwo\n");
    world.try_live(&["codex", "--worktree"]).refused("does not take `--worktree`");
    let _live = world.spawn(&["live", "--plan", "--effort", "high", "--model", "gpt-5.5", "codex"]);
    let session = world.session();

    say(&world, &session, QUESTION, "<proposed_plan>\nUse it\n</proposed_plan>");
    world.live(&["answer", field(&world.wait_for_request(), "request"), "a notebook"]);
    assert_eq!(model.wait_for_text("a notebook")["reasoning"]["effort"], "high");
    assert_eq!(world.answer_next("allow")["text"], "Use it\n");
    assert!(model.wait_for_text("The plan is approved").to_string().contains("Collaboration Mode: Default"));
    world.wait_for_events(&session, "turn_end", 2);

    let patch = json!("*** Begin Patch\n*** Update File: old.txt\n@@\n-two\n+2\n*** End Patch\n");
    say(&world, &session, &format!("[[tool apply_patch {patch}]]"), "unsaid");
    let request = world.wait_for_request();
    assert!(field(&request["action"]["files"][0], "diff").ends_with("@@ -2,1 +2,1 @@\n-two\n+2\n"), "{request}");
    say(&world, &session, "mid-turn", "steered");
    world.wait_for_events(&session, "message_delivered", 3);
    world.answer_next("allow");
    world.finish_turn(&session, "steered");
    assert_eq!(world.read("old.txt").unwrap(), "one\n2\n");
    assert_eq!(of_kind(&world.log(&session), "turn_end").len(), 3);

    say(&world, &session, "[[run touch never]]", "unsaid");
    world.wait_for_request();
    say(&world, &session, "survivor", "survived");
    world.wait_for_events(&session, "message_delivered", 5);
    world.live(&["interrupt", &session]);
    world.finish_turn(&session, "survived");
    assert_eq!(model.wait_for_text("survivor").to_string().matches("survivor").count(), 1);
    assert!(!world.exists("never") && texts(&world.log(&session), "prompt").is_empty());
}

#[test]
fn where_the_hook_cannot_be_trusted_codexs_own_approvals_are_asked() {
    let mut world = World::new();
    let model = world.set_up(Agent::Codex);
    wrap_codex(&mut world, LACKS_ON_FAILURE);
    let script = format!("{} [[write .git/patched yes]] [[say asked]]", escalate("no"));
    let _live = world.spawn(&["live", "--headless", "codex", &script]);
    let command = world.wait_for_request();
    let session = field(&command, "session");
    assert_eq!(command["action"], json!({"type": "command", "command": "touch .git/no", "unsandboxed": true}));
    world.live(&["deny", field(&command, "request"), "--reason", "not today"]);
    let patch = world.answer_next("allow");
    assert!(field(&patch["action"]["files"][0], "diff").ends_with("+yes\n"), "{patch}");
    world.finish_turn(session, "asked");
    model.wait_for_text("not today");
    assert!(world.exists(".git/patched") && !world.exists(".git/no"));
    assert_eq!(world.summary(session)["gated"], false);
}

#[test]
fn a_plain_conversation_moves_between_headless_and_terminal_with_each_turn_once() {
    let mut world = World::new();
    let model = world.set_up(Agent::Codex);
    let started = world.run(&["codex", "exec", "--json", "plain [[say one]]"]).json();
    let mut headless = world.spawn(&["live", "resume", "--headless", field(&started[0], "thread_id")]);
    let session = world.session();
    say(&world, &session, "headless", "two");
    world.finish_turn(&session, "two");
    world.live(&["stop", &session]);
    headless.wait().ok();

    let terminal = Tmux::bare(&world);
    terminal.run(&format!("live resume {session}"));
    terminal.wait_for_text("[owner] headless");
    say(&world, &session, "terminal", "three");
    world.finish_turn(&session, "three");
    world.live(&["stop", &session]);
    world.wait_for_state(&session, "ended");

    let headless = world.spawn(&["live", "resume", "--headless", &session]);
    headless.wait_for_text("connected");
    say(&world, &session, "again", "four");
    world.finish_turn(&session, "four");
    let log = world.log(&session);
    assert_eq!(texts(&log, "reply"), ["one", "two", "three", "four"]);
    assert_eq!(texts(&log, "prompt"), ["plain [[say one]]"]);
    assert!(["turn_end", "usage"].iter().all(|kind| of_kind(&log, kind).len() == 4), "{log:#?}");
    assert!(model.wait_for_text("[owner] again").to_string().contains("plain [[say one]]") && world.ls().len() == 1);
}

#[test]
fn an_account_has_its_own_sign_in_and_can_use_an_endpoint() {
    let mut world = World::new();
    let model = world.set_up(Agent::Codex);
    let settings = world.read(world.home.join(".codex/config.toml")).unwrap();
    let settings = settings.replace(r#"env_key = "SCRIPTED_API_KEY""#, "requires_openai_auth = true");
    let account = world.write(world.root.join("work/config.toml"), settings).with_file_name("");
    let endpoint = json!({"name": "own", "url": format!("http://127.0.0.1:{}", model.port), "apis": ["responses"]});
    let config = json!({"local_servers": false, "endpoints": [endpoint], "accounts": {"codex": {"work": account}}});
    world.write(world.live_home.join("config.json"), config.to_string());
    assert!(world.live(&["models", "codex"]).contains("gpt-5.5"));

    let unsigned = world.try_live(&["--headless", "--account", "work", "codex"]);
    assert!(unsigned.code != 0 && unsigned.stderr.contains("live: codex is not signed in"), "{unsigned:#?}");
    let _live = world.spawn(&["live", "--headless", "--account", "work", "--model", "small@own", "codex", "hello"]);
    assert_eq!(model.wait_for_text("hello")["model"], "small");
    assert!(account.join("sessions").is_dir() && !world.exists(world.home.join(".codex/sessions")));
}

/// The hook of a command that ends along with the turn does this, but only now and then.
#[test]
fn a_turn_ends_once_if_another_process_reads_its_end_first() {
    let mut world = World::new();
    let model = world.set_up(Agent::Codex);
    let launcher = world.spawn(&["live", "--headless", "codex", "[[slow 2]] [[say raced]]"]);
    let (session, store, lock) = (world.session(), world.store(), world.sql());
    model.wait_for_text("raced");
    // It must not be stopped while it writes.
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    launcher.signal(Signal::STOP);
    lock.execute_batch("COMMIT").unwrap();
    wait_until("the turn's end in the rollout", || {
        live_capture::codex::follow::catch_up(&store, &session).unwrap();
        !of_kind(&world.log(&session), "turn_end").is_empty()
    });
    launcher.signal(Signal::CONT);
    say(&world, &session, "next", "after");
    world.finish_turn(&session, "after");
    assert_eq!(of_kind(&world.log(&session), "turn_end").len(), 2);
}
