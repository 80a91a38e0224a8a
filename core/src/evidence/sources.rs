//! `run/nightward-sources.json`: the source files as a run found them.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::base::api::store::Change;
use crate::base::error::{Error, Result};
use crate::base::hash::Digest;
use crate::base::store::{Files, overwrite};
use crate::values::json;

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
    /// Untracked data that was empty, or opens like another tool's report. If the run writes it, it is output.
    #[serde(rename = "blank")]
    MaybeOutput,
    /// Not watched. It is recorded only so that it does not count as new.
    Output,
}

/// In the file it is a list of its three fields.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "(Role, String, String)", into = "(Role, String, String)")]
pub struct Source {
    pub role: Role,
    /// Empty for a missing file.
    pub digest: String,
    pub stamp: String,
}

impl Source {
    pub fn missing(role: Role) -> Self {
        Self { role, digest: String::new(), stamp: String::new() }
    }

    pub fn unwatched() -> Self {
        Self::missing(Role::Output)
    }

    pub fn is_watched(&self) -> bool {
        self.role != Role::Output
    }
}

impl From<(Role, String, String)> for Source {
    fn from((role, digest, stamp): (Role, String, String)) -> Self {
        Self { role, digest, stamp }
    }
}

impl From<Source> for (Role, String, String) {
    fn from(Source { role, digest, stamp }: Source) -> Self {
        (role, digest, stamp)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sources {
    #[serde(rename = "nightward_sources", deserialize_with = "in_bulk")]
    pub files: BTreeMap<String, Source>,
}

impl Sources {
    pub fn read(files: &Files, folder: &str) -> Result<Self> {
        let path = format!("{folder}/{FILE_NAME}");
        serde_json::from_slice(&files.read(&path)?.unwrap_or_default())
            .map_err(|error| Error::corrupt_capture(&path, error))
    }

    pub fn write(&self, folder: &str) -> Change {
        overwrite(&format!("{folder}/{FILE_NAME}"), json::compact(self))
    }

    pub fn code_digest(&self) -> String {
        let code = self.files.iter().filter(|(_, source)| source.role == Role::Code && !source.digest.is_empty());
        let digests: Vec<_> = code.map(|(path, source)| (path, &source.digest)).collect();
        Digest::of(json::compact(&digests)).to_string()
    }

    /// The folders beside and above the project that hold a watched file, such as `../web`.
    pub fn outer_folders(&self) -> BTreeSet<String> {
        let outer = self.files.keys().filter(|path| path.starts_with("../"));
        let folder = |path: &String| {
            let inside = path.trim_start_matches("../");
            Some(path[..path.len() - inside.len() + inside.find('/')?].to_owned())
        };
        outer.filter_map(folder).collect()
    }

    /// Finds paths that are asked for in order, with no search.
    pub fn cursor<'a>(&'a self) -> impl FnMut(&str) -> Option<&'a Source> {
        let mut rest = self.files.iter().peekable();
        move |path| loop {
            match rest.peek().map(|(known, source)| (known.as_str().cmp(path), *source))? {
                (Ordering::Less, _) => rest.next(),
                (Ordering::Equal, source) => return Some(source),
                (Ordering::Greater, _) => return None,
            };
        }
    }

    /// The files in which two checkouts differ. What is local to one of them does not count.
    pub fn differences<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a str> {
        let one_way = |from: &'a Self, to: &'a Self| {
            let differs = move |path: &String, ours: &Source| match to.files.get(path) {
                Some(theirs) => theirs.digest != ours.digest && ours.is_watched() && theirs.is_watched(),
                None => matches!(ours.role, Role::Code | Role::Shared),
            };
            from.files.iter().filter(move |(path, ours)| differs(path, ours)).map(|(path, _)| path.as_str())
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
