//! Finishes what cargo built for WebAssembly: `nightward-link MODULES DIST`.
//!
//! It reads the engine from DIST, and leaves the WASI command and the bundle reader beside it.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use wac_graph::types::Package;
use wac_graph::{CompositionGraph, EncodeOptions, NodeId};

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
    let mut graph = CompositionGraph::new();
    let mut instantiate = |name: &str, bytes: Vec<u8>| -> Result<NodeId> {
        let package = Package::from_bytes(name, None, bytes, graph.types_mut())?;
        let package = graph.register_package(package)?;
        Ok(graph.instantiate(package))
    };
    let files = instantiate("nightward:files", component("nightward_wasi_files.wasm")?)?;
    let command = instantiate("nightward:command", component("nightward_wasi_command.wasm")?)?;
    let engine = instantiate("nightward:engine", engine)?;
    for (from, interface, to) in [
        (files, "nightward:engine/store@0.1.0", engine),
        (files, "nightward:wasi/project@0.1.0", command),
        (engine, "nightward:engine/types@0.1.0", command),
        (engine, "nightward:engine/inspect@0.1.0", command),
    ] {
        let export = graph.alias_instance_export(from, interface)?;
        graph.set_instantiation_argument(to, interface, export)?;
    }
    let world = graph.get_package_by_name("nightward:command", None).ok_or("the command is missing")?.1.ty();
    let run = graph.types()[world].exports.keys().next().ok_or("the command exports nothing")?.clone();
    let export = graph.alias_instance_export(command, &run)?;
    graph.export(export, run)?;
    Ok(graph.encode(EncodeOptions::default())?)
}
