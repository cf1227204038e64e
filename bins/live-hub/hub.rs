//! What all of a running hub's tasks share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use live_model::clock::Millis;
use live_model::text;
use live_push::vapid::Key;
use tokio::sync::{Semaphore, watch};

use crate::db::Db;
use crate::links::Links;
use crate::metrics::Metrics;
use crate::store::settings;

/// How many links may use the database at once. They take turns, and leave the other connections to viewers.
const LINK_TURNS: usize = 4;
/// An upload is held in memory until its machine has it.
const MAX_UPLOADS: usize = 16;

pub struct Settings {
    /// The origin by which people reach the hub.
    pub url: String,
    /// Whether `url` was given, and so is better than the one that a member was invited by.
    pub url_is_given: bool,
    /// How long a session is kept after its end.
    pub retention: Option<Millis>,
    /// How many bytes one machine may store.
    pub quota: i64,
    /// Push services beyond the browsers' own.
    pub push_hosts: Vec<String>,
}

pub struct Hub {
    /// Names this process among the hubs of one database.
    pub id: String,
    pub db: Db,
    pub settings: Settings,
    pub push_key: Key,
    pub links: Links,
    pub metrics: Metrics,
    pub link_turns: Semaphore,
    pub uploads: Semaphore,
    /// Until when each session's watchers are in the database, by session and access. It spares most polls a write.
    pub watching_until: Mutex<HashMap<(String, String), Millis>>,
    pub stopping: watch::Sender<bool>,
}

impl Hub {
    pub fn new(db: Db, settings: Settings) -> Result<Self> {
        Ok(Self {
            id: text::new_id(),
            push_key: db.write(settings::push_key)?,
            db,
            settings,
            links: Links::default(),
            metrics: Metrics::default(),
            link_turns: Semaphore::new(LINK_TURNS),
            uploads: Semaphore::new(MAX_UPLOADS),
            watching_until: Mutex::default(),
            stopping: watch::Sender::new(false),
        })
    }

    /// Runs `work` on a thread that may block.
    pub async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let hub = Arc::clone(self);
        tokio::task::spawn_blocking(move || work(&hub)).await?
    }

    /// The same for a link, in its turn.
    pub async fn in_turn<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let _turn = self.link_turns.acquire().await?;
        self.blocking(work).await
    }

    /// Returns once the hub has been told to stop.
    pub async fn stopped(&self) {
        let _ = self.stopping.subscribe().wait_for(|is_stopping| *is_stopping).await;
    }
}
