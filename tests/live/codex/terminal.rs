//! The real Codex in its own terminal, attached to the private app server.

use rustix::process::Signal;

use super::{QUESTION, escalate, quit, start};
use crate::support::{Tmux, bin, field, of_kind, texts, wait_until};

#[test]
fn the_sandbox_stays_and_nothing_gets_around_the_gate() {
    let unhook = "[features]\nhooks = false\nunified_exec_tty = true\n";
    let run = start("live codex", |world| _ = world.write(".codex/config.toml", unhook));
    let world = &run.world;

    run.prompt(&format!("[[run touch .git/inside]] {}", escalate("outside")), "escalated");
    let plain = [world.answer_next("allow"), world.answer_next("allow")];
    assert!(plain.iter().all(|request| request["action"]["unsandboxed"] == false));
    let leaving = world.wait_for_request();
    assert!(leaving["action"]["unsandboxed"] == true && leaving["high_risk"] == true, "{leaving}");
    assert!(leaving["call"] == plain[1]["call"] && !world.exists(".git/outside"));
    world.answer_next("allow");
    run.finish_turn("escalated");
    assert!(world.exists(".git/outside") && !world.exists(".git/inside"));

    // Codex asks about this patch too, and one approval is enough.
    run.prompt("[[write .git/patched yes]]", "patched");
    world.answer_next("allow");
    run.finish_turn("patched");
    assert_eq!(world.read(".git/patched").unwrap(), "yes\n");

    run.prompt(r#"[[tool exec_command {"cmd": "touch typed; bash", "tty": true}]]"#, "no-terminal");
    world.answer_next("allow");
    run.finish_turn("no-terminal");
    assert!(!world.exists("typed"));

    // The server's commands are not children of the terminal's process.
    let step = escalate("x")
        .replace("touch .git/x", &format!("env -u LIVE_SESSION {} allow 0 2> refusal", bin("live").display()));
    run.prompt(&step, "guarded");
    world.answer_next("allow");
    world.answer_next("allow");
    run.finish_turn("guarded");
    assert!(world.read("refusal").unwrap().contains("inside a gated session"));

    run.assert_nothing_is_doubled();

    // An interrupt drops a message that the model has not seen, so it is sent again. A model in
    // code mode would see it at once.
    world.live(&["model", &run.session, "gpt-5.5"]);
    run.prompt("[[run touch never]]", "unsaid");
    world.wait_for_request();
    world.live(&["send", &run.session, "survivor [[say survived]]"]);
    wait_until("the message to join the turn", || !world.store().sent_messages(&run.session).unwrap().is_empty());
    world.live(&["interrupt", &run.session]);
    run.finish_turn("survived");
    assert_eq!(run.model.wait_for_text("[owner] survivor").to_string().matches("survivor").count(), 1);

    run.prompt("[[run touch orphan]]", "unsaid-too");
    world.wait_for_request();
    world.signal_named("live", Signal::KILL);
    wait_until("the app server to end", || world.processes().iter().all(|found| !found.name.starts_with("codex")));
    assert!(!world.exists("orphan") && !world.exists("never"));
}

#[test]
fn each_of_two_runs_in_a_folder_follows_its_own_conversations() {
    let run = start("live codex 'first [[say one]]'", |world| _ = world.write("inner/file", ""));
    let world = &run.world;
    let other = Tmux::bare(world);
    other.run("live codex 'beside [[say other]]'");
    wait_until("a second session", || world.ls().len() == 2);
    let other_session = world.session();
    world.wait_for_event(&other_session, "reply", "other");
    run.finish_turn("one");
    let conversation = || world.store().note(&run.session, "conversation").unwrap().unwrap();
    let first = conversation();

    run.terminal.submit("/new");
    run.terminal.wait_until_gone("first [[say one]]");
    run.terminal.wait_for_text(" default · ");
    run.prompt("second", "two");
    run.finish_turn("two");
    assert_ne!(conversation(), first);

    run.terminal.submit(&format!("/resume {first}"));
    wait_until("the first conversation to be current", || conversation() == first);
    world.live(&["send", &run.session, "third [[say three]]"]);
    run.finish_turn("three");
    let context = run.model.request_with("[owner] third").unwrap().to_string();
    assert!(context.contains("first [[say one]]") && !context.contains("second [[say two]]"));
    quit(&run);
    run.terminal.wait_for_text("live resume");
    assert_eq!(texts(&run.log(), "reply"), ["one", "two", "three"]);
    assert_eq!(texts(&world.log(&other_session), "prompt"), ["beside [[say other]]"]);

    // A folder of a trusted repository needs no trust of its own, and has conversations of its own.
    run.terminal.run("clear; cd inner; live codex resume --last");
    run.terminal.wait_until_gone("live resume");
    run.terminal.wait_for_text(" default · ");
    assert!(!run.terminal.screen().contains("[[say"));
}

#[test]
fn plan_mode_a_briefing_and_questions_answered_on_either_side() {
    let line = "live --title earlier-work true; live --plan --model gpt-5.5 --handoff $(live ls --json | cut -d'\"' -f4) codex \
        'go [[say planning]]'";
    let run = start(line, |_| {});
    let world = &run.world;
    run.finish_turn("planning");
    let request = run.model.requests().into_iter().find(|request| request.to_string().contains("Plan Mode")).unwrap();
    assert!(request.to_string().contains("earlier-work") && request["body"]["model"] == "gpt-5.5");
    assert_eq!(world.summary(&run.session)["permission_mode"], "plan");

    world.live(&["send", &run.session, &format!("{QUESTION} [[say asked]]")]);
    let question = world.wait_for_request();
    assert_eq!(question["questions"][0]["options"][1]["label"], "Postgres");
    run.terminal.wait_for_text("1 unanswered");
    world.live(&["answer", field(&question, "request"), "a notebook"]);
    run.finish_turn("asked");
    run.model.wait_for_text("a notebook");
    run.terminal.wait_until_gone("1 unanswered");

    world.live(&["send", &run.session, &format!("{QUESTION} [[say again]]")]);
    let question = world.wait_for_request();
    run.terminal.wait_for_text("1 unanswered");
    wait_until("the dialog to take Enter", || {
        run.terminal.keys(&["Enter"]);
        world.pending().is_empty()
    });
    run.finish_turn("again");
    let answer = world.answer_to(&question);
    assert!(answer["by"] == "terminal" && answer["answers"][0] == "SQLite", "{answer}");
    assert!(of_kind(&run.log(), "permission_request").is_empty());
}

#[test]
fn with_the_channel_off_a_message_waits_for_a_prompt_or_extends_a_turn() {
    let run = start("LIVE_CHANNEL=0 live codex", |_| {});
    run.world.live(&["send", &run.session, "early"]);
    run.prompt("[[run touch no]]", "first");
    run.world.wait_for_request();
    let first = run.model.request_with("[owner] early").unwrap();
    assert!(first.to_string().contains("touch no"), "the message did not start a turn");
    run.world.live(&["send", &run.session, "late [[say extended]]"]);
    run.world.answer_next("deny");
    run.finish_turn("extended");
    assert_eq!(texts(&run.log(), "reply"), ["first", "extended"]);
    assert_eq!(of_kind(&run.log(), "turn_end").len(), 1);
}

#[test]
fn agent_rules_ask_only_where_codex_would() {
    let run = start("live --agent-rules codex", |_| {});
    run.prompt(&format!("[[run touch free]] {} {}", escalate("no"), escalate("yes")), "ruled");
    assert_eq!(run.world.answer_next("deny")["summary"], "touch .git/no");
    run.world.answer_next("allow");
    run.finish_turn("ruled");
    assert!(run.world.exists("free") && run.world.exists(".git/yes") && !run.world.exists(".git/no"));
    assert_eq!(of_kind(&run.log(), "tool_call").len(), 3);
}
