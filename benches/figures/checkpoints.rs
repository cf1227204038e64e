//! Checkpoints of a project of 100,000 files.

use live_os::checkpoint;
use live_os::home::Home;

use crate::support::World;
use crate::{interleaved, percentile, report_ratio, start_session, timed};

const FILES: usize = 100_000;

pub fn measure() {
    let world = World::new();
    for number in 0..FILES {
        let path = format!("src/{}/{}/{number}.rs", number / 1000, number / 50 % 20);
        world.write(path, format!("// file {number}\n").repeat(40));
    }
    let git = |args: &[&str]| assert!(world.quick_command("git").args(args).output().unwrap().status.success());
    git(&["add", "."]);
    git(&["-c", "user.name=bench", "-c", "user.email=bench@localhost", "-c", "gc.auto=0", "commit", "-qm", "files"]);
    let mut started = None;
    let first = timed(|| started = Some(start_session(&world)));
    let ((_launcher, session), home) = (started.unwrap(), Home::at(&world.live_home).unwrap());
    checkpoint::before_turn_end(&home, &session);

    let (mut round, mut after) = (0, Vec::new());
    let mut turn = || {
        let before = timed(|| checkpoint::before_turn(&home, &session));
        round += 1;
        (0..5).for_each(|file| drop(world.write(format!("src/0/0/{file}.rs"), format!("// round {round}\n"))));
        after.push(timed(|| checkpoint::before_turn_end(&home, &session)));
        before
    };
    let [before, status] = interleaved(15, [&mut turn, &mut || timed(|| git(&["status", "--porcelain"]))]);
    report_ratio("Checkpoint before a turn, against git status (median)", [&before, &status], 50, 1.5);
    report_ratio("Checkpoint after 5 edits, against git status (median)", [&after, &status], 50, 2.5);
    let next = Vec::from_iter((0..5).map(|_| timed(|| drop(world.live(&["--", "true"])))));
    println!(
        "{FILES} files: the project's first checkpoint {first:.2?}, a later `live true` {:.2?}",
        percentile(&next, 50)
    );
}
