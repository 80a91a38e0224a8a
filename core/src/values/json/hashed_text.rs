//! Hashes a text that comes in many short pieces.

use sha2::{Digest as _, Sha256};

use crate::base::hash::Digest;

const BUFFER_BYTES: usize = 1 << 11;
/// WebAssembly copies a fixed length in a few instructions, and any other by a call to the runtime.
const FIXED_COPY: usize = 32;

pub struct HashedText {
    buffer: [u8; BUFFER_BYTES],
    filled: usize,
    bytes_hashed: usize,
    hasher: Sha256,
}

impl HashedText {
    pub fn new() -> Self {
        Self { buffer: [0; BUFFER_BYTES], filled: 0, bytes_hashed: 0, hasher: Sha256::new() }
    }

    /// The length so far, but for the last few pieces.
    #[inline(always)]
    pub fn bytes_hashed(&self) -> usize {
        self.bytes_hashed
    }

    #[inline(always)]
    pub fn push_byte(&mut self, byte: u8) {
        if self.filled < BUFFER_BYTES {
            self.buffer[self.filled] = byte;
            self.filled += 1;
        } else {
            self.push(&[byte]);
        }
    }

    /// Adds the first `count` of `bytes`. What is copied beyond those is overwritten by the next piece.
    #[inline(always)]
    pub fn push_start(&mut self, bytes: &[u8], count: usize) {
        match (bytes.first_chunk::<FIXED_COPY>(), self.buffer[self.filled..].first_chunk_mut()) {
            (Some(from), Some(to)) if count <= FIXED_COPY => {
                *to = *from;
                self.filled += count;
            }
            _ => self.push(&bytes[..count]),
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        if let Some(room) = self.buffer.get_mut(self.filled..self.filled + bytes.len()) {
            room.copy_from_slice(bytes);
            self.filled += bytes.len();
        } else {
            self.hasher.update(&self.buffer[..self.filled]);
            self.hasher.update(bytes);
            self.bytes_hashed += std::mem::take(&mut self.filled) + bytes.len();
        }
    }

    pub fn finish(&mut self) -> Digest {
        std::mem::take(&mut self.hasher).chain_update(&self.buffer[..self.filled]).into()
    }
}
