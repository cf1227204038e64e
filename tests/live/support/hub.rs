//! A hub on either store, and machines that have joined it.

use serde_json::Value;

use super::postgres::Postgres;
use super::{Client, Finished, Running, World, field, wait_for};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Sqlite,
    Postgres,
}

pub struct Hub {
    pub url: String,
    pub server: Running,
    pub postgres: Option<Postgres>,
    /// The hub's own host.
    pub world: World,
    options: Vec<String>,
}

fn serve(world: &World, listen: &str, options: &[String]) -> (Running, String) {
    let server = Running::start(world.command("live-hub").args(["serve", "--listen", listen]).args(options));
    let url = wait_for("a hub", || Some(server.stderr().split_once("serving ")?.1.split_once(" (")?.0.to_owned()));
    (server, url)
}

impl Hub {
    pub fn start(storage: Storage, options: &[&str]) -> Self {
        let mut world = World::new();
        let postgres = (storage == Storage::Postgres).then(|| Postgres::start(&world));
        match &postgres {
            Some(postgres) => world.set("LIVE_HUB_DATABASE", postgres.url()),
            None => world.set("LIVE_HUB_DIR", world.root.join("hub")),
        };
        let options = Vec::from_iter(options.iter().map(|option| option.to_string()));
        let (server, url) = serve(&world, "127.0.0.1:0", &options);
        Self { url, server, postgres, world, options }
    }

    /// One more hub on the same database, and its address.
    pub fn another(&self) -> (Running, String) {
        serve(&self.world, "127.0.0.1:0", &self.options)
    }

    pub fn kill(&mut self) {
        let _ = self.server.child.kill();
        self.server.wait();
    }

    /// Starts it again at the same address.
    pub fn resume(&mut self) {
        self.server = serve(&self.world, self.url.split_once("://").unwrap().1, &self.options).0;
    }

    /// Runs a command of `live-hub` on its database.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Finished {
        self.world.run(&[&["live-hub"], args].concat())
    }

    #[track_caller]
    pub fn invite(&self, member: &str) -> String {
        field(&self.run(&["invite", member, "--json"]).json()[0], "link").into()
    }

    /// Joins a machine as this member's, and gives the member's client of the hub.
    #[track_caller]
    pub fn join(&self, machine: &World, member: &str, options: &[&str]) -> Client {
        machine.live(&[&["hub", "join", &self.invite(member)], options].concat());
        machine.hub_client()
    }

    /// How many of the events in its database hold this text, whether or not anyone can see them.
    pub fn events_holding(&self, text: &str) -> i64 {
        self.count(&format!("events WHERE content LIKE '%{text}%'"))
    }

    pub fn count(&self, rows: &str) -> i64 {
        let sql = format!("SELECT count(*) FROM {rows}");
        match &self.postgres {
            Some(postgres) => postgres.client().query_one(&sql, &[]).unwrap().get(0),
            None => self.sqlite().query_row(&sql, [], |row| row.get(0)).unwrap(),
        }
    }

    pub fn sqlite(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.world.root.join("hub/hub.db")).unwrap()
    }
}

impl World {
    #[track_caller]
    pub fn hub_client(&self) -> Client {
        let printed = self.try_live(&["hub", "token", "--json"]).json().remove(0);
        Client::new(field(&printed, "url"), Some(field(&printed, "token")))
    }

    #[track_caller]
    pub fn hub_status(&self) -> Value {
        self.try_live(&["hub", "status", "--json"]).json().remove(0)
    }
}
