//! The slash commands of Gemini's terminal. Nothing lists them there, so its folders are read.

use anyhow::Result;

use super::settings;
use crate::Launch;
use crate::command_files::Commands;

const BUILT_IN: &[(&str, &str)] = &[
    ("init", "Study the project and write a GEMINI.md"),
    ("commands reload", "Read the custom commands again"),
    ("memory reload", "Read the GEMINI.md files again"),
    ("skills reload", "Look for skills again"),
];

pub fn of(launch: &Launch) -> Result<Commands> {
    let folders = vec![launch.cwd.join(".gemini"), settings::user_dir_of(launch)?];
    Ok(Commands { built_in: BUILT_IN, folders, reads_markdown: false })
}
