//! Installing the plugin, and what it does to a plain `agy`.

use crate::conformance::drop_in_hooks_gate_a_plain_run;
use crate::conformance::subjects::AGY_STAND_IN;
use crate::support::{ScriptedModel, World, field, kinds, texts};

const PLUGIN: &str = ".gemini/config/plugins/liveshortly";
const PLAIN: [&str; 3] = ["agy", "--dangerously-skip-permissions", "-p"];

fn set_up() -> (World, ScriptedModel) {
    let mut world = World::new();
    let model = (AGY_STAND_IN.set_up)(&mut world);
    (world, model)
}

#[test]
fn a_plugin_that_is_left_behind_does_not_break_plain_agy() {
    let (world, _model) = set_up();
    world.shell(r#"mkdir copy && cp "$(dirname "$(command -v live)")"/live{,-hook,-pty} copy"#).ok();
    assert_eq!(world.shell("copy/live antigravity -p '[[say once]]' && rm -r copy").ok(), "once\n");
    let log = world.log(&world.session());
    assert_eq!(kinds(&log), ["session_start", "prompt", "model", "reply", "turn_end", "session_end"]);
    assert!(world.home.join(PLUGIN).exists() && log[0]["gated"] == false);

    assert_eq!(world.run(&[&PLAIN[..], &["[[run touch made]] [[say plain]]"]].concat()).ok(), "plain\n");
    assert!(world.exists("made") && world.ls().len() == 1);
}

#[test]
fn starts_at_once_share_one_plugin_and_a_later_one_refreshes_it() {
    let (world, _model) = set_up();
    for mut start in [(); 3].map(|()| world.spawn(&["live", "agy", "-p", "hi"])) {
        start.wait().ok();
    }
    let replies = world.ls().into_iter().map(|session| texts(&world.log(field(&session, "id")), "reply").concat());
    assert_eq!(Vec::from_iter(replies), ["done"; 3]);
    let hooks = world.home.join(PLUGIN).join("hooks.json");
    let installed = world.read(&hooks);
    world.write(&hooks, "{}");
    world.live(&["agy", "-p", "hi"]);
    assert_eq!(world.read(&hooks), installed);
}

#[test]
fn without_its_plugin_a_gated_agy_does_not_start() {
    let (mut world, _model) = set_up();
    world.set("AGY_STAND_IN_FAULT", "install").try_live(&["agy"]).refused("read-only");
    assert!(world.ls().is_empty());
    let ungated = world.try_live(&["--no-permissions", "--model", "other", "agy", "-p", "hi"]);
    assert!(ungated.code == 0 && ungated.stderr.contains("only the terminal is recorded"), "{ungated:#?}");

    world.set("AGY_STAND_IN_FAULT", "hooks").try_live(&["agy"]).refused("does not load its hooks");
    world.unset("AGY_STAND_IN_FAULT").live(&["agy", "-p", "hi"]);
    world.live(&["agy", "plugin", "disable", "liveshortly"]);
    world.try_live(&["agy"]).refused("agy plugin enable liveshortly");
}

#[test]
fn drop_in_hooks_gate_plain_agy() {
    let (world, _model) = set_up();
    world.try_live(&["hooks", "agy", "--agent-rules"]).refused("no hook of agy");
    world.write(world.home.join(".gemini/config/hooks.json"), world.live(&["hooks", "agy"]));
    drop_in_hooks_gate_a_plain_run(&world, &PLAIN);
    assert_eq!(world.ls()[0]["cwd"].as_str(), world.project.to_str());
}
