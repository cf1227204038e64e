//! Hook payloads, lines and transcripts.

use super::*;

fn nested_call(levels: usize) -> String {
    let input = format!(r#"{{"deep": {}{}}}"#, "[".repeat(levels), "]".repeat(levels));
    format!(r#"{{"hook_event_name": "PreToolUse", "tool_name": "mcp__x", "tool_use_id": "1", "tool_input": {input}}}"#)
}

#[test]
fn an_endless_payload_is_denied_and_harms_no_run() {
    let (world, scene) = in_a_scene();
    assert!(denial(capped(&world, "live-gate claude < /dev/zero")).contains("larger than 64 MiB"));
    assert_eq!(capped(&world, "live-hook claude < /dev/zero").ok(), "");
    world.wait_for_event(&scene.id, "notice", "larger than 64 MiB");
}

#[test]
fn an_overlong_line_is_named_and_the_next_is_read() {
    let (world, scene) = in_a_scene();
    let next = r#"{"kind": "notice", "text": "next"}"#;
    capped(&world, &format!("({GIGABYTE}; echo; echo '{next}') | live emit"))
        .refused("line 1: a line is longer than 64 MiB");
    assert_eq!(texts(&world.log(&scene.id), "notice"), ["next"]);
}

#[test]
fn deep_nesting_is_shown_as_text_and_deeper_is_denied() {
    let (mut world, scene) = in_a_scene();
    world.write("deeper", nested_call(1_000_000));
    assert!(denial(capped(&world, "live-gate claude < deeper")).contains("recursion limit"));

    world.write("deep", nested_call(125));
    let mut gate = world.spawn(&["sh", "-c", "exec live-gate claude < deep"]);
    let request = world.wait_for_request();
    assert_eq!(field(&request, "input").matches('[').count(), 125);
    gate.signal(rustix::process::Signal::TERM);
    denial(gate.wait());
    let page = world.unset("LIVE_SESSION").owner().get(&format!("/api/sessions/{}/events?after=0", scene.id));
    assert_eq!(page["events"][1]["kind"], "tool_call");
}

#[test]
fn long_output_loses_its_middle() {
    let (world, scene) = in_a_scene();
    let call = json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_use_id": "1",
        "tool_response": format!("start{}end", "x".repeat(4 << 20))});
    world.write("call", call.to_string());
    capped(&world, "live-hook claude < call").ok();
    let half = |word: &str| "x".repeat((32 << 10) - word.len());
    let kept = format!("start{}\n[… 4128776 bytes left out by live …]\n{}end", half("start"), half("end"));
    assert!(texts(&world.log(&scene.id), "tool_result") == [kept]);
}

#[test]
fn a_transcript_is_read_past_an_overlong_line_and_never_from_a_device() {
    let world = World::new();
    sparse_file(&world, "rollout", 600 << 20);
    world.write("real", format!("\n{}", capture("codex/rollout.jsonl")));
    let read = capped(&world, "cat real >> rollout; live-tail-rollout rollout");
    assert!(read.stderr.contains("longer than 64 MiB") && read.stdout.contains(r#""reply""#), "{read:?}");
    capped(&world, "live-tail-rollout --follow /dev/zero").refused("not a regular file");
}

#[test]
fn half_an_emoji_loses_no_payload() {
    let (world, scene) = in_a_scene();
    world.write("prompt", r#"{"hook_event_name": "UserPromptSubmit", "prompt": "cut \ud83d"}"#);
    capped(&world, "live-hook claude < prompt").ok();
    assert_eq!(texts(&world.log(&scene.id), "prompt"), ["cut \u{fffd}"]);
}
