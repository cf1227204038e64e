//! The names of a worktree's branch and folder.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use live_model::refusal::Refusal;
use live_model::text;
use live_os::{env, paths};

const MAX_NAME_BYTES: usize = 100;

/// The branch for a name as a person types it: each run of blanks becomes a dash.
pub fn check_name(name: &str) -> Result<String> {
    let branch = name.split_whitespace().collect::<Vec<_>>().join("-");
    let refusal = |why: &str| Refusal::Invalid(format!("{:?} cannot name a worktree: {why}", text::one_line(name, 40)));
    ensure!(branch.len() <= MAX_NAME_BYTES, refusal(&format!("it is longer than {MAX_NAME_BYTES} bytes")));
    let is_valid_part = |part: &str| {
        !part.is_empty() && !part.starts_with(['.', '-']) && !part.ends_with('.') && !part.ends_with(".lock")
    };
    let is_valid = branch.split('/').all(is_valid_part)
        && !branch.contains(|character: char| character.is_control() || "~^:?*[\\".contains(character))
        && !["..", "@{"].iter().any(|part| branch.contains(part))
        && !["HEAD", "@"].contains(&branch.as_str());
    ensure!(is_valid, refusal("git takes no such branch name"));
    Ok(branch)
}

/// A name for a worktree that the person has not named.
pub fn generate(agent: &str) -> String {
    let agent: String = agent.chars().filter(|character| character.is_alphanumeric()).take(20).collect();
    format!("{}-{}", if agent.is_empty() { "live" } else { &agent }, &text::digest(text::new_id())[..6])
}

pub fn folder(main: &Path, branch: &str) -> Result<PathBuf> {
    Ok(paths::resolve(&project_folder(main)?.join(branch.replace('/', "-")), "."))
}

/// A project's folder of worktrees goes with the last of them.
pub fn remove_empty_folder(main: &Path) {
    let _ = project_folder(main).map(std::fs::remove_dir);
}

/// The digest keeps two projects of one name apart.
fn project_folder(main: &Path) -> Result<PathBuf> {
    let digest = text::digest(main.as_os_str().as_encoded_bytes());
    Ok(env::worktrees_dir()?.join(format!("{}-{}", main.file_name().unwrap_or_default().display(), &digest[..6])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_becomes_a_branch_or_is_refused() {
        for (name, branch) in [("fix", "fix"), (" fix  the\tcafé ", "fix-the-café"), ("team/修正", "team/修正")] {
            assert_eq!(check_name(name).unwrap(), branch);
        }
        for name in ["", " ", "-f", "..", "../up", "/abs", "a//b", ".git", "a.lock", "a:b", "@{-1}", "HEAD", "a\x1b[2J"]
        {
            assert!(check_name(name).is_err(), "{name:?}");
        }
        assert!(check_name(&"x".repeat(101)).is_err());
        assert!(["deploy.sh", "-", "[", "名前"].iter().all(|agent| check_name(&generate(agent)).is_ok()));
    }
}
