//! The risks of reading or writing a path.

use std::path::{Path, PathBuf};

use super::{Budget, Risk, Risks};
use live_model::credentials::names_credentials;
use live_os::paths::Folder;

const HARMLESS_DEVICES: &[&str] = &["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty"];
/// Longer text is no path that the system would open.
const MAX_PATH_BYTES: usize = 4096;

#[derive(Clone)]
pub struct Places<'a> {
    pub cwd: Folder,
    pub project: Option<&'a Path>,
    pub state: &'a Path,
    pub budget: Budget,
}

impl Places<'_> {
    pub fn read(&self, path: &str) -> Risks {
        if path.len() > MAX_PATH_BYTES {
            return Risks::new();
        }
        if self.budget.is_spent() {
            return [Risk::Unreadable].into();
        }
        let real = self.cwd.resolve(path);
        // The owner sends attachments for the agent to read.
        let state = folded(&real).starts_with(folded(self.state)) && !real.starts_with(self.state.join("attachments"));
        let credential = names_credentials(&real.to_string_lossy()) || names_credentials(path);
        [state.then_some(Risk::LiveState), credential.then_some(Risk::Credentials)].into_iter().flatten().collect()
    }

    pub fn write(&self, path: &str) -> Risks {
        let mut risks = self.read(path);
        if HARMLESS_DEVICES.contains(&path) || path.len() > MAX_PATH_BYTES || risks.contains(&Risk::Unreadable) {
            return risks;
        }
        let real = self.cwd.resolve(path);
        match self.project.and_then(|project| real.strip_prefix(project).ok()) {
            Some(inside) => risks.extend(runs_commands(inside).then_some(Risk::HookSettings)),
            None => risks.extend([Risk::WritesOutside]),
        }
        risks
    }
}

/// One spelling for all that macOS takes for the same file: it ignores case, and shows its data volume twice.
fn folded(path: &Path) -> PathBuf {
    let lower = path.to_string_lossy().to_lowercase();
    lower.strip_prefix("/system/volumes/data").unwrap_or(&lower).into()
}

/// Git's own files, and the hidden folders in which agents and editors keep hooks and settings.
fn runs_commands(inside_project: &Path) -> bool {
    let parts: Vec<_> = inside_project.iter().map(|part| part.to_string_lossy().to_lowercase()).collect();
    let configures =
        |name: &str| ["settings", "hooks", "config", "policies"].iter().any(|start| name.starts_with(start));
    parts.iter().any(|part| [".git", ".live", ".mcp.json"].contains(&part.as_str()))
        || parts.windows(2).any(|pair| pair[0].starts_with('.') && configures(&pair[1]))
}
