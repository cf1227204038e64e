//! Whether showing a file could show credentials.

use std::io::Read;
use std::path::Path;

use live_model::credentials::names_credentials;
use live_model::text::is_listed;

const MAX_SETTINGS_BYTES: u64 = 1 << 20;

/// Goes by the name, except for files that usually hold none and whose content proves it.
pub fn holds_credentials(path: &Path) -> bool {
    let text = path.to_string_lossy();
    let is_git_config = text.trim_end_matches(".worktree").ends_with("/config") && text.contains(".git/");
    if is_git_config && small_file(path).is_some_and(|config| git_config_has_secret(&config)) {
        return true;
    }
    if !names_credentials(&text) {
        return false;
    }
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    if names_credentials(&path.with_file_name("file").to_string_lossy()) {
        return true;
    }
    let is_public = |content: String| match path.file_name().and_then(|name| name.to_str()) {
        Some(".npmrc") => content.lines().all(is_public_npm_setting),
        _ => content.starts_with("-----BEGIN CERTIFICATE-----") && !content.contains("PRIVATE"),
    };
    !((extension == "pem" || path.ends_with(".npmrc")) && small_file(path).is_some_and(is_public))
}

fn is_public_npm_setting(line: &str) -> bool {
    let is_switch = |value: &str| is_listed("true false hoisted isolated error warn silent", value.trim());
    let is_registry = |name: &str, value: &str| name.trim().ends_with("registry") && !value.contains(['@', '?']);
    line.trim().is_empty()
        || line.split_once('=').is_some_and(|(name, value)| is_switch(value) || is_registry(name, value))
}

/// A token may sit in a remote's address or in a header.
pub fn git_config_has_secret(config: &str) -> bool {
    let has_user = |address: &str| {
        address.split(['/', '\n']).next().is_some_and(|host| host.contains('@') && !host.starts_with("git@"))
    };
    let lower = config.to_lowercase();
    lower.split("://").skip(1).any(has_user)
        || ["extraheader", "password", "smtppass", "token ="].iter().any(|key| lower.contains(key))
}

/// The text of an ordinary file of settings. A pipe would never end.
pub fn small_file(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_SETTINGS_BYTES)?;
    let mut bytes = Vec::new();
    std::fs::File::open(path).ok()?.take(MAX_SETTINGS_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into())
}
