//! The library as a program, for a build without the feature `cranelift`.

fn main() -> wasmtime::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [component, output, target, profile] = &arguments[..] else {
        wasmtime::bail!("usage: nightward-precompile COMPONENT OUTPUT TARGET PROFILE");
    };
    nightward_precompile::compile(component.as_ref(), output.as_ref(), target, profile)
}
