//! Builds the engine into a component and compiles that ahead of time for the target.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const WASM_TARGET: &str = "wasm32-unknown-unknown";
/// The stack must hold a walk over a value of the greatest depth.
const WASM_FLAGS: [&str; 2] = ["-Ctarget-feature=+simd128", "-Clink-arg=-zstack-size=8388608"];

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() {
    if let Err(error) = build() {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

fn build() -> Result<()> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).ok_or("the workspace is missing")?;
    for input in ["core/src", "core/component", "core/Cargo.toml", "wit", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", workspace.join(input).display());
    }
    println!("cargo::rerun-if-env-changed=NIGHTWARD_WASM_TOOLCHAIN");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let profile_folder = out.ancestors().nth(3).ok_or("OUT_DIR is not inside a target folder")?;

    let module = build_module(workspace, &profile_folder.join("engine"))?;
    let component = wit_component::ComponentEncoder::default().validate(true).module(&module)?.encode()?;
    fs::write(profile_folder.join("nightward.wasm"), &component)?;

    // With no explicit target, the build machine's CPU features would be baked in.
    let mut config = wasmtime::Config::new();
    // The address map only serves backtraces, and every start would pay for copying it.
    config.target(&env::var("TARGET")?)?.generate_address_map(false);
    if env::var("CARGO_CFG_TARGET_ARCH")? == "x86_64" {
        for feature in ["has_sse3", "has_ssse3", "has_sse41", "has_sse42", "has_popcnt"] {
            // SAFETY: wasmtime checks that the CPU has these before it loads the code.
            #[allow(unsafe_code)]
            unsafe {
                config.cranelift_flag_enable(feature);
            }
        }
    }
    fs::write(out.join("engine.cwasm"), wasmtime::Engine::new(&config)?.precompile_component(&component)?)?;
    Ok(())
}

fn build_module(workspace: &Path, target_folder: &Path) -> Result<Vec<u8>> {
    let (cargo, rustc) = wasm_toolchain()?;
    // Panic messages name source files, and should not name the builder's folders.
    let registry = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let remap = registry.map(|folder| format!("--remap-path-prefix={}=cargo", folder.display()));
    let flags: Vec<_> = WASM_FLAGS.into_iter().chain(remap.as_deref()).collect();
    let status = Command::new(cargo)
        .args([
            "build",
            "--locked",
            "--package",
            "nightward-component",
            "--profile",
            "component",
            "--target",
            WASM_TARGET,
        ])
        .arg("--target-dir")
        .arg(target_folder)
        .current_dir(workspace)
        .env("RUSTC", rustc)
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    if !status.success() {
        return Err("the engine did not build".into());
    }
    Ok(fs::read(target_folder.join(WASM_TARGET).join("component/nightward_component.wasm"))?)
}

/// The cargo and the rustc of the first toolchain that has the WebAssembly target.
fn wasm_toolchain() -> Result<(PathBuf, PathBuf)> {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    let folders = [
        env::var_os("NIGHTWARD_WASM_TOOLCHAIN").map(PathBuf::from),
        cache.map(|cache| cache.join("nightward/wasm-rust")),
    ];
    let installed = folders.into_iter().flatten().map(|folder| (folder.join("bin/cargo"), folder.join("bin/rustc")));
    let has_target = |rustc: &Path| {
        let output = Command::new(rustc).args(["--print", "target-libdir", "--target", WASM_TARGET]).output();
        output.is_ok_and(|output| Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir())
    };
    let mut toolchains = [(env::var("CARGO")?.into(), env::var("RUSTC")?.into())].into_iter().chain(installed);
    toolchains.find(|(_, rustc)| has_target(rustc)).ok_or_else(|| {
        format!("no Rust toolchain here has the {WASM_TARGET} target; run `rustup target add {WASM_TARGET}`, or `./x setup` in a checkout").into()
    })
}
