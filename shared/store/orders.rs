//! Orders: what the owner asks a session's keeper to do, and how it went.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rusqlite::params;

use super::{Order, Refusal, Store, Tx, check_name, json_column};
use live_model::slash::Invocation;
use live_os::doorbell::Doorbell;

/// Longer than a keeper needs to carry out any order.
const ORDER_TIMEOUT: Duration = Duration::from_secs(30);

impl Store {
    /// Queues an order and waits until the keeper has carried it out, or said why it cannot.
    pub fn order(&self, session: &str, order: &Order) -> Result<()> {
        match order {
            Order::Model { name } => check_name(name, "a model name")?,
            Order::Effort { level } => check_name(level, "an effort")?,
            Order::Command { text } => drop(Invocation::parse(text)?),
            Order::Interrupt | Order::Plan { .. } | Order::Stop => {}
        }
        let bell = Doorbell::for_session(&self.home, session)?;
        let id = self.write(|tx| {
            tx.running_session(session)?;
            tx.queue_order(session, order)
        })?;
        let deadline = Instant::now() + ORDER_TIMEOUT;
        let outcome = loop {
            let outcome =
                self.one("SELECT outcome FROM orders WHERE id = ?1", [id], |row| row.get::<_, Option<String>>(0))?;
            match outcome.flatten() {
                Some(outcome) => break outcome,
                None if Instant::now() >= deadline => break "the session does not respond; is it suspended?".into(),
                // Ending the session of a keeper that has died closes the order.
                None if !self.keeper_alive(session) => self.reap()?,
                None => bell.wait(deadline.saturating_duration_since(Instant::now())),
            }
        };
        // After a timeout, deleting it stops a suspended keeper from carrying it out much later.
        self.write(|tx| tx.run("DELETE FROM orders WHERE id = ?1", [id]))?;
        if !outcome.is_empty() {
            bail!(Refusal::Invalid(outcome));
        }
        Ok(())
    }

    pub fn waiting_orders(&self, session: &str) -> Result<Vec<(i64, Order)>> {
        let sql = "SELECT id, content FROM orders WHERE session = ?1 AND outcome IS NULL ORDER BY id";
        self.all(sql, [self.session_number(session)?], |row| Ok((row.get(0)?, json_column(row, 1)?)))
    }
}

impl Tx<'_> {
    pub(super) fn queue_order(&self, session: &str, order: &Order) -> Result<i64> {
        let values = params![self.session_number(session)?, serde_json::to_string(order)?];
        self.run("INSERT INTO orders (session, content) VALUES (?1, ?2)", values)?;
        self.touch(session);
        Ok(self.connection.last_insert_rowid())
    }

    pub fn close_order(&self, session: &str, id: i64, result: &Result<()>) -> Result<()> {
        let outcome = result.as_ref().err().map(|error| format!("{error:#}")).unwrap_or_default();
        self.touch(session);
        self.run("UPDATE orders SET outcome = ?2 WHERE id = ?1", params![id, outcome]).map(drop)
    }

    /// Closes the orders of a session that ends. `Stop` orders succeed; the rest fail.
    pub(super) fn close_waiting_orders(&self, session: &str, reason: &str) -> Result<()> {
        self.waiting_orders(session)?.into_iter().try_for_each(|(id, order)| {
            let result = if order == Order::Stop { Ok(()) } else { Err(anyhow::anyhow!("{reason}")) };
            self.close_order(session, id, &result)
        })
    }
}
