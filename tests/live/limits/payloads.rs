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

#[test]
fn a_crowd_of_tiny_objects_is_kept_as_text_in_little_memory() {
    let (world, scene) = in_a_scene();
    // Parsed, one copy of this would be above the cap.
    let crowd = format!("[{}0]", r#"{"a":1},"#.repeat(1_000_000));
    let call = |event: &str, tool: &str| {
        let input = format!(r#"{{"command": "ls", "rows": {crowd}}}"#);
        let ids = format!(r#""hook_event_name": "{event}", "tool_name": "{tool}", "tool_use_id": "{event}{tool}""#);
        world.write("call", format!(r#"{{{ids}, "tool_input": {input}}}"#));
    };
    call("PostToolUse", "mcp__x__y");
    capped(&world, "live-hook claude < call").ok();
    let line =
        format!(r#"{{"kind": "tool_call", "call": "c", "tool": "t", "summary": "", "input": {{"rows": {crowd}}}}}"#);
    world.write("line", line);
    capped(&world, "live emit < line").ok();
    call("PreToolUse", "mcp__x__y");
    let mut gate = spawn_capped(&world, "live-gate claude < call");
    let request = wait_for("a request", || scene.store.open_request_ids(&scene.id).unwrap().pop());
    capped(&world, &format!("unset LIVE_SESSION; live allow {request}")).ok();
    assert_eq!(gate.wait().json()[0]["hookSpecificOutput"]["permissionDecision"], "allow");
    let calls = scene.store.events_of_kind(&scene.id, live_store::Page::After(0), Some("tool_call")).unwrap();
    assert!(json!(calls[0])["input"]["rows"]["live_json_text"] == crowd);

    // What a command or an edit does is read from its input, so all of that must be parsed.
    call("PreToolUse", "Bash");
    assert!(denial(capped(&world, "live-gate claude < call")).contains("too many small JSON values"));
}
