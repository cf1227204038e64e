//! Paths as a person in the project says them.

use std::path::{Path, PathBuf};

use live_store::Session;

/// The folder that a session's paths are shown from.
#[derive(Clone)]
pub struct Project(PathBuf);

impl Project {
    pub fn of(session: &Session) -> Self {
        Self(session.project.as_ref().unwrap_or(&session.cwd).into())
    }

    /// A call's path: relative if it is in the project, and else whole. `..` stays, since it may follow a link.
    pub fn path(&self, cwd: &str, path: &str) -> String {
        if path.starts_with('~') {
            return path.into();
        }
        let whole = Path::new(cwd).join(path);
        let inside = whole.strip_prefix(&self.0).ok().filter(|_| self.0.parent().is_some());
        match inside.map(Path::to_string_lossy) {
            Some(inside) if inside.is_empty() => ".".into(),
            // It would read as the home folder.
            Some(inside) if inside.starts_with('~') => format!("./{inside}"),
            Some(inside) => inside.into(),
            None => whole.to_string_lossy().into(),
        }
    }

    /// Shortens the project's paths in a sentence, such as a rule's label. Commands in backticks stay as they are.
    pub fn in_words(&self, sentence: &str) -> String {
        let root = self.0.to_string_lossy();
        let quoted_to = sentence.rfind('`').map_or(0, |last| last + 1);
        let (kept, rest) = sentence.split_at(quoted_to);
        let mut pieces = rest.split(root.as_ref()).filter(|_| self.0.parent().is_some());
        let Some(first) = pieces.next() else { return sentence.into() };
        pieces.fold(format!("{kept}{first}"), |before, after| {
            let starts_word = before.is_empty() || before.ends_with(' ');
            match after.strip_prefix('/') {
                Some(inside) if starts_word && !inside.starts_with(['~', '/']) && !inside.is_empty() => before + inside,
                None if starts_word && (after.is_empty() || after.starts_with(", ")) => before + "the project" + after,
                _ => before + &root + after,
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_path_in_the_project_is_shortened() {
        let project = Project("/srv/shop".into());
        for (cwd, path, shown) in [
            ("/srv/shop", "/srv/shop/src/cart.js", "src/cart.js"),
            ("/srv/shop/src", "cart.js", "src/cart.js"),
            ("/srv/shop", ".", "."),
            ("/srv/shop", "/srv/shop/../keys", "../keys"),
            ("/srv/shop", "/srv/shop/~/a", "./~/a"),
            ("/srv/shop", "~/.ssh/id", "~/.ssh/id"),
            ("/srv/shop", "/srv/shopping/a", "/srv/shopping/a"),
            ("/etc", "hosts", "/etc/hosts"),
        ] {
            assert_eq!(project.path(cwd, path), shown);
        }
        assert_eq!(Project("/".into()).path("/", "etc/hosts"), "/etc/hosts");
    }

    #[test]
    fn a_label_keeps_its_command_and_other_folders() {
        let project = Project("/srv/shop".into());
        for (label, shown) in [
            ("the command `ls /srv/shop/a` in /srv/shop", "the command `ls /srv/shop/a` in the project"),
            ("edits of /srv/shop/a, /old/srv/shop/b, /srv/shop2/c", "edits of a, /old/srv/shop/b, /srv/shop2/c"),
        ] {
            assert_eq!(project.in_words(label), shown);
        }
    }
}
