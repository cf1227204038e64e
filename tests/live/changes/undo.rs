//! What undo puts back, and what it leaves.

use rustix::process::Signal;

use super::*;

#[test]
fn the_persons_edits_between_turns_are_not_the_agents_and_outlast_undo() {
    let world = project("seq 9 > a");
    let worker = Worker::start(&world);
    worker.turn("sed -i.old s/1/one/ a; rm a.old; echo agent >> a");
    sh(&world, "sed -i.old s/5/mine/ a; rm a.old; echo person >> a; echo mine > b");
    worker.turn("echo again >> a; echo agent >> b");
    worker.turn("true");
    assert_eq!(changed_lines(&world, &worker.id), ["-1", "+one", "+agent", "+again", "+agent"]);
    sh(&world, &format!("live diff {} | git apply --reverse --check", worker.id));

    assert!(undo(&world, &worker.id, &[]).ok().contains("before turn 2"));
    assert_eq!(changed_lines(&world, &worker.id), ["-1", "+one", "+agent"]);
    assert!(undo(&world, &worker.id, &[]).ok().contains("later edits stay"));
    assert_eq!(sh(&world, "cat a b | xargs"), "1 2 3 4 mine 6 7 8 9 person mine\n");
    undo(&world, &worker.id, &[]).refused("nothing to undo");

    undo(&world, &worker.id, &["--redo"]).ok();
    undo(&world, &worker.id, &["--redo"]).ok();
    assert_eq!(sh(&world, "cat a b | xargs"), "one 2 3 4 mine 6 7 8 9 agent person again mine agent\n");
    undo(&world, &worker.id, &["--redo"]).refused("no undo to take back");
    world.assert_summaries_follow_from_events();
}

#[test]
fn a_file_that_is_wholly_undone_leaves_the_diff_whatever_the_person_did_to_it() {
    let world = project("seq 9 > a; echo 1 > b");
    let worker = Worker::start(&world);
    worker.turn("sed -i.old s/1/one/ a; rm a.old; echo 2 > b");
    worker.turn("echo agent >> a");
    sh(&world, "sed -i.old s/one/mine/ a; rm a.old");
    undo(&world, &worker.id, &[]).ok();
    world.wait_for_event(&worker.id, "notice", "Undone: a put back");
    sh(&world, "sed -i.old s/mine/one/ a; rm a.old; git checkout -q b");
    undo(&world, &worker.id, &[]).ok();
    assert_eq!(changed(&world, &worker.id, &[]), [""; 0]);
    assert_eq!(changed(&world, &worker.id, &["--turn", "1"]), ["changed a", "changed b"]);
}

#[test]
fn an_undo_of_what_the_person_has_put_back_says_so() {
    let world = project("echo 1 > a");
    let session = record(&world, "echo 2 > a");
    sh(&world, "git checkout -q a");
    assert!(undo(&world, &session, &[]).stderr.ends_with("no file was changed\n"));
    assert_eq!(changed(&world, &session, &[]), [""; 0]);
}

#[test]
fn a_collision_is_named_and_changes_nothing() {
    for edit in ["echo mine > a", "rm a", "echo mine >> new", "echo mine > gone", "mkdir gone; touch gone/mine"] {
        let world = project("echo 1 > a; echo 2 > b; echo 3 > gone");
        let session = record(&world, "echo agent > a; echo agent > b; echo fresh > new; rm gone");
        sh(&world, edit);
        let before = inventory(&world);
        let name = ["gone", "new", "a"].into_iter().find(|name| edit.ends_with(name) || edit.contains("gone")).unwrap();
        undo(&world, &session, &[]).refused(&format!("conflict in {name} ("));
        assert_eq!(inventory(&world), before);
        undo(&world, &session, &["--file", "./b"]).ok();
        assert_eq!(world.read("b").unwrap(), "2\n");
    }
}

#[test]
fn only_the_folders_that_the_agent_made_are_removed() {
    let world = project("mkdir mine");
    let has_birth_time = world.project.metadata().unwrap().created().is_ok();
    let made_at = live_model::clock::now();
    wait_until("the clock to move on", || live_model::clock::now() > made_at + 50);
    let session = record(&world, "mkdir -p made/deep; touch made/deep/a mine/b");
    undo(&world, &session, &[]).ok();
    assert_eq!((world.exists("made"), world.exists("mine")), (false, has_birth_time));
}

#[test]
fn a_file_that_later_grew_past_the_limit_keeps_its_earlier_change_too() {
    let world = project("echo 0 > a; echo 0 > b");
    let worker = Worker::start(&world);
    worker.turn("echo 1 > b");
    worker.turn("echo 1 > a");
    worker.turn("head -c 11000000 /dev/zero >> a");
    assert!(undo(&world, &worker.id, &[]).stderr.contains("left out a"));
    assert_eq!(sh(&world, "head -1 a; cat b"), "1\n0\n");
    undo(&world, &worker.id, &[]).refused("left out");
}

#[test]
fn undo_never_writes_through_a_symlink() {
    let world = project("mkdir dir ../outside; echo 1 > dir/a");
    let session = record(&world, "rm -r dir");
    sh(&world, "ln -s ../outside dir");
    undo(&world, &session, &[]).refused("dir is not a folder");
    let session = record(&world, "rm dir; mkdir dir; echo 2 > dir/a");
    let linked = record(&world, "mv dir/a ../outside; rmdir dir; ln -s ../outside dir");
    undo(&world, &linked, &[]).ok();
    undo(&world, &session, &[]).ok();
    assert_eq!(sh(&world, "readlink dir; cat ../outside/a"), "../outside\n2\n");
}

#[test]
fn undo_asks_first_and_waits_for_the_agent() {
    let world = project("echo 0 > a");
    let worker = Worker::start(&world);
    worker.turn("echo 1 > a");
    worker.begin_and_hold("echo 2 > a");
    assert_eq!(changed_lines(&world, &worker.id), ["-0", "+2"]);
    undo(&world, &worker.id, &[]).refused("working");
    worker.finish();
    undo(&world, &worker.id, &["--turn", "3"]).refused("the session has 2 turns");
    for (answer, code, content) in [("", 1, "2\n"), ("n\n", 1, "2\n"), ("y\n", 0, "0\n")] {
        let asked = world.run_with_input(&["live", "undo", &worker.id, "--turn", "1"], answer);
        assert!(asked.stdout.contains("restore   a"), "{asked:#?}");
        assert_eq!((asked.code, world.read("a").unwrap().as_str()), (code, content));
    }
}

#[test]
fn an_undo_that_is_killed_half_way_is_finished_by_the_next() {
    let world = project("for name in $(seq 1000 1599); do echo old $name > $name; done");
    let worker = Worker::start(&world);
    worker.turn("echo stays > first");
    let before = inventory_of_many(&world);
    worker.turn("for name in $(seq 1000 1599); do echo new $name > $name; done");
    let after = inventory_of_many(&world);
    let is_restored = |name: &str| world.read(name).unwrap().starts_with("old");
    loop {
        let mut undoing = world.spawn(&["live", "undo", &worker.id, "--yes"]);
        while undoing.is_running() && !is_restored("1000") {}
        undoing.signal(Signal::KILL);
        undoing.wait();
        if !is_restored("1599") {
            break;
        }
        undo(&world, &worker.id, &["--redo"]).ok();
    }
    assert!(undo(&world, &worker.id, &[]).stderr.contains("cut short"));
    assert_eq!(inventory_of_many(&world), before);
    undo(&world, &worker.id, &["--redo"]).ok();
    assert_eq!(inventory_of_many(&world), after);
}

fn inventory_of_many(world: &World) -> String {
    sh(world, "ls -A; cat *")
}
