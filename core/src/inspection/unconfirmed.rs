//! The `unconfirmed-inspection` and `baseline-reader` resources of `wit/inspect.wit`, which documents each method.
//!
//! Invariant: a confirmed inspection is the one that `Inspection::open` would give. Only a thorough one keeps to that
//! where the seal was altered.

use super::Inspection;
use crate::base::api::inspect::BaselineFile;
use crate::base::api::store::Entry;
use crate::base::api::types::ConfigFile;
use crate::base::error::Result;
use crate::base::hash::Digest;
use crate::base::store::Files;
use crate::comparison::verdict::{CheckedRun, Freshness};
use crate::evidence::committed::{self, attachments};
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

pub struct BaselineReader {
    files: Files,
    attachments: attachments::Listed,
}

impl BaselineReader {
    pub fn open(files: Files) -> Result<Self> {
        Ok(Self { attachments: attachments::list(&files)?, files })
    }

    pub fn describe(&self, batch: Vec<BaselineFile>) -> Result<Vec<u8>> {
        let mut described = Vec::new();
        for BaselineFile { path, digest, bytes } in batch {
            let entry = Entry { path, digest, size: bytes.len() as u64 };
            let approved = committed::read_approved(&self.files, &entry, &bytes, &self.attachments)?;
            described.append(&mut committed::describe(&approved));
        }
        Ok(described)
    }
}
