//! What is news, and what is not.

use live_model::event::NewEvent;
use live_os::announcement::{self, Announcement};
use live_store::Change;
use rustix::process::Signal;

use super::*;

fn failure(text: &str, age: i64) -> Change {
    let event = NewEvent::failure(text);
    NewEvent { at: event.at - age, ..event }.into()
}

fn stop_server(world: &World) {
    world.signal_named("live-serve", Signal::KILL);
}

#[test]
fn a_backlog_and_a_restart_tell_nothing_twice_or_late() {
    let world = World::new();
    keep_notifications(&world);
    let _running = world.spawn(&["live", "sleep", "600"]);
    let (session, store) = (world.session(), world.store());
    live_store::spool(store.home(), &session, &[failure("an hour ago", 3_600_000)]).unwrap();
    world.wait_for_event(&session, "notice", "an hour ago");
    store.record(&session, vec![failure("429 with TOKEN=hunter2", 0)]).unwrap();
    assert_eq!(wait_until_told(&world, 1)[0]["body"], "429 with TOKEN=[masked]");

    stop_server(&world);
    let (title, body, url) = ("New address".into(), "The tunnel has moved".into(), "https://example.com/".into());
    announcement::post(store.home(), &Announcement { title, body, url }).unwrap();
    assert_eq!(causes(&wait_until_told(&world, 2)), ["rate_limit", "announcement"]);
}

#[test]
fn only_an_end_that_nobody_asked_for_is_a_crash() {
    let world = World::new();
    keep_notifications(&world);
    world.owner();
    assert_eq!(world.run(&["live", "false"]).code, 1);
    let mut stopped = world.spawn(&["live", "sleep", "600"]);
    wait_until("the second session", || world.ls().len() == 2);
    world.live(&["stop", field(&world.ls().into_iter().find(|found| found["state"] != "ended").unwrap(), "id")]);
    stopped.wait();
    assert!(world.ls().iter().all(|session| session["needs"].is_null()));

    world.run(&["live", "sh", "-c", "kill -9 $$"]);
    let told = wait_until_told(&world, 1);
    assert!(causes(&told) == ["crash"] && field(&told[0], "body").contains("137"), "{told:?}");
}

#[test]
fn a_session_that_died_with_the_server_is_history() {
    let world = World::new();
    keep_notifications(&world);
    let mut launcher = world.spawn(&["live", "sleep", "600"]);
    let session = world.session();
    world.owner().get("/api/me");
    world.signal_named("live-serve", Signal::STOP);
    launcher.signal(Signal::KILL);
    launcher.wait();
    stop_server(&world);
    wait_until("the server's death", || world.processes_named("live-serve").is_empty());
    world.owner().get("/api/me");
    wait_for_need(&world, &session, "crash");
    let _asking = world.spawn(&["live-gate", "--", "make"]);
    assert_eq!(causes(&wait_until_told(&world, 1)), ["permission_request"]);
}

#[test]
fn any_command_that_asks_a_question_needs_a_person_until_it_is_answered() {
    let world = World::new();
    let terminal = Tmux::bare(&world);
    terminal.run("live sh -c 'printf \"Go on? [y/N] \"; read answer; sleep 600'");
    let session = world.session();
    wait_for_need(&world, &session, "dialog");
    terminal.run("y");
    wait_for_need(&world, &session, Value::Null);
}
