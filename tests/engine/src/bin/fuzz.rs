//! libFuzzer's program, for the target that `FUZZ_TARGET` names. `./x fuzz` builds and runs it.
#![no_main]

use std::sync::LazyLock;

use nightward_engine_tests::fuzz::{TARGETS, Target};

static CHOSEN: LazyLock<Target> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|(name, _)| *name == wanted).expect("FUZZ_TARGET names a target").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| CHOSEN(input));
