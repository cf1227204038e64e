//! What reaches the log, and in which order.

use super::{Claude, story};
use crate::support::{Agent, World, field, of_kind, texts, wait_until};

#[test]
fn a_session_is_recorded_once_and_in_order_through_clear_compact_esc_and_errors() {
    let claude = Claude::start("live --no-permissions claude --permission-mode acceptEdits; echo status $?");
    let (world, terminal) = (&claude.world, &claude.terminal);
    claude.prompt("[[think plan]] [[tell First.]] [[write a.txt one]] [[tell First.]] [[run ls absent]] [[think sum]] [[say End.]]");
    let events = claude.turns(1);
    let expected = [
        "prompt",
        "thinking plan",
        "reply First.",
        "call Write",
        "result true",
        "file_diff",
        "reply First.",
        "call Bash",
        "result false",
        "thinking sum",
        "reply End.",
        "turn_end",
    ];
    assert_eq!(story(&events), expected);
    assert!(field(of_kind(&events, "file_diff")[0], "diff").ends_with("@@ -0,0 +1 @@\n+one\n"));
    assert_eq!((of_kind(&events, "usage").len(), of_kind(&events, "model").len()), (3, 1));
    assert!(of_kind(&events, "permission_request").is_empty());
    assert!(field(&world.ls()[0], "title").starts_with("[[think plan]]"));

    terminal.submit("/compact");
    claude.event("notice", "compacted");
    world.wait_for_state(&claude.session, "idle");
    terminal.submit("/clear");
    claude.event("notice", "cleared");
    claude.prompt("[[fail 400 overdrawn]]");
    claude.turns(2);
    claude.event("notice", "overdrawn");
    world.wait_for_state(&claude.session, "idle");

    claude.prompt("[[drip 1]] [[say one\ntwo\nthree\nfour five six seven eight nine ten a b c d e f g h i j k l m n o p q r s t]]");
    wait_until("a streaming reply", || world.store().note(&claude.session, "streaming").unwrap().is_some());
    terminal.keys(&["Escape"]);
    let events = claude.turns(3);
    assert_eq!(world.ls()[0]["state"], "idle");
    let replies = texts(&events, "reply");
    assert!(replies.len() == 4 && replies[3].starts_with("one"), "{replies:?}");

    terminal.submit("/exit");
    terminal.wait_for_text("status 0");
    assert_eq!((world.ls().len(), &world.ls()[0]["state"]), (1, &"ended".into()));
    assert_eq!(texts(&world.log(&claude.session), "reply").len(), 4);
    assert_eq!(std::fs::read_dir(world.live_home.join("run")).unwrap().count(), 0);
}

#[test]
fn a_one_shot_run_is_recorded_and_not_gated_with_or_without_a_transcript() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Claude);
    for persistence in [&[][..], &["--no-session-persistence"]] {
        let printed =
            world.live(&[&["claude", "-p", "[[tell Now.]] [[run echo hi]] [[say finished]]"], persistence].concat());
        assert_eq!(printed, "finished\n");
        let events = world.log(&world.session());
        assert_eq!(story(&events), ["prompt", "reply Now.", "call Bash", "result true", "reply finished", "turn_end"]);
        assert_eq!(events[0]["gated"], false);
    }
    assert!(world.live(&["claude", "--version"]).contains("Claude Code"));
    assert_eq!(world.ls().len(), 2);
}

#[test]
fn a_resumed_conversation_does_not_repeat_its_history() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Claude);
    world.live(&["claude", "-p", "[[say earlier]]"]);
    world.live(&["claude", "-p", "--continue", "[[say later]]"]);
    let expected = ["prompt", "reply earlier", "turn_end", "prompt", "reply later", "turn_end"];
    assert_eq!(story(&world.log(&world.session())), expected);
}
