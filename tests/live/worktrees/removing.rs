//! Keeping and removing a worktree.

use serde_json::json;

use super::{branches, folder, repository, run_in};
use crate::support::{Tmux, field};

const COMMIT: &str = "touch b.txt; git add b.txt; git commit -qm two";

#[test]
fn the_terminal_asks_at_the_end_and_keeps_by_default() {
    let world = repository();
    let terminal = Tmux::bare(&world);
    let ends_with = |script: &str, work: &str, keys: &[&str]| {
        terminal.run(&format!("clear; live --worktree=fix sh -c '{script}'; echo status-$?."));
        terminal.wait_for_text(work);
        terminal.wait_for_text("Remove the worktree? [y/N]");
        terminal.keys(keys);
        terminal.wait_for_text("status-3.");
        world.ls().remove(0)
    };
    let kept = ends_with("exit 3", "The branch fix goes too", &["Enter"]);
    assert!(folder(&kept).exists() && kept["worktree_status"] == "kept");
    assert!(folder(&ends_with("touch loose; exit 3", "deletes 1 uncommitted file", &["C-c"])).exists());
    let removed = ends_with(&format!("{COMMIT}; exit 3"), "The branch fix stays", &["y", "Enter"]);
    assert!(!folder(&removed).parent().unwrap().exists());
    assert!(world.ls().iter().all(|session| session["worktree_status"] == "removed"));
    assert_eq!(branches(&world), ["fix", "main"]);
}

#[test]
fn work_is_never_removed_unasked_and_no_commit_is_lost() {
    let world = repository();
    world.shell("git config status.showUntrackedFiles no && git init -q --bare ../remote && git remote add origin $PWD/../remote").ok();
    for (name, script, work) in [
        ("untracked", "mkdir new; touch new/a 'new/b c'", "2 uncommitted files"),
        ("deleted", "rm src/a.txt", "1 uncommitted file"),
        ("pushed", &format!("{COMMIT}; git push -q origin pushed"), "1 unmerged commit"),
        ("detached", "git switch -q --detach; git commit -qm three --allow-empty", "1 unmerged commit"),
    ] {
        let session = run_in(&world, name, script);
        let id = field(&session, "id");
        assert_eq!(world.try_live(&["worktrees", "--json"]).json()[0]["work"], work);
        world.try_live(&["worktrees", "remove", id, "--yes"]).refused(work);
        assert!(world.try_live(&["worktrees", "remove", id]).stderr.contains("nobody answered"));
        world.owner().send("DELETE", &format!("/api/sessions/{id}/worktree?version=old"), json!({})).refused(409, work);
        assert!(folder(&session).exists());
        world.run_with_input(&["live", "worktrees", "remove", id], "y\n").ok();
        assert!(!folder(&session).exists());
    }
    assert_eq!(world.shell("git log --branches --format=%s | sort").ok(), "one\nthree\ntwo\n");
}

#[test]
fn only_a_merged_branch_that_was_made_with_the_worktree_goes_with_it() {
    let world = repository();
    world.shell("git branch develop").ok();
    run_in(&world, "develop", "true");
    run_in(&world, "left", "git commit -qm aside --allow-empty; git switch -qc moved-on main");
    run_in(&world, "merged", COMMIT);
    world.shell("git merge -q merged").ok();
    ["develop", "moved-on", "merged"].iter().for_each(|name| _ = world.live(&["worktrees", "remove", name, "--yes"]));
    assert_eq!(branches(&world), ["develop", "left", "main", "moved-on"]);
}

#[test]
fn the_users_own_worktree_is_not_offered() {
    let world = repository();
    let run = world.shell("git worktree add -q ../mine && cd ../mine && live true");
    assert!(!run.stderr.contains("worktree"), "{}", run.stderr);
    let session = world.ls().remove(0);
    assert_eq!((&session["worktree"], &session["branch"]), (&json!({"main": world.project}), &json!("mine")));
    world.try_live(&["worktrees", "remove", field(&session, "id"), "--yes"]).refused("no worktree of its own");
}
