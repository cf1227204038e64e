//! The limits on traffic from other machines. `live-serve` sets none of these itself. `docs/reference/limits.md` lists them.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use live_os::sync::locked;

pub const MAX_HEAD_BYTES: usize = 64 << 10;
pub const MAX_HEADERS: usize = 128;
/// The size of the largest attachment.
pub const MAX_BODY_BYTES: usize = 25 << 20;

#[derive(Clone, Copy)]
pub struct Limits {
    /// Whether clients come through a tunnel or proxy, so that every connection is from loopback.
    pub behind_proxy: bool,
    pub connections: usize,
    /// Connections from one address. Behind a proxy, requests in progress for one forwarded address.
    pub per_address: usize,
    /// Memory shared by all bodies that come with no `Content-Length`. With none, such bodies are refused.
    pub chunked_bytes: usize,
    /// For the TLS handshake, and for each request's head, including the wait for it to start.
    pub head_timeout: Duration,
    /// For a body in either direction. Every byte transferred extends it: see [`crate::deadline`].
    pub body_timeout: Duration,
    /// The most time that a fast transfer can save up, and so the longest that it can stall.
    pub max_stall: Duration,
    /// For the head of the server's reply.
    pub server_timeout: Duration,
}

impl Limits {
    pub const WIFI: Self = Self {
        behind_proxy: false,
        connections: 120,
        // A browser opens six.
        per_address: 24,
        chunked_bytes: 0,
        head_timeout: Duration::from_secs(10),
        body_timeout: Duration::from_secs(30),
        max_stall: Duration::from_secs(120),
        // Longer than any long poll.
        server_timeout: Duration::from_secs(90),
    };

    pub const BEHIND_PROXY: Self = Self {
        behind_proxy: true,
        connections: 1024,
        // A whole office may share one public address.
        per_address: 128,
        // A proxy sends chunks when an HTTP/2 client gave no length.
        chunked_bytes: 64 << 20,
        ..Self::WIFI
    };
}

/// A semaphore for each client address.
pub struct AddressPermits {
    limit: usize,
    in_use: Mutex<HashMap<IpAddr, usize>>,
}

/// Released when it is dropped.
pub struct AddressPermit {
    permits: Arc<AddressPermits>,
    address: IpAddr,
}

impl AddressPermits {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, in_use: Mutex::default() })
    }

    pub fn try_acquire(self: &Arc<Self>, address: IpAddr) -> Option<AddressPermit> {
        let mut in_use = locked(&self.in_use);
        let count = in_use.entry(address).or_default();
        (*count < self.limit).then(|| {
            *count += 1;
            AddressPermit { permits: Arc::clone(self), address }
        })
    }
}

impl Drop for AddressPermit {
    fn drop(&mut self) {
        locked(&self.permits.in_use).retain(|address, count| {
            *count -= usize::from(*address == self.address);
            *count > 0
        });
    }
}
