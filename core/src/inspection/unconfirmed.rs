//! The `unconfirmed-inspection` resource of `wit/inspect.wit`, which documents each method.
//!
//! Invariant: a confirmed inspection is the one that `Inspection::open` would give.

use super::Inspection;
use crate::base::api::types::ConfigFile;
use crate::base::error::Result;
use crate::base::hash::Digest;
use crate::base::store::Files;
use crate::comparison::verdict::{CheckedRun, Freshness};
use crate::evidence::committed::{self, Committed};
use crate::evidence::survey::Survey;

pub struct UnconfirmedInspection {
    inspection: Inspection,
    expected: Digest,
}

impl UnconfirmedInspection {
    pub fn open(files: Files, config_file: Option<&ConfigFile>, sources: &Survey, thorough: bool) -> Option<Self> {
        let (run, expected) =
            CheckedRun::of_sealed_baseline(files, config_file, Freshness::Surveyed(sources), thorough)?;
        Some(Self { inspection: Inspection::of_project(run, config_file, sources), expected })
    }

    pub fn confirm(self, digest: &str) -> Option<Inspection> {
        if Digest::from_hex(digest) == Some(self.expected) { Some(self.inspection) } else { None }
    }
}

pub fn digest_of_baseline(files: &Files) -> Result<String> {
    Ok(committed::content_digest(&Committed::load(files, None)?.baseline).to_string())
}
