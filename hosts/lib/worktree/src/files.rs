//! Paths within a project, and reading and writing its files.

use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use nightward_runtime::{Context, Error, ErrorKind, Result};

/// Far above any configuration, prompt or queue.
const MOST_TYPED_BYTES: u64 = 16 << 20;

/// A file that people type, as it is.
pub fn read_text(path: &Path) -> Result<String> {
    if fs::metadata(path).is_ok_and(|metadata| metadata.len() > MOST_TYPED_BYTES) {
        return Err(Error::new(
            ErrorKind::OverLimit,
            format!("{} is over the limit of {} MiB", path.display(), MOST_TYPED_BYTES >> 20),
        ));
    }
    let bytes = fs::read(path).could_not(format!("read {}", path.display()))?;
    String::from_utf8(bytes).map_err(|_| {
        Error::new(ErrorKind::BadConfig, format!("{} is not UTF-8 text", path.display())).hint("save it as UTF-8")
    })
}

/// Replaces the file in one step, so that a kill leaves the old bytes or the new.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let replace = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut draft =
            tempfile::Builder::new().prefix(".nightshift-").make_in(folder, |path| fs::File::create_new(path))?;
        draft.write_all(bytes.as_ref())?;
        if let Some(old) = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.persist(path).map(drop).map_err(|error| error.error)
    };
    replace().could_not(format!("write {}", path.display()))
}

/// Removes whatever is there, and follows no link.
pub fn remove(path: &Path) -> Result<()> {
    let removed = match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        // To Windows, a link to a folder is a folder.
        Ok(metadata) if cfg!(windows) && metadata.is_symlink() => {
            fs::remove_file(path).or_else(|_| fs::remove_dir(path))
        }
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    };
    removed.could_not(format!("remove {}", path.display()))
}

pub fn link(target: &Path, path: &Path) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    #[cfg(unix)]
    let made = std::os::unix::fs::symlink(target, path);
    #[cfg(windows)]
    let made = match path.with_file_name(target).is_dir() {
        true => std::os::windows::fs::symlink_dir(target, path),
        false => std::os::windows::fs::symlink_file(target, path),
    };
    folder.and(made).could_not(format!("make the link {}", path.display()))
}

/// Follows the links and `..` of an absolute path, also where its end does not exist yet. None for a link that leads nowhere.
pub fn resolve(path: &Path) -> Option<PathBuf> {
    path.components().try_fold(PathBuf::new(), |mut so_far, part| {
        match part {
            Component::ParentDir => _ = so_far.pop(),
            Component::CurDir => {}
            _ => so_far.push(part),
        }
        // Where the disk ignores case, a protected file must not pass under another spelling.
        let real = if so_far.has_root() { dunce::canonicalize(&so_far).ok() } else { None };
        if so_far.is_symlink() { real } else { real.or(Some(so_far)) }
    })
}

/// Where `path` really is, from `root` and with `/`. None if that is outside. `root` must hold no link.
pub fn within(root: &Path, path: impl AsRef<Path>) -> Option<String> {
    Some(slashed(resolve(&root.join(path))?.strip_prefix(root).ok()?))
}

pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// As it is written, with no link followed.
pub fn relative(root: &Path, path: &Path) -> String {
    slashed(path.strip_prefix(root).unwrap_or(path))
}

pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether `path` is `prefix` or lies below it.
pub fn is_under(path: &str, prefix: &str) -> bool {
    let prefix = prefix.trim_start_matches("./").trim_matches('/');
    matches!(prefix, "" | ".") || path.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Each pattern is a prefix or a glob.
pub fn matches_any(path: &str, patterns: &[String]) -> bool {
    patterns
        .iter()
        .any(|pattern| is_under(path, pattern) || nightward_text::path_matches(pattern.trim_start_matches("./"), path))
}
