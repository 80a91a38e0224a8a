//! Packs a project into a bundle, and judges one with no project at hand.

use std::fs::File;
use std::io::Read;
use std::marker::PhantomData;
use std::path::Path;

use nightward_bundle::{MOST_PACKED_BYTES, MOST_UNPACKED_BYTES, Refusal, Snapshot};

use crate::disk::Disk;
use crate::inspect::PackingList;
use crate::instance::Instance;
use crate::instance::nightward::engine::store::{Extent, Request};
use crate::{Context, Error, ErrorKind, Inspection, Project, Result, Stamp, sha256};

const MARKS: &str = "run/reviewed.json";

#[derive(Default, PartialEq)]
pub struct BundleDigests {
    pub marks: String,
    pub rest: String,
}

impl Inspection {
    /// The bytes of the zip file.
    pub fn pack(&mut self, project: &Project) -> Result<Vec<u8>> {
        let PackingList { files, manifest } = self.packing_list(project)?;
        let read = |path: String| {
            let request = Request { path, extent: Extent::Whole };
            let bytes = self.instance.disk().read(&request)?.unwrap_or_default();
            Ok((request.path, bytes))
        };
        let origin = serde_json::json!({
            "project": project.root.file_name().map(|name| name.to_string_lossy()),
            "dir": project.dir_option(),
        });
        let own = [("bundle.json", manifest), ("origin.json", origin.to_string())];
        let own = own.map(|(name, text)| Ok((name.to_owned(), text.into_bytes())));
        files.into_iter().map(read).chain(own).collect::<Result<Snapshot>>()?.zip().could_not("pack the store")
    }

    /// Tells whether `pack` would give something new, at a fraction of its cost.
    pub fn bundle_digests(&mut self, project: &Project) -> Result<BundleDigests> {
        let PackingList { files, mut manifest } = self.packing_list(project)?;
        let (disk, mut marks) = (self.instance.disk(), String::new());
        for path in files {
            let file = disk.resolve(&path)?;
            let digest = file.metadata().and_then(|metadata| disk.cache.digest(&file, &Stamp::of(&metadata)));
            if path == MARKS {
                marks = digest.unwrap_or_default();
            } else {
                manifest.extend([path, digest.unwrap_or_default()]);
            }
        }
        Ok(BundleDigests { marks, rest: sha256(manifest.as_bytes()) })
    }

    fn packing_list(&mut self, project: &Project) -> Result<PackingList> {
        let api = self.instance.api.nightward_engine_inspect().inspection();
        api.call_pack(&mut self.instance.store, self.handle, &project.domain_maps()?)?
    }

    /// Everything is worked out again from the values, since anyone may have made the file.
    pub fn of_bundle(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MOST_PACKED_BYTES + 1).read_to_end(&mut bytes))
            .could_not(format!("read {}", path.display()))?;
        let snapshot = Snapshot::unzip(&bytes, MOST_UNPACKED_BYTES).map_err(|problem| {
            let kind =
                if matches!(problem, Refusal::TooLarge(_)) { ErrorKind::OverLimit } else { ErrorKind::CorruptCapture };
            Error::new(kind, format!("{}: {problem}", path.display())).hint("pack it again with `nightward bundle`")
        })?;
        let mut instance = Instance::new(Disk::unopened(path))?;
        instance.store.data_mut().bundle = Some(snapshot);
        let handle =
            instance.api.nightward_engine_inspect().inspection().call_of_bundle(&mut instance.store, true)??;
        Ok(Self { instance, handle, access: PhantomData })
    }
}

impl Project {
    /// What commands need as `--dir`, from the project root. None for the usual store.
    pub fn dir_option(&self) -> Option<String> {
        let dir = self.relative(&self.store);
        if dir == ".nightward" { None } else { Some(dir) }
    }
}
