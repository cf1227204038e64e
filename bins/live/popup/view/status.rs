//! What the view needs to know besides the dialog.

use live_model::event::Event;
use live_store::Session;

pub struct Status<'a> {
    pub session: &'a Session,
    pub request: &'a Event,
    /// The session's open requests, oldest first.
    pub open: &'a [Event],
    /// The requests that are shown for one answer.
    pub together: &'a [Event],
    pub ready: bool,
    pub holding: bool,
    pub recallable: bool,
}
