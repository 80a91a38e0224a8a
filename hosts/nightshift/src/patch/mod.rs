//! A proposed change, held as the whole text of each file before and after.
//!
//! Invariant: every edit is worked out before any is made, so a patch applies whole or not at all.

mod rules;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use nightshift_text::Outcome;
use nightshift_text::patch::{hunks, unified, whole_files};
pub use rules::Rules;
use serde::{Deserialize, Serialize};
use similar::{ChangeTag, TextDiff};

use nightward_worktree::files;

#[derive(Clone, Serialize, Deserialize)]
struct Edit {
    before: Option<String>,
    after: Option<String>,
}

/// By the real path from the root.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Patch(BTreeMap<String, Edit>);

impl Edit {
    fn diff(&self) -> TextDiff<'_, '_, str> {
        TextDiff::from_lines(self.before.as_deref().unwrap_or_default(), self.after.as_deref().unwrap_or_default())
    }
}

impl Patch {
    pub fn from_diff(reply: &str, rules: &Rules) -> Outcome<Self> {
        let mut patch = Self::default();
        for file in unified::parse(reply)? {
            let name = file.new.as_ref().or(file.old.as_ref()).cloned().unwrap_or_default();
            let before = match &file.old {
                Some(path) => {
                    // Small models name a new file on both sides.
                    let only_adds = file.hunks.iter().flat_map(|hunk| &hunk.lines).all(|(mark, _)| *mark == '+');
                    let text = patch.edit(path, rules)?.after.take();
                    text.or(only_adds.then(String::new)).ok_or(format!("{path} does not exist"))?
                }
                None => String::new(),
            };
            let after = hunks::apply(&before, &file.hunks).map_err(|problem| format!("{name}: {problem}"))?;
            if file.new.is_none() && !after.trim().is_empty() {
                return Err(format!("{name}: a deletion must list all of the file's lines"));
            }
            if file.new.is_some() && patch.edit(&name, rules)?.after.replace(after).is_some() {
                return Err(format!("{name} exists already, so it cannot be created"));
            }
        }
        patch.settled()
    }

    pub fn from_whole_files(reply: &str, rules: &Rules) -> Outcome<Self> {
        let (mut patch, mut seen) = (Self::default(), BTreeMap::new());
        for (path, text) in whole_files::parse(reply)? {
            if seen.insert(rules.locate(&path)?, text.clone()).is_some_and(|earlier| earlier != text) {
                return Err(format!("there are two different versions of {path}"));
            }
            let edit = patch.edit(&path, rules)?;
            let has_crlf = edit.before.as_ref().is_some_and(|before| before.contains("\r\n"));
            edit.after = Some(if has_crlf { text.replace('\n', "\r\n") } else { text });
        }
        patch.settled()
    }

    fn edit(&mut self, path: &str, rules: &Rules) -> Outcome<&mut Edit> {
        let path = rules.locate(path)?;
        let before = current(rules.root, &path)?;
        Ok(self.0.entry(path).or_insert(Edit { after: before.clone(), before }))
    }

    fn settled(mut self) -> Outcome<Self> {
        self.0.retain(|_, edit| edit.before != edit.after);
        if let Some(path) =
            self.paths().find(|path| path.match_indices('/').any(|(end, _)| self.0.contains_key(&path[..end])))
        {
            return Err(format!("{path} would lie below another file of the patch"));
        }
        if self.0.is_empty() { Err("the patch changes nothing".into()) } else { Ok(self) }
    }

    /// One patch that does what these do in turn.
    pub fn sum(patches: &[Self]) -> Self {
        let mut edits = BTreeMap::<String, Edit>::new();
        for (path, edit) in patches.iter().flat_map(|patch| &patch.0) {
            edits.entry(path.clone()).or_insert_with(|| edit.clone()).after.clone_from(&edit.after);
        }
        Self(edits)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn lines_added(&self) -> u64 {
        self.count(ChangeTag::Insert) as u64
    }

    fn count(&self, tag: ChangeTag) -> usize {
        self.0.values().map(|edit| edit.diff().iter_all_changes().filter(|change| change.tag() == tag).count()).sum()
    }

    /// As `git apply` takes it.
    pub fn text(&self) -> String {
        let file = |(path, edit): (&String, &Edit)| {
            let side =
                |prefix, text: &Option<_>| if text.is_some() { format!("{prefix}/{path}") } else { "/dev/null".into() };
            edit.diff().unified_diff().header(&side("a", &edit.before), &side("b", &edit.after)).to_string()
        };
        self.0.iter().map(file).collect()
    }

    /// Whether the files are still as they were when the patch was worked out.
    fn check_fit(&self, root: &Path) -> Outcome<()> {
        let moved = self.0.iter().find(|(path, edit)| current(root, path).ok().is_none_or(|now| now != edit.before));
        moved.map_or(Ok(()), |(path, _)| Err(format!("{path} has changed since the patch was written")))
    }

    pub fn apply(&self, root: &Path) -> crate::error::Result<()> {
        let applied = self.0.iter().try_for_each(|(path, edit)| put(&root.join(path), edit.after.as_deref()));
        applied.or_else(|error| self.revert(root).and(Err(error)))
    }

    /// A file that has been edited since is left alone.
    pub fn revert(&self, root: &Path) -> crate::error::Result<()> {
        let mut intact = self.0.iter().filter(|(path, edit)| current(root, path).is_ok_and(|now| now == edit.after));
        intact.try_for_each(|(path, edit)| put(&root.join(path), edit.before.as_deref()))
    }
}

fn current(root: &Path, path: &str) -> Outcome<Option<String>> {
    match fs::read_to_string(root.join(path)) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some).map_err(|error| format!("{path} cannot be patched: {error}")),
    }
}

fn put(path: &Path, text: Option<&str>) -> crate::error::Result<()> {
    Ok(text.map_or_else(|| files::remove(path), |text| files::write(path, text))?)
}
