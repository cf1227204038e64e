//! Our plugin for Claude, in `plugins/claude`: installing it for one run, and giving it orders.

use std::ffi::CString;
use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rustix::fs::{Mode, OFlags};
use serde_json::{Value, json};

use crate::Launch;
use live_model::slash::Invocation;
use live_os::{home, program};
use live_store::Gating;

const FOLDER: &str = "plugin";
const ORDERS: &str = "orders";
const MESSAGE: &str = "message.json";
const COMMAND: &str = "command.json";

const FILES: &[(&str, &str)] = &[
    (".claude-plugin/plugin.json", include_str!("../../../plugins/claude/.claude-plugin/plugin.json")),
    ("hooks/hooks.json", include_str!("../../../plugins/claude/hooks/hooks.json")),
    ("hooks/register.js", include_str!("../../../plugins/claude/hooks/register.js")),
    ("hooks/gate.js", include_str!("../../../plugins/claude/hooks/gate.js")),
    ("hooks/meter.js", include_str!("../../../plugins/claude/hooks/meter.js")),
    ("hooks/report.js", include_str!("../../../plugins/claude/hooks/report.js")),
    ("hooks/steering.js", include_str!("../../../plugins/claude/hooks/steering.js")),
    // Claude writes 1.3 MB of type declarations into a folder of this name at each start, unless it is a file.
    (".claude-plugin/types", ""),
];

/// Writes the plugin into the launch's folder, and has Claude load it. Without `steering` it only gates and measures.
pub fn install(launch: &mut Launch, steering: Option<&Steering>) -> Result<()> {
    let argv = |name: &str| -> Result<Value> { Ok(json!([program::sibling(name)?.to_string_lossy(), "claude"])) };
    let gate = (launch.gating != Gating::Off).then(|| argv("live-gate")).transpose()?;
    let files = steering.map(|steering| {
        let path = |name| steering.dir.join(name).to_string_lossy().into_owned();
        json!({ "orders": path(ORDERS), "message": path(MESSAGE), "command": path(COMMAND) })
    });
    let constants = [
        ("gate", json!(gate)),
        ("gatesEveryCall", json!(launch.gating == Gating::Every)),
        ("hook", argv("live-hook")?),
        ("steering", json!(files)),
    ];
    let module = constants.map(|(name, value)| format!("export const {name} = {value};\n")).concat();
    let folder = launch.dir.join(FOLDER);
    for (name, text) in FILES.iter().chain([&("hooks/launch.js", module.as_str())]) {
        let path = folder.join(name);
        path.parent().map_or(Ok(()), home::private_dir).and_then(|()| std::fs::write(&path, text))?;
    }
    launch.prepend(["--plugin-dir".into(), folder.into_os_string()]);
    Ok(())
}

/// The keeper's end of the named pipe from which the plugin reads orders, one letter each.
pub struct Steering {
    dir: PathBuf,
    pipe: File,
}

impl Steering {
    pub fn open(launch: &Launch) -> Result<Self> {
        let path = launch.dir.join(ORDERS);
        // A keeper that was killed leaves its pipe behind.
        let _ = std::fs::remove_file(&path);
        let name = CString::new(path.as_os_str().as_bytes())?;
        // SAFETY: `name` is a valid C string. rustix has no `mkfifo` for macOS.
        if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
            return Err(std::io::Error::last_os_error()).context("cannot make the pipe to claude");
        }
        // Opened for reading too, so that opening does not wait for the plugin.
        let pipe = rustix::fs::open(&path, OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?;
        Ok(Self { dir: launch.dir.clone(), pipe: pipe.into() })
    }

    /// Leaves the message in flight where the plugin finds it. `tag` marks it if it comes by the inbox.
    pub fn post(&self, id: &str, text: &str, tag: &str) -> Result<()> {
        home::replace_file(
            &self.dir.join(MESSAGE),
            json!({ "id": id, "text": text, "tag": tag }).to_string().as_bytes(),
        )
    }

    /// Has the plugin submit the posted message.
    pub fn submit(&mut self) -> Result<()> {
        self.order(b"m")
    }

    pub fn run(&mut self, command: &Invocation) -> Result<()> {
        let order = json!({ "command": command.name, "args": command.arguments });
        home::replace_file(&self.dir.join(COMMAND), order.to_string().as_bytes())?;
        self.order(b"c")
    }

    pub fn stop(&mut self) -> Result<()> {
        self.order(b"s")
    }

    fn order(&mut self, letter: &[u8; 1]) -> Result<()> {
        self.pipe.write_all(letter).context("claude's plugin takes no orders")
    }
}
