//! How a server proves that it issued a secret, before a client sends that secret.
//!
//! Client and server both know the secret's SHA-256. Its first bytes name the secret, and all of it keys
//! an HMAC of the client's nonce. The page's `core/api.js` does the same in the browser.

use anyhow::Result;
use hmac::{Hmac, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::{secret, text};

pub const HINT_BYTES: usize = 8;

/// It reveals nothing that opens the server, so it is safe to send to a stranger.
#[derive(Serialize, Deserialize)]
pub struct Challenge {
    /// The first bytes of the secret's digest, in hex.
    pub hint: String,
    nonce: String,
}

impl Challenge {
    /// A fresh challenge, and the proof that the right server gives for it.
    pub fn new(secret: &str) -> Result<(Self, String)> {
        let digest = secret::digest(secret);
        let hint = digest[..HINT_BYTES].iter().map(|byte| format!("{byte:02x}")).collect();
        let nonce = text::new_id();
        let proof = sign(&digest, &nonce)?;
        Ok((Self { hint, nonce }, proof))
    }

    /// The server's answer, from the digest that it has stored for the secret.
    pub fn prove(&self, digest: &[u8]) -> Result<String> {
        sign(digest, &self.nonce)
    }
}

fn sign(key: &[u8], nonce: &str) -> Result<String> {
    let mac = Hmac::<Sha256>::new_from_slice(key).map_err(anyhow::Error::msg)?;
    Ok(format!("{:x}", mac.chain_update(nonce).finalize().into_bytes()))
}
