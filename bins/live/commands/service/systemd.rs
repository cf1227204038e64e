//! The service as a user unit of systemd.

use std::path::{Path, PathBuf};

use anyhow::Result;
use live_os::env;

use super::definition::Definition;
use super::manager::{Manager, run};

const UNIT: &str = "live.service";

pub struct Systemd;

impl Manager for Systemd {
    fn file(&self) -> Result<PathBuf> {
        let config = env::text("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        Ok(config
            .map_or_else(|| env::user_home().map(|home| home.join(".config")), Ok)?
            .join("systemd/user")
            .join(UNIT))
    }

    fn render(&self, definition: &Definition) -> String {
        // systemd refuses quotes and backslashes in the executable's path, and reads no `$$` there.
        let needs_env = definition.command[0].contains(['"', '\'', '\\', '$']);
        let words =
            needs_env.then_some("/usr/bin/env").into_iter().chain(definition.command.iter().map(String::as_str));
        let command = Vec::from_iter(words.map(|word| quote(&word.replace('$', "$$")))).join(" ");
        let assign = |(name, value): &(&str, String)| format!("Environment={}\n", quote(&format!("{name}={value}")));
        let variables: String = definition.variables.iter().map(assign).collect();
        format!(
            "[Unit]
Description=live: the page for your coding agents

[Service]
ExecStart={command}
{variables}Restart=on-failure
RestartSec=2
# Sessions that the page started must outlive a stop, a restart, and one of them running out of memory.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
"
        )
    }

    fn comment(&self, text: &str) -> String {
        format!("# {text}")
    }

    fn start(&self, _file: &Path) -> Result<()> {
        systemctl(&["daemon-reload"])?;
        systemctl(&["enable", UNIT])?;
        systemctl(&["restart", UNIT])
    }

    fn stop(&self, file: &Path) -> Result<()> {
        // Where no manager can be reached, as under `su`, the link would be left dangling.
        systemctl(&["disable", "--now", UNIT])
            .inspect_err(|_| drop(std::fs::remove_file(file.with_file_name("default.target.wants").join(UNIT))))
    }

    fn forget(&self) {
        let _ = systemctl(&["daemon-reload"]);
    }

    fn advice(&self) -> &'static str {
        "`loginctl enable-linger` keeps it running after you log out"
    }
}

fn systemctl(args: &[&str]) -> Result<()> {
    run(&[&["systemctl", "--user"], args].concat())
}

/// One word of a unit's line, in which `%` would start a specifier.
fn quote(word: &str) -> String {
    let escaped = word.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%");
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.:=".contains(c));
    if is_plain { escaped } else { format!("\"{escaped}\"") }
}
