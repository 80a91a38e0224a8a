//! Looks at the baseline's files for `unconfirmed-inspection.confirm` of `wit/inspect.wit`.

use std::sync::Mutex;

use sha2::{Digest, Sha256};
use wasmtime::component::ResourceAny;

use crate::disk::Disk;
use crate::inspect::BaselineFile;
use crate::instance::Instance;

/// None on any failure, which `inspection.open` then meets again and reports.
pub fn of(disk: Disk, thorough: bool) -> Option<String> {
    let mut listed_disk = disk.share();
    let listing = listed_disk.listing("baseline", ".approved.json").ok()?;
    if !thorough {
        return listing.digest().ok();
    }
    // An instance serves one thread at a time, so there come to be as many as threads.
    // The first hashes the attachments, and the others then find their digests in the cache.
    let idle = Mutex::new(vec![Reader::open(disk.share())?]);
    let descriptions = listing.map_batches(|batch| {
        let taken = idle.lock().ok()?.pop();
        let mut reader = taken.or_else(|| Reader::open(disk.share()))?;
        let description = reader.describe(&batch)?;
        idle.lock().ok()?.push(reader);
        Some(description)
    })?;
    Some(hex::encode(descriptions.iter().fold(Sha256::new(), Sha256::chain_update).finalize()))
}

struct Reader {
    instance: Instance,
    handle: ResourceAny,
}

impl Reader {
    fn open(disk: Disk) -> Option<Self> {
        let mut instance = Instance::new(disk).ok()?;
        let api = instance.api.nightward_engine_inspect().baseline_reader();
        Some(Self { handle: api.call_open(&mut instance.store).ok()?.ok()?, instance })
    }

    fn describe(&mut self, batch: &[BaselineFile]) -> Option<Vec<u8>> {
        let api = self.instance.api.nightward_engine_inspect().baseline_reader();
        api.call_describe(&mut self.instance.store, self.handle, batch).ok()?.ok()
    }
}
