//! What Tab offers: commands at the start of the line, and file names after an `@`.

use live_model::text;

use super::command::NAMES;
use super::source::Source;

/// Where the word before the cursor starts, and what can take its place.
pub fn complete(source: &dyn Source, before: &str) -> (usize, Vec<String>) {
    let word = before.rsplit(char::is_whitespace).next().unwrap_or_default();
    // A guest is refused both lists, and keeps our own commands.
    let mut found: Vec<String> = match word.split_at_checked(1) {
        Some(("/", begun)) if word == before => {
            let agents = source.commands().unwrap_or_default().into_iter().map(|command| command.name);
            let names = NAMES.split(' ').map(Into::into).chain(agents);
            let mut names: Vec<_> = names.filter(|name: &String| name.starts_with(begun)).collect();
            names.sort_unstable();
            names.dedup();
            names.iter().map(|name| format!("/{name} ")).collect()
        }
        Some(("@", query)) => {
            source.file_names(query).unwrap_or_default().iter().map(|path| format!("@{path}")).collect()
        }
        _ => Vec::new(),
    };
    // The editor prints them as they are.
    found.retain(|candidate| text::visible(candidate) == *candidate && !candidate.contains('\n'));
    (before.len() - word.len(), found)
}
