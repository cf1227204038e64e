//! What the view needs to know besides the dialog.

use live_model::event::Event;
use live_store::Session;

pub struct Status<'a> {
    pub session: &'a Session,
    pub request: &'a Event,
    /// How many more requests are open.
    pub others: usize,
    pub ready: bool,
    pub holding: bool,
    pub recallable: bool,
}
