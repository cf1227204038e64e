//! Every route of the server. A route that is added later is timed with no change here.

use serde_json::{Value, json};

use super::cost::{self, Costs};
use super::history::{History, RARE_WORD};
use crate::start_session;
use crate::support::{Client, field};

/// More ways to use the routes that read. `AGENT` and `ROWS` are the longest sessions.
const READS: &[&str] = &[
    "/",
    "/api/sessions?q=WORD",
    "/api/sessions?q=error",
    "/api/sessions?archived=1",
    "/api/sessions/AGENT/events?last=200",
    "/api/sessions/AGENT/events?after=0",
    "/api/sessions/ROWS/events?last=200",
];

fn body(route: &str, folder: &str) -> Value {
    match route.rsplit('/').next().unwrap() {
        "messages" => json!({"id": live_model::text::new_id(), "text": "hello"}),
        "answer" => json!({"answer": "allow"}),
        "presence" => json!({"visible": true}),
        "shares" => json!({"role": "viewer", "name": "guest"}),
        "{session}" => json!({"title": "renamed"}),
        "keys" => json!({"text": "a"}),
        "trust" if route.contains("{session}") => json!({"trust": "ask"}),
        "trust" => json!({"trust": "ask", "project": folder}),
        _ => json!({}),
    }
}

pub fn measure(history: &History) -> Costs {
    let world = &history.world;
    let (_launcher, running) = start_session(world);
    let (owner, mut spare, mut children) = (world.owner(), history.spare_sessions(), Vec::new());
    let (agent, rows) = (&history.sessions[0], &history.sessions[1]);
    let send = |client: &Client, method: &str, path: &str, body: Value| {
        cost::in_server(world, || client.send(method, path, body).status)
    };
    let mut costs = Costs::new();
    for read in READS {
        let path = read.replace("AGENT", agent).replace("ROWS", rows).replace("WORD", RARE_WORD);
        costs.push((format!("GET {read}"), cost::typical(|| send(&owner, "GET", &path, Value::Null))));
    }
    for (name, session) in [("AGENT", agent), ("ROWS", rows)] {
        let guest = owner.with_token(Some(field(&world.share(session, "viewer"), "token")));
        let path = format!("/api/sessions/{session}/events?last=200");
        let cost = cost::typical(|| send(&guest, "GET", &path, Value::Null));
        costs.push((format!("GET /api/sessions/{name}/events?last=200, masked"), cost));
    }
    for line in world.run(&["live-serve", "--routes"]).ok().lines() {
        let (route, _role) = line.rsplit_once(' ').unwrap();
        let (method, pattern) = route.split_once(' ').unwrap();
        let cost = cost::typical(|| {
            let part = |part: &str| match part {
                "{session}" if route == "DELETE /api/sessions/{session}" => spare.next().unwrap(),
                "{session}" if route.ends_with("/stop") || route.ends_with("/interrupt") => {
                    let (launcher, id) = start_session(world);
                    children.push(launcher);
                    id
                }
                "{session}" if method == "GET" && !route.ends_with("/screen") => agent.clone(),
                "{session}" => running.clone(),
                "{request}" => {
                    world.allow_pending();
                    children.push(world.gated(&running, &["true"]));
                    field(&world.wait_for_request(), "request").into()
                }
                "{access}" => field(&world.share(agent, "viewer"), "id").into(),
                _ => part.replace(['{', '}'], ""),
            };
            let path = Vec::from_iter(pattern.split('/').map(part)).join("/");
            // Routes ignore the parameters that they do not take.
            let path = format!("{path}?path=changed.txt&agent=claude&folder={}", world.project.display());
            send(&owner, method, &path, body(route, world.project.to_str().unwrap()))
        });
        costs.push((route.into(), cost));
    }
    costs
}
