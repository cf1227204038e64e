//! A process that a test started, and what it printed.

use std::io::Write;
use std::process::{Child, Command, Stdio};

use rustix::process::Signal;
use serde_json::Value;
use tempfile::NamedTempFile;

use super::{json_lines, wait_for, wait_until};

/// A process in the background. Its output goes to files, so it never blocks. Dropping it kills it.
pub struct Running {
    pub child: Child,
    name: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

#[derive(Debug)]
pub struct Finished {
    /// As a shell reports it: 128 plus the number of a fatal signal.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a command to its end, with `input` on its stdin.
#[track_caller]
pub fn finish(command: &mut Command, input: impl AsRef<[u8]>) -> Finished {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(input.as_ref()).unwrap();
    Running::start(command.stdin(file.reopen().unwrap())).wait()
}

impl Running {
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| tempfile::Builder::new().append(true).tempfile().unwrap());
        let writer = |file: &NamedTempFile| Stdio::from(file.as_file().try_clone().unwrap());
        let name = format!("{:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>());
        let child = command.stdout(writer(&stdout)).stderr(writer(&stderr)).spawn();
        Self { child: child.unwrap_or_else(|error| panic!("cannot start {name}: {error}")), name, stdout, stderr }
    }

    pub fn id(&self) -> i32 {
        self.child.id() as i32
    }

    pub fn signal(&self, signal: Signal) {
        live_os::process::signal(self.id(), signal);
    }

    pub fn stdout(&self) -> String {
        read(&self.stdout)
    }

    pub fn stderr(&self) -> String {
        read(&self.stderr)
    }

    /// Waits for `text` on stdout or stderr.
    #[track_caller]
    pub fn wait_for_text(&self, text: &str) {
        wait_until(&format!("{text:?} from {}", self.name), || {
            self.stdout().contains(text) || self.stderr().contains(text)
        });
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    #[track_caller]
    pub fn wait(&mut self) -> Finished {
        let status = wait_for(&format!("the end of {}", self.name), || self.child.try_wait().unwrap());
        Finished { code: live_os::program::status_code(status).into(), stdout: self.stdout(), stderr: self.stderr() }
    }
}

fn read(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).into()
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            let [stdout, stderr] = [self.stdout(), self.stderr()].map(|text| live_model::text::shorten(&text, 4000));
            eprintln!("--- {} ---\n{stdout}\n{stderr}", live_model::text::shorten(&self.name, 300));
        }
    }
}

impl Finished {
    /// Asserts success, and gives stdout.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.stdout
    }

    /// Asserts success, and gives the JSON Lines on stdout.
    #[track_caller]
    pub fn json(self) -> Vec<Value> {
        json_lines(&self.ok())
    }

    /// Asserts a failure whose one `live: ` line holds `cause`.
    #[track_caller]
    pub fn refused(self, cause: &str) -> Self {
        let one_line = self.stderr.starts_with("live: ") && self.stderr.lines().count() == 1;
        assert!(self.code != 0 && one_line && self.stderr.contains(cause), "expected {cause:?}: {self:#?}");
        self
    }
}
