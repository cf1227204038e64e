//! A repository's own settings. The user's global ones are theirs, and are trusted.

use live_model::text::is_listed;

/// Sections that no reading command takes a program or a path from.
const PASSIVE_SECTIONS: &str = "advice alias author branch checkout color column commit committer credential difftool \
    fetch gc gh gitflow github githubpullrequests gitlens gitup grep gui http init maintenance merge mergetool pack \
    pull push rebase receive rerere sequence ssh tag url user worktree";
const PASSIVE_KEYS: &str = "core.repositoryformatversion core.filemode core.logallrefupdates core.ignorecase \
    core.precomposeunicode core.symlinks core.autocrlf core.eol core.safecrlf core.hookspath core.sparsecheckout \
    core.sparsecheckoutcone core.untrackedcache core.longpaths core.quotepath core.editor core.sshcommand core.abbrev \
    core.commitgraph core.whitespace core.preloadindex core.fscache core.sharedrepository extensions.worktreeconfig \
    extensions.relativeworktrees feature.manyfiles index.version index.skiphash gpg.format gpg.allowedsignersfile \
    remote.url remote.fetch remote.push remote.pushurl remote.pushdefault remote.gh-resolved remote.tagopt remote.prune \
    remote.mirror submodule.url submodule.active submodule.branch submodule.recurse diff.algorithm diff.renames \
    diff.renamelimit diff.colormoved diff.mnemonicprefix lfs.repositoryformatversion lfs.url lfs.access lfs.locksverify lfs.fetchinclude lfs.fetchexclude \
    log.date log.decorate status.showuntrackedfiles";
const PASSIVE_SETTINGS: [(&str, &str); 7] = [
    ("core.bare", "false"),
    ("core.fsmonitor", "false"),
    ("core.pager", "cat"),
    ("filter.clean", "git-lfs clean -- %f"),
    ("filter.smudge", "git-lfs smudge -- %f"),
    ("filter.process", "git-lfs filter-process"),
    ("filter.required", "true"),
];

#[derive(Clone)]
pub struct Setting {
    /// `section.name` in lower case, without the subsection.
    pub key: String,
    pub value: String,
}

impl Setting {
    pub fn is_passive(&self) -> bool {
        let section = self.key.split('.').next().unwrap_or_default();
        is_listed(PASSIVE_SECTIONS, section)
            || is_listed(PASSIVE_KEYS, &self.key)
            || PASSIVE_SETTINGS.contains(&(&self.key, &self.value))
    }
}

/// Reads settings as git itself writes them. Any other form gives `None`, such as a line that is continued.
pub fn parse(text: &str) -> Option<Vec<Setting>> {
    let (mut section, mut settings) = (String::new(), Vec::new());
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', ';'])) {
        if let Some(header) = line.strip_prefix('[') {
            let header = header.strip_suffix(']').filter(|header| !header.contains([']', '\\']))?;
            section = header.split([' ', '\t', '.']).next()?.to_lowercase();
            continue;
        }
        let (name, value) = line.split_once('=').unwrap_or((line, "true"));
        let (key, value) = (format!("{section}.{}", name.trim().to_lowercase()), value.trim());
        let is_path = is_listed("core.hookspath core.worktree", &key);
        if line.ends_with('\\') || (is_path && value.contains(['"', '\\', '#', ';', '%'])) {
            return None;
        }
        settings.push(Setting { key, value: value.into() });
    }
    Some(settings)
}
