//! Sessions that share a folder, end badly, have no project, or are deleted.

use rustix::process::Signal;

use super::*;

#[test]
fn two_sessions_in_one_folder_each_have_their_own_changes() {
    let world = project("seq 9 > shared");
    let (first, second) = (Worker::start(&world), Worker::start(&world));
    first.turn("true");
    second.turn("true");
    first.turn("echo first > a; echo first >> shared");
    second.turn("echo second > b; sed -i.old s/1/second/ shared; rm shared.old");
    first.begin_and_hold("echo first > c");
    second.turn("echo second > d");
    first.finish();
    assert_eq!(changed(&world, &first.id, &[]), ["added a", "added c", "changed shared"]);
    assert_eq!(changed(&world, &second.id, &[]), ["added b", "added d", "changed shared"]);
    assert!(world.try_live(&["diff", &first.id]).stderr.contains("at the same time"));
    undo(&world, &first.id, &["--turn", "1"]).ok();
    assert_eq!(sh(&world, "ls; cat shared").replace('\n', " "), "b d shared second 2 3 4 5 6 7 8 9 ");
}

#[test]
fn a_turn_whose_keeper_was_killed_can_be_undone() {
    let world = project("echo 1 > a");
    let worker = Worker::start(&world);
    worker.begin_and_hold("echo 2 > a");
    worker.launcher.signal(Signal::KILL);
    world.wait_for_state(&worker.id, "ended");
    let ended_at = world.summary(&worker.id)["ended_at"].as_i64().unwrap();
    // File times come from a coarse clock.
    wait_until("the clock to move on", || live_model::clock::now() > ended_at + 50);
    world.write("mine", "later");
    assert_eq!(changed(&world, &worker.id, &[]), ["changed a"]);
    assert!(undo(&world, &worker.id, &[]).stderr.contains("cut off"));
    assert_eq!(sh(&world, "cat a mine"), "1\nlater");
}

#[test]
fn a_session_that_can_have_no_checkpoints_runs_and_says_why() {
    let world = project("mkdir ../bin; ln -s $(command -v sh) $(command -v live) ../bin");
    for (line, why) in [
        ("cd; live", "home folder"),
        ("cd /; live", "home folder"),
        ("mkdir -m 1777 ../shared; cd ../shared; live", "all users share"),
        ("PATH=$PWD/../bin live", "git is not installed"),
        ("LIVE_CHECKPOINTS=0 live", "turned them off"),
    ] {
        assert_eq!(sh(&world, &format!("{line} -- sh -c 'echo ran'")), "ran\n");
        let session = world.session();
        world.try_live(&["diff", &session]).refused(why);
        undo(&world, &session, &[]).refused(why);
    }
}

#[test]
fn a_state_folder_inside_the_project_is_not_recorded() {
    let mut world = project("true");
    world.set("LIVE_HOME", world.project.join("state"));
    let session = record(&world, "echo 1 > a");
    assert_eq!(changed(&world, &session, &[]), ["added a"]);
}

#[test]
fn rm_frees_what_only_that_session_needed() {
    let world = project("echo kept > a");
    let kept = record(&world, "echo changed > a");
    let deleted = record(&world, "echo only-here > b");
    sh(&world, "rm b");
    let objects = || {
        sh(
            &world,
            "git --git-dir $LIVE_HOME/checkpoints/projects/*/ cat-file --batch-all-objects --batch | tr -d '\\0'",
        )
    };
    assert!(objects().contains("only-here"));
    world.live(&["rm", &deleted]);
    assert!(!objects().contains("only-here"));
    assert_eq!(changed_lines(&world, &kept), ["-kept", "+changed"]);
    let later = record(&world, "echo later >> a");
    assert_eq!(changed_lines(&world, &later), ["+later"]);
    world.live(&["rm", &kept, &later]);
    assert_eq!(sh(&world, "find $LIVE_HOME/checkpoints -type f ! -name '*.lock'"), "");
}

#[test]
fn a_session_that_moves_is_followed() {
    let world = project("echo 1 > a");
    sh(&world, "git worktree add -q ../side");
    let (worker, side) = (Worker::start(&world), world.root.join("side"));
    worker.turn("echo 2 > a");
    let moved = live_model::update::Update { project: Some(side.to_str().map(Into::into)), ..Default::default() };
    world.store().record(&worker.id, vec![moved.into()]).unwrap();
    worker.turn("echo 3 > ../side/a");
    assert_eq!(changed_lines(&world, &worker.id), ["-1", "+3"]);
    undo(&world, &worker.id, &[]).ok();
    assert_eq!(sh(&world, "cat a ../side/a"), "2\n1\n");
    undo(&world, &worker.id, &[]).ok();
    assert_eq!(sh(&world, "cat a ../side/a"), "1\n1\n");
}
