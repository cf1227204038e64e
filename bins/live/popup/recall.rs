//! The key that brings back a popup which was closed unanswered.

use std::io::Read;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use live_os::doorbell::Waker;
use live_os::home::Home;
use live_terminal::popup::Borrow;

/// The recall key, borrowed from the agent until this is dropped.
pub struct Recall {
    loan: UnixStream,
    pressed: Arc<AtomicBool>,
}

impl Recall {
    pub fn borrow(home: &Home, session: &str, waker: Waker) -> Result<Self> {
        let recall = Self { loan: Borrow::RecallKey.send(home, session)?, pressed: Arc::default() };
        let (mut loan, pressed) = (recall.loan.try_clone()?, recall.pressed.clone());
        std::thread::spawn(move || {
            let _ = loan.read_to_end(&mut Vec::new());
            pressed.store(true, Ordering::Relaxed);
            waker.wake();
        });
        Ok(recall)
    }

    pub fn was_pressed(&self) -> bool {
        self.pressed.load(Ordering::Relaxed)
    }
}

impl Drop for Recall {
    fn drop(&mut self) {
        let _ = self.loan.shutdown(Shutdown::Both);
    }
}
