//! Real hook payloads, replayed.

use serde_json::Value;

use crate::conformance::replay::{Replay, assert_golden};
use crate::support::capture;

#[test]
fn hook_payloads_give_the_golden_events_and_a_broken_one_is_refused() {
    let replay = Replay::start("gemini");
    for line in capture("gemini/hooks.jsonl").lines() {
        match serde_json::from_str::<Value>(line).unwrap()["hook_event_name"].as_str() {
            Some("BeforeTool") => assert_eq!(replay.hook("live-gate", line).ok(), r#"{"decision":"allow"}"#),
            _ => assert_eq!(replay.hook("live-hook", line).ok(), ""),
        }
    }
    let varying =
        ["session", "seq", "at", "request", "call", "expires_at", "max_expires_at", "offers", "risks", "high_risk"];
    assert_golden("gemini/hooks.golden.jsonl", &replay.log()[1..], &varying);

    for broken in
        ["", r#"{"hook_event_name":"BeforeTool""#, r#"{"hook_event_name":"New","tool_name":"x","tool_input":{}}"#]
    {
        assert_eq!(replay.hook("live-gate", broken).json()[0]["decision"], "deny");
        assert_eq!(replay.hook("live-hook", broken).ok(), "");
    }
}
