//! A session of this machine, read straight from the log. It needs no server.

use std::sync::{Mutex, MutexGuard};

use anyhow::Result;
use live_model::need::EXTENSION;
use live_model::person::Person;
use live_model::rule::Scope;
use live_model::slash::SlashCommand;
use live_model::trust::Trust;
use live_os::doorbell::{Doorbell, HEARTBEAT};
use live_os::env;
use live_os::home::Home;
use live_os::sync::locked;
use live_store::{Decision, Message, Order, Page, Role, Store};

use super::source::{HISTORY, Range, Source, Update};

pub struct Local {
    store: Mutex<Store>,
    session: String,
    name: String,
    bell: Doorbell,
}

impl Local {
    pub fn open(prefix: &str) -> Result<Self> {
        let store = Store::open(&Home::from_env()?)?;
        let session = store.find_session(prefix)?.id;
        let bell = Doorbell::for_session(store.home(), &session)?;
        Ok(Self { store: Mutex::new(store), session, name: env::owner_name(), bell })
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        locked(&self.store)
    }
}

impl Source for Local {
    fn name(&self) -> &str {
        &self.name
    }

    fn role(&self) -> Role {
        Role::Owner
    }

    fn read(&self, range: Range) -> Result<Update> {
        let page = match range {
            Range::Latest => Page::Before { seq: i64::MAX, count: HISTORY },
            Range::After { seq, wait } => {
                if wait && self.store().session(&self.session)?.last_seq <= seq {
                    self.bell.wait(HEARTBEAT);
                }
                Page::After(seq)
            }
        };
        let store = self.store();
        // If the log is locked, what it holds can still be shown.
        let _ = store.reap();
        store.snapshot(|store| {
            Ok(Update {
                events: store.events(&self.session, page)?,
                session: store.session(&self.session)?,
                requests: store.open_requests_of(&self.session)?.into_iter().map(Into::into).collect(),
                watching: Vec::new(),
            })
        })
    }

    fn answer(&self, request: &str, decision: Decision) -> Result<()> {
        let store = self.store();
        store.answer(&store.find_request(request)?, decision, &Person::owner(&self.name)).map(drop)
    }

    fn send(&self, id: &str, text: &str) -> Result<()> {
        self.store().send(&self.session, Message { id: id.into(), from: Person::owner(&self.name), text: text.into() })
    }

    fn order(&self, order: &Order) -> Result<()> {
        self.store().order(&self.session, order)
    }

    fn commands(&self) -> Result<Vec<SlashCommand>> {
        live_session::keeper::commands(&self.store(), &self.session)
    }

    fn file_names(&self, query: &str) -> Result<Vec<String>> {
        let cwd = self.store().session(&self.session)?.cwd;
        live_session::file_names::matching(cwd.as_ref(), query)
    }

    fn extend(&self, request: &str) -> Result<()> {
        let store = self.store();
        store.extend(&store.find_request(request)?, EXTENSION, &Person::owner(&self.name)).map(drop)
    }

    fn retry(&self) -> Result<()> {
        self.store().retry(&self.session, &Person::owner(&self.name))
    }

    fn set_trust(&self, level: Trust, scope: Scope) -> Result<()> {
        self.store().set_session_trust(&self.session, level, scope, &Person::owner(&self.name))
    }
}
