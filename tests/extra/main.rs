//! Tests that need large programs. `make test-extra` installs those and runs these.

#[path = "../live/support/mod.rs"]
mod support;

mod goose;
#[path = "../live/conformance/headless.rs"]
mod headless;
mod ollama;
mod qwen;

/// A model server that `config.json` names, so that `MODEL@desk` reaches it.
fn endpoint_named_desk(world: &support::World) -> support::ScriptedModel {
    let model = support::ScriptedModel::start(world);
    let endpoint = serde_json::json!({"name": "desk", "url": format!("http://127.0.0.1:{}", model.port)});
    world.write(world.live_home.join("config.json"), serde_json::json!({"endpoints": [endpoint]}).to_string());
    model
}
