//! `live daemon --install` and `--remove`. Stand-ins play the managers' commands, and real parsers read the files.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::*;

const ODD_FOLDER: &str = r#"a "b" 100%h $HOME <&> \é;"#;

/// Puts a manager's command on the path, which only notes its arguments. Returns a folder with an odd name.
fn stand_in(world: &mut World, name: &str) -> PathBuf {
    let script =
        "#!/bin/sh\necho \"$@\" >> \"$HOME/calls\"\ntest ! -e \"$HOME/broken\" || { echo 'no bus' >&2; exit 1; }\n";
    let folder = world.write_executable(format!("{ODD_FOLDER}/{name}"), script).parent().unwrap().to_owned();
    world.prepend_path(&folder).prepend_path("relative".as_ref()).set("ANTHROPIC_API_KEY", "a secret");
    folder
}

fn calls(world: &World) -> String {
    world.shell("cat ~/calls && rm ~/calls").ok()
}

#[cfg(target_os = "linux")]
#[test]
fn the_unit_is_one_that_systemd_reads_as_meant() {
    let mut world = World::new();
    let folder = stand_in(&mut world, "systemctl");
    let unit = world.write(world.home.join(".config/systemd/user/live.service"), "[Service]\nExecStart=/bin/other\n");
    world.try_live(&["daemon", "--install"]).refused("does not run `live daemon`");
    let by_hand = "[Service]\nExecStart=%h/.local/bin/live daemon --dir %h/code\nEnvironment=KEY=mine\n";
    world.write(&unit, by_hand);
    world.try_live(&["daemon", "--install", "--dir", "missing"]).refused("missing");
    world.live(&["daemon", "--install", "--dir", ODD_FOLDER]);
    assert_eq!(calls(&world), "--user daemon-reload\n--user enable live.service\n--user restart live.service\n");
    assert_eq!(world.read(unit.with_added_extension("saved-1")).unwrap(), by_hand);
    let written = world.read(&unit).unwrap();
    assert!(!written.contains("a secret") && !written.contains("relative"), "{written}");

    let mut verify =
        world.command(which::which("systemd-analyze").expect("systemd-analyze is missing: run `make test`"));
    verify.env("XDG_RUNTIME_DIR", world.root.join("tmp")).args(["--user", "--man=no", "verify"]).arg(&unit);
    let checked = finish(&mut verify, "");
    assert!(checked.code == 0 && !checked.stderr.contains("live.service"), "{checked:#?}");
    let dump = finish(verify.env("SYSTEMD_LOG_LEVEL", "debug"), "").ok();
    let command = dump.lines().find_map(|line| line.trim().strip_prefix("Command Line: ")).unwrap();
    // systemd turns `$$` into `$` only when it starts the command.
    let words = shlex::split(command).unwrap().into_iter().map(|word| PathBuf::from(word.replace("$$", "$")));
    assert_eq!(Vec::from_iter(words), [bin("live"), "daemon".into(), "--dir".into(), folder.clone()]);
    assert!(dump.contains(&format!("Environment: PATH={}:", folder.display())) && dump.contains("KillMode: process"));

    world.write(world.home.join("broken"), "");
    world.try_live(&["daemon", "--install", "--dir", ODD_FOLDER]).refused("no bus");
    assert!(world.read(&unit) == Some(written) && !unit.with_added_extension("saved-2").exists());
    assert!(world.try_live(&["uninstall"]).stderr.contains("removed the service") && !unit.exists());
    assert!(calls(&world).contains("--user disable --now live.service"));
    assert!(world.try_live(&["daemon", "--remove"]).stderr.contains("no service is installed"));
}

#[test]
fn the_plist_is_interactive_and_its_command_serves() {
    let mut world = World::new();
    let folder = stand_in(&mut world, "launchctl");
    let (plist, user) = (world.home.join("Library/LaunchAgents/local.live.plist"), rustix::process::getuid().as_raw());
    world.live(&["daemon", "--install", "--dir", ODD_FOLDER]);
    assert_eq!(calls(&world), format!("bootout gui/{user}/local.live\nbootstrap gui/{user} {}\n", plist.display()));
    let parse = "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))";
    let read: Value =
        finish(std::process::Command::new("python3").args(["-c", parse]).arg(&plist), "").json().remove(0);
    assert_eq!(read["ProgramArguments"], json!([bin("live"), "daemon", "--dir", folder]));
    assert!(read["ProcessType"] == "Interactive" && read["AbandonProcessGroup"] == true, "{read}");

    // As launchd would run it.
    let words: Vec<_> = read["ProgramArguments"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
    let variables = read["EnvironmentVariables"].as_object().unwrap().iter();
    let mut command = world.command(words[0]);
    command.args(&words[1..]).envs(variables.map(|(name, value)| (name, value.as_str().unwrap())));
    Running::start(&mut command).wait_for_text("the page can start sessions in");

    world.live(&["daemon", "--remove"]);
    assert!(calls(&world) == format!("bootout gui/{user}/local.live\n") && !plist.exists());
}
