//! Who may use the server.

use anyhow::Result;
use live_model::access::{Access, NewShare};
use live_model::person::Person;
use serde::{Deserialize, Serialize};

pub trait Accounts {
    /// The access that a token or pass gives. `None` if it is wrong, revoked or expired.
    fn authenticate(&self, bearer: &str) -> Result<Option<Access>>;

    /// False once the access has been revoked or has expired.
    fn is_valid(&self, caller: &Access) -> Result<bool>;

    /// Whom the caller's answers and messages are from.
    fn person(&self, caller: &Access) -> Person;

    /// The name of the person whose sessions the caller sees.
    fn owner_name(&self, caller: &Access) -> Result<String>;

    /// The SHA-256 of the valid token or code whose digest starts with `hint`, which is in hex.
    fn secret_digest(&self, hint: &str) -> Result<Option<Vec<u8>>>;

    /// Trades a sign-in code for a device's token. `None` if the code is wrong, used or expired.
    fn sign_in(&self, code: &str, device: &str) -> Result<Option<String>>;

    /// Uses a code up without signing anyone in. False if it is wrong, used or expired.
    fn discard_code(&self, code: &str) -> Result<bool>;

    /// A stand-in for the caller's token, which is useless to a program that takes over the server's port.
    fn issue_pass(&self, caller: &Access, token: &str) -> Result<String>;

    /// The caller's devices, tokens and shares, oldest first.
    fn access_list(&self, caller: &Access) -> Result<Vec<Access>>;

    fn revoke(&self, caller: &Access, id_prefix: &str) -> Result<()>;

    fn share(&self, caller: &Access, session: &str, share: &NewShare) -> Result<ShareLink>;

    /// The server's public VAPID key, in URL-safe base64.
    fn push_key(&self) -> Result<String>;

    /// Sets or removes the address of the caller's notifications.
    fn set_push_subscription(&self, caller: &Access, subscription: Option<PushSubscription>) -> Result<()>;

    /// Sends a test notification by each of the caller's channels, or only by the one named, and waits for the outcomes.
    fn test_notifications(&self, caller: &Access, channel: Option<&str>) -> Result<Vec<TestResult>>;
}

#[derive(Serialize, Deserialize)]
pub struct TestResult {
    /// `desktop`, `terminal`, `push`, `ntfy`, `slack`, `discord`, `command`, or `settings` for a file that cannot be read.
    pub channel: String,
    pub outcome: TestOutcome,
    /// Who took the notification, or why nobody did.
    pub detail: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestOutcome {
    Sent,
    Skipped,
    Failed,
}

#[derive(Serialize)]
pub struct ShareLink {
    pub id: String,
    pub link: String,
}

/// What a browser's `PushSubscription.toJSON()` gives.
#[derive(Serialize, Deserialize)]
pub struct PushSubscription {
    pub endpoint: String,
    pub keys: PushKeys,
}

#[derive(Serialize, Deserialize)]
pub struct PushKeys {
    pub p256dh: String,
    pub auth: String,
}
