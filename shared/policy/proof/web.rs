//! Web addresses.

use super::{Check, Checked, Need};

/// The host of a plain http or https address, with its port if it has one. A user name, or any character that
/// programs read in different ways, gives `None`.
pub fn host_of(url: &str) -> Option<String> {
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"))?;
    let host = rest.split(['/', '?', '#']).next()?;
    let is_plain = !host.is_empty() && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-:".contains(&byte));
    is_plain.then(|| host.to_ascii_lowercase())
}

impl Check<'_> {
    pub fn fetch(&mut self, url: &str) -> Checked {
        self.need(Need::Fetch(host_of(url).ok_or("its address is not a plain web address")?));
        Ok(())
    }
}
