//! The link to a session's page. It holds no secret, since it lands in logs.

use std::io::IsTerminal;

use live_agents::Launch;
use live_os::home::Home;
use live_os::program;
use live_session::server::{self, Address};

/// Printed at the start, and again when dropped: by then the agent's screen has hidden it.
pub struct Link {
    home: Home,
    session: String,
}

impl Link {
    /// Starts the server if need be, without waiting for it. The session runs on if it cannot be started.
    pub fn announce(launch: &Launch) -> Self {
        let link = Self { home: launch.home.clone(), session: launch.session.clone() };
        match server::ensure(&link.home) {
            Ok(server) => program::say(link.on(&server)),
            Err(error) => program::say(format_args!("no page for this session: {error:#}")),
        }
        link
    }

    fn on(&self, server: &server::Server) -> String {
        Address::widest(&self.home, server).page(Some(&self.session))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if std::io::stderr().is_terminal()
            && let Ok(store) = live_store::Store::open(&self.home)
            && let Ok(session) = store.session(&self.session)
        {
            session.counts().into_iter().for_each(program::say);
            super::resume::say_how(&store, &session);
        }
        if let Some(server) = server::running(&self.home).filter(|_| std::io::stderr().is_terminal()) {
            program::say(format_args!("recorded at {}", self.on(&server)));
        }
    }
}
