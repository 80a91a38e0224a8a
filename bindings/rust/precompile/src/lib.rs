//! Compiles the component to machine code, for the build script of `nightward-runtime`.
//!
//! It is a crate of its own so that development builds can share one copy of Cranelift, as a program.

use std::fs;
use std::path::Path;

use wasmtime::{Config, Engine, OptLevel};

const X86_FEATURES: [&str; 5] = ["has_sse3", "has_ssse3", "has_sse41", "has_sse42", "has_popcnt"];

/// `target` is a triple, and `profile` is cargo's: only "release" is optimized.
pub fn compile(component: &Path, output: &Path, target: &str, profile: &str) -> wasmtime::Result<()> {
    let mut config = Config::new();
    // With no explicit target, the build machine's CPU features would be baked in.
    config.target(target)?;
    // The address map only serves backtraces, and every start would pay for copying it.
    config.generate_address_map(false);
    // Only Windows needs these tables, and every start would register them.
    config.native_unwind_info(target.contains("windows"));
    if profile != "release" {
        config.cranelift_opt_level(OptLevel::None);
    }
    if target.starts_with("x86_64") {
        for feature in X86_FEATURES {
            // SAFETY: wasmtime checks that the CPU has these before it loads the code.
            #[allow(unsafe_code)]
            unsafe {
                config.cranelift_flag_enable(feature);
            }
        }
    }
    let compiled = Engine::new(&config)?.precompile_component(&fs::read(component)?)?;
    Ok(fs::write(output, compiled)?)
}
