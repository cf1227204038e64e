//! The time that a tool call has left before it is denied.

use live_model::clock::{self, Millis};
use live_model::event::Body;
use live_model::need::{EXTENSION, REMINDER_LEAD};

#[derive(Clone, Copy)]
pub struct Deadline {
    expires_at: Millis,
    pub can_extend: bool,
}

impl Deadline {
    /// Questions and plans have none.
    pub fn of(request: &Body) -> Option<Self> {
        let Body::PermissionRequest(asked) = request else { return None };
        Some(Self { expires_at: asked.expires_at, can_extend: asked.can_extend() })
    }

    pub fn remind_at(self) -> Millis {
        self.expires_at - REMINDER_LEAD
    }

    pub fn is_near(self) -> bool {
        clock::now() >= self.remind_at()
    }

    /// Such as `7:52`, or `1:07:52`.
    pub fn left(self) -> String {
        match (self.expires_at - clock::now()).max(0) / 1000 {
            seconds @ ..3600 => format!("{}:{:02}", seconds / 60, seconds % 60),
            seconds => format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60),
        }
    }

    /// What an extension gives.
    pub fn extension() -> String {
        format!("{} more minutes", EXTENSION.as_secs() / 60)
    }
}
