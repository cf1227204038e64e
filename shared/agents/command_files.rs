//! Custom commands and skills, read from an agent's folders as Gemini CLI and its fork Qwen Code read them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use live_capture::saved::inside;
use live_model::json::text_of;
use live_model::slash::{self, COMMANDS, Invocation, SlashCommand};
use live_os::lines;
use live_store::Change;

/// A symlink can make a circle of folders.
const MAX_DEPTH: usize = 5;

#[derive(Default)]
pub struct Commands {
    /// The names and descriptions of the built-in commands that open no dialog, and whose point is not what they print.
    pub built_in: &'static [(&'static str, &'static str)],
    /// The agent's folders in the project and in the user's home.
    pub folders: Vec<PathBuf>,
    /// Whether a Markdown file is a command too.
    pub reads_markdown: bool,
}

impl Commands {
    /// The change that offers them as they are now.
    pub fn offer(&self) -> Change {
        let built_in = self.built_in.iter().map(|(name, description)| SlashCommand::new(name, description));
        let own = self.folders.iter().flat_map(|dir| {
            let skill_folders = inside(dir.join("skills")).chain(inside(dir.with_file_name(".agents").join("skills")));
            let custom = self.custom(&dir.join("commands"), "", MAX_DEPTH);
            custom.into_iter().chain(skill_folders.filter_map(|folder| skill(&folder)))
        });
        let all = [SlashCommand::clear(), SlashCommand::compact()].into_iter().chain(built_in).chain(own);
        Change::json_note(COMMANDS, &slash::offered(all))
    }

    /// `git/commit.toml` is the command `git:commit`.
    fn custom(&self, folder: &Path, prefix: &str, depth: usize) -> Vec<SlashCommand> {
        let read = |path: PathBuf| {
            let name = format!("{prefix}{}", path.file_name()?.to_str()?);
            if path.is_dir() {
                return Some(self.custom(&path, &format!("{name}:"), depth.checked_sub(1)?));
            }
            let text = || lines::read_file(&path).ok();
            let (name, head) = match name.rsplit_once('.')? {
                (name, "toml") => {
                    (name, toml::from_str::<Value>(&text()?).ok().filter(|file| file["prompt"].is_string())?)
                }
                (name, "md") if self.reads_markdown => (name, front_matter(&text()?).unwrap_or_default()),
                _ => return None,
            };
            Some(vec![SlashCommand::new(name, text_of(&head["description"]))])
        };
        inside(folder.into()).filter_map(read).flatten().collect()
    }
}

/// The line to enter, in the agent's own words.
pub fn line(command: &Invocation) -> String {
    let name = if command.name == SlashCommand::compact().name { "compress" } else { &command.name };
    Invocation { name: name.into(), ..command.clone() }.line()
}

fn front_matter(text: &str) -> Option<Value> {
    serde_saphyr::from_str(text.strip_prefix("---")?.split_once("\n---")?.0).ok()
}

fn skill(folder: &Path) -> Option<SlashCommand> {
    let head = front_matter(&lines::read_file(folder.join("SKILL.md")).ok()?)?;
    Some(SlashCommand::new(head["name"].as_str()?, text_of(&head["description"])))
}
