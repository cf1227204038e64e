//! `live hooks AGENT --install` and `--remove`, on settings files as people keep them.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::*;

const FILES: [(&str, &str); 4] = [
    ("claude", ".claude/settings.json"),
    ("codex", ".codex/config.toml"),
    ("gemini", ".gemini/settings.json"),
    ("agy", ".gemini/config/hooks.json"),
];

const JSON_FILES: [&str; 6] = [
    "{}",
    r#"{"model":"opus","permissions":{"ask":["WebFetch"],"deny":[]},"env":{}}"#,
    "{\n    \"hooks\": {\n        \"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"say é\"}]}],\n        \"BeforeTool\": []\n    },\n    \"sandbox\": {\"autoAllowBashIfSandboxed\": true}\n}\n",
    "// mine\n{\n\t\"theme\": \"dark\", // at night\n\t\"hooks\": {\n\t\t// none yet\n\t}\n\t/* the end */\n}\n",
    "\u{feff}{\r\n  \"a\": [1, 2,],\r\n  \"env\": {\r\n    \"A\": \"b\",\r\n  },\r\n}\r\n",
    "{\n  \"disableAllHooks\": true // for now\n}",
];

const TOML_FILES: [&str; 6] = [
    "",
    "model = 1",
    "# mine\nmodel = 'o3' # the best\n\n[features]\n# tried\nhooks = false # off\n\n[tui]\nx = 1\n# y = 2\n\n",
    "features.web = true\n\n[[hooks.Stop]]\nhooks = [{ type = \"command\", command = \"say\" }]\n\n[projects.\"/a/b\"]\ntrust_level = \"trusted\"\n",
    "\u{feff}model = \"é\"\r\n\r\n[features]\r\ncode_mode = true\r\n",
    "features = { web = true }\n\n[hooks]\nStop = [{ hooks = [] }]\n",
];

#[test]
fn twice_is_the_same_as_once_and_removing_restores_every_byte() {
    let world = World::new();
    for (agent, file) in FILES {
        let (file, samples) = (world.home.join(file), if agent == "codex" { &TOML_FILES[..] } else { &JSON_FILES });
        let edit = |flags: &[&str]| {
            world.live(&[&["hooks", agent], flags].concat());
            world.read(&file)
        };
        assert!(edit(&["--install"]).is_some() && edit(&["--remove"]).is_none());
        for original in samples {
            world.write(&file, original);
            let once = edit(&["--install"]).unwrap();
            assert!(once.contains("live-gate"), "{once}");
            assert_eq!(once.contains('\r'), original.contains('\r'));
            assert_eq!(edit(&["--install"]).unwrap(), once);
            assert!(!edit(&["--install", "--no-permissions"]).unwrap().contains("live-gate"));
            assert_eq!(edit(&["--remove"]).as_deref(), Some(*original), "{agent}: {once}");
            assert_eq!(edit(&["--remove"]).as_deref(), Some(*original));
        }
    }
}

#[test]
fn a_link_its_mode_and_later_edits_are_kept() {
    let world = World::new();
    let real = world.write(world.home.join("dotfiles/claude.json"), r#"{"permissions": {"ask": ["Read"]}}"#);
    std::fs::set_permissions(&real, std::fs::Permissions::from_mode(0o640)).unwrap();
    let link = world.home.join(".claude/settings.json");
    std::fs::create_dir(link.parent().unwrap()).unwrap();
    symlink("../dotfiles/claude.json", &link).unwrap();
    world.live(&["hooks", "claude", "--install"]);

    let mut settings: Value = serde_json::from_str(&world.read(&real).unwrap()).unwrap();
    let own = json!({"type": "command", "command": "say done"});
    settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(own.clone());
    settings["permissions"]["ask"].as_array_mut().unwrap().push("Bash(git push *)".into());
    let commented = format!("{settings:#}").replace(r#""PreToolUse": ["#, "\"PreToolUse\": [ // why I added this\n");
    world.write(&real, commented);
    world.live(&["hooks", "claude", "--remove"]);

    let left = world.read(&real).unwrap();
    let expected = json!({"hooks": {"Stop": [{"hooks": [own]}]}, "permissions": {"ask": ["Read", "Bash(git push *)"]}});
    assert!(left.contains("// why I added this"), "{left}");
    assert_eq!(serde_json::from_str::<Value>(&left.replace("// why I added this", "")).unwrap(), expected);
    assert!(link.is_symlink() && real.metadata().unwrap().permissions().mode() & 0o777 == 0o640);
}

#[test]
fn a_file_that_cannot_take_them_is_left_as_it_is() {
    let world = World::new();
    for (index, text, cause) in [
        (0, "{\n\"a\": 1\n\"b\": 2}", "line 2"),
        (0, "[]", "not a JSON object"),
        (0, r#"{"hooks": {"Stop": {}}}"#, "`hooks.Stop` must be a list"),
        (1, "a = 1\nb = \n", "line 2"),
        (2, r#"{"hooksConfig": {"enabled": false}}"#, "hooks are disabled"),
    ] {
        let (agent, file) = FILES[index];
        let path = world.write(world.home.join(file), text);
        assert!(world.try_live(&["hooks", agent, "--install"]).refused(cause).stderr.contains(file));
        assert_eq!(world.read(path).unwrap(), text);
    }
}

#[test]
fn claude_is_not_called_gated_while_it_ignores_the_file() {
    let world = World::new();
    world.write(world.home.join(".claude/settings.json"), "{\n  // mine\n}\n");
    let said = world.try_live(&["hooks", "claude", "--install"]).stderr;
    assert!(said.contains("NOT recorded and gated") && said.contains("line 2"), "{said}");
}

#[test]
fn a_gated_agent_cannot_change_its_hooks_or_the_service() {
    let world = World::new();
    let scene = world.scene("gated");
    for line in ["hooks claude --remove", "hooks claude --install --no-permissions", "daemon --install"] {
        let mut command = world.command("live");
        finish(command.env("LIVE_SESSION", &scene.id).args(line.split(' ')), "").refused("inside a gated session");
    }
}

#[test]
fn the_trust_of_the_users_later_codex_hooks_follows_them() {
    let world = World::new();
    world.live(&["hooks", "codex", "--install"]);
    let file = world.home.join(".codex/config.toml");
    let own = |group| {
        let hook = "[[hooks.Stop]]\nhooks = [{ type = \"command\", command = \"say\" }]";
        format!("{hook}\n\n[hooks.state.\"{}:stop:{group}:0\"]\ntrusted_hash = \"mine\"\n", file.display())
    };
    world.write(&file, format!("{}\n{}", world.read(&file).unwrap(), own(1)));
    world.live(&["hooks", "codex", "--remove"]);
    assert_eq!(world.read(&file).unwrap().trim_start(), own(0));
}
