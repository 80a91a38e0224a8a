//! One instance of the precompiled component, with the store that it imports.

use std::sync::OnceLock;

use nightward::engine::store::{Change, Entry, Extent, Failure, Host, Request, Tree};
use nightward_bundle::{Listed, Snapshot};
use wasmtime::component::{HasSelf, Linker};

use crate::disk::Disk;
use crate::{Error, ErrorKind, Result, machine_code};

wasmtime::component::bindgen!({ path: "../../wit", world: "engine" });

/// Enough for the deepest value, and within the stack of any thread that a host is likely to use.
const WASM_STACK_BYTES: usize = 1 << 20;

pub struct Trees {
    pub disk: Disk,
    /// Takes the place of the disk.
    pub bundle: Option<Snapshot>,
    pub base: Snapshot,
    pub fork: Snapshot,
}

pub struct Instance {
    pub api: Engine,
    pub store: wasmtime::Store<Trees>,
}

impl Instance {
    pub fn new(disk: Disk) -> Result<Self> {
        static LINKED: OnceLock<Result<EnginePre<Trees>>> = OnceLock::new();
        let linked = LINKED.get_or_init(link).as_ref().map_err(Clone::clone)?;
        let mut store = wasmtime::Store::new(
            linked.engine(),
            Trees { disk, bundle: None, base: Snapshot::default(), fork: Snapshot::default() },
        );
        // The engine is our own and states its limits, so the cap on one call's data only gets in the way.
        store.set_hostcall_fuel(usize::MAX);
        let api = linked.instantiate(&mut store).map_err(|error| {
            Error::new(ErrorKind::Io, format!("the engine could not start: {}", error.root_cause()))
                .hint("it reserves a little over 4 GiB of address space, but uses little of it; raise `ulimit -v`")
        })?;
        Ok(Self { api, store })
    }

    pub fn disk(&mut self) -> &mut Disk {
        &mut self.store.data_mut().disk
    }
}

fn link() -> Result<EnginePre<Trees>> {
    let mut config = wasmtime::Config::new();
    // Mach ports do not survive the fork of a test process.
    config.max_wasm_stack(WASM_STACK_BYTES).macos_use_mach_ports(false);
    let component = machine_code::load(&mut config)?;
    let mut linker = Linker::new(component.engine());
    Engine::add_to_linker::<_, HasSelf<_>>(&mut linker, |trees| trees)?;
    Ok(EnginePre::new(linker.instantiate_pre(&component)?)?)
}

impl Trees {
    fn snapshot(&self, tree: Tree) -> Option<&Snapshot> {
        match tree {
            Tree::Working => self.bundle.as_ref(),
            Tree::Base => Some(&self.base),
            Tree::Fork => Some(&self.fork),
        }
    }
}

impl Host for Trees {
    fn list(&mut self, tree: Tree, folder: String, suffix: String) -> std::result::Result<Vec<Entry>, Failure> {
        let Some(snapshot) = self.snapshot(tree) else { return self.disk.listing(&folder, &suffix)?.entries() };
        let files = snapshot.list(&folder, &suffix).into_iter();
        Ok(files.map(|Listed { path, size, digest }| Entry { path: path.into(), size, digest }).collect())
    }

    fn read(&mut self, tree: Tree, requests: Vec<Request>) -> std::result::Result<Vec<Option<Vec<u8>>>, Failure> {
        let Some(snapshot) = self.snapshot(tree) else {
            return self.disk.read_all(&requests);
        };
        let read = |request: &Request| {
            let (offset, length) = if let Extent::Range(range) = request.extent { range } else { (0, u64::MAX) };
            snapshot.read(&request.path, offset, length).map(<[u8]>::to_vec)
        };
        Ok(requests.iter().map(read).collect())
    }

    fn commit(&mut self, changes: Vec<Change>) -> std::result::Result<(), Failure> {
        match self.bundle {
            Some(_) => Err(Failure::Io("a bundle is read-only".into())),
            None => self.disk.commit(&changes),
        }
    }
}
