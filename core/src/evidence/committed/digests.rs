//! One digest for a whole baseline, so that whoever else has looked at it need not hand over every file.

use sha2::{Digest as _, Sha256};

use super::Approved;
use crate::base::hash::Digest;

/// Of the paths and the bytes of the files. `unconfirmed-inspection.confirm` in `wit/inspect.wit` specifies it.
pub fn listing_digest(baseline: &[&Approved]) -> Digest {
    let mut files = baseline.to_vec();
    files.sort_by_key(|approved| &approved.path);
    let mut hasher = Sha256::new();
    for approved in files {
        hasher.update([&approved.file_digest, " ", &approved.path, "\n"].concat());
    }
    hasher.into()
}

/// Of all that was read from the files, the fingerprints too.
pub fn content_digest(baseline: &[Approved]) -> Digest {
    let (mut hasher, mut bytes) = (Sha256::new(), Vec::new());
    for approved in baseline {
        bytes = postcard::to_extend(approved, bytes).expect("every sequence has a known length");
        hasher.update(&bytes);
        bytes.clear();
    }
    hasher.into()
}
