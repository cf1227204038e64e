//! Finding what the user has in OpenCode's own files of settings.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use live_capture::saved::inside;
use live_os::{env, lines};

/// A link can make the folders of agents endless.
const MAX_DEPTH: usize = 8;

pub fn user_dir() -> Result<PathBuf> {
    let moved = env::text("XDG_CONFIG_HOME").map(PathBuf::from);
    Ok(moved.map_or_else(|| env::user_home().map(|home| home.join(".config")), Ok)?.join("opencode"))
}

pub fn files_in(folder: &Path) -> [PathBuf; 2] {
    ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name))
}

/// Only the user's folder can have a `config.json`.
pub fn user_files() -> Result<Vec<PathBuf>> {
    let folder = user_dir()?;
    Ok([folder.join("config.json")].into_iter().chain(files_in(&folder)).collect())
}

fn read(file: &Path) -> Result<Value> {
    let parse = || anyhow::Ok(jsonc_parser::parse_to_serde_value(&lines::read_file(file)?, &Default::default())?);
    parse().with_context(|| format!("cannot read {}", file.display()))
}

/// The agents that may be defined for a run in `folder`, each as its key in the settings and its name. It also
/// looks above the project, where OpenCode does not. `given` has the settings from the environment.
pub fn agents(folder: &Path, given: Value, var: impl Fn(&str) -> Option<OsString>) -> Result<BTreeSet<[String; 2]>> {
    let (user_dir, home) = (user_dir()?, env::user_home()?);
    let mut folders = Vec::from_iter(folder.ancestors().chain([&*home]).map(|above| above.join(".opencode")));
    folders.extend(var("OPENCODE_CONFIG_DIR").map(|named| folder.join(named)).into_iter().chain([user_dir]));
    let files = folders.iter().map(PathBuf::as_path).chain(folder.ancestors()).flat_map(files_in);
    let files = files.chain(user_files()?).chain(var("OPENCODE_CONFIG").map(|file| folder.join(file)));
    let mut found = BTreeSet::new();
    // OpenCode itself reports a file that cannot be read.
    for settings in files.filter_map(|file| read(&file).ok()).chain([given]) {
        for key in ["agent", "mode"] {
            found.extend(settings[key].as_object().into_iter().flatten().map(|(name, _)| [key.into(), name.clone()]));
        }
    }
    for folder in folders.iter().flat_map(|folder| ["agent", "agents", "mode", "modes"].map(|name| folder.join(name))) {
        found.extend(described_in(folder, Path::new("")).into_iter().map(|name| ["agent".into(), name]));
    }
    Ok(found)
}

/// An agent in a Markdown file is named by its front matter, or else by its path.
fn described_in(folder: PathBuf, prefix: &Path) -> Vec<String> {
    let names = |path: PathBuf| {
        let relative = prefix.join(path.file_name().unwrap_or_default());
        if path.is_dir() && relative.iter().count() < MAX_DEPTH {
            return described_in(path, &relative);
        }
        let Some(by_path) = relative.to_str().and_then(|name| name.strip_suffix(".md")) else { return Vec::new() };
        let text = lines::read_file(&path).unwrap_or_default();
        let mut front = text.lines().skip(1).take_while(|line| *line != "---");
        let given = front.find_map(|line| Some(line.strip_prefix("name:")?.trim().trim_matches(['"', '\''])));
        given.into_iter().chain([by_path]).map(Into::into).collect()
    };
    inside(folder).flat_map(names).collect()
}
