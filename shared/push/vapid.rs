//! How a server identifies itself to push services: VAPID, by RFC 8292.

use anyhow::Result;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use live_model::clock;
use p256::ecdsa::signature::Signer;
use p256::ecdsa::{Signature, SigningKey};
use p256::elliptic_curve::rand_core::OsRng;
use serde_json::json;
use ureq::http::Uri;

/// A signature is used for this long, and is valid for twice that. Apple asks for no more than one an hour.
const SIGNATURE_SECONDS: i64 = 6 * 60 * 60;
/// Apple's service refuses a contact whose host is local or made up.
const NO_CONTACT: &str = "mailto:live@example.com";

/// The key by which push services know a server.
pub struct Key(SigningKey);

impl Key {
    /// The bytes of a new key, to be stored.
    pub fn generate() -> Vec<u8> {
        SigningKey::random(&mut OsRng).to_bytes().to_vec()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self(SigningKey::from_slice(bytes)?))
    }

    pub fn public(&self) -> String {
        BASE64.encode(self.0.verifying_key().to_encoded_point(false))
    }

    /// The `Authorization` header of a push to `endpoint`. `contact` is the server's public address.
    pub fn authorization(&self, contact: Option<&str>, endpoint: &Uri) -> String {
        // Equal claims give an equal signature (RFC 6979), so there is nothing to keep.
        let expiry = (clock::now() / 1000 / SIGNATURE_SECONDS + 2) * SIGNATURE_SECONDS;
        let claims = json!({ "aud": origin(endpoint), "exp": expiry, "sub": contact.unwrap_or(NO_CONTACT) });
        let signed = [r#"{"typ":"JWT","alg":"ES256"}"#, &claims.to_string()].map(|part| BASE64.encode(part)).join(".");
        let signature: Signature = self.0.sign(signed.as_bytes());
        format!("vapid t={signed}.{}, k={}", BASE64.encode(signature.to_bytes()), self.public())
    }
}

/// As RFC 6454 writes it: with no user, and no port that is the scheme's own.
pub fn origin(uri: &Uri) -> String {
    let (scheme, host) = (uri.scheme_str().unwrap_or_default(), uri.host().unwrap_or_default().to_lowercase());
    let port = uri.port_u16().filter(|port| !matches!((scheme, port), ("https", 443) | ("http", 80)));
    format!("{scheme}://{host}{}", port.map(|port| format!(":{port}")).unwrap_or_default())
}
