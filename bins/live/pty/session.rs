//! The session that a run records into.

use live_os::home::Home;

#[derive(Clone)]
pub struct RunSession {
    pub home: Home,
    pub id: String,
    /// Whether the command is the session's main command, as opposed to one started inside the session.
    pub is_agent: bool,
}
