//! `live join` and `live watch`, from a real terminal.

use std::thread;

use live_model::call::{Action, Call, FileEdit};
use live_model::event::{Answer, PermissionAnswer};
use live_session::gate::{Ask, Gate};
use rustix::process::Signal;
use serde_json::json;

use crate::support::{Tmux, World, field, finish, texts, wait_until};

fn emit(world: &World, session: &str, text: &str) {
    let event = json!({"kind": "reply", "text": text}).to_string();
    finish(world.command("live").env("LIVE_SESSION", session).arg("emit"), event).ok();
}

/// Asks as an agent's gate would, while `answer` plays the person.
fn asking(
    world: &World,
    session: &str,
    ask: impl FnOnce(&Gate, &Call) -> anyhow::Result<PermissionAnswer> + Send + 'static,
    answer: impl FnOnce(),
) -> PermissionAnswer {
    let diff = live_model::text::unified_diff("a.txt", Some("old\n"), "new\n");
    let files = vec![FileEdit { diff: Some(diff), ..FileEdit::new("a.txt") }];
    let (id, cwd) = (live_model::text::new_id(), world.project.clone());
    let call = Call { id, tool: "Edit".into(), input: json!({}), action: Action::Edit { files }, cwd, subagent: None };
    let (store, session) = (world.store(), session.to_owned());
    let gate = thread::spawn(move || ask(&Gate::new(&store, &session)?, &call));
    answer();
    wait_until("the answer", || gate.is_finished());
    gate.join().unwrap().unwrap()
}

#[test]
fn join_answers_the_request_that_was_meant_and_keeps_the_line_being_typed() {
    let world = World::new();
    let (_agent, session) = world.idle_session();
    let terminal = Tmux::bare(&world);
    terminal.run(&format!("live join {}; echo left with $?", &session[..6]));
    terminal.wait_for_text("[idle");

    terminal.type_text("/allow");
    terminal.wait_for_text("❯ /allow");
    emit(&world, &session, "hello \x1b]2;title\x07\x1b[2Jthere");
    terminal.wait_for_text("hello <U+001B>]2;title<U+0007><U+001B>[2Jthere");
    let mut first = world.gated(&session, &["touch", "first"]);
    terminal.wait_for_text("[BLOCKED — /allow or /deny] ❯ /allow\n");
    terminal.keys(&["Enter"]);
    terminal.wait_for_text("#1 came while you were typing");

    terminal.run("y");
    terminal.wait_for_text("not sent, and #1 still waits");

    let mut second = world.gated(&session, &["touch", "second"]);
    terminal.wait_for_text("/allow #2, /deny #2");
    terminal.run("/allow");
    terminal.wait_for_text("add the number of one: #1, #2");
    terminal.run("/deny 2 not that one");
    assert!(second.wait().stderr.contains("Denied by owner: not that one"));
    terminal.run("/always");
    first.wait().ok();
    assert!(world.exists("first") && !world.exists("second"));
    world.gated(&session, &["touch", "first"]).wait().ok();

    // Lines that arrive in one burst, as over a slow connection, are all kept.
    terminal.keys(&["first of two", "Enter", "carry on", "Enter"]);
    assert_eq!(world.wait_for_event(&session, "message", "carry on")["from"], "owner");
    assert!(!texts(&world.log(&session), "message").contains(&"y"));
    world.live(&["stop", &session]);
    assert!(terminal.wait_for_text("left with 0").contains(" end"));
}

#[test]
fn join_shows_diffs_and_answers_questions_and_plans() {
    let world = World::new();
    let (_agent, session) = world.idle_session();
    let terminal = Tmux::bare(&world);
    terminal.run(&format!("live join {session}"));
    world.live(&["send", &session, &"several words ".repeat(10)]);
    terminal.wait_for_text(&format!("\n{:19}words several", ""));

    let edit = asking(
        &world,
        &session,
        |gate, call| gate.ask(call, Ask::default(), Vec::new()),
        || {
            terminal.wait_for_text("[BLOCKED");
            assert!(terminal.styled_screen().contains("\x1b[32m+new"));
            terminal.run("/allow");
        },
    );
    assert_eq!(edit.answer, Answer::Allow);

    let options = json!([{"label": "red"}, {"label": "green"}, {"label": "blue"}]);
    let questions = json!([{"question": "Which?", "options": options, "multiple": true}, {"question": "Why?"}]);
    let questions = serde_json::from_value(questions).unwrap();
    let asked = asking(
        &world,
        &session,
        |gate, call| gate.ask(call, Ask::Questions(questions), Vec::new()),
        || {
            terminal.wait_for_text("3. blue");
            terminal.run("/answer 2");
            terminal.wait_for_text("Why? (2 of 2)");
            terminal.run("/back");
            terminal.wait_for_text("your answer was: green");
            terminal.run("/answer 1,3");
            terminal.run("/answer they go together");
        },
    );
    assert_eq!(asked.answers, ["red, blue", "they go together"]);

    let plan = asking(
        &world,
        &session,
        |gate, call| gate.ask(call, Ask::Plan("Paint the shed".into()), Vec::new()),
        || {
            terminal.wait_for_text("Paint the shed");
            terminal.run("/deny two coats");
        },
    );
    assert_eq!((plan.answer, plan.reason.as_deref()), (Answer::Deny, Some("two coats")));
}

#[test]
fn join_lists_pages_and_answers_together_what_it_has_shown() {
    let world = World::new();
    let (_agent, session) = world.idle_session();
    let terminal = Tmux::bare(&world);
    terminal.resize(80, 24);
    terminal.run(&format!("live join {session}"));
    let long: String = (1..=30).map(|line| format!(": line {line}.\n")).collect();
    let mut first = world.gated(&session, &["sh", "-c", &long]);
    terminal.wait_for_text("/show pages them");
    terminal.run("/show");
    assert!(terminal.wait_for_text("Enter shows the next page").contains("line 2."));
    terminal.keys(&["Enter"]);
    terminal.wait_for_text("line 30.");

    let mut second = world.gated(&session, &["touch", "second"]);
    terminal.wait_for_text("/allow #2");
    let _risky = world.gated(&session, &["git", "push", "--force"]);
    terminal.wait_for_text("/allow #3");
    terminal.run("/list");
    terminal.wait_for_text("#3 High risk · run git push --force");
    terminal.type_text("never mind\x03");
    terminal.wait_for_text("never mind\n");
    terminal.type_text("/allow all");
    terminal.wait_for_text("❯ /allow all");
    let _late = world.gated(&session, &["touch", "late"]);
    terminal.wait_for_text("/allow #4");
    terminal.keys(&["Enter"]);
    first.wait().ok();
    second.wait().ok();
    terminal.wait_for_text("all leaves out High risk");
    assert_eq!(world.pending().len(), 2);
}

/// As the owner, by the session's id or over a link.
fn sets_levels_and_handles_a_time_out(target: impl Fn(&World, &str) -> String) {
    let mut world = World::new();
    world.set("LIVE_APPROVAL_TIMEOUT", "100");
    let (_agent, session) = world.idle_session();
    let terminal = Tmux::bare(&world);
    terminal.resize(80, 24);
    terminal.run(&format!("live join '{}'", target(&world, &session).trim()));
    let first = world.bookkeeping(&session, "Plan");
    terminal.wait_for_text("F2 for this session");
    // The key is refused for a request that has only just come.
    wait_until("the key to count", || {
        terminal.keys(&["F2"]);
        world.pending().is_empty()
    });
    assert!(first.join().unwrap());
    terminal.wait_for_text("trust read [");

    for tool in ["Tasks", "Notes", "Tools"] {
        assert!(world.bookkeeping(&session, tool).join().unwrap());
    }
    assert_eq!(terminal.wait_for_text("3 calls: 3 others").matches(" passed    ").count(), 1);
    terminal.run("/passed");
    terminal.wait_for_text("use Tasks (");
    let (folded, full) = (world.live(&["log", &session]), world.live(&["log", &session, "--full"]));
    assert!(
        folded.contains("3 calls: 3 others") && !folded.contains("Tasks") && full.contains("use Tasks"),
        "{folded}"
    );
    terminal.run("/trust edit");
    terminal.wait_for_text("trust edit [");

    let _late = world.gated(&session, &["npm", "test"]);
    let request = world.wait_for_request();
    terminal.wait_for_text("/always b");
    terminal.wait_for_text("/extend gives 30 more minutes");
    terminal.run("/extend");
    world.wait_for_event(&session, "request_extended", "");
    world.store().write(|tx| tx.time_out(&session, field(&request, "request"), "too late", true)).unwrap();
    terminal.wait_for_text("[TIMED OUT");
    terminal.run("/retry");
    terminal.wait_for_text("runs a command, not an agent");
}

#[test]
fn join_sets_levels_and_handles_a_time_out() {
    sets_levels_and_handles_a_time_out(|_, session| session.into());
}

#[test]
fn an_owners_link_sets_levels_and_handles_a_time_out() {
    sets_levels_and_handles_a_time_out(|world, session| world.live(&["url", session]));
}

#[test]
fn live_answer_takes_the_numbers_that_pending_shows() {
    let world = World::new();
    let scene = world.scene("asking");
    let options = json!([{"label": "red"}, {"label": "green"}]);
    let questions = json!([{"question": "Which?", "options": options}, {"question": "How many?"}]);
    let questions = serde_json::from_value(questions).unwrap();
    let asked = asking(
        &world,
        &scene.id,
        |gate, call| gate.ask(call, Ask::Questions(questions), Vec::new()),
        || {
            let request = world.wait_for_request();
            assert!(world.live(&["pending"]).contains("2. green"));
            world.try_live(&["answer", field(&request, "request"), "3", "2"]).refused("there is no option 3");
            world.live(&["answer", field(&request, "request"), "2", "2"]);
        },
    );
    assert_eq!(asked.answers, ["green", "2"]);
}

#[test]
fn a_link_answers_as_the_guest_and_reconnects_with_no_gap_or_repeat() {
    let mut world = World::new();
    // This proxy never answers, and a loopback link must not use it.
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    world.set("ALL_PROXY", format!("http://{}", proxy.local_addr().unwrap()));
    let (_agent, session) = world.idle_session();
    let shared = world.share(&session, "commenter");
    let terminal = Tmux::bare(&world);
    terminal.run(&format!("LIVE_HOME=~/elsewhere live join '{}'", field(&shared, "link")));
    terminal.wait_for_text("joined as guest");
    let mut gate = world.gated(&session, &["touch", "made"]);
    terminal.wait_for_text("[BLOCKED");
    terminal.run("/allow");
    gate.wait().ok();
    assert_eq!(world.wait_for_event(&session, "permission_answer", "")["by"], "guest");

    world.owner().post(&format!("/api/sessions/{session}/presence"), json!({ "visible": true }));
    let mut masked = world.gated(&session, &["touch", "TOKEN=hunter2"]);
    assert!(!terminal.wait_for_text("only the owner can answer").contains("hunter2"));
    terminal.wait_for_text("also watching: owner");
    world.answer_next("deny");
    masked.wait();

    emit(&world, &session, "row one");
    terminal.wait_for_text("row one");
    // A stopped server takes requests and loses them when it is killed. The session starts another.
    let servers = world.processes_named("live-serve");
    servers.iter().for_each(|id| live_os::process::signal(*id, Signal::STOP));
    emit(&world, &session, "row two");
    terminal.run("sent while away");
    terminal.wait_for_text("sent while away");
    servers.iter().for_each(|id| live_os::process::signal(*id, Signal::KILL));
    emit(&world, &session, "row three");
    terminal.wait_for_text("row three");
    terminal.wait_for_text("guest: sent while away");
    let shown = terminal.history();
    for once in ["row one", "row two", "row three", "guest: sent while away", "back online"] {
        assert_eq!(shown.matches(once).count(), 1, "{once}");
    }

    let access = world.store().access_list().unwrap().remove(0);
    world.store().revoke(&access.id).unwrap();
    terminal.wait_for_text("live: this access has ended");
}

#[test]
fn watching_prints_plain_rows_until_the_end_and_an_owners_link_leaves_no_device() {
    let world = World::new();
    let (_agent, session) = world.idle_session();
    let (viewer, owner) = (world.share(&session, "viewer"), world.live(&["url", &session]));
    let targets = [("watch", session.as_str()), ("join", field(&viewer, "link")), ("watch", owner.trim())];
    let mut watchers = targets.map(|(command, target)| world.spawn(&["live", command, target]));
    let _gate = world.gated(&session, &["touch", "made"]);
    watchers.iter().for_each(|watcher| watcher.wait_for_text("waiting for permission"));
    world.live(&["stop", &session]);
    for watcher in &mut watchers {
        let shown = watcher.wait().ok();
        assert!(shown.contains("· watching") && !shown.contains("/allow") && !shown.contains('\x1b'), "{shown}");
    }
    assert!(world.store().access_list().unwrap().iter().all(|access| access.name != "live join"));
}

#[test]
fn bad_targets_and_gated_sessions_are_refused() {
    let world = World::new();
    let _gate = world.spawn(&["live-gate", "--", "true"]);
    let session = field(&world.wait_for_request(), "session").to_owned();
    finish(world.command("live").env("LIVE_SESSION", &session).args(["join", &session]), "/allow\n")
        .refused("inside a gated session");
    world.try_live(&["join", "nothing"]).refused("no session matches");
    let base = field(&world.share(&session, "viewer"), "url").to_owned();
    world.try_live(&["join", &format!("{base}/s/0123")]).refused("holds no token");
    world.try_live(&["join", &format!("{base}/#code=1")]).refused("names no session");
    let wrong = world.try_live(&["watch", &format!("{base}/s/{session}#token=hidden")]).refused("token");
    assert!(!wrong.stderr.contains("hidden"));
}
