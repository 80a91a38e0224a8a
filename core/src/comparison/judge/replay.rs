//! Looks a question up in the ledger, and files its ruling.

use super::{JudgeLog, Ruling};
use crate::evidence::committed::Record;
use crate::evidence::committed::ledger::{Entry, Filed, LEGACY_FILE, Ledger, path_of};
use crate::values::json::{self, Value};

const EXCERPT_CHARS: usize = 1000;

fn excerpt(payload: &Value) -> String {
    let text = payload.as_str().map_or_else(|| json::canonical(payload), str::to_owned);
    match text.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("{} ...[truncated]", &text[..end]),
        None => text,
    }
}

/// One question, as the ledger files it.
pub struct LedgerQuestion<'a> {
    ledger: &'a Ledger,
    asked: Entry,
}

impl<'a> LedgerQuestion<'a> {
    pub fn new(ledger: &'a Ledger, spec: &str, old: &Record, new: &Record) -> Self {
        let asked = Entry {
            behavior: new.name.clone(),
            key: format!("{}:{}:{spec}", json::fingerprint(&old.payload), json::fingerprint(&new.payload)),
            model: spec.to_owned(),
            old: excerpt(&old.payload),
            new: excerpt(&new.payload),
            ..Entry::default()
        };
        Self { ledger, asked }
    }

    pub fn key(&self) -> &str {
        &self.asked.key
    }

    /// A model's recorded ruling, if the entry is about exactly this question.
    pub fn replay(&self, judge_log: &mut JudgeLog) -> Option<Ruling> {
        let Filed { path, entry } = self.ledger.get(&self.asked.key)?;
        let asked = &self.asked;
        let fault = if path != LEGACY_FILE && *path != path_of(&asked.key) {
            Some("its name does not fit its key")
        } else if (&entry.model, &entry.old, &entry.new) != (&asked.model, &asked.old, &asked.new) {
            Some("it describes another comparison")
        } else if entry.verdict != "SAME" && entry.verdict != "DIFFERENT" {
            Some("it has no verdict")
        } else {
            None
        };
        if let Some(fault) = fault {
            judge_log.ledger_rejected.push(format!("{path}: {fault}"));
            return None;
        }
        if path == LEGACY_FILE {
            judge_log.entries.push(self.ledger.write(&Entry { key: asked.key.clone(), ..entry.clone() }));
        }
        Some(Ruling {
            same: entry.verdict == "SAME",
            model: entry.model.clone(),
            reason: entry.reason.clone(),
            replayed: true,
        })
    }

    /// Files a ruling, unless the ledger already agrees with it. `rules` is the version of a persona's.
    pub fn record(&self, ruling: &Ruling, rules: Option<u32>, judge_log: &mut JudgeLog) {
        let verdict = if ruling.same { "SAME" } else { "DIFFERENT" };
        let recorded = self.ledger.get(&self.asked.key).map(|filed| &filed.entry);
        if recorded.is_some_and(|entry| entry.verdict != verdict) {
            judge_log.ledger_mismatch.push(self.asked.behavior.clone());
        }
        let is_replayable = rules.is_some() || self.replay(&mut JudgeLog::default()).is_some();
        if !is_replayable || recorded.is_none_or(|entry| entry.verdict != verdict || entry.rules != rules) {
            let entry = Entry { verdict: verdict.into(), reason: ruling.reason.clone(), rules, ..self.asked.clone() };
            judge_log.entries.push(self.ledger.write(&entry));
        }
    }
}
