//! The fuzzer's seeds, and each input that once showed a fault.

use std::path::Path;
use std::{fs, panic};

use nightward_engine_tests::fuzz::TARGETS;

#[test]
fn every_kept_input_passes_its_target() {
    for (name, target) in TARGETS {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("inputs").join(name);
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let input = fs::read(&path).unwrap();
            assert!(panic::catch_unwind(|| target(&input)).is_ok(), "{}", path.display());
        }
    }
}
