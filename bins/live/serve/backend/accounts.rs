//! Tokens, passes, shares and push subscriptions.

use anyhow::Result;
use live_api::backend::{Accounts, PushSubscription, ShareLink, TestResult};
use live_model::access::{Access, NewShare};
use live_model::clock::{self, Millis};
use live_model::person::Person;
use live_model::proof::HINT_BYTES;
use live_model::refusal::Refusal;
use live_os::env;
use live_session::server::Address;

use crate::serve::app::App;
use crate::serve::notify::{channels, push};
use crate::serve::presence;

/// A device's "last used" is updated no more often than this, since each update is a write.
const USED_AT_PRECISION: Millis = 10 * 60 * 1000;

impl Accounts for App {
    fn authenticate(&self, bearer: &str) -> Result<Option<Access>> {
        let store = self.store()?;
        let access = match self.passes.holder(bearer)? {
            Some(id) => store.access(&id)?,
            None => store.access_of(bearer)?,
        };
        if let Some(access) = &access
            && access.used_at.is_none_or(|at| clock::now() - at > USED_AT_PRECISION)
        {
            // If the log is busy, the next request tries again.
            let _ = store.mark_access_used(&access.id);
        }
        Ok(access)
    }

    fn is_valid(&self, caller: &Access) -> Result<bool> {
        Ok(caller.is_through_hub() || self.store()?.access(&caller.id)?.is_some())
    }

    fn person(&self, caller: &Access) -> Person {
        presence::person(caller)
    }

    fn owner_name(&self, _: &Access) -> Result<String> {
        Ok(env::owner_name())
    }

    fn secret_digest(&self, hint: &str) -> Result<Option<Vec<u8>>> {
        self.store()?.secret_digest(HINT_BYTES, hint)
    }

    fn sign_in(&self, code: &str, device: &str) -> Result<Option<String>> {
        self.store()?.sign_in(code, device)
    }

    fn discard_code(&self, code: &str) -> Result<bool> {
        Ok(self.store()?.discard_code(code)?.is_some())
    }

    fn issue_pass(&self, caller: &Access, _: &str) -> Result<String> {
        self.passes.issue(&*self.store()?, &caller.id)
    }

    fn access_list(&self, _: &Access) -> Result<Vec<Access>> {
        self.store()?.access_list()
    }

    fn revoke(&self, _: &Access, id_prefix: &str) -> Result<()> {
        self.store()?.revoke(id_prefix).map(drop)
    }

    fn share(&self, caller: &Access, session: &str, share: &NewShare) -> Result<ShareLink> {
        let address = Address::widest(&self.home, &self.server);
        let (access, token) = self.store()?.share(session, share, &address.url, Some(&caller.id))?;
        Ok(ShareLink { id: access.id, link: address.with_token(session, &token) })
    }

    fn test_notifications(&self, _: &Access, channel: Option<&str>) -> Result<Vec<TestResult>> {
        channels::test(self, channel)
    }

    fn push_key(&self) -> Result<String> {
        Ok(push::key(&self.home)?.public())
    }

    fn set_push_subscription(&self, caller: &Access, subscription: Option<PushSubscription>) -> Result<()> {
        let Some(subscription) = subscription else { return self.store()?.unsubscribe_from_push(&caller.id) };
        live_push::builder(&subscription).map_err(|error| Refusal::Invalid(format!("{error:#}")))?;
        self.store()?.subscribe_to_push(&caller.id, &subscription)
    }
}
