//! `live-hub`. Each test in `on_both_stores!` runs on SQLite and on a real PostgreSQL.

mod acting;
mod distrust;
mod faults;
mod limits;
mod members;
mod mirror;
mod network;
mod operations;
mod stored;

use serde_json::{Value, json};

use crate::support::*;

macro_rules! on_both_stores {
    ($($module:ident::$name:ident,)*) => {
        mod sqlite {
            $(#[test] fn $name() { super::$module::$name(super::Storage::Sqlite) })*
        }
        mod postgresql {
            $(#[test] fn $name() { super::$module::$name(super::Storage::Postgres) })*
        }
    };
}

on_both_stores! {
    mirror::the_copy_follows_the_log_with_secrets_masked,
    acting::people_act_within_what_the_machine_allows,
    members::a_session_is_its_members_alone_until_it_is_shared,
    distrust::a_machine_that_misbehaves_meets_limits,
    operations::it_reports_expires_and_stops_cleanly,
    faults::a_storm_loses_and_doubles_nothing,
}

const SECRET: &str = concat!("ghp_", "0123456789abcdefghijABCDEFGHIJ012345");

fn list(client: &Client, path: &str, name: &str) -> Vec<Value> {
    client.get(path)[name].as_array().unwrap().clone()
}

fn session_ids(client: &Client) -> Vec<String> {
    list(client, "/api/sessions", "sessions").iter().map(|session| field(session, "id").into()).collect()
}

/// All that the hub has of a session. `None` if it has none, or cannot be reached.
fn copy(client: &Client, session: &str) -> Option<Vec<Value>> {
    let mut events = Vec::new();
    loop {
        let reply = client.try_send("GET", &format!("/api/sessions/{session}/events?after={}", events.len()), &[], b"");
        match reply.ok().filter(|reply| reply.status == 200)?.ok()["events"].as_array().unwrap() {
            page if page.is_empty() => return Some(events),
            page => events.extend(page.iter().cloned()),
        }
    }
}

/// Waits until the hub has the session's whole log, and checks that it is the same log.
#[track_caller]
fn caught_up(machine: &World, client: &Client, session: &str) -> Vec<Value> {
    let outline =
        |events: &[Value]| Vec::from_iter(events.iter().map(|event| json!([event["seq"], event["at"], event["kind"]])));
    wait_for("the hub's copy", || copy(client, session).filter(|copy| outline(copy) == outline(&machine.log(session))))
}

/// Has a command wait at the session's gate, and gives its request as the hub shows it.
#[track_caller]
fn ask(machine: &World, client: &Client, session: &str, command: &[&str]) -> (Running, Value) {
    let gate = machine.gated(session, command);
    let id = machine.wait_for_request()["request"].clone();
    let shown = || list(client, "/api/pending", "requests").into_iter().find(|request| request["request"] == id);
    (gate, wait_for("the request on the hub", shown))
}

fn answer(client: &Client, request: &Value, answer: &str) -> Response {
    client.send("POST", &format!("/api/requests/{}/answer", field(request, "request")), json!({ "answer": answer }))
}

fn wait_until_online(client: &Client, session: &str, online: bool) {
    let path = format!("/api/sessions/{session}/events?last=1");
    wait_until("the machine to come or go", || {
        client
            .try_send("GET", &path, &[], b"")
            .is_ok_and(|reply| reply.status == 200 && reply.ok()["session"]["online"] == online)
    });
}
