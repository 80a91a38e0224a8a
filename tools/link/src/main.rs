//! Finishes what cargo built for WebAssembly: `nightward-link MODULES DIST`.
//!
//! It reads the engine from DIST, and leaves the WASI command and the bundle reader beside it.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use wasm_compose::graph::{Component, CompositionGraph, EncodeOptions, InstanceId};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let folders: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [modules, dist] = &folders[..] else { return Err("usage: nightward-link MODULES DIST".into()) };
    fs::write(dist.join("nightward-wasi.wasm"), compose(modules, fs::read(dist.join("nightward.wasm"))?)?)?;
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(modules.join("nightward_web_bundle.wasm")).out_name("bundle").typescript(true);
    Ok(bindgen.omit_default_module_path(true).web(true)?.generate(dist.join("web-bundle"))?)
}

/// The engine goes in byte for byte as every other host loads it.
fn compose(modules: &Path, engine: Vec<u8>) -> Result<Vec<u8>> {
    let component = |file: &str| -> Result<_> {
        Ok(wit_component::ComponentEncoder::default()
            .validate(true)
            .module(&fs::read(modules.join(file))?)?
            .encode()?)
    };
    let (mut graph, mut validator) = (CompositionGraph::new(), Default::default());
    let mut instantiate = |name: &str, bytes: Vec<u8>| -> Result<InstanceId> {
        let component = graph.add_component(Component::from_bytes(&mut validator, name, bytes)?)?;
        Ok(graph.instantiate(component)?)
    };
    let files = instantiate("files", component("nightward_wasi_files.wasm")?)?;
    let command = instantiate("command", component("nightward_wasi_command.wasm")?)?;
    let engine = instantiate("engine", engine)?;
    for (from, interface, to) in [
        (files, "nightward:engine/store@0.1.0", engine),
        (files, "nightward:wasi/project@0.1.0", command),
        (engine, "nightward:engine/types@0.1.0", command),
        (engine, "nightward:engine/inspect@0.1.0", command),
    ] {
        let component = |instance| graph.get_component_of_instance(instance).map(|(_, component)| component);
        let (export, ..) = component(from).and_then(|it| it.export_by_name(interface)).ok_or(interface)?;
        let (import, _) = component(to).and_then(|it| it.import_by_name(interface)).ok_or(interface)?;
        graph.connect(from, Some(export), to, import)?;
    }
    Ok(graph.encode(EncodeOptions { define_components: true, export: Some(command), validate: true })?)
}
