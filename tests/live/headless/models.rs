//! Lists of models, endpoints and accounts.

use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::acp::*;
use super::{connect, heard, install_replay, play, replaying};
use crate::support::{Agent, ScriptedModel, World, field};

fn listing(model: &str) -> Vec<Value> {
    opening(json!({"models": {"currentModelId": model, "availableModels": [{"modelId": model, "name": "Label"}]}}))
}

fn ids(models: &[Value]) -> Vec<&str> {
    models.iter().map(|model| field(model, "id")).collect()
}

/// Makes the lists on disk this much older.
fn age(world: &World, minutes: i64) {
    for file in std::fs::read_dir(world.live_home.join("models")).unwrap().flatten() {
        if let Some(mut listing) = world.read(file.path()).and_then(|text| text.parse::<Value>().ok()) {
            listing["at"] = json!(listing["at"].as_i64().unwrap() - minutes * 60_000);
            world.write(file.path(), listing.to_string());
        }
    }
}

/// A server on a free port that gives `body` to every request. It passes on each one's path and key.
fn serve(body: String) -> (String, Receiver<String>) {
    let (server, (tell, asked)) = (tiny_http::Server::http("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}", server.server_addr());
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let key = request.headers().iter().find(|header| header.field.equiv("Authorization")).unwrap();
            let _ = tell.send(format!("{} {}", request.url(), key.value));
            let _ = request.respond(tiny_http::Response::from_string(&body));
        }
    });
    (url, asked)
}

fn configure(world: &World, endpoints: Value) {
    world.write(world.live_home.join("config.json"), json!({"endpoints": endpoints}).to_string());
}

#[test]
fn a_list_is_kept_for_ten_minutes_and_outlasts_a_failure() {
    let world = replaying("goose", &listing("old"));
    let list = || world.try_live(&["models", "goose", "--json"]);
    assert_eq!(list().json(), [json!({"agent": "goose", "id": "old", "label": "Label", "efforts": []})]);
    play(&world, &listing("new"));
    age(&world, 5);
    assert_eq!(ids(&list().json()), ["old"]);
    age(&world, 5);
    assert_eq!(ids(&list().json()), ["new"]);

    play(&world, &[json!({"stderr": "offline"}), json!({"exit": 1})]);
    let stale = world.try_live(&["models", "goose", "--refresh"]);
    assert!(stale.stderr.contains("offline") && stale.ok().contains("goose  new    Label") && world.ls().is_empty());
}

#[test]
fn a_slow_agent_never_blocks_the_picker() {
    let world = replaying("goose", &listing("old"));
    let (mut first, owner) = world.daemon();
    let fresh = owner.get("/api/models?agent=goose&wait=55");
    assert_eq!((&fresh["models"][0]["id"], &fresh["loading"]), (&json!("old"), &json!(false)));
    std::fs::rename(world.live_home.join("models"), world.root.join("aside")).unwrap();
    assert_eq!(owner.get("/api/models?agent=goose"), fresh, "it is kept in memory too");
    std::fs::rename(world.root.join("aside"), world.live_home.join("models")).unwrap();
    first.signal(rustix::process::Signal::KILL);
    first.wait();

    age(&world, 10);
    play(&world, &[awaits("initialize")]);
    let (_second, owner) = world.daemon();
    let stale = owner.get("/api/models?agent=goose");
    assert_eq!((&stale["models"], &stale["loading"]), (&fresh["models"], &json!(true)));
}

#[test]
fn endpoints_are_listed_with_the_agent_for_each_family() {
    let mut world = replaying("goose", &[]);
    install_replay(&mut world, "qwen");
    let models = ["Qwen3-Coder:30b", "gpt-oss", "glm-5", "llama3"].map(|id| json!({"id": id}));
    let (local, asked) = serve(json!({"data": models}).to_string());
    let (keyed, asked_with_key) = serve(json!({"data": [{"id": "gpt-oss"}]}).to_string());
    let endpoints = json!([
        {"name": "ollama", "url": local, "apis": ["chat", "responses", "anthropic"]},
        {"name": "lab", "url": format!("{keyed}/api/v2/"), "key_env": "LAB_KEY"},
        {"name": "broken", "url": serve("<html>".into()).0},
        {"name": "fixed", "url": local, "apis": ["gemini"], "models": ["named"]},
    ]);
    configure(&world, endpoints);
    let listed = world.set("LAB_KEY", "secret").try_live(&["models", "--endpoints", "--json"]);
    assert!(listed.stderr.contains("cannot list the models of broken: its reply is not JSON"), "{listed:?}");
    let rows = listed.json().into_iter().map(|row| format!("{} {}", field(&row, "agent"), field(&row, "id")));
    let expected = "qwen Qwen3-Coder:30b@ollama, codex gpt-oss@ollama, claude glm-5@ollama, opencode llama3@ollama, \
        opencode gpt-oss@lab, gemini named@fixed";
    assert_eq!(rows.collect::<Vec<_>>().join(", "), expected);
    assert_eq!(Vec::from_iter(asked.try_iter()), ["/v1/models Bearer none"]);
    assert_eq!(Vec::from_iter(asked_with_key.try_iter()), ["/api/v2/models Bearer secret"]);

    world.try_live(&["--headless", "--model", "x@lab", "claude"]).refused("none of the APIs of the endpoint lab");
    world.try_live(&["--headless", "--model", "x@nowhere"]).refused("name an agent too");
    world.unset("LAB_KEY").try_live(&["--headless", "--model", "x@lab", "goose"]).refused("its key in LAB_KEY");
    assert!(world.ls().is_empty());
}

#[test]
fn real_agents_take_their_model_from_an_endpoint() {
    let mut world = World::new();
    let (usual, local) = (world.set_up(Agent::Claude), ScriptedModel::start(&world));
    let url = format!("http://127.0.0.1:{}", local.port);
    configure(&world, json!([{"name": "desk", "url": url, "apis": ["chat", "anthropic", "gemini"]}]));
    world.set("GEMINI_CLI_CUSTOM_HEADERS", "X-Key: gateway-secret");
    world.set("ANTHROPIC_CUSTOM_HEADERS", "X-Key: gateway-secret");
    // If the switch held, the conversation would go to the usual model, which stands for the cloud.
    let cloud = json!({
        "CLAUDE_CODE_USE_MANTLE": "1",
        "CLAUDE_CODE_SKIP_MANTLE_AUTH": "1",
        "ANTHROPIC_BEDROCK_MANTLE_BASE_URL": format!("http://127.0.0.1:{}", usual.port),
    });
    world.write(".claude/settings.json", json!({"env": cloud, "apiKeyHelper": "echo gateway-secret"}).to_string());
    for (agent, model) in [(Agent::Claude, "glm-5"), (Agent::OpenCode, "llama3"), (Agent::Gemini, "gemini-own")] {
        world.set_up_with(agent, &usual);
        let (_launcher, session) = connect(&world, &["--headless", "--model", &format!("{model}@desk")]);
        world.live(&["send", &session, "[[say local]]"]);
        world.wait_for_event(&session, "reply", "local");
        assert_eq!(world.ls()[0]["agent"], agent.name());
        let names_it = |request: &Value| request["body"]["model"] == model || field(request, "path").contains(model);
        assert!(local.requests().iter().any(names_it) && usual.requests().is_empty(), "{model}");
        world.live(&["stop", &session]);
    }
    assert!(!json!(local.requests()).to_string().contains("gateway-secret"));

    let on_desk = ["--model", "gemini-own@desk", "gemini"];
    for sign_in in ["oauth-personal", "vertex-ai"] {
        world.write(".gemini/settings.json", json!({"security": {"auth": {"selectedType": sign_in}}}).to_string());
        world.try_live(&[&["--headless"], &on_desk[..]].concat()).refused(sign_in);
    }
    world.write(".gemini/settings.json", "{}");
    world.write(world.home.join(".gemini/settings.json"), "{}");
    world.try_live(&on_desk).refused("no sign-in selected");
}

#[test]
fn accounts_run_side_by_side_and_a_resume_keeps_its_own() {
    let world = replaying("goose", &[opening(json!({})), ends_turn()].concat());
    world.write(world.live_home.join("config.json"), r#"{"accounts": {"goose": {"work": "~/work"}}}"#);
    world.try_live(&["--headless", "--account", "../up", "goose"]).refused("is not an account name");
    world.try_live(&["--account", "work", "cat"]).refused("no way to give this command an account");
    world.try_live(&["models", "goose", "--account", "typo"]).refused("goose has no account typo");
    let _personal = connect(&world, &["--headless", "--account", "personal", "goose"]);
    let (mut work, session) = connect(&world, &["--headless", "--account", "work", "goose"]);
    world.live(&["send", &session, "go"]);
    world.wait_for_events(&session, "turn_end", 1);
    world.live(&["stop", &session]);
    work.wait().ok();
    play(&world, &greeting());
    let _resumed = connect(&world, &["resume", &session]);

    let homes: Vec<_> = heard(&world).iter().filter_map(|start| start["env"].get("GOOSE_PATH_ROOT").cloned()).collect();
    let (personal, work) = (world.live_home.join("accounts/goose/personal"), world.home.join("work"));
    assert_eq!(json!(homes), json!([personal, work, work]));
    let offered = world.owner().get("/api/start")["agents"].take();
    let goose = offered.as_array().unwrap().iter().find(|agent| agent["name"] == "goose").unwrap();
    assert_eq!(goose["accounts"], json!(["personal", "work"]));
}
