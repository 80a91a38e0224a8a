//! Rules on whether two outputs of a semantic behavior mean the same.
//!
//! Invariant: the engine has the last word. A model is asked only about wording, after everything
//! that can be checked here agrees, and no reply but a clear SAME lets a difference through.

mod facts;
mod ledger;
mod model;
mod persona;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

pub use ledger::{FOLDER as LEDGER_FOLDER, LEGACY_FILE as LEGACY_LEDGER, Ledger};
pub use model::Replies;
use model::{Finding, Wording};
use persona::Persona;
use serde::{Deserialize, Serialize};

use crate::api::inspect::{self as api, Answer, JudgeTrial, Question};
use crate::api::store::Change;
use crate::committed::Record;
use crate::error::{Error, ErrorKind, Result};
use crate::json::Value;

#[derive(Clone)]
pub struct Judge {
    pub spec: String,
    /// None for a model, which the host asks.
    persona: Option<Persona>,
}

#[derive(Clone)]
pub struct Ruling {
    pub same: bool,
    pub model: String,
    pub reason: String,
    pub replayed: bool,
}

/// What asking a model has come to in one run.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Asked {
    /// The ledger keys of the rulings that it gave.
    pub keys: BTreeSet<String>,
    /// Why some question got no answer.
    pub trouble: Option<String>,
    pub usage: Option<Usage>,
    /// Behaviors whose ruling in the ledger it overturned.
    pub overturned: Vec<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Usage {
    pub calls: u32,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

/// Where a model's rulings can come from.
pub struct Court<'a> {
    pub ledger: &'a Ledger,
    pub asked: &'a Asked,
    pub replies: &'a Replies,
    /// A SAME counts only if it was given in this run. A DIFFERENT stays, or a retry could pass by luck.
    pub rejudge: bool,
    /// Texts and keys may go to this judge.
    pub may_ask: bool,
}

/// What came of judging, beyond the rulings themselves.
#[derive(Default)]
pub struct Proceedings {
    /// Why some behavior got no ruling.
    pub unavailable: Option<String>,
    pub compared_exactly: Vec<String>,
    /// Behaviors whose recorded verdict differs from the fresh one.
    pub ledger_mismatch: Vec<String>,
    /// Ledger files that could not be replayed, with the cause.
    pub ledger_rejected: Vec<String>,
    /// Ledger files to write.
    pub entries: Vec<Change>,
    /// The keys of the rulings that came from new replies.
    pub answered: Vec<String>,
    /// The ledger keys that this comparison looked for.
    pub consulted: BTreeSet<String>,
    /// By id.
    pub questions: BTreeMap<String, Question>,
}

impl Judge {
    pub fn parse(spec: &str) -> Result<Self> {
        let refuse = |problem: String, hint| Err(Error::new(ErrorKind::BadConfig, problem).hint(hint));
        let persona = match spec.split_once(':').filter(|(_, rest)| !rest.trim().is_empty()) {
            Some(("persona", "editor")) => Some(Persona::Editor),
            Some(("persona", "lenient")) => Some(Persona::Lenient),
            Some(("persona", "strict")) => Some(Persona::Strict),
            Some(("anthropic" | "openai" | "ollama", model)) => match model.split_once("@http") {
                // The spec is committed and printed, so this error must not repeat it.
                Some((_, address)) if address.contains(['@', '?', '#']) => {
                    return refuse(
                        "a judge's URL cannot hold a password or a query".into(),
                        "put the key in ANTHROPIC_API_KEY or OPENAI_API_KEY",
                    );
                }
                None if model.contains("://") => {
                    return refuse(format!("{spec:?} has a misplaced URL"), "write openai:MODEL@https://host/v1");
                }
                _ => None,
            },
            Some(("command" | "local", _)) => None,
            _ => {
                return refuse(
                    format!("{spec:?} is not a judge"),
                    "use persona:editor, persona:lenient, persona:strict, local:default, anthropic:MODEL, openai:MODEL, ollama:MODEL or command:PROGRAM",
                );
            }
        };
        Ok(Self { spec: spec.into(), persona })
    }

    /// Whether a store of nightward 0.3.4, which pins nothing, can have relied on it.
    pub fn predates_pinning(spec: &str) -> bool {
        spec.starts_with("persona:") || (spec.starts_with("anthropic:") && !spec.contains("@http"))
    }

    /// Whether asking it runs no program of the configuration's choice, and sends no key to an address of its choice.
    pub fn is_harmless(spec: &str) -> bool {
        !spec.starts_with("command:") && !spec.contains("@http")
    }

    /// None if the judge cannot rule, which leaves the exact comparison standing.
    pub fn rule(&self, old: &Record, new: &Record, court: &Court, proceedings: &mut Proceedings) -> Option<Ruling> {
        let case = court.ledger.case(&self.spec, old, new);
        let key = case.key().to_owned();
        proceedings.consulted.insert(key.clone());
        let wording = match self.rule_alone(&old.payload, &new.payload) {
            Ok(finding) => {
                let ruling = self.ruling(finding);
                if self.persona.is_some() {
                    case.record(&ruling, Some(persona::RULES_VERSION), proceedings);
                }
                return Some(ruling);
            }
            Err(wording) => wording,
        };
        let is_fresh = court.asked.keys.contains(&key);
        if let Some(ruling) = case.replay(proceedings).filter(|ruling| is_fresh || !court.rejudge || !ruling.same) {
            return Some(Ruling { replayed: !is_fresh, ..ruling });
        }
        match wording.weigh(court.replies, &mut proceedings.questions) {
            Ok(finding) => {
                let ruling = self.ruling(finding);
                case.record(&ruling, None, proceedings);
                proceedings.answered.push(key);
                Some(ruling)
            }
            Err(trouble) => {
                let unasked = || match court.may_ask {
                    true => format!("{} has not been asked yet; `nightward report` asks it", self.spec),
                    false => format!("{} is not the pinned judge, so nothing is sent to it", self.spec),
                };
                proceedings
                    .unavailable
                    .get_or_insert_with(|| trouble.or_else(|| court.asked.trouble.clone()).unwrap_or_else(unasked));
                proceedings.compared_exactly.push(new.name.clone());
                None
            }
        }
    }

    /// What the engine can say by itself, or else what is left for a model.
    fn rule_alone(&self, old: &Value, new: &Value) -> std::result::Result<Finding, Wording> {
        let Some(persona) = self.persona else { return model::screen(old, new) };
        let same = persona.finds_same(old, new);
        Ok(Finding { same, reason: persona.reason(same).into() })
    }

    fn ruling(&self, Finding { same, reason }: Finding) -> Ruling {
        Ruling { same, model: self.spec.clone(), reason, replayed: false }
    }
}

pub fn try_judge(spec: &str, pairs: Vec<(String, String)>, answers: Vec<Answer>) -> Result<JudgeTrial> {
    let (judge, replies, mut questions) = (Judge::parse(spec)?, Replies::new(answers), BTreeMap::new());
    let rule = |(old, new): (String, String)| {
        let (Finding { same, reason }, by_engine) = match judge.rule_alone(&old.into(), &new.into()) {
            Ok(finding) => (finding, true),
            Err(wording) => {
                let weighed = wording.weigh(&replies, &mut questions);
                (weighed.map_err(|trouble| trouble.unwrap_or_else(|| "the judge was not asked".into()))?, false)
            }
        };
        Ok(api::Ruling { same, reason, by_engine })
    };
    let rulings = pairs.into_iter().map(rule).collect();
    Ok(JudgeTrial { rulings, questions: questions.into_values().collect() })
}
