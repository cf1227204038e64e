//! `live allow`, `always` and `deny` with no id.

use crate::support::*;

#[test]
fn each_request_is_shown_and_only_a_yes_answers_it() {
    let world = World::new();
    let (_running, session) = world.idle_session();
    world.try_live(&["allow"]).refused("no request is waiting");
    let mut first = world.gated(&session, &["touch", "first"]);
    world.wait_for_request();
    let mut second = world.gated(&session, &["touch", "second"]);
    world.wait_for_requests(2);

    // With no input, xargs runs its command once with no id.
    for script in ["true | xargs -n1 live allow", "live deny --reason late", "printf '\\nsure\\n' | live allow"] {
        let refused = world.shell(script);
        assert!(refused.code != 0 && refused.stderr.contains("live: nothing was"), "{refused:#?}");
    }
    let terminal = Tmux::bare(&world);
    terminal.run("until test -e go; do sleep 0.05; done; live allow; echo status $?");
    terminal.run("y");
    terminal.wait_for_text("\ny\n");
    world.write("go", "");
    assert!(terminal.wait_for_text("Allow it? [y/N]").contains("touch first"));
    terminal.run("n");
    wait_until("the second question", || terminal.screen().matches("Allow it?").count() == 2);
    assert_eq!(world.pending().len(), 2);
    terminal.run("y");
    terminal.wait_for_text("status 0");
    assert!(second.wait().code == 0 && world.exists("second"));

    let denied = world.run_with_input(&["live", "deny", "--reason", "not today"], "y\n");
    assert!(denied.code == 0 && denied.stderr.contains("touch first"), "{denied:#?}");
    assert!(first.wait().stderr.contains("not today") && !world.exists("first"));

    let mut third = world.gated(&session, &["touch", "third"]);
    world.wait_for_request();
    assert!(world.run_with_input(&["live", "always"], "y\n").stderr.contains("new rule"));
    third.wait().ok();
}
