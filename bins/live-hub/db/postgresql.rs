//! The store that any number of hubs can share. They wake each other with LISTEN and NOTIFY.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};
use postgres::config::SslMode;
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::{ToSql, Type};
use postgres::{Client, Config, Statement};
use rustls::ClientConfig;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::connection::{Connection, Param, Value};

const TIMEOUT: Duration = Duration::from_secs(5);
/// A hub that hangs in a transaction must not hold its locks for long. Planning costs more than running these
/// statements, so each is planned once, and with its indexes even if the tables are still empty then.
const SETTINGS: &str = "SET statement_timeout = '30s'; SET idle_in_transaction_session_timeout = '15s';
    SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off";
/// A notification holds at most 8000 bytes.
const TOPICS_PER_NOTIFICATION: usize = 100;

pub struct Server {
    config: Config,
    tls: MakeRustlsConnect,
    /// Starts each of this process's notifications, so that it can skip its own.
    sender: String,
}

pub struct Postgres {
    client: Client,
    statements: HashMap<String, Statement>,
    sender: String,
}

impl Server {
    /// With `sslmode=require` the server's certificate is checked, against `ca` or else the public authorities.
    pub fn new(url: &str, ca: Option<&str>) -> Result<Self> {
        let mut config: Config = url.parse().context("the database's URL is not valid")?;
        config
            .connect_timeout(TIMEOUT)
            .tcp_user_timeout(TIMEOUT * 3)
            .keepalives_idle(TIMEOUT)
            .application_name("live-hub");
        if config.get_ssl_mode() == SslMode::Prefer {
            config.ssl_mode(if ca.is_some() { SslMode::Require } else { SslMode::Disable });
        }
        let tls = ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        let tls = tls.with_safe_default_protocol_versions()?.with_root_certificates(live_link::trusted_roots(ca)?);
        Ok(Self { config, tls: MakeRustlsConnect::new(tls.with_no_client_auth()), sender: live_model::text::new_id() })
    }

    pub fn connect(&self) -> Result<Postgres> {
        let mut client = self.config.connect(self.tls.clone()).context("cannot reach PostgreSQL")?;
        client.batch_execute(SETTINGS)?;
        Ok(Postgres { client, statements: HashMap::new(), sender: self.sender.clone() })
    }
}

impl Postgres {
    /// Calls `ready` once it listens, and then `wake` with the topics of the other hubs, until the connection is lost.
    pub fn listen(mut self, ready: impl FnOnce(), wake: impl Fn(&str)) -> Result<()> {
        self.batch("LISTEN live_hub")?;
        ready();
        let mut notifications = self.client.notifications();
        let mut notifications = notifications.blocking_iter();
        while let Some(notification) = notifications.next()? {
            let mut words = notification.payload().split(' ');
            if words.next() != Some(&self.sender) {
                words.for_each(&wake);
            }
        }
        Ok(())
    }
}

impl Connection for Postgres {
    fn query(&mut self, sql: &str, params: &[Param]) -> Result<Vec<Vec<Value>>> {
        let typed = params.iter().map(|param| -> (&(dyn ToSql + Sync), Type) {
            match param {
                Param::Int(number) => (number, Type::INT8),
                Param::Text(text) => (text, Type::TEXT),
                Param::Bytes(bytes) => (bytes, Type::BYTEA),
            }
        });
        let (values, types): (Vec<_>, Vec<_>) = typed.unzip();
        if !self.statements.contains_key(sql) {
            self.statements.insert(sql.into(), self.client.prepare_typed(sql, &types)?);
        }
        let read = |row: &postgres::Row, column: usize| {
            let value = match *row.columns()[column].type_() {
                Type::INT8 => row.try_get::<_, Option<i64>>(column)?.map(Value::Int),
                Type::INT4 => row.try_get::<_, Option<i32>>(column)?.map(|number| Value::Int(number.into())),
                Type::BOOL => row.try_get::<_, Option<bool>>(column)?.map(|flag| Value::Int(flag.into())),
                Type::BYTEA => row.try_get::<_, Option<Vec<u8>>>(column)?.map(Value::Bytes),
                Type::VOID => None,
                _ => row.try_get::<_, Option<String>>(column)?.map(Value::Text),
            };
            Ok(value.unwrap_or(Value::Null))
        };
        let rows = self.client.query(&self.statements[sql], &values)?;
        rows.iter().map(|row| (0..row.len()).map(|column| read(row, column)).collect()).collect()
    }

    fn batch(&mut self, sql: &str) -> Result<()> {
        Ok(self.client.batch_execute(sql)?)
    }

    fn begin(&mut self, durable: bool) -> Result<()> {
        self.batch(if durable { "BEGIN" } else { "BEGIN; SET LOCAL synchronous_commit = off" })
    }

    fn lock_schema(&mut self) -> Result<()> {
        self.batch("SET LOCAL statement_timeout = 0; SELECT pg_advisory_xact_lock(hashtext('live_hub'))")
    }

    /// Ids are found by their prefix, which needs them in the order of their bytes.
    fn migrate(&mut self, sql: &str) -> Result<()> {
        let sql = sql.replace("SERIAL", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY");
        self.batch(&sql.replace("TEXT", "TEXT COLLATE \"C\"").replace("BLOB", "BYTEA"))
    }

    fn notify(&mut self, topics: &[&str]) -> Result<()> {
        topics.chunks(TOPICS_PER_NOTIFICATION).try_for_each(|topics| {
            let payload = format!("{} {}", self.sender, topics.join(" "));
            self.query("SELECT pg_notify('live_hub', $1)", &[Param::Text(Some(payload.into()))]).map(drop)
        })
    }

    /// That is up to the server's own vacuum.
    fn scrub(&mut self) -> Result<()> {
        Ok(())
    }

    fn is_broken(&self) -> bool {
        self.client.is_closed()
    }
}
