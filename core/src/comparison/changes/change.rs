//! One thing that awaits a person's decision, and its values.

use std::collections::BTreeSet;

use crate::base::api::inspect::ChangeKind;
use crate::base::error::Result;
use crate::base::hash::Digest;
use crate::base::store::{batches, unchanged};
use crate::comparison::judge::Ruling;
use crate::evidence::committed::{Approved, Record, Rejected, read_baseline, rejection_meaning, token};
use crate::evidence::run::Captured;
use crate::evidence::side::RunSide;
use crate::values::names;

pub struct Change {
    pub name: String,
    pub kind: ChangeKind,
    pub group: Option<String>,
    /// Both are None for the policy.
    pub old: Option<Approved>,
    pub new: Option<Captured>,
    pub token: Digest,
    /// The rejections that stand against it.
    pub rejections: Vec<Rejected>,
    pub ruling: Option<Ruling>,
    /// The judge that ruled it the same, where a rejection stands against that.
    pub overruled_judge: Option<String>,
}

impl Change {
    pub(super) fn of(old: Option<&Approved>, new: Option<&Captured>) -> Self {
        let (old_identity, new_identity) = (old.map(|old| &old.identity), new.map(|new| &new.sample.identity));
        Self {
            name: new.map(|new| &new.name).or(old.map(|old| &old.name)).cloned().unwrap_or_default(),
            kind: match (old, new) {
                (None, _) => ChangeKind::New,
                (_, None) => ChangeKind::Removed,
                _ => ChangeKind::Changed,
            },
            group: new_identity.or(old_identity).and_then(|identity| identity.group.clone()),
            old: old.cloned(),
            new: new.cloned(),
            token: token(old_identity, new_identity),
            rejections: Vec::new(),
            ruling: None,
            overruled_judge: None,
        }
    }

    /// What a host hands back to say that it showed this: the token, and each rejection after a `+`.
    pub fn receipt_token(&self) -> String {
        let rejections = self.rejections.iter().map(|rejected| format!("+{}", rejection_meaning(&rejected.record)));
        std::iter::once(self.token.to_string()).chain(rejections).collect()
    }

    pub fn label(&self) -> &str {
        names::label(self.group.as_deref())
    }

    pub fn is_judged_same(&self) -> bool {
        self.ruling.as_ref().is_some_and(|ruling| ruling.same)
    }

    pub fn is_conflicted(&self) -> bool {
        self.old.as_ref().is_some_and(|old| old.conflicted)
    }
}

#[derive(Default)]
pub struct ChangeValues {
    pub old: Option<Record>,
    /// The other branch's record, where the baseline holds a merge conflict.
    pub theirs: Option<Record>,
    pub new: Option<Record>,
    /// The path patterns at which `new` was masked.
    pub masked: BTreeSet<String>,
}

/// Hands the values of each change to `visit`, holding only one batch in memory.
pub fn load_each<'c>(
    run: &RunSide,
    changes: &[&'c Change],
    mut visit: impl FnMut(&'c Change, ChangeValues) -> Result<()>,
) -> Result<()> {
    let size = |change: &&Change| {
        change.old.as_ref().map_or(0, |old| old.size) + change.new.as_ref().map_or(0, |new| new.sample.length)
    };
    for batch in batches(changes, size) {
        let mut requests = Vec::new();
        for change in batch {
            requests.extend(change.old.as_ref().map(|old| unchanged(&old.path, &old.file_digest)));
            requests.extend(change.new.as_ref().map(|new| run.request(&new.sample)).transpose()?);
        }
        let mut files = run.files.fetch(&requests)?.into_iter();
        for change in batch {
            let mut values = ChangeValues::default();
            if let Some(old) = &change.old {
                let (ours, theirs) = read_baseline(run.files, &old.path, &files.next().unwrap_or_default(), None)?;
                (values.old, values.theirs) = (Some(ours), theirs);
            }
            if let Some(new) = &change.new {
                let received = run.parse(new, &new.sample, &files.next().unwrap_or_default())?;
                (values.new, values.masked) = (Some(received.record), received.masked);
            }
            visit(change, values)?;
        }
    }
    Ok(())
}
