//! `live-channel`, as any MCP client would use it.

use serde_json::{Value, json};

use crate::support::{World, json_lines, of_kind};

fn call(id: u32) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "poll_viewer_messages"}})
}

#[test]
fn a_client_inside_any_command_fetches_each_message_once() {
    let world = World::new();
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-03-26"}});
    world.write("first", format!("{hello}\n{}\nnot json\n", json!({"method": "notifications/initialized"})));
    world.write("later", format!("{}\n{}\n", call(2), call(3)));
    let client = "{ cat first; until [ -e sent ]; do sleep 0.1; done; cat later; } | live-channel";
    let mut live = world.spawn(&["live", "--no-permissions", "sh", "-c", client]);
    live.wait_for_text("-32700");
    let session = world.session();
    world.live(&["send", &session, "one"]);
    world.live(&["send", &session, "two"]);
    world.write("sent", "");
    let replies = json_lines(&live.wait().ok());
    assert_eq!(replies[0]["result"]["protocolVersion"], "2025-03-26");
    assert_eq!(replies[2]["result"]["content"][0]["text"], "[owner] one\n\n[owner] two");
    assert_eq!(replies[3]["result"]["content"][0]["text"], "No new messages.");
    assert_eq!(of_kind(&world.log(&session), "message_delivered").len(), 2);
}

#[test]
fn it_says_when_there_is_no_session_and_can_be_turned_off() {
    let mut world = World::new();
    let input = format!("{}\n{}\n", json!({"id": 1, "method": "tools/list"}), call(2));
    let replies = world.run_with_input(&["live-channel"], &input).json();
    assert_eq!(replies[0]["result"]["tools"][0]["name"], "poll_viewer_messages");
    assert!(replies[1]["result"]["isError"] == true && replies[1].to_string().contains("LIVE_SESSION"));
    let replies = world.set("LIVE_CHANNEL", "0").run_with_input(&["live-channel"], &input).json();
    assert!(replies[0]["result"]["tools"] == json!([]) && replies[1]["error"].is_object());
}

#[test]
fn a_client_with_no_handshake_discovers_it_and_an_unknown_revision_is_refused() {
    let request = |method: &str, version: &str| {
        let meta = json!({"io.modelcontextprotocol/protocolVersion": version});
        format!("{}\n", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"_meta": meta}}))
    };
    let asked = [("server/discover", "2026-07-28"), ("tools/list", "2026-07-28"), ("tools/list", "2099-01-01")];
    let input = asked.map(|(method, version)| request(method, version)).concat() + "[]\n";
    let replies = World::new().run_with_input(&["live-channel"], &input).json();
    assert_eq!(replies[0]["result"]["supportedVersions"][0], "2026-07-28");
    assert_eq!(replies[0]["result"]["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "live-channel");
    assert_eq!(replies[3]["error"]["code"], -32600);
    assert!(replies[1]["result"]["resultType"] == "complete" && replies[1]["result"]["ttlMs"] == 0);
    assert!(replies[2]["error"]["code"] == -32022 && replies[2]["error"]["data"]["requested"] == "2099-01-01");
}
