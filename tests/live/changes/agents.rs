//! Checkpoints of real agents that are not gated, or are cut short. The conformance suite has the usual case.

use super::*;
use crate::conformance::subjects::{CLAUDE, CODEX};
use crate::conformance::{Run, Subject};

const TOLD: &str = "The user undid your earlier changes";

fn two_turns_and_an_undo(world: &World, session: &str, model: &ScriptedModel, prompt: impl Fn(&str)) {
    let turn = |script: &str, last_word: &str| {
        prompt(&format!("{script} [[say {last_word}]]"));
        wait_until("the reply", || {
            world.allow_pending();
            texts(&world.log(session), "reply").contains(&last_word)
        });
        world.wait_for_state(session, "idle");
    };
    world.write("a", "mine\n");
    turn("[[run echo one >> a]]", "first");
    world.write("between", "mine\n");
    turn("[[run rm a]] [[run touch b]]", "second");
    assert_eq!(changed(world, session, &["--turn", "1"]), ["changed a"]);
    assert_eq!(changed(world, session, &["--turn", "2"]), ["deleted a", "added b"]);
    assert_eq!(changed_lines(world, session), ["-mine"]);

    undo(world, session, &[]).ok();
    assert!(world.read("a").unwrap() == "mine\none\n" && world.exists("between") && !world.exists("b"));
    assert_eq!(world.summary(session)["state"], "idle");
    turn("", "third");
    assert_eq!(model.wait_for_text(TOLD).to_string().matches(TOLD).count(), 1);
    assert_eq!(changed(world, session, &["--turn", "3"]), [""; 0]);
    assert!(!world.live_log().contains("checkpoint"), "{}", world.live_log());
}

fn in_a_terminal(subject: &'static Subject, line: &str, prepare: impl FnOnce(&mut World)) {
    let run = Run::start_with(subject, line, prepare);
    // The second turn comes as a viewer's message.
    two_turns_and_an_undo(&run.world, &run.session, &run.model, |text| match text.contains("second") {
        true => _ = run.world.live(&["send", &run.session, text]),
        false => run.terminal.submit(text),
    });
}

#[test]
fn claude_with_drop_in_hooks_that_only_record() {
    in_a_terminal(&CLAUDE, "claude --permission-mode manual --allowedTools Bash", |world| {
        let hooks = world.live(&["hooks", "claude", "--no-permissions"]);
        world.merge_json(world.home.join(".claude/settings.json"), serde_json::from_str(&hooks).unwrap());
    });
}

#[test]
fn codex_ungated() {
    in_a_terminal(&CODEX, "live --no-permissions codex --dangerously-bypass-approvals-and-sandbox", |_| {});
}

#[test]
fn what_the_person_edits_after_a_time_out_or_an_interrupt_is_theirs() {
    let run = Run::start(&CLAUDE, |world| _ = world.set("LIVE_APPROVAL_TIMEOUT", "3"));
    let (world, session) = (&run.world, &run.session);
    let read = |name: &str| format!(r#"[[tool Read {{"file_path": "{}"}} ]]"#, world.write(name, "").display());
    let reads = ["one", "two", "three"].map(read).join(" [[and]] ");
    world.live(&["rules", "add", "allow", "Bash(touch *)"]);
    for (turn, is_interrupted) in [(1, false), (2, true)] {
        world.live(&["send", session, &format!("[[run touch made{turn}]] {reads}")]);
        if is_interrupted {
            wait_until("a request", || !world.pending().is_empty() || of_kind(&run.log(), "turn_end").len() == turn);
            world.try_live(&["interrupt", session]);
        }
        world.wait_for_events(session, "turn_end", turn);
        world.wait_for_state(session, "idle");
        wait_until("the gates to end", || world.processes_named("live-gate").is_empty());
        world.write(format!("mine{turn}"), "");
        assert_eq!(changed(world, session, &[]), [format!("added made{turn}")]);
        undo(world, session, &[]).ok();
    }

    // A call that is allowed just as its turn is interrupted asks for a checkpoint, and never runs.
    live_os::checkpoint::before_call(world.store().home(), session, world.project.to_str());
    wait_until("undo to be possible again", || undo(world, session, &["--redo"]).code == 0);
}

#[test]
fn a_slow_checkpoint_holds_back_the_first_tool_but_not_the_first_screen() {
    let run = Run::start_with(
        &CLAUDE,
        "live --no-permissions claude --permission-mode manual --allowedTools Bash",
        |world| {
            world.write("a", "mine\n");
            let (git, held) = (which::which("git").unwrap(), world.write(world.root.join("held"), ""));
            let (git, held) = (git.display(), held.display());
            let slow = format!(
                "#!/bin/sh\nwhile [ -n \"$GIT_DIR\" ] && [ -e {held} ]; do sleep 0.01; done\nexec {git} \"$@\"\n"
            );
            let slow = world.write_executable(world.root.join("slow/git"), &slow);
            world.prepend_path(slow.parent().unwrap());
        },
    );
    run.prompt("[[run rm a]]", "removed");
    run.world.wait_for_event(&run.session, "tool_call", "rm a");
    assert!(run.world.exists("a"));
    std::fs::remove_file(run.world.root.join("held")).unwrap();
    run.finish_turn("removed");
    assert_eq!(changed(&run.world, &run.session, &[]), ["deleted a"]);
}
