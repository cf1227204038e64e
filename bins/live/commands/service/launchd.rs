//! The service as a launch agent of macOS.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use live_os::env;

use super::definition::Definition;
use super::manager::{Manager, run};

const LABEL: &str = "local.live";
/// `bootout` returns before the old service is gone, and until then `bootstrap` fails.
const UNLOAD_TIMEOUT: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_millis(200);

pub struct Launchd;

impl Manager for Launchd {
    fn file(&self) -> Result<PathBuf> {
        Ok(env::user_home()?.join(format!("Library/LaunchAgents/{LABEL}.plist")))
    }

    fn render(&self, definition: &Definition) -> String {
        let words: String = definition.command.iter().map(|word| format!("    {}\n", string(word))).collect();
        let variable = |(name, value): &(&str, String)| format!("    <key>{name}</key>{}\n", string(value));
        let variables: String = definition.variables.iter().map(variable).collect();
        let log = string(&definition.log);
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key>
  <array>
{words}  </array>
  <key>EnvironmentVariables</key>
  <dict>
{variables}  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>StandardErrorPath</key>{log}
  <!-- Otherwise launchd throttles the daemon, and every agent that it starts. -->
  <key>ProcessType</key><string>Interactive</string>
  <!-- Sessions that the page started must outlive a stop or a restart. -->
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
"#
        )
    }

    fn comment(&self, text: &str) -> String {
        format!("<!-- {text} -->")
    }

    fn start(&self, file: &Path) -> Result<()> {
        let (was_loaded, deadline) = (self.stop(file).is_ok(), Instant::now() + UNLOAD_TIMEOUT);
        loop {
            match run(&["launchctl", "bootstrap", &domain(), &file.to_string_lossy()]) {
                Err(_) if was_loaded && Instant::now() < deadline => std::thread::sleep(RETRY_PAUSE),
                outcome => return outcome,
            }
        }
    }

    fn stop(&self, _file: &Path) -> Result<()> {
        run(&["launchctl", "bootout", &format!("{}/{LABEL}", domain())])
    }

    fn advice(&self) -> &'static str {
        "it runs while you are logged in to this Mac"
    }
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn string(text: &str) -> String {
    format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
}
