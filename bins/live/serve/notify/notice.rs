//! A notification, as every channel gets it. Its JSON form is what the `notify` command reads.

use live_model::clock::Millis;
use live_model::need::Need;
use serde::Serialize;

pub const TEST: &str = "test";

#[derive(Default, Serialize)]
pub struct Notice {
    pub title: String,
    pub body: String,
    pub url: String,
    /// Names the notification, so that a later one can replace or remove it.
    pub tag: String,
    pub kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The oldest of the requests that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    /// How many requests it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
    /// When its request is denied for want of an answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Millis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<Need>,
    /// What a push may offer: `allow`, `deny`, `extend` and `retry`.
    #[serde(skip)]
    pub buttons: Vec<&'static str>,
    /// The sessions whose terminals ring.
    #[serde(skip)]
    pub terminals: Vec<String>,
}

impl Notice {
    /// Whether work stands still until the owner acts.
    pub fn is_urgent(&self) -> bool {
        !matches!(self.kind, "turn_end" | TEST)
    }
}
