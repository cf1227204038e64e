//! The real agents in worktrees: ours, and those that they make themselves.

use serde_json::json;

use super::{commit, folder};
use crate::conformance::Run;
use crate::conformance::headless::Session;
use crate::conformance::subjects::{CLAUDE, CODEX, GEMINI};
use crate::support::{Agent, World, field, texts, wait_until};

/// Has the agent make a file, and checks that it lands in the session's worktree alone.
fn works_in_its_worktree(run: &Run, name: &str) {
    run.prompt(&format!("[[run touch {name}]]"), name);
    assert_eq!(run.world.answer_next("allow")["high_risk"], false);
    run.finish_turn(name);
    let session = run.world.summary(&run.session);
    assert_eq!(session["worktree"], json!({"main": run.world.project}));
    assert!(folder(&session).join(name).exists() && !run.world.exists(name) && session["gated"] == true);
    assert!(run.world.live(&["diff", &run.session]).contains(&format!("diff --git a/{name} b/{name}")));
}

#[test]
fn claude_runs_in_our_worktree_under_the_users_local_denials_and_resumes_after_its_removal() {
    let run = Run::start_with(&CLAUDE, "live --worktree='fix café' claude", |world| {
        commit(world);
        world.write(".claude/settings.local.json", r#"{"permissions": {"deny": ["Bash(mkdir *)"]}}"#);
    });
    works_in_its_worktree(&run, "first");
    run.prompt("[[run mkdir denied]]", "tried");
    wait_until("the denial", || {
        run.world.allow_pending();
        texts(&run.log(), "reply").contains(&"tried")
    });
    assert!(!folder(&run.world.summary(&run.session)).join("denied").exists());
    run.finish_turn("tried");
    run.terminal.submit("/exit");
    run.terminal.wait_for_text("Remove the worktree?");
    run.terminal.keys(&["y", "Enter"]);
    run.terminal.wait_for_text("Removed the worktree and its branch fix-café");
    run.terminal.run(&format!("clear; live resume {}", run.session));
    run.terminal.wait_for_text(CLAUDE.ready);
    works_in_its_worktree(&run, "second");
    assert!(run.model.request_with("touch second").unwrap().to_string().contains("touch first"));
}

#[test]
fn codex_runs_in_our_worktree() {
    works_in_its_worktree(&Run::start_with(&CODEX, "live --worktree codex", commit), "made");
}

#[test]
fn gemini_runs_in_our_worktree() {
    works_in_its_worktree(&Run::start_with(&GEMINI, "live --worktree gemini", commit), "made");
}

#[test]
fn claude_is_followed_into_the_worktree_of_its_flag_and_its_lock_does_not_outlast_it() {
    let run = Run::start_with(&CLAUDE, "live claude --worktree own", commit);
    works_in_its_worktree(&run, "made");
    let (world, own) = (&run.world, folder(&run.world.summary(&run.session)));
    world.live(&["stop", &run.session]);
    std::fs::remove_file(own.join("made")).unwrap();
    let (lock, remove) = (".git/worktrees/own/locked", ["worktrees", "remove", &run.session, "--yes"]);
    let claudes = world.read(lock).unwrap();
    for held in ["on a stick".into(), format!("claude session own (pid {} start 1)", std::process::id())] {
        world.write(lock, held);
        world.try_live(&remove).refused("git worktree unlock");
    }
    world.write(lock, claudes);
    world.live(&remove);
    assert!(!own.exists());
}

#[test]
fn codex_is_followed_into_the_worktree_of_its_flag() {
    works_in_its_worktree(&Run::start_with(&CODEX, "live codex --worktree", commit), "made");
}

#[test]
fn gemini_is_followed_into_the_worktree_of_its_flag() {
    let run = Run::start_with(&GEMINI, "live gemini --worktree own", |world| {
        commit(world);
        world.merge_json(world.home.join(".gemini/settings.json"), json!({"experimental": {"worktrees": true}}));
    });
    works_in_its_worktree(&run, "made");
}

const ENTER: &str = r#"[[tool EnterWorktree {"name": "own"} ]]"#;
const EXIT: &str = r#"[[tool ExitWorktree {"action": "keep"} ]]"#;

#[test]
fn claude_is_followed_into_a_worktree_and_out_with_its_whole_transcript() {
    let run = Run::start(&CLAUDE, commit);
    let world = &run.world;
    run.prompt(&format!("[[think before]] {ENTER} [[think inside]]"), "entered");
    world.answer_next("allow");
    run.finish_turn("entered");
    assert_eq!(world.summary(&run.session)["branch"], "worktree-own");
    works_in_its_worktree(&run, "made");
    run.prompt(&format!("{EXIT} [[think after]]"), "left");
    world.answer_next("allow");
    run.finish_turn("left");
    let session = world.summary(&run.session);
    assert_eq!(
        (folder(&session), &session["worktree"], &session["branch"]),
        (world.project.clone(), &json!(null), &json!("main"))
    );
    assert_eq!(texts(&run.log(), "thinking"), ["before", "inside", "after"]);
    assert!(texts(&run.log(), "notice").iter().all(|notice| notice.starts_with("Moved to")), "{:#?}", run.log());
    run.assert_nothing_is_doubled();
    world.assert_summaries_follow_from_events();
}

#[test]
fn a_headless_claude_is_followed_and_resumed_there() {
    let mut world = World::new();
    let model = world.set_up(Agent::Claude);
    commit(&mut world);
    let mut session = Session::start(world, model, &["live", "--headless", "claude"]);
    let own = session.path(".claude/worktrees/own");
    let turn = |session: &Session, script: &str, last_word: &str| {
        session.send(&format!("{script} [[say {last_word}]]"));
        session.world.answer_next("allow");
        session.finish_turn(last_word);
        std::path::PathBuf::from(field(&session.world.summary(&session.id), "cwd"))
    };
    assert_eq!(turn(&session, ENTER, "entered"), own);
    assert_eq!(turn(&session, "[[run touch before]]", "made"), own);
    session.resume();
    assert_eq!(turn(&session, "[[run touch after]]", "resumed"), own);
    assert!(own.join("before").exists() && own.join("after").exists());
    assert_eq!(turn(&session, EXIT, "left"), session.world.project);
}
