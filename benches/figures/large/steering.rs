//! The commands and routes that need an agent, or that use something up. Each is timed once, around a session of the
//! real Claude Code. A route's time includes the agent's, where it waits for that.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use live_model::proof::Challenge;
use live_store::Change;
use serde_json::{Value, json};

use super::cost::{self, Cost, Costs};
use super::history::History;
use crate::support::{Agent, Client, World, field, repository};
use crate::terminal::{on_terminal, read_until};
use crate::timed;

struct Run<'a> {
    world: &'a World,
    client: Client,
    costs: Costs,
}

pub fn measure(history: &mut History) -> Costs {
    let world = &mut history.world;
    world.set("PATH", &World::new().env[std::ffi::OsStr::new("PATH")]);
    let _model = world.set_up(Agent::Claude);
    world.shell("git init -q && git -c user.name=a -c user.email=a@localhost commit -q --allow-empty -m first").ok();
    let (_daemon, client) = world.daemon();
    let mut run = Run { world, client, costs: Costs::new() };
    run.an_agent();
    run.a_plain_command();
    run.a_new_device();
    run.costs
}

impl Run<'_> {
    /// `values` fill the route's parameters in order, and one more is its query.
    fn route(&mut self, route: &str, values: &[&str], body: Value) -> Value {
        let ((method, pattern), mut values) = (route.split_once(' ').unwrap(), values.iter().copied());
        let parts = pattern.split('/').map(|part| if part.starts_with('{') { values.next().unwrap() } else { part });
        let path = format!("{}?{}", Vec::from_iter(parts).join("/"), values.next().unwrap_or_default());
        let mut reply = Value::Null;
        let cost = cost::in_server(self.world, || {
            reply = self.client.send(method, &path, body).ok();
            200
        });
        self.costs.push((route.into(), cost));
        reply
    }

    fn command(&mut self, args: &[&str]) {
        let cost = cost::of(self.world, &[&["live"], args].concat(), None, None);
        self.costs.push((format!("live {}", args[0]), cost));
    }

    fn on_terminal_until(&mut self, args: &[&str], text: &str) {
        let mut started = None;
        let time =
            timed(|| read_until(&mut started.insert(on_terminal(self.world, &[&["live"], args].concat())).0, text));
        let (_pty, child) = started.unwrap();
        let mebibytes = crate::footprint::number_after(format!("/proc/{}/status", child.id()), "VmHWM:") / 1024.0;
        self.costs.push((format!("live {}, up to its first screen", args[0]), Cost { time, mebibytes, failure: None }));
    }

    fn an_agent(&mut self) {
        let (world, folder) = (self.world, self.world.project.to_str().unwrap());
        let stop = |id: &str| {
            world.live(&["stop", id]);
            world.wait_for_state(id, "ended");
        };
        let new = json!({ "folder": folder, "agent": "claude", "prompt": "hello" });
        let started = self.route("POST /api/sessions", &[], new);
        let id = field(&started["session"], "id");
        world.wait_for_events(id, "turn_end", 1);
        self.route("GET /api/models", &["agent=claude&wait=20"], Value::Null);
        self.route("POST /api/sessions/{session}/model", &[id], json!({ "name": "sonnet" }));
        self.route("POST /api/sessions/{session}/effort", &[id], json!({ "level": "low" }));
        self.route("POST /api/sessions/{session}/plan", &[id], json!({ "on": true }));
        self.route("POST /api/sessions/{session}/commands", &[id], json!({ "text": "/compact" }));
        self.command(&["model", id, "opus"]);
        self.command(&["effort", id, "high"]);
        stop(id);
        self.route("POST /api/sessions/{session}/resume", &[id], Value::Null);
        stop(id);
        let listed = self.route("GET /api/conversations", &[&format!("agent=claude&folder={folder}")], Value::Null);
        let chosen = json!({ "agent": "claude", "folder": folder, "conversation": listed["conversations"][0]["id"] });
        self.route("POST /api/conversations/resume", &[], chosen);
        stop(id);
        self.on_terminal_until(&["resume", id], Agent::Claude.ready_text());
        self.on_terminal_until(&["attach", id], Agent::Claude.ready_text());
        self.route("POST /api/sessions/{session}/keys", &[id], json!({ "text": "a" }));
        stop(id);
    }

    fn a_plain_command(&mut self) {
        let world = self.world;
        let run = |options: &[&str]| {
            world.live(&[options, &["--", "sh", "-c", "date +%N >> changed.txt"]].concat());
            world.store().all_sessions().unwrap().remove(0).id
        };
        self.command(&["undo", &run(&[]), "--yes"]);
        self.route("POST /api/sessions/{session}/undo", &[&run(&[])], json!({ "id": live_model::text::new_id() }));
        let id = run(&["--worktree"]);
        self.route("POST /api/sessions/{session}/worktree/keep", &[&id], Value::Null);
        let version = self.client.get(&format!("/api/sessions/{id}/worktree"))["worktree"]["version"].take();
        let version = format!("version={}", version.as_str().unwrap());
        self.route("DELETE /api/sessions/{session}/worktree", &[&id, &version], Value::Null);

        let scene = world.scene("waiting");
        let id = &*scene.id;
        scene.add([
            json!({ "kind": "notice", "text": "late", "needs": "timed_out", "update": { "takes_prompts": true } }),
        ]);
        self.route("POST /api/sessions/{session}/retry", &[id], Value::Null);
        self.command(&["retry", id]);
        let message = live_model::text::new_id();
        self.client.post(&format!("/api/sessions/{id}/messages"), json!({ "id": message, "text": "hello" }));
        self.route("DELETE /api/sessions/{session}/messages/{message}", &[id, &message], Value::Null);
        let base64 = live_model::picture::encode(&std::fs::read(repository().join("docs/pictures/page.png")).unwrap());
        scene.store.record(id, vec![Change::Picture { call: "c".into(), subagent: None, base64, at: None }]).unwrap();
        let picture = world.log(id).pop().unwrap();
        self.route("GET /api/sessions/{session}/pictures/{picture}", &[id, field(&picture, "file")], Value::Null);

        world.allow_pending();
        let _gate = world.gated(id, &["make"]);
        world.answer_next("always");
        let rule = world.try_live(&["rules", "--json"]).json().remove(0);
        self.route("DELETE /api/rules/{rule}", &[field(&rule, "id")], Value::Null);
        let questions =
            json!({ "questions": [{ "question": "Which?", "options": [{ "label": "a" }, { "label": "b" }] }] });
        let asking =
            json!({ "hook_event_name": "PermissionRequest", "tool_name": "AskUserQuestion", "tool_input": questions });
        let gate =
            crate::latency::start(world, &crate::support::bin("live-gate"), &["claude"], id, &asking.to_string());
        self.command(&["answer", field(&world.wait_for_request(), "request"), "a"]);
        crate::latency::finish(gate);
    }

    fn a_new_device(&mut self) {
        let link = self.world.live(&["url"]);
        let code = link.trim().split_once("#code=").unwrap().1;
        self.route("POST /api/proof", &[], json!(Challenge::new(code).unwrap().0));
        let signed_in = self.route("POST /api/sign-in", &[], json!({ "code": code }));
        self.client = self.client.with_token(Some(field(&signed_in, "token")));
        // Any public key will do for the device's own, and nothing is sent to it.
        let keys =
            json!({ "p256dh": self.client.get("/api/push")["key"], "auth": BASE64_URL_SAFE_NO_PAD.encode([0; 16]) });
        self.route("POST /api/push", &[], json!({ "endpoint": "http://127.0.0.1:1/", "keys": keys }));
        self.client.send("DELETE", "/api/push", Value::Null).ok();
    }
}
