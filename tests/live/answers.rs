//! Answering requests from the command line.

use crate::support::*;

#[test]
fn an_allowed_command_runs_and_a_denied_one_does_not() {
    let world = World::new();
    let terminal = Tmux::inside(&world);
    terminal.run("live-gate -- touch allowed; live-gate -- touch denied; echo status $?");
    let first = world.answer_next("allow");
    world.wait_for_file("allowed");
    world.try_live(&["deny", field(&first, "request")]).refused("settled already: allowed by owner");
    world.live(&["deny", &field(&world.wait_for_request(), "request")[..8], "--reason", "not today"]);
    terminal.wait_for_text("status 77");
    assert!(terminal.screen().contains("Denied by owner: not today") && !world.exists("denied"));
}

#[test]
fn always_shows_the_rule_that_it_makes_and_rules_rm_takes_it_back() {
    let world = World::new();
    let (first, second) = (world.scene("first"), world.scene("second"));
    let mut asking = world.gated(&first.id, &["git", "status"]);
    let request = world.wait_for_request();
    let id = &field(&request, "request")[..8];
    let offer = format!("live always {id} --offer 2  for `git status` with its usual options");
    let pending = world.live(&["pending"]);
    assert!(
        pending.contains(&offer) && pending.contains("lasts for this session, unless you add --project"),
        "{pending}"
    );
    world.try_live(&["always", id, "--offer", "3"]).refused("offers no such rule");
    let made = world.try_live(&["always", id, "--offer", "2", "--project"]);
    assert!(made.stderr.contains("new rule for this project: `git status` with its usual options"), "{made:?}");
    asking.wait().ok();
    world.gated(&second.id, &["git", "status", "--short"]).wait().ok();

    let rule = world.try_live(&["rules", "--json"]).json().remove(0);
    assert!(world.live(&["rules"]).contains(&format!("{}  project ", &field(&rule, "id")[..8])));
    world.live(&["rules", "rm", &field(&rule, "id")[..8]]);
    assert_eq!(world.live(&["rules"]), "");
    let mut asking = world.gated(&second.id, &["git", "status"]);
    world.answer_next("deny");
    assert_eq!(asking.wait().code, 77);
}

#[test]
fn pending_follow_prints_each_open_request_once_and_none_that_a_rule_settled() {
    let world = World::new();
    let scene = world.scene("policy");
    let mut first = world.gated(&scene.id, &["echo", "first"]);
    let open = world.wait_for_request();
    let follower = world.spawn(&["live", "pending", "--json", "--follow"]);
    follower.wait_for_text("echo first");
    let _second = world.gated(&scene.id, &["echo", "second"]);
    follower.wait_for_text("echo second");
    world.live(&["always", field(&open, "request")]);
    first.wait().ok();
    world.gated(&scene.id, &["echo", "first"]).wait().ok();
    let _last = world.gated(&scene.id, &["echo", "last"]);
    wait_until("the last request", || follower.stdout().ends_with('\n') && follower.stdout().contains("echo last"));
    let printed = json_lines(&follower.stdout());
    let summaries: Vec<_> = printed.iter().map(|request| field(request, "summary")).collect();
    assert_eq!(summaries, ["echo first", "echo second", "echo last"]);
}

#[test]
fn pending_shows_all_of_a_long_command_with_its_escapes_made_visible() {
    let world = World::new();
    let scene = world.scene("long");
    let script = format!("{}\x1b[2Kthe end", "a line\n".repeat(500));
    let _asking = world.gated(&scene.id, &["echo", &script]);
    world.wait_for_request();
    let shown = world.live(&["pending"]);
    assert_eq!(shown.matches("  │ a line\n").count(), 499);
    assert!(shown.contains("│ <U+001B>[2Kthe end") && !shown.contains('\x1b'), "{shown}");
}

#[test]
fn one_bad_id_does_not_keep_the_other_requests_from_their_answer() {
    let world = World::new();
    let scene = world.scene("several");
    let mut asking = world.gated(&scene.id, &["true"]);
    let request = world.wait_for_request();
    let answered = world.try_live(&["allow", "nothing", field(&request, "request")]);
    assert!(answered.code == 1 && answered.stderr.contains("live: no request matches nothing\n"), "{answered:?}");
    world.try_live(&["allow", field(&world.ls()[0], "id")]).refused("that is a session's id");
    asking.wait().ok();
}

#[test]
fn words_after_the_ids_are_a_denials_reason_and_stop_an_allow() {
    let world = World::new();
    let scene = world.scene("words");
    let asking = [world.gated(&scene.id, &["true"]), world.gated(&scene.id, &["false"])];
    let open = world.wait_for_requests(2);
    let [first, second] = [0, 1].map(|index| &field(&open[index], "request")[..6]);
    world.try_live(&["allow", first, "only", "in", "staging"]).refused("nothing was allowed");
    let short = &first[..1];
    world.live(&["deny", first, second, short, "use", "staging"]);
    for mut gate in asking {
        assert!(gate.wait().stderr.contains(&format!("Denied by owner: {short} use staging")));
    }
}

#[test]
fn a_gated_session_cannot_answer_or_delete() {
    let mut world = World::new();
    let scene = world.scene("gated");
    let _asking = world.gated(&scene.id, &["true"]);
    let request = world.wait_for_request();
    let id = field(&request, "request");
    world.set("LIVE_SESSION", &scene.id);
    let commands: [&[&str]; 6] =
        [&["allow", id], &["always", id], &["deny", id], &["answer", id, "x"], &["rm", "0"], &["rules", "rm", "0"]];
    for command in commands {
        world.try_live(command).refused("inside a gated session");
    }
    assert_eq!(world.pending(), [request]);
}
