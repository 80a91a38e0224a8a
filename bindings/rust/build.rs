//! Builds the engine into a component and compiles that ahead of time for the target.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

const ENGINE_SOURCES: [&str; 7] =
    ["core/src", "core/component", "core/Cargo.toml", "bindings/text", "wit", "Cargo.toml", "Cargo.lock"];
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
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // Clippy for another system needs only a file to include.
    println!("cargo::rerun-if-env-changed=NIGHTWARD_CHECK_ONLY");
    if env::var_os("NIGHTWARD_CHECK_ONLY").is_some() {
        return Ok(fs::write(out.join("engine.cwasm"), "")?);
    }
    // Not `env!`: two checkouts that share a target folder also share this script once it is compiled.
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let workspace = package.ancestors().nth(2).ok_or("the workspace is missing")?;
    for input in ENGINE_SOURCES {
        println!("cargo::rerun-if-changed={}", workspace.join(input).display());
    }
    println!("cargo::rerun-if-env-changed=NIGHTWARD_WASM_TOOLCHAIN");
    // Every build of one profile shares this folder, be it for a check, a test or a program.
    let profile_folder = out.ancestors().nth(3).ok_or("OUT_DIR is not inside a target folder")?;
    let cache = profile_folder.join("engine");

    // The inner cargo compiles nothing while the engine's sources are as they were.
    let module = build_module(workspace, &cache)?;
    let component = wit_component::ComponentEncoder::default().validate(true).module(&module)?.encode()?;
    let component_file = profile_folder.join("nightward.wasm");
    fs::write(&component_file, &component)?;
    let (cargo, rustc) = wasm_toolchain()?;
    for (key, path) in [("COMPONENT", &component_file), ("CARGO", &cargo), ("RUSTC", &rustc)] {
        println!("cargo::metadata={key}={}", path.display());
    }

    let target = env::var("TARGET")?;
    let compiler = format!("{} {target} {}", wasmtime_version(workspace)?, include_str!("precompile/src/lib.rs"));
    let key = hex::encode(Sha256::new().chain_update(&component).chain_update(compiler).finalize());
    let (compiled, key_file) = (cache.join("engine.cwasm"), cache.join("engine.key"));
    if !fs::read_to_string(&key_file).is_ok_and(|known| known == key) {
        // Emptied first, so that a build that is killed here leaves no key beside other code.
        fs::write(&key_file, "")?;
        precompile(&component_file, &compiled, &target, &env::var("PROFILE")?)?;
        fs::write(&key_file, key)?;
    }
    fs::copy(compiled, out.join("engine.cwasm"))?;
    Ok(())
}

/// The line of the lock file that gives it.
fn wasmtime_version(workspace: &Path) -> Result<String> {
    let lock = fs::read_to_string(workspace.join("Cargo.lock"))?;
    let mut from_name = lock.lines().skip_while(|line| *line != r#"name = "wasmtime""#);
    Ok(from_name.nth(1).ok_or("Cargo.lock has no wasmtime")?.to_owned())
}

#[cfg(feature = "cranelift")]
fn precompile(component: &Path, output: &Path, target: &str, profile: &str) -> Result<()> {
    Ok(nightward_precompile::compile(component, output, target, profile)?)
}

#[cfg(not(feature = "cranelift"))]
fn precompile(component: &Path, output: &Path, target: &str, profile: &str) -> Result<()> {
    let program = env::var_os("NIGHTWARD_PRECOMPILER")
        .ok_or("nothing here can compile the engine; build with the default features, or with `./x build`")?;
    let status = Command::new(program).args([component, output]).args([target, profile]).status()?;
    if status.success() { Ok(()) } else { Err("the engine was not precompiled".into()) }
}

fn build_module(workspace: &Path, target_folder: &Path) -> Result<Vec<u8>> {
    let (cargo, rustc) = wasm_toolchain()?;
    // Panic messages name source files, and should not name the builder's folders.
    let registry = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let remap = registry.map(|folder| format!("--remap-path-prefix={}=cargo", folder.display()));
    let flags: Vec<_> = WASM_FLAGS.into_iter().chain(remap.as_deref()).collect();
    let profile = if env::var("PROFILE")? == "release" { "component" } else { "component-dev" };
    let status = Command::new(cargo)
        .args(["rustc", "--locked", "--package=nightward-component", "--profile", profile, "--target", WASM_TARGET])
        .arg("--target-dir")
        .arg(target_folder)
        // The linker otherwise pads every address and index to five bytes.
        .args(["--", "-Clink-arg=--compress-relocations"])
        .current_dir(workspace)
        .env("RUSTC", rustc)
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    if !status.success() {
        return Err("the engine did not build".into());
    }
    Ok(fs::read(target_folder.join(WASM_TARGET).join(profile).join("nightward_component.wasm"))?)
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
