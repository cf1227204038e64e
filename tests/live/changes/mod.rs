//! Checkpoints, `live diff`, `live undo` and their routes.

mod agents;
mod files;
mod routes;
mod sessions;
mod undo;

use std::cell::Cell;

use crate::support::*;

/// Each entry below the current folder with its type, permissions, link target and checksum.
const INVENTORY: &str = r#"find . -name .git -prune -o ! -type d -print0 | sort -z | while IFS= read -rd '' file; do
    if [ -L "$file" ]; then echo "$file -> $(readlink "$file")"; else echo "$file $(ls -l "$file" | head -c 10) $(cksum < "$file")"; fi
done"#;

/// A project with one commit, of the files that `script` makes.
fn project(script: &str) -> World {
    let world = World::new();
    world.write(world.home.join(".gitconfig"), "[user]\nname = test\nemail = test@localhost\n");
    sh(&world, &format!("{script}\ngit add -A; git commit -qm first --allow-empty"));
    world
}

#[track_caller]
fn sh(world: &World, script: &str) -> String {
    world.shell(&format!("set -e\n{script}")).ok()
}

fn inventory(world: &World) -> String {
    sh(world, INVENTORY)
}

/// Runs a script as a whole session, and gives its id.
#[track_caller]
fn record(world: &World, script: &str) -> String {
    world.live(&["--", "bash", "-ec", script]);
    world.session()
}

/// Each changed file as its status and path.
#[track_caller]
fn changed(world: &World, session: &str, flags: &[&str]) -> Vec<String> {
    let files = world.try_live(&[&["diff", session, "--json"], flags].concat()).json();
    files.iter().map(|file| format!("{} {}", field(file, "status"), field(file, "path"))).collect()
}

/// The added and removed lines of the session's patch.
#[track_caller]
fn changed_lines(world: &World, session: &str) -> Vec<String> {
    let is_change = |line: &&str| line.starts_with(['+', '-']) && !line.starts_with("+++") && !line.starts_with("---");
    world.live(&["diff", session]).lines().filter(is_change).map(Into::into).collect()
}

#[track_caller]
fn undo(world: &World, session: &str, flags: &[&str]) -> Finished {
    world.try_live(&[&["undo", session, "--yes"], flags].concat())
}

/// A stand-in for an agent: a command that runs each script that it is given as one turn.
struct Worker<'a> {
    world: &'a World,
    id: String,
    launcher: Running,
    turns: Cell<usize>,
    inbox: tempfile::TempDir,
}

impl<'a> Worker<'a> {
    fn start(world: &'a World) -> Self {
        const LOOP: &str = r#"echo "$LIVE_SESSION"
            for turn in $(seq 99); do
                until [ -e "$0/$turn" ]; do sleep 0.01; done
                echo '{"kind": "prompt", "text": "work"}' | live emit
                bash -e "$0/$turn"
                echo '{"kind": "turn_end"}' | live emit
            done"#;
        let inbox = tempfile::tempdir_in(&world.root).unwrap();
        let launcher = world.spawn(&["live", "--", "bash", "-ec", LOOP, inbox.path().to_str().unwrap()]);
        let id = wait_for("the session", || Some(launcher.stdout().split_once('\n')?.0.to_owned()));
        Self { world, id, launcher, turns: Cell::new(0), inbox }
    }

    fn begin(&self, script: &str) {
        self.turns.set(self.turns.get() + 1);
        live_os::home::replace_file(&self.inbox.path().join(self.turns.get().to_string()), script.as_bytes()).unwrap();
    }

    /// Begins a turn that runs `script`, and then lasts until [`Self::finish`].
    fn begin_and_hold(&self, script: &str) {
        let mark = self.inbox.path().join("held");
        self.begin(&format!("{script}\ntouch {0}; while [ -e {0} ]; do sleep 0.01; done", mark.display()));
        self.world.wait_for_file(mark);
    }

    fn finish(&self) {
        let _ = std::fs::remove_file(self.inbox.path().join("held"));
        self.world.wait_for_events(&self.id, "turn_end", self.turns.get());
    }

    fn turn(&self, script: &str) {
        self.begin(script);
        self.finish();
    }
}
