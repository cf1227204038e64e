//! The links that `live share` and `live url` make.

use anyhow::{Context, Result, bail, ensure};
use ureq::http::Uri;

/// `ORIGIN/s/SESSION#token=…` or `#code=…`, and `&fp=…` for a certificate that no authority has signed.
#[derive(Debug, PartialEq)]
pub struct Link {
    pub origin: String,
    pub session: String,
    pub is_loopback: bool,
    pub token: Option<String>,
    pub code: Option<String>,
    pub fingerprint: Option<String>,
}

impl Link {
    /// No error repeats the link, since it holds a secret.
    pub fn parse(link: &str) -> Result<Self> {
        let (address, fragment) = link.trim().split_once('#').unwrap_or((link.trim(), ""));
        let uri: Uri = address.parse().ok().context("that is not a link")?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
            bail!("a link starts with http:// or https://");
        };
        ensure!(!authority.as_str().contains('@'), "a link has no user name before its host");
        let session = uri.path().strip_prefix("/s/").filter(|id| is_id(id));
        let session = session.context("the link names no session; make one with `live share ID` or `live url ID`")?;
        let field = |name| fragment.split('&').find_map(|pair| pair.strip_prefix(name)).map(str::to_owned);
        let fingerprint = field("fp=");
        ensure!(fingerprint.is_none() || scheme == "https", "a link with a fingerprint must start with https://");
        let is_whole = |secret: &String| !secret.is_empty() && secret.bytes().all(|byte| byte.is_ascii_graphic());
        ensure!(
            ["token=", "code="].into_iter().filter_map(field).all(|secret| is_whole(&secret)),
            "the link is damaged; copy it again"
        );
        Ok(Self {
            origin: format!("{scheme}://{authority}"),
            session: session.into(),
            is_loopback: live_os::endpoints::is_loopback(&uri),
            token: field("token="),
            code: field("code="),
            fingerprint,
        })
    }

    pub fn has_secret(&self) -> bool {
        self.token.is_some() || self.code.is_some()
    }
}

pub fn is_id(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|character| character.is_ascii_alphanumeric() || character == '-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_link_is_refused_without_its_secret_or_names_one_host_and_session() {
        let sample = "https://127.0.0.1:20001/s/7c1e-00#token=hidden&fp=ab";
        let pieces =
            ["", "/", "..", "#", "?", "&", "@", ":", "[", "]", "%2F", " ", "\r\n", "\0", "http://", "code=", "é"];
        let (mut rng, mut parsed) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let mut text = sample.to_owned();
            for _ in 0..rng.usize(1..4) {
                let at = text.floor_char_boundary(rng.usize(..text.len()));
                text.replace_range(at..text.ceil_char_boundary(at + rng.usize(..3)), pieces[rng.usize(..pieces.len())]);
            }
            match Link::parse(&text) {
                Err(error) => assert!(!format!("{error:#}").contains("hidden"), "{text:?}"),
                Ok(link) => {
                    let uri: Uri = format!("{}/api/sessions/{}", link.origin, link.session).parse().unwrap();
                    assert!(uri.path().split('/').count() == 4 && uri.query().is_none(), "{text:?}");
                    assert!(link.fingerprint.is_none() || uri.scheme_str() == Some("https"), "{text:?}");
                    assert!(link.token.is_none_or(|token| !token.contains(char::is_control)), "{text:?}");
                    parsed += 1;
                }
            }
        }
        assert!(parsed > 1000, "only {parsed} links were read");
    }
}
