//! A log that is held, damaged or from the future.

use rustix::process::Signal;

use crate::support::{Running, World};

#[test]
fn a_writer_stopped_in_a_transaction_makes_gates_deny_and_all_recovers_when_it_dies() {
    let mut world = World::new();
    let (_keeper, session) = world.idle_session();
    world.set("LIVE_SESSION", session);
    let hold = "import os, signal, sqlite3, sys
log = sqlite3.connect(sys.argv[1], timeout=60, isolation_level=None)
log.execute('BEGIN IMMEDIATE')
print('holding', flush=True)
os.kill(os.getpid(), signal.SIGSTOP)";
    let mut python = std::process::Command::new("python3");
    let writer = Running::start(python.args(["-c", hold]).arg(world.live_home.join("live.db")));
    writer.wait_for_text("holding");
    let denied = world.run(&["live-gate", "--", "touch", "ran"]);
    assert!(denied.code == 77 && denied.stderr.contains("database is locked") && !world.exists("ran"), "{denied:?}");
    assert_eq!(world.ls().len(), 1);

    writer.signal(Signal::KILL);
    let mut gate = world.spawn(&["live-gate", "--", "touch", "ran"]);
    world.answer_next("allow");
    assert!(gate.wait().code == 0 && world.exists("ran"));
}

#[test]
fn ctrl_z_never_stops_a_hook() {
    let mut world = World::new();
    let (_keeper, session) = world.idle_session();
    let mut command = world.set("LIVE_SESSION", &session).command("live-hook");
    let mut hook = Running::start(command.arg("claude").stdin(std::process::Stdio::piped()));
    let mut stdin = hook.child.stdin.take().unwrap();
    // More than a pipe holds, so the hook is at work by the time that this returns.
    let payload = format!(r#"{{"hook_event_name": "UserPromptSubmit", "prompt": "hi"{}}}"#, " ".repeat(1 << 20));
    std::io::Write::write_all(&mut stdin, payload.as_bytes()).unwrap();
    hook.signal(Signal::TSTP);
    drop(stdin);
    hook.wait().ok();
    world.wait_for_event(&session, "prompt", "hi");
}

#[test]
fn a_damaged_foreign_or_newer_database_is_refused_and_left_untouched() {
    type Spoil = fn(&World, &std::path::Path);
    let cases: [(&str, Spoil); 4] = [
        ("not a database", |_, path| std::fs::write(path, "shopping list\n".repeat(500)).unwrap()),
        ("newer version", |world, _| {
            drop(world.store());
            world.sql().execute_batch("PRAGMA user_version = 999").unwrap()
        }),
        ("another program", |_, path| {
            rusqlite::Connection::open(path).unwrap().execute_batch("CREATE TABLE t (x)").unwrap()
        }),
        ("malformed", |world, path| {
            drop(world.store());
            std::fs::File::options().write(true).open(path).unwrap().set_len(10_000).unwrap();
        }),
    ];
    for (cause, spoil) in cases {
        let world = World::new();
        let path = live_os::home::Home::at(&world.live_home).unwrap().join("live.db");
        spoil(&world, &path);
        let before = std::fs::read(&path).unwrap();
        world.try_live(&["ls"]).refused(cause);
        world.try_live(&["--", "touch", "ran"]).refused(cause);
        assert_eq!(world.run(&["live-gate", "--", "touch", "ran"]).refused(cause).code, 77);
        assert!(!world.exists("ran") && std::fs::read(&path).unwrap() == before, "{cause}");
    }
}
