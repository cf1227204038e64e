//! Waiting for a condition.

use std::time::{Duration, Instant};

use super::{World, setting};

/// Long enough for a real agent on a machine under heavy load.
pub const DEADLINE: Duration = Duration::from_secs(90);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// Calls `look` until it finds something. `what` completes "gave up waiting for …".
#[track_caller]
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let (started, mut pause) = (Instant::now(), Duration::from_millis(5));
    let deadline = Duration::from_secs(setting("WAIT_SECONDS", DEADLINE.as_secs()));
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < deadline, "gave up waiting for {what}");
        std::thread::sleep(pause);
        pause = (pause * 3 / 2).min(LONGEST_PAUSE);
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

impl World {
    /// Why the session's oldest waiting message has not arrived, as `live info` shows it.
    pub fn hold_reason(&self, session: &str) -> Option<String> {
        let info = self.live(&["info", session]);
        info.lines().find_map(|line| Some(line.strip_prefix("Held ")?.trim().to_owned()))
    }

    /// Waits until a message is held for a reason that contains `cause`.
    #[track_caller]
    pub fn wait_for_hold(&self, session: &str, cause: &str) {
        let what = format!("a message to be held for {cause:?}");
        wait_until(&what, || self.hold_reason(session).is_some_and(|reason| reason.contains(cause)));
    }
}
