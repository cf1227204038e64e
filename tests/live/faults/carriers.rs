//! A process that dies between claiming a message and recording its receipt.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::support::{World, field, of_kind, wait_until};

/// Every carrier is timed by the same code in the keeper, whose unit tests cover the rest.
#[test]
fn a_killed_carrier_fails_its_message_and_later_ones_arrive() {
    let mut world = World::new();
    let (_keeper, session) = world.idle_session();
    let mut command = world.set("LIVE_SESSION", &session).command("live-channel");
    let mut channel = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let lock = world.store().home().channel_lock(&session);
    wait_until("live-channel to take over", || live_os::lock::is_held(&lock));
    // More than a pipe holds, so the reply that carries it is never finished.
    world.live(&["send", &session, &"x".repeat(100_000)]);
    world.wait_for_hold(&session, "not fetched");
    let poll = json!({"id": 1, "method": "tools/call", "params": {"name": "poll_viewer_messages"}});
    writeln!(channel.stdin.as_mut().unwrap(), "{poll}").unwrap();
    world.wait_for_hold(&session, "not yet taken");
    channel.kill().unwrap();
    channel.wait().unwrap();

    world.live(&["send", &session, "later"]);
    let log = world.wait_for_events(&session, "message_delivered", 1);
    let ids = |kind| Vec::from_iter(of_kind(&log, kind).into_iter().map(|event| field(event, "message")));
    assert_eq!([ids("message_failed"), ids("message_delivered")].concat(), ids("message"));
    assert!(field(of_kind(&log, "message_failed")[0], "reason").contains("may not have reached the agent"));
}
