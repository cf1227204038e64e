//! What is particular to a headless Claude Code. The rest is in the conformance suite.

use serde_json::json;

use super::connect;
use crate::support::{Agent, World, field};

#[test]
fn its_effort_is_set_and_its_question_answered() {
    let mut world = World::new();
    let model = world.set_up(Agent::Claude);
    let (_claude, session) = connect(&world, &["--headless", "--effort", "high", "claude"]);
    world.try_live(&["effort", &session, "endless"]).refused("claude takes the efforts low, medium");
    world.live(&["effort", &session, "low"]);
    let options = ["Red", "Blue"].map(|label| json!({"label": label, "description": "a colour"}));
    let question = json!({"question": "Which?", "header": "Colour", "multiSelect": false, "options": options});
    world.live(&["send", &session, &format!("[[tool AskUserQuestion {} ]]", json!({"questions": [question]}))]);
    world.live(&["answer", field(&world.wait_for_request(), "request"), "Sea green"]);
    assert_eq!(model.wait_for_text("Sea green")["output_config"]["effort"], "low");
    world.wait_for_events(&session, "turn_end", 1);
    assert!(world.live(&["handoff", &session]).contains("Answer: Sea green"));
}
