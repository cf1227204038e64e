//! The files of a project that no level or wide rule may change: those that configure git, an agent, `live` or a shell.
//!
//! Such tools keep their settings under hidden names, so a hidden name is protected unless it is listed as plain.

use std::path::{Path, PathBuf};

use live_model::text::is_listed;
use live_os::paths::resolve;

use super::git;

const PLAIN_HIDDEN: &str = ".browserslistrc .changeset .clang-format .clang-tidy .dockerignore .editorconfig \
    .env.example .env.sample .env.template .eslintignore .flake8 .gitkeep .keep .npmignore .nvmrc .prettierignore \
    .rustfmt.toml .storybook .vitepress .well-known";
const PLAIN_HIDDEN_STARTS: &str = ".babelrc .codecov. .coverage .eslintrc .golangci. .goreleaser. .markdownlint .mocharc \
    .oxlintrc .prettierrc .rubocop .stylelintrc .swcrc .yamllint";
/// In `.github`. Its other entries include agents' hooks and instructions.
const PLAIN_FOR_GITHUB: &str = "workflows actions issue_template pull_request_template.md dependabot.yml codeowners \
    contributing.md security.md code_of_conduct.md";
/// Settings under ordinary names, and those that a repository of dotfiles links into a home folder.
const VISIBLE: &str = "agent.md agents.md agents.override.md claude.md claude.local.md gemini.md qwen.md opencode.json \
    opencode.jsonc mise.toml mise.local.toml bashrc bash_profile zshrc zshenv zprofile gitconfig config.fish";
/// How deep in a folder of settings, and among how many of a folder's entries, links are looked for.
const MAX_LINK_DEPTH: usize = 2;
const MAX_ENTRIES: usize = 1000;

pub struct Protected {
    project: PathBuf,
    /// Places with ordinary names: folders on `PATH`, git's hooks, and what settings link to.
    places: Vec<PathBuf>,
}

impl Protected {
    pub fn of(project: &Path) -> Self {
        let mut places: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
        places.extend(git::own_paths(project));
        let (mut folders, is_settings) =
            (vec![(project.to_owned(), 0)], |path: &Path| has_settings_name(path, project));
        while let Some((folder, depth)) = folders.pop() {
            for (path, kind) in entries(&folder).filter(|(path, kind)| !kind.is_file() && is_settings(path)) {
                if kind.is_symlink() {
                    places.extend(Some(resolve(&path, ".")).filter(|target| target != project));
                } else if depth < MAX_LINK_DEPTH && !path.ends_with(".git") {
                    folders.push((path, depth + 1));
                }
            }
        }
        places.retain(|place| place.starts_with(project));
        Self { project: project.to_owned(), places }
    }

    pub fn holds(&self, path: &Path) -> bool {
        let is_in = |places: &[PathBuf]| places.iter().any(|place| path.starts_with(place));
        // A folder on the way may be a repository, or have links of its own.
        let is_used_by = |folder: &Path| {
            (folder.join(".git").exists() && is_in(&git::own_paths(folder)))
                || is_in(&linked_from(folder, |link| has_settings_name(link, &self.project)))
        };
        has_settings_name(path, &self.project)
            || is_in(&self.places)
            || path
                .ancestors()
                .skip(1)
                .take_while(|folder| *folder != self.project && path != self.project)
                .any(is_used_by)
    }
}

/// Where those links in `folder` lead that `is_wanted`.
pub fn linked_from(folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let links = entries(folder).filter(|(path, kind)| kind.is_symlink() && is_wanted(path));
    links.map(|(link, _)| resolve(&link, ".")).filter(|target| !folder.starts_with(target)).collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = (PathBuf, std::fs::FileType)> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten().take(MAX_ENTRIES);
    entries.filter_map(|entry| Some((entry.path(), entry.file_type().ok()?)))
}

fn has_settings_name(path: &Path, project: &Path) -> bool {
    let Ok(inside) = path.strip_prefix(project) else { return true };
    let names: Vec<_> = inside.iter().map(|name| name.to_string_lossy().to_lowercase()).collect();
    names.iter().enumerate().any(|(index, name)| match name.as_str() {
        ".github" => !names.get(index + 1).is_some_and(|next| is_listed(PLAIN_FOR_GITHUB, next)),
        // A folder with this file can pass for a repository, with settings of its own.
        "head" => index + 1 == names.len(),
        name if name.starts_with('.') => {
            !is_listed(PLAIN_HIDDEN, name)
                && !PLAIN_HIDDEN_STARTS.split_whitespace().any(|start| name.starts_with(start))
        }
        // A glob would turn a name with a dash into a flag.
        name => name.starts_with('-') || name.starts_with("lefthook") || is_listed(VISIBLE, name),
    })
}
