//! Work that is handed to a session.

use std::io::Write;

use anyhow::Result;
use live_agents::Launch;
use live_mask::Masker;
use live_mask::handoff::{HANDED_FROM, HANDED_TO, INHERITED_TITLE};
use live_model::event::NewEvent;
use live_model::text;
use live_os::program;
use live_store::{Session, Store};

use crate::briefing;

pub struct Handoff {
    from: Session,
    masked_title: String,
    pub briefing: String,
}

impl Handoff {
    pub fn from(store: &Store, prefix: &str) -> Result<Self> {
        store.snapshot(|store| {
            let from = store.find_session(prefix)?;
            let masked_title = Masker::of(store, &from.id)?.session(&from)?.title;
            Ok(Self { briefing: briefing::of(store, &from)?, masked_title, from })
        })
    }

    pub fn link(&self, store: &Store, launch: &Launch, agent: &str, is_titled: bool) -> Result<()> {
        let (from, to) = (&self.from, &launch.session);
        let taken = format!("{HANDED_FROM}{} (session {})", from.agent, text::short_id(&from.id));
        let elsewhere = (launch.cwd.to_string_lossy() != from.cwd).then(|| format!(", which ran in {}", from.cwd));
        let taken = taken + &elsewhere.unwrap_or_default();
        program::say(&taken);
        store.write(|tx| {
            tx.link_handoff(&from.id, to)?;
            // Masked, since this session's log cannot tell which parts of it are secrets.
            if !is_titled {
                tx.rename_session(to, &self.masked_title)?;
            }
            let title = Some(tx.session(to)?.title).filter(|_| !is_titled);
            tx.set_note(to, INHERITED_TITLE, Some(&title.map(text::digest).unwrap_or_default()))?;
            tx.append(&from.id, [NewEvent::notice(format!("{HANDED_TO}{agent} (session {})", text::short_id(to)))])?;
            tx.append(to, [NewEvent::notice(taken)])
        })
    }
}

/// Prints a briefing that the agent's module did not take.
pub fn print_briefing(launch: &Launch) {
    if let Some(briefing) = &launch.briefing {
        program::say("this command cannot be given the briefing, so here it is to paste:");
        let _ = writeln!(std::io::stderr(), "\n{briefing}");
    }
}
