//! A gate that panics or hangs allows nothing.

use std::os::unix::net::UnixListener;

use live_os::checkpoint;
use serde_json::{Value, json};

use crate::support::World;

/// Rust panics when it cannot read the clock. By the third reading, the gate has its payload.
const FAILING_CLOCK: &str = "#include <sys/syscall.h>
#include <unistd.h>
int clock_gettime(int clock, void *time) {
    static int readings;
    return ++readings == 3 ? -1 : syscall(SYS_clock_gettime, clock, time);
}";

#[test]
fn a_gate_that_panics_denies_and_exits() {
    let world = World::new();
    world.write("clock.c", FAILING_CLOCK);
    world.run(&["cc", "-shared", "-fPIC", "-o", "clock.so", "clock.c"]).ok();
    let (_keeper, session) = world.idle_session();
    let gate = |args: &str| world.shell(&format!("LIVE_SESSION={session} LD_PRELOAD=./clock.so live-gate {args}"));
    let call = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "touch ran"}});
    world.write("call", call.to_string());

    let hook = gate("claude < call");
    let reply = &serde_json::from_str::<Value>(&hook.stdout).unwrap()["hookSpecificOutput"];
    assert!(hook.code == 0 && hook.stderr.contains("panicked"), "{}", hook.stderr);
    assert_eq!(reply["permissionDecision"], "deny");
    assert_eq!(reply["permissionDecisionReason"], "live: approvals offline — tool call denied: the gate crashed");

    let script = gate("-- touch ran");
    assert!(script.code == 77 && script.stderr.contains("panicked"), "{}", script.stderr);
    assert!(!world.exists("ran") && world.pending().is_empty());
}

/// The conformance suite has a gate hang on a request. Of all gates, this one is given the least time before that.
#[test]
fn a_gate_that_hangs_before_it_has_a_request_is_killed() {
    let stuck = World::new().shell("mkfifo payload; live-gate qwen --check-allow 0<> payload; echo $?");
    assert_eq!(stuck.stdout, "137\n");
}

#[test]
fn a_slow_checkpoint_does_not_get_qwens_second_hook_killed() {
    let world = World::new();
    let (_keeper, session) = world.idle_session();
    world.live(&["rules", "add", "allow", "Bash(touch *)"]);
    let call = json!({"hook_event_name": "PreToolUse", "tool_name": "run_shell_command", "tool_call_id": "one",
        "tool_input": {"command": "touch ran"}, "cwd": world.project});
    world.write("call", call.to_string());
    let gate = |args: &str| world.shell(&format!("LIVE_SESSION={session} live-gate qwen {args} < call")).ok();
    assert_eq!(gate(""), "{}");

    let store = world.store();
    assert!(store.logged_session(&session).unwrap().project.is_some());
    let socket = checkpoint::socket(store.home(), &session).unwrap();
    for file in [&socket, &checkpoint::ready_flag(store.home(), &session)] {
        let _ = std::fs::remove_file(file);
    }
    let busy = UnixListener::bind(socket).unwrap();
    busy.set_nonblocking(true).unwrap();
    assert_eq!(gate("--check-allow"), "{}");
    assert!(busy.accept().is_err(), "the second hook asked for a checkpoint");
}
