//! Commands that are given no id.

use serde_json::json;

use crate::support::*;

/// The session that `live info` chooses in this folder, which it must also name on stderr.
#[track_caller]
fn chosen(world: &World, folder: &str) -> String {
    let printed = world.shell(&format!("cd {folder} && live info --json"));
    let said = printed.stderr.clone();
    let id = field(&printed.json()[0], "id").to_owned();
    assert!(said.contains(&id[..8]), "{said}");
    id
}

#[test]
fn the_default_is_the_only_one_that_runs_here_or_else_the_newest() {
    let world = World::new();
    world.try_live(&["log"]).refused("there is no recorded session");
    let running = world.scene("runs");
    let ended = world.scene("has ended").end();
    world.shell("mkdir src ../other ../empty && cd ../other && live true").ok();
    let elsewhere = world.session();
    assert_eq!([chosen(&world, "src"), chosen(&world, "../empty")], [running.id.clone(), elsewhere]);
    assert_eq!(world.try_live(&["info", &ended]).stderr, "");
    for command in ["log", "export", "handoff"] {
        let printed = world.try_live(&[command]);
        assert!(printed.code == 0 && printed.stderr.contains("the one that runs here: \"runs\""), "{printed:#?}");
    }

    let second = world.scene("runs too");
    assert_eq!(chosen(&world, "."), second.id);
    let inside = finish(world.command("live").env("LIVE_SESSION", &running.id).args(["info", "--json"]), "");
    assert_eq!(inside.json()[0]["id"], running.id);
    running.end();
    let newest = second.end();
    assert_eq!(chosen(&world, "."), newest);
    assert!(world.live(&["watch"]).contains("exit code 0"));
    world.try_live(&["send", "hello"]).refused("there is no running session");
}

#[test]
fn what_deletes_or_ends_never_guesses() {
    let world = World::new();
    let (_running, first) = world.idle_session();
    assert_eq!(world.try_live(&["stop"]).refused(&format!("live stop {}", &first[..8])).code, 2);
    let second = world.scene("second");
    world.try_live(&["interrupt"]).refused("never guesses");
    second.end();
    world.try_live(&["undo", "--yes"]).refused("never guesses");
    assert_eq!(world.try_live(&["rm"]).refused("<ID>").code, 2);
    assert_eq!((world.ls().len(), &world.summary(&first)["state"]), (2, &json!("idle")));
}

#[test]
fn a_message_comes_from_words_or_stdin_and_a_wrong_id_sends_nothing() {
    let world = World::new();
    let scene = world.scene("talk");
    world.live(&["send", "no id at all"]);
    world.live(&["send", &scene.id, "-", "a", "list"]);
    world.run_with_input(&["live", "send", &scene.id, "-"], "\u{feff}two\r\n  lines\r\n").ok();
    world.run_with_input(&["live", "send", "-"], "piped\n").ok();

    world.try_live(&["send", "ffffffff", "hello"]).refused("no session matches ffffffff");
    world.try_live(&["send", &scene.id[..8]]).refused("give the message after it");
    world.try_live(&["model", &scene.id[..8]]).refused("give the model after it");
    world.try_live(&["send", &scene.id, "-"]).refused("empty");
    world.run_with_input(&["live", "send", &scene.id, "-"], [0xff, 0xfe]).refused("not UTF-8");
    world.shell(&format!("yes | live send {} -", scene.id)).refused("at most");
    assert_eq!(texts(&world.log(&scene.id), "message"), ["no id at all", "- a list", "two\n  lines", "piped"]);
}
