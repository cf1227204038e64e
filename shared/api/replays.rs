//! Makes a retry harmless: a request that repeats an `Idempotency-Key` gets the first reply, and does nothing.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use live_model::refusal::Refusal;

use crate::backend::Server;
use crate::context::Context;
use crate::reply::{Response, Step};

const MAX_KEY_BYTES: usize = 64;
/// Each access has its own list, so that a guest cannot push the owner's keys out.
const MAX_PER_ACCESS: usize = 256;
const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);

/// The latest keyed requests of each access, by its id, oldest first.
#[derive(Default)]
pub struct Replays(Mutex<HashMap<String, VecDeque<Arc<Attempt>>>>);

struct Attempt {
    key: String,
    /// A hash of the method, the address and the body.
    fingerprint: u64,
    made_at: Instant,
    /// Locked while the handler runs, so a retry that overtakes the first request waits for its reply.
    reply: Mutex<Option<Response>>,
}

/// The key of a request that may change something.
pub fn key(context: &Context<impl Server>) -> Result<Option<&str>> {
    let key = context.header("Idempotency-Key").filter(|_| !context.head.method.is_safe());
    ensure!(
        key.is_none_or(|key| (1..=MAX_KEY_BYTES).contains(&key.len())),
        Refusal::Invalid(format!("an Idempotency-Key has 1 to {MAX_KEY_BYTES} ASCII characters"))
    );
    Ok(key)
}

impl Replays {
    /// Runs `handler`, unless it has succeeded for this caller and key. A failure is not kept, so its retry runs.
    pub fn run_once<B: Server>(&self, context: &Context<B>, handler: fn(&Context<B>) -> Result<Step>) -> Result<Step> {
        let (Some(caller), Some(key)) = (&context.access, key(context)?) else { return handler(context) };
        let mut hasher = DefaultHasher::new();
        (&context.head.method, &context.head.uri, &context.body).hash(&mut hasher);
        let attempt = self.find_or_add(&caller.id, key, hasher.finish());
        ensure!(
            attempt.fingerprint == hasher.finish(),
            Refusal::Invalid("this Idempotency-Key was used for another request".into())
        );
        let mut reply = attempt.reply.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(first) = &*reply {
            return Ok(Step::Respond(first.clone()));
        }
        let step = handler(context)?;
        if let Step::Respond(response) = &step {
            *reply = Some(response.clone());
        }
        Ok(step)
    }

    fn find_or_add(&self, access: &str, key: &str, fingerprint: u64) -> Arc<Attempt> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|_, attempts| attempts.back().is_some_and(|newest| newest.made_at.elapsed() < KEPT_FOR));
        let attempts = all.entry(access.into()).or_default();
        if let Some(found) = attempts.iter().find(|attempt| attempt.key == key) {
            return Arc::clone(found);
        }
        if attempts.len() == MAX_PER_ACCESS {
            attempts.pop_front();
        }
        let attempt = Arc::new(Attempt { key: key.into(), fingerprint, made_at: Instant::now(), reply: None.into() });
        attempts.push_back(Arc::clone(&attempt));
        attempt
    }
}
