//! Sessions in git worktrees.

mod agents;
mod boundary;
mod making;
mod removing;

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{World, field};

/// Gives the project a first commit, on `main`.
fn commit(world: &mut World) {
    world.write(
        world.home.join(".gitconfig"),
        "[user]\nname = Ann\nemail = ann@example.com\n[protocol \"file\"]\nallow = always\n",
    );
    world.write("src/a.txt", "one\n");
    world.shell("git symbolic-ref HEAD refs/heads/main && git add -A && git commit -qm one").ok();
}

fn repository() -> World {
    let mut world = World::new();
    commit(&mut world);
    world
}

/// Runs a script in the worktree of this name, and gives its session.
#[track_caller]
fn run_in(world: &World, name: &str, script: &str) -> Value {
    world.live(&[&format!("--worktree={name}"), "--", "sh", "-ec", script]);
    world.ls().remove(0)
}

fn folder(session: &Value) -> PathBuf {
    field(session, "project").into()
}

fn branches(world: &World) -> Vec<String> {
    world.shell("git branch --format='%(refname:short)'").ok().lines().map(Into::into).collect()
}
