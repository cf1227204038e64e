//! What a hub does by the clock: its heartbeat, and deleting what has expired.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use live_api::Server;
use live_model::clock::{self, Millis};
use live_os::sync::locked;
use tokio::time::{Instant, sleep, timeout};

use crate::hub::Hub;
use crate::store::{access, calls, erase, machines, watchers};
use crate::topics;

const HEARTBEAT: Duration = Duration::from_secs(2);
/// The machines of a hub that has not been seen for this long show as offline.
const HUB_TIMEOUT: Duration = Duration::from_secs(10);
const TIDY_PAUSE: Duration = Duration::from_secs(60);

pub async fn beat(hub: Arc<Hub>) {
    let mut failed_at: Option<Instant> = None;
    loop {
        sleep(HEARTBEAT).await;
        // After an outage of the database, every hub looks dead until it has had time to beat.
        let may_judge = failed_at.is_none_or(|at| at.elapsed() > HUB_TIMEOUT);
        let since = if may_judge { clock::now() - HUB_TIMEOUT.as_millis() as Millis } else { 0 };
        if let Err(error) =
            hub.blocking(move |hub| hub.db.write_quickly(|tx| machines::heartbeat(tx, &hub.id, since))).await
        {
            hub.log_failure(&format!("the heartbeat failed: {error:#}"));
            failed_at = Some(Instant::now());
        }
    }
}

pub async fn tidy(hub: Arc<Hub>) {
    let deletions = hub.db.topics.subscribe(vec![topics::ERASE.into()]);
    loop {
        if let Err(error) = tidy_once(&hub).await {
            hub.log_failure(&format!("cannot delete what has expired: {error:#}"));
        }
        let _ = timeout(TIDY_PAUSE, deletions.changed()).await;
    }
}

/// It works in small steps, each in turn with the links.
async fn tidy_once(hub: &Arc<Hub>) -> Result<()> {
    hub.links.forget_paid();
    live_os::memory::release_heap();
    locked(&hub.watching_until).retain(|_, until| *until > clock::now());
    let expire = |hub: &Hub| {
        let deletions = [access::delete_expired, watchers::delete_expired, calls::delete_abandoned];
        deletions.into_iter().try_for_each(|delete| hub.db.write_quickly(delete))?;
        hub.settings.retention.map_or(Ok(Vec::new()), |kept| erase::ended_before(&hub.db.read()?, clock::now() - kept))
    };
    for (machine, id) in hub.in_turn(expire).await? {
        hub.in_turn(move |hub| hub.db.write_quickly(|tx| erase::session(tx, &machine, &id))).await?;
    }
    let mut has_erased = false;
    while hub.in_turn(|hub| hub.db.write_quickly(erase::step)).await? {
        has_erased = true;
    }
    if has_erased { hub.in_turn(|hub| hub.db.scrub()).await } else { Ok(()) }
}
