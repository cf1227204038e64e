//! The files of a project that no level or wide rule may change: those that configure git, an agent, `live` or a shell.
//!
//! Such tools keep their settings under hidden names, so a hidden name is protected unless it is listed as plain.

use std::path::Path;

use live_model::text::is_listed;

use super::git;

const PLAIN_HIDDEN: &str = ".browserslistrc .changeset .dockerignore .editorconfig .env.example .env.sample \
    .env.template .eslintignore .gitkeep .keep .npmignore .prettierignore .storybook .vitepress .well-known";
const PLAIN_HIDDEN_STARTS: [&str; 6] =
    [".eslintrc", ".prettierrc", ".babelrc", ".golangci.", ".rubocop", ".markdownlint"];
/// In `.github`. Its other entries include agents' hooks and instructions.
const PLAIN_FOR_GITHUB: &str = "workflows actions issue_template pull_request_template.md dependabot.yml codeowners";
/// Settings under ordinary names, and those that a repository of dotfiles links into a home folder. A folder with
/// a `HEAD` can pass for a repository, with settings of its own.
const VISIBLE: &str = "agents.md agents.override.md claude.md claude.local.md gemini.md qwen.md opencode.json \
    opencode.jsonc lefthook.yml lefthook.yaml lefthook-local.yml mise.toml mise.local.toml head bashrc bash_profile \
    zshrc zshenv zprofile gitconfig config.fish";

/// `path` has its folders resolved. One outside the project is protected too.
pub fn is_protected(path: &Path, project: &Path) -> bool {
    let Ok(inside) = path.strip_prefix(project) else { return true };
    let names: Vec<_> = inside.iter().map(|name| name.to_string_lossy().to_lowercase()).collect();
    let is_settings = |(index, name): (usize, &String)| match name.as_str() {
        ".github" => !names.get(index + 1).is_some_and(|next| is_listed(PLAIN_FOR_GITHUB, next)),
        name if name.starts_with('.') => {
            !is_listed(PLAIN_HIDDEN, name) && !PLAIN_HIDDEN_STARTS.iter().any(|start| name.starts_with(start))
        }
        // A glob would turn it into a flag.
        name => name.starts_with('-') || is_listed(VISIBLE, name),
    };
    let is_in = |folder: &Path| folder.starts_with(project) && path.starts_with(folder);
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    names.iter().enumerate().any(is_settings)
        || std::env::split_paths(&search_path).any(|folder| is_in(&folder))
        || git::own_paths(project).iter().any(|own| is_in(own))
}
