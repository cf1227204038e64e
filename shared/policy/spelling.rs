//! Paths in a tool's call that agents read in different ways.

use live_model::call::{Action, Call};
use live_os::paths::{expand_home, resolve, without_dots};

/// Why the call may reach another file or folder than the system would take its paths for.
pub fn doubt(call: &Call) -> Option<&'static str> {
    let paths = match &call.action {
        Action::Edit { files } => files.iter().map(|file| file.path.as_str()).collect(),
        Action::Read { path } | Action::Search { path, .. } => vec![path.as_str()],
        _ => Vec::new(),
    };
    let is_escape = |after: &str| after.as_bytes().get(..2).is_some_and(|code| code.iter().all(u8::is_ascii_hexdigit));
    // Agents trim, decode and strip these.
    let is_rewritten = |path: &&str| {
        path.trim() != *path
            || path.contains('\0')
            || path.starts_with('@')
            || path.starts_with("file:")
            || path.split('%').skip(1).any(is_escape)
    };
    // Some take `..` off the text, where the system follows a link first.
    let depends_on_dots = |path: &&str| {
        let whole = call.cwd.join(expand_home(path));
        whole.iter().any(|part| part == "..") && resolve(&whole, ".") != resolve(&without_dots(&whole), ".")
    };
    (paths.iter().any(is_rewritten) || paths.iter().chain([&"."]).any(depends_on_dots))
        .then_some("agents differ on where its path leads")
}
