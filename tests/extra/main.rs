//! Tests that need large programs. `make test-extra` installs those and runs these.

#[path = "../live/support/mod.rs"]
mod support;

#[path = "../live/conformance/suite/mod.rs"]
mod conformance;
mod conversations;
mod goose;
mod ntfy;
mod ollama;
mod pi;
mod qwen;

use conformance::headless;

/// A model server that `config.json` names, so that `MODEL@desk` reaches it.
fn endpoint_named_desk(world: &support::World) -> support::ScriptedModel {
    let model = support::ScriptedModel::start(world);
    let endpoint = serde_json::json!({"name": "desk", "url": format!("http://127.0.0.1:{}", model.port)});
    world.write(world.live_home.join("config.json"), serde_json::json!({"endpoints": [endpoint]}).to_string());
    model
}

/// Takes a turn with the usual provider, resumes with `MODEL@desk`, and checks that nothing crosses between the two.
fn moved_to_desk(mut session: headless::Session, desk: &support::ScriptedModel, model: &str) -> headless::Session {
    session.send("[[say before]]");
    session.finish_turn("before");
    session.world.live(&["stop", &session.id]);
    session.launcher.wait().ok();
    session.launcher = session.world.spawn(&["live", "resume", &session.id, "--model", &format!("{model}@desk")]);
    session.launcher.wait_for_text("agent connected");
    session.send("in private [[say after]]");
    session.finish_turn("after");
    assert!(desk.was_asked_as(model, "in private") && session.model.request_with("in private").is_none());
    for request in desk.requests() {
        let headers = request["headers"].to_string();
        assert!(headers.contains("Bearer none") && !headers.contains("gateway-secret"), "{headers}");
    }
    session
}

#[test]
fn skipping_the_prompts_edits_nothing_in_plan_mode() {
    for (agent, set_up) in [("qwen", support::World::set_up_qwen as fn(&mut _) -> _), ("goose", goose::set_up)] {
        let mut world = support::World::new();
        let model = set_up(&mut world);
        let words = ["live", "--headless", "--plan", "--skip-permissions", agent];
        let session = headless::Session::start(world, model, &words);
        let path = session.path("too-early");
        session.send(&format!("[[write {} x]] [[run touch too-early]] [[say the-plan]]", path.display()));
        assert_eq!(session.world.wait_for_request()["kind"], "plan", "{agent}");
        assert!(!path.exists(), "{agent}");
    }
}
