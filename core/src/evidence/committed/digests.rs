//! One digest for a whole baseline, so that whoever else has looked at it need not hand over every file.
//!
//! `unconfirmed-inspection.confirm` in `wit/inspect.wit` specifies both.

use sha2::{Digest as _, Sha256};

use super::Approved;
use crate::base::hash::Digest;

/// Of the paths and the bytes of the files.
pub fn listing_digest(baseline: &[&Approved]) -> Digest {
    digest_of(baseline.to_vec(), |approved| [&approved.file_digest, " ", &approved.path, "\n"].concat().into())
}

/// Of all that was read from the files, the fingerprints too.
pub fn content_digest(baseline: &[Approved]) -> Digest {
    digest_of(baseline.iter().collect(), describe)
}

/// No description is the start of another, so they can be joined with nothing between.
pub fn describe(approved: &Approved) -> Vec<u8> {
    const USUAL_BYTES: usize = 256;
    postcard::to_extend(approved, Vec::with_capacity(USUAL_BYTES)).expect("every sequence has a known length")
}

fn digest_of(mut baseline: Vec<&Approved>, bytes_of: fn(&Approved) -> Vec<u8>) -> Digest {
    baseline.sort_by_key(|approved| &approved.path);
    let mut hasher = Sha256::new();
    for approved in baseline {
        hasher.update(bytes_of(approved));
    }
    hasher.into()
}
