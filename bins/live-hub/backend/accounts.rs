//! Members' tokens, guests' links and push subscriptions.

use anyhow::Result;
use live_api::backend::{Accounts, PushSubscription, ShareLink, TestOutcome, TestResult};
use live_model::access::{Access, NewShare, Role};
use live_model::clock::{self, Millis};
use live_model::person::Person;
use live_model::refusal::Refusal;
use live_push::TIME_TO_LIVE;
use serde_json::json;

use super::{address_for, member_of};
use crate::hub::Hub;
use crate::push;
use crate::store::access::{self, New};
use crate::store::{audit, members};

/// A device's "last used" is updated no more often than this, since each update is a write.
const USED_AT_PRECISION: Millis = 10 * 60 * 1000;

impl Accounts for Hub {
    fn authenticate(&self, bearer: &str) -> Result<Option<Access>> {
        let found = access::of_token(&self.db.read()?, bearer)?;
        if let Some(found) =
            found.as_ref().filter(|found| found.used_at.is_none_or(|at| clock::now() - at > USED_AT_PRECISION))
        {
            self.db.write_quickly(|tx| access::mark_used(tx, &found.id))?;
        }
        Ok(found)
    }

    fn is_valid(&self, caller: &Access) -> Result<bool> {
        access::is_valid(&self.db.read()?, caller)
    }

    /// For a member, who they are in others' sessions. In their own they are the owner.
    fn person(&self, caller: &Access) -> Person {
        match &caller.member {
            Some(member) if caller.role == Role::Owner => Person::through_hub(&member.id, &member.name),
            _ => Person::through_hub(&caller.id, &caller.name),
        }
    }

    fn owner_name(&self, caller: &Access) -> Result<String> {
        Ok(member_of(caller)?.name.clone())
    }

    fn secret_digest(&self, hint: &str) -> Result<Option<Vec<u8>>> {
        access::digest_by_hint(&self.db.read()?, hint)
    }

    fn sign_in(&self, code: &str, device: &str) -> Result<Option<String>> {
        self.db.write(|tx| {
            let Some((member, address)) = access::spend_code(tx, code)? else { return Ok(None) };
            let (id, token) = access::add(tx, New::of(access::DEVICE, &member.id, device, &address))?;
            audit::record(tx, &member.id, "sign_in", &member.name, json!({ "device": id }))?;
            Ok(Some(token))
        })
    }

    /// A browser that is signed in leaves a code alone: it may be an invitation that its member is about to pass on.
    fn discard_code(&self, code: &str) -> Result<bool> {
        let (challenge, _) = live_model::proof::Challenge::new(code)?;
        Ok(self.secret_digest(&challenge.hint)?.is_some())
    }

    /// TLS proves who a hub is, and any hub of the database must take the pass. So the token stands for itself.
    fn issue_pass(&self, _: &Access, token: &str) -> Result<String> {
        Ok(token.into())
    }

    fn access_list(&self, caller: &Access) -> Result<Vec<Access>> {
        access::list(&self.db.read()?, &member_of(caller)?.id)
    }

    fn revoke(&self, caller: &Access, id_prefix: &str) -> Result<()> {
        let member = member_of(caller)?;
        self.db.write(|tx| {
            let revoked = access::revoke(tx, &member.id, id_prefix)?;
            audit::record(tx, &member.id, "revoke", &member.name, json!({ "device": revoked.id, "name": revoked.name }))
        })
    }

    fn share(&self, caller: &Access, session: &str, share: &NewShare) -> Result<ShareLink> {
        let (member, address) = (member_of(caller)?, address_for(self, caller));
        let (name, lifetime) = share.checked(&member.name)?;
        self.db.write(|tx| {
            anyhow::ensure!(
                members::find(tx, &name)?.is_none(),
                Refusal::Invalid(format!("{name} is a member, and a guest of that name would be taken for them"))
            );
            let new = New::of(access::SHARE, &member.id, &name, address);
            let (id, token) = access::add(
                tx,
                New { share: Some((session, share.role)), made_by: Some(&caller.id), lifetime, ..new },
            )?;
            let entry = json!({ "session": session, "guest": name, "role": share.role, "device": id });
            audit::record(tx, &member.id, "share", &member.name, entry)?;
            Ok(ShareLink { id, link: format!("{address}/s/{session}#token={token}") })
        })
    }

    fn push_key(&self) -> Result<String> {
        Ok(self.push_key.public())
    }

    fn set_push_subscription(&self, caller: &Access, subscription: Option<PushSubscription>) -> Result<()> {
        subscription.iter().try_for_each(|subscription| push::check(self, subscription))?;
        self.db.write(|tx| access::set_push(tx, &member_of(caller)?.id, &caller.id, subscription.as_ref()))
    }

    fn test_notifications(&self, caller: &Access, _: Option<&str>) -> Result<Vec<TestResult>> {
        let member = &member_of(caller)?.id;
        let payload = json!({ "title": "Test from your hub", "body": "You will be told here when an agent needs you.", "url": "/", "tag": "test" });
        let result = |outcome, detail| TestResult { channel: "push".into(), outcome, detail };
        let subscriptions = access::push_subscriptions(&self.db.read()?, member)?;
        let test = |subscription| match push::send(self, member, subscription, &payload, TIME_TO_LIVE, false) {
            Ok(()) => result(TestOutcome::Sent, format!("{} accepted it", live_push::service_host(subscription))),
            Err(error) => result(TestOutcome::Failed, live_model::text::one_line(&format!("{error:#}"), 300)),
        };
        Ok(match subscriptions.is_empty() {
            true => vec![result(TestOutcome::Skipped, "no device has turned it on, in the page's Settings".into())],
            false => subscriptions.iter().map(test).collect(),
        })
    }
}
