//! Waiting for a condition.

use std::time::{Duration, Instant};

/// Long enough for a real agent on a machine under heavy load.
pub const DEADLINE: Duration = Duration::from_secs(90);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// Calls `look` until it finds something. `what` completes "gave up waiting for …".
#[track_caller]
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let (started, mut pause) = (Instant::now(), Duration::from_millis(5));
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < DEADLINE, "gave up waiting for {what}");
        std::thread::sleep(pause);
        pause = (pause * 3 / 2).min(LONGEST_PAUSE);
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// No sign shows that a message is being held back, so a careless delivery is given time to happen.
/// A slow machine can only hide a fault here, never fail a test.
pub fn let_a_delivery_go_wrong() {
    std::thread::sleep(Duration::from_millis(1600));
}
