//! `run/nightward-sources.json`: the source files as a run found them.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::api::store::Change;
use crate::error::{Error, Result};
use crate::json;
use crate::store::{Files, overwrite};

const FILE_NAME: &str = "nightward-sources.json";

/// Why a file is in the record.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Even a write that is undone counts while the tests run, because they may have seen it.
    Code,
    /// Other files that every checkout has.
    Shared,
    /// Untracked data and generated code, which tests may well rewrite.
    Local,
    /// Untracked data that was empty. If the run fills it, it is the run's own output.
    Blank,
    /// Not watched. It is recorded only so that it does not count as new.
    Output,
}

/// The role, the digest (empty for a missing file) and the stamp.
#[derive(Clone, Serialize, Deserialize)]
pub struct Source(pub Role, pub String, pub String);

impl Source {
    pub fn unwatched() -> Self {
        Self(Role::Output, String::new(), String::new())
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sources {
    #[serde(rename = "nightward_sources", deserialize_with = "in_bulk")]
    pub(super) files: BTreeMap<String, Source>,
}

impl Sources {
    pub fn read(files: &Files, folder: &str) -> Result<Self> {
        let path = format!("{folder}/{FILE_NAME}");
        serde_json::from_slice(&files.read(&path)?.unwrap_or_default())
            .map_err(|error| Error::corrupt_capture(&path, error))
    }

    pub fn write(&self) -> Change {
        overwrite(&format!("{}/{FILE_NAME}", super::FOLDER), json::compact(self))
    }

    /// Finds paths that are asked for in order, with no search.
    pub(super) fn cursor<'a>(&'a self) -> impl FnMut(&str) -> Option<&'a Source> {
        let mut rest = self.files.iter().peekable();
        move |path| loop {
            match rest.peek().map(|(known, source)| (known.as_str().cmp(path), *source))? {
                (Ordering::Less, _) => rest.next(),
                (order, source) => return order.is_eq().then_some(source),
            };
        }
    }

    /// The files in which two checkouts differ. What is local to one of them does not count.
    pub fn differences<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a str> {
        let one_way = |from: &'a Self, to: &'a Self| {
            from.files.iter().filter_map(move |(path, Source(role, digest, _))| {
                let differs = match to.files.get(path) {
                    Some(Source(theirs, other, _)) => {
                        other != digest && *role != Role::Output && *theirs != Role::Output
                    }
                    None => matches!(role, Role::Code | Role::Shared),
                };
                differs.then_some(path.as_str())
            })
        };
        one_way(self, other).chain(one_way(other, self)).collect()
    }
}

/// Building a map from entries that are in order takes a fraction of inserting each.
fn in_bulk<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<BTreeMap<String, Source>, D::Error> {
    struct Entries;
    impl<'de> Visitor<'de> for Entries {
        type Value = BTreeMap<String, Source>;

        fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
            out.write_str("files by path")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> std::result::Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    from.deserialize_map(Entries)
}
