//! What a branch did to the committed store, file by file.

use crate::base::api::inspect::Edit;
use crate::base::api::store::Tree;
use crate::base::error::Result;
use crate::base::hash::Digest;
use crate::base::store::Files;
use crate::base::text::without_bom;
use crate::evidence::committed::{attachments, committed_digests, ledger};
use crate::settings::policy;
use crate::values::json;

/// As [`state_of`], but every byte of an approved file counts.
pub fn state_at(path: &str, bytes: &[u8]) -> String {
    let is_setting = attachments::GIT_SETTINGS.iter().any(|(setting, _)| *setting == path);
    if attachments::is_attachment(path) && !is_setting { Digest::of(bytes).to_string() } else { state_of(bytes) }
}

/// A hash of what a file says, which line ends, indentation and a BOM leave alone.
pub fn state_of(bytes: &[u8]) -> String {
    let Ok(text) = std::str::from_utf8(bytes).map(without_bom) else { return Digest::of(bytes).to_string() };
    match json::parse(text) {
        Ok(value) => json::fingerprint(&value),
        Err(_) => Digest::of(significant_lines(text).join("\n")),
    }
    .to_string()
}

pub fn significant_lines(text: &str) -> Vec<&str> {
    without_bom(text).lines().map(str::trim).filter(|line| !line.is_empty()).collect()
}

pub struct FileEdit {
    pub path: String,
    /// The file at the base, and in the working tree.
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
}

impl FileEdit {
    pub fn kind(&self) -> Edit {
        match (&self.old, &self.new) {
            (_, None) => Edit::Deleted,
            (None, _) => Edit::Added,
            _ => Edit::Changed,
        }
    }

    /// The behavior that the file is about.
    pub fn name(&self) -> Option<String> {
        if self.path == policy::FILE {
            return Some(policy::NAME.into());
        }
        if attachments::is_attachment(&self.path) {
            return None;
        }
        let value = json::parse(crate::base::text::decode(self.new.as_ref().or(self.old.as_ref())?).ok()?).ok()?;
        Some(value.get("name").or(value.get("behavior"))?.as_str()?.to_owned())
    }

    /// What the file rules, if it is a judge's.
    pub fn ruling(&self) -> Option<String> {
        let bytes = self.new.as_ref().filter(|_| self.path.starts_with(ledger::FOLDER))?;
        let value = json::parse(crate::base::text::decode(bytes).ok()?).ok()?;
        Some(format!("{} by {}", value.get("verdict")?.as_str()?, value.get("model")?.as_str()?))
    }
}

/// The files that differ both from the fork, so the branch touched them, and from the base.
pub fn branch_edits(working: &Files) -> Result<Vec<FileEdit>> {
    let (base, fork) = (working.at(Tree::Base), working.at(Tree::Fork));
    let (now, then) = (committed_digests(working)?, committed_digests(&fork)?);
    let mut paths: Vec<_> = now.keys().chain(then.keys()).filter(|path| now.get(*path) != then.get(*path)).collect();
    paths.sort();
    paths.dedup();
    let mut edits = Vec::new();
    for path in paths {
        let (old, forked, new) = (base.read(path)?, fork.read(path)?, working.read(path)?);
        let state = |bytes: &Option<Vec<u8>>| bytes.as_deref().map(|bytes| state_at(path, bytes));
        if [&old, &forked].iter().all(|other| state(other) != state(&new)) {
            edits.push(FileEdit { path: path.clone(), old, new });
        }
    }
    Ok(edits)
}
