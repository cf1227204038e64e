//! A deadline that moves as data flows. An idle timeout would let a client hold a connection with a byte now and then.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;

use crate::limits::Limits;

/// A transfer this fast never times out.
const MIN_BYTES_PER_SECOND: f64 = 8192.0;

/// Clones share one deadline. It does not expire until it is started.
#[derive(Clone)]
pub struct Deadline {
    at: watch::Sender<Option<Instant>>,
    timeout: Duration,
    max_stall: Duration,
}

impl Deadline {
    pub fn for_body(limits: &Limits) -> Self {
        Self { at: watch::Sender::new(None), timeout: limits.body_timeout, max_stall: limits.max_stall }
    }

    pub fn start(&self) {
        self.at.send_replace(Some(Instant::now() + self.timeout));
    }

    pub fn stop(&self) {
        self.at.send_replace(None);
    }

    /// Adds the time that `bytes` take at the slowest allowed speed.
    pub fn extend_for(&self, bytes: usize) {
        let earned = Duration::from_secs_f64(bytes as f64 / MIN_BYTES_PER_SECOND);
        self.at.send_modify(|at| *at = at.map(|at| (at + earned).min(Instant::now() + self.max_stall)));
    }

    /// Runs `work`, or returns `None` if the deadline passes first.
    pub async fn run<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            done = work => Some(done),
            () = self.expired() => None,
        }
    }

    async fn expired(&self) {
        let mut changes = self.at.subscribe();
        loop {
            let at = *changes.borrow_and_update();
            match at {
                Some(at) if tokio::time::timeout_at(at, changes.changed()).await.is_err() => return,
                Some(_) => {}
                None => drop(changes.changed().await),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many seconds a transfer lasts that moves `bytes` each second for 1,000 s, and then stalls.
    async fn lifetime(bytes: usize) -> u64 {
        let (deadline, started) = (Deadline::for_body(&Limits::WIFI), Instant::now());
        deadline.start();
        let transfer = async {
            for _ in 0..1000 {
                tokio::time::sleep(Duration::from_secs(1)).await;
                deadline.extend_for(bytes);
            }
            std::future::pending::<()>().await
        };
        deadline.run(transfer).await;
        started.elapsed().as_secs()
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_transfer_that_keeps_its_speed_keeps_its_connection() {
        assert_eq!([lifetime(1).await, lifetime(8192).await, lifetime(1 << 20).await], [30, 1030, 1120]);
    }
}
