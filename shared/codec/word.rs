//! Sixteen bytes as one number. The executables are linked for size, which keeps the compiler from vectorising a loop.

pub type Word = [u8; 16];

pub fn number(word: &Word) -> u128 {
    u128::from_ne_bytes(*word)
}

pub const fn in_each_byte(byte: u8) -> u128 {
    u128::from_ne_bytes([byte; 16])
}
