//! Input past each limit that the docs state is refused with its cause, in bounded memory.

mod calls;
mod disk;
mod headless;
mod messages;
mod payloads;
mod reading;
mod settings;
mod terminal;

use serde_json::{Value, json};

use crate::support::*;

/// Several times what the largest accepted input needs, and half of what the tests send. macOS has no such cap.
const MEMORY_CAP: &str = if cfg!(target_os = "linux") { "ulimit -d 512000" } else { ":" };
const GIGABYTE: &str = "head -c 1000000000 /dev/zero";

#[track_caller]
fn capped(world: &World, script: &str) -> Finished {
    world.shell(&format!("{MEMORY_CAP}; {script}"))
}

fn spawn_capped(world: &World, command: &str) -> Running {
    world.spawn(&["bash", "-c", &format!("{MEMORY_CAP}; exec {command}")])
}

/// The owner's client of a server that has inherited the cap.
fn capped_server(world: &World) -> Client {
    let access = capped(world, "live token --json").json().remove(0);
    Client::new(field(&access, "url"), Some(field(&access, "token")))
}

/// Makes a file of zeros that takes no room on the disk.
fn sparse_file(world: &World, path: impl AsRef<std::path::Path>, bytes: u64) {
    std::fs::File::options().write(true).open(world.write(path, "")).unwrap().set_len(bytes).unwrap();
}

/// Puts a shell script on the path, as a stand-in for an agent.
fn stand_in(world: &mut World, name: &str, script: &str) {
    let path = world.write_executable(world.root.join("stand-ins").join(name), &format!("#!/bin/bash\n{script}"));
    world.prepend_path(path.parent().unwrap());
}

fn in_a_scene() -> (World, Scene) {
    let mut world = World::new();
    let scene = world.scene("limits");
    world.set("LIVE_SESSION", &scene.id);
    (world, scene)
}

fn denial(gate: Finished) -> String {
    let reply = gate.json().remove(0)["hookSpecificOutput"].take();
    assert_eq!(reply["permissionDecision"], "deny");
    field(&reply, "permissionDecisionReason").into()
}
