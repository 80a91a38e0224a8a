//! Finds a program that a user named, as their shell would.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What Windows can start. Left to itself it tries only the first, and npm installs every program as a `.cmd`.
const EXTENSIONS: [&str; 4] = ["exe", "com", "cmd", "bat"];

/// The command for a child that will run in `folder`. `search_path` becomes its `PATH`, and None leaves it ours.
pub fn program(name: impl AsRef<OsStr>, folder: &Path, search_path: Option<&OsStr>) -> Command {
    let name = Path::new(name.as_ref());
    let found = if cfg!(windows) {
        search_path.map(OsStr::to_owned).or_else(|| env::var_os("PATH")).and_then(|path| find(name, folder, &path))
    } else {
        None
    };
    let mut command = Command::new(found.as_deref().unwrap_or(name));
    command.envs(search_path.map(|path| ("PATH", path)));
    command
}

/// A bare name is never looked for in `folder`, where a file of the project could stand in for it.
fn find(name: &Path, folder: &Path, search_path: &OsStr) -> Option<PathBuf> {
    let folders: Vec<PathBuf> = if name.components().count() > 1 {
        vec![folder.to_owned()]
    } else {
        env::split_paths(search_path).filter(|folder| folder.is_absolute()).collect()
    };
    let is_whole = name.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)));
    let endings: &[&str] = if is_whole { &[""] } else { &EXTENSIONS };
    let files = folders.iter().map(|folder| folder.join(name));
    let mut candidates = files.flat_map(|file| endings.iter().map(move |ending| file.with_added_extension(ending)));
    candidates.find(|file| file.is_file())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_program_is_found_by_its_name_on_the_path_or_by_its_path_from_the_folder() {
        let root = env::temp_dir().join(crate::new_tag());
        for file in ["near/npm", "near/npm.cmd", "far/npm.exe", "far/python3.12.exe", "check.bat"] {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), "").unwrap();
        }
        let search_path = env::join_paths([root.join("near"), root.join("far")]).unwrap();
        for (name, expected) in [
            ("npm", Some("near/npm.cmd")),
            ("npm.exe", Some("far/npm.exe")),
            ("python3.12", Some("far/python3.12.exe")),
            ("./check", Some("check.bat")),
            ("check", None),
        ] {
            assert_eq!(find(Path::new(name), &root, &search_path), expected.map(|file| root.join(file)), "{name}");
        }
        fs::remove_dir_all(root).unwrap();
    }
}
