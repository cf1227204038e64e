//! Notes that agents keep in their own folders, and are told to read.

use std::path::Path;

use live_os::paths::resolve;

pub fn is_markdown(real: &Path) -> bool {
    real.extension().is_some_and(|extension| extension == "md") && !real.is_dir()
}

/// Whether `real` is Markdown below this folder of `config`. That folder is not resolved, so a link in its place
/// leads nowhere.
pub fn is_note_in(real: &Path, config: &Path, folder: &str) -> bool {
    is_markdown(real) && real.starts_with(resolve(config, ".").join(folder))
}

/// The instructions of a skill that the user has installed, alone or in a plugin.
pub fn is_skill(real: &Path, config: &Path) -> bool {
    ["skills", "plugins/cache"].iter().any(|folder| is_note_in(real, config, folder))
}
