//! Finds the built dashboards: where `NIGHTWARD_WEB` says, in the program, or installed beside it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs, io};

/// By their paths in `hosts/web/dist`. `build.rs` says which builds have any.
static EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

const MISSING: &str = "this build has none; run `cargo install --force` again with Node 22.12 or later and npm on the \
    PATH, install nightward-gate from PyPI or npm, or set NIGHTWARD_WEB to a built hosts/web/dist";

/// The bytes of a flat folder's files, by name.
pub type Pages = BTreeMap<String, Vec<u8>>;

/// One file of `hosts/web/dist`.
pub fn asset(name: &str) -> io::Result<Vec<u8>> {
    match embedded().iter().find(|(embedded, _)| *embedded == name) {
        Some((_, bytes)) => Ok(bytes.to_vec()),
        None => fs::read(on_disk(name)?),
    }
}

pub fn pages(dashboard: &str) -> io::Result<Pages> {
    let prefix = format!("{dashboard}/");
    let own: Pages = embedded()
        .iter()
        .filter_map(|(name, bytes)| Some((name.strip_prefix(prefix.as_str())?.to_owned(), bytes.to_vec())))
        .collect();
    if !own.is_empty() {
        return Ok(own);
    }
    let read = |entry: fs::DirEntry| Ok((entry.file_name().to_string_lossy().into_owned(), fs::read(entry.path())?));
    fs::read_dir(on_disk(dashboard)?)?.map(|entry| read(entry?)).collect()
}

fn embedded() -> &'static [(&'static str, &'static [u8])] {
    if env::var_os("NIGHTWARD_WEB").is_some() { &[] } else { EMBEDDED }
}

/// The wheel and the npm package install them beside the programs.
fn on_disk(name: &str) -> io::Result<PathBuf> {
    let installed = || Some(env::current_exe().ok()?.canonicalize().ok()?.parent()?.with_file_name("share/nightward"));
    let folder = env::var_os("NIGHTWARD_WEB").map(PathBuf::from).or_else(installed);
    folder.map(|folder| folder.join(name)).filter(|path| path.exists()).ok_or_else(|| io::Error::other(MISSING))
}
