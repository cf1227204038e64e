//! Holding the log against what the writers were told.

use std::collections::HashMap;
use std::path::Path;

use live_os::home::Home;
use serde_json::Value;

use super::storm::Claims;
use crate::support::{World, field, wait_until};

pub fn broken_promises(world: &World, claims: &Claims) -> Vec<String> {
    let logs: Vec<_> = world.ls().iter().map(|session| world.log(field(session, "id"))).collect();
    let by = |kinds: &[&str], key: &str| {
        let mut found: HashMap<&str, Vec<&Value>> = HashMap::new();
        for event in logs.iter().flatten().filter(|event| kinds.contains(&field(event, "kind"))) {
            found.entry(field(event, key)).or_default().push(event);
        }
        found
    };
    let count = |found: &HashMap<&str, Vec<&Value>>, key: &str| found.get(key).map_or(0, Vec::len);
    let mut broken = Vec::new();
    let mut expect = |holds: bool, what: String| broken.extend((!holds).then_some(what));

    for log in &logs {
        expect(log.iter().zip(1..).all(|(event, seq)| event["seq"] == seq), format!("{} has a gap", log[0]["session"]));
        expect(
            log.iter().filter(|event| event["kind"] == "session_end").count() == 1,
            format!("{} did not end once", log[0]["session"]),
        );
    }
    let (requests, answers) = (by(&["permission_request"], "call"), by(&["permission_answer"], "request"));
    let answer_to = |request: &str| answers.get(request).map_or("", |found| field(found[0], "answer"));
    for (call, asked) in &requests {
        expect(
            asked.len() == 1 && count(&answers, field(asked[0], "request")) == 1,
            format!("{call} has not exactly one answer"),
        );
    }
    for call in &claims.ran {
        let answer = requests.get(call.as_str()).map(|asked| answer_to(field(asked[0], "request")));
        expect(matches!(answer, Some("allow" | "always")), format!("{call} ran without a recorded allow"));
    }
    for (request, answer) in &claims.answers {
        expect(answer_to(request) == *answer, format!("{request} lost the answer {answer}"));
    }
    for (kind, acknowledged) in [("prompt", &claims.events), ("message", &claims.messages)] {
        let stored = by(&[kind], "text");
        acknowledged.iter().for_each(|text| expect(count(&stored, text) > 0, format!("{kind} {text} was lost")));
        stored.iter().for_each(|(text, copies)| expect(copies.len() == 1, format!("{kind} {text} was doubled")));
    }
    let receipts = by(&["message_delivered", "message_failed"], "message");
    for message in by(&["message"], "message").keys() {
        expect(count(&receipts, message) == 1, format!("message {message} has not exactly one outcome"));
    }
    world.assert_summaries_follow_from_events();
    let integrity: String = world.sql().query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
    expect(integrity == "ok", integrity);
    broken
}

/// The sockets and temporary files that are still there once every process has ended.
pub fn leftovers(world: &World) -> Vec<String> {
    wait_until("all but the server to end", || world.processes().iter().all(|left| left.name == "live-serve"));
    let home = Home::at(&world.live_home).unwrap();
    live_session::server::stop(&home).unwrap();
    wait_until("the server to end", || world.processes().is_empty());
    // What a killed process left is cleared once it is old enough not to be in use.
    world.shell(r#"find "$LIVE_HOME" -exec touch -c -t 202001010000 {} +"#).ok();
    world.store().sweep();
    let list = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let folders = [home.join("run"), home.join("spool"), home.socket_dir().unwrap(), world.root.join("tmp")];
    let hidden = list(home.path()).filter(|path| path.file_name().unwrap().to_string_lossy().starts_with('.'));
    folders.iter().flat_map(|folder| list(folder)).chain(hidden).map(|path| path.display().to_string()).collect()
}
