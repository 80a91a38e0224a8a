//! Measures runs of bytes in JSON text, eight at a time. Every value passes through these.

const WORD: usize = size_of::<u64>();

const fn repeated(byte: u8) -> u64 {
    u64::from_le_bytes([byte; WORD])
}

/// How many bytes at the start need no escape inside a string.
#[inline(always)]
pub fn plain_bytes(bytes: &[u8]) -> usize {
    // The top bit is set in the first byte that is below `limit`, and in none before it.
    let below = |word: u64, limit: u8| word.wrapping_sub(repeated(limit)) & !word & repeated(0x80);
    let special = |word| below(word, 0x20) | below(word ^ repeated(b'"'), 1) | below(word ^ repeated(b'\\'), 1);
    run(bytes, special, |byte| byte >= 0x20 && byte != b'"' && byte != b'\\')
}

/// How many bytes at the start are spaces.
#[inline(always)]
pub fn spaces(bytes: &[u8]) -> usize {
    run(bytes, |word| word ^ repeated(b' '), |byte| byte == b' ')
}

/// `ends` has its lowest set bit in the first byte of a word that `belongs` would refuse.
#[inline(always)]
fn run(bytes: &[u8], ends: impl Fn(u64) -> u64, belongs: impl Fn(u8) -> bool) -> usize {
    let mut at = 0;
    while let Some(word) = bytes[at..].first_chunk() {
        match ends(u64::from_le_bytes(*word)) {
            0 => at += WORD,
            found => return at + found.trailing_zeros() as usize / 8,
        }
    }
    at + bytes[at..].iter().take_while(|&&byte| belongs(byte)).count()
}
