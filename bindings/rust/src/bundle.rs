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
use crate::{Context, Error, ErrorKind, Inspection, Project, Result};

impl Inspection {
    /// The bytes of the zip file.
    pub fn pack(&mut self, project: &Project) -> Result<Vec<u8>> {
        let api = self.instance.api.nightward_engine_inspect().inspection();
        let PackingList { files, manifest } =
            api.call_pack(&mut self.instance.store, self.handle, &project.domain_maps()?)??;
        let read = |path: String| {
            let request = Request { path, extent: Extent::Whole };
            let bytes = self.instance.disk().read(&request)?.unwrap_or_default();
            Ok((request.path, bytes))
        };
        let manifest = Ok(("bundle.json".to_owned(), manifest.into_bytes()));
        files.into_iter().map(read).chain([manifest]).collect::<Result<Snapshot>>()?.zip().could_not("pack the store")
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
