//! People's actions, written to this machine's log. The gate and the keeper read them there.

use std::time::Duration;

use anyhow::Result;
use live_api::backend::{Accounts, Actions, SessionChanges};
use live_model::access::Access;
use live_model::clock::Millis;
use live_model::decision::Decision;
use live_model::event::{Event, PermissionAnswer};
use live_model::message::Message;
use live_model::order::Order;
use live_model::rule::{Scope, StoredRule};
use live_model::session::Session;
use live_model::trust::Trust;

use crate::serve::app::App;
use crate::serve::pool;

impl Actions for App {
    fn answer(&self, caller: &Access, request: &Event, decision: Decision) -> Result<PermissionAnswer> {
        self.store()?.answer(request, decision, &self.person(caller))
    }

    fn extend(&self, caller: &Access, request: &Event, time: Duration) -> Result<Millis> {
        self.store()?.extend(request, time, &self.person(caller))
    }

    fn retry(&self, caller: &Access, session: &str) -> Result<()> {
        self.store()?.retry(session, &self.person(caller))
    }

    fn send_message(&self, caller: &Access, session: &str, id: &str, text: String) -> Result<()> {
        self.store()?.send(session, Message { id: id.into(), from: self.person(caller), text })
    }

    fn withdraw_message(&self, caller: &Access, session: &str, id: &str) -> Result<()> {
        self.store()?.withdraw_message(session, id, &self.person(caller))
    }

    fn order(&self, _: &Access, session: &str, order: &Order) -> Result<()> {
        // An order can take many seconds, so it does not use one of the pool's few connections.
        pool::open(&self.home)?.order(session, order)
    }

    fn change_session(&self, _: &Access, session: &str, changes: SessionChanges) -> Result<Session> {
        self.store()?.write(|tx| {
            changes.title.map_or(Ok(()), |title| tx.rename_session(session, &title))?;
            changes.archived.map_or(Ok(()), |archived| tx.archive_session(session, archived))?;
            changes.seen_seq.map_or(Ok(()), |seq| tx.mark_seen(session, seq))?;
            tx.session(session)
        })
    }

    fn delete_session(&self, _: &Access, session: &str) -> Result<()> {
        let store = pool::open(&self.home)?;
        store.delete_sessions(&[session.into()], &mut |_, _, _| {}).and(live_checkpoints::free_deleted(&store))
    }

    fn set_session_trust(&self, caller: &Access, session: &str, level: Trust, scope: Scope) -> Result<()> {
        self.store()?.set_session_trust(session, level, scope, &self.person(caller))
    }

    fn rules(&self) -> Result<Vec<StoredRule>> {
        self.store()?.rules()
    }

    fn remove_rule(&self, _: &Access, id_prefix: &str) -> Result<()> {
        self.store()?.write(|tx| tx.remove_rule(id_prefix))
    }
}
