//! Windows gives the main thread 1 MiB of stack, and the engine alone may use that much. nightshift shares this script.

fn main() {
    // With no such line, every edit of the package would run this again.
    println!("cargo::rerun-if-changed=Cargo.toml");
    if std::env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|linker| linker == "msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:8388608");
    }
}
