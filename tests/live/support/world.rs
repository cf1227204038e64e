//! A throw-away machine: a home, a state folder, a project and a clean environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use live_os::home::Home;
use live_store::Store;
use rustix::process::Signal;
use serde_json::Value;
use tempfile::TempDir;

use super::{Finished, Running, finish, wait_for};

/// Dropping it ends every process that was started in it. After a failure it prints `live.log`.
pub struct World {
    pub root: PathBuf,
    pub home: PathBuf,
    pub live_home: PathBuf,
    /// A git repository, and the current folder of every command.
    pub project: PathBuf,
    pub env: BTreeMap<OsString, OsString>,
    _folder: TempDir,
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// One of our executables.
pub fn bin(name: &str) -> PathBuf {
    Path::new(env!("CARGO_BIN_EXE_live")).with_file_name(name)
}

/// Where `make test` installs the real agents.
pub fn agents_dir() -> PathBuf {
    std::env::var_os("AGENTS_DIR").map_or_else(|| std::env::home_dir().unwrap().join(".cache/live-agents"), Into::into)
}

/// A number that `make soak` raises, or a seed.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

impl World {
    pub fn new() -> Self {
        // Not TMPDIR: on macOS it is too long for the sockets that go in here.
        let folder = tempfile::Builder::new().prefix("live-test-").tempdir_in("/tmp").unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (home, project, tmp) = (root.join("home"), root.join("project"), root.join("tmp"));
        for folder in [&home, &project, &tmp] {
            fs::create_dir(folder).unwrap();
        }
        let live_home = home.join(".liveshortly");
        let mut world = Self { root, home, live_home, project, env: BTreeMap::new(), _folder: folder };
        world.set("HOME", world.home.clone());
        world.set("LIVE_HOME", world.live_home.clone());
        world.set("TMPDIR", &tmp).set("TMUX_TMPDIR", &tmp);
        world.set("TEST_WORLD", world.root.clone());
        world.set("USER", "owner").set("SHELL", "/bin/bash").set("TZ", "UTC");
        // A popup takes the keys that a test types. Its own tests unset this.
        world.set("LIVE_TMUX", "0");
        // No test may find, or send anything to, a model server of the machine.
        world.set("LIVE_LOCAL_SERVERS", "0");
        world.set("TERM", "xterm-256color").set("LANG", "C.UTF-8");
        world.set("PATH", "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin");
        // Linked one by one: each may be in a folder of its own, or share one with the machine's agents.
        let tools = world.root.join("tools");
        fs::create_dir(&tools).unwrap();
        for found in ["tmux", "node", "less", "vim", "jq", "curl"].into_iter().flat_map(which::which) {
            std::os::unix::fs::symlink(&found, tools.join(found.file_name().unwrap())).unwrap();
        }
        world.prepend_path(&tools);
        world.prepend_path(&agents_dir().join("node_modules/.bin")).prepend_path(bin("live").parent().unwrap());
        assert!(world.command("git").args(["init", "-q"]).status().unwrap().success());
        world
    }

    /// Sets a variable for the commands and terminals that start from now on.
    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.env.insert(name.into(), value.as_ref().into());
        self
    }

    pub fn unset(&mut self, name: &str) -> &mut Self {
        self.env.remove(OsStr::new(name));
        self
    }

    pub fn prepend_path(&mut self, folder: &Path) -> &mut Self {
        let rest = std::env::split_paths(&self.env[OsStr::new("PATH")]);
        let path = std::env::join_paths([folder.to_owned()].into_iter().chain(rest)).unwrap();
        self.set("PATH", path)
    }

    /// Puts `ollama`, `ntfy`, `qwen` and the Node that it needs on the path. `make test-extra` installs them.
    pub fn with_extra_programs(&mut self) -> &mut Self {
        for folder in ["extra/node_modules/.bin", "conda/bin"].map(|folder| agents_dir().join(folder)) {
            assert!(folder.is_dir(), "{} is missing: run `make test-extra`", folder.display());
            self.prepend_path(&folder);
        }
        self
    }

    /// A command in the project folder, with the clean environment and no stdin. Our executables are on its path.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.quick_command(program);
        // Under `nohup`, or as a script's background job, the tests inherit these as ignored.
        let heed_signals = || {
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT] {
                // SAFETY: no handler is installed.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
            }
            Ok(())
        };
        // SAFETY: `signal` may be called between fork and exec.
        unsafe { command.pre_exec(heed_signals) };
        command
    }

    /// For timing. With no `pre_exec` it starts without a fork, which costs more than a small program's whole run.
    pub fn quick_command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.project).stdin(Stdio::null());
        command
    }

    /// Starts a program, the first word, in the background.
    #[track_caller]
    pub fn spawn(&self, words: &[&str]) -> Running {
        Running::start(self.command(words[0]).args(&words[1..]))
    }

    /// Runs a program, the first word, to its end.
    #[track_caller]
    pub fn run(&self, words: &[&str]) -> Finished {
        self.spawn(words).wait()
    }

    #[track_caller]
    pub fn run_with_input(&self, words: &[&str], input: impl AsRef<[u8]>) -> Finished {
        finish(self.command(words[0]).args(&words[1..]), input)
    }

    #[track_caller]
    pub fn shell(&self, script: &str) -> Finished {
        self.run(&["bash", "-c", script])
    }

    /// Runs `live`, which must succeed, and gives its stdout.
    #[track_caller]
    pub fn live(&self, args: &[&str]) -> String {
        self.try_live(args).ok()
    }

    #[track_caller]
    pub fn try_live(&self, args: &[&str]) -> Finished {
        Running::start(self.command(bin("live")).args(args)).wait()
    }

    /// The log itself, to set a scene that no command can.
    pub fn store(&self) -> Store {
        Store::open(&Home::at(&self.live_home).unwrap()).unwrap()
    }

    /// Writes a file and its folders. A relative path starts from the project, here and below.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn write_executable(&self, path: impl AsRef<Path>, content: &str) -> PathBuf {
        // Another process writes it: a file that we hold open while a test thread forks cannot be run.
        let path = self.write(path, "");
        finish(self.command("sh").args(["-c", "cat > \"$0\""]).arg(&path), content).ok();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// Adds to a JSON file, such as an agent's settings: objects merge, and any other value replaces.
    pub fn merge_json(&self, path: impl AsRef<Path>, added: Value) {
        fn merge(into: &mut Value, added: Value) {
            match added {
                Value::Object(fields) => fields.into_iter().for_each(|(name, value)| merge(&mut into[name], value)),
                other => *into = other,
            }
        }
        let mut settings = self.read(&path).map_or(Value::Null, |text| serde_json::from_str(&text).unwrap());
        merge(&mut settings, added);
        self.write(path, settings.to_string());
    }

    pub fn read(&self, path: impl AsRef<Path>) -> Option<String> {
        fs::read(self.project.join(path)).ok().map(|bytes| String::from_utf8_lossy(&bytes).into())
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.project.join(path).exists()
    }

    /// Waits until a file exists, and gives what it holds by then.
    #[track_caller]
    pub fn wait_for_file(&self, path: impl AsRef<Path>) -> String {
        wait_for(&format!("the file {}", path.as_ref().display()), || self.read(&path))
    }

    pub fn live_log(&self) -> String {
        self.read(self.live_home.join("live.log")).unwrap_or_default()
    }

    /// The processes that were started in this world, however far they have detached themselves.
    pub fn processes(&self) -> Vec<live_os::process::Process> {
        let ids = ids_with_variable(&format!("TEST_WORLD={}", self.root.display()));
        ids.into_iter().filter_map(live_os::process::describe).collect()
    }

    /// The ids of this world's processes with this name, such as `live-serve`.
    pub fn processes_named(&self, name: &str) -> Vec<i32> {
        // Linux keeps 15 bytes of a name.
        let same = |found: &str| found == name || name.get(..15) == Some(found);
        self.processes().into_iter().filter(|found| same(&found.name)).map(|found| found.id).collect()
    }

    /// Signals this world's processes of this name, of which there must be one.
    #[track_caller]
    pub fn signal_named(&self, name: &str, signal: Signal) {
        let found = self.processes_named(name);
        assert!(!found.is_empty(), "no {name} is running");
        found.into_iter().for_each(|id| live_os::process::signal(id, signal));
    }
}

#[cfg(target_os = "linux")]
fn ids_with_variable(variable: &str) -> Vec<i32> {
    let ids = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let environment = |id: &i32| fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
    ids.filter(|id| environment(id).split(|byte| *byte == 0).any(|found| found == variable.as_bytes())).collect()
}

#[cfg(not(target_os = "linux"))]
fn ids_with_variable(variable: &str) -> Vec<i32> {
    let listed = Command::new("ps").args(["-axEww", "-o", "pid=,command="]).output().unwrap().stdout;
    let listed = String::from_utf8_lossy(&listed);
    let ours = listed.lines().filter(|line| line.split(' ').any(|word| word == variable));
    ours.filter_map(|line| line.split_whitespace().next()?.parse().ok()).collect()
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- live.log ---\n{}", self.live_log());
        }
        // In rounds, since a process may start another just before it dies.
        for _ in 0..500 {
            let left = self.processes();
            if left.is_empty() {
                break;
            }
            left.iter().for_each(|found| live_os::process::signal(found.id, Signal::KILL));
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    }
}
