//! Our own git index of a project, which remembers each file's size and times so that unchanged files are not read.

use std::collections::BTreeSet;
use std::fs::{self, File, Metadata};
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use live_model::text;

use super::{stamp, write_if_changed};
use crate::git::{self, Run};
use crate::repository::Repository;

/// From this many files on, one pack is much faster to write than an object file for each.
const PACK_FROM: usize = 200;
/// `git status` slows down with each file that differs from `HEAD`. Past this many, `HEAD` is moved.
const MAX_NOT_IN_HEAD: usize = 500;
const SCRATCH: &str = "scratch";

/// How the project differs from the index.
#[derive(Default)]
pub struct Listing {
    pub new: BTreeSet<String>,
    pub changed: BTreeSet<String>,
    pub gone: BTreeSet<String>,
    pub ignored: BTreeSet<String>,
    /// Names that are not UTF-8, as well as they can be shown.
    pub unnamable: Vec<String>,
    pub not_in_head: usize,
}

/// A working copy of the index. A git that outlives a killed keeper can only write to its own copy.
pub struct Index<'a> {
    repository: &'a Repository,
    path: PathBuf,
}

impl<'a> Index<'a> {
    pub fn open(repository: &'a Repository) -> Result<Self> {
        let scratch = repository.dir.join(SCRATCH);
        let _ = fs::remove_dir_all(&scratch);
        fs::create_dir_all(&scratch)?;
        let (saved, path) = (repository.dir.join("index"), scratch.join(text::new_id()));
        // Git never writes an index in place, and it needs the old one's mtime.
        if saved.exists() {
            fs::hard_link(&saved, &path).or_else(|_| fs::rename(&saved, &path))?;
        }
        Ok(Self { repository, path })
    }

    pub fn save(self) -> Result<()> {
        if self.path.exists() {
            fs::rename(&self.path, self.repository.dir.join("index"))?;
        }
        // Renaming does nothing if both names are links to one file.
        Ok(fs::remove_dir_all(self.repository.dir.join(SCRATCH))?)
    }

    pub fn discard(repository: &Repository) -> Result<()> {
        for name in ["index", "state.json"] {
            let _ = fs::remove_file(repository.dir.join(name));
        }
        Self::clear_head(repository)
    }

    pub fn clear_head(repository: &Repository) -> Result<()> {
        write_if_changed(repository, "HEAD", b"ref: refs/heads/none\n").map(drop)
    }

    pub fn git(&self) -> Result<Command> {
        self.git_in(&self.repository.root, &self.path)
    }

    fn git_in(&self, folder: &Path, index: &Path) -> Result<Command> {
        let mut git = self.repository.git()?;
        git.current_dir(folder).env("GIT_WORK_TREE", folder).env("GIT_INDEX_FILE", index);
        Ok(git)
    }

    pub fn stamp(&self) -> String {
        fs::metadata(&self.path).map(|found| stamp(&found)).unwrap_or_default()
    }

    /// The number of files, which the index has in its header.
    pub fn count(&self) -> usize {
        let mut header = [0; 12];
        let _ = File::open(&self.path).and_then(|mut file| file.read_exact(&mut header));
        u32::from_be_bytes([header[8], header[9], header[10], header[11]]) as usize
    }

    pub fn status(&self) -> Result<Listing> {
        let mut listing = Listing::default();
        self.list("", &self.path, &mut listing)?;
        Ok(listing)
    }

    /// `folder` is empty for the root, and otherwise ends in `/`.
    fn list(&self, folder: &str, index: &Path, listing: &mut Listing) -> Result<()> {
        let root = &self.repository.root;
        let mut git = self.git_in(&root.join(folder), index)?;
        git.args(["status", "--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames"]);
        for line in git::fields(&git.bytes(b"")?) {
            let [in_index, in_folder, _, name @ ..] = line else { continue };
            let path = format!("{folder}{}", String::from_utf8_lossy(name));
            listing.not_in_head += usize::from(folder.is_empty() && b"AMDT".contains(in_index));
            match in_folder {
                b' ' => {}
                b'!' => _ = listing.ignored.insert(path),
                _ if root.join(&path).starts_with(self.repository.home.path()) && self.holds_state() => {}
                _ if str::from_utf8(name).is_err() => listing.unnamable.push(path),
                // Another session may work in a linked worktree.
                b'?' if path.ends_with('/') && is_linked_worktree(&root.join(&path)) => {
                    _ = listing.ignored.insert(path)
                }
                // Git stops at a submodule or nested repository, until the index has a file inside it.
                b'?' if path.ends_with('/') => self.list(&path, &self.path.with_extension("none"), listing)?,
                b'?' => _ = listing.new.insert(path),
                b'D' => _ = listing.gone.insert(path),
                _ => _ = listing.changed.insert(path),
            }
        }
        Ok(())
    }

    fn holds_state(&self) -> bool {
        self.repository.home.path().starts_with(&self.repository.root)
    }

    pub fn update(&self, gone: &BTreeSet<String>, files: &[(String, Metadata)]) -> Result<()> {
        if !gone.is_empty() {
            self.git()?.args(["update-index", "-z", "--force-remove", "--stdin"]).bytes(&git::joined(gone))?;
        }
        if files.len() >= PACK_FROM {
            self.pack(files)?;
        }
        if !files.is_empty() {
            let paths = git::joined(files.iter().map(|(path, _)| path));
            self.git()?.args(["update-index", "-z", "--add", "--remove", "--replace", "--stdin"]).bytes(&paths)?;
        }
        Ok(())
    }

    /// Stores the files' contents ahead of `update-index`, which then finds that it has them.
    fn pack(&self, files: &[(String, Metadata)]) -> Result<()> {
        let mut git = git::piped(self.repository.git()?.args(["fast-import", "--quiet", "--depth=0"]))?;
        let mut input = BufWriter::new(git.stdin.take().context("git has no stdin")?);
        let written = files.iter().filter(|(_, found)| found.is_file()).try_for_each(|(path, _)| {
            let Ok(content) = fs::read(self.repository.root.join(path)) else { return Ok(()) };
            writeln!(input, "blob\ndata {}", content.len()).and_then(|()| input.write_all(&content))
        });
        drop(input);
        ensure!(git.wait()?.success() && written.is_ok(), "git cannot store the files; the disk may be full");
        Ok(())
    }

    pub fn write_tree(&self) -> Result<String> {
        self.git()?.arg("write-tree").line(b"")
    }

    pub fn set_head(&self, tree: &str, not_in_head: usize) -> Result<()> {
        if not_in_head > MAX_NOT_IN_HEAD {
            let commit = self.repository.git()?.args(["commit-tree", tree]).line(b"")?;
            write_if_changed(self.repository, "HEAD", format!("{commit}\n").as_bytes())?;
        }
        Ok(())
    }
}

fn is_linked_worktree(folder: &Path) -> bool {
    let link = fs::read_to_string(folder.join(".git")).unwrap_or_default();
    link.trim_end().strip_prefix("gitdir: ").is_some_and(|git_dir| folder.join(git_dir).join("commondir").exists())
}
