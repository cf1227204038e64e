//! What in Copilot's settings decides how it can be gated.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::args::Args;
use crate::Launch;
use live_capture::copilot::{HOME, folder};
use live_capture::saved::inside;
use live_model::json::items_of;
use live_os::{lines, paths};

const USER_FILES: [&str; 2] = ["settings.json", "config.json"];
const REPOSITORY_FILES: [&str; 4] = [
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
];

pub fn user_dir_of(launch: &Launch) -> Result<PathBuf> {
    folder(launch.var(HOME).as_deref().map(Path::new))
}

/// A missing file is null.
pub fn try_read(path: &Path) -> Result<Value> {
    let parse = || match lines::read_file(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => anyhow::Ok(Value::Null),
        text => Ok(jsonc_parser::parse_to_serde_value(&text?, &Default::default())?),
    };
    parse().with_context(|| format!("cannot read {}", path.display()))
}

/// For a launch, which leaves it to Copilot to report a broken file.
fn read(path: &Path) -> Value {
    try_read(path).unwrap_or_default()
}

fn user_settings(user_dir: &Path) -> [Value; 2] {
    USER_FILES.map(|name| read(&user_dir.join(name)))
}

/// The files that can deny an address, each with whether it is a repository's.
pub fn files(user_dir: &Path, roots: impl IntoIterator<Item = PathBuf>) -> Vec<(PathBuf, bool)> {
    let of_repository = roots.into_iter().flat_map(|root| REPOSITORY_FILES.map(|name| (root.join(name), true)));
    USER_FILES.map(|name| (user_dir.join(name), false)).into_iter().chain(of_repository).collect()
}

/// The folder that Copilot works in, and its repository's root.
fn roots(args: &Args, cwd: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let cwd = cwd.join(args.value("directory").unwrap_or_default());
    paths::project_of(&cwd).into_iter().chain([cwd])
}

fn repository_files(args: &Args, cwd: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    roots(args, cwd).flat_map(|root| REPOSITORY_FILES.map(|name| root.join(name)))
}

/// Why Copilot would run no hooks of ours, if so. The user's own `disableAllHooks` spares plugins.
pub fn hook_obstacle(launch: &Launch, args: &Args) -> Option<String> {
    if let Some(flag) = args.flag("connect cloud config-dir") {
        return Some(format!("live cannot follow copilot with --{}", flag.name));
    }
    let file = repository_files(args, &launch.cwd).find(|file| read(file)["disableAllHooks"] == true)?;
    Some(format!("{} sets disableAllHooks", file.display()))
}

/// Whether the user has deny rules. An allow from a hook would outrank them.
pub fn has_denials(args: &Args, user_dir: &Path, cwd: &Path) -> bool {
    let mut all = files(user_dir, roots(args, cwd)).into_iter().map(|(file, _)| read(&file));
    args.has("deny-tool deny-url") || all.any(|settings| !items_of(&settings["deniedUrls"]).is_empty())
}

/// Whether the user has turned extensions on, with the other experimental features.
pub fn loads_extensions(args: &Args, user_dir: &Path) -> bool {
    let is_saved = || user_settings(user_dir).iter().any(|settings| settings["experimental"] == true);
    args.flag("experimental no-experimental").map_or_else(is_saved, |flag| flag.name == "experimental")
}

/// A folder of extensions that would start to run if extensions were turned on.
pub fn dormant_extensions(args: &Args, user_dir: &Path, cwd: &Path) -> Option<PathBuf> {
    let folders = roots(args, cwd).map(|root| root.join(".github")).chain([user_dir.into()]);
    folders.map(|folder| folder.join("extensions")).find(|folder| inside(folder.clone()).next().is_some())
}
