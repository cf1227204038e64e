//! A project's private git repository, in the state folder. Its sessions share it, so a file is stored once.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command};
use std::time::Duration;

use anyhow::{Context, Result};
use live_model::text;
use live_os::home::{self, Home};
use live_os::lock::Lock;

use crate::change::{self, Change, Entry};
use crate::git::{self, Run};

/// Long enough for another session's first checkpoint of a large project.
const LOCK_TIMEOUT: Duration = Duration::from_secs(120);

const ROOT_FILE: &str = "root";

/// These outrank the project's `.gitattributes`, so that git stores each file's bytes as they are.
const ATTRIBUTES: &str = "* -text -filter -ident -working-tree-encoding !eol !diff !merge\n";
const CONFIG: &str = "[core]
sharedRepository = 0600
compression = 1
protectNTFS = false
quotePath = false
[index]
skipHash = true
[gc]
auto = 0
[user]
name = live
email = live@localhost
";

pub struct Repository {
    pub home: Home,
    /// The project's folder.
    pub root: PathBuf,
    pub dir: PathBuf,
}

pub fn all_repositories(home: &Home) -> PathBuf {
    home.join("checkpoints/projects")
}

impl Repository {
    pub fn of(home: &Home, root: &str) -> Self {
        Self { home: home.clone(), root: root.into(), dir: all_repositories(home).join(&text::digest(root)[..32]) }
    }

    /// Hold this to take a checkpoint, to write a journal's step, to restore files and to prune.
    pub fn lock(&self) -> Result<Lock> {
        home::private_dir(&all_repositories(&self.home))?;
        Lock::take(&self.dir.with_extension("lock"), LOCK_TIMEOUT)?
            .context("another process has kept this project's checkpoints locked for too long")
    }

    /// Notes that a session uses the repository, and creates it for the first.
    pub fn join(&self, session: &str) -> Result<()> {
        if self.members().join(session).exists() {
            return Ok(());
        }
        home::replace_file(&self.dir.join(ROOT_FILE), self.root.as_os_str().as_encoded_bytes())?;
        let attributes = self.dir.join("info/attributes");
        if !attributes.exists() {
            self.git()?.args(["init", "--quiet", "--bare", "--template=", "--object-format=sha1"]).bytes(b"")?;
            fs::OpenOptions::new().append(true).open(self.dir.join("config"))?.write_all(CONFIG.as_bytes())?;
            home::replace_file(&attributes, ATTRIBUTES.as_bytes())?;
        }
        home::replace_file(&self.members().join(session), b"")
    }

    /// The repository in `dir`. One that is half made or half removed has an empty root.
    pub fn at(home: &Home, dir: &Path) -> Self {
        Self {
            home: home.clone(),
            root: fs::read_to_string(dir.join(ROOT_FILE)).unwrap_or_default().into(),
            dir: dir.into(),
        }
    }

    /// Holds an empty file for each session that has checkpoints here.
    pub fn members(&self) -> PathBuf {
        self.dir.join("sessions")
    }

    pub fn sessions(&self) -> Vec<String> {
        let entries = fs::read_dir(self.members()).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| !name.starts_with('.')).collect()
    }

    pub fn git(&self) -> Result<Command> {
        git::private(&self.dir)
    }

    pub fn store_blob(&self, content: &[u8]) -> Result<String> {
        self.git()?.args(["hash-object", "-w", "--no-filters", "--stdin"]).line(content)
    }

    pub fn blobs(&self) -> Result<Blobs> {
        let mut git = git::piped(self.git()?.args(["cat-file", "--batch"]))?;
        Ok(Blobs { output: BufReader::new(git.stdout.take().context("git has no stdout")?), git })
    }

    /// A tree of just these files.
    pub fn store_tree<'a>(&self, files: impl Iterator<Item = (&'a str, &'a Entry)>) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let index = scratch.path().join("index");
        let lines = git::joined(files.map(|(path, entry)| format!("{} {}\t{path}", entry.mode, entry.blob)));
        self.git()?.env("GIT_INDEX_FILE", &index).args(["update-index", "-z", "--index-info"]).bytes(&lines)?;
        self.git()?.env("GIT_INDEX_FILE", &index).arg("write-tree").line(b"")
    }

    pub fn changes(&self, before: &str, after: &str) -> Result<Vec<Change>> {
        if before == after {
            return Ok(Vec::new());
        }
        let raw = self.git()?.args(["diff-tree", "-r", "-z", "--raw", before, after]).bytes(b"")?;
        let (mut fields, mut changes) = (git::text_fields(&raw), Vec::new());
        while let Some(header) = fields.next() {
            changes.push(change::parse_raw(&header, &mut fields)?.0);
        }
        Ok(changes)
    }
}

/// Reads any number of blobs through one process.
pub struct Blobs {
    git: Child,
    output: BufReader<ChildStdout>,
}

impl Blobs {
    pub fn read(&mut self, blob: &str) -> Result<Vec<u8>> {
        self.git.stdin.as_ref().context("git has no stdin")?.write_all(format!("{blob}\n").as_bytes())?;
        let mut header = String::new();
        self.output.read_line(&mut header)?;
        let size = header.trim_end().split(' ').nth(2).and_then(|size| size.parse::<usize>().ok());
        let mut content = vec![0; size.with_context(|| format!("the checkpoints have lost the object {blob}"))? + 1];
        self.output.read_exact(&mut content)?;
        // Git ends each object with a line break.
        content.pop();
        Ok(content)
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}
