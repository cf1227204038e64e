//! The conversations that Claude has saved.

use std::path::Path;

use super::messages;
use crate::saved;
use live_model::conversation::Conversation;
use live_model::json::text_of;

/// Claude cuts a folder's name off here, and adds a hash.
const MAX_NAME_CHARS: usize = 200;

/// Those that were begun in `cwd`, newest first.
pub fn list(config_dir: &Path, cwd: &Path) -> Vec<Conversation> {
    let letter = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    let name: String = cwd.to_string_lossy().encode_utf16().map(letter).take(MAX_NAME_CHARS).collect();
    let is_its_folder = |found: &str| found == name || (name.len() == MAX_NAME_CHARS && found.starts_with(&name));
    let folders = saved::inside(config_dir.join("projects"))
        .filter(|folder| folder.file_name().is_some_and(|found| is_its_folder(&found.to_string_lossy())));
    saved::newest(folders.flat_map(saved::inside), |path| {
        let (title, line) = saved::opening_json(path).find_map(|line| Some((messages::prompt(&line)?, line)))?;
        // `a/b` and `a-b` share a folder.
        (Path::new(text_of(&line["cwd"])) == cwd && line["isSidechain"] != true).then_some(())?;
        let (id, is_scripted) = (path.file_stem()?.to_str()?.into(), text_of(&line["entrypoint"]).starts_with("sdk"));
        Some(Conversation { id, title, is_scripted, ..Conversation::default() })
    })
}
