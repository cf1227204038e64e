//! Exchanges with the real Gemini CLI, OpenCode and Claude Code: replayed, and garbled.

use std::ops::Range;

use serde_json::{Value, json};

use super::{acp, connect, heard, play, replaying};
use crate::fuzz;
use crate::support::{World, assert_golden_text, capture, field, json_lines};

/// The fields that are the same in every run.
const STABLE: [&str; 12] = [
    "text",
    "tool",
    "summary",
    "input",
    "action",
    "answer",
    "ok",
    "path",
    "diff",
    "model",
    "input_tokens",
    "output_tokens",
];

fn steps_of(name: &str, parts: &[Range<usize>]) -> Vec<Value> {
    let steps = json_lines(&capture(&format!("{name}.jsonl")));
    parts.iter().flat_map(|part| steps[part.clone()].to_vec()).collect()
}

/// Takes a turn for each list of things to do about its requests.
fn take_turns(world: &World, session: &str, turns: &[&[&str]]) {
    let before = world.log(session).iter().filter(|event| event["kind"] == "turn_end").count();
    for (index, answers) in turns.iter().enumerate() {
        world.live(&["send", session, "go on"]);
        for &answer in *answers {
            let request = world.wait_for_request();
            world.live(&[answer, if answer == "interrupt" { session } else { field(&request, "request") }]);
            world.answer_to(&request);
        }
        world.wait_for_events(session, "turn_end", before + index + 1);
    }
}

#[track_caller]
fn assert_golden(name: &str, world: &World, session: &str) {
    let mut actual = String::new();
    // A withdrawal races the agent's own word that it has stopped, and timing decides whether an update is an event.
    for event in
        world.log(session).iter().filter(|event| event["answer"] != "withdrawn" && event["kind"] != "session_update")
    {
        let fields = STABLE.iter().filter_map(|name| Some(format!(" {name}={}", event.get(name)?)));
        actual += &format!("{}{}\n", field(event, "kind"), String::from_iter(fields));
    }
    assert_golden_text(&format!("{name}.golden.txt"), &actual);
}

/// `first` and `loaded` are the parts of the capture to play before and after a resume.
fn replay_acp(agent: &str, first: &[Range<usize>], loaded: Range<usize>) {
    let name = format!("acp/{agent}");
    let steps = steps_of(&name, first);
    let world = replaying(agent, &steps);
    // The stand-in cannot be made to ask, and need not be.
    let (mut launcher, session) = connect(&world, &["--headless", "--agent-rules", agent]);
    take_turns(&world, &session, &[&["allow"], &["allow"], &["deny"], &["interrupt"]]);
    world.live(&["stop", &session]);
    launcher.wait().ok();
    let outcomes = |messages: Vec<&Value>| -> Vec<Value> {
        messages.into_iter().filter_map(|message| message["result"].get("outcome").cloned()).collect()
    };
    assert_eq!(outcomes(heard(&world).iter().collect()), outcomes(steps.iter().map(|step| &step["message"]).collect()));

    let mut steps = steps_of(&name, &[loaded]);
    // It stands for `session/resume` too, which an agent that offers it is sent.
    if steps[1].to_string().contains(r#""resume":{}"#) {
        steps[2]["message"]["method"] = "session/resume".into();
    }
    play(&world, &steps);
    let _launcher = connect(&world, &["resume", "--agent-rules", &session]);
    take_turns(&world, &session, &[&[]]);
    assert_golden(&name, &world, &session);
}

#[test]
fn gemini() {
    replay_acp("gemini", &[0..32, 50..58], 101..160);
}

#[test]
fn opencode() {
    replay_acp("opencode", &[0..34, 50..59], 114..163);
}

#[test]
fn claude() {
    let mut steps = steps_of("claude/stream-json", &[0..25, 30..44, 46..62]);
    let world = replaying("claude", &[]);
    for step in steps.iter_mut().filter(|step| step["message"]["cwd"].is_string()) {
        step["message"]["cwd"] = json!(world.project);
    }
    play(&world, &steps);
    let (_launcher, session) = connect(&world, &["--headless", "--agent-rules", "claude"]);
    take_turns(&world, &session, &[&["allow", "deny"], &["interrupt"], &[]]);
    assert_golden("claude/stream-json", &world, &session);
}

/// Plays mutants of `samples` in turns that end with `ending`, and then `last_word`, which says "survived".
fn survives(agent: &str, opening: Vec<Value>, samples: &[Value], ending: &[Value], last_word: Value) {
    let mutants = Vec::from_iter(fuzz::rounds().map(|mut random| json!({"print": fuzz::mutant(&mut random, samples)})));
    // Between turns the stand-in reads its input, which would otherwise fill up.
    let turns = Vec::from_iter(mutants.chunks(250).map(|turn| [turn, ending].concat()));
    let world = replaying(agent, &[opening, turns.concat(), vec![last_word], ending.into()].concat());
    let (_launcher, session) = connect(&world, &["--headless", "--skip-permissions", agent]);
    (0..=turns.len()).for_each(|_| drop(world.live(&["send", &session, "go on"])));
    world.wait_for_event(&session, "reply", "survived");
    assert!(!world.live_log().contains("cannot record"));
}

#[test]
fn garbled_acp_messages_do_not_end_a_session() {
    let steps = [steps_of("acp/gemini", &[0..58, 84..94]), steps_of("acp/opencode", &[0..58, 90..109])].concat();
    let sent = steps.into_iter().filter(|step| step["from"] == "agent").map(|mut step| step["message"].take());
    let mut samples = Vec::from_iter(sent.filter(|message| message["method"].is_string()));
    samples.iter_mut().for_each(|message| message["params"]["sessionId"] = "one".into());
    survives("gemini", acp::opening(json!({})), &samples, &acp::ends_turn(), acp::says("survived"));
}

#[test]
fn garbled_stream_json_does_not_end_a_session() {
    let steps = steps_of("claude/stream-json", &[0..5, 5..62]);
    let samples = steps.iter().filter(|step| step["from"] == "claude").map(|step| step["message"].clone());
    let ending = [json!({"print": {"type": "result"}}), steps[4].clone()];
    let reply = json!({"print": {"type": "assistant", "message": {"content": [{"type": "text", "text": "survived"}]}}});
    survives("claude", steps[..5].into(), &Vec::from_iter(samples), &ending, reply);
}
