//! Storing a recorder's changes, in order with those that wait in the spool.

use anyhow::Result;

use super::change::Change;
use super::spool::spool;
use super::{Store, Tx};

impl Store {
    /// Stores `changes` together. They are spooled if the log is locked or failing, or if the session has a
    /// backlog in the spool. An error means that neither worked.
    pub fn record(&self, session: &str, changes: Vec<Change>) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let stored = self.write(|tx| tx.catch_up(session)?.then(|| tx.apply_now(session, &changes)).transpose());
        match stored {
            Ok(Some(())) => return Ok(()),
            Ok(None) => {}
            // Nothing would ever import the changes of a session that does not exist.
            Err(error) if matches!(self.find_session_number(session), Ok(None)) => return Err(error),
            Err(error) => self.home.log(format_args!("spooling events of session {session}: {error:#}")),
        }
        spool(&self.home, session, &changes)
    }
}

impl Tx<'_> {
    /// Stores changes that cannot wait, such as a request. One batch of the session's backlog goes first.
    pub fn apply(&self, session: &str, changes: impl AsRef<[Change]>) -> Result<()> {
        self.catch_up(session)?;
        self.apply_now(session, changes.as_ref())
    }
}
