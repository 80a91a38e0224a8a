//! The committed rulings, one file each.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::api::store::Change;
use crate::base::error::Result;
use crate::base::hash::Digest;
use crate::base::store::{Files, replace};
use crate::evidence::committed::file;
use crate::values::json::{self, Value};

pub const FOLDER: &str = "judge";
/// Older versions kept every ruling in this file. It is read and never written.
pub const LEGACY_FILE: &str = "judge_verdicts.json";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub behavior: String,
    pub key: String,
    pub model: String,
    pub old: String,
    pub new: String,
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<u32>,
    pub verdict: String,
}

pub struct Filed {
    pub path: String,
    pub entry: Entry,
}

struct LedgerFile {
    /// Of the bytes.
    digest: String,
    /// Of what they say, however it is laid out.
    meaning: Digest,
}

#[derive(Default)]
pub struct Ledger {
    /// By key.
    entries: BTreeMap<String, Filed>,
    /// By path.
    files: BTreeMap<String, LedgerFile>,
}

fn convert<T: serde::de::DeserializeOwned>(value: Value) -> std::result::Result<(T, Digest), String> {
    let meaning = json::fingerprint(&value);
    Ok((serde_json::from_value(value).map_err(|error| format!("is not a ruling ({error})"))?, meaning))
}

pub fn path_of(key: &str) -> String {
    format!("{FOLDER}/{}.json", Digest::of(key).short(32))
}

impl Ledger {
    pub fn load(files: &Files) -> Result<Self> {
        let mut ledger = Self::default();
        let listed: Vec<_> = files.find(LEGACY_FILE)?.into_iter().chain(files.list(FOLDER, ".json")?).collect();
        files.each(&listed, |listed, bytes| {
            let (entries, meaning): (BTreeMap<String, Entry>, _) = if listed.path == LEGACY_FILE {
                file::parse(&listed.path, bytes, convert)?
            } else {
                let (entry, meaning): (Entry, _) = file::parse(&listed.path, bytes, convert)?;
                if entry.key.is_empty() {
                    return Err(crate::base::error::Error::corrupt_store(&listed.path, "has no `key`"));
                }
                ([(entry.key.clone(), entry)].into(), meaning)
            };
            ledger.files.insert(listed.path.clone(), LedgerFile { digest: listed.digest.clone(), meaning });
            ledger
                .entries
                .extend(entries.into_iter().map(|(key, entry)| (key, Filed { path: listed.path.clone(), entry })));
            Ok(())
        })?;
        Ok(ledger)
    }

    pub fn meanings(&self) -> impl Iterator<Item = (String, Digest)> {
        self.files.iter().map(|(path, file)| (path.clone(), file.meaning))
    }

    /// The deletion of each ruling's file whose key is not `needed`, with the name of its behavior.
    pub fn all_but(&self, needed: impl Fn(&str) -> bool) -> Vec<(String, Change)> {
        let spare = self.entries.iter().filter(|(key, filed)| filed.path != LEGACY_FILE && !needed(key));
        spare
            .map(|(_, Filed { path, entry })| {
                (entry.behavior.clone(), replace(path, Some(&self.files[path].digest), None))
            })
            .collect()
    }

    /// The ruling under this key, and the path of its file.
    pub fn get(&self, key: &str) -> Option<&Filed> {
        self.entries.get(key)
    }

    /// Writes `entry` to its own file, over the one that was read.
    pub fn write(&self, entry: &Entry) -> Change {
        let path = path_of(&entry.key);
        let was = self.files.get(&path).map(|file| file.digest.as_str());
        replace(&path, was, Some(json::file_text(&json::to_value(entry))))
    }
}
