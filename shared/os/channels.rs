//! Where notifications go: `notify.json`, which `live notify` writes. It holds secrets, so it is not part of
//! `config.json`, which people share.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use http::Uri;
use serde::{Deserialize, Serialize};

use crate::config;
use crate::endpoints::is_loopback;
use crate::home::{self, Home};

const FILE: &str = "notify.json";
const NTFY_SERVER: &str = "https://ntfy.sh";
const MAX_TOPIC_CHARS: usize = 64;
const MAX_URL_BYTES: usize = 2048;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Channels {
    /// `None` until the owner chooses.
    pub terminal: Option<bool>,
    pub desktop: Option<bool>,
    pub webhooks: BTreeMap<Service, Webhook>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Service {
    Ntfy,
    Slack,
    Discord,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Webhook {
    /// Whoever has it can post, and for ntfy read too. Never show or log it.
    pub url: String,
    /// The access token of an ntfy server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

impl Channels {
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.join(FILE);
        config::parse_object(&path, &config::read(&path)?, r#"{"desktop": false}"#)
    }

    /// By default it does, unless the owner's own `notify` command does that already.
    pub fn shows_on_desktop(&self, command: Option<&str>) -> bool {
        let programs = ["notify-send", "osascript", "terminal-notifier", "dunstify"];
        self.desktop.unwrap_or_else(|| !programs.iter().any(|name| command.is_some_and(|script| script.contains(name))))
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        home::replace_file(&home.join(FILE), &serde_json::to_vec_pretty(self)?)
    }
}

impl fmt::Display for Service {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Ntfy => "ntfy",
            Self::Slack => "slack",
            Self::Discord => "discord",
        })
    }
}

impl Webhook {
    /// `given` is a URL or, for ntfy, also a topic or `HOST/TOPIC`. No error repeats it.
    pub fn new(service: Service, given: &str, token: Option<String>) -> Result<Self> {
        let given = given.trim().trim_start_matches('\u{FEFF}').trim_end_matches('/');
        ensure!(given.len() <= MAX_URL_BYTES, "a URL holds at most {MAX_URL_BYTES} bytes");
        let url = match service {
            _ if given.contains("://") => given.to_owned(),
            Service::Ntfy if !given.contains('/') => format!("{NTFY_SERVER}/{given}"),
            _ => format!("https://{given}"),
        };
        let webhook = Self { url, token };
        let uri = webhook.uri()?;
        if service == Service::Ntfy {
            webhook.ntfy_topic()?;
        } else {
            ensure!(uri.path().len() > 1, "give the webhook's whole URL, as {service} shows it");
            ensure!(webhook.token.is_none(), "only ntfy takes a token");
        }
        let is_word = |token: &String| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
        ensure!(
            webhook.token.as_ref().is_none_or(is_word),
            "the token is empty, or holds a space or control character"
        );
        match uri.scheme_str() {
            Some("https") => {}
            // A server of one's own is often reached over a private network.
            Some("http") if is_loopback(&uri) || (service == Service::Ntfy && webhook.token.is_none()) => {}
            _ => bail!("the URL must start with https://"),
        }
        Ok(webhook)
    }

    pub fn uri(&self) -> Result<Uri> {
        self.url.parse().ok().filter(|uri: &Uri| uri.host().is_some()).context("that is not a URL or a topic")
    }

    /// The part of the URL that may be shown.
    pub fn host(&self) -> String {
        self.uri().ok().and_then(|uri| uri.host().map(str::to_owned)).unwrap_or_default()
    }

    /// The URL without its query, and the query with its `?`.
    pub fn split_query(&self) -> (&str, &str) {
        self.url.split_at(self.url.find('?').unwrap_or(self.url.len()))
    }

    /// The server's URL, and the topic.
    pub fn ntfy_topic(&self) -> Result<(&str, &str)> {
        let is_topic = |topic: &str| {
            (1..=MAX_TOPIC_CHARS).contains(&topic.len())
                && topic.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        let found = self.split_query().0.rsplit_once('/');
        found.filter(|(server, topic)| !server.ends_with('/') && is_topic(topic)).with_context(|| {
            format!("give a topic, or a URL that ends in one: up to {MAX_TOPIC_CHARS} letters, digits, `-` and `_`")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_topic_is_taken_as_people_write_it() {
        let url = |given| Webhook::new(Service::Ntfy, given, None).map(|webhook| webhook.url).ok();
        for given in ["mine", "ntfy.sh/mine", " https://ntfy.sh/mine/\r\n"] {
            assert_eq!(url(given).as_deref(), Some("https://ntfy.sh/mine"));
        }
        for given in ["", "my topic", "ntfy.sh", "https://ntfy.sh", "http://box", "ftp://box/mine"] {
            assert_eq!(url(given), None, "{given}");
        }
    }
}
