//! The Web Push subscriptions of the owner's devices. Each is a JSON object with an `endpoint`.

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Store, json_column};

impl Store {
    pub fn push_subscriptions<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        self.all("SELECT push FROM access WHERE push IS NOT NULL", [], |row| json_column(row, 0))
    }

    pub fn subscribe_to_push(&self, access: &str, subscription: &impl Serialize) -> Result<()> {
        let json = serde_json::to_string(subscription)?;
        self.write(|tx| {
            // A browser that signs in again has a new token and the same endpoint.
            tx.run("UPDATE access SET push = NULL WHERE push ->> 'endpoint' = ?1 ->> 'endpoint'", [&json])?;
            tx.run("UPDATE access SET push = ?2 WHERE id = ?1", [access, &json]).map(drop)
        })
    }

    pub fn unsubscribe_from_push(&self, access: &str) -> Result<()> {
        self.write(|tx| tx.run("UPDATE access SET push = NULL WHERE id = ?1", [access]).map(drop))
    }

    /// Removes a subscription that its push service no longer knows.
    pub fn remove_push_endpoint(&self, endpoint: &str) -> Result<()> {
        self.write(|tx| tx.run("UPDATE access SET push = NULL WHERE push ->> 'endpoint' = ?1", [endpoint]).map(drop))
    }
}
