//! Runs with less than the whole wiring, and drop-in hooks.

use super::{LACKS_ON_FAILURE, escalate, quit, start, wrap_codex};
use crate::support::{Agent, World, kinds, of_kind};

#[test]
fn exec_is_recorded_ungated_and_other_subcommands_pass_through() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Codex);
    assert!(world.live(&["codex", "--version"]).starts_with("codex-cli "));
    world.try_live(&["codex", "--disable=hooks"]).refused("`--disable=hooks` would let Codex around the gate");
    world.try_live(&["codex", "resume", "-c", "hooks.PreToolUse=[]"]).refused("around the gate");
    assert!(world.ls().is_empty());

    for (flag, file) in [("--skip-git-repo-check", "kept"), ("--ephemeral", "unkept")] {
        let prompt = format!("[[run touch {file}]] [[say once]]");
        assert_eq!(world.live(&["codex", "exec", "-c", "model=gpt-5.5", flag, &prompt]), "once\n");
        let log = world.log(&world.session());
        let mut kinds = kinds(&log);
        kinds.retain(|kind| !["usage", "model"].contains(kind));
        assert_eq!(kinds, ["session_start", "prompt", "tool_call", "tool_result", "reply", "turn_end", "session_end"]);
        assert!(world.exists(file) && log[0]["gated"] == false);
    }
}

#[test]
fn the_named_switches_turn_the_gate_off() {
    for line in ["live codex -anever", "LIVE_CODEX_PERMS=0 live codex"] {
        let run = start(&format!("{line} '[[run touch made]] [[say free]]'"), |_| {});
        run.finish_turn("free");
        assert!(run.world.exists("made") && run.log()[0]["gated"] == false, "{line}");
    }
}

#[test]
fn a_codex_that_cannot_fail_closed_keeps_its_own_prompts() {
    let run = start("live codex", |world| wrap_codex(world, LACKS_ON_FAILURE));
    run.world.wait_for_event(&run.session, "notice", "own prompts approve tools this run");
    assert_eq!(run.log()[0]["gated"], false);
    run.prompt(&escalate("asked"), "unsaid");
    run.terminal.wait_for_text("Would you like to run");
    run.world.wait_for_event(&run.session, "tool_call", ".git/asked");
    assert!(run.world.pending().is_empty() && !run.world.exists(".git/asked"));
}

#[test]
fn with_no_private_server_the_gate_holds_and_messages_wait_for_a_step() {
    let no_listen = r#"[[ $* == *--listen* ]] && { echo "error: unexpected argument '--listen'" >&2; exit 2; }"#;
    let run = start("live codex", |world| wrap_codex(world, no_listen));
    let world = &run.world;
    world.wait_for_event(&run.session, "notice", "unexpected argument '--listen'");

    run.prompt("[[run touch gated]] [[tool mcp__liveshortly__poll_viewer_messages {}]]", "polled");
    world.wait_for_request();
    world.live(&["send", &run.session, "at-a-boundary"]);
    world.answer_next("allow");
    run.finish_turn("polled");
    assert_eq!(run.model.wait_for_text("[owner] at-a-boundary").to_string().matches("at-a-boundary").count(), 1);
    world.wait_for_event(&run.session, "tool_result", "No new messages");
    let log = run.log();
    assert!(["permission_request", "message_delivered"].iter().all(|kind| of_kind(&log, kind).len() == 1));

    run.prompt("[[run touch never]]", "unsaid");
    let request = world.wait_for_request();
    world.live(&["interrupt", &run.session]);
    assert_eq!(world.answer_to(&request)["answer"], "withdrawn");
    world.wait_for_event(&run.session, "notice", "Interrupted");
    world.try_live(&["model", &run.session, "gpt-5.5"]).refused("/model");
}

#[test]
fn drop_in_hooks_stand_back_under_the_launcher() {
    let run = start("live codex", |world| {
        world.live(&["hooks", "codex", "--install"]);
    });
    let world = &run.world;
    run.prompt("[[run touch launched]]", "once");
    world.answer_next("allow");
    run.finish_turn("once");
    quit(&run);
    assert_eq!((world.ls().len(), of_kind(&run.log(), "permission_request").len()), (1, 1));
}

#[test]
fn drop_in_hooks_with_agent_rules_ask_only_where_codex_would() {
    let line = format!("codex --no-daemon '[[run touch free]] {} [[say ruled]]'", escalate("asked"));
    let run = start(&line, |world| {
        let config = world.home.join(".codex/config.toml");
        let (own, added) = (world.read(&config).unwrap(), world.live(&["hooks", "codex", "--agent-rules"]));
        world.write(config, own + &added);
    });
    assert_eq!(run.world.answer_next("allow")["summary"], "touch .git/asked");
    run.finish_turn("ruled");
    assert!(run.world.exists("free") && run.world.exists(".git/asked"));
    assert!(run.world.live(&["info", &run.session]).contains("the agent's own rules"));
}

#[test]
fn a_feature_flag_after_a_subcommand_does_not_give_commands_a_terminal() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Codex);
    // With the flags that `live` puts in front, Codex lists its features where it would have resumed.
    wrap_codex(&mut world, r#"[[ $* == *resume* ]] && set -- "${@:1:$#-4}" features list "${@: -2}""#);
    let listed = world.live(&["codex", "resume", "--no-daemon", "--disable", "goals"]);
    let feature = listed.lines().find(|line| line.starts_with("unified_exec_tty"));
    assert!(feature.is_some_and(|line| line.trim_end().ends_with("false")), "{listed}");
}
