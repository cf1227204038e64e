//! `live --worktree`.

use std::collections::HashSet;

use serde_json::json;

use super::{branches, commit, folder, repository, run_in};
use crate::support::{World, field, wait_for, wait_until};

#[test]
fn three_sessions_at_once_each_get_a_branch_and_a_folder() {
    let world = repository();
    world.write("src/a.txt", "mine\n");
    let script = "git branch --show-current > src/a.txt; sleep 600";
    let flags = ["--worktree", "--worktree", "--worktree=team/café  crème"];
    let launchers = flags.map(|flag| world.spawn(&["live", flag, "sh", "-c", script]));
    let sessions = wait_for("three sessions", || Some(world.ls()).filter(|sessions| sessions.len() == 3));
    for session in &sessions {
        let written = Some(format!("{}\n", field(session, "branch")));
        wait_until("its own change", || world.read(folder(session).join("src/a.txt")) == written);
        assert_eq!(session["worktree"], json!({"main": world.project}));
        assert!(!folder(session).starts_with(&world.project) && !folder(session).starts_with(&world.live_home));
    }
    assert_eq!(HashSet::<_>::from_iter(sessions.iter().map(folder)).len(), 3);
    assert!(branches(&world).contains(&"team/café-crème".into()));
    assert_eq!(world.shell("git status --porcelain --branch && cat src/a.txt").ok(), "## main\n M src/a.txt\nmine\n");
    let listing = world.live(&["ls"]);
    assert!(listing.contains("branch team/café-crème") && listing.matches("/project ").count() == 3, "{listing}");
    launchers[0].wait_for_text("without your 1 uncommitted file");
    world.try_live(&[flags[2], "true"]).refused("is running in the worktree");
    world.try_live(&["worktrees", "remove", "team/café-crème"]).refused("still running");
    world.assert_summaries_follow_from_events();
}

#[test]
fn it_starts_in_the_same_subfolder_with_the_worktrees_own_script_and_the_included_files() {
    let mut world = World::new();
    world.project = world.root.join("my prøject");
    std::fs::rename(world.root.join("project"), &world.project).unwrap();
    world.write_executable(
        "src/where",
        "#!/bin/sh\ndirname \"$0\" > seen; echo \"$PWD\" >> seen; git switch -qc other\n",
    );
    world.write(".gitignore", ".env\ncache\n");
    world.write(".worktreeinclude", "\u{feff}.env\r\nnotes\r\n");
    commit(&mut world);
    [".env", "src/.env", "cache", "notes"].iter().for_each(|name| _ = world.write(name, "local"));
    world.shell("cd src && live --worktree=here ./where").ok();
    let session = world.ls().remove(0);
    let (root, src) = (folder(&session), folder(&session).join("src"));
    assert_eq!(world.read(src.join("seen")).unwrap(), format!("{0}\n{0}\n", src.display()));
    assert_eq!([".env", "src/.env", "cache", "notes"].map(|name| root.join(name).exists()), [true, true, false, false]);
    assert_eq!((&session["cwd"], &session["branch"]), (&json!(src), &json!("other")));
}

#[test]
fn a_name_takes_up_its_kept_worktree_or_its_branch() {
    let world = repository();
    let first = run_in(&world, "fix", "echo two > b.txt; git add b.txt; git commit -qm two; touch loose");
    assert_eq!(folder(&run_in(&world, "fix", "test -f loose")), folder(&first));
    std::fs::remove_dir_all(folder(&first)).unwrap();
    run_in(&world, "fix", "test -f b.txt; test ! -f loose");
}

#[test]
fn what_cannot_start_says_why_and_leaves_nothing() {
    let mut world = World::new();
    world.try_live(&["--worktree", "true"]).refused("has none yet; commit its files first");
    world.shell("mkdir ../plain && cd ../plain && live --worktree true").refused("needs a git repository");
    commit(&mut world);
    for name in ["", "../up", "-f", "a:b"] {
        world.try_live(&[&format!("--worktree={name}"), "true"]).refused("cannot name a worktree");
    }
    world.try_live(&["--worktree=main", "true"]).refused("'main' is already");
    world.try_live(&["--worktree", "claude", "attach", "3f"]).refused("out of reach");
    world.write_executable(".git/hooks/post-checkout", "#!/bin/sh\necho not today >&2; exit 1\n");
    world.try_live(&["--worktree", "true"]).refused("not today");
    assert_eq!((branches(&world), world.shell("git worktree list").ok().lines().count()), (vec!["main".into()], 1));
    assert!(world.ls().is_empty());
}

#[test]
fn submodules_are_checked_out_with_no_network_and_their_commits_count_as_work() {
    let world = repository();
    world
        .shell(
            "git init -q ../lib && git -C ../lib commit -qm lib --allow-empty && git submodule -q add ../lib 'my lib' &&
             cd 'my lib' && git checkout -q --detach && touch unpushed && git add . && git commit -qm local && cd .. &&
             git commit -qam sub && rm -rf ../lib",
        )
        .ok();
    let clean =
        run_in(&world, "clean", "test -f 'my lib/unpushed'; git -C 'my lib' remote get-url origin | grep /lib$");
    world.live(&["worktrees", "remove", "clean", "--yes"]);
    assert!(!folder(&clean).exists() && world.exists("my lib/unpushed"));

    run_in(&world, "busy", "cd 'my lib'; git switch -qc side; git commit -qm more --allow-empty; git checkout -q -");
    world.try_live(&["worktrees", "remove", "busy", "--yes"]).refused("1 commit in submodules");

    world.shell("cd 'my lib' && live --worktree=inner test -f unpushed").ok();
    assert_eq!(world.ls()[0]["worktree"], json!({"main": world.project.join("my lib")}));
    world.live(&["worktrees", "remove", field(&world.ls()[0], "id"), "--yes"]);
}
