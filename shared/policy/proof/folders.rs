//! The shell's folder, and where `cd` takes it.

use std::path::PathBuf;

use super::arg::Arg;
use super::{Check, Checked};

#[derive(Clone, PartialEq)]
pub struct Folder {
    /// The shell's `$PWD`, from which `cd ..` starts.
    pub logical: PathBuf,
    pub real: PathBuf,
}

pub fn can_enter(folder: &Folder) -> bool {
    folder.real.is_dir() && rustix::fs::access(&folder.real, rustix::fs::Access::EXEC_OK).is_ok()
}

/// Where `cd` may arrive.
pub fn change_folder(check: &mut Check, from: &Folder, args: &[Arg]) -> Checked<Vec<Folder>> {
    // `cd -` and `cd +1` go to an earlier folder, and zsh's `cd a b` edits the current path.
    let target = if let [Arg::Text(target)] = args { target.as_str() } else { "" };
    let uses_cdpath = !target.starts_with('/') && std::env::var_os("CDPATH").is_some_and(|path| !path.is_empty());
    if target.is_empty() || target.starts_with(['-', '+']) || uses_cdpath {
        return Err("the folder that `cd` goes to is not known".into());
    }
    let logical = live_os::paths::without_dots(&from.logical.join(target));
    let (real, physical) = (check.enter(&logical.to_string_lossy())?, check.enter(target)?);
    // The shell takes `..` off its `$PWD`, and follows the real parent if that fails, or if it is set to.
    let mut folders = vec![Folder { logical, real }, Folder { logical: physical.clone(), real: physical }];
    folders.dedup_by(|a, b| a.real == b.real);
    // `cd missing/../sub` fails though `sub` exists.
    let is_direct = !target.contains("..") || check.cwd.join(target).is_dir();
    if !is_direct {
        folders.push(from.clone());
    }
    Ok(folders)
}
