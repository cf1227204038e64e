//! Goose's settings. They are only ever read; a run that needs others gets a copy.

use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use crate::Launch;
use live_os::{env, home, lines};

/// Moves all of Goose's folders.
pub const ROOT: &str = "GOOSE_PATH_ROOT";
const CONFIG: &str = "config.yaml";
const PERMISSIONS: &str = "permission.yaml";

pub struct Folders {
    config: PathBuf,
    data: PathBuf,
    state: PathBuf,
    /// Holds `.agents` and `.config`, for plugins and skills.
    home: PathBuf,
}

impl Folders {
    pub fn of(launch: &Launch) -> Result<Self> {
        if let Some(home) = launch.var(ROOT).map(PathBuf::from) {
            return Ok(Self { config: home.join("config"), data: home.join("data"), state: home.join("state"), home });
        }
        let home = env::user_home()?;
        let under = |variable, usual| launch.var(variable).map_or(home.join(usual), PathBuf::from).join("goose");
        let (data, state) = (under("XDG_DATA_HOME", ".local/share"), under("XDG_STATE_HOME", ".local/state"));
        Ok(Self { config: under("XDG_CONFIG_HOME", ".config"), data, state, home })
    }

    /// Whether the user has chosen the mode `chat`, which runs no tools and so is more guarded than asking.
    pub fn only_chats(&self, launch: &Launch) -> bool {
        let in_file = || read(&self.config.join(CONFIG)).is_ok_and(|config| config["GOOSE_MODE"] == "chat");
        launch.var("GOOSE_MODE").map_or_else(in_file, |mode| mode == "chat")
    }

    /// Goose never asks about a tool under `always_allow`, and no flag or variable overrides that list. So the run
    /// gets a root of its own, with the list emptied and links to everything else.
    pub fn drop_always_allowed(&self, launch: &mut Launch) -> Result<()> {
        let mut permissions = read(&self.config.join(PERMISSIONS))?;
        let allowed = permissions.pointer_mut("/user/always_allow").and_then(Value::as_array_mut);
        if allowed.map(std::mem::take).unwrap_or_default().is_empty() {
            return Ok(());
        }
        let root = launch.dir.join("goose");
        home::replace_file(&root.join("config").join(PERMISSIONS), permissions.to_string().as_bytes())?;
        home::replace_file(&root.join("config").join(CONFIG), self.config_under(&root)?.to_string().as_bytes())?;
        for entry in std::fs::read_dir(&self.config)? {
            let name = entry?.file_name();
            if name != CONFIG && name != PERMISSIONS {
                symlink(self.config.join(&name), root.join("config").join(name))?;
            }
        }
        for (name, folder) in [("data", &self.data), ("state", &self.state)] {
            std::fs::create_dir_all(folder)?;
            symlink(folder, root.join(name))?;
        }
        for name in [".agents", ".config"] {
            symlink(self.home.join(name), root.join(name))?;
        }
        launch.set_env(ROOT, root);
        Ok(())
    }

    /// Plugins are disabled by their paths, which change with the root.
    fn config_under(&self, root: &Path) -> Result<Value> {
        let mut config = read(&self.config.join(CONFIG))?;
        if let Some(plugins) = config.get_mut("plugins").and_then(Value::as_object_mut) {
            let moved = plugins.iter().filter_map(|(path, entry)| {
                Some((root.join(Path::new(path).strip_prefix(&self.home).ok()?).to_str()?.to_owned(), entry.clone()))
            });
            plugins.extend(Map::from_iter(moved));
        }
        Ok(config)
    }
}

/// A YAML file. A missing or empty one has no settings.
fn read(path: &Path) -> Result<Value> {
    let parse = || -> Result<Option<Map<String, Value>>> {
        match lines::read_file(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            text => serde_saphyr::from_str(&text?).map_err(|error| anyhow::anyhow!("{}", error.without_snippet())),
        }
    };
    Ok(parse().with_context(|| format!("cannot read {}", path.display()))?.unwrap_or_default().into())
}
