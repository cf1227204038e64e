//! Inputs of a usual size, and of ten, a hundred and ten thousand times that, as plain text and as tiny JSON objects.

use serde_json::json;

use super::content::Writer;
use super::cost::{self, Cost};
use crate::start_session;
use crate::support::World;

const SIZES: [usize; 4] = [2_000, 20_000, 200_000, 20_000_000];

/// Gives this JSON to the product in one way.
type Feed<'a> = &'a dyn Fn(&str) -> Cost;

pub fn measure() {
    let world = World::new();
    let (_launcher, session) = start_session(&world);
    let owner = world.owner();
    world.live(&["rules", "add", "allow", "mcp__files__save"]);
    let sample = Writer::new().prose(2000, 2001);
    let text = |bytes: usize| json!(sample.repeat(bytes / sample.len())).to_string();
    let objects = |bytes: usize| format!("[{}0]", r#"{"a":1},"#.repeat(bytes / 8));
    let run = |words: &[&str], input: String| {
        cost::of(&world, words, Some(&session), Some(&world.write(world.root.join("input"), input + "\n")))
    };
    let hook = |event: &str, field: &str, json: &str| {
        let id = live_model::text::new_id();
        format!(
            r#"{{"hook_event_name":"{event}","tool_name":"mcp__files__save","tool_use_id":"{id}","{field}":{{"data":{json}}}}}"#
        )
    };
    let headless = |json: &str| {
        let script = format!(
            r#"read -r _; printf '{{"jsonrpc":"2.0","method":"noise","params":%s}}\n' "$(cat {})""#,
            world.write(world.root.join("message"), json).display()
        );
        world.write(
            world.live_home.join("agents.json"),
            json!([{"name": "noisy", "command": "sh", "args": ["-c", script], "acp": true}]).to_string(),
        );
        cost::of(&world, &["live", "--headless", "noisy"], None, None)
    };
    let ways: [(&str, Feed); 7] = [
        ("live-hook, a result", &|json| run(&["live-hook", "claude"], hook("PostToolUse", "tool_response", json))),
        ("live-hook, an input", &|json| run(&["live-hook", "claude"], hook("PostToolUse", "tool_input", json))),
        ("live-gate", &|json| run(&["live-gate", "claude"], hook("PreToolUse", "tool_input", json))),
        ("live check", &|json| {
            run(&["live", "check"], format!(r#"{{"agent":"claude","tool":"mcp__x__y","input":{{"data":{json}}}}}"#))
        }),
        ("live emit", &|json| {
            let id = live_model::text::new_id();
            run(
                &["live", "emit"],
                format!(r#"{{"kind":"tool_call","call":"{id}","tool":"t","summary":"","input":{json}}}"#),
            )
        }),
        ("A headless agent's message", &headless),
        ("POST /api/sessions", &|json| {
            // A larger body is refused unread.
            let body = format!(r#"{{"agent":"none","extra":{}}}"#, &json[..json.floor_char_boundary(2_000_000)]);
            cost::in_server(&world, || owner.try_send("POST", "/api/sessions", &[], body.as_bytes()).unwrap().status)
        }),
    ];
    println!("{:<42}{}", "", String::from_iter(SIZES.map(|bytes| format!("{:>21}", format!("{} KB", bytes / 1000)))));
    for (way, feed) in ways {
        for (shape, make) in [("text", &text as &dyn Fn(usize) -> String), ("tiny objects", &objects)] {
            let costs = SIZES.map(|bytes| format!("{:>21}", feed(&make(bytes))));
            println!("{:<42}{}", format!("{way}: {shape}"), costs.concat());
        }
    }
    println!("Reading all that back: {}", cost::of(&world, &["live", "log", &session, "--json"], None, None));
}
