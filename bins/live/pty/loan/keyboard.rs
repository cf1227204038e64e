//! Lending the keyboard, or one key of it, so that no key is lost, doubled or overtaken.

use std::io::{self, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use live_os::sync::locked;
use live_terminal::keys;
use live_terminal::popup::Taken;

use super::Loan;

/// A popup that reads no keys for this long loses the keyboard.
const WRITE_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Keyboard {
    popup: Option<Arc<UnixStream>>,
    /// What the popup was sent, and has not reported as taken.
    untaken: Vec<u8>,
    recall: Option<Arc<UnixStream>>,
}

impl Loan {
    /// Sends keys from the real keyboard to whoever has it.
    pub fn route_keys(&self, typed: &[u8]) {
        let mut keyboard = locked(&self.keyboard);
        if let Some(popup) = keyboard.popup.clone() {
            keyboard.untaken.extend(typed);
            // The popup may be waiting for us to read what it has taken.
            drop(keyboard);
            if popup.as_ref().write_all(typed).is_err() {
                let _ = popup.shutdown(Shutdown::Both);
            }
            return;
        }
        let is_recall = |press: &keys::Press| press.key == keys::RECALL;
        let recalled = |_: &mut _| matches!(&keys::decode(typed, true).0[..], [first, ..] if is_recall(first));
        match keyboard.recall.take_if(recalled) {
            Some(watcher) => {
                let _ = watcher.shutdown(Shutdown::Both);
                self.terminals.give_keys(&typed[keys::token_length(typed).unwrap_or(0)..]);
            }
            None => self.terminals.give_keys(typed),
        }
    }

    /// The popup is on the screen exactly while it has the keyboard.
    pub(super) fn lend_keyboard(&self, popup: &UnixStream, replies: impl Iterator<Item = String>) -> Result<()> {
        popup.set_write_timeout(Some(WRITE_TIMEOUT))?;
        ensure!(locked(&self.tmux).is_some(), "no popup is open");
        {
            let mut keyboard = locked(&self.keyboard);
            ensure!(keyboard.popup.is_none(), "another popup has the keyboard");
            keyboard.popup = Some(Arc::new(popup.try_clone()?));
        }
        self.set_picture_wanted(true);
        for taken in replies.map_while(|line| serde_json::from_str::<Taken>(&line).ok()) {
            let mut keyboard = locked(&self.keyboard);
            let count = taken.bytes.min(keyboard.untaken.len());
            keyboard.untaken.drain(..count);
            self.terminals.give_keys(taken.for_agent.as_bytes());
        }
        self.set_picture_wanted(false);
        let mut keyboard = locked(&self.keyboard);
        keyboard.popup = None;
        self.terminals.give_keys(&std::mem::take(&mut keyboard.untaken));
        Ok(())
    }

    pub(super) fn lend_recall_key(&self, mut watcher: &UnixStream) -> Result<()> {
        let ours = Arc::new(watcher.try_clone()?);
        locked(&self.keyboard).recall = Some(Arc::clone(&ours));
        let _ = io::copy(&mut watcher, &mut io::sink());
        locked(&self.keyboard).recall.take_if(|current| Arc::ptr_eq(current, &ours));
        Ok(())
    }
}
