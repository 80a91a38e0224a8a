//! Where a patch may reach, and how much it may change.

use std::path::Path;

use similar::ChangeTag;

use super::{Outcome, Patch};
use crate::config::{Config, Limits};
use crate::guard::Scope;
use crate::record::{MASK, is_secret_file};
use nightward_worktree::files::{self, is_under, matches_any};

/// At any depth, whatever `forbidden_paths` says.
const FORBIDDEN_NAMES: [&str; 3] = [".git", ".nightshift", ".nightward"];

pub struct Rules<'a> {
    pub root: &'a Path,
    pub config: &'a Config,
    pub guarded: &'a Scope,
    pub limits: &'a Limits,
}

impl Rules<'_> {
    /// The real path from the root, if a patch may change it.
    pub(super) fn locate(&self, path: &str) -> Outcome<String> {
        let is_plain = !Path::new(path).has_root() && !path.split(['/', '\\']).any(|part| part == "..");
        let real = files::within(self.root, path).filter(|real| is_plain && !real.is_empty());
        let real = real.ok_or_else(|| format!("{path} is not a path inside the project"))?;
        let (scope, lower) = (&self.config.safety.scoped_paths, real.to_lowercase());
        let mut forbidden = self.limits.forbidden_paths.iter().chain([&self.config.artifact_dir]);
        let problem = if lower.split('/').any(|part| FORBIDDEN_NAMES.contains(&part))
            || is_secret_file(&lower)
            || forbidden.any(|prefix| matches_any(&lower, &[prefix.to_lowercase()]))
        {
            "is forbidden"
        } else if !scope.is_empty() && !scope.iter().any(|prefix| is_under(&real, prefix)) {
            "is outside `safety.scoped_paths`"
        } else if !self.limits.allowed_paths.is_empty() && !matches_any(&real, &self.limits.allowed_paths) {
            "is outside `allowed_paths`"
        } else {
            return Ok(real);
        };
        Err(format!("{real} {problem}"))
    }

    pub fn check_paths(&self, patch: &Patch) -> Outcome<()> {
        patch.0.iter().try_for_each(|(path, edit)| {
            let masks = |text: &Option<String>| text.as_deref().unwrap_or_default().matches(MASK).count();
            if masks(&edit.after) > masks(&edit.before) {
                return Err(format!(
                    "{path} would get `{MASK}`, which only stands for a value that you were not shown"
                ));
            }
            let [before, after] = [&edit.before, &edit.after].map(|text| text.as_ref().map(String::as_bytes));
            self.guarded
                .objection(&self.locate(path)?, before, after)
                .map_or(Ok(()), |why| Err(format!("{path} is {why}")))
        })
    }

    /// Returns what the patch does, in words.
    pub fn check(&self, patch: &Patch) -> Outcome<String> {
        self.check_paths(patch)?;
        patch.check_fit(self.root)?;
        let (files, limits) = (patch.paths().count(), self.limits);
        let (added, removed) = (patch.count(ChangeTag::Insert), patch.count(ChangeTag::Delete));
        if files > limits.max_files {
            return Err(format!("the patch changes {files} files, and `max_files` is {}", limits.max_files));
        }
        if added + removed > limits.max_lines {
            return Err(format!(
                "the patch changes {} lines, and `max_lines` is {}",
                added + removed,
                limits.max_lines
            ));
        }
        if removed as f64 > limits.max_delete_ratio * (added + removed) as f64 {
            let ratio = limits.max_delete_ratio;
            return Err(format!(
                "the patch removes {removed} lines and adds {added}, and `max_delete_ratio` is {ratio}"
            ));
        }
        Ok(format!("+{added} -{removed} in {}", patch.paths().collect::<Vec<_>>().join(", ")))
    }
}
