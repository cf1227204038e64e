//! What the gate looks at in a tool call.

use super::*;

const UNREADABLE: &str = "too long or tangled for live to check";

/// The request that Claude's gate makes of a call, which nobody answers.
#[track_caller]
fn request(world: &World, scene: &Scene, tool: &str, input: Value) -> Value {
    let call = json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_use_id": live_model::text::new_id(),
        "tool_input": input, "cwd": world.project});
    world.write("call", call.to_string());
    let seq = scene.store.session(&scene.id).unwrap().last_seq;
    assert!(denial(capped(world, "LIVE_APPROVAL_TIMEOUT=0.01 live-gate claude < call")).contains("nobody answered"));
    let added = json!(scene.store.events(&scene.id, live_store::Page::After(seq)).unwrap());
    of_kind(added.as_array().unwrap(), "permission_request")[0].clone()
}

#[test]
fn a_command_too_long_or_deep_to_check_is_high_risk_and_shown_whole() {
    let (world, scene) = in_a_scene();
    let long = |bytes: usize| format!("echo {}", "x".repeat(bytes - "echo ".len()));
    let deep = |levels| format!("{}true{}", "( ".repeat(levels), " )".repeat(levels));
    let scripts = |count| "sh -c true; ".repeat(count);
    let pipes = |count| format!("true{}", " | true".repeat(count));
    let within = [long(256 << 10), deep(190), scripts(32), pipes(200)];
    let past = [long((256 << 10) + 1), deep(200), scripts(33), pipes(2001)];
    for (command, checked) in [within.map(|command| (command, true)), past.map(|command| (command, false))].concat() {
        let request = request(&world, &scene, "Bash", json!({"command": command}));
        assert_eq!((&request["high_risk"], request["risks"][0] == UNREADABLE), (&json!(!checked), !checked));
        assert!(request["action"]["command"] == command);
    }
}

#[test]
fn an_edit_of_a_large_file_is_shown_without_the_lines_around_it() {
    let (world, scene) = in_a_scene();
    let file = std::fs::File::options().write(true).open(world.write("file", "around\nold\n\n\n\n\n")).unwrap();
    for (bytes, surrounded) in [(8 << 20, true), (1 << 30, false)] {
        file.set_len(bytes).unwrap();
        let request =
            request(&world, &scene, "Edit", json!({"file_path": "file", "old_string": "old", "new_string": "new"}));
        let diff = field(&request["action"]["files"][0], "diff");
        assert!(diff.contains("-old") && diff.contains("+new") && diff.contains("around") == surrounded, "{diff}");
    }
}

#[test]
fn a_short_command_that_is_costly_to_check_is_high_risk() {
    let (world, scene) = in_a_scene();
    for command in ["cd a;".repeat(50_000), "${".repeat(100_000), "a|".repeat(100_000)] {
        assert_eq!(request(&world, &scene, "Bash", json!({"command": command}))["risks"], json!([UNREADABLE]));
    }
}

#[test]
fn a_long_path_and_a_replacement_that_multiplies_are_asked_about() {
    let (world, scene) = in_a_scene();
    request(&world, &scene, "Read", json!({"file_path": "a/".repeat(100_000)}));
    world.write("file", "a\n".repeat(50_000));
    let edit = json!({"file_path": "file", "old_string": "a", "new_string": "b".repeat(50_000), "replace_all": true});
    assert!(field(&request(&world, &scene, "Edit", edit)["action"]["files"][0], "diff").len() < 100_000);
}

#[test]
fn an_edit_whose_shortest_diff_is_costly_gets_a_correct_one() {
    let (world, scene) = in_a_scene();
    let mut random = fastrand::Rng::with_seed(1);
    let [old, new] = [(); 2].map(|()| String::from_iter((0..200_000).map(|_| format!("{}\n", random.u16(..500)))));
    world.write("file", &old);
    let request = request(&world, &scene, "Edit", json!({"file_path": "file", "old_string": old, "new_string": new}));
    world.write("diff", field(&request["action"]["files"][0], "diff"));
    world.shell("git apply -p0 diff").ok();
    assert!(world.read("file") == Some(new));
}

#[test]
fn a_glob_with_too_many_files_to_look_through_asks_and_a_long_pattern_is_refused() {
    let world = World::new();
    world.try_live(&["rules", "add", "deny", &format!("Bash({})", "x".repeat(4096))]).refused("at most 4,096 bytes");
    world.live(&["rules", "add", "deny", "Read(*.secret)"]);
    world.live(&["rules", "add", "allow", "Bash(lint *)"]);
    let verdict = || world.try_live(&["check", "--json", "--", "lint many/9*"]).json().remove(0)["verdict"].take();
    let first = world.write("many/90000", "");
    assert_eq!(verdict(), "allow");
    (0..50_000).for_each(|name| std::fs::hard_link(&first, first.with_file_name(format!("0{name}"))).unwrap());
    assert_eq!(verdict(), "ask");
}
