//! What naming, reading or writing a path needs.

use std::fs::FileType;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use live_model::credentials::names_credentials;
use live_os::paths;

use super::credentials::holds_credentials;
use super::protected::{Protected, linked_from};
use super::{Check, Checked, Need};

const MAX_PATH_BYTES: usize = 4096;

/// As in `new/../file`, where nothing can be looked up until `new` is made.
fn leaves_missing_folder(path: &Path) -> bool {
    path.ancestors().any(|start| start.ends_with("..") && !start.is_dir())
}

/// Whether the name is that of a file of credentials, or of a folder of them.
fn marks_credentials(path: &Path) -> bool {
    holds_credentials(path) || (path.is_dir() && holds_credentials(&path.join("file")))
}

impl Check<'_> {
    pub fn resolve(&self, path: &str) -> Checked<PathBuf> {
        if path.len() > MAX_PATH_BYTES || self.site.budget.is_spent() {
            return Err("it is too long or tangled to prove".into());
        }
        let written = self.cwd.join(path);
        let real =
            paths::resolve_exactly(&written).filter(|_| !(self.follows_change && leaves_missing_folder(&written)));
        real.ok_or_else(|| format!("where `{path}` leads is not known"))
    }

    pub fn is_inside(&self, real: &Path) -> bool {
        self.site.project.is_some_and(|project| real.starts_with(project))
    }

    /// `path` has its folders resolved. One outside the project is protected too.
    pub fn is_protected(&self, path: &Path) -> bool {
        self.site.project.is_none_or(|project| self.protected.get_or_init(|| Protected::of(project)).holds(path))
    }

    /// For a folder that a command works in or lists for a glob. Inside the project that needs nothing.
    pub fn enter(&mut self, path: &str) -> Checked<PathBuf> {
        let real = self.resolve(path)?;
        if !self.is_inside(&real) || real.starts_with(self.site.state) {
            self.name(path)?;
        }
        self.check_link_name(path, &real);
        Ok(real)
    }

    /// For a path whose name, size or listing is shown, but not its content.
    pub fn name(&mut self, path: &str) -> Checked<PathBuf> {
        let real = self.resolve(path)?;
        // The owner sends attachments for the agent to read.
        let is_attachment = real.starts_with(self.site.state.join("attachments"));
        if real.starts_with(self.site.state) && !is_attachment {
            return Err(format!("`{path}` is live's own state"));
        }
        let is_inside = is_attachment || self.is_inside(&real) || (self.site.is_agents_own)(&real);
        // Devices and processes can hold anything, such as another program's environment.
        if !is_inside && ["/dev", "/proc", "/sys"].iter().any(|special| real.starts_with(special)) {
            return Err(format!("`{path}` is not an ordinary file"));
        }
        if !is_inside && names_credentials(&real.to_string_lossy()) {
            self.need(Need::Credentials(real.clone()));
        }
        self.need(if is_inside { Need::Read(real.clone()) } else { Need::ReadOutside(real.clone()) });
        Ok(real)
    }

    pub fn read(&mut self, path: &str) -> Checked<PathBuf> {
        let real = self.name(path)?;
        self.check_link_name(path, &real);
        self.show(&real);
        Ok(real)
    }

    /// A link named `.env` or `secrets` says that its target holds credentials.
    fn check_link_name(&mut self, path: &str, real: &Path) {
        let written = paths::without_dots(&self.cwd.join(path));
        if written != real && marks_credentials(&written) {
            self.need(Need::Credentials(written));
        }
    }

    /// For a file whose content may be printed.
    pub fn show(&mut self, real: &Path) {
        if holds_credentials(real) || self.linked_credentials().iter().any(|to| real.starts_with(to)) {
            self.need(Need::Credentials(real.to_owned()));
        }
        if let Some(restriction) = self.site.patterns.guards_path(real, false) {
            self.need(Need::Restricted(restriction));
        }
    }

    /// Where the project's links with names such as `.env` or `secrets` lead.
    pub fn linked_credentials(&self) -> &[PathBuf] {
        self.linked_credentials
            .get_or_init(|| self.site.project.map(|root| linked_from(root, marks_credentials)).unwrap_or_default())
    }

    pub fn write(&mut self, path: &str) -> Checked<PathBuf> {
        let real = self.resolve(path)?;
        if let Some(restriction) = self.site.patterns.guards_path(&real, true) {
            self.need(Need::Restricted(restriction));
        }
        if !self.is_inside(&real) || real.starts_with(self.site.state) {
            return Err(format!("`{path}` is outside the project"));
        }
        // The link itself is what `rm` and `sed -i` replace, and settings are often links to ordinary files.
        let written = self.cwd.join(path);
        // `mkdir -p` makes each folder on the way, wherever it is.
        if leaves_missing_folder(&written) {
            return Err(format!("`{path}` leads through a folder that does not exist"));
        }
        let link = written.parent().and_then(paths::resolve_exactly).zip(written.file_name());
        let link = link.map(|(folder, name)| folder.join(name)).filter(|link| *link != real);
        // A folder on the way may be such a link too.
        let as_written =
            Some(paths::without_dots(&written)).filter(|written| *written != real && self.is_inside(written));
        if self.linked_credentials().iter().any(|to| real.starts_with(to)) {
            self.need(Need::Credentials(real.clone()));
        }
        for place in [&real].into_iter().chain(&link).chain(&as_written) {
            if names_credentials(&place.to_string_lossy()) && (holds_credentials(place) || !place.is_file()) {
                self.need(Need::Credentials(place.clone()));
            }
            if self.is_protected(place) {
                return Err(format!("`{path}` could configure git, an agent, live or a shell"));
            }
        }
        if let Ok(found) = real.metadata() {
            // A hard link's other name may be anywhere.
            if !(found.is_dir() || (found.is_file() && found.nlink() == 1)) {
                return Err(format!("`{path}` is not an ordinary file"));
            }
        }
        self.need(Need::Write(real.clone()));
        Ok(real)
    }

    /// For a file that is removed, or replaced by a new one. Later paths through a link would then lead elsewhere.
    pub fn replace(&mut self, path: &str) -> Checked<PathBuf> {
        let real = self.write(path)?;
        if self.cwd.join(path).components().as_path().is_symlink() {
            Err(format!("`{path}` is a link"))
        } else {
            Ok(real)
        }
    }

    /// The entries of a folder. One that cannot be listed has none for the command either.
    pub fn entries(&self, real: &Path) -> Checked<Vec<(String, FileType)>> {
        if self.site.budget.is_spent() {
            return Err("there are too many files to check".into());
        }
        let entry = |entry: std::io::Result<std::fs::DirEntry>| {
            let entry = entry.ok()?;
            Some((entry.file_name().into_string().ok()?, entry.file_type().ok()?))
        };
        let entries = real.read_dir().into_iter().flatten().map(entry).collect::<Option<_>>();
        entries.ok_or_else(|| "a folder holds a name that cannot be read".into())
    }

    /// `cp` and `mv`. A folder or a link would bring files with it that were not checked under their new names.
    pub fn transfer(&mut self, operands: &[&[String]], removes_source: bool) -> Checked {
        let Some(([target], sources)) = operands.split_last().map(|(last, rest)| (*last, rest)) else {
            return Err("its target is not one known path".into());
        };
        for source in sources.iter().copied().flatten() {
            let written = self.cwd.join(source);
            if written.is_dir() || written.is_symlink() || (self.follows_change && !written.is_file()) {
                return Err(format!("`{source}` may be a folder or a link"));
            }
            self.read(source)?;
            if removes_source {
                self.write(source)?;
            }
            // An earlier part may make the target a folder.
            if self.follows_change || self.cwd.join(target).is_dir() {
                self.replace(&format!("{target}/{}", written.file_name().unwrap_or_default().to_string_lossy()))?;
            }
        }
        if self.cwd.join(target).is_dir() && !self.follows_change { Ok(()) } else { self.replace(target).map(drop) }
    }
}
