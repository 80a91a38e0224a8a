//! Adds to the project's configuration, and leaves its comments, layout and line ends as they are.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use nightward_runtime::types::ConfigFile;
use nightward_runtime::{Context, Error, ErrorKind, Project, Result};
use toml_edit::{Array, DocumentMut, Item, Table};

pub const OWN_FILE: &str = "nightward.toml";

/// `new_file` is the name to use if the project has no configuration.
fn path_of(project: &Project, new_file: &str) -> PathBuf {
    project.config_path.clone().unwrap_or_else(|| project.store.with_file_name(new_file))
}

/// What the name of a table starts with, in the file that `append` would write with [`OWN_FILE`].
pub fn table_prefix(project: &Project) -> &'static str {
    if path_of(project, OWN_FILE).ends_with(OWN_FILE) { "" } else { "tool.nightward." }
}

/// `tables` starts with a blank line. Returns the file's path from the project root.
pub fn append(project: &Project, new_file: &str, tables: &str) -> Result<String> {
    rewrite(project, new_file, |before| {
        let addition = match before.chars().last() {
            None => tables.trim_start().to_owned(),
            Some('\n') => tables.to_owned(),
            Some(_) => format!("\n{tables}"),
        };
        Ok(before.to_owned() + &if before.contains("\r\n") { addition.replace('\n', "\r\n") } else { addition })
    })
}

/// Sets one of our top-level keys to a list. Returns the file's path from the project root.
pub fn set_list(project: &Project, key: &str, items: &[String]) -> Result<String> {
    rewrite(project, OWN_FILE, |before| {
        let text = before.trim_start_matches('\u{feff}');
        let mut document: DocumentMut = text.parse().map_err(|error| Error::new(ErrorKind::BadConfig, error))?;
        let mut list = Array::from_iter(items);
        if items.len() > 3 {
            list.iter_mut().for_each(|item| item.decor_mut().set_prefix("\n    "));
            list.set_trailing_comma(true);
            list.set_trailing("\n");
        }
        let mut table = document.as_item_mut();
        for name in table_prefix(project).split_terminator('.') {
            let mut unnamed = Table::new();
            unnamed.set_implicit(true);
            table = table[name].or_insert(Item::Table(unnamed));
        }
        table[key] = toml_edit::value(list);
        let after = document.to_string().replace("\r\n", "\n");
        let after = if before.contains("\r\n") { after.replace('\n', "\r\n") } else { after };
        Ok(before[..before.len() - text.len()].to_owned() + &after)
    })
}

fn rewrite(project: &Project, new_file: &str, change: impl FnOnce(&str) -> Result<String>) -> Result<String> {
    let path = path_of(project, new_file);
    // This also makes sure that what is there can be read.
    project.settings()?;
    let before = project.config()?.map(|config| config.text).unwrap_or_default();
    let after = ConfigFile { path: project.relative(&path), text: change(&before)? };
    project.settings_of(Some(&after)).map_err(|error| {
        error.hint("nothing was written; the file keeps such settings inline, so add the ones above by hand")
    })?;
    let mut draft =
        tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path)).could_not(format!("write {}", after.path))?;
    let mut replace = || {
        let permissions = fs::File::options().create(true).append(true).open(&path)?.metadata()?.permissions();
        draft.write_all(after.text.as_bytes())?;
        draft.as_file().set_permissions(permissions)?;
        fs::rename(draft.path(), fs::canonicalize(&path)?)
    };
    replace().could_not(format!("write {}", after.path))?;
    Ok(after.path)
}
