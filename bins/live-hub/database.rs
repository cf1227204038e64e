//! The options that name a hub's database.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use live_os::env;
use live_os::home::Home;

use crate::db::Db;
use crate::store::MIGRATIONS;

#[derive(clap::Args)]
pub struct Database {
    /// The folder of a hub on SQLite. By default LIVE_HUB_DIR, or ~/.live-hub
    #[arg(long, value_name = "D", global = true)]
    dir: Option<PathBuf>,
    /// Use PostgreSQL, at postgres://… LIVE_HUB_DATABASE keeps a password off the command line
    #[arg(long, value_name = "URL", global = true)]
    database: Option<String>,
    /// Reach PostgreSQL over TLS, and trust the certificates in this file
    #[arg(long, value_name = "FILE", global = true)]
    database_ca: Option<PathBuf>,
}

impl Database {
    /// Opens the database, and brings its tables up to date. Unless `may_create`, a SQLite file must be there already.
    pub fn open(self, may_create: bool) -> Result<Db> {
        let from_env = || env::text("LIVE_HUB_DATABASE").filter(|_| self.dir.is_none());
        let db = match self.database.or_else(from_env) {
            Some(url) => {
                ensure!(
                    url.starts_with("postgres://") || url.starts_with("postgresql://"),
                    "a database's URL starts with postgres://"
                );
                let read = |path: PathBuf| {
                    std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
                };
                Db::on_postgres(&url, self.database_ca.map(read).transpose()?.as_deref())?
            }
            None => {
                let given = self.dir.or_else(|| env::text("LIVE_HUB_DIR").map(Into::into));
                let folder = given.map_or_else(|| env::user_home().map(|home| home.join(".live-hub")), Ok)?;
                ensure!(
                    may_create || folder.join("hub.db").exists(),
                    "{} holds no hub; name one with --dir or --database",
                    folder.display()
                );
                Db::in_folder(Home::at(&folder)?)?
            }
        };
        db.migrate(MIGRATIONS)?;
        Ok(db)
    }
}

/// Checks the value of `--url`.
pub fn origin(url: &str) -> Result<String> {
    let uri: http::Uri = url.parse().ok().context("give it as https://hub.example.com")?;
    let authority = uri.authority().filter(|authority| !authority.as_str().contains('@'));
    let (Some(scheme @ ("http" | "https")), Some(authority), "/") = (uri.scheme_str(), authority, uri.path()) else {
        anyhow::bail!("give it as https://hub.example.com, with no path");
    };
    Ok(format!("{scheme}://{}", authority.as_str().to_lowercase()))
}
