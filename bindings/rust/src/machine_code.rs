//! Loads the engine's machine code, which the build script made, from this program's own file.
#![allow(unsafe_code, reason = "wasmtime cannot check machine code")]

use wasmtime::component::Component;
use wasmtime::{Config, Engine};

#[repr(C, align(4096))]
struct PageAligned<T: ?Sized>(T);

static PRECOMPILED: &PageAligned<[u8]> = &PageAligned(*include_bytes!(concat!(env!("OUT_DIR"), "/engine.cwasm")));

/// Copying the code would be half of a short command, so it runs where it lies.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
pub fn load(config: &mut Config) -> wasmtime::Result<Component> {
    use rustix::mm::{MprotectFlags, mprotect};

    struct InPlace;
    impl wasmtime::CustomCodeMemory for InPlace {
        fn required_alignment(&self) -> usize {
            align_of::<PageAligned<u8>>()
        }

        fn publish_executable(&self, start: *const u8, length: usize) -> wasmtime::Result<()> {
            // SAFETY: these are pages of `PRECOMPILED`, and they stay readable.
            Ok(unsafe { mprotect(start.cast_mut().cast(), length, MprotectFlags::READ | MprotectFlags::EXEC) }?)
        }

        fn unpublish_executable(&self, _: *const u8, _: usize) -> wasmtime::Result<()> {
            Ok(())
        }
    }

    let engine = Engine::new(config.with_custom_code_memory(Some(std::sync::Arc::new(InPlace))))?;
    // SAFETY: the build script made these bytes with this version of wasmtime, and they never change.
    unsafe { Component::deserialize_raw(&engine, (&PRECOMPILED.0).into()) }
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
pub fn load(config: &mut Config) -> wasmtime::Result<Component> {
    // SAFETY: the build script made these bytes with this version of wasmtime.
    unsafe { Component::deserialize(&Engine::new(config)?, &PRECOMPILED.0) }
}
