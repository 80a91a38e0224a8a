//! A bundle: a store, its capture, and what the sources were like, for judging with no project at hand.
//!
//! Invariant: packing forgives nothing. What was stale then is stale wherever the bundle is opened.

use serde::{Deserialize, Serialize};

use super::Inspection;
use crate::api::inspect::{Document, PackingList};
use crate::api::types::ConfigFile;
use crate::error::{Error, ErrorKind, Result};
use crate::store::Files;
use crate::{json, run, signing};

const MANIFEST: &str = "bundle.json";
const FORMAT: u32 = 1;
/// The per-run files that are not shards. Locks and caches stay behind.
const RUN_FILES: [&str; 2] = [".json", "seal"];

#[derive(Serialize, Deserialize)]
struct Manifest {
    nightward_bundle: u32,
    config: Option<Text>,
    moved: Vec<String>,
    domain_maps: Vec<Text>,
}

#[derive(Serialize, Deserialize)]
struct Text {
    path: String,
    text: String,
}

impl Inspection {
    pub fn of_bundle(files: Files, thorough: bool) -> Result<Self> {
        let refuse = |problem: String| {
            Error::new(ErrorKind::CorruptCapture, format!("this is not a bundle that can be read: {problem}"))
                .hint("pack it again with this version's `nightward bundle`")
        };
        let bytes = files.read(MANIFEST)?.ok_or_else(|| refuse(format!("it has no {MANIFEST}")))?;
        let manifest: Manifest =
            serde_json::from_slice(&bytes).map_err(|error| refuse(format!("{MANIFEST}: {error}")))?;
        if manifest.nightward_bundle != FORMAT {
            return Err(refuse(format!("its format is {}", manifest.nightward_bundle)));
        }
        let config = manifest.config.map(|Text { path, text }| ConfigFile { path, text });
        let mut this = Self::assemble(files, config.as_ref(), |_| Some(manifest.moved), thorough)?;
        this.bundled =
            Some(manifest.domain_maps.into_iter().map(|Text { path, text }| Document { path, text }).collect());
        Ok(this)
    }

    pub fn pack(&self, domain_maps: Vec<Document>) -> Result<PackingList> {
        let mut files: Vec<_> = signing::committed_digests(&self.files)?.into_keys().collect();
        for suffix in RUN_FILES {
            files.extend(self.files.list(run::FOLDER, suffix)?.into_iter().map(|entry| entry.path));
        }
        files.extend(self.finished().into_iter().flat_map(|finished| finished.shards.keys().cloned()));
        let manifest = Manifest {
            nightward_bundle: FORMAT,
            config: self.config_file.clone().map(|ConfigFile { path, text }| Text { path, text }),
            moved: self.staleness.run.map(str::to_owned).into_iter().chain(self.staleness.sources.clone()).collect(),
            domain_maps: domain_maps.into_iter().map(|Document { path, text }| Text { path, text }).collect(),
        };
        Ok(PackingList { files, manifest: json::compact(&manifest) })
    }
}
