//! Why a session cannot go on without a person, when no request is open.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::clock::Millis;

/// How much longer a request waits when it is extended, unless the person says.
pub const EXTENSION: Duration = Duration::from_secs(30 * 60);
/// The owner is reminded this long before a time-out, or with a quarter of the time left if that is less.
pub const REMINDER_LEAD: Millis = 2 * 60 * 1000;

/// Words by which the model APIs and the agents name a cause. Case is ignored.
const RATE_LIMIT_WORDS: &[&str] = &[
    "rate limit",
    "rate_limit",
    "rate-limit",
    "ratelimit",
    "too many requests",
    "usage limit",
    "usage_limit",
    "quota",
    "resource_exhausted",
    "hit your limit",
];
const SIGN_IN_WORDS: &[&str] = &[
    "authenticat",
    "unauthorized",
    "api key",
    "api_key",
    "api-key",
    "/login",
    "log in",
    "logged in",
    "sign in",
    "signed in",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    /// Nobody answered a tool call in time.
    TimedOut,
    /// The agent's terminal shows a dialog that is not a request of ours.
    Dialog,
    SignIn,
    RateLimit,
    FailedTurn,
    Crash,
}

impl Need {
    /// The cause of a failed turn, from the agent's error.
    pub fn of_failure(error: &str) -> Self {
        let error = error.to_ascii_lowercase();
        let says = |words: &[&str], status: &str| {
            words.iter().any(|word| error.contains(word))
                || error.split(|character: char| !character.is_ascii_alphanumeric()).any(|word| word == status)
        };
        if says(RATE_LIMIT_WORDS, "429") {
            Self::RateLimit
        } else if says(SIGN_IN_WORDS, "401") {
            Self::SignIn
        } else {
            Self::FailedTurn
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::TimedOut => "timed out",
            Self::Dialog => "dialog",
            Self::SignIn => "sign-in",
            Self::RateLimit => "rate limit",
            Self::FailedTurn => "turn failed",
            Self::Crash => "crashed",
        }
    }

    /// Whether telling the agent to try again can help.
    pub fn can_retry(self) -> bool {
        !matches!(self, Self::Dialog | Self::Crash)
    }
}

/// An agent's error, with the message of a model API in place of that API's whole JSON reply.
pub fn readable_error(error: &str) -> String {
    let unwrapped = error.find('{').and_then(|start| {
        let mut values = serde_json::Deserializer::from_str(&error[start..]).into_iter::<serde_json::Value>();
        let reply = values.next()?.ok()?;
        let message = ["/error/message", "/message", "/detail"].iter().find_map(|at| reply.pointer(at)?.as_str())?;
        Some([&error[..start], message, &error[start + values.byte_offset()..]].concat())
    });
    unwrapped.unwrap_or_else(|| error.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_apis_reply_is_shown_by_its_message() {
        for (error, shown) in [
            (r#"Codex: {"type": "error", "error": {"code": 400, "message": "bad thing"}}"#, "Codex: bad thing"),
            (r#"[API Error: {"error":{"message":"too long"}}]"#, "[API Error: too long]"),
            (r#"status 400: {"detail": "no such model"}, id 7"#, "status 400: no such model, id 7"),
            (r#"failed: {"code": 7}"#, r#"failed: {"code": 7}"#),
            ("expected { or é", "expected { or é"),
        ] {
            assert_eq!(readable_error(error), shown);
        }
    }

    #[test]
    fn a_failure_is_named_by_its_words_or_its_status() {
        for (error, need) in [
            ("exceeded retry limit, last status: 429 Too Many Requests", Need::RateLimit),
            ("You've hit your usage limit. Try again at 3 PM.", Need::RateLimit),
            ("Quota exceeded for this API key", Need::RateLimit),
            ("Invalid API key · Please run /login", Need::SignIn),
            ("unexpected status 401: no", Need::SignIn),
            ("400 prompt is too long: 204290 tokens, at 127.0.0.1:40129", Need::FailedTurn),
        ] {
            assert_eq!(Need::of_failure(error), need, "{error}");
        }
    }
}
