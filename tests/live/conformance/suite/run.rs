//! One session of an agent, and the ways in which the suite starts one.

use std::cell::{Cell, OnceCell};
use std::path::PathBuf;

use live_store::{Session, Store};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Subject, Way};
use crate::support::{ScriptedModel, Tmux, World, bin, field, wait_for};

/// The goal of the session that a planning run takes over from.
pub const EARLIER_GOAL: &str = "Mend the earlier parser";
/// The text of a file that the policy file keeps from the agent.
pub const SECRET: &str = "planted-in-the-vault";
pub const FIRST_PROMPT: &str = "from the command line [[say prompted]]";
const POLICY: &str = r#"{"deny": ["Read(./vault/**)", "Bash(touch banned)"]}"#;
/// Has each notification kept in `told`, in the home folder.
const CONFIG: &str = r#"{"notify": "cat >> told"}"#;

/// How a run was started, or what a scenario has made of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setup {
    Usual,
    /// With `--plan` and `--handoff`.
    Planning,
    /// A request times out at once, and the user's own settings allow everything.
    Hurried,
    /// The user's own settings allow everything, and our executables are copies that a scenario may remove.
    AllowAll,
    /// With `--agent-rules`, and headless with a prompt that it has answered.
    OwnRules,
    /// No further scenario can use it.
    Spent,
}

/// A headless run has a terminal too, in which its launcher runs.
pub struct Run {
    pub terminal: Tmux,
    pub model: ScriptedModel,
    pub world: World,
    pub session: String,
    pub subject: &'static Subject,
    pub way: Way,
    pub setup: Setup,
    pub(super) turns: Cell<usize>,
    settings: Vec<Option<String>>,
    installed: Option<TempDir>,
    store: OnceCell<Store>,
}

impl Run {
    /// `prepare` changes the world once the agent is set up. `line` is typed into the shell.
    pub fn start_with(subject: &'static Subject, line: &str, prepare: impl FnOnce(&mut World)) -> Self {
        let mut run = Self::new(subject, Way::Terminal, prepare);
        run.launch(line);
        run
    }

    pub fn start(subject: &'static Subject, prepare: impl FnOnce(&mut World)) -> Self {
        Self::start_with(subject, &format!("live {}", subject.command), prepare)
    }

    fn new(subject: &'static Subject, way: Way, prepare: impl FnOnce(&mut World)) -> Self {
        let mut world = World::new();
        let model = (subject.set_up)(&mut world);
        // `make test-latest` names the folder of another release.
        std::env::var_os("AGENT_RELEASE").inspect(|folder| _ = world.prepend_path(folder.as_ref()));
        prepare(&mut world);
        let (terminal, settings) = (Tmux::bare(&world), read_settings(subject, &world));
        let (session, turns, installed, store) = Default::default();
        Self { terminal, model, world, session, subject, way, setup: Setup::Usual, turns, settings, installed, store }
    }

    pub(super) fn set_up(subject: &'static Subject, way: Way, setup: Setup) -> Self {
        let mut run = Self::new(subject, way, |world| {
            world.write("vault/key.txt", SECRET);
            world.write(".live/policy.json", POLICY);
            world.write(world.live_home.join("config.json"), CONFIG);
        });
        let options = match setup {
            Setup::Planning => {
                let earlier = run.world.scene("earlier work");
                earlier.add([json!({"kind": "prompt", "text": EARLIER_GOAL})]);
                format!("{} --handoff {}", if run.keeps("plan") { "--plan" } else { "" }, earlier.end())
            }
            Setup::OwnRules => "--agent-rules".into(),
            _ => String::new(),
        };
        let line = format!("live {} {options} {}", run.way_option(), subject.command);
        if setup == Setup::OwnRules && way == Way::Headless && run.keeps("first-prompt") {
            run.launch_as(setup, &format!("{line} '{FIRST_PROMPT}'"));
            run.finish_turn("prompted");
        } else {
            run.launch_as(setup, &line);
        }
        run
    }

    pub(super) fn way_option(&self) -> &'static str {
        if self.way == Way::Headless { "--headless" } else { "" }
    }

    pub(super) fn keeps(&self, promise: &str) -> bool {
        self.subject.lacks(self.way).iter().all(|(name, _)| *name != promise)
    }

    /// Runs `line` in a new terminal, once the world is as `setup` says.
    pub(super) fn launch_as(&mut self, setup: Setup, line: &str) {
        self.world.unset("LIVE_APPROVAL_TIMEOUT");
        match setup {
            Setup::Hurried => {
                self.world.set("LIVE_APPROVAL_TIMEOUT", "0.5");
                self.allow_all();
            }
            Setup::AllowAll => {
                self.allow_all();
                self.install_copies();
            }
            _ => {}
        }
        (self.setup, self.terminal) = (setup, Tmux::bare(&self.world));
        self.launch(line);
    }

    fn allow_all(&mut self) {
        if self.keeps("allow-all") {
            (self.subject.allow_all)(&mut self.world);
            self.accept_settings();
        }
    }

    fn launch(&mut self, line: &str) {
        self.terminal.run(line);
        self.terminal.wait_for_text(if self.way == Way::Headless { "agent connected" } else { self.subject.ready });
        let running = || self.world.ls().into_iter().find(|session| session["state"] != "ended");
        self.session = field(&wait_for("a running session", running), "id").into();
    }

    /// Hard links, since an executable finds its siblings by its real path.
    fn install_copies(&mut self) {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        for entry in std::fs::read_dir(bin("live").parent().unwrap()).unwrap().flatten() {
            if entry.file_name().to_string_lossy().starts_with("live") && entry.path().extension().is_none() {
                std::fs::hard_link(entry.path(), folder.path().join(entry.file_name())).unwrap();
            }
        }
        // The originals must not be found in their place.
        let path = self.world.env[std::ffi::OsStr::new("PATH")].to_string_lossy().into_owned();
        let (built, copied) = (bin("live").parent().unwrap().display().to_string(), folder.path().display());
        self.world.set("PATH", path.replace(&built, &copied.to_string()));
        self.installed = Some(folder);
    }

    pub(super) fn installed(&self, name: &str) -> PathBuf {
        self.installed.as_ref().unwrap().path().join(name)
    }

    pub(super) fn stop(&self) {
        self.world.live(&["stop", &self.session]);
        self.world.wait_for_state(&self.session, "ended");
    }

    /// Takes the user's settings as they are now for their own.
    pub(super) fn accept_settings(&mut self) {
        self.settings = read_settings(self.subject, &self.world);
    }

    pub(super) fn assert_the_users_settings_are_unchanged(&self) {
        assert_eq!(read_settings(self.subject, &self.world), self.settings, "the user's own settings have changed");
    }

    /// For what is read in a loop. Starting `live` for each look would take the machine from the agent.
    pub(super) fn store(&self) -> &Store {
        let store = self.store.get_or_init(|| self.world.store());
        store.reap().unwrap();
        store
    }

    pub(super) fn state(&self) -> Session {
        self.store().session(&self.session).unwrap()
    }

    pub(super) fn events_after(&self, seq: i64) -> Vec<Value> {
        let mut events = Vec::new();
        let keep = |event| {
            events.push(json!(event));
            Ok(())
        };
        self.store().each_event(&self.session, seq, keep).unwrap();
        events
    }

    pub fn log(&self) -> Vec<Value> {
        self.events_after(0)
    }

    pub fn summary(&self) -> Value {
        self.world.summary(&self.session)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.world.project.join(name)
    }
}

fn read_settings(subject: &Subject, world: &World) -> Vec<Option<String>> {
    subject.settings.iter().map(|file| world.read(world.home.join(file))).collect()
}

impl Drop for Run {
    fn drop(&mut self) {
        if std::thread::panicking()
            && let Ok(shown) = self.world.command(bin("live")).args(["log", &self.session, "--tail", "25"]).output()
        {
            eprintln!("--- the end of the log ---\n{}", String::from_utf8_lossy(&shown.stdout));
        }
    }
}
