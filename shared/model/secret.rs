//! The codes and tokens that let someone in.

use anyhow::Result;
use sha2::{Digest, Sha256};

/// Starts every group of a secret, so that masking recognises a secret that a terminal has wrapped.
pub const MARK: &str = "Lv_";
const ALPHABET: &[u8; 32] = b"abcdefghijklmnopqrstuvwxyz234567";
const GROUPS: usize = 4;
const GROUP_CHARS: usize = 8;

/// 160 random bits.
pub fn new() -> Result<String> {
    let mut random = [0; GROUPS * GROUP_CHARS];
    getrandom::fill(&mut random)?;
    let letter = |byte: &u8| char::from(ALPHABET[usize::from(*byte) % ALPHABET.len()]);
    Ok(random.chunks(GROUP_CHARS).flat_map(|group| MARK.chars().chain(group.iter().map(letter))).collect())
}

/// Only the digest is stored and compared, so the timing of a look-up reveals nothing about the secret.
pub fn digest(secret: &str) -> [u8; 32] {
    Sha256::digest(secret).into()
}
