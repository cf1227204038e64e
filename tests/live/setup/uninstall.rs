//! `live uninstall`

use serde_json::{Value, json};

use crate::conformance::subjects::AGY_STAND_IN;
use crate::support::{World, wait_until};

#[test]
fn it_removes_what_is_ours_with_the_drop_in_hooks_and_can_be_run_twice() {
    let mut world = World::new();
    let _model = (AGY_STAND_IN.set_up)(&mut world);
    let gemini = world.write_executable("stub/gemini", "#!/bin/sh\necho 0.72.0\n");
    world.prepend_path(gemini.parent().unwrap());
    world.write("elsewhere/.claude/settings.local.json", world.live(&["hooks", "claude"]));
    world.shell("live agy -p hi && live gemini && live --account work gemini && cd elsewhere && live true").ok();
    let ours = [
        world.home.join(".gemini/extensions/liveshortly"),
        world.home.join(".gemini/config/plugins/liveshortly"),
        world.live_home.join("accounts/gemini/work/.gemini/extensions/liveshortly"),
    ];
    assert!(ours.iter().all(|folder| folder.exists()));
    let theirs = [".gemini/extensions/other/gemini-extension.json", ".gemini/config/plugins/other/plugin.json"];
    let theirs = theirs.map(|file| world.write(world.home.join(file), "{}"));
    let own = "model = \"mine\"\n# a last word\n";
    let config = world.write(world.home.join(".codex/config.toml"), own.to_owned() + &world.live(&["hooks", "codex"]));
    world.shell("CLAUDE_CONFIG_DIR=~/moved live hooks claude --install && live hooks agy --install").ok();

    let first = world.try_live(&["uninstall"]);
    let said = [
        "Gemini CLI extension",
        "Antigravity plugin",
        "stopped the server",
        "~/.codex/config.toml",
        "elsewhere/.claude",
    ];
    assert!(first.code == 0 && said.iter().all(|text| first.stderr.contains(text)), "{first:#?}");
    assert!(ours.iter().all(|folder| !folder.exists()) && theirs.iter().all(|file| file.exists()));
    assert_eq!((world.read(config), world.ls().len()), (Some(own.into()), 4));
    assert_eq!(world.read("elsewhere/.claude/settings.local.json").unwrap(), "{}\n");
    assert!(
        !world.exists(world.home.join("moved/settings.json"))
            && !world.exists(world.home.join(".gemini/config/hooks.json"))
    );
    wait_until("the server to end", || world.processes_named("live-serve").is_empty());

    let second = world.try_live(&["uninstall"]);
    assert!(second.code == 0 && second.stderr.contains("nothing to remove"), "{second:#?}");
}

#[test]
fn hooks_that_were_pasted_from_0_2_0_go_and_the_users_entries_stay() {
    let world = World::new();
    let hook = |name| json!({"hooks": [{"type": "command", "command": format!("'/old place/{name}' claude --drop-in --gated")}]});
    let own = json!({"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]});
    let ask = "Read Bash PowerShell Monitor Read Write Edit NotebookEdit WebFetch WebSearch Agent Workflow Skill mcp__* Artifact";
    let claude = world.home.join(".claude/settings.json");
    world.merge_json(
        &claude,
        json!({
            "disableAllHooks": false,
            "env": {"CLAUDE_CODE_SAFE_MODE": "0", "CLAUDE_CODE_SIMPLE": "0", "MINE": "1"},
            "hooks": {"PreToolUse": [own, hook("live-gate")], "Stop": [hook("live-hook")]},
            "permissions": {"allow": ["Bash(live-gate claude)"], "ask": Vec::from_iter(ask.split(' '))},
            "sandbox": {"autoAllowBashIfSandboxed": false},
        }),
    );
    let broken = world.write(".gemini/settings.json", world.live(&["hooks", "gemini"]) + "}");

    let done = world.try_live(&["uninstall"]);
    assert!(done.code == 1 && done.stderr.contains("remove them yourself") && broken.exists(), "{done:#?}");
    let permissions = json!({"allow": ["Bash(live-gate claude)"], "ask": ["Read", "Artifact"]});
    let expected = json!({"env": {"MINE": "1"}, "hooks": {"PreToolUse": [own]}, "permissions": permissions});
    assert_eq!(serde_json::from_str::<Value>(&world.read(claude).unwrap()).unwrap(), expected);
}

#[test]
fn purge_asks_first_and_spares_the_users_files() {
    let world = World::new();
    let (mut running, session) = world.idle_session();
    world.owner();
    world.try_live(&["uninstall", "--purge", "--yes"]).refused("a session is still running");
    world.live(&["stop", &session]);
    running.wait();

    assert!(world.try_live(&["uninstall", "--purge"]).stderr.contains("no answer, so nothing was removed"));
    world.run_with_input(&["live", "uninstall", "--purge"], "\n").ok();
    assert_eq!(world.ls().len(), 1);

    let own = ["config.json", "notes.txt"].map(|name| world.write(world.live_home.join(name), "{}"));
    assert!(world.run_with_input(&["live", "uninstall", "--purge"], "y\n").stderr.contains("deleted the history"));
    let mut left: Vec<_> = world.live_home.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    left.sort();
    assert_eq!(left, own);

    own.iter().for_each(|file| std::fs::remove_file(file).unwrap());
    world.live(&["uninstall", "--purge"]);
    assert!(!world.live_home.exists());
}
