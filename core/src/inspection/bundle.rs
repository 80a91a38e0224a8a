//! A bundle: a store, its capture, and what the sources were like, for judging with no project at hand.
//!
//! Invariant: a verdict that was stale when it was packed is stale wherever the bundle is opened.

use serde::{Deserialize, Serialize};

use crate::base::api::inspect::{Document, PackingList};
use crate::base::api::types::ConfigFile;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::store::Files;
use crate::comparison::verdict::CheckedRun;
use crate::evidence::committed::committed_digests;
use crate::evidence::run::FOLDER;
use crate::rendering::reasons::moved_outside_the_store;
use crate::values::json;

const MANIFEST: &str = "bundle.json";
const FORMAT: u32 = 1;
/// The per-run files that are not shards. Locks and caches stay behind.
const RUN_FILES: [&str; 2] = [".json", "seal"];

#[derive(Serialize, Deserialize)]
struct BundleManifest {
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

pub struct Unpacked {
    pub config_file: Option<ConfigFile>,
    /// What was stale when it was packed.
    pub moved: Vec<String>,
    pub domain_maps: Vec<Document>,
}

pub fn unpack(files: &Files) -> Result<Unpacked> {
    let refuse = |problem: String| {
        Error::new(ErrorKind::CorruptCapture, format!("this is not a bundle that can be read: {problem}"))
            .hint("pack it again with this version's `nightward bundle`")
    };
    let bytes = files.read(MANIFEST)?.ok_or_else(|| refuse(format!("it has no {MANIFEST}")))?;
    let manifest: BundleManifest =
        serde_json::from_slice(&bytes).map_err(|error| refuse(format!("{MANIFEST}: {error}")))?;
    if manifest.nightward_bundle != FORMAT {
        return Err(refuse(format!("its format is {}", manifest.nightward_bundle)));
    }
    Ok(Unpacked {
        config_file: manifest.config.map(|Text { path, text }| ConfigFile { path, text }),
        moved: manifest.moved,
        domain_maps: manifest.domain_maps.into_iter().map(|Text { path, text }| Document { path, text }).collect(),
    })
}

pub fn pack(run: &CheckedRun, config_file: Option<ConfigFile>, domain_maps: Vec<Document>) -> Result<PackingList> {
    let mut files: Vec<_> = committed_digests(&run.files)?.into_keys().collect();
    for suffix in RUN_FILES {
        files.extend(run.files.list(FOLDER, suffix)?.into_iter().map(|entry| entry.path));
    }
    files.extend(run.finished().into_iter().flat_map(|finished| finished.shards.keys().cloned()));
    let manifest = BundleManifest {
        nightward_bundle: FORMAT,
        config: config_file.map(|ConfigFile { path, text }| Text { path, text }),
        moved: moved_outside_the_store(run),
        domain_maps: domain_maps.into_iter().map(|Document { path, text }| Text { path, text }).collect(),
    };
    Ok(PackingList { files, manifest: json::compact(&manifest) })
}
