//! The real ntfy server, on loopback.

use serde_json::Value;

use crate::support::{Client, World, field, json_lines, wait_for};

#[test]
fn a_request_reaches_a_topic_and_is_deleted_once_it_is_settled() {
    let mut world = World::new();
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let config = world.write("server.yml", "");
    let serve = ["ntfy", "serve", "--config", config.to_str().unwrap(), "--listen-http", &address];
    let _server = world.with_extra_programs().spawn(&serve);
    let server = Client::new(&format!("http://{address}"), None);
    let messages = |count: usize| -> Vec<Value> {
        wait_for(&format!("{count} message(s)"), || {
            let reply = server.try_send("GET", "/agents/json?poll=1", &[], b"").ok()?;
            Some(json_lines(&reply.text())).filter(|all| all.len() >= count)
        })
    };
    messages(0);
    world.live(&["notify", "ntfy", &format!("http://{address}/agents")]);
    assert_eq!(messages(1)[0]["title"], "Test from live");

    let _gate = world.spawn(&["live-gate", "--", "make", "café"]);
    let message = messages(2).remove(1);
    assert!(field(&message, "message").contains("café") && field(&message, "click").ends_with(&world.session()));
    assert_eq!(message["priority"], 4);
    world.answer_next("deny");
    let deletion = messages(3).remove(2);
    assert!(deletion["event"] == "message_delete" && deletion["sequence_id"] == message["sequence_id"], "{deletion}");
}
