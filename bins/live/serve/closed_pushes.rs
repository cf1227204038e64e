//! The tags of the notifications that were last taken back. Every push lists them, for a device that missed that.

use std::collections::VecDeque;
use std::sync::Mutex;

use live_os::sync::locked;

/// More would not fit in a push beside the longest notification.
const MAX_TAGS: usize = 16;

#[derive(Default)]
pub struct ClosedPushes(Mutex<VecDeque<String>>);

impl ClosedPushes {
    pub fn add(&self, tag: &str) {
        let mut tags = locked(&self.0);
        tags.push_front(tag.into());
        tags.truncate(MAX_TAGS);
    }

    /// For a tag that is used again.
    pub fn reopen(&self, tag: &str) {
        locked(&self.0).retain(|closed| closed != tag);
    }

    pub fn tags(&self) -> Vec<String> {
        locked(&self.0).iter().cloned().collect()
    }
}
