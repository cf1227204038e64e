//! A real PostgreSQL of the test's own, on a free loopback port.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use rustix::process::Signal;
use tempfile::TempDir;

use super::{Running, World, wait_until};

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    port: u16,
    server: Option<Running>,
    folder: TempDir,
}

/// Debian keeps the server's programs off the path.
fn program(name: &str) -> PathBuf {
    let versions = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let installed = versions.map(|version| version.path().join("bin").join(name)).filter(|path| path.exists()).max();
    installed.or(which::which(name).ok()).unwrap_or_else(|| panic!("PostgreSQL's {name} is missing: run `make tools`"))
}

impl Postgres {
    pub fn start(world: &World) -> Self {
        let folder = tempfile::Builder::new().prefix("live-test-postgres-").tempdir_in("/tmp").unwrap();
        if rustix::process::geteuid().is_root() {
            std::os::unix::fs::chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut postgres = Self { port, server: None, folder };
        let mut initdb = postgres.command(world, "initdb");
        Running::start(initdb.args(["--no-sync", "-U", "live", "-A", "trust", "-E", "UTF8"])).wait().ok();
        postgres.resume(world);
        postgres
    }

    pub fn url(&self) -> String {
        format!("postgres://live@127.0.0.1:{}/postgres", self.port)
    }

    pub fn id(&self) -> i32 {
        self.server.as_ref().unwrap().id()
    }

    pub fn client(&self) -> postgres::Client {
        postgres::Client::connect(&self.url(), postgres::NoTls).unwrap()
    }

    fn command(&self, world: &World, name: &str) -> Command {
        let mut command = world.command(program(name));
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command.current_dir(self.folder.path()).arg("-D").arg(self.folder.path().join("data"));
        command
    }

    pub fn resume(&mut self, world: &World) {
        let mut command = self.command(world, "postgres");
        command.args(["-h", "127.0.0.1", "-k", "", "-p", &self.port.to_string()]);
        let server = Running::start(&mut command);
        wait_until("PostgreSQL", || server.stderr().contains("ready to accept connections"));
        self.server = Some(server);
    }

    /// Ends it with no checkpoint, so that it loses what it had not written and starts with crash recovery.
    pub fn crash(&mut self) {
        if let Some(mut server) = self.server.take() {
            server.signal(Signal::QUIT);
            let _ = server.child.wait();
        }
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}
