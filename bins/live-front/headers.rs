//! Rewriting heads on their way through the front.

use std::net::{IpAddr, Ipv6Addr};

use hyper::header::{CONNECTION, CONTENT_LENGTH, HeaderValue};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Version};
use percent_encoding::{CONTROLS, percent_encode};

use crate::refusal::Rejection;

/// These describe one connection, so a proxy does not forward them.
const HOP_BY_HOP: &[&str] = &["connection", "expect", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"];

pub fn remove_hop_by_hop(headers: &mut HeaderMap) {
    HOP_BY_HOP.iter().for_each(|name| drop(headers.remove(*name)));
}

/// Makes a client's head the only request of a new connection to the server.
/// Bytes outside ASCII are percent-encoded, because tiny_http would close the connection with no reply.
pub fn prepare_for_server(head: &mut Parts, body_bytes: u64) -> Result<(), Rejection> {
    let ascii = |bytes: &[u8]| percent_encode(bytes, CONTROLS).to_string();
    let target = head.uri.path_and_query().map(|target| ascii(target.as_str().as_bytes()));
    head.uri =
        target.filter(|path| path.starts_with('/')).and_then(|path| path.parse().ok()).ok_or(Rejection::BAD_TARGET)?;
    head.version = Version::HTTP_11;
    remove_hop_by_hop(&mut head.headers);
    for value in head.headers.values_mut().filter(|value| !value.as_bytes().is_ascii()) {
        *value = ascii(value.as_bytes()).parse().expect("percent-encoded text is a valid header value");
    }
    head.headers.insert(CONTENT_LENGTH, body_bytes.into());
    head.headers.insert(CONNECTION, HeaderValue::from_static("close"));
    Ok(())
}

/// The client's address according to the proxy. Only the last entry is the proxy's own; a client can forge the rest.
/// An IPv6 address is cut to its /64 network, since one client usually has all of that.
pub fn forwarded_address(headers: &HeaderMap) -> Option<IpAddr> {
    let last = headers.get_all("x-forwarded-for").iter().next_back()?.as_bytes().rsplit(|byte| *byte == b',').next()?;
    Some(match str::from_utf8(last).ok()?.trim().parse::<IpAddr>().ok()?.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    })
}
