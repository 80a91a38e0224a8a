//! The committed rulings, one file each.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Proceedings, Ruling};
use crate::api::store::Change;
use crate::committed::{Record, file};
use crate::error::Result;
use crate::hash::Digest;
use crate::json::{self, Value};
use crate::store::{Files, replace};

pub const FOLDER: &str = "judge";
/// Older versions kept every ruling in this file. It is read and never written.
pub const LEGACY_FILE: &str = "judge_verdicts.json";
const EXCERPT_CHARS: usize = 1000;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Entry {
    behavior: String,
    key: String,
    model: String,
    old: String,
    new: String,
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    rules: Option<u32>,
    verdict: String,
}

#[derive(Default)]
pub struct Ledger {
    /// By key, with the path of the file that holds it.
    entries: BTreeMap<String, (String, Entry)>,
    /// By path: the digest of the bytes, and of what they say.
    files: BTreeMap<String, (String, Digest)>,
}

fn convert<T: serde::de::DeserializeOwned>(value: Value) -> std::result::Result<(T, Digest), String> {
    let meaning = json::fingerprint(&value);
    Ok((serde_json::from_value(value).map_err(|error| format!("is not a ruling ({error})"))?, meaning))
}

fn path_of(key: &str) -> String {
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
                    return Err(crate::error::Error::corrupt_store(&listed.path, "has no `key`"));
                }
                ([(entry.key.clone(), entry)].into(), meaning)
            };
            ledger.files.insert(listed.path.clone(), (listed.digest.clone(), meaning));
            ledger.entries.extend(entries.into_iter().map(|(key, entry)| (key, (listed.path.clone(), entry))));
            Ok(())
        })?;
        Ok(ledger)
    }

    pub fn meanings(&self) -> impl Iterator<Item = (String, Digest)> {
        self.files.iter().map(|(path, (_, meaning))| (path.clone(), *meaning))
    }

    /// The deletion of each ruling's file whose key is not `needed`, with the name of its behavior.
    pub fn all_but(&self, needed: impl Fn(&str) -> bool) -> Vec<(String, Change)> {
        let spare = self.entries.iter().filter(|(key, (path, _))| path != LEGACY_FILE && !needed(key));
        spare
            .map(|(_, (path, entry))| (entry.behavior.clone(), replace(path, Some(&self.files[path].0), None)))
            .collect()
    }

    pub(super) fn case(&self, spec: &str, old: &Record, new: &Record) -> Case<'_> {
        let key = format!("{}:{}:{spec}", json::fingerprint(&old.payload), json::fingerprint(&new.payload));
        let (behavior, model) = (new.name.clone(), spec.to_owned());
        Case {
            ledger: self,
            asked: Entry {
                behavior,
                key,
                model,
                old: excerpt(&old.payload),
                new: excerpt(&new.payload),
                ..Entry::default()
            },
        }
    }
}

fn excerpt(payload: &Value) -> String {
    let text = payload.as_str().map_or_else(|| json::canonical(payload), str::to_owned);
    match text.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("{} ...[truncated]", &text[..end]),
        None => text,
    }
}

/// One question, as the ledger files it.
pub struct Case<'a> {
    ledger: &'a Ledger,
    asked: Entry,
}

impl Case<'_> {
    pub fn key(&self) -> &str {
        &self.asked.key
    }

    /// A model's recorded ruling, if the entry is about exactly this question.
    pub fn replay(&self, proceedings: &mut Proceedings) -> Option<Ruling> {
        let (path, entry) = self.ledger.entries.get(&self.asked.key)?;
        let asked = &self.asked;
        let fault = if path != LEGACY_FILE && *path != path_of(&asked.key) {
            Some("its name does not fit its key")
        } else if (&entry.model, &entry.old, &entry.new) != (&asked.model, &asked.old, &asked.new) {
            Some("it describes another comparison")
        } else {
            (entry.verdict != "SAME" && entry.verdict != "DIFFERENT").then_some("it has no verdict")
        };
        if let Some(fault) = fault {
            proceedings.ledger_rejected.push(format!("{path}: {fault}"));
            return None;
        }
        if path == LEGACY_FILE {
            self.write(&Entry { key: asked.key.clone(), ..entry.clone() }, proceedings);
        }
        Some(Ruling {
            same: entry.verdict == "SAME",
            model: entry.model.clone(),
            reason: entry.reason.clone(),
            replayed: true,
        })
    }

    /// Files a ruling, unless the ledger already agrees with it. `rules` is the version of a persona's.
    pub fn record(&self, ruling: &Ruling, rules: Option<u32>, proceedings: &mut Proceedings) {
        let verdict = if ruling.same { "SAME" } else { "DIFFERENT" };
        let recorded = self.ledger.entries.get(&self.asked.key).map(|(_, entry)| entry);
        if recorded.is_some_and(|entry| entry.verdict != verdict) {
            proceedings.ledger_mismatch.push(self.asked.behavior.clone());
        }
        let is_replayable = rules.is_some() || self.replay(&mut Proceedings::default()).is_some();
        if !is_replayable || recorded.is_none_or(|entry| entry.verdict != verdict || entry.rules != rules) {
            let entry = Entry { verdict: verdict.into(), reason: ruling.reason.clone(), rules, ..self.asked.clone() };
            self.write(&entry, proceedings);
        }
    }

    fn write(&self, entry: &Entry, proceedings: &mut Proceedings) {
        let path = path_of(&entry.key);
        let was = self.ledger.files.get(&path).map(|(digest, _)| digest.as_str());
        proceedings.entries.push(replace(&path, was, Some(json::file_text(&json::to_value(entry)))));
    }
}
