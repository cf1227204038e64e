//! What the service runs, whichever manager runs it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use live_os::home::Home;
use live_os::{env, program};

/// Variables that say where things are. None holds a secret, since a service's file is no place for one.
const KEPT_VARIABLES: [&str; 5] = ["SHELL", "LANG", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "LIVE_APPROVAL_TIMEOUT"];

pub struct Definition {
    pub command: Vec<String>,
    pub variables: Vec<(&'static str, String)>,
    pub log: String,
}

impl Definition {
    /// `live daemon` for these folders, with this process's idea of where the agents are.
    pub fn new(home: &Home, folders: &[PathBuf]) -> Result<Self> {
        let mut command = vec![text(&program::sibling("live")?)?, "daemon".into()];
        for folder in folders {
            let found = folder.canonicalize().with_context(|| format!("cannot use the folder {}", folder.display()))?;
            ensure!(found.is_dir(), "{} is not a folder", folder.display());
            command.extend(["--dir".into(), text(&found)?]);
        }
        let mut variables = vec![("PATH", search_path()?), (env::HOME, text(home.path())?)];
        let of_agents = live_agents::ALL.iter().filter_map(|agent| agent.account_variable());
        for name in KEPT_VARIABLES.into_iter().chain(of_agents).filter(|name| *name != "HOME") {
            if let Some(value) = env::text(name).filter(|_| variables.iter().all(|(kept, _)| *kept != name)) {
                variables.push((name, text(value.as_ref())?));
            }
        }
        Ok(Self { command, variables, log: text(&home.join("live.log"))? })
    }
}

/// `PATH` without repeats, and without relative folders, which would mean something else to the service.
fn search_path() -> Result<String> {
    let mut folders = Vec::new();
    for folder in std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).filter(|path| path.is_absolute())
    {
        // fnm gives each shell a link to its Node, which is gone after a restart.
        let is_temporary = folder.components().any(|part| part.as_os_str() == "fnm_multishells");
        let folder = text(&if is_temporary { folder.canonicalize().unwrap_or(folder) } else { folder })?;
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    Ok(folders.join(":"))
}

fn text(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control));
    text.map(Into::into).with_context(|| format!("a service's file cannot hold {path:?}"))
}
