//! Builds the dashboards into a release build, since `cargo install` installs nothing beside a program.
//!
//! The wheel and the npm package carry them as files, so `./x` sets `NIGHTWARD_EMBED_DASHBOARDS=0`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const SOURCES: [&str; 10] = [
    "bindings/bundle",
    "bindings/web/bundle",
    "bindings/web/src",
    "bindings/web/transpile.js",
    "hosts/web/build.js",
    "hosts/web/src",
    "hosts/web/standalone.js",
    "package-lock.json",
    "tools/link",
    "tsconfig.json",
];
const WASM_TARGET: &str = "wasm32-unknown-unknown";
/// What `nightward-link` reads.
const WASM_CRATES: [&str; 3] = ["nightward-wasi-command", "nightward-wasi-files", "nightward-web-bundle"];

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-env-changed=NIGHTWARD_EMBED_DASHBOARDS");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let is_declined = env::var("NIGHTWARD_EMBED_DASHBOARDS").is_ok_and(|value| value == "0");
    let mut entries = String::new();
    if env::var("PROFILE")? == "release" && !is_declined {
        match build(&out).and_then(|pages| list(&pages, "")) {
            Ok(listed) => entries = listed,
            Err(error) => {
                println!("cargo::warning=this build will have no dashboards, and all else will work: {error}");
                // No such file exists, so the next build tries again.
                println!("cargo::rerun-if-changed={}", out.join("try-again").display());
            }
        }
    }
    Ok(fs::write(out.join("embedded.rs"), format!("&[{entries}]"))?)
}

/// Returns the folder of the built dashboards.
fn build(out: &Path) -> Result<PathBuf> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let workspace = package.ancestors().nth(3).ok_or("the workspace is missing")?;
    for input in SOURCES {
        println!("cargo::rerun-if-changed={}", workspace.join(input).display());
    }
    // A missing Node is reported before the long part.
    run("Node 22.12 or later", Command::new("node").arg("--version"))?;

    let (dist, target) = (out.join("dist"), out.join("target"));
    fs::create_dir_all(&dist)?;
    fs::copy(from_engine("COMPONENT")?, dist.join("nightward.wasm"))?;
    let mut modules = cargo("build", workspace, &target)?;
    modules.args(["--profile=component", "--target", WASM_TARGET]);
    run("the build of the bundle reader", modules.args(WASM_CRATES.map(|name| format!("--package={name}"))))?;
    let mut link = cargo("run", workspace, &target)?;
    link.args(["--package=nightward-link", "--"]).arg(target.join(WASM_TARGET).join("component")).arg(&dist);
    run("nightward-link", &mut link)?;

    let script = workspace.join("hosts/web/standalone.js");
    run("the build with npm and Node 22.12 or later", Command::new("node").arg(script).arg(out))?;
    Ok(out.join("pages"))
}

/// A path that the build script of `nightward-runtime` gave.
fn from_engine(key: &str) -> Result<String> {
    let variable = format!("DEP_NIGHTWARD_ENGINE_{key}");
    Ok(env::var(&variable).map_err(|error| format!("{variable}: {error}"))?)
}

/// With the toolchain that built the engine, which has the WebAssembly target.
fn cargo(action: &str, workspace: &Path, target: &Path) -> Result<Command> {
    let mut command = Command::new(from_engine("CARGO")?);
    command.args([action, "--locked", "--target-dir"]).arg(target).current_dir(workspace);
    command.env("RUSTC", from_engine("RUSTC")?).env("CARGO_ENCODED_RUSTFLAGS", "");
    command.env_remove("RUSTC_WORKSPACE_WRAPPER");
    Ok(command)
}

fn run(what: &str, command: &mut Command) -> Result<()> {
    let status = command.status().map_err(|error| format!("{what} could not be started: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{what} failed; `-vv` shows its output").into()) }
}

/// The items of `EMBEDDED`, as Rust source.
fn list(folder: &Path, prefix: &str) -> Result<String> {
    let mut entries = String::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, file) = (format!("{prefix}{}", entry.file_name().to_string_lossy()), entry.path());
        if file.is_dir() {
            entries.push_str(&list(&file, &format!("{name}/"))?);
        } else {
            let file = file.to_str().ok_or("the target folder's name is not UTF-8")?;
            entries.push_str(&format!("({name:?}, include_bytes!({file:?})),\n"));
        }
    }
    Ok(entries)
}
