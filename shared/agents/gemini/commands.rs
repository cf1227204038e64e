//! The slash commands of Gemini's terminal. Nothing lists them there, so its folders are read as it reads them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::settings;
use crate::Launch;
use live_capture::saved::inside;
use live_model::json::text_of;
use live_model::slash::{self, COMMANDS, Invocation, SlashCommand};
use live_os::lines;
use live_store::Change;

/// The built-in commands that open no dialog, and whose point is not what they print.
const BUILT_IN: [(&str, &str); 4] = [
    ("init", "Study the project and write a GEMINI.md"),
    ("commands reload", "Read the custom commands again"),
    ("memory reload", "Read the GEMINI.md files again"),
    ("skills reload", "Look for skills again"),
];
/// A symlink can make a circle of folders.
const MAX_DEPTH: usize = 5;

/// The `.gemini` folders of the project and the user.
#[derive(Default)]
pub struct Commands(Vec<PathBuf>);

impl Commands {
    pub fn of(launch: &Launch) -> Result<Self> {
        Ok(Self(vec![launch.cwd.join(".gemini"), settings::user_dir_of(launch)?]))
    }

    /// The change that offers them as they are now.
    pub fn offer(&self) -> Change {
        let built_in = BUILT_IN.iter().map(|(name, description)| SlashCommand::new(name, description));
        let own = self.0.iter().flat_map(|dir| {
            let skill_folders = inside(dir.join("skills")).chain(inside(dir.with_file_name(".agents").join("skills")));
            custom(&dir.join("commands"), "", MAX_DEPTH)
                .into_iter()
                .chain(skill_folders.filter_map(|folder| skill(&folder)))
        });
        let all = [SlashCommand::clear(), SlashCommand::compact()].into_iter().chain(built_in).chain(own);
        Change::json_note(COMMANDS, &slash::offered(all))
    }
}

/// The line to type, in Gemini's own words.
pub fn line(command: &Invocation) -> String {
    let name = if command.name == SlashCommand::compact().name { "compress" } else { &command.name };
    Invocation { name: name.into(), ..command.clone() }.line()
}

/// `git/commit.toml` is the command `git:commit`.
fn custom(folder: &Path, prefix: &str, depth: usize) -> Vec<SlashCommand> {
    let read = |path: PathBuf| {
        let name = format!("{prefix}{}", path.file_name()?.to_str()?);
        if path.is_dir() {
            return Some(custom(&path, &format!("{name}:"), depth.checked_sub(1)?));
        }
        let name = name.strip_suffix(".toml")?;
        let file: Value = toml::from_str(&lines::read_file(&path).ok()?).ok()?;
        file["prompt"].is_string().then(|| vec![SlashCommand::new(name, text_of(&file["description"]))])
    };
    inside(folder.into()).filter_map(read).flatten().collect()
}

fn skill(folder: &Path) -> Option<SlashCommand> {
    let text = lines::read_file(folder.join("SKILL.md")).ok()?;
    let head: Value = serde_saphyr::from_str(text.strip_prefix("---")?.split_once("\n---")?.0).ok()?;
    Some(SlashCommand::new(head["name"].as_str()?, text_of(&head["description"])))
}
