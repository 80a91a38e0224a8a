//! What `bindings/rust/examples/engine_times.rs` measures, with the engine compiled natively.

use std::time::Instant;
use std::{env, fs};

use nightward_bundle::{MOST_UNPACKED_BYTES, Snapshot};
use nightward_core::api::types::Page;
use nightward_core::store::Files;
use nightward_core::{Inspection, Recorder, Result};
use nightward_engine_tests::Memory;

fn main() -> Result<()> {
    let [_, values, bundle] = &env::args().collect::<Vec<_>>()[..] else { panic!("usage: native_times VALUES BUNDLE") };
    let values = fs::read_to_string(values).expect("VALUES is a text file");
    let bundle = Snapshot::unzip(&fs::read(bundle).expect("BUNDLE is a file"), MOST_UNPACKED_BYTES);
    let recorder = Recorder::open(None, false)?;
    let run = Inspection::of_bundle(Files::new(Memory::from(bundle.expect("BUNDLE is a bundle"))), true)?;

    let start = Instant::now();
    values.lines().try_for_each(|value| recorder.normalize(value, true, None).map(drop))?;
    let normalized = Instant::now();
    let causes = run.causes(Page { start: 0, count: 1 })?;
    println!("{} {} {}", (normalized - start).as_secs_f64(), normalized.elapsed().as_secs_f64(), causes[0].behaviors);
    Ok(())
}
