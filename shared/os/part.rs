//! Programs whose code is in `live`, which tells them apart by the name that it is started under.
//!
//! They share most of their code with it. One file is half the size of six, on disk and in memory.

use std::ffi::CString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::program;

/// A command that starts the program `name` without the detour through its own executable.
pub fn command(name: &str) -> Result<Command> {
    let mut live = Command::new(program::sibling("live")?);
    live.arg0(program::sibling(name)?);
    Ok(live)
}

/// The name that this process was started under.
pub fn own_name() -> Option<String> {
    Some(Path::new(&std::env::args_os().next()?).file_name()?.to_str()?.into())
}

/// Has `ps` and `top` show this name. Only Linux can.
pub fn show_as(name: &str) {
    let _name = CString::new(name).unwrap_or_default();
    // SAFETY: the call reads a string that ends in a zero.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::prctl(libc::PR_SET_NAME, _name.as_ptr())
    };
}
